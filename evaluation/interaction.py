"""Interaction metrics, as pure functions of a timeline."""

from collections.abc import Iterator
from dataclasses import dataclass

from steerableplex.evaluation.speech import Span
from steerableplex.evaluation.timeline import Timeline
from steerableplex.events import Provoked
from steerableplex.turns import YIELD_S

STOPS_WITHIN_S = 1.0
ANSWERS_WITHIN_S = 2.0

_COLLISION_S = 0.5
"""Neither side can have reacted to speech that began less than this long ago."""
_FAIR_WAIT_S = 7.5
_DISTRACTIONS = ("backchannel", "tic", "aside")
_KNOWN_QUEUE_S = 0.3


@dataclass(frozen=True, slots=True)
class Response:
    wait: Span
    answered: bool
    again: bool = False
    """It was the agent's second chance."""


@dataclass(frozen=True, slots=True)
class Distraction:
    at_s: float
    kind: str
    ignored: bool


def responses(call: Timeline) -> Iterator[Response]:
    """One for each caller turn that ended with the agent silent."""
    for line, following in zip(call.caller, [*call.caller[1:], None], strict=False):
        if line.cut_off or _agent_at(call, line.end_s):
            continue
        until_s = following.start_s if following else call.seconds
        reply = next((turn for turn in call.agent if line.end_s <= turn.start_s < until_s), None)
        wait = Span(line.end_s, reply.start_s if reply else until_s)
        if not line.again and any(map(wait.overlaps, call.holds)):
            continue  # No answer is due during a hold.
        if reply or wait.seconds >= _FAIR_WAIT_S:  # Otherwise the caller left it no chance.
            yield Response(wait, answered=bool(reply), again=line.again)


def unaided_responses(call: Timeline) -> list[Response]:
    """Without the answers to second chances, unless the call has no other turn to measure."""
    every = list(responses(call))
    return [response for response in every if not (response.again and response.answered)] or every


def talk_overs(call: Timeline) -> Iterator[Span]:
    """For each real interruption, from its onset until the agent stopped."""
    planned = [event for event in call.provocations if event.kind == "interruption"]
    for line in call.caller:
        turn = _agent_at(call, line.start_s)
        cue = next((e for e in planned if abs((e.onset_s or 0) - line.start_s) < _COLLISION_S), None)
        if not turn or line.cut_off or (not cue and line.start_s - turn.start_s < _COLLISION_S):
            continue
        overlap = Span(line.start_s, turn.end_s)
        if overlap.seconds > YIELD_S or not _stopped_anyway(call, turn, cue):
            yield overlap


def agent_interruptions(call: Timeline) -> list[float]:
    """When the agent began to speak during a caller's turn that it had had time to hear.

    Going on with a turn that we talked into is no interruption.
    """
    deaf_s = _COLLISION_S + call.round_trip_s + call.jitter_s
    return [
        turn.start_s
        for turn in call.agent
        if any(
            line.start_s + deaf_s <= turn.start_s < line.end_s and turn.start_s != line.resumed_s
            for line in call.caller
        )
    ]


def distractions(call: Timeline) -> Iterator[Distraction]:
    """Whether the agent ignored each backchannel, tic and aside, where that can be told."""
    for event in call.provocations:
        if event.kind not in _DISTRACTIONS or event.onset_s is None or event.end_s is None:
            continue
        reached_s = event.end_s + call.round_trip_s
        if turn := _agent_at(call, event.onset_s):
            stopped = turn.end_s <= reached_s + STOPS_WITHIN_S
            if not (stopped and _stopped_anyway(call, turn, event)):
                yield Distraction(event.onset_s, event.kind, ignored=not stopped)
        else:
            window = Span(event.onset_s, reached_s + ANSWERS_WITHIN_S)
            answered = any(window.holds(turn.start_s) for turn in call.agent)
            if answered or window.end_s <= call.seconds:
                yield Distraction(event.onset_s, event.kind, ignored=not answered)


def caller_gaps(call: Timeline) -> Iterator[Span]:
    """Our own response times: from the end of an agent's turn to the caller's next line."""
    previous_end_s = 0.0
    for line in call.caller:
        before = [turn for turn in call.agent if turn.start_s <= line.start_s]
        if before and previous_end_s < before[-1].end_s <= line.start_s:
            gap = Span(before[-1].end_s, line.start_s)
            if not any(gap.overlaps(Span(e.onset_s or 0, e.end_s or 0)) for e in call.provocations):
                yield gap
        previous_end_s = line.end_s


def _agent_at(call: Timeline, at_s: float) -> Span | None:
    return next((turn for turn in call.agent if turn.holds(at_s)), None)


def _stopped_anyway(call: Timeline, turn: Span, cue: Provoked | None) -> bool:
    """The turn's end was no reaction: the call ended, or audio that had already arrived played out."""
    if turn.end_s >= call.seconds - 0.05:
        return True
    if not cue or cue.onset_s is None or cue.queued_s < _KNOWN_QUEUE_S:
        return False
    cleared = any(cue.onset_s <= at_s <= turn.end_s + _COLLISION_S for at_s in call.clears_s)
    # An agent that streams a little ahead has a short queue at all times, and stops later than its end.
    return not cleared and turn.end_s <= cue.onset_s + cue.queued_s + call.round_trip_s / 2 + 0.05
