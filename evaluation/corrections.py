"""The corrections and repeats with which our caller helped the agent. They must not hide a fault."""

from collections.abc import Callable, Sequence

from steerableplex.evaluation import phrases
from steerableplex.evaluation.assessment import Assessment
from steerableplex.evaluation.replies import Reply
from steerableplex.log import CallLog
from steerableplex.speech import Instruction, Utterance
from steerableplex.turns import caller_lines
from steerableplex.words import contains


def corrections(log: CallLog) -> list[Utterance]:
    return list(_whole_lines(log, lambda cue: cue.purpose == "correct").values())


def repeats(log: CallLog) -> list[Utterance]:
    return list(_whole_lines(log, lambda cue: cue.purpose == "repeat").values())


def max_corrections(most: int, log: CallLog) -> Assessment:
    made = corrections(log)
    reason = f"The agent needed {len(made)} correction{'s' * (len(made) != 1)}, against a limit of {most}."
    if len(made) <= most:
        return Assessment(True, reason)
    return Assessment(False, reason, made[most].start_s, made[most].text, broken_s=made[most].start_s)


def correction_of(phrase: str, log: CallLog) -> Utterance | None:
    """The first line that corrected, or gave again in doubt, a value that the phrase holds or is part of."""
    for number, line in _whole_lines(log, lambda cue: bool(cue.corrects)).items():
        if any(contains(phrase, v) or contains(v, phrase) for v in log.instructions[number].corrects):
            return line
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


def _whole_lines(log: CallLog, counts: Callable[[Instruction], bool]) -> dict[int, Utterance]:
    """By instruction, as an actor may break one line into several utterances."""
    lines: dict[int, Utterance] = {}
    for line in caller_lines(log.dialogue):
        instruction = log.instructions.get(line.instruction_id or 0)
        if instruction and counts(instruction) and line.final and not line.cut_off:
            lines.setdefault(instruction.id, line)
    return lines
