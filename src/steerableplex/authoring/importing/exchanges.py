"""A call as exchanges: what the agent said, what the caller said next, and how the two overlapped."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from steerableplex.authoring.importing.hearing import HeardCall
from steerableplex.core.events import IMPORTED
from steerableplex.core.scenario.model import Provocation
from steerableplex.core.speech import Utterance
from steerableplex.core.turns import text_of
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.metrics import interaction, roles
from steerableplex.evaluation.metrics.backchannels import is_backchannel

_OWN_PAUSE_S = 3.5
"""A caller that is silent for longer was waiting for the agent."""
_REACTION_S = 1.0
"""Speech that starts this soon after the other side's is no reaction to it."""
_LONGEST_BREATH_S = 2.5
_SAME_ONSET_S = 0.5
_ROOM_AFTER_S = 1.5
"""With less of the turn to come, a slightly shorter one would make the caller miss its cue."""
_LONG_SILENCE_S = 5.0
_EARLIEST_S, _LATEST_S = 0.3, 600.0


@dataclass(frozen=True, slots=True)
class Words:
    text: str = ""
    other: str = ""
    """As the other STT model has them."""

    @property
    def both(self) -> tuple[str, str]:
        return self.text, self.other


@dataclass(frozen=True, slots=True)
class Cue:
    """A moment in the agent's turn."""

    after_s: float | None
    """None if a hold or a long silence came before it, which a scenario cannot wait through."""
    breath_s: float = 0.0
    """The longest pause of the agent's before it."""


@dataclass(frozen=True, slots=True)
class Distraction:
    provocation: Provocation
    cue: Cue
    ignored: bool
    has_room: bool


@dataclass
class Exchange:
    prompt: Words
    """What the agent began to say between the caller's last line and this one."""
    line: Words
    start_s: float
    end_s: float
    keys: str = ""
    reply: Words = Words()
    barge_in: Cue | None = None
    talked_through: bool = False
    """The agent did not yield to the barge-in."""
    pause: Provocation | None = None
    cut_in_on: bool = False
    """The agent began to speak before the line was over."""
    silence_s: float = 0.0
    """How long the caller let a question wait, if that was long."""
    distractions: list[Distraction] = field(default_factory=list)
    """Those during the prompt."""
    stored_goal: int | None = None
    """In a call of our own, the index of the goal that the line carried out."""


def exchanges(call: HeardCall) -> list[Exchange]:
    """The last has no line, and holds the agent's last words."""
    log, end_s = call.stored.log, call.stored.timeline.seconds
    agent = [said for said in log.transcript if said.speaker == "agent" and said.text]
    spoken = [said for said in log.transcript if said.speaker == "caller" and said.text and not said.cut_off]
    asides = [said for said in spoken if _takes_no_turn(said, agent, call)]
    found, since_s = [], -1.0
    for parts in [*_whole_lines([said for said in spoken if said not in asides], agent, call), []]:
        start_s = parts[0].start_s if parts else end_s + 1
        turn = [said for said in agent if since_s <= said.start_s < start_s]
        exchange = Exchange(
            _words(turn, call), _words(parts, call), start_s, parts[-1].end_s if parts else start_s
        )
        during = (said for said in asides if turn and since_s <= said.start_s < start_s)
        exchange.distractions = [each for said in during if (each := _distraction(said, turn, call))]
        if parts:
            _add_delivery(exchange, parts, turn, call)
        found.append(exchange)
        since_s = start_s
    for exchange, following in pairwise(found):
        exchange.reply = following.prompt
    return found


def _takes_no_turn(said: Utterance, agent: Sequence[Utterance], call: HeardCall) -> bool:
    log = call.stored.log
    instruction = log.instructions.get(said.instruction_id or 0)
    if log.start.actor != IMPORTED:
        return bool(instruction and instruction.purpose == "provocation")
    over = next((other for other in agent if other.start_s < said.start_s < other.end_s), None)
    if not over or (instruction and instruction.keys):
        return False
    answers_early = over.text.endswith("?") and over.end_s - said.start_s < _REACTION_S
    return not answers_early and _only_listens(said, call)


def _only_listens(said: Utterance, call: HeardCall) -> bool:
    return is_backchannel(said.text, said.end_s - said.start_s, call.stored.log.start.scenario.language)


def _whole_lines(
    spoken: Sequence[Utterance], agent: Sequence[Utterance], call: HeardCall
) -> list[list[Utterance]]:
    """STT starts a new utterance at each pause."""
    lines: list[list[Utterance]] = []
    for said in spoken:
        if lines and call.stored.log.start.actor == IMPORTED and _goes_on(lines[-1][-1], said, agent, call):
            lines[-1].append(said)
        else:
            lines.append([said])
    return lines


def _goes_on(before: Utterance, said: Utterance, agent: Sequence[Utterance], call: HeardCall) -> bool:
    if said.start_s - before.end_s >= _OWN_PAUSE_S or _keys(before, call) or _keys(said, call):
        return False
    if any(
        line.again and abs(line.start_s - said.start_s) < _SAME_ONSET_S
        for line in call.stored.timeline.caller
    ):
        return False
    between = [other for other in agent if before.start_s < other.start_s < said.start_s]
    is_open = any(map(roles.trails_off, _words([before], call).both))
    in_groups = before.text.rstrip(".")[-1:].isdigit() and said.text[0].isdigit()
    if not between or ((is_open or in_groups) and all(_only_listens(other, call) for other in between)):
        return True
    # The agent took the pause for the end of the line.
    collided = said.start_s - between[0].start_s < _REACTION_S
    overlaps = said.start_s < between[0].end_s and not _only_listens(said, call)
    return overlaps and (collided or (is_open and said.text[0].islower()))


def _words(parts: Sequence[Utterance], call: HeardCall) -> Words:
    others = {(said.speaker, said.start_s): said for said in call.other_words}
    return Words(text_of(parts), text_of([others.get((said.speaker, said.start_s), said) for said in parts]))


def _keys(said: Utterance, call: HeardCall) -> str:
    instruction = call.stored.log.instructions.get(said.instruction_id or 0)
    return (instruction and instruction.keys) or ""


def _add_delivery(
    exchange: Exchange, parts: Sequence[Utterance], turn: Sequence[Utterance], call: HeardCall
) -> None:
    log, timeline = call.stored.log, call.stored.timeline
    exchange.keys = _keys(parts[0], call)
    if (instruction := log.instructions.get(parts[0].instruction_id or 0)) and instruction.goal is not None:
        exchange.stored_goal, goal = instruction.goal, log.start.scenario.goals[instruction.goal]
        exchange.pause = goal.pause
    if len(parts) > 1:
        cut = max(range(1, len(parts)), key=lambda at: parts[at].start_s - parts[at - 1].end_s)
        seconds = max(0.1, round(parts[cut].start_s - parts[cut - 1].end_s, 1))
        exchange.pause = pause_after(text_of(parts[:cut]), exchange.line.text, seconds)
    deaf_s = exchange.start_s + _REACTION_S + timeline.round_trip_s
    cut_ins = (each for each in timeline.agent if deaf_s <= each.start_s < exchange.end_s - _SAME_ONSET_S / 2)
    overlap = _overlap_at(exchange.start_s, call)
    exchange.cut_in_on = not overlap and not exchange.keys and any(each.role != "filler" for each in cut_ins)
    if turn and overlap and not _answers_early(overlap, call):
        exchange.barge_in, exchange.talked_through = _cue(exchange.start_s, turn), overlap.yielded is False
    elif turn and turn[-1].text.endswith("?") and not log.is_text:
        waited_s = exchange.start_s - turn[-1].end_s
        exchange.silence_s = min(round(waited_s), _LATEST_S) if waited_s >= _LONG_SILENCE_S else 0.0


def pause_after(lead: str, line: str, seconds: float) -> Provocation | None:
    """With as few words as name the place."""
    said = lead.split()
    for count in range(min(2, len(said)), len(said) + 1):
        last = " ".join(said[-count:]).strip(",.!?;:")
        if any(map(str.isalnum, last)) and len(last) < 200:
            pause = Provocation(pause=seconds, after_words=last)
            if pause.split(line)[0].split() == said:
                return pause
    return None


def _overlap_at(start_s: float, call: HeardCall) -> interaction.TalkOver | None:
    overlaps = interaction.talk_overs(call.stored.timeline)
    return next((each for each in overlaps if abs(each.start_s - start_s) < _SAME_ONSET_S), None)


def _answers_early(overlap: interaction.TalkOver, call: HeardCall) -> bool:
    """People start on the last word of a question."""
    turn = call.stored.timeline.turn_before(overlap.start_s)
    is_over = turn and turn.role in ("asks", "prompts", "closes")
    return overlap.yielded is None and overlap.seconds < _REACTION_S and bool(is_over)


def _cue(at_s: float, turn: Sequence[Utterance]) -> Cue:
    before = [said for said in turn if said.start_s <= at_s] or turn[:1]
    breath_s = max((other.start_s - one.end_s for one, other in pairwise(before)), default=0.0)
    after_s = max(_EARLIEST_S, round(at_s - turn[0].start_s, 1))
    return Cue(after_s, breath_s) if breath_s <= _LONGEST_BREATH_S and after_s <= _LATEST_S else Cue(None)


def _distraction(said: Utterance, turn: Sequence[Utterance], call: HeardCall) -> Distraction | None:
    timeline = call.stored.timeline
    logged = next(
        (e for e in timeline.provocations if abs((e.onset_s or 0) - said.start_s) < _SAME_ONSET_S), None
    )
    is_ours = call.stored.log.start.actor != IMPORTED
    if is_ours and not (logged and logged.kind in ("backchannel", "aside", "tic", "keypad")):
        return None
    what: dict[str, str] = (
        {logged.kind: logged.detail} if is_ours and logged else {"backchannel": said.text[:200]}
    )
    if not any(map(str.isalnum, "".join(what.values()))):
        return None
    is_during = any(Span(other.start_s, other.end_s).holds(said.start_s) for other in turn)
    cue = _cue(said.start_s, turn)
    reactions = (
        each for each in interaction.distractions(timeline) if abs(each.at_s - said.start_s) < _SAME_ONSET_S
    )
    overlap = _overlap_at(said.start_s, call)
    return Distraction(
        Provocation.model_validate({**what, "after": cue.after_s if is_during else None}),
        cue,
        ignored=all(each.ignored for each in reactions) and not (overlap and overlap.yielded),
        has_room=not is_during or turn[-1].end_s - said.end_s >= _ROOM_AFTER_S,
    )
