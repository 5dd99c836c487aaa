"""Giving what the agent asks for: once, again, or spelled out."""

import re

from steerableplex.core.speech import MAX_LINE_CHARACTERS, Direction
from steerableplex.core.text.values import agree
from steerableplex.director import wording
from steerableplex.director.moves import Answer, NoAnswer
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation

_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-ÖØ-Þ]\w+(?: [A-ZÀ-ÖØ-Þ]\w+)*")


def give(situation: Situation, reading: Reading) -> Answer:
    language = situation.language
    facts, earlier = situation.context.scenario.facts, reading.earlier_line
    asked = [value for key in reading.facts for value in language.values(facts[key])]
    outdated = any(agree(new, old) is False for old in asked for new in language.values(earlier))
    if reading.facts and not (outdated and language.kind_of(earlier) == "changes"):
        return wording.facts(situation, reading, reading.facts)
    if earlier:
        return wording.say("answer", earlier)
    if language.words(reading.answer):
        return Direction(text=reading.answer[:MAX_LINE_CHARACTERS], purpose="answer")
    return NoAnswer() if reading.asks(situation) else None


def repeat(situation: Situation) -> Direction | None:
    """The same line, unless it gave whole facts: those may need spelling by now."""
    facts, instruction = situation.context.scenario.facts, situation.last_instruction
    keys = [key for key in instruction.facts if key in facts] if instruction else []
    if (
        instruction
        and keys
        and instruction.say == " ".join(situation.phrases.fact(key, facts[key]) for key in keys)
    ):
        return wording.facts(situation, Reading(kind="repeat"), keys, "repeat")
    return wording.again(situation)


def spell(situation: Situation, reading: Reading) -> Answer:
    facts, last, instruction = (
        situation.context.scenario.facts,
        situation.last_line,
        situation.last_instruction,
    )
    just_said = [
        k
        for k in facts
        if (instruction and k in instruction.facts)
        or (last and situation.language.contains(last.text, facts[k]))
    ]
    spellable = [key for key in reading.facts or just_said if not situation.is_yes_or_no(key)]
    if keys := [key for key in spellable if any(map(str.isalpha, facts[key]))] or spellable:
        return wording.facts(situation, reading, keys)
    if reading.goal_answers and situation.goal_kind not in (None, "farewell"):
        return wording.goal(situation)
    for line in [reading.earlier_line, *situation.own_lines[-1:]]:
        if names := _NAME.findall(line):
            return wording.say("answer", wording.spelling(names[-1], situation))
    return NoAnswer()
