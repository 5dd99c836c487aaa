"""Did our caller do its goals, in order? The answer comes from its audio, not from its own account."""

from dataclasses import dataclass

from steerableplex.evaluation.ears import Ears
from steerableplex.evaluation.result import GoalResult
from steerableplex.evaluation.speech import Channel, Span
from steerableplex.events import IMPORTED
from steerableplex.log import CallLog
from steerableplex.numerals import is_number
from steerableplex.speech import Utterance
from steerableplex.turns import caller_lines
from steerableplex.words import contains, likeness, words

CLEAR = 0.85
"""A line this like its text needs no second reading. Recognisers misspell names, so some slack remains."""
INTELLIGIBLE = 0.8

_SAME_WORD = 0.75
_ALSO_HEARD_AS = {"1": ("won", "a", "an"), "2": ("to", "too"), "4": ("for",), "8": ("ate",)}
_SLIGHT = {
    "the",
    "and",
    "that",
    "this",
    "would",
    "could",
    "can",
    "will",
    "please",
    "just",
    "have",
    "are",
    "for",
    "with",
}


@dataclass(frozen=True, slots=True)
class Audit:
    goals: list[GoalResult]
    ends_s: list[float]
    """When the caller finished each goal that it did."""
    fault: str
    """What the caller garbled, if anything."""

    @property
    def complete(self) -> bool:
        return all(goal.done for goal in self.goals)


def fidelity(heard: str, written: str) -> float:
    """From 0 to 1. Another number, or a "not" more or less, makes it 0: the agent would rightly act on it."""
    for number in filter(is_number, words(written)):
        if not any(
            contains(heard, form) for form in (number.replace("-", " "), *_ALSO_HEARD_AS.get(number, ()))
        ):
            return 0.0
    closest = likeness(heard, written)
    return closest.score if closest.heard.split().count("not") == words(written).count("not") else 0.0


async def audit(log: CallLog, channel: Channel, ears: Ears) -> Audit:
    lines = [line for line in caller_lines(log.dialogue) if not line.cut_off and line.text]
    goals = [GoalResult(do=goal.do) for goal in log.start.scenario.goals]
    ends_s: list[float] = []
    for index, goal in enumerate(log.start.scenario.goals):
        marked = log.done[index] if index < len(log.done) else None
        wanted = goal.say or (marked.evidence if marked else "")
        later = [line for line in lines if not ends_s or line.end_s > ends_s[-1]]
        spans = _deliveries(log, index, wanted, later)
        if not spans and not marked:
            return Audit(goals, ends_s, _fumbled(log, index))
        heard = ""
        for span in spans:
            heard, clear = await _listen(channel, span, wanted, ears)
            if clear:
                goals[index] = GoalResult(do=goal.do, done=True, at_s=span.start_s, evidence=heard)
                ends_s.append(span.end_s)
                break
        else:
            goals[index] = GoalResult(do=goal.do, evidence=heard or None)
            return Audit(
                goals, ends_s, f'Our caller garbled goal {index + 1}: "{wanted}" came out as "{heard}".'
            )
    return Audit(goals, ends_s, "")


async def unclear_word(log: CallLog, channel: Channel, ears: Ears) -> str:
    """Before the agent is blamed, every word of the caller's that matters must have been audible."""
    for line in caller_lines(log.dialogue):
        if line.cut_off or log.start.actor == IMPORTED:
            continue
        span = Span(line.start_s, line.end_s)
        heard = await ears.read(channel, span)
        lost = _lost(heard, [word for word in words(line.text) if is_number(word) or len(word) > 2])
        if lost and (lost := _lost(await ears.read_again(channel, span), lost)):
            return (
                f'A check failed, but our caller\'s "{lost[0]}" was unclear, in "{heard}". Reword the line.'
            )
    return ""


def _lost(heard: str, spoken: list[str]) -> list[str]:
    return [
        word
        for word in spoken
        if word not in _SLIGHT
        and (fidelity(heard, word) if is_number(word) else likeness(heard, word).score) < _SAME_WORD
        and not any(contains(heard, form) for form in (word, *_ALSO_HEARD_AS.get(word, ())))
    ]


def _fumbled(log: CallLog, goal: int) -> str:
    """Whether the caller had the floor for a goal that it never did, as opposed to never getting to it."""
    yielded = {line.instruction_id for line in caller_lines(log.dialogue) if line.cut_off}
    spoken = {line.instruction_id: line.text for line in caller_lines(log.dialogue)}
    for tried in log.instructions.values():
        if tried.goal != goal or tried.id in yielded:
            continue
        if tried.id in spoken:
            return f'Our caller skipped goal {goal + 1}: the director did not accept "{spoken[tried.id]}"'
        if tried.status == "dropped":
            return f"Our caller could not speak goal {goal + 1}. {tried.reason}"
    return ""


def _deliveries(log: CallLog, goal: int, wanted: str, lines: list[Utterance]) -> list[Span]:
    """Where the log says that the words were spoken. An actor may break one line into several utterances."""
    by_instruction: dict[object, list[Utterance]] = {}
    for line in lines:
        by_instruction.setdefault(line.instruction_id or line, []).append(line)
    spans = []
    for parts in by_instruction.values() if wanted else ():
        instruction = log.instructions.get(parts[0].instruction_id or 0)
        # Before the director has marked it, only a line meant for this goal counts.
        eligible = goal < len(log.done) or (instruction and instruction.goal == goal)
        if eligible and likeness(" ".join(part.text for part in parts), wanted).score >= CLEAR:
            spans.append(Span(parts[0].start_s, parts[-1].end_s))
    return spans


async def _listen(channel: Channel, span: Span, wanted: str, ears: Ears) -> tuple[str, bool]:
    heard = await ears.read(channel, span)
    if heard and fidelity(heard, wanted) < CLEAR:
        heard = max(heard, await ears.read_again(channel, span), key=lambda text: fidelity(text, wanted))
    return heard, fidelity(heard, wanted) >= INTELLIGIBLE
