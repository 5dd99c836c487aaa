"""The corrections and repeats with which our caller helped the agent. They must not hide a fault."""

from collections.abc import Sequence
from dataclasses import dataclass

from steerableplex.evaluation import phrases
from steerableplex.evaluation.assessment import Assessment
from steerableplex.evaluation.replies import Reply
from steerableplex.log import CallLog
from steerableplex.speech import Purpose, Utterance
from steerableplex.turns import caller_lines
from steerableplex.words import contains


@dataclass(frozen=True, slots=True)
class Correction:
    line: Utterance
    values: Sequence[str]


def corrections(log: CallLog) -> list[Correction]:
    lines = _whole_lines(log, "correct")
    return [Correction(line, log.instructions[number].corrects) for number, line in lines.items()]


def repeats(log: CallLog) -> list[Utterance]:
    return list(_whole_lines(log, "repeat").values())


def max_corrections(most: int, log: CallLog) -> Assessment:
    made = [correction.line for correction in corrections(log)]
    reason = f"The agent needed {len(made)} correction{'s' * (len(made) != 1)}, against a limit of {most}."
    if len(made) <= most:
        return Assessment(True, reason)
    return Assessment(False, reason, made[most].start_s, made[most].text, broken_s=made[most].start_s)


def correction_of(phrase: str, log: CallLog) -> Utterance | None:
    """The first line that corrected a value which the phrase holds, or is part of."""
    for correction in corrections(log):
        if any(contains(phrase, value) or contains(value, phrase) for value in correction.values):
            return correction.line
    return None


async def says_unaided(
    phrase: str, replies: Sequence[Reply], correction: Utterance, read_again: phrases.ReadAgain
) -> Assessment:
    before = [reply for reply in replies if reply.span.start_s < correction.start_s]
    unaided = await phrases.says(phrase, before, read_again)
    if unaided.passed is not False:
        return unaided
    if not (await phrases.says(phrase, [r for r in replies if r not in before], read_again)).passed:
        return unaided
    reason = f'The agent said "{phrase}" only after the caller had corrected it, which does not count.'
    return Assessment(False, reason, correction.start_s, correction.text, broken_s=correction.start_s)


def _whole_lines(log: CallLog, purpose: Purpose) -> dict[int, Utterance]:
    """By instruction, as an actor may break one line into several utterances."""
    lines: dict[int, Utterance] = {}
    for line in caller_lines(log.dialogue):
        instruction = log.instructions.get(line.instruction_id or 0)
        if instruction and instruction.purpose == purpose and line.final and not line.cut_off:
            lines.setdefault(instruction.id, line)
    return lines
