"""Requests to the audio routes of an OpenAI-compatible endpoint."""

import asyncio
import contextlib
import itertools
import json
from typing import Any
from urllib.parse import urlsplit

import httpx2

from steerableplex.core.errors import ModelError
from steerableplex.core.net.addresses import is_loopback, public_address
from steerableplex.services.llm.endpoint import Endpoint

_MAX_ANSWER_BYTES = 32 * 2**20
_MAX_QUOTED = 300
_RETRIES = 2
_FIRST_WAIT_S = 0.25
_ADVICE = {
    401: "Check its key.",
    403: "Check its key.",
    404: "Check the model, and that the URL ends in /v1.",
}


class RefusedRequestError(ModelError):
    """The endpoint found fault with what was asked."""


def name_of(endpoint: Endpoint) -> str:
    return f"{endpoint.model} at {public_address(endpoint.url)}"


class AudioApi:
    """Belongs to the event loop that first uses it. It follows no redirect, which would carry the audio."""

    def __init__(self, endpoint: Endpoint, route: str, title: str) -> None:
        """`title` is what errors call it."""
        address = urlsplit(endpoint.url)
        base = address.path.rstrip("/").removesuffix(route)  # People paste the whole address.
        self._url, self._endpoint, self._title = address._replace(path=base + route).geturl(), endpoint, title
        self._client = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
            timeout=None,
            trust_env=not is_loopback(address.hostname or ""),
        )

    async def post(self, advice: str = "", **request: Any) -> bytes:
        """The answer's body, within the endpoint's timeout. `advice` is for a request that it refuses."""
        try:
            async with asyncio.timeout(self._endpoint.timeout_s) as limit:
                return await self._persist(request, advice, limit.when() or 0)
        except TimeoutError:
            raise self.failure(f"gave no answer within {self._endpoint.timeout_s:g} s.") from None

    def failure(self, cause: str, kind: type[ModelError] = ModelError) -> ModelError:
        return kind(f"{self._title} {cause}")

    async def _persist(self, request: dict[str, Any], advice: str, deadline: float) -> bytes:
        """A rate limit is waited out for as long as there is time, and any other passing fault twice."""
        attempts = itertools.count()
        while True:
            attempt = next(attempts)
            wait_s, may_pass = _FIRST_WAIT_S * 2**attempt, attempt < _RETRIES
            refused = False
            try:
                response, body = await self._send(request)
            except httpx2.HTTPError as error:
                cause = f"cannot be reached: {self._quote(str(error) or type(error).__name__)}"
            else:
                if response.is_success:
                    return body
                status = response.status_code
                refused = status in (400, 422)
                hint = _ADVICE.get(status, advice * refused)
                cause = f"answered {status}: {self._quote(_complaint(body))} {hint}".strip()
                may_pass = status == 429 or (may_pass and status >= 500)
                with contextlib.suppress(ValueError):
                    wait_s = max(wait_s, float(response.headers.get("Retry-After", "")))
            if not may_pass or asyncio.get_running_loop().time() + wait_s >= deadline:
                raise self.failure(cause, RefusedRequestError if refused else ModelError)
            await asyncio.sleep(wait_s)

    async def _send(self, request: dict[str, Any]) -> tuple[httpx2.Response, bytes]:
        body = bytearray()
        async with self._client.stream("POST", self._url, **request) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _MAX_ANSWER_BYTES:
                    raise self.failure(f"answered with more than {_MAX_ANSWER_BYTES:,} bytes.")
        return response, bytes(body)

    def _quote(self, said: str) -> str:
        return self._endpoint.secrets.hide(" ".join(said.split()), _MAX_QUOTED)


def _complaint(body: bytes) -> str:
    """OpenAI's servers put it in `error.message`, and FastAPI's in `detail`."""
    said: Any = body.decode(errors="replace")
    with contextlib.suppress(ValueError, RecursionError):
        said = json.loads(said)
    for key in ("detail", "error", "message"):
        if isinstance(said, dict) and not (key == "error" and "message" in said):
            said = said.get(key, said)
    return said if isinstance(said, str) else json.dumps(said)
