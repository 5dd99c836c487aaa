"""Whether our side was on time."""

from collections.abc import Iterator

from steerableplex.core.events import Instructed, Late, Provoked, Transcribed
from steerableplex.core.speech import Utterance
from steerableplex.core.turns import (
    GREETING_WAIT_S,
    MOST_PATIENCE_S,
    REACTION_WAIT_S,
    RESUMES_WITHIN_S,
    caller_lines,
)
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.metrics.call_metrics import distortion
from steerableplex.evaluation.metrics.interaction import caller_gaps
from steerableplex.evaluation.verdict import findings as found
from steerableplex.evaluation.verdict.evidence import Evidence

CUE_TOLERANCE_S = 1.0
SLOW_S = 2.5
USUAL_GAP_S = 2.0

_DEAD_AIR_S = 5.0


def lapses(call: Evidence) -> Iterator[found.Slip]:
    yield from _missed_cues(call)
    yield from filter(None, [distortion(call.timeline, call.log.of_type(Late))])
    yield from _slow_lines(call)


def dead_air(call: Evidence) -> found.DeadAir | None:
    """Too much time in which the caller had the floor, and left it empty without meaning to."""
    if call.log.is_text:
        return None
    timeline, instructions = call.timeline, call.log.instructions.values()
    waited_until_s = [
        i.at_s
        for i in instructions
        if i.status == "performed" and (i.trigger.seconds or i.trigger.when == "now")
    ]
    gaps = [g for g in caller_gaps(timeline) if not any(abs(at_s - g.end_s) < 1 for at_s in waited_until_s)]
    ours_s = max((event.end_s or 0.0 for event in timeline.provocations), default=0.0)
    patience_s = call.log.start.scenario.patience_seconds
    theirs_s = timeline.agent[-1].end_s if timeline.agent else 0.0
    if not call.audit.complete and (not timeline.caller or theirs_s > timeline.caller[-1].end_s):
        pending = [i for i in instructions if i.status == "accepted" and i.trigger.when == "turn_end"]
        meant_s = max((i.trigger.seconds for i in pending), default=0.0)
        gaps.append(last := Span(max(theirs_s, ours_s) + meant_s, call.end_s))
        # A line that a slow model held up is as late as one that came too late.
        if pending and last.seconds >= SLOW_S + patience_s and not any(map(last.overlaps, timeline.holds)):
            return found.DeadAir(call.end_s, last.seconds)
    usual_s = USUAL_GAP_S + patience_s
    seconds = sum(
        max(0.0, gap.seconds - usual_s) for gap in gaps if not any(map(gap.overlaps, timeline.holds))
    )
    return found.DeadAir(call.end_s, seconds) if seconds > _DEAD_AIR_S else None


def _missed_cues(call: Evidence) -> Iterator[found.Slip]:
    events = call.log.of_type(Provoked)
    for index, goal in enumerate(call.log.start.scenario.goals[: len(call.audit.ends_s)]):
        wanted: list[str] = [provocation.kind for provocation in goal.provoke]
        wanted += ["interruption"] * (goal.interrupt_after is not None)
        made = [event for event in events if event.goal == index and event.onset_s is not None]
        for kind in dict.fromkeys(wanted):
            if sum(event.kind == kind for event in made) < wanted.count(kind):
                yield found.MissedCue(call.audit.goals[index].at_s or 0.0, index + 1, kind)
        for event in made:
            if event.asked_s and (late_s := (event.onset_s or 0) - event.asked_s) > CUE_TOLERANCE_S:
                yield found.LateCue(event.asked_s, index + 1, event.kind, late_s)


def _slow_lines(call: Evidence) -> Iterator[found.SlowCaller]:
    log, dialogue = call.log, call.log.dialogue
    # The caller also waits out sounds that turn out to hold no words, which the transcript leaves out.
    sounds = [*(Span(said.start_s, said.end_s) for said in log.of_type(Transcribed)), *call.timeline.agent]
    first_parts = {line.instruction_id: line for line in reversed(caller_lines(dialogue))}
    for line in first_parts.values():
        instruction = log.instructions.get(line.instruction_id or 0)
        if not instruction or instruction.trigger.when != "turn_end" or instruction.purpose == "person":
            continue
        quiet_since_s = max((sound.end_s for sound in sounds if sound.start_s < line.start_s), default=0.0)
        wait = Span(quiet_since_s, line.start_s)
        if wait.seconds < SLOW_S or any(map(wait.overlaps, call.timeline.holds)):
            continue
        before = [said for said in dialogue if said.start_s < line.start_s]
        if (late_s := wait.seconds - _intended_wait_s(call, instruction, before, wait)) >= SLOW_S:
            yield found.SlowCaller(line.start_s - late_s, line.text, late_s)


def _intended_wait_s(call: Evidence, instruction: Instructed, before: list[Utterance], wait: Span) -> float:
    """The silence that the call asks for before it lets a line go."""
    opening = all(said.cut_off for said in before)
    provoked = any(
        wait.start_s - CUE_TOLERANCE_S <= (event.end_s or 0) <= wait.end_s
        for event in call.timeline.provocations
        if event.kind not in ("silence", "interruption", "pause")
    )
    learned = any(
        (one.speaker, ours.speaker, other.speaker) == ("agent", "caller", "agent")
        and one.end_s < ours.start_s > other.start_s - RESUMES_WITHIN_S
        for one, ours, other in zip(before, before[1:], before[2:], strict=False)
    )
    return max(
        instruction.trigger.seconds,
        call.log.start.scenario.patience_seconds,
        GREETING_WAIT_S * opening,
        REACTION_WAIT_S * provoked,
        MOST_PATIENCE_S * learned,
    )
