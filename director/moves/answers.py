"""Answering the agent's turn: from a reply, the open goal, the facts, or an earlier line, in that order."""

from steerableplex.director import wording
from steerableplex.director.comparing import offered, share_a_word
from steerableplex.director.moves import Answer, NoAnswer, facts, keypad, offers, read_backs
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation

_TAKES_YES_OR_NO = ("yes_no", "confirms", "offers", "proceeds", "extra")


def answer(situation: Situation, reading: Reading) -> Answer:
    if reading.reply is None:
        return _from_scenario(situation, reading)
    reply = wording.say("answer", situation.context.scenario.replies[reading.reply].say)
    # A turn that follows a reply often echoes it, on the way to something else.
    if situation.last_instruction and situation.last_instruction.say == reply.say:
        other = _from_scenario(situation, reading)
        return reply if isinstance(other, NoAnswer) or reading.kind in ("extra", "proceeds") else other
    return reply


def _from_scenario(situation: Situation, reading: Reading) -> Answer:
    has_yes_or_no = any(situation.is_yes_or_no(key) for key in reading.facts)
    if (
        reading.kind == "yes_no"
        and situation.language.has_alternative(situation.question)
        and not has_yes_or_no
    ):
        reading = reading.model_copy(update={"kind": "offers"})
    if reading.kind == "yes_no" and read_backs.names_a_value(situation, reading):
        reading = reading.model_copy(update={"kind": "confirms"})
    if correction := read_backs.correct(situation, reading):
        return correction
    if _goal_answers(situation, reading):
        return wording.goal(situation)
    if (
        has_yes_or_no
        and reading.polarity == reading.first_option == "either"
        and not situation.phrases.denial
    ):
        return NoAnswer()  # The fact is one of the two options, but which?
    match reading.kind:
        case "asks" | "key_in" | "yes_no":
            return facts.give(situation, reading)
        case "spell":
            return facts.spell(situation, reading)
        case "repeat":
            return facts.repeat(situation)
        case "confirms":
            return read_backs.confirm(situation, reading)
        case "offers":
            return offers.choose(situation, reading)
        case "proceeds" | "extra":
            return offers.consent(situation, reading)
        case "menu":
            return keypad.unforeseen(situation, reading)
        case "hold" | "transfer":
            return wording.say("answer", situation.stock.will_hold, stance="will_hold")
        case "still_there" if not situation.is_checking_in:  # Or it is only saying that it is there itself.
            missed_us = situation.turn[0] == situation.reply[0]
            again = wording.again(situation, situation.stock.still_here) if missed_us else None
            return again or wording.say("answer", situation.stock.still_here)
    return None


def _goal_answers(situation: Situation, reading: Reading) -> bool:
    language = situation.language
    goal, kind, known = situation.goal, situation.goal_kind, situation.context.scenario.facts
    if not goal or goal.press or reading.kind in ("spell", "key_in", "menu"):
        return False
    asked = [known[key] for key in reading.facts if not situation.is_yes_or_no(key)]
    says_yes = language.says_yes(goal.say or "")  # Even if it goes on to say goodbye.
    if reading.kind in _TAKES_YES_OR_NO and (says_yes or kind in ("agrees", "declines")):
        return len(asked) == len(reading.facts)
    if (
        reading.kind in ("proceeds", "extra")
        and not situation.own_lines
        and share_a_word(goal.say or goal.do, situation.question, language)
    ):
        return kind == "request"  # The greeting has guessed the caller's business.
    if reading.kind in ("confirms", "proceeds"):
        return kind == "changes"  # Once the caller has agreed, it is too late for that.
    holds_facts = bool(asked) and all(language.contains(goal.say or goal.do, value) for value in asked)
    is_offered = reading.kind == "offers" and bool(
        goal.say and offered(situation.options, goal.say, language)
    )
    return kind != "farewell" and (reading.goal_answers or holds_facts or is_offered)
