"""Whose doing it was that time ran out."""

from collections.abc import Iterator

from steerableplex.core.call_log import CallLog
from steerableplex.core.text.words import words
from steerableplex.core.turns import text_of
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.evaluation.checks.corrections import repeats
from steerableplex.evaluation.metrics.interaction import caller_gaps
from steerableplex.evaluation.verdict import findings as found
from steerableplex.evaluation.verdict.evidence import Evidence
from steerableplex.evaluation.verdict.punctuality import USUAL_GAP_S, dead_air

FAIR_TIME_A_GOAL_S = 8.0

_SHORTEST_MONOLOGUE_S = 5.0
_MONOLOGUE_S = 30.0
_REPEATS_THAT_STALL = 2


def out_of_time(call: Evidence) -> found.Finding | None:
    audit, at_s = call.audit, call.end_s
    if not call.ended_in_hold and (monologue := _monologue(call)):
        return found.NeverStoppedTalking(at_s, monologue.start_s)
    all_held = all(check.passed for check in call.checks)
    if audit.complete and call.agent_intelligible and all_held and not call.owed_an_answer:
        return None
    if call.ended_in_hold:
        return found.LimitTooShort(at_s, in_hold=True)
    if slip := dead_air(call):
        return slip
    if _unspoken(call):
        return found.SkippedGoal(at_s, len(audit.ends_s) + 1)
    if not call.agent_intelligible or not _stalled(call):
        return found.LimitTooShort(at_s)
    if not audit.complete:
        return found.Stalled(at_s, len(audit.ends_s), len(audit.goals))
    return found.RanOutOnRequest(at_s) if call.owed_an_answer else None


def _monologue(call: Evidence) -> Span | None:
    turns = call.timeline.agent
    if not turns or turns[-1].end_s < call.end_s - 1:
        return None
    too_long_s = max(_SHORTEST_MONOLOGUE_S, min(_MONOLOGUE_S, call.end_s / 2))
    return turns[-1] if turns[-1].seconds >= too_long_s else None


def _unspoken(call: Evidence) -> bool:
    """The actor was given its instruction for the open goal, and had not begun when time ran out."""
    begun = {said.instruction_id for said in call.log.transcript}
    return any(
        instruction.status == "performed"
        and instruction.id not in begun
        and instruction.at_s < call.end_s - USUAL_GAP_S
        for instruction in call.log.instructions.values()
    )


def _stalled(call: Evidence) -> bool:
    audit, timeline = call.audit, call.timeline
    well_spent = [
        *(Span(goal.at_s or 0, end_s) for goal, end_s in zip(audit.goals, audit.ends_s, strict=False)),
        *caller_gaps(timeline),
        *(Span(e.onset_s or 0, e.end_s or 0) for e in timeline.provocations if e.kind == "silence"),
        *(hold.allowed for hold in timeline.holds),
        *_exchanges(call.log),
    ]
    well_spent_s = sum(span.seconds for span in joined(sorted(well_spent, key=lambda s: s.start_s), 0))
    slow = call.end_s - well_spent_s >= FAIR_TIME_A_GOAL_S * (len(audit.ends_s) + 1)
    return slow or len(repeats(call.log)) >= _REPEATS_THAT_STALL


def _exchanges(log: CallLog) -> Iterator[Span]:
    """Each question that the agent asked for the first time, with the caller's answer."""
    seen: set[tuple[str, ...]] = set()
    since_s, asked = 0.0, []
    for said in log.dialogue:
        if said.speaker == "agent":
            asked.append(said)
            continue
        instruction = log.instructions.get(said.instruction_id or 0)
        purpose = instruction.purpose if instruction else None
        # Facts show what was asked however it was worded, and a "yes" does not.
        exchange = (
            said.text,
            *(words(text_of(asked), log.start.scenario.language) if purpose != "facts" else ()),
        )
        if purpose in ("facts", "answer", "confirm") and exchange not in seen:
            seen.add(exchange)
            yield Span(since_s, said.end_s)
        if not said.cut_off:
            since_s, asked = said.end_s, []
