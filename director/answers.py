"""Answering what the agent's turn asks: from a reply, the open goal, the facts, or an earlier line."""

import re
from dataclasses import dataclass

from steerableplex import phrasing
from steerableplex.director import wording
from steerableplex.director.menu import entries, literal_keys
from steerableplex.director.read_back import Comparison, Known, compare, is_choice, offered
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation, kind_of
from steerableplex.speech import MAX_LINE_CHARACTERS, Direction
from steerableplex.turns import reply_to, text_of
from steerableplex.values import agree, values
from steerableplex.words import contains, words

_TAKES_YES_OR_NO = ("yes_no", "confirms", "offers", "proceeds", "extra")


@dataclass(frozen=True, slots=True)
class ListenAgain:
    """The caller is about to contradict the agent, and must first rule out a slip of its own STT."""

    expected: str


@dataclass(frozen=True, slots=True)
class NoAnswer:
    """The turn needs an answer, and the scenario has none."""


Answer = Direction | ListenAgain | NoAnswer | None
"""None if the turn needs no answer."""


def answer(situation: Situation, reading: Reading) -> Answer:
    if reading.reply is not None:
        return wording.say("answer", situation.context.scenario.replies[reading.reply].say)
    if reading.kind == "yes_no" and _names_a_value(situation, reading):
        reading = reading.model_copy(update={"kind": "confirms"})
    if correction := _correction(situation, reading):
        return correction
    if _goal_answers(situation, reading):
        return wording.goal(situation)
    match reading.kind:
        case "asks" | "key_in" | "yes_no":
            return _give(situation, reading)
        case "spell":
            return _spell(situation, reading)
        case "confirms":
            return _confirm(situation, reading)
        case "offers":
            return _choose(situation, reading)
        case "proceeds" | "extra":
            return _consent(situation, reading)
        case "menu":
            return _press(situation, reading)
        case "repeat":
            cue = situation.last_instruction
            if cue and cue.facts and cue.purpose == "facts" and not cue.keys:
                return _again_with_care(situation, reading, cue.facts)
            return wording.again(situation)
        case "still_there":
            missed_us = situation.turn[0] == situation.reply[0] and not situation.is_checking_in
            return (missed_us and wording.again(situation, phrasing.STILL_HERE)) or wording.say(
                "answer", phrasing.STILL_HERE
            )
    return None


def _names_a_value(situation: Situation, reading: Reading) -> bool:
    """As "Is it for Thursday?" does, which is a read-back in all but form."""
    found = compare(situation.turn_text, _known(situation), reading.facts)
    return bool({*found.right, *found.wrong} & set(reading.facts))


def _goal_answers(situation: Situation, reading: Reading) -> bool:
    goal, kind, facts = situation.goal, situation.goal_kind, situation.context.scenario.facts
    if not goal or goal.press or reading.kind in ("spell", "key_in", "menu"):
        return False
    if reading.kind in _TAKES_YES_OR_NO and kind in ("agrees", "declines"):
        return not any(phrasing.is_yes_or_no(facts[key]) for key in reading.facts)
    if reading.kind in ("confirms", "proceeds"):
        return kind == "changes"  # Once the caller has agreed, it is too late for that.
    asked = [facts[key] for key in reading.facts if not phrasing.is_yes_or_no(facts[key])]
    holds_facts = bool(asked) and all(contains(goal.say or goal.do, value) for value in asked)
    is_offered = reading.kind == "offers" and bool(goal.say and offered(situation.turn_text, goal.say))
    return kind != "farewell" and (reading.goal_answers or holds_facts or is_offered)


def _known(situation: Situation) -> Known:
    dialogue, accepted, before = situation.context.dialogue, [], None
    for line, cue in situation.spoken:
        if cue.say in (phrasing.SUITS, phrasing.YES_PLEASE):
            accepted.append(
                text_of([said for said in reply_to(before, dialogue) if said.start_s < line.start_s])
            )
        before = line
    return Known(situation.context.scenario.facts, situation.own_lines, accepted)


def _compare(situation: Situation, reading: Reading, turn: str) -> Comparison:
    known, reads_back = _known(situation), reading.kind == "confirms"
    found = compare(turn, known, reading.facts if reads_back else [])
    if not reads_back:  # In passing, only a near miss of what the caller has given is plainly wrong.
        found.wrong = {key: new for key, new in found.wrong.items() if situation.has_said(known.facts[key])}
        found.wrong_lines = []
    return found


def _correction(situation: Situation, reading: Reading) -> Answer:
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
    if hearings_agree or any(cue.corrects for cue in situation.detours[:1]):
        return wording.say("correct", phrasing.WRONG, *given, *lines, **fields)
    return wording.say("facts", phrasing.ONCE_MORE, *given, *lines, **fields)


def _confirm(situation: Situation, reading: Reading) -> Answer:
    found, cue = _compare(situation, reading, situation.turn_text), situation.last_instruction
    if not reading.handed_over and "?" not in situation.turn_text:
        # A statement wants a yes only if it reads something back, and has not just had one.
        is_about_us = found.right or found.unverified
        if not is_about_us or (cue and cue.purpose == "confirm"):
            return None
    facts = situation.context.scenario.facts
    if found.unverified:
        return wording.say("confirm", phrasing.provided([facts[key] for key in found.unverified]))
    return wording.say("confirm", phrasing.CORRECT)


def _give(situation: Situation, reading: Reading) -> Answer:
    facts, earlier = situation.context.scenario.facts, reading.earlier_line
    changed = (
        earlier
        and kind_of(earlier) == "changes"
        and any(
            agree(new, old) is False
            for key in reading.facts
            for old in values(facts[key])
            for new in values(earlier)
        )
    )
    if reading.facts and not changed:
        return wording.facts(situation, reading, reading.facts)
    if earlier:
        return wording.say("answer", earlier)
    if words(reading.answer):
        return Direction(text=reading.answer[:MAX_LINE_CHARACTERS], purpose="answer")
    return NoAnswer() if reading.handed_over or "?" in situation.turn_text else None


def _again_with_care(situation: Situation, reading: Reading, keys: list[str]) -> Direction | None:
    """The same line, unless it gave whole facts: those may need spelling by now."""
    facts, last = situation.context.scenario.facts, situation.last_line
    if last and all(phrasing.fact(key, facts[key]) in last.text for key in keys if key in facts):
        return wording.facts(
            situation, Reading(kind="repeat"), [key for key in keys if key in facts], "repeat"
        )
    return wording.again(situation)


def _spell(situation: Situation, reading: Reading) -> Answer:
    facts, last = situation.context.scenario.facts, situation.last_line
    cue = situation.last_instruction
    just_said = [
        key for key in facts if (cue and key in cue.facts) or (last and contains(last.text, facts[key]))
    ]
    spellable = [key for key in reading.facts or just_said if not phrasing.is_yes_or_no(facts[key])]
    if keys := [key for key in spellable if any(map(str.isalpha, facts[key]))] or spellable:
        return wording.facts(situation, reading, keys)
    if reading.goal_answers and situation.goal_kind not in (None, "farewell"):
        return wording.goal(situation)
    for line in [reading.earlier_line, *situation.own_lines[-1:]]:
        if names := re.findall(r"(?<=[\w,] )[A-Z]\w+(?: [A-Z]\w+)*", line):
            return wording.say("answer", wording.spelling(names[-1], situation))
    return NoAnswer()


def _choose(situation: Situation, reading: Reading) -> Answer:
    facts, turn = situation.context.scenario.facts, situation.turn_text
    if any(phrasing.is_yes_or_no(facts[key]) for key in reading.facts):
        return _give(situation, reading)
    hearings = [turn, *filter(None, [reading.heard_again])]
    verdicts = {key: [offered(text, facts[key]) for text in hearings] for key in facts}
    # A small number is in many a turn by chance.
    distinct = [key for key in facts if len(facts[key]) > 2 and not phrasing.is_yes_or_no(facts[key])]
    taken = [key for key in dict.fromkeys([*reading.facts, *distinct]) if any(verdicts[key])]
    refused = [key for key in reading.facts if key not in taken and (False in verdicts[key] or not taken)]
    asks = reading.handed_over or "?" in turn
    if refused and (asks or any(False in verdicts[key] for key in refused)):
        return _refuse(situation, reading, refused, comparable=any(False in verdicts[key] for key in refused))
    if not is_choice(turn):
        return wording.say("confirm", phrasing.SUITS) if asks else None
    if taken and (asks or reading.facts):
        return wording.say("facts", phrasing.chosen([facts[key] for key in taken]), facts=taken)
    earlier = next(
        (line for line in reversed(situation.own_lines) if offered(turn, line)), reading.earlier_line
    )
    return (
        _give(situation, reading.model_copy(update={"earlier_line": earlier, "facts": []})) if asks else None
    )


def _refuse(situation: Situation, reading: Reading, keys: list[str], comparable: bool) -> Answer:
    facts = situation.context.scenario.facts
    if not comparable and is_choice(situation.turn_text):  # Its options may be the fact in other words.
        return wording.facts(situation, reading, keys)
    if reading.heard_again is None:
        return ListenAgain(" ".join(facts[key] for key in keys))
    refusals = [cue for cue in situation.detours if (cue.say or "").startswith(phrasing.UNSUITABLE)]
    if (
        sum(bool(cue.facts) for cue in refusals) > 1
    ):  # It cannot have what it wants, and has no second choice.
        return NoAnswer()
    # A fact is kept until it is asked for, or a plain no has not been enough.
    invited = refusals or is_choice(situation.turn_text)
    keys = [key for key in keys if invited or situation.has_said(facts[key])]
    return wording.say(
        "facts" if keys else "answer",
        phrasing.UNSUITABLE,
        *(phrasing.fact(key, facts[key]) for key in keys),
        facts=keys,
    )


def _consent(situation: Situation, reading: Reading) -> Answer:
    facts = situation.context.scenario.facts
    if settled := [key for key in reading.facts if phrasing.is_yes_or_no(facts[key])]:
        return wording.facts(situation, reading, settled[:1])
    if not reading.handed_over and "?" not in situation.turn_text:
        return None
    if reading.kind == "extra":
        return wording.say("answer", phrasing.NO_THANKS)
    return wording.say("confirm", phrasing.YES_PLEASE)


def _press(situation: Situation, reading: Reading) -> Answer:
    """A menu that the scenario did not foresee."""
    if keys := literal_keys(reading.key):
        return wording.press("answer", keys)
    return NoAnswer() if entries(situation.turn_text) else None
