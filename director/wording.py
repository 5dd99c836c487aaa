"""Each move as an instruction, with its exact words or keys."""

import re
from typing import Any

from steerableplex.core.speech import MAX_LINE_CHARACTERS, Direction, Purpose
from steerableplex.core.text.values import Date, Number
from steerableplex.director.comparing import is_code, is_given_in_groups
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation

_ROOM = MAX_LINE_CHARACTERS - 20
_USUAL_LAST_DIGITS = 4
_MOST_KEYS = 39


def say(purpose: Purpose, *sentences: str, **fields: Any) -> Direction:
    line = " ".join(filter(None, sentences))[:_ROOM]
    return Direction(text=line, say=line, purpose=purpose, **fields)


def press(purpose: Purpose, keys: str, **fields: Any) -> Direction:
    return Direction(text=f"Press {keys}.", keys=keys, purpose=purpose, **fields)


def goal(situation: Situation, lead_in: str = "", **fields: Any) -> Direction:
    """The open goal, after a sentence that makes way for it."""
    assert situation.goal
    text, line = situation.goal.do, situation.goal.say
    if lead_in and len(lead_in) + len(text) + len(line or "") < _ROOM:
        text, line = f'Say "{lead_in}" {text}', line and f"{lead_in} {line}"
    return Direction(text=text, say=line, goal=situation.goal_index, **fields)


def again(situation: Situation, lead_in: str = "") -> Direction | None:
    """The caller's last line, as it was meant."""
    last, instruction = situation.last_line, situation.last_instruction
    if instruction and instruction.keys:
        return press("repeat", instruction.keys, facts=instruction.facts)
    if not last or not situation.language.words(last.text):
        return None
    meant = (
        situation.context.scenario.goals[instruction.goal].say
        if instruction and instruction.goal is not None
        else None
    )
    line = (
        (meant or (instruction and instruction.say) or last.text)
        .removeprefix(situation.stock.still_here)
        .strip()
    )
    same = instruction.model_dump(include={"facts", "stance"}) if instruction else {}
    return say("repeat", lead_in, line or situation.stock.still_here * (not lead_in), **same)


def as_keys(situation: Situation) -> Direction | None:
    """The number that the caller has just spoken. An agent that is deaf to it may have wanted it keyed."""
    instruction, known = situation.last_instruction, situation.context.scenario.facts
    if (
        not instruction
        or instruction.keys
        or len(instruction.facts) != 1
        or not is_given_in_groups(value := known[instruction.facts[0]], situation.language)
    ):
        return None
    return press("repeat", digits, facts=instruction.facts) if (digits := _keyed(value, situation)) else None


def facts(situation: Situation, reading: Reading, keys: list[str], purpose: Purpose = "facts") -> Direction:
    known, language = situation.context.scenario.facts, situation.language
    if reading.kind == "key_in" and (digits := _keyed(_part(keys[0], situation, reading)[1], situation)):
        return press(
            purpose, digits + "#" * language.keypad.ends_with_pound(situation.turn_text), facts=keys[:1]
        )
    # A yes or a no must come first, or it would seem to answer something else.
    keys = sorted(keys, key=lambda key: not situation.is_yes_or_no(key))
    # "Do you have insurance?" is answered by having any. "Is it a dog?" is not.
    asks_if_any = reading.kind == "yes_no" and language.has(language.cues.has_any, situation.question)
    has_one = asks_if_any and not situation.is_yes_or_no(keys[0])
    lead_in = (
        situation.stock.no if known[keys[0]].lower() in language.cues.none else situation.stock.yes
    ) * has_one
    return say(purpose, lead_in, *(sentence(key, situation, reading) for key in keys), facts=keys)


def sentence(key: str, situation: Situation, reading: Reading) -> str:
    """One fact: plainly at first, and more carefully each time that it is asked for again."""
    language = situation.language
    name, value = _part(key, situation, reading)
    if (truth := situation.phrases.truth(value)) is not None:
        return _yes_or_no(key, truth, situation, reading)
    by_name = len(reading.facts) > 1 and language.contains(situation.turn_text, situation.phrases.label(name))
    plain = situation.phrases.fact(name, value, situation.is_text, by_name)
    if situation.is_text and reading.kind != "spell":
        return plain
    given = [instruction.say or "" for _, instruction in situation.spoken if key in instruction.facts]
    has_letters = any(map(str.isalpha, value))
    if has_letters and is_code(value, language) and given:
        return situation.phrases.spelled(value, as_in=True)
    if reading.kind == "spell" and not is_code(value, language):
        return spelling(value, situation, "" if situation.has_said(value) else plain)
    if (
        value.istitle()
        and not language.values(value)
        and sum(language.contains(line, value) for line in given) > 1
    ):
        return spelling(value, situation, plain)
    return plain


def spelling(value: str, situation: Situation, lead_in: str = "") -> str:
    letters = situation.phrases.letters(value)
    asked_before = any(letters in (instruction.say or "") for _, instruction in situation.spoken)
    as_in = asked_before or (situation.phrases.always_as_in and not situation.is_text)
    return f"{lead_in} {situation.phrases.spelled(value, as_in)}".strip()


def _part(key: str, situation: Situation, reading: Reading) -> tuple[str, str]:
    """The name and the value of the part that was asked for."""
    language = situation.language
    value = situation.context.scenario.facts[key]
    names = [word for word in value.split() if not word.endswith(".")]
    is_name = len(names) > 1 and value[0].isupper() and not any(map(str.isdigit, value))
    if is_name and reading.part == "first_name":
        return "first name", names[0]
    if is_name and reading.part == "last_name":
        if situation.phrases.has_two_surnames and len(names) > 2:  # The middle word may be either.
            return "name", value
        start = next((at for at, word in enumerate(names) if word.islower()), len(names) - 1)  # de la Cruz
        return "last name", " ".join(names[start:])
    if is_name and reading.kind == "spell" and situation.last_line:  # "That" may be the part just given.
        value = " ".join(word for word in names if language.contains(situation.last_line.text, word)) or value
    digits = re.sub(r"\D", "", value)
    counts = [
        int(v.digits)
        for v in language.values(situation.question)
        if isinstance(v, Number) and len(v.digits) == 1
    ]
    count = max(counts, default=0) or _USUAL_LAST_DIGITS
    if reading.part == "last_digits" and len(digits) > count:
        return "", digits[-count:] if situation.is_text else "-".join(digits[-count:])
    return key, value


def _yes_or_no(key: str, truth: bool, situation: Situation, reading: Reading) -> str:
    if reading.polarity != "either":
        return situation.stock.yes if truth == (reading.polarity == "same") else situation.stock.no
    phrases, name = situation.phrases, situation.phrases.label(key)
    if not phrases.denial:
        return phrases.first_option if truth == (reading.first_option == "same") else phrases.second_option
    # "New or existing?" is answered with one of its own two words.
    sides = situation.language.cues.sides.search(situation.question.lower())
    other = [side for side in sides.groups() if side not in name] if sides else []
    denied = other[0] if len(other) == 1 else phrases.denial.format(label=name)
    return f"{name if truth else denied}.".capitalize()


def _keyed(value: str, situation: Situation) -> str:
    """A value as keys, or nothing if it has letters. A date follows the order that the prompt names."""
    language = situation.language
    match language.values(value):
        case [Date(year=int(year), month=int(month), day=int(day))]:
            parts = {"month": f"{month:02}", "day": f"{day:02}", "year": str(year)}
            names, prompt = language.cues.date_parts, language.words(situation.turn_text)
            is_named = set(names.values()) <= set(prompt)
            order = sorted(names, key=lambda part: prompt.index(names[part])) if is_named else list(names)
            return "".join(parts[part] for part in order)
    return "" if any(map(str.isalpha, value)) else re.sub(r"\D", "", value)[:_MOST_KEYS]
