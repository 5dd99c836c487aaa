"""A call's turns, as they sound in its recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from steerableplex.audio import FRAME_S
from steerableplex.evaluation.backchannels import is_backchannel
from steerableplex.evaluation.holds import Hold, holds
from steerableplex.evaluation.speech import Span, joined
from steerableplex.events import IMPORTED, AgentSignalled, Provoked
from steerableplex.inference.listener import END_SILENCE_S
from steerableplex.log import CallLog
from steerableplex.turns import caller_lines, text_of

RESUMES_WITHIN_S = 1.0
"""An agent that speaks this soon after our line began had only paused."""

_LOG_ERROR_S = 0.4
"""How far an actor's own times may be from its audio."""


@dataclass(frozen=True, slots=True)
class Line(Span):
    cut_off: bool = False
    again: bool = False
    """A repeat or a check-in, which gives the agent a second chance."""
    resumed_s: float | None = None
    """When the agent went on with its turn, if we took a pause in it for its end."""
    text: str = ""


@dataclass(frozen=True, slots=True)
class Timeline:
    caller: Sequence[Line]
    agent: Sequence[Span]
    seconds: float
    provocations: Sequence[Provoked] = ()
    """Only those that were made."""
    clears_s: Sequence[float] = ()
    round_trip_s: float = 0.0
    jitter_s: float = 0.0
    """The most that the line may have added to that."""
    holds: Sequence[Hold] = ()


def timeline(log: CallLog, caller: Sequence[Span], agent: Sequence[Span], seconds: float) -> Timeline:
    ours_s = log.start.transport_ms / 1000
    turns = [Span(turn.start_s - ours_s, turn.end_s - ours_s) for turn in joined(agent, END_SILENCE_S)]
    round_trip_s = 2 * log.start.scenario.line.delay_ms / 1000
    # A frame leaves at the start of its 20 ms, so the agent has a line's last sound half a frame early.
    early_s = FRAME_S / 2 if log.start.transport_ms else 0.0
    lines: list[Line] = []
    for said in caller_lines(log.dialogue):
        instruction = log.instructions.get(said.instruction_id or 0)
        logged, keyed = Span(said.start_s, said.end_s), bool(instruction and instruction.keys)
        heard = [logged] if keyed else list(filter(logged.overlaps, caller))
        if not heard:
            continue
        line = Line(
            max(heard[0].start_s, said.start_s - _LOG_ERROR_S),
            min(heard[-1].end_s, said.end_s + _LOG_ERROR_S) - early_s,
            said.cut_off,
            again=bool(instruction and instruction.purpose in ("repeat", "check_in")),
            text=said.text,
        )
        planned = instruction and instruction.trigger.when == "into_turn"
        # A menu answers a key at once, and the caller of a user's recording is not ours.
        if not planned and not keyed and log.start.actor != IMPORTED:
            since_s = lines[-1].end_s if lines else 0.0
            line = replace(line, resumed_s=_resumption_s(log, line, since_s, turns, round_trip_s))
        lines.append(line)
    return Timeline(
        caller=lines,
        agent=turns,
        seconds=seconds,
        provocations=[event for event in log.of_type(Provoked) if event.onset_s is not None],
        clears_s=[event.at_s for event in log.of_type(AgentSignalled) if event.name == "clear"],
        jitter_s=log.start.scenario.line.jitter_ms / 1000,
        round_trip_s=round_trip_s,
        holds=holds(log),
    )


def _resumption_s(
    log: CallLog, line: Line, since_s: float, turns: Sequence[Span], round_trip_s: float
) -> float | None:
    # What comes once the agent has heard a short line out is its answer.
    window = Span(line.start_s, min(line.start_s + RESUMES_WITHIN_S, line.end_s + round_trip_s))
    resumed = next((turn for turn in turns if window.holds(turn.start_s)), None)
    if not resumed or not any(since_s < turn.end_s <= line.start_s for turn in turns):
        return None
    said = [u for u in log.transcript if u.speaker == "agent" and resumed.overlaps(Span(u.start_s, u.end_s))]
    return None if is_backchannel(text_of(said), resumed.seconds) else resumed.start_s
