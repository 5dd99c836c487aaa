"""Interaction metrics, as pure functions of a timeline."""

from collections.abc import Iterator
from dataclasses import dataclass

from steerableplex.core.events import Provoked
from steerableplex.core.turns import YIELD_S
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.metrics.timeline import Line, Timeline, Turn
from steerableplex.evaluation.metrics.waits import Response, waits

STOPS_WITHIN_S = 1.0
ANSWERS_WITHIN_S = 2.0

_COLLISION_S = 0.5
"""Neither side can have reacted to speech that began less than this long ago."""
_DISTRACTIONS = ("backchannel", "tic", "aside")
_KNOWN_QUEUE_S = 0.3
_BREATH_S = 1.5
_PAUSE_S = 2.5
"""The longest between two sentences of one turn."""
_APOLOGY_S = 1.0


@dataclass(frozen=True, slots=True)
class TalkOver(Span):
    """From the onset of a barge-in until the agent was silent."""

    yielded: bool | None
    """None if its turn may have been over anyway."""
    went_on_s: tuple[float, ...] = ()
    """When it took its turn up again after a breath."""


@dataclass(frozen=True, slots=True)
class Distraction:
    at_s: float
    kind: str
    ignored: bool


def responses(call: Timeline) -> Iterator[Response]:
    """Those that were surely due."""
    return (response for response in waits(call) if response.sure)


def talk_overs(call: Timeline) -> Iterator[TalkOver]:
    planned = [event for event in call.provocations if event.kind == "interruption"]
    for line in call.caller:
        provoked = next((e for e in planned if abs((e.onset_s or 0) - line.start_s) < _COLLISION_S), None)
        if line.cut_off or not (turn := _talked_into(call, line, provoked)):
            continue
        resumed = list(_resumptions(call, turn, line, provoked))
        last = [turn, *resumed][-1]
        in_time = last.end_s - line.start_s - call.round_trip_s - call.jitter_s <= YIELD_S
        yielded = in_time and (_gave_way(call, last, line.start_s, provoked) or None)
        yield TalkOver(line.start_s, last.end_s, yielded, tuple(each.start_s for each in resumed))


def telling_talk_overs(call: Timeline) -> Iterator[TalkOver]:
    """Those that show whether the agent yields."""
    return (overlap for overlap in talk_overs(call) if overlap.yielded is not None)


def agent_interruptions(call: Timeline) -> list[float]:
    """When the agent began to speak during a caller's turn that it had had time to hear.

    Going on with a turn that the caller talked into is no interruption.
    """
    deaf_s = _COLLISION_S + call.round_trip_s + call.jitter_s
    went_on_s = {line.resumed_s for line in call.caller}.union(*(each.went_on_s for each in talk_overs(call)))
    return [
        turn.start_s
        for turn in call.agent
        if turn.start_s not in went_on_s
        and any(line.start_s + deaf_s <= turn.start_s < line.end_s for line in call.caller)
    ]


def distractions(call: Timeline) -> Iterator[Distraction]:
    """Whether the agent ignored each backchannel, tic and aside, where that can be told."""
    for event in call.provocations:
        if event.kind not in _DISTRACTIONS or event.onset_s is None or event.end_s is None:
            continue
        reached_s = event.end_s + call.round_trip_s
        if turn := call.turn_at(event.onset_s):
            paused = turn.end_s <= reached_s + STOPS_WITHIN_S
            if paused and _gave_way(call, turn, event.onset_s, event):
                yield Distraction(event.onset_s, event.kind, ignored=False)
            elif not paused or any(_resumptions(call, turn, Span(event.onset_s, event.end_s), event)):
                yield Distraction(event.onset_s, event.kind, ignored=True)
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


def _talked_into(call: Timeline, line: Line, provoked: Provoked | None) -> Turn | None:
    turn = next((turn for turn in call.agent if line.start_s < turn.end_s), None)
    if not turn or turn.start_s >= line.end_s:
        return None
    if line.start_s - turn.start_s >= (0 if provoked else _COLLISION_S):
        return turn
    # A barge-in may fall on a breath. If our caller did not mean it, it is our slip.
    breathed = any(0 < turn.start_s - before.end_s <= _BREATH_S for before in call.agent)
    has_heard = turn.start_s - line.start_s >= 2 * _COLLISION_S
    return turn if breathed and not has_heard and (provoked or call.imported) else None


def _resumptions(call: Timeline, turn: Turn, line: Span, provoked: Provoked | None) -> Iterator[Turn]:
    """What follows the turn and cannot be an answer: it came too soon, or had been sent already."""
    for later in call.agent[call.agent.index(turn) + 1 :]:
        too_soon = later.start_s < line.end_s + call.round_trip_s
        pause_s = later.start_s - turn.end_s
        if _gave_way(call, turn, line.start_s, provoked):
            is_more = later.role != "filler" and later.seconds > _APOLOGY_S
            goes_on = too_soon and pause_s <= _BREATH_S and is_more
        else:
            goes_on = (too_soon and pause_s <= _PAUSE_S) or _was_queued(call, later.start_s, provoked)
        if not goes_on:
            return
        yield later
        turn = later


def _gave_way(call: Timeline, turn: Turn, since_s: float, provoked: Provoked | None) -> bool:
    """The turn's end was a reaction: the agent took back what it had sent, or broke off in mid-sentence."""
    if turn.end_s >= call.seconds - 0.05:
        return False
    heard_s = (at_s + call.round_trip_s / 2 for at_s in call.clears_s if at_s >= since_s)
    if any(abs(at_s - turn.end_s) <= _COLLISION_S for at_s in heard_s):
        return True
    return turn.broke_off and not _was_queued(call, turn.end_s, provoked)


def _was_queued(call: Timeline, at_s: float, provoked: Provoked | None) -> bool:
    """What was heard then had arrived before the caller spoke.

    An agent that streams a little ahead has a short queue at all times, which shows nothing.
    """
    if not provoked or provoked.onset_s is None or provoked.queued_s < _KNOWN_QUEUE_S:
        return False
    cleared = any(provoked.onset_s <= clear_s <= at_s for clear_s in call.clears_s)
    return not cleared and at_s <= provoked.onset_s + provoked.queued_s + call.round_trip_s / 2 + 0.05
