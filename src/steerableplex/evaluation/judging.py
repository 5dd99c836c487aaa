"""From a stored call to its verdict: the audit, the checks, and the findings that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from steerableplex.core.errors import InputError, ModelError
from steerableplex.core.events import Transcribed
from steerableplex.core.redaction import Secrets
from steerableplex.core.text.words import words
from steerableplex.evaluation.agent_language import AgentLanguage, agent_language
from steerableplex.evaluation.audio.faults import loops, wrong_speed
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.audit import audit, unclear_word
from steerableplex.evaluation.checks.assess import assess_all
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.checks.verifier import Verifier
from steerableplex.evaluation.judge import Judge
from steerableplex.evaluation.matching.hearing import Hearing
from steerableplex.evaluation.replies import fill_gaps, intelligible, replies
from steerableplex.evaluation.result import CheckResult, GoalResult
from steerableplex.evaluation.stored_call import StoredCall
from steerableplex.evaluation.verdict.collect import collect
from steerableplex.evaluation.verdict.evidence import Evidence
from steerableplex.evaluation.verdict.findings import (
    AgentStuck,
    CheckFailed,
    Finding,
    GarbledGoal,
    RecordedAtWrongSpeed,
    ScoringBroke,
    WrongSpeed,
)
from steerableplex.evaluation.verdict.ranking import Verdict, rank

_UNHEARD = Assessment(None, "There was no speech of the agent's to check.")


@dataclass(frozen=True, slots=True)
class Judged:
    verdict: Verdict
    goals: Sequence[GoalResult]
    checks: Sequence[CheckResult] = ()
    failures: Sequence[Exception] = ()
    """Of the models and endpoints that scoring needed."""
    heard_anew: Sequence[Transcribed] = ()
    """For the stored log: what the agent repeated, as often as it said it."""


async def judge_call(
    call: StoredCall, transcriber: Transcriber, judge: Judge | None, verifier: Verifier, secrets: Secrets
) -> Judged:
    expect = call.log.start.scenario.expect
    audited = await audit(call.log, call.caller, transcriber)
    of_the_audio: list[Finding] = []
    heard_anew: Sequence[Transcribed] = ()
    if call.log.is_text:
        understood = any(
            words(said.text, call.language) for said in call.log.dialogue if said.speaker == "agent"
        )
    else:
        looped, heard_anew = await loops(call, transcriber)
        for event in heard_anew:
            call.log.add(event)
        understood = await intelligible(call.log, call.agent, transcriber)
        of_the_audio += [*looped, *filter(None, [await wrong_speed(call, transcriber, understood)])]
        if understood and any(check.reads_words for check in expect):
            call = replace(call, unread=await fill_gaps(call.log, call.agent, transcriber))
    # Speech at the wrong speed is in no language.
    is_distorted = any(isinstance(found, WrongSpeed | RecordedAtWrongSpeed) for found in of_the_audio)
    garbled = isinstance(audited.slip, GarbledGoal)
    spoken = AgentLanguage() if is_distorted else await agent_language(call, transcriber, garbled)
    of_the_audio += spoken.findings
    followed = [reply for reply in replies(call.log) if spoken.follows(reply.span)]
    call = replace(call, replies=followed, unread=call.unread or next(iter(spoken.unfollowed), None))
    assessments, failures = (
        await assess_all(Hearing(call, transcriber), audited, judge, verifier, secrets)
        if understood
        else ([_UNHEARD] * len(expect), [])
    )
    evidence = Evidence(
        call.log, call.timeline, audited, assessments, understood, call.agent.audible_s, of_the_audio
    )
    findings = collect(evidence)
    if any(isinstance(found, CheckFailed | AgentStuck) and not found.proven for found in findings):
        try:
            findings += filter(None, [await unclear_word(call.log, call.caller, transcriber)])
        except (ModelError, InputError) as error:
            failures.append(error)
    findings += [ScoringBroke(evidence.end_s, str(failure)) for failure in failures]
    checks = [
        CheckResult(
            check=check.as_stored,
            passed=assessment.passed,
            ran=assessment.ran,
            reason=assessment.reason,
            at_s=assessment.at_s,
            evidence=assessment.evidence,
            words=assessment.words,
        )
        for check, assessment in zip(expect, assessments, strict=True)
    ]
    return Judged(rank(findings), audited.goals, checks, failures, heard_anew)
