"""Confirming a right read-back, and correcting a wrong one."""

from dataclasses import replace

from steerableplex.core.text.values import Number
from steerableplex.core.turns import reply_to, text_of
from steerableplex.director import wording
from steerableplex.director.comparing import Comparison, Known, compare, is_given_in_groups
from steerableplex.director.moves import Answer, ListenAgain, NoAnswer
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation


def names_a_value(situation: Situation, reading: Reading) -> bool:
    """As "Is it for Thursday?" does, which is a read-back in all but form."""
    found = compare(situation.turn_text, _known(situation), reading.facts)
    return bool({*found.right, *found.wrong} & set(reading.facts))


def may_go_on(situation: Situation) -> bool:
    """The turn stops at a group of digits or letters, short of a whole number or code.

    The voice rises there, so STT may well write a question mark.
    """
    language = situation.language
    turn, facts = situation.turn_text, situation.context.scenario.facts
    last = "".join(language.words(turn)[-1:])
    is_group = (len(last) == 1 and last.isalpha()) or (
        last[:1].isdigit() and Number in map(type, language.values(turn))
    )
    long = [
        key
        for key, value in facts.items()
        if is_given_in_groups(value, language) and situation.has_said(value)
    ]
    return is_group and bool(long) and not set(long) & set(compare(turn, _known(situation), long).right)


def correct(situation: Situation, reading: Reading) -> Answer:
    """A value is wrong only if a second hearing, which leans toward the right one, has it wrong too."""
    facts, first = situation.context.scenario.facts, _compare(situation, reading, situation.turn_text)
    if not first.wrong and not first.wrong_lines:
        return None
    if reading.heard_again is None:
        return ListenAgain(" ".join([*(facts[key] for key in first.wrong), *first.wrong_lines]))
    second = _compare(situation, reading, reading.heard_again)
    keys = [key for key in first.wrong if key in second.wrong or key not in second.right]
    lines = [line for line in first.wrong_lines if line in second.wrong_lines]
    if not keys and not lines:
        return None
    if situation.goal_kind == "declines":
        return wording.goal(situation)
    if reading.kind == "menu":
        return NoAnswer()
    given = [wording.sentence(key, situation, Reading()) for key in keys]
    fields = {"facts": keys, "corrects": [*(facts[key] for key in keys), *lines]}
    # Two hearings that differ prove nothing, unless the value will not come out right the next time either.
    hearings_agree = all(first.wrong[key] == second.wrong.get(key) for key in keys)
    if hearings_agree or any(instruction.corrects for instruction in situation.detours[:1]):
        return wording.say("correct", situation.stock.wrong, *given, *lines, **fields)
    return wording.say("facts", situation.stock.once_more, *given, *lines, **fields)


def confirm(situation: Situation, reading: Reading) -> Answer:
    found, instruction = _compare(situation, reading, situation.turn_text), situation.last_instruction
    # A statement wants a yes only if it reads something back, and has not just had one.
    wants_yes = (found.right or found.unverified) and not (instruction and instruction.purpose == "confirm")
    if not wants_yes and not reading.asks(situation):
        return None
    unverified = [situation.context.scenario.facts[key] for key in found.unverified]
    return wording.say(
        "confirm", situation.phrases.provided(unverified) if unverified else situation.stock.correct
    )


def _compare(situation: Situation, reading: Reading, turn: str) -> Comparison:
    known, reads_back = _known(situation), reading.kind == "confirms"
    if reads_back:
        return compare(turn, known, reading.facts)
    # In passing, only a near miss of a long number that the caller has given is plainly wrong.
    long = {key: value for key, value in known.facts.items() if is_given_in_groups(value, situation.language)}
    found = (
        compare(turn, replace(known, facts=long), [])
        if any(map(situation.has_said, long.values()))
        else Comparison()
    )
    return Comparison(
        found.right, {key: new for key, new in found.wrong.items() if situation.has_said(long[key])}
    )


def _known(situation: Situation) -> Known:
    accepted, before = [], None
    for line, instruction in situation.spoken:
        if instruction.stance == "accepts":
            reply = reply_to(before, situation.context.dialogue)
            accepted.append(text_of([said for said in reply if said.start_s < line.start_s]))
        before = line
    return Known(situation.language, situation.context.scenario.facts, situation.own_lines, accepted)
