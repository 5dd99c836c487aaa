"""Every finding in a call. None of them knows its rank."""

from collections.abc import Iterator

from steerableplex.core.events import IMPORTED
from steerableplex.core.language import is_built_in
from steerableplex.core.scenario.check import Proof
from steerableplex.evaluation.checks.corrections import corrections, repeats
from steerableplex.evaluation.metrics.interaction import responses
from steerableplex.evaluation.verdict import findings as found
from steerableplex.evaluation.verdict.endings import ending, no_speech
from steerableplex.evaluation.verdict.evidence import Evidence
from steerableplex.evaluation.verdict.excuses import excuses
from steerableplex.evaluation.verdict.findings import Finding
from steerableplex.evaluation.verdict.punctuality import lapses
from steerableplex.evaluation.verdict.sides import swapped_sides


def collect(call: Evidence) -> list[Finding]:
    late, excused = [] if call.log.is_text else list(lapses(call)), list(excuses(call))
    behind = [*late, *(excuse for excuse in excused if isinstance(excuse, found.SlowDirector))]
    on_time_until_s = min((lapse.at_s for lapse in behind), default=call.end_s)
    findings = [
        *call.of_the_audio,
        *(_as_far_as_known(finding, call) for finding in ending(call)),
        *filter(None, [no_speech(call), call.audit.slip, swapped_sides(call), _nothing_ran(call)]),
        *late,
        *excused,
        *_checks(call, on_time_until_s),
        *_remarks(call),
    ]
    if not call.audit.goals and call.log.start.actor != IMPORTED:
        # With no goals the agent owed the caller nothing, but what it must never say still holds.
        return [found.NoGoals(0.0), *_only_forbidden(call, findings)]
    if wrong_language := [finding for finding in findings if isinstance(finding, found.NotInItsLanguage)]:
        return [*wrong_language]
    if any(isinstance(finding, found.SwappedSides | found.RecordedAtWrongSpeed) for finding in findings):
        # Times mean nothing if they are of the other side, or of another clock.
        return list(_only_forbidden(call, findings))
    return findings


def _as_far_as_known(finding: Finding, call: Evidence) -> Finding:
    """In a language that is not built in, any last line may have been a goodbye."""
    at_last_line = (
        isinstance(finding, found.HungUpOnRequest | found.RanOutOnRequest)
        or (isinstance(finding, found.HungUpEarly) and 0 < finding.done == finding.goals - 1)
        or (isinstance(finding, found.ConnectionLost) and call.audit.complete)
    )
    is_unknown = at_last_line and not is_built_in(call.language)
    return found.Unfollowed(finding.at_s, call.language, "ending") if is_unknown else finding


def _only_forbidden(call: Evidence, findings: list[Finding]) -> Iterator[Finding]:
    """Without any fault but a forbidden phrase."""
    expect = call.log.start.scenario.expect
    for finding in findings:
        forbidden = isinstance(finding, found.CheckFailed) and expect[finding.position].forbidden_phrases
        if forbidden or not isinstance(finding, found.Fault):
            yield finding


def _checks(call: Evidence, on_time_until_s: float) -> Iterator[Finding]:
    for position, (check, result) in enumerate(zip(call.log.start.scenario.expect, call.checks, strict=True)):
        at_s = call.end_s if result.broken_s is None else min(result.broken_s, call.end_s)
        if not result.ran:
            continue
        if result.passed is None:
            yield found.Undecided(at_s, position, result.reason)
        elif not result.passed:
            proven = _is_proof(call, check.proves_fault, on_time=at_s <= on_time_until_s)
            yield found.CheckFailed(at_s, position, result.reason, proven=proven)


def _nothing_ran(call: Evidence) -> found.NoCheckRan | None:
    return found.NoCheckRan(call.end_s) if call.checks and not any(each.ran for each in call.checks) else None


def _is_proof(call: Evidence, proof: Proof, on_time: bool) -> bool:
    if proof == "if_on_time_and_clear":
        # A line that we garbled may have given the agent nothing to answer.
        return on_time and (not call.audit.slip or all(each.answered for each in responses(call.timeline)))
    return proof == "always" or (proof == "if_on_time" and on_time)


def _remarks(call: Evidence) -> Iterator[Finding]:
    ran = sum(check.ran for check in call.checks)
    yield found.Completed(call.end_s, len(call.audit.ends_s), ran, len(call.checks) - ran, call.log.is_text)
    corrected, repeated = len(corrections(call.log)), len(repeats(call.log))
    if corrected or repeated:
        yield found.Helped(call.end_s, corrected, repeated)
