"""Did our caller do its goals, in order? The answer comes from its audio, not from its own account."""

from dataclasses import dataclass

from steerableplex.core.call_log import CallLog
from steerableplex.core.events import IMPORTED, TEXT, Instructed, Understood
from steerableplex.core.speech import Utterance
from steerableplex.core.text.words import likeness
from steerableplex.core.turns import caller_lines, text_of
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.result import GoalResult
from steerableplex.evaluation.verdict import findings as found
from steerableplex.services.stt.clarity import fidelity, lost_words

CLEAR = 0.85
"""A line this like its text needs no second reading. STT models misspell names, so some slack remains."""
INTELLIGIBLE = 0.8


@dataclass(frozen=True, slots=True)
class Audit:
    goals: list[GoalResult]
    ends_s: list[float]
    """When the caller finished each goal that it did."""
    slip: found.Slip | None = None
    """What the caller got wrong, if anything."""

    @property
    def complete(self) -> bool:
        return all(goal.done for goal in self.goals)


@dataclass(frozen=True, slots=True)
class _Delivery(Span):
    """A whole line, as the log has it. An actor may break one into several utterances."""

    text: str
    instruction: Instructed | None

    @property
    def keyed(self) -> bool:
        return bool(self.instruction and self.instruction.keys)


async def audit(log: CallLog, channel: Channel, transcriber: Transcriber) -> Audit:
    lines = _deliveries(log)
    goals = [GoalResult(do=goal.do) for goal in log.start.scenario.goals]
    ends_s: list[float] = []
    for index, goal in enumerate(log.start.scenario.goals):
        marked = log.done[index] if index < len(log.done) else None
        wanted = goal.say or (marked.evidence if marked else "")
        tries = _tries(log, index, wanted, [line for line in lines if not ends_s or line.end_s > ends_s[-1]])
        if not tries and not marked:
            return Audit(goals, ends_s, _fumbled(log, index))
        heard = ""
        for line in tries:
            if goal.interrupt_after is None and (question := _ignored_question(log, line, lines)):
                return Audit(goals, ends_s, found.NonSequitur(line.start_s, index + 1, line.text, question))
            is_exact = line.keyed or log.is_text
            heard, clear = (
                (line.text, True) if is_exact else await _listen(channel, line, wanted, transcriber)
            )
            if clear:
                goals[index] = GoalResult(do=goal.do, done=True, at_s=line.start_s, evidence=heard)
                ends_s.append(line.end_s)
                break
        else:
            goals[index] = GoalResult(do=goal.do, evidence=heard or None)
            at_s = marked.at_s if marked else tries[0].start_s
            return Audit(goals, ends_s, found.GarbledGoal(at_s, index + 1, wanted, heard))
    return Audit(goals, ends_s)


async def unclear_word(log: CallLog, channel: Channel, transcriber: Transcriber) -> found.UnclearWord | None:
    """Before the agent is blamed, every word of the caller's that matters must have been audible."""
    for line in _deliveries(log):
        if line.keyed or log.start.actor in (IMPORTED, TEXT):
            continue
        heard = await transcriber.read(channel, line)
        if lost := lost_words(heard, line.text, transcriber.language):
            lost_again = lost_words(
                await transcriber.read_again(channel, line), line.text, transcriber.language
            )
            if word := next((word for word in lost if word in lost_again), None):
                return found.UnclearWord(line.start_s, word, heard)
    return None


def _deliveries(log: CallLog) -> list[_Delivery]:
    by_instruction: dict[object, list[Utterance]] = {}
    for line in caller_lines(log.dialogue):
        if line.text and not line.cut_off:
            by_instruction.setdefault(line.instruction_id or line, []).append(line)
    return [
        _Delivery(
            parts[0].start_s,
            parts[-1].end_s,
            text_of(parts),
            log.instructions.get(parts[0].instruction_id or 0),
        )
        for parts in by_instruction.values()
    ]


def _tries(log: CallLog, goal: int, wanted: str, lines: list[_Delivery]) -> list[_Delivery]:
    """The lines that may have carried the goal out."""
    ours = [i for i in log.instructions.values() if i.goal == goal and i.status == "performed"]
    first_s = min((instruction.at_s for instruction in ours), default=None)

    def meant(instruction: Instructed | None) -> bool:
        if not instruction:
            return False
        repeats_it = instruction.purpose == "repeat" and first_s is not None and instruction.at_s > first_s
        return instruction.goal == goal or (instruction.goal is None and repeats_it)

    language = log.start.scenario.language
    alike = [line for line in lines if wanted and likeness(line.text, wanted, language).score >= CLEAR]
    own = [line for line in lines if meant(line.instruction) and (line.keyed or line in alike)]
    # Any other line counts only once the director has marked the goal.
    return own or (alike if goal < len(log.done) else [])


def _ignored_question(log: CallLog, line: _Delivery, lines: list[_Delivery]) -> str:
    """The question that the agent had just asked, if the line neither answers it nor admits that."""
    if line.instruction and line.instruction.unanswered:
        return ""
    since_s = max((other.end_s for other in lines if other.start_s < line.start_s), default=0.0)
    # Once the line is over, a turn is read with the next goal in mind.
    readings = [
        reading
        for reading in log.of_type(Understood)
        if since_s < reading.end_s <= line.start_s and reading.at_s < line.end_s
    ]
    return readings[-1].open_question if readings else ""


def _fumbled(log: CallLog, goal: int) -> found.Slip | None:
    """Whether the caller had the floor for a goal that it never did, as opposed to never getting to it."""
    yielded = {line.instruction_id for line in caller_lines(log.dialogue) if line.cut_off}
    spoken = {line.instruction_id: line.text for line in caller_lines(log.dialogue)}
    for tried in log.instructions.values():
        if tried.goal != goal or tried.id in yielded:
            continue
        if tried.id in spoken:
            return found.RejectedGoal(tried.at_s, goal + 1, spoken[tried.id])
        if tried.status == "dropped":
            return found.UnspeakableGoal(tried.at_s, goal + 1, tried.reason)
    return None


async def _listen(
    channel: Channel, line: _Delivery, wanted: str, transcriber: Transcriber
) -> tuple[str, bool]:
    def score(text: str) -> float:
        return fidelity(text, wanted, line.text, transcriber.language)

    heard = await transcriber.read(channel, line)
    if heard and score(heard) < CLEAR:
        heard = max(heard, await transcriber.read_again(channel, line), key=score)
    return heard, score(heard) >= INTELLIGIBLE
