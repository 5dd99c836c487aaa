"""Runs a user's own check. Whatever goes wrong in it is an error, and says nothing of the agent."""

import asyncio
import inspect
import threading
import traceback
from collections.abc import Awaitable
from concurrent.futures import Future
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import NonNegativeFloat, StrictBool, StrictStr, ValidationError

from steerableplex.core.agents import shows_tool_calls
from steerableplex.core.audio.frames import Audio
from steerableplex.core.errors import ModelError
from steerableplex.core.net.addresses import without_addresses
from steerableplex.core.redaction import Secrets
from steerableplex.core.scenario.check import Check
from steerableplex.core.speech import MAX_LINE_CHARACTERS, Speaker, Utterance, Value
from steerableplex.core.validation import first_problem
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.checks.call_view import CallView
from steerableplex.evaluation.checks.context import CheckContext

_TIMED_OUT = object()


class BrokenCheckError(ModelError):
    """A custom check raised, hung, or returned what is no assessment."""


class _Returned(Value):
    passed: StrictBool | None
    reason: StrictStr
    at_s: NonNegativeFloat | None
    evidence: StrictStr | None
    broken_s: NonNegativeFloat | None
    captured: dict[str, StrictStr]


async def assess_custom(check: Check, context: CheckContext, secrets: Secrets) -> Assessment:
    if check.reads_words and (unread := context.stored.unread) and unread.end_s > context.since_s:
        return Assessment(None, "No STT model could read some of the agent's speech.", unread.start_s)

    answer: Future[_Returned | str] = Future()
    answer.set_running_or_notify_cancel()
    view = await _view(check, context)
    # A thread cannot be stopped. A daemon at least keeps neither the next check nor the exit waiting.
    threading.Thread(target=lambda: answer.set_result(_attempt(check, view)), daemon=True).start()
    try:
        returned = await asyncio.wait_for(asyncio.wrap_future(answer), check.timeout_s)
    except TimeoutError:
        returned = _too_slow(check)
    public = secrets.sparing([check.as_stored, *(said.text for said in context.log.dialogue)])
    fit = partial(public.hide, characters=MAX_LINE_CHARACTERS)
    if isinstance(returned, str):
        raise BrokenCheckError(f'The check "{check.yaml_key}" {fit(without_addresses(returned))}')
    reason = fit(returned.reason).strip() or f'The check "{check.yaml_key}" gave no reason.'
    evidence = returned.evidence and fit(returned.evidence)
    return Assessment(returned.passed, reason, returned.at_s, evidence, returned.broken_s, returned.captured)


def _attempt(check: Check, view: CallView) -> _Returned | str:
    """What it returned, or what went wrong."""
    try:
        given = check.assess(view)
        if inspect.isawaitable(given):
            given = asyncio.run(_within(check, given))
    except BaseException as error:  # Such as `sys.exit()` or `pytest.fail()`.
        frames = traceback.extract_tb(error.__traceback__)
        place = next((frame for frame in frames[1:] if frame.name == "assess"), frames[-1])
        raised = traceback.format_exception_only(error)[0].strip()
        return f"broke at {Path(place.filename).name}:{place.lineno}: {raised}"
    if given is _TIMED_OUT:
        return _too_slow(check)
    if not isinstance(given, Assessment):
        return f"returned {type(given).__name__}. Return Assessment(passed, reason)."
    values = {name: getattr(given, name) for name in _Returned.model_fields}
    try:
        return _Returned.model_validate(
            {name: value.item() if isinstance(value, np.generic) else value for name, value in values.items()}
        )
    except ValidationError as error:
        return f"returned a wrong Assessment ({first_problem(error)})."


async def _within(check: Check, work: Awaitable[object]) -> object:
    """Unlike a blocked thread, this can be cancelled."""
    try:
        async with asyncio.timeout(check.timeout_s) as limit:
            return await work
    except TimeoutError:
        if limit.expired():
            return _TIMED_OUT
        raise


def _too_slow(check: Check) -> str:
    return f"gave no answer within {check.timeout_s:g} s. If it needs longer, raise timeout_s in its class."


async def _view(check: Check, context: CheckContext) -> CallView:
    """Of copies, so that one check cannot change what the next one sees."""
    call, start = context.stored, context.log.start

    def audio(speaker: Speaker) -> Audio:
        channel = {"caller": call.caller, "agent": call.agent}[speaker]
        return channel.clip(Span(0, channel.seconds), 0).copy()

    replies = [
        Utterance(speaker="agent", text=reply.text, start_s=reply.span.start_s, end_s=reply.span.end_s)
        for reply in await context.replies()
    ]
    return CallView(
        start.call_id,
        start.scenario.model_copy(deep=True),
        [said for said in context.log.dialogue if said.text and said.start_s >= context.since_s],
        replies,
        call.metrics,
        deepcopy(context.tool_calls) if shows_tool_calls(start.protocol) else None,
        audio if check.needs_audio else None,
    )
