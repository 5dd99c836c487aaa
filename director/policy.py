"""From a reading to a move. It is pure, and its guards hold whatever a reader, or the agent, would like."""

from collections import Counter

from steerableplex import phrasing
from steerableplex.director import waiting, wording
from steerableplex.director.answers import ListenAgain, NoAnswer, answer
from steerableplex.director.menu import entries, literal_keys
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation, kind_of
from steerableplex.internal import End
from steerableplex.speech import MAX_LINE_CHARACTERS, Direction, Trigger, Unanswered
from steerableplex.values import values
from steerableplex.words import contains, likeness

STATEMENT_S = 2.5
"""The silence after which a turn that asked nothing is over."""
BEFORE_GOODBYE_S = 4.0
"""Longer, as a goodbye cannot be taken back."""
HESITATION_S = 1.2
MAX_TRIES = 5
MAX_SAME_ANSWERS = 3
MAX_REPEATS = 2

_PAUSE_MARGIN_S = 0.6
_SAME_QUESTION = 0.8

Action = Direction | End | None


def before_reading(situation: Situation) -> Action:
    """The moves that need no reading."""
    goal, context = situation.goal, situation.context
    if goal and len(situation.tries) >= MAX_TRIES:
        why = next((tried.reason for tried in reversed(situation.tries) if tried.reason), "")
        reason = f"Our caller did not carry out goal {situation.goal_index + 1} in {MAX_TRIES} tries. {why}"
        return End(cause="caller_stuck", reason=reason[:MAX_LINE_CHARACTERS])
    quiet = not situation.turn and waiting.hold_since_s(situation, Reading()) is None
    if goal and quiet and not situation.tries and not situation.is_checking_in:
        # An opening line and an interruption cannot wait for the agent's words.
        is_early = not situation.last_line or goal.interrupt_after is not None
        if is_early and not goal.press and context.silent_s < waiting.NO_REPLY_S - 2:
            return _timed(situation, wording.goal(situation))
    return None


def decide(situation: Situation, reading: Reading) -> Action | ListenAgain:
    if not situation.turn and situation.is_checking_in:
        return waiting.after_check_in(situation)
    if reading.reply is None and (since_s := waiting.hold_since_s(situation, reading)) is not None:
        return waiting.on_hold(situation, since_s)
    if not situation.turn and situation.last_line:
        return waiting.without_reply(situation)
    if situation.goal and situation.goal.press and (keys := _goal_keys(situation, reading)):
        return keys
    if reading.kind in waiting.HOLDS and reading.reply is None:
        return wording.say("answer", phrasing.WILL_HOLD)
    move = answer(situation, reading)
    if isinstance(move, ListenAgain):
        return move if reading.handed_over or situation.agent_is_quiet else None
    interrupts = situation.goal_kind and situation.interruption_s is not None
    if interrupts and not (isinstance(move, Direction) and reading.handed_over):
        return _timed(situation, wording.goal(situation))
    if isinstance(move, Direction) and move.goal is None and _is_going_round(situation, move):
        return _give_up(situation, reading, move)
    if isinstance(move, NoAnswer):
        return _admit(situation, reading)
    return _when_due(situation, reading, move) if move else _go_on(situation, reading)


def _timed(situation: Situation, direction: Direction) -> Direction:
    if (seconds := situation.interruption_s) is None:
        return direction
    return direction.model_copy(update={"trigger": Trigger(when="into_turn", seconds=seconds)})


def _when_due(
    situation: Situation, reading: Reading, direction: Direction, least_s: float = 0.0
) -> Direction:
    """At once after a question. After anything else, once the agent has paused for longer than it does."""
    if reading.handed_over or reading.kind == "goodbye":
        return wording.after(direction, least_s)
    closes = direction.goal is not None and situation.goal_kind == "farewell"
    usual_s = BEFORE_GOODBYE_S if closes else STATEMENT_S
    return wording.after(direction, max(usual_s, situation.longest_pause_s + _PAUSE_MARGIN_S))


def _go_on(situation: Situation, reading: Reading) -> Action:
    """The turn needs no answer."""
    if line := _unheard(situation, reading):
        return _when_due(situation, reading, line)
    if not situation.goal:
        # After a plain statement, the agent may still be at work on the caller's last request.
        is_over = reading.handed_over or reading.kind == "goodbye"
        return waiting.finish(situation, waiting.LAST_QUIET_S if is_over else waiting.UNSURE_QUIET_S)
    if situation.goal.press:
        return _entry_missing(situation)
    if reading.kind == "digresses" and situation.goal_kind != "farewell":
        return _when_due(
            situation, reading, wording.goal(situation, phrasing.STEER_BACK, purpose="steer_back")
        )
    greets = situation.was_transferred and situation.goal_kind != "farewell"
    return _when_due(situation, reading, wording.goal(situation, phrasing.HELLO * greets))


def _unheard(situation: Situation, reading: Reading) -> Direction | None:
    """A line that this agent missed: it talked over it, had not begun to listen, or has just taken over."""
    last, cue = situation.last_line, situation.last_instruction
    repeats = Counter(cue.say for _, cue in situation.spoken if cue.purpose == "repeat")
    if last and cue and cue.goal is None and situation.talked_over(last) and reading.kind != "goodbye":
        return wording.again(situation) if repeats[cue.say] < MAX_REPEATS else None
    if reading.kind not in ("opens", "greets") or situation.tries:
        return None
    requests = [line for line in situation.own_lines if kind_of(line) not in ("greeting", "farewell")]
    if not requests:
        return None
    request = next((line for line in reversed(requests) if kind_of(line) == "request"), requests[0])
    greeted_s = next(said.start_s for said in situation.context.dialogue if said.speaker == "agent")
    goals_spoken_s = [line.start_s for line, cue in situation.spoken if cue.goal is not None]
    was_deaf = situation.goal_index == 1 and max(goals_spoken_s, default=greeted_s) < greeted_s
    has_no_request = situation.goal_kind in (None, "farewell") or (
        situation.was_transferred and situation.goal_kind != "request"
    )
    restated = f"{phrasing.HELLO} {request}" if situation.was_transferred else request
    asks_for_it = reading.kind == "opens" or situation.was_transferred
    said_farewell = bool(last and last.text and kind_of(last.text) == "farewell")
    if repeats[restated] or said_farewell or not (was_deaf or (has_no_request and asks_for_it)):
        return None
    return wording.say("repeat", restated)


def _goal_keys(situation: Situation, reading: Reading) -> Direction | None:
    assert situation.goal
    keys = literal_keys(situation.goal.press or "")
    if keys and reading.kind in ("asks", "spell", "yes_no") and (reading.facts or reading.reply is not None):
        return None
    if not (keys := keys or literal_keys(reading.key)):
        return None
    direction = _timed(situation, wording.press("goal", keys, goal=situation.goal_index))
    if not situation.turn:
        return wording.after(direction, waiting.NO_REPLY_S)
    return (
        wording.after(direction, 0)
        if _menu_came_round(situation)
        else _when_due(situation, reading, direction)
    )


def _menu_came_round(situation: Situation) -> bool:
    keys = [entry.key for entry in entries(situation.reply_text)]
    return len(keys) > len(set(keys))


def _entry_missing(situation: Situation) -> End | None:
    """The entry may be yet to come, until the menu starts again or falls silent."""
    assert situation.goal
    heard = entries(situation.reply_text)
    twice = Counter(entry.key for entry in heard)
    if situation.context.silent_s < waiting.NO_REPLY_S and (not twice or min(twice.values()) < 2):
        return None
    reason = (
        f'Our caller found no menu entry for "{situation.goal.press}" in "{situation.turn_text[-600:]}". '
        'Name the entry as the menu does, or give its key, as in "press: 1".'
    )
    return End(cause="caller_stuck", reason=reason)


def _admit(situation: Situation, reading: Reading) -> Action:
    """The scenario has no answer. The caller says so, and then goes on."""
    if situation.goal and situation.goal.press:
        return _entry_missing(situation)
    if situation.goal_kind == "changes":
        return _when_due(situation, reading, wording.goal(situation))
    is_menu = reading.kind == "menu"
    question = situation.turn_text[-MAX_LINE_CHARACTERS:] if is_menu else situation.question
    unanswered = Unanswered(question=question, menu=is_menu)
    before = [cue.unanswered.question for cue in situation.detours if cue.unanswered]
    insists = any(likeness(question, asked).score >= _SAME_QUESTION for asked in before) or len(before) > 1
    if not insists and not (before and situation.goal_kind not in (None, "farewell")):
        unsure = wording.say("unsure", phrasing.NOT_SURE, unanswered=unanswered)
        return _when_due(situation, reading, unsure, HESITATION_S)
    if not situation.goal:
        return waiting.finish(situation, waiting.LAST_QUIET_S)
    return _when_due(situation, reading, wording.goal(situation, phrasing.DO_NOT_KNOW, unanswered=unanswered))


def _is_going_round(situation: Situation, move: Direction) -> bool:
    """Whether the caller has given this answer, and nothing new since, too often."""
    in_a_row = []
    for cue in situation.detours:
        same = cue.facts == move.facts if move.facts else (cue.say, cue.keys) == (move.say, move.keys)
        if not same and not move.facts:
            break
        in_a_row += [cue] * same
    is_goal_again = move.purpose == "repeat" and len(in_a_row) == len(situation.detours)
    is_stock = not move.facts and move.purpose in (
        "confirm",
        "answer",
    )  # Several questions may each get a yes.
    return len(in_a_row) >= (MAX_REPEATS if is_goal_again else MAX_SAME_ANSWERS * (1 + is_stock))


def _give_up(situation: Situation, reading: Reading, move: Direction) -> Action:
    """The agent is at fault only if the caller cannot have mistaken what it wanted."""
    context = situation.context
    checks_outcome = any(c.says or c.called or c.verify or c.judge for c in context.scenario.expect)
    if move.purpose == "repeat" and checks_outcome:
        if not situation.goal_kind:
            return (
                _entry_missing(situation)
                if situation.goal
                else waiting.finish(situation, waiting.LAST_QUIET_S)
            )
        return _when_due(situation, reading, wording.goal(situation, phrasing.NEVER_MIND))
    named = bool(move.facts) and all(contains(situation.turn_text, phrasing.label(key)) for key in move.facts)
    plainly_wrong = bool(move.corrects) and all(values(value) for value in move.corrects)
    if not (move.purpose == "repeat" or plainly_wrong or (named and move.purpose == "facts")):
        return _admit(situation, reading)
    if context.silent_s < waiting.LAST_QUIET_S:
        return None
    reason = (
        f'It did not take the caller\'s answer, however often it was given: "{situation.question[-600:]}"'
    )
    return End(cause="agent_stuck", reason=reason, state=context.state)
