"""What the agent did: its tool calls, and what the user's own system says afterwards."""

import asyncio
import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from urllib.parse import quote

import httpx2
from pydantic import JsonValue

from steerableplex.addresses import is_loopback, public_address
from steerableplex.errors import ModelError
from steerableplex.evaluation.assessment import Assessment
from steerableplex.events import ToolCalled, Verified
from steerableplex.redaction import HIDDEN
from steerableplex.scenario import Check

SHOWS_TOOLS = ("native", "openai-realtime")
MAX_ANSWER_BYTES = 1_000_000

_TIMEOUT_S = 10.0
_RETRY_AFTER_S = (0.5, 1.5, 3.0)


def difference(expected: JsonValue, actual: JsonValue, where: str = "") -> str:
    """The first way in which `actual` departs from `expected`. Further keys may hold anything."""
    name = where or "the answer"
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            inner = f"{where}.{key}".lstrip(".")
            if found := difference(value, actual[key], inner) if key in actual else f"{inner} is missing":
                return found
        return ""
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        pairs = enumerate(zip(expected, actual, strict=True))
        return next(filter(None, (difference(*pair, f"{where}[{index}]") for index, pair in pairs)), "")
    return "" if _same(expected, actual) else f"{name} is {_shown(actual)}, not {_shown(expected)}"


def _same(expected: JsonValue, actual: JsonValue) -> bool:
    """A scenario keeps values as typed, so `4.50` must match a number and `true` a boolean."""
    if isinstance(expected, dict | list) or isinstance(actual, dict | list):
        return False
    wanted, found = (value if isinstance(value, str) else json.dumps(value) for value in (expected, actual))
    if isinstance(actual, int | float) and not isinstance(actual, bool) and not re.match(r"0\d", wanted):
        with contextlib.suppress(InvalidOperation):
            return Decimal(wanted) == Decimal(found)
    return wanted.casefold().split() == found.casefold().split()


def _shown(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False)[:200]


def called(check: Check, calls: Sequence[ToolCalled]) -> Assessment:
    named = [call for call in calls if call.name == check.called]
    if not named:
        return Assessment(False, f"The agent never called {check.called}.")
    for call in named:
        if not check.arguments or not difference(check.arguments, call.arguments):
            return Assessment(True, f"The agent called {call.name}.", call.at_s, _shown(call.arguments))
    last = named[-1]
    if any(HIDDEN in json.dumps(call.arguments) for call in named):
        return Assessment(
            None, f"The arguments of {last.name} held a credential or were too long to keep.", last.at_s
        )
    reason = f"The agent called {last.name}, but {difference(check.arguments, last.arguments)}."
    return Assessment(False, reason, last.at_s, _shown(last.arguments))


def verified(check: Check, answer: Verified | None) -> Assessment:
    address = public_address(check.verify or "")
    if not answer:
        return Assessment(None, f"{address} was not asked when the call ended, and it is too late now.")
    if answer.status == 404:
        return Assessment(False, f"{address} has no record of the call (404).")
    wrong = difference(check.equals, answer.answer)
    reason = f"According to {address}, {wrong or 'the outcome is as expected'}."
    return Assessment(not wrong, reason, evidence=_shown(answer.answer))


async def ask(check: Check, call_id: str, headers: Mapping[str, str]) -> tuple[int, JsonValue]:
    """The endpoint's status and answer. It gets a few seconds to catch up with the call."""
    template = check.verify or ""
    url = httpx2.URL(template.replace("{call_id}", quote(call_id, safe="")))
    if "{call_id}" not in template:
        url = url.copy_merge_params({"call_id": call_id})
    client = await asyncio.to_thread(
        httpx2.AsyncClient, headers=dict(headers), timeout=_TIMEOUT_S, trust_env=not is_loopback(url.host)
    )
    async with client:
        for wait_s in _RETRY_AFTER_S:
            with contextlib.suppress(ModelError):
                status, answer = await _get(client, url)
                if status != 404 and not difference(check.equals, answer):
                    return status, answer
            await asyncio.sleep(wait_s)
        return await _get(client, url)


async def _get(client: httpx2.AsyncClient, url: httpx2.URL) -> tuple[int, JsonValue]:
    failure = f"The verify endpoint {public_address(str(url))}"
    body = bytearray()
    try:
        async with client.stream("GET", url) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise ModelError(f"{failure} answered with more than {MAX_ANSWER_BYTES:,} bytes.")
    except httpx2.HTTPError as error:
        raise ModelError(f"{failure} cannot be reached: {error!r}") from error
    if response.status_code == 404:
        return 404, None
    if not response.is_success:
        raise ModelError(f"{failure} answered HTTP {response.status_code}.")
    try:
        return response.status_code, json.loads(body, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{failure} did not answer with JSON.") from error
