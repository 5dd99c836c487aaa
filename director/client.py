"""The director's side of the internal API."""

from functools import cached_property
from typing import Any, Protocol
from urllib.parse import urlsplit

import aiohttp
from pydantic import BaseModel

from steerableplex.core.errors import InputError
from steerableplex.core.internal_api import LONG_POLL_S, CallList, Context, Replay, Transcript
from steerableplex.core.net.addresses import is_loopback, public_address


class CallOver(Exception):
    pass


class Unreachable(Exception):
    """The server is down, or is stopping."""


class Refused(Exception):
    """The call has moved on, or the request broke one of its rules."""


class CallApi(Protocol):
    """What a director can do to one call. A text call offers it without HTTP."""

    async def context(self, call_id: str, after: int | None = None) -> Context: ...

    async def post(self, call_id: str, what: str, message: BaseModel) -> None: ...

    async def transcribe(self, call_id: str, replay: Replay) -> str: ...

    async def withdraw(self, call_id: str, instruction_id: int) -> None: ...


class Server:
    """With aiohttp, since at a hundred calls httpx takes more of the director's time than its model does."""

    def __init__(self, url: str, token: str | None) -> None:
        self._url, self._token, self._address = url.rstrip("/"), token, public_address(url)

    @cached_property
    def _http(self) -> aiohttp.ClientSession:
        """It belongs to the event loop on which it is made."""
        return aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {self._token}"} if self._token else {},
            timeout=aiohttp.ClientTimeout(total=3 * LONG_POLL_S),
            connector=aiohttp.TCPConnector(limit=0),
            trust_env=not is_loopback(urlsplit(self._url).hostname or ""),
        )

    async def calls(self, after: int | None) -> CallList:
        try:
            return CallList.model_validate_json(await self._request("GET", "/calls", params=_after(after)))
        except (CallOver, ValueError) as error:
            raise InputError(
                f"{self._address} is not a server's internal API. Use the port of --internal-port."
            ) from error

    async def context(self, call_id: str, after: int | None = None) -> Context:
        body = await self._request("GET", f"/calls/{call_id}/context", params=_after(after))
        return Context.model_validate_json(body)

    async def post(self, call_id: str, what: str, message: BaseModel) -> None:
        await self._request("POST", f"/calls/{call_id}/{what}", json=message.model_dump(mode="json"))

    async def transcribe(self, call_id: str, replay: Replay) -> str:
        body = await self._request("POST", f"/calls/{call_id}/transcriptions", json=replay.model_dump())
        return Transcript.model_validate_json(body).text

    async def withdraw(self, call_id: str, instruction_id: int) -> None:
        await self._request("DELETE", f"/calls/{call_id}/instructions/{instruction_id}")

    async def close(self) -> None:
        await self._http.close()

    async def _request(self, method: str, path: str, **request: Any) -> bytes:
        return await self._send(method, self._url + path, **request)

    async def _send(self, method: str, url: str, **request: Any) -> bytes:
        try:
            async with self._http.request(method, url, allow_redirects=False, **request) as response:
                status, body = response.status, await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(type(error).__name__) from error
        if status in (401, 403):
            raise InputError(
                f"{self._address} refused us. Give it the server's --internal-token or --token-dir."
            )
        if status == 404:
            raise CallOver
        if status in (409, 422):
            raise Refused(body.decode())
        if status >= 300:
            raise Unreachable(f"HTTP {status}")
        return body


def _after(after: int | None) -> dict[str, int]:
    return {} if after is None else {"after": after}
