"""The outcome of a call. The first rule that applies wins."""

from collections.abc import Sequence
from dataclasses import dataclass

from steerableplex.evaluation.audit import Audit
from steerableplex.evaluation.interaction import caller_gaps
from steerableplex.evaluation.metrics import distortion
from steerableplex.evaluation.result import CheckResult, Outcome
from steerableplex.evaluation.timeline import Timeline
from steerableplex.events import IMPORTED, UNDIRECTED, Late, Provoked, ToolCalled
from steerableplex.log import CallLog
from steerableplex.turns import is_farewell, last_whole_line, reply_to

CUE_TOLERANCE_S = 1.0
FAIR_TIME_A_GOAL_S = 8.0

_USUAL_GAP_S = 2.0
_FAIR_WAIT_S = 3.0
_DEAD_AIR_S = 5.0
_MONOLOGUE_S = 30.0
_NO_HANDSHAKE = ("pcm", "twilio", "pipecat")


@dataclass(frozen=True, slots=True)
class Facts:
    log: CallLog
    timeline: Timeline
    audit: Audit
    checks: Sequence[CheckResult]
    agent_intelligible: bool
    agent_audible_s: float
    unclear_word: str = ""


def outcome(facts: Facts) -> tuple[Outcome, str]:
    end = facts.log.end
    if not end:
        return "error", "The call never ended: the process that held it was killed."
    if end.cause == "error":
        return "error", end.reason
    if end.cause == "stopped":
        return "invalid", end.reason
    if not facts.audit.goals and facts.log.start.actor != IMPORTED:
        return "invalid", "The call had no goals, so nothing was checked."
    verdict = _verdict(facts)
    if verdict[0] == "failed" and facts.agent_intelligible and (astray := _led_astray(facts)):
        verdict = "invalid", f"{verdict[1]} But {astray}."
    # Either end or the network may have dropped the connection, so it can excuse and cannot convict.
    return ("error", end.reason) if end.cause == "disconnected" and verdict[0] != "passed" else verdict


def _verdict(facts: Facts) -> tuple[Outcome, str]:
    broken = [check for check in facts.checks if check.passed is False]
    forbidden = next((check.reason for check in broken if "never_says" in check.check), "")
    if reason := _hung_up(facts) or _no_speech(facts) or _held_the_floor(facts):
        return "failed", reason
    if forbidden:
        return "failed", forbidden
    undecided = next((check.reason for check in facts.checks if check.passed is None), "")
    late = distortion(facts.timeline, facts.log.of_type(Late))
    if reason := _caller_fault(facts) or _missed_cue(facts) or late or (_excuse(facts) if broken else ""):
        return "invalid", reason
    if not facts.audit.complete:
        done, limit = sum(goal.done for goal in facts.audit.goals), facts.log.start.scenario.max_seconds
        return (
            "failed",
            f"The agent kept the call from its goals: {done} of {len(facts.audit.goals)} in {limit:g} s.",
        )
    if _left_unanswered(facts):
        return "failed", "Time ran out before the agent answered the caller's last request."
    if undecided:
        return "invalid", undecided
    if broken:
        return "failed", " ".join(check.reason for check in broken)
    held = "every check held" if facts.checks else "the scenario has no checks"
    if not facts.audit.goals:
        return "passed", f"The agent spoke intelligibly, and {held}."
    return "passed", f"The caller did its {len(facts.audit.goals)} goals, and {held}."


def _cause(facts: Facts) -> str:
    return facts.log.end.cause if facts.log.end else ""


def _protocol_doubt(facts: Facts) -> str:
    protocol = facts.log.start.protocol
    doubtful = protocol in _NO_HANDSHAKE and not facts.agent_intelligible
    return f" The protocol may be wrong: {protocol} has no handshake to confirm it." if doubtful else ""


def _left_unanswered(facts: Facts) -> bool:
    """The call ended on a request of our caller's."""
    line = last_whole_line(dialogue := facts.log.dialogue)
    return bool(facts.audit.goals and line and not is_farewell(line.text) and not reply_to(line, dialogue))


def _hung_up(facts: Facts) -> str:
    if (
        _cause(facts) not in ("hung_up", "disconnected")
        or facts.audit.fault
        or _dead_air_s(facts) > _DEAD_AIR_S
    ):
        return ""
    if not facts.audit.complete:
        done, goals = len(facts.audit.ends_s), len(facts.audit.goals)
        return f"The agent hung up early, after {done} of {goals} goals.{_protocol_doubt(facts)}"
    return "The agent hung up without answering the caller's last request." * _left_unanswered(facts)


def _no_speech(facts: Facts) -> str:
    spoken_s = facts.audit.ends_s
    # An agent that waits to be spoken to is not at fault until it has been.
    had_its_chance = bool(spoken_s) and (
        _cause(facts) == "hung_up" or facts.timeline.seconds - spoken_s[0] >= _FAIR_WAIT_S
    )
    if not facts.agent_intelligible:
        if facts.agent_audible_s >= _FAIR_WAIT_S or (facts.agent_audible_s and had_its_chance):
            rate = " Check the sample rate." if facts.log.start.protocol == "pcm" else ""
            return f"The agent sent sound, but no intelligible speech.{_protocol_doubt(facts)}{rate}"
        return (
            f"The agent stayed silent for the whole call.{_protocol_doubt(facts)}" if had_its_chance else ""
        )
    if _cause(facts) == "agent_silent" and not facts.audit.fault and facts.log.end:
        return f"The agent fell silent at {facts.timeline.agent[-1].end_s:.1f} s. {facts.log.end.reason}"
    return ""


def _held_the_floor(facts: Facts) -> str:
    call = facts.timeline
    if _cause(facts) != "max_seconds" or not call.agent or call.agent[-1].end_s < call.seconds - 1:
        return ""
    if call.agent[-1].seconds < max(_DEAD_AIR_S, min(_MONOLOGUE_S, call.seconds / 2)):
        return ""
    return (
        f"The agent held the floor from {call.agent[-1].start_s:.1f} s until the limit of {call.seconds:g} s."
    )


def _dead_air_s(facts: Facts) -> float:
    """Time in which the caller had the floor, and left it empty for no reason of the agent's."""
    call = facts.timeline
    asked_to_hold = [
        i.at_s for i in facts.log.instructions.values() if i.status == "performed" and i.trigger.seconds
    ]
    gaps_s = [
        gap.seconds
        for gap in caller_gaps(call)
        if not any(abs(at_s - gap.end_s) < 1 for at_s in asked_to_hold)
    ]
    ours_s = max((event.end_s or 0.0 for event in call.provocations), default=0.0)
    theirs_s = call.agent[-1].end_s if call.agent else 0.0
    if not facts.audit.complete and (not call.caller or theirs_s > call.caller[-1].end_s):
        gaps_s.append(call.seconds - max(theirs_s, ours_s))
    usual_s = _USUAL_GAP_S + facts.log.start.scenario.patience_seconds
    return sum(max(0.0, gap_s - usual_s) for gap_s in gaps_s)


def _caller_fault(facts: Facts) -> str:
    audit, call = facts.audit, facts.timeline
    if facts.log.start.actor == IMPORTED:
        return (
            ""
            if facts.agent_intelligible
            else "The agent's channel holds no speech. Is --agent-channel right?"
        )
    if audit.fault:
        return audit.fault
    if _cause(facts) == "caller_stuck" and facts.log.end:
        return facts.log.end.reason
    cut_short = _cause(facts) == "max_seconds" and (
        _left_unanswered(facts) or not all(c.passed for c in facts.checks)
    )
    if audit.complete and facts.agent_intelligible and not cut_short:
        return ""
    if (dead_air_s := _dead_air_s(facts)) > _DEAD_AIR_S:
        return f"Our caller left the agent waiting for {dead_air_s:.0f} s, and the call ran out."
    if _cause(facts) != "max_seconds" or _unspoken(facts):
        return f"Our caller skipped goal {len(audit.ends_s) + 1}."
    ours_s = sum(end_s - (goal.at_s or 0) for goal, end_s in zip(audit.goals, audit.ends_s, strict=False))
    ours_s += sum(gap.seconds for gap in caller_gaps(call))
    ours_s += sum(
        (event.end_s or 0) - (event.onset_s or 0) for event in call.provocations if event.kind == "silence"
    )
    repeats = sum(i.purpose == "repeat" and i.status == "performed" for i in facts.log.instructions.values())
    if repeats < 2 and call.seconds - ours_s < FAIR_TIME_A_GOAL_S * (len(audit.ends_s) + 1):
        return f"max_seconds ({call.seconds:g}) is too short for this scenario: the agent did not stall."
    return ""


def _unspoken(facts: Facts) -> bool:
    """The actor was given its cue for the open goal, and had not begun when time ran out."""
    begun = {said.instruction_id for said in facts.log.transcript}
    return any(
        cue.status == "performed" and cue.id not in begun and cue.at_s < facts.timeline.seconds - _USUAL_GAP_S
        for cue in facts.log.instructions.values()
    )


def _missed_cue(facts: Facts) -> str:
    events = facts.log.of_type(Provoked)
    for index, goal in enumerate(facts.log.start.scenario.goals[: len(facts.audit.ends_s)]):
        wanted = [provocation.kind for provocation in goal.provoke] + ["interruption"] * (
            goal.interrupt_after is not None
        )
        made = [event for event in events if event.goal == index and event.onset_s is not None]
        for kind in dict.fromkeys(wanted):
            if sum(event.kind == kind for event in made) < wanted.count(kind):
                return (
                    f"Our caller missed the {kind} of goal {index + 1}. If the agent's turn is shorter "
                    "than the time that the scenario asks for, lower that time."
                )
        for event in made:
            if (late_s := (event.onset_s or 0) - (event.asked_s or event.onset_s or 0)) > CUE_TOLERANCE_S:
                return f"Our caller's {event.kind} for goal {index + 1} came {late_s:.1f} s late."
    return ""


def _led_astray(facts: Facts) -> str:
    if any(i.purpose == "person" and i.status == "performed" for i in facts.log.instructions.values()):
        return "a person steered the call away from its scenario"
    if unmocked := next((call for call in facts.log.of_type(ToolCalled) if not call.mocked), None):
        return f'the agent called {unmocked.name}, which has no mock under "tools:"'
    return ""


def _excuse(facts: Facts) -> str:
    """Why a check that failed may not be the agent's doing."""
    if any(instruction.reason == UNDIRECTED for instruction in facts.log.instructions.values()):
        return "A check failed, but our director was too slow to hear the agent out before the caller spoke."
    return facts.unclear_word
