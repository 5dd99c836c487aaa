"""A call's turns, as they sound in its recording."""

from collections.abc import Sequence
from dataclasses import dataclass

from steerableplex.audio import FRAME_S
from steerableplex.evaluation.speech import Span, joined
from steerableplex.events import AgentSignalled, Provoked
from steerableplex.inference.listener import END_SILENCE_S
from steerableplex.log import CallLog
from steerableplex.turns import caller_lines

_LOG_ERROR_S = 0.4
"""How far an actor's own times may be from its audio."""


@dataclass(frozen=True, slots=True)
class Line(Span):
    cut_off: bool = False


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


def timeline(log: CallLog, caller: Sequence[Span], agent: Sequence[Span], seconds: float) -> Timeline:
    lines = []
    # A frame leaves at the start of its 20 ms, so the agent has a line's last sound half a frame early.
    early_s = FRAME_S / 2 if log.start.transport_ms else 0.0
    for line in caller_lines(log.dialogue):
        heard = [span for span in caller if span.overlaps(Span(line.start_s, line.end_s))]
        if heard:
            start_s = max(heard[0].start_s, line.start_s - _LOG_ERROR_S)
            lines.append(
                Line(start_s, min(heard[-1].end_s, line.end_s + _LOG_ERROR_S) - early_s, line.cut_off)
            )
    ours_s = log.start.transport_ms / 1000
    return Timeline(
        caller=lines,
        agent=[Span(turn.start_s - ours_s, turn.end_s - ours_s) for turn in joined(agent, END_SILENCE_S)],
        seconds=seconds,
        provocations=[event for event in log.of_type(Provoked) if event.onset_s is not None],
        clears_s=[event.at_s for event in log.of_type(AgentSignalled) if event.name == "clear"],
        jitter_s=log.start.scenario.line.jitter_ms / 1000,
        round_trip_s=2 * log.start.scenario.line.delay_ms / 1000,
    )
