"""Taking or refusing what the agent offers."""

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.values import Date, Time
from steerableplex.director import wording
from steerableplex.director.comparing import has_rival, is_choice, offered
from steerableplex.director.language import Language
from steerableplex.director.moves import Answer, ListenAgain, NoAnswer
from steerableplex.director.moves.facts import give
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation

_MOST_REFUSALS = 2


def choose(situation: Situation, reading: Reading) -> Answer:
    facts, turn, asks = situation.context.scenario.facts, situation.options, reading.asks(situation)
    if any(situation.is_yes_or_no(key) for key in reading.facts):
        return give(situation, reading)
    language = situation.language
    hearings = [turn, *filter(None, [reading.heard_again])]
    verdicts = {key: [offered(text, facts[key], language) for text in hearings] for key in facts}
    distinct = [key for key in facts if _is_distinct(facts[key], language)]
    taken = [key for key in dict.fromkeys([*reading.facts, *distinct]) if any(verdicts[key])]
    related = dict.fromkeys([*reading.facts, *_only_times(situation) * asks])
    if conflicts := [key for key in related if key not in taken and False in verdicts[key]]:
        return _refuse(situation, reading, conflicts)
    day_and_time = [key for key in dict.fromkeys(_only_times(situation)) if key in taken]
    together = language.cues.day_and_time.join(facts[key] for key in day_and_time)
    if len(day_and_time) > 1 and all(offered(text, together, language) is False for text in hearings):
        return _refuse(situation, reading, day_and_time)  # Each is in another option.
    if reading.facts and asks and not taken:
        # The options of a choice may be the fact in other words.
        return (
            give(situation, reading)
            if is_choice(turn, language)
            else _refuse(situation, reading, reading.facts)
        )
    # A bare yes does not say which, and naming what was offered does no harm if there was no choice.
    yes_will_do = not situation.is_asked_again and not any(
        has_rival(turn, facts[key], language) for key in taken
    )
    if not is_choice(turn, language) and (yes_will_do or not taken):
        return wording.say("confirm", situation.stock.suits, stance="accepts") if asks else None
    if taken and (asks or reading.facts):
        return wording.say("facts", situation.phrases.chosen([facts[key] for key in taken]), facts=taken)
    earlier = next(
        (line for line in situation.own_lines[::-1] if offered(turn, line, language)), reading.earlier_line
    )
    return give(situation, reading.model_copy(update={"earlier_line": earlier})) if asks else None


def consent(situation: Situation, reading: Reading) -> Answer:
    """Yes to going ahead, and no to an extra, unless a fact says otherwise."""
    facts, language = situation.context.scenario.facts, situation.language
    if settled := [key for key in reading.facts if situation.is_yes_or_no(key)]:
        return wording.facts(situation, reading, settled[:1])
    # Outside English, STT often drops the question mark, and declining a mere mention does no harm.
    if reading.kind == "extra" and (reading.asks(situation) or language.code != ENGLISH):
        return wording.say("answer", situation.stock.no_thanks)
    if not reading.asks(situation):
        return None
    if any(offered(situation.question, facts[key], language) is False for key in _only_times(situation)):
        return choose(situation, reading)
    return wording.say("confirm", situation.stock.yes_please, stance="accepts")


def _is_distinct(value: str, language: Language) -> bool:
    """A small number, a yes or a no is in many a turn by chance."""
    return not language.phrases.is_yes_or_no(value) and not (value.isdecimal() and len(value) <= 2)


def _only_times(situation: Situation) -> list[str]:
    """The facts that hold the scenario's one day, or its one time. Any offer of a time bears on those."""
    facts = {key: situation.language.values(value) for key, value in situation.context.scenario.facts.items()}
    times = [key for key in facts if any(isinstance(value, Time) for value in facts[key])]
    days = [key for key in facts if any(isinstance(value, Date) and not value.year for value in facts[key])]
    return [keys[0] for keys in (days, times) if len(keys) == 1]


def _refuse(situation: Situation, reading: Reading, keys: list[str]) -> Answer:
    facts, language = situation.context.scenario.facts, situation.language
    if reading.heard_again is None:
        return ListenAgain(" ".join(facts[key] for key in keys))
    refusals = [instruction for instruction in situation.detours if instruction.stance == "refuses"]
    if sum(bool(instruction.facts) for instruction in refusals) >= _MOST_REFUSALS:
        return NoAnswer()  # It cannot have what it wants, and the scenario has no second choice.
    # A fact is kept until it is asked for, or a plain no has not been enough.
    invited = refusals or is_choice(situation.turn_text, language)
    keys = [
        key
        for key in keys
        if invited or (_is_distinct(facts[key], language) and situation.has_said(facts[key]))
    ]
    wishes = (situation.phrases.fact(key, facts[key], situation.is_text) for key in keys)
    return wording.say(
        "facts" if keys else "answer", situation.stock.unsuitable, *wishes, facts=keys, stance="refuses"
    )
