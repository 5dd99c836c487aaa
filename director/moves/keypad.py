"""Getting through a keypad menu."""

from collections import Counter

from steerableplex.core.advice import NAME_THE_ENTRY
from steerableplex.core.internal_api import End
from steerableplex.core.language import ENGLISH, is_built_in
from steerableplex.core.speech import Direction
from steerableplex.director import wording
from steerableplex.director.moves import Answer, NoAnswer, timing
from steerableplex.director.moves.waiting import NO_REPLY_S
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation


def for_goal(situation: Situation, reading: Reading) -> Direction | None:
    """The open goal's keys, if it has any and this is the turn for them."""
    keypad = situation.language.keypad
    if not situation.goal or not situation.goal.press:
        return None
    asks_first = reading.kind in ("asks", "spell", "yes_no") and (reading.facts or reading.reply is not None)
    keys = keypad.literal_keys(situation.goal.press)
    if (keys and asks_first) or not (keys := keys or keypad.literal_keys(reading.key)):
        return None
    direction = wording.press("goal", keys, goal=situation.goal_index)
    if situation.interruption_s is not None:
        return timing.on_cue(situation, direction)
    if not situation.turn:
        return timing.after(direction, NO_REPLY_S)
    # A later entry may suit better, until the menu starts again.
    came_round = max(_times_heard(situation), default=0) > 1
    return direction if came_round else timing.when_due(situation, reading, direction)


def unforeseen(situation: Situation, reading: Reading) -> Answer:
    keypad = situation.language.keypad
    if keys := keypad.literal_keys(reading.key):
        # Outside English, the reader too often finds an entry that only seems to suit the caller's line.
        doubt = {} if situation.language.code == ENGLISH else {"guessed_at": situation.question}
        return wording.press("answer", keys, **doubt)
    takes_readers_word = not is_built_in(situation.language.code)
    return NoAnswer() if takes_readers_word or keypad.entries(situation.turn_text) else None


def entry_missing(situation: Situation) -> End | None:
    """The entry may be yet to come, until the menu has played twice or falls silent."""
    assert situation.goal
    if situation.context.silent_s < NO_REPLY_S and min(_times_heard(situation), default=0) < 2:
        return None
    reason = (
        f'Our caller found no menu entry for "{situation.goal.press}" in "{situation.turn_text[-600:]}". '
        + NAME_THE_ENTRY
    )
    return End(cause="caller_stuck", reason=reason)


def _times_heard(situation: Situation) -> list[int]:
    return list(
        Counter(entry.key for entry in situation.language.keypad.entries(situation.reply_text)).values()
    )
