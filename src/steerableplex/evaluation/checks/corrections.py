"""The corrections and repeats with which our caller helped the agent. They must not hide a fault."""

from collections.abc import Callable

from steerableplex.core.call_log import CallLog
from steerableplex.core.speech import Instruction, Utterance
from steerableplex.core.turns import caller_lines
from steerableplex.evaluation.matching.phrase_match import find


def corrections(log: CallLog) -> list[Utterance]:
    return list(_whole_lines(log, lambda instruction: instruction.purpose == "correct").values())


def repeats(log: CallLog) -> list[Utterance]:
    return list(_whole_lines(log, lambda instruction: instruction.purpose == "repeat").values())


def correction_of(phrase: str, log: CallLog) -> Utterance | None:
    """The first line that corrected, or gave again in doubt, a value that the phrase holds or is part of."""
    language = log.start.scenario.language
    for number, line in _whole_lines(log, lambda instruction: bool(instruction.corrects)).items():
        if any(
            find(phrase, v, language) or find(v, phrase, language) for v in log.instructions[number].corrects
        ):
            return line
    return None


def _whole_lines(log: CallLog, counts: Callable[[Instruction], bool]) -> dict[int, Utterance]:
    """By instruction, as an actor may break one line into several utterances."""
    lines: dict[int, Utterance] = {}
    for line in caller_lines(log.dialogue):
        instruction = log.instructions.get(line.instruction_id or 0)
        if instruction and counts(instruction) and line.final and not line.cut_off:
            lines.setdefault(instruction.id, line)
    return lines
