"""Asking the user's own system about a call, for `verify`."""

import asyncio
import contextlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

import httpx2
from pydantic import JsonValue

from steerableplex.core.call_folder import append_event
from steerableplex.core.call_log import CallLog
from steerableplex.core.errors import ModelError
from steerableplex.core.events import Verified
from steerableplex.core.json_match import difference, key_of, matches_stored, shown
from steerableplex.core.net.addresses import is_loopback, public_address
from steerableplex.core.net.bounded_http import AnswerTooLargeError, BoundedClient
from steerableplex.core.private import PLACEHOLDER, Private, address_id, is_sealed, secrets_in, shown_address
from steerableplex.core.redaction import Secrets
from steerableplex.core.text.codes import signs
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.checks.verify import Verify

TIMEOUT_S = 10.0
RETRY_AFTER_S = (0.5, 1.5, 3.0)

_certificates = cache(httpx2.create_ssl_context)
"""Loading them takes longer than all of a text call's checks."""


class UnansweredError(ModelError):
    """The endpoint failed when the call ended. Scoring again cannot mend that."""


@dataclass(frozen=True, slots=True)
class Asking:
    """What it takes to ask about a call that has just ended."""

    folder: Path
    headers: Mapping[str, str]
    private: Private


class Verifier:
    def __init__(self, log: CallLog, asking: Asking | None = None) -> None:
        """Without `asking`, only the log's answers count: the user's system may have forgotten the call."""
        self._log = log
        self._asking = asking if log.end and log.end.cause != "error" else None
        self._groups = {name for check in log.start.scenario.expect for name in check.captured_groups}
        self._appending = asyncio.Lock()
        self._failures: dict[str, str] = {}

    async def ask_ahead(self) -> None:
        """Get the answers that need no captured text, so that they are kept even if an STT model fails."""
        ready = {
            (check.verify, key_of(check.equals)): check
            for check in self._log.start.scenario.expect
            if isinstance(check, Verify) and self._groups.isdisjoint(check.needed_groups)
        }
        await asyncio.gather(*(self._answer(check, {}) for check in ready.values()))

    async def __call__(self, check: Verify, captured: Mapping[str, str]) -> Assessment:
        address, expected = public_address(check.verify), self._expected(check, captured)
        if not (answer := await self._answer(check, captured)):
            reason = f"{address} was not asked this when the call ended, and it is too late now."
            return Assessment(None, reason)
        if answer.error:
            raise UnansweredError(answer.error)
        if answer.status == 404:
            return Assessment(False, f"{address} has no record of the call (404).")
        passed = answer.decided.get(key_of(expected), matches_stored(expected, answer.answer))
        if passed is None:
            reason = (
                f"The answer of {address} held a credential, and this check came later. Make the call again."
            )
            return Assessment(None, reason)
        wrong = difference(expected, answer.answer) or "a hidden value is not the expected one"
        # Speech does not show where a code has its dashes, and STT may take one letter for another.
        passed = passed or self._holds_as_heard(check, captured, answer.answer, by_sound=False)
        if not passed and self._holds_as_heard(check, captured, answer.answer, by_sound=True):
            reason = f"According to {address}, {wrong}. They sound alike, so our STT may have slipped."
            return Assessment(None, reason, evidence=shown(answer.answer))
        reason = f"According to {address}, {'the outcome is as expected' if passed else wrong}."
        return Assessment(passed, reason, evidence=shown(answer.answer))

    def _holds_as_heard(
        self, check: Verify, captured: Mapping[str, str], answer: JsonValue, by_sound: bool
    ) -> bool:
        respelt = {
            name: _as_stored(text, answer, by_sound, self._log.start.scenario.language)
            for name, text in captured.items()
        }
        return respelt != captured and not difference(self._expected(check, respelt), answer)

    def _expected(self, check: Verify, captured: Mapping[str, str]) -> JsonValue:
        return filled(check.equals, {**captured, "call_id": self._log.start.call_id})

    async def _answer(self, check: Verify, captured: Mapping[str, str]) -> Verified | None:
        """The answer that was got for this check, or else the last one from its address."""
        url, expected = check.verify, self._expected(check, captured)
        used = {name: captured[name] for name in PLACEHOLDER.findall(url) if name in captured}
        answers = [
            answer
            for answer in reversed(self._log.of_type(Verified))
            if (address_id(answer.url), answer.captured) == (address_id(url), used)
        ]
        if own := next((answer for answer in answers if key_of(expected) in answer.decided), None):
            return own
        if self._asking and (whole := self._whole(check, self._asking)):
            answer = await self._ask(whole, used, expected, self._asking)
            async with self._appending:
                await asyncio.to_thread(append_event, self._asking.folder, answer)
            self._log.add(answer)
            return answer
        return next(iter(answers), None)

    def _whole(self, check: Verify, asking: Asking) -> str | None:
        stored = self._log.start.scenario.expect
        url = (asking.private.checks or stored)[stored.index(check)].secret_address or ""
        return None if is_sealed(url) else url

    async def _ask(self, url: str, used: dict[str, str], expected: JsonValue, asking: Asking) -> Verified:
        assert self._log.end
        call_id, status, answer = self._log.start.call_id, None, None
        secrets = asking.private.secrets | secrets_in([url]) | Secrets.of(headers=asking.headers)
        # An endpoint that is down is waited for once, and not once for each check.
        if not (error := self._failures.get(url, "")):
            try:
                status, answer = await ask(
                    url, {**used, "call_id": call_id}, expected, asking.headers, secrets
                )
            except ModelError as failure:
                error = self._failures[url] = str(failure)
        return Verified(
            at_s=self._log.end.at_s,
            url=address_id(url),
            captured=used,
            status=status,
            answer=await asyncio.to_thread(secrets.sparing([expected, call_id]).hide_in, answer),
            decided={key_of(expected): status not in (None, 404) and not difference(expected, answer)},
            error=error,
        )


def _as_stored(heard: str, answer: JsonValue, by_sound: bool, language: str) -> str:
    """The answer's own spelling of what was heard, if it has one."""
    if isinstance(answer, dict | list):
        items = answer.values() if isinstance(answer, dict) else answer
        return next(
            (found for item in items if (found := _as_stored(heard, item, by_sound, language)) != heard),
            heard,
        )
    is_code = isinstance(answer, str) and "." not in heard + answer  # 4.50 is not 450.
    return (
        str(answer)
        if is_code and signs(str(answer), by_sound, language) == signs(heard, by_sound, language)
        else heard
    )


def filled(value: JsonValue, names: Mapping[str, str]) -> JsonValue:
    """With each `{name}` in its text replaced. Other braces stay."""
    match value:
        case str():
            return PLACEHOLDER.sub(lambda found: names.get(found[1], found[0]), value)
        case list():
            return [filled(item, names) for item in value]
        case dict():
            return {key: filled(item, names) for key, item in value.items()}
    return value


async def ask(
    template: str, names: Mapping[str, str], expected: JsonValue, headers: Mapping[str, str], secrets: Secrets
) -> tuple[int, JsonValue]:
    """The endpoint's status and answer. It gets a few seconds to catch up with the call."""
    failure = f"The verify endpoint {shown_address(template)}"
    try:
        url = httpx2.URL(str(filled(template, {name: _quoted(text) for name, text in names.items()})))
        if "{call_id}" not in template:
            url = url.copy_merge_params({"call_id": names["call_id"]})
        is_remote = not is_loopback(url.host)
        tls = await asyncio.to_thread(_certificates, trust_env=is_remote)
        client = BoundedClient(headers=dict(headers), timeout=TIMEOUT_S, trust_env=is_remote, verify=tls)
        async with client:
            caught_up_s = time.monotonic() + sum(RETRY_AFTER_S)
            for wait_s in RETRY_AFTER_S:
                if time.monotonic() > caught_up_s:
                    break
                with contextlib.suppress(httpx2.HTTPError, ValueError, RecursionError):
                    status, answer = await _get(client, url)
                    if status != 404 and not difference(expected, answer):
                        return status, answer
                await asyncio.sleep(wait_s)
            return await _get(client, url)
    except httpx2.TimeoutException:
        cause = f"gave no whole answer within {TIMEOUT_S:g} s."
    except AnswerTooLargeError as error:
        cause = str(error)
    except httpx2.HTTPStatusError as error:
        cause = f"answered HTTP {error.response.status_code}."
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = f"cannot be reached: {secrets.hide(repr(error), 300)}"
    except (ValueError, RecursionError):
        cause = "did not answer with JSON."
    raise ModelError(f"{failure} {cause}")


def _quoted(text: str) -> str:
    """A path's ".." would climb out of it."""
    return quote(text, safe="") if text.strip(".") else text.replace(".", "%2E")


async def _get(client: httpx2.AsyncClient, url: httpx2.URL) -> tuple[int, JsonValue]:
    response = await client.get(url)
    if response.status_code == 404:
        return 404, None
    return response.status_code, json.loads(response.raise_for_status().content, parse_constant=str)
