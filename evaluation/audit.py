"""Did our caller do its goals, in order? The answer comes from its audio, not from its own account."""

from dataclasses import dataclass

from steerableplex.evaluation.ears import Ears
from steerableplex.evaluation.result import GoalResult
from steerableplex.evaluation.speech import Channel, Span
from steerableplex.log import CallLog
from steerableplex.speech import Utterance
from steerableplex.turns import caller_lines
from steerableplex.words import likeness, numbers

CLEAR = 0.85
"""A line this like its text needs no second reading. Recognisers misspell names, so some slack remains."""
INTELLIGIBLE = 0.8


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
    """From 0 to 1. A wrong digit makes it 0, since the agent would rightly act on it."""
    digits = "".join(numbers(heard))
    # "One" and "two" sound like other words, and are judged as words.
    if any(number not in digits for number in numbers(written) if number not in ("1", "2", "4")):
        return 0.0
    return likeness(heard, written).score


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


async def garbled_fact(log: CallLog, channel: Channel, ears: Ears) -> str:
    """A fact that cannot be made out in the caller's audio, which would excuse the agent's mistake."""
    for line in caller_lines(log.dialogue):
        instruction = log.instructions.get(line.instruction_id or 0)
        if instruction and instruction.purpose == "facts" and instruction.say and not line.cut_off:
            heard, clear = await _listen(channel, Span(line.start_s, line.end_s), instruction.say, ears)
            if not clear:
                return f'Our caller garbled a fact: "{instruction.say}" came out as "{heard}".'
    return ""


def _fumbled(log: CallLog, goal: int) -> str:
    """Whether the caller had the floor for a goal that it never did, as opposed to never getting to it."""
    yielded = {line.instruction_id for line in caller_lines(log.dialogue) if line.cut_off}
    spoken = {line.instruction_id: line.text for line in caller_lines(log.dialogue)}
    for tried in log.instructions.values():
        if tried.goal != goal or tried.id in yielded:
            continue
        if tried.id in spoken:
            return f'Our caller skipped goal {goal + 1}, and said "{spoken[tried.id]}".'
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
