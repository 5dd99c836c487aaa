"""Finds out what an endpoint takes, by trying. Each provider words its refusals in its own way."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from steerableplex.core.errors import InputError, ModelError
from steerableplex.services.llm.client import Client, EndpointError
from steerableplex.services.llm.completion import Completion
from steerableplex.services.llm.dialect import Dialect, Message, Question
from steerableplex.services.llm.endpoint import Endpoint

PROMPT = "This is a test of the connection. Keep your answer short."

# A sum, so that a model which reasons only when it has to does so here.
_QUESTION = "A visit of 95 minutes starts at 10:50. Does it end before half past twelve?"
_SCHEMA = {
    "type": "object",
    "properties": {
        "ends": {"type": "string", "maxLength": 8},
        "answer": {"type": "array", "items": {"type": "string", "enum": ["yes", "no"]}, "maxItems": 1},
        "minutes_to_spare": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    },
    "required": ["ends", "answer", "minutes_to_spare"],
}
_OPTIONS: dict[str, tuple[Any, ...]] = {
    # A server that knows only the older name ignores the newer. One that wants the newer says so.
    "token_limit": ("max_tokens", "max_completion_tokens"),
    "temperature": (True,),
    "seed": (True,),
    "json_format": ("bounded_schema", "schema", "object"),
}
"""Each option's forms, the best first."""
_LOW_EFFORTS = ("none", "minimal", "low")
_REFUSES_A_FIELD = (400, 404, 413, 422, 500, 501)
"""The statuses with which one provider or another turns down a field."""
_WAYS_OUT = {
    200: "Check the URL, which usually ends in /v1.",
    401: "Check the key.",
    403: "Check the key, and that it may use this model.",
    404: "Check the model's name, and the URL, which usually ends in /v1.",
    405: "Check the URL, which usually ends in /v1.",
    **dict.fromkeys((400, 422), "Check the key, the model's name and the URL."),
}
_RETRIES = 2
_TIMEOUT_S = 75.0
"""A local server may load its model first, and a rate limit is often by the minute."""

_probes: dict[Endpoint, Future[Dialect]] = {}
_lock = threading.Lock()

logger = logging.getLogger(__name__)


class MisconfiguredError(ModelError):
    """The key, the model, the address or the effort is wrong."""


async def probe(endpoint: Endpoint) -> Dialect:
    """Try the endpoint now, for all of this process's clients.

    Raises `InputError` if it is set up wrongly, and `ModelError` if it is down.
    """
    try:
        return await _shared(endpoint, (), anew=True)
    except MisconfiguredError as error:
        raise InputError(str(error)) from None


async def dialect_of(endpoint: Endpoint, messages: Sequence[Message]) -> Dialect:
    """From the last probe, or from a new one. An audio model takes no request without a clip like these."""
    contents: list[Any] = [message["content"] for message in messages]
    clips = [
        part for parts in contents if isinstance(parts, list) for part in parts if part["type"] != "text"
    ]
    return await _shared(endpoint, clips[:1], anew=False)


async def _shared(endpoint: Endpoint, clips: Sequence[object], anew: bool) -> Dialect:
    """The probe has a thread of its own, so that it outlives the loop or the task that asked first."""
    patient = replace(endpoint, timeout_s=max(endpoint.timeout_s, _TIMEOUT_S))
    endpoint = replace(endpoint, timeout_s=_TIMEOUT_S)

    def run(found: Future[Dialect]) -> None:
        try:
            found.set_result(asyncio.run(_Probe(patient, clips).run()))
        except Exception as error:
            found.set_exception(error)

    with _lock:
        found = _probes.get(endpoint)
        if not found or (found.done() and (anew or found.exception())):
            found = _probes[endpoint] = Future()
            found.set_running_or_notify_cancel()  # Now no waiter can cancel it.
            threading.Thread(target=run, args=[found], name="probe", daemon=True).start()
    return found.result() if found.done() else await asyncio.wrap_future(found)


class _Probe:
    def __init__(self, endpoint: Endpoint, clips: Sequence[object]) -> None:
        self._endpoint, self._client = endpoint, Client(endpoint, _RETRIES)
        content: Any = [{"type": "text", "text": _QUESTION}, *clips] if clips else _QUESTION
        messages = [Message(role="system", content=PROMPT), Message(role="user", content=content)]
        self._question = Question(messages, schema=_SCHEMA)
        self._refusals: list[EndpointError] = []
        self._reasoned = self._enforced = False

    async def run(self) -> Dialect:
        try:
            dialect = await self._options()
            # Only reasoning models insist on the newer name, and a proxy may hide every other sign.
            reasons = self._reasoned or dialect.token_limit == "max_completion_tokens"
            if reasons or self._endpoint.reasoning_effort:
                dialect = await self._effort(await self._room_to_reason(dialect))
            return replace(dialect, enforces_schema=self._enforced)
        except EndpointError as error:
            if way_out := _WAYS_OUT.get(error.status or 0):
                raise MisconfiguredError(f"{str(error).rstrip('.')}. {way_out}") from None
            raise
        finally:
            await self._client.close()

    async def _options(self) -> Dialect:
        fullest = Dialect(**{option: forms[0] for option, forms in _OPTIONS.items()})
        if await self._try(fullest):
            return fullest
        dialect = await self._first(Dialect(), "system_role", (True, False))
        if not dialect:
            raise self._refusals[1]  # That of the plainest request, which no field can have caused.
        for option, forms in _OPTIONS.items():
            dialect = await self._first(dialect, option, forms) or dialect
        return dialect

    async def _room_to_reason(self, dialect: Dialect) -> Dialect:
        """Where the larger limit exceeds the model's context, the server's own is the best there is."""
        roomy = replace(dialect, reasons=True)
        return roomy if roomy.token_limit and await self._try(roomy) else replace(roomy, token_limit=None)

    async def _effort(self, dialect: Dialect) -> Dialect:
        if chosen := self._endpoint.reasoning_effort:
            if found := await self._first(dialect, "effort", [chosen]):
                return found
            refusal = str(self._refusals[-1]).rstrip(".")
            raise MisconfiguredError(
                f'{refusal}. Give a reasoning effort other than "{chosen}", or leave it out.'
            )
        for effort in _LOW_EFFORTS:
            answer = await self._try(replace(dialect, effort=effort))
            # A model that cannot stop reasoning may take "none" for its default.
            if answer and not (effort == "none" and answer.reasoned):
                return replace(dialect, effort=effort)
        return dialect

    async def _first(self, dialect: Dialect, option: str, forms: Sequence[Any]) -> Dialect | None:
        for form in forms:
            if await self._try(tried := replace(dialect, **{option: form})):
                return tried
        return None

    async def _try(self, dialect: Dialect) -> Completion | None:
        # With the schema left out of the prompt, only an endpoint that enforces it can know its fields.
        has_schema = dialect.json_format in ("bounded_schema", "schema")
        request = replace(dialect, enforces_schema=has_schema).request(self._endpoint.model, self._question)
        try:
            answer = await self._client.send(request, self._endpoint.timeout_s)
        except EndpointError as error:
            if error.status not in _REFUSES_A_FIELD:
                raise
            self._refusals.append(error)
            return None
        self._reasoned |= answer.reasoned
        self._enforced = has_schema and all(f'"{name}"' in answer.text for name in _SCHEMA["required"])
        return answer


async def probe_if_up(*endpoints: Endpoint | None) -> None:
    """For a service, which may start before its LLM. One that is down is probed when it is first used."""
    for endpoint in filter(None, endpoints):
        try:
            await probe(endpoint)
        except ModelError as error:
            logger.warning("%s", error)
