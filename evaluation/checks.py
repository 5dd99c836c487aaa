"""Puts one of a scenario's checks to a call."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial

from steerableplex.errors import InputError, ModelError
from steerableplex.evaluation import corrections, deeds, phrases
from steerableplex.evaluation.assessment import Assessment
from steerableplex.evaluation.audit import Audit
from steerableplex.evaluation.ears import Ears
from steerableplex.evaluation.judge import Judge
from steerableplex.evaluation.limits import limit
from steerableplex.evaluation.replies import Reply
from steerableplex.evaluation.speech import Span
from steerableplex.evaluation.stored_call import StoredCall
from steerableplex.events import Late, ToolCalled
from steerableplex.scenario import Check
from steerableplex.turns import YIELD_S

Verify = Callable[[Check, Mapping[str, str]], Awaitable[Assessment]]
"""Puts a `verify` check to the user's system, given the named groups that `matches` checks captured."""


async def assess_all(
    call: StoredCall, audited: Audit, ears: Ears, judge: Judge | None, verify: Verify
) -> tuple[list[Assessment], list[Exception]]:
    """One assessment for each of the call's checks, and the failures of the models and endpoints."""
    assessments: list[Assessment] = []
    failures: list[Exception] = []
    # What is down spoils only the checks that need it, since another may prove a fault.
    for check in call.log.start.scenario.expect:
        try:
            assessments.append(
                await (verify(check, {}) if check.verify else assess(check, call, audited, ears, judge))
            )
        except (ModelError, InputError) as error:
            assessments.append(Assessment(None, str(error)))
            failures.append(error)
    return assessments, failures


async def assess(
    check: Check, call: StoredCall, audited: Audit, ears: Ears, judge: Judge | None
) -> Assessment:
    if check.after_goal and check.after_goal > len(audited.ends_s):
        return Assessment(None, f"The call never got past goal {check.after_goal}.")
    since_s = audited.goals[check.after_goal - 1].at_s or 0.0 if check.after_goal else 0.0
    said = [reply for reply in call.replies if reply.span.start_s >= since_s]
    for reply in call.replies if check.after_goal and not check.called else ():
        # An agent that was interrupted may run on into its answer without a pause.
        rest = Span(audited.ends_s[(check.after_goal or 1) - 1], reply.span.end_s)
        if reply.span.start_s < since_s and rest.seconds > YIELD_S:
            said.insert(0, Reply(rest, await ears.read(call.agent, rest)))
    if phrase := check.says or check.never_says:
        return await _listen_for(phrase, bool(check.says), said, call, ears)
    if check.max_corrections is not None:
        return corrections.max_corrections(check.max_corrections, call.log)
    if check.called:
        return deeds.called(check, [tool for tool in call.log.of_type(ToolCalled) if tool.at_s >= since_s])
    if check.judge:
        if not judge:
            return Assessment(None, "No judge is configured.")
        return await judge.decide(check.judge, call.log.dialogue)
    return limit(check, call.timeline, call.metrics, call.log.of_type(Late))


async def _listen_for(
    phrase: str, wanted: bool, said: Sequence[Reply], call: StoredCall, ears: Ears
) -> Assessment:
    read_again = partial(Reply.read_again, channel=call.agent, ears=ears)
    unread = call.unread
    if wanted and (correction := corrections.correction_of(phrase, call.log)):
        assessment = await corrections.says_unaided(phrase, said, correction, read_again)
        unread = unread if unread and unread.start_s < correction.start_s else None
    else:
        assessment = await (phrases.says if wanted else phrases.never_says)(phrase, said, read_again)
    if unread and assessment.passed is (not wanted):  # It was not found, and may be there.
        doubt = f'The agent may have said "{phrase}" in speech that no recogniser could read.'
        return Assessment(None, doubt, unread.start_s)
    return assessment
