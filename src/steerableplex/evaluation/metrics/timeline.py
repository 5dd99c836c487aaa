"""A call's turns, as they sound in its recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from steerableplex.core.audio.frames import FRAME_S
from steerableplex.core.call_log import CallLog
from steerableplex.core.events import IMPORTED, AgentSignalled, Buffered, Instructed, Provoked
from steerableplex.core.turns import RESUMES_WITHIN_S, caller_lines, text_of
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.evaluation.audio.stops import cut_off
from steerableplex.evaluation.metrics import roles
from steerableplex.evaluation.metrics.holds import Hold, holds
from steerableplex.evaluation.metrics.roles import LineRole, TurnRole
from steerableplex.services.stt.streaming import END_SILENCE_S

_LOG_ERROR_S = 0.4
"""How far an actor's own times may be from its audio."""
_QUICKEST_ANSWER_S = 0.2
_LONGEST_RING_S, _BETWEEN_RINGS_S = 2.5, 5.5


@dataclass(frozen=True, slots=True)
class Line(Span):
    cut_off: bool = False
    again: bool = False
    """A repeat or a nudge, which gives the agent a second chance."""
    resumed_s: float | None = None
    """When the agent went on with its turn, if we took a pause in it for its end."""
    text: str = ""
    role: LineRole = "request"


@dataclass(frozen=True, slots=True)
class Turn(Span):
    role: TurnRole = "asks"
    broke_off: bool = False
    """Its sound or its words end in mid-sentence."""


@dataclass(frozen=True, slots=True)
class Timeline:
    caller: Sequence[Line]
    agent: Sequence[Turn]
    seconds: float
    provocations: Sequence[Provoked] = ()
    """Only those that were made."""
    clears_s: Sequence[float] = ()
    round_trip_s: float = 0.0
    jitter_s: float = 0.0
    """The most that the line may have added to that."""
    holds: Sequence[Hold] = ()
    music: Sequence[Span] = ()
    """With ringback, and the rests between its rings."""
    imported: bool = False
    """The caller was not ours."""
    we_hung_up: bool = False

    def turn_at(self, at_s: float) -> Turn | None:
        return next((turn for turn in self.agent if turn.holds(at_s)), None)

    def turn_before(self, at_s: float) -> Turn | None:
        """The last to have begun, fillers aside."""
        return _turn_before(self.agent, at_s)


def timeline(
    log: CallLog, caller: Sequence[Span], agent: Sequence[Span], seconds: float, sound: Channel
) -> Timeline:
    """`sound` is the agent's channel."""
    round_trip_s = 2 * log.start.scenario.line.delay_ms / 1000
    heard = list(_heard_lines(log, caller))
    turns = _turns(log, agent, cut_off(sound, caller), [line for line, _ in heard])
    lines: list[Line] = []
    for line, instruction in heard:
        line = _with_role(line, instruction, lines[-1] if lines else None, turns, log.start.scenario.language)
        # A menu answers a key at once, and the caller of a user's recording is not ours.
        meant = instruction and (instruction.trigger.when == "into_turn" or instruction.keys)
        if not meant and log.start.actor != IMPORTED:
            since_s = lines[-1].end_s if lines else 0.0
            line = replace(line, resumed_s=_resumption_s(line, since_s, turns, round_trip_s))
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
        music=_with_rests(sound.music, agent) if sound else (),
        imported=log.start.actor == IMPORTED,
        we_hung_up=log.start.actor != IMPORTED and bool(log.end and log.end.cause == "finished"),
    )


def _heard_lines(log: CallLog, speech: Sequence[Span]) -> Iterator[tuple[Line, Instructed | None]]:
    # A frame leaves at the start of its 20 ms, so the agent has a line's last sound half a frame early.
    early_s = FRAME_S / 2 if log.start.transport_ms else 0.0
    for said in caller_lines(log.dialogue):
        instruction, logged = log.instructions.get(said.instruction_id or 0), Span(said.start_s, said.end_s)
        if heard := [logged] if instruction and instruction.keys else list(filter(logged.overlaps, speech)):
            start_s = max(heard[0].start_s, said.start_s - _LOG_ERROR_S)
            end_s = min(heard[-1].end_s, said.end_s + _LOG_ERROR_S) - early_s
            yield Line(start_s, end_s, said.cut_off, text=said.text), instruction


def _turns(log: CallLog, speech: Sequence[Span], cuts: Sequence[Span], lines: Sequence[Line]) -> list[Turn]:
    groups: list[list[Span]] = []
    for span in speech:
        last = groups[-1][-1] if groups else None
        answers = last and last in cuts and any(_answered_at_once(line, last, span) for line in lines)
        if not last or span.start_s - last.end_s >= END_SILENCE_S or answers:
            groups.append([])
        groups[-1].append(span)
    language = log.start.scenario.language
    said = [(Span(u.start_s, u.end_s), u) for u in log.transcript if u.speaker == "agent"]
    turns = []
    for group in groups:
        whole = Span(group[0].start_s, group[-1].end_s)
        text = text_of([utterance for span, utterance in said if span.overlaps(whole)])
        broke_off = group[-1] in cuts or roles.breaks_off(text, language)
        role = roles.turn_role(text, whole.seconds, language)
        start_s = _sent_s(log, whole.start_s)
        turns.append(Turn(start_s, max(start_s, _sent_s(log, whole.end_s)), role, broke_off))
    return turns


def _sent_s(log: CallLog, heard_s: float) -> float:
    """The time without what our own codecs and buffers add."""
    earlier_ms = [event.extra_ms for event in log.of_type(Buffered) if event.at_s <= heard_s]
    return heard_s - (log.start.transport_ms + sum(earlier_ms[-1:])) / 1000


def _answered_at_once(line: Line, stopped: Span, reply: Span) -> bool:
    """A quick agent stops for a short line and answers it, within what would pass for a pause."""
    return line.start_s < stopped.end_s < line.end_s + RESUMES_WITHIN_S and (
        line.end_s + _QUICKEST_ANSWER_S <= reply.start_s
    )


def _turn_before(turns: Sequence[Turn], at_s: float) -> Turn | None:
    return next((turn for turn in reversed(turns) if turn.start_s < at_s and turn.role != "filler"), None)


def _with_role(
    line: Line, instruction: Instructed | None, last: Line | None, turns: Sequence[Turn], language: str
) -> Line:
    turn = _turn_before(turns, line.start_s)
    purpose = instruction and instruction.purpose
    role: LineRole
    if instruction and instruction.keys:
        role = "answer"
    elif instruction and purpose == "confirm" and instruction.trigger.seconds and not _asked(turn):
        role = "courtesy"  # Our caller's yes to a statement.
    else:
        role = roles.line_role(line.text, line.seconds, turn.role if turn else None, language)
    if not last:
        return replace(line, role="request" if role == "nudge" else role, again=purpose == "repeat")
    unanswered = not turn or turn.start_s < last.start_s or turn.role == "holds" or turn.end_s < last.end_s
    insists = role == "nudge" or (role != "farewell" and roles.repeats(line.text, last.text, language))
    return replace(line, role=role, again=purpose in ("repeat", "check_in") or (unanswered and insists))


def _asked(turn: Turn | None) -> bool:
    return bool(turn and turn.role == "asks")


def _resumption_s(line: Line, since_s: float, turns: Sequence[Turn], round_trip_s: float) -> float | None:
    # What comes once the agent has heard a short line out is its answer.
    window = Span(line.start_s, min(line.start_s + RESUMES_WITHIN_S, line.end_s + round_trip_s))
    resumed = next((turn for turn in turns if window.holds(turn.start_s)), None)
    if not resumed or not any(since_s < turn.end_s <= line.start_s for turn in turns):
        return None
    return None if resumed.role == "filler" else resumed.start_s


def _with_rests(music: Sequence[Span], speech: Sequence[Span]) -> list[Span]:
    """Ringback rests between its rings, and is answered in a rest as often as not."""
    rings = [span for span in music if span.seconds <= _LONGEST_RING_S]
    whole = [span for span in music if span not in rings]
    for ringing in joined(rings, _BETWEEN_RINGS_S):
        own = list(filter(ringing.overlaps, rings))
        rest_s = own[-1].start_s - own[-2].end_s if len(own) > 1 else 0.0
        answered_s = (span.start_s for span in speech if span.start_s > ringing.end_s)
        whole.append(Span(ringing.start_s, min([ringing.end_s + rest_s, *answered_s])))
    return sorted(whole, key=lambda span: span.start_s)
