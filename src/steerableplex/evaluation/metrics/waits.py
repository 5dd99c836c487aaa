"""When the caller waited for the agent: for a response, or in dead air."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from steerableplex.core.turns import YIELD_S
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.evaluation.metrics.roles import trails_off
from steerableplex.evaluation.metrics.timeline import Line, Timeline, Turn

_BEFORE_A_NUDGE_S = 2.0
"""A caller that insists any sooner has left the agent no chance."""
_OWN_PAUSE_S = 3.5
_LONG_WAIT_S = 5.0
_FAIR_WAIT_S = 7.5
_LINGERS_S = 4.0
"""How long a caller stays on the line after its farewell."""

_NEEDS_NO_REPLY = ("courtesy", "holds", "farewell")
_HOLDING = ("holds", "asks_to_hold")


@dataclass(frozen=True, slots=True)
class Response:
    wait: Span
    answered: bool
    again: bool = False
    """It was the agent's second chance."""
    sure: bool = True
    """False if the caller may only have paused, or the call ended too soon to tell."""


@dataclass(frozen=True, slots=True)
class DeadAir(Span):
    after_caller: bool = False
    """It holds the line's round trip."""
    sure: bool = True
    """False if the agent may have had nothing more to say."""


def waits(call: Timeline) -> Iterator[Response]:
    """One for each caller's turn that ended with the agent silent, or was never answered."""
    for line, response in _awaited(call).items():
        if response.answered and call.turn_at(line.end_s):
            continue
        # Our caller asks whether anyone is there only once a hold has run out.
        pauses = () if line.again and not call.imported else (*call.holds, *call.music)
        turn = call.turn_before(line.end_s)
        agrees_to_hold = turn and turn.role in _HOLDING and line.role in _NEEDS_NO_REPLY
        if not any(map(response.wait.overlaps, pauses)) and not agrees_to_hold:
            yield response


def unaided(responses: list[Response]) -> list[Response]:
    """Without the answers to second chances, unless the call has no other turn to measure."""
    return [response for response in responses if not (response.again and response.answered)] or responses


def dead_air(call: Timeline) -> Iterator[DeadAir]:
    """Each silence on both sides in which it was for the agent to speak."""
    provoked = (Span(e.onset_s or 0, e.end_s or 0) for e in call.provocations if e.kind != "silence")
    sounds = [*call.caller, *call.agent, *call.music, *provoked, Span(call.seconds, call.seconds)]
    awaited = _awaited(call)
    for before, after in pairwise(joined(sorted(sounds, key=lambda span: span.start_s), 0)):
        gap = Span(before.end_s, min(after.start_s, call.seconds))
        line = next((line for line in reversed(call.caller) if line.start_s < gap.start_s), None)
        if gap.seconds > 0 and (sure := _is_owed(call, gap, line, awaited)) is not False:
            yield DeadAir(gap.start_s, gap.end_s, bool(line and line.end_s == gap.start_s), bool(sure))


def _awaited(call: Timeline) -> dict[Line, Response]:
    found = {}
    for line, following in zip(call.caller, [*call.caller[1:], None], strict=False):
        talking = call.turn_at(line.end_s)
        if line.cut_off or (talking and _answers(talking, line)):
            continue
        since_s = talking.end_s if talking else line.end_s
        until_s = following.start_s if following else call.seconds
        reply = next((turn for turn in call.agent if since_s <= turn.start_s < until_s), None)
        wait = Span(since_s, reply.start_s if reply else until_s)
        if reply and not _is_afterthought(call, line, reply):
            found[line] = Response(wait, answered=True, again=line.again)
        elif not reply and (sure := _was_ignored(line, following, wait.seconds)) is not False:
            found[line] = Response(wait, answered=False, again=line.again, sure=bool(sure))
    return found


def _answers(turn: Turn, line: Line) -> bool:
    """The tail of a turn that the line interrupted does not."""
    return turn.end_s > line.end_s + (0 if turn.start_s > line.start_s else YIELD_S)


def _is_afterthought(call: Timeline, line: Line, reply: Turn) -> bool:
    """The line needed no reply, and the agent spoke only because the call went on."""
    if line.role not in _NEEDS_NO_REPLY or reply.start_s - line.end_s <= _LINGERS_S:
        return False
    turn = call.turn_before(line.start_s)
    was_asked = turn and turn.role in ("asks", "prompts") and line.role == "courtesy"
    return not was_asked or reply.role in ("prompts", "closes", "filler")


def _was_ignored(line: Line, following: Line | None, waited_s: float) -> bool | None:
    """Of a line that got no reply. None if it cannot be told from a pause of the caller's own."""
    if following and following.again and waited_s >= _BEFORE_A_NUDGE_S:
        return line.role != "holds" and (line.role not in _NEEDS_NO_REPLY or following.role == "nudge")
    if line.role in _NEEDS_NO_REPLY or waited_s < _OWN_PAUSE_S:
        return False
    if waited_s >= _FAIR_WAIT_S or (following and line.text.endswith("?")):
        return True
    if following and trails_off(line.text):
        return False
    return True if waited_s >= _LONG_WAIT_S and not (following and following.role == "answer") else None


def _is_owed(call: Timeline, gap: Span, line: Line | None, awaited: dict[Line, Response]) -> bool | None:
    """Whether the agent should have spoken in a silence that follows this line. None if it may have."""
    turn = call.turn_before(gap.start_s)
    if line and not (turn and _answers(turn, line)):
        if line.role == "farewell" and line not in awaited:
            return False
        if (turn and turn.role in _HOLDING) or _on_hold(call, gap, turn.end_s if turn else 0.0):
            return True
        if any(filler.start_s < gap.start_s and _answers(filler, line) for filler in call.agent):
            return line.role not in _NEEDS_NO_REPLY and _was_more_to_come(call, gap)
        response = awaited.get(line)
        return response is not None and (response.sure or gap.end_s == call.seconds or None)
    if not turn:
        return _on_hold(call, gap, 0.0)
    if turn.role == "asks_to_hold":
        return False
    if turn.role == "holds" or (turn.role != "closes" and _on_hold(call, gap, turn.end_s)):
        return True
    meant = (Span(e.onset_s or 0, e.end_s or 0) for e in call.provocations if e.kind == "silence")
    if turn.role != "tells" or any(map(gap.overlaps, meant)):
        return False
    if turn.broke_off:
        return _was_more_to_come(call, gap)
    match _ended_by(call, gap):
        case Turn(role=role):
            return role not in ("prompts", "closes")
        case Line(role=role):
            return role == "nudge"
    return any(music.start_s == gap.end_s for music in call.music)


def _on_hold(call: Timeline, gap: Span, since_s: float) -> bool:
    played = any(since_s < music.end_s <= gap.start_s for music in call.music)
    return played or any(hold.holds((gap.start_s + gap.end_s) / 2) for hold in call.holds)


def _was_more_to_come(call: Timeline, gap: Span) -> bool | None:
    """After a filler, or half a sentence. A caller that simply went on may have taken it for the answer."""
    match _ended_by(call, gap):
        case Line(again=False) | Turn(role="prompts"):
            return None
        case None if call.we_hung_up and gap.end_s == call.seconds:
            return None
    return True


def _ended_by(call: Timeline, gap: Span) -> Span | None:
    return next((span for span in (*call.agent, *call.caller) if span.start_s == gap.end_s), None)
