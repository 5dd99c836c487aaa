"""From a reading to a move. It is pure, and its guards hold whatever a reader, or the agent, would like."""

from steerableplex.core.internal_api import End
from steerableplex.core.speech import MAX_LINE_CHARACTERS, Direction
from steerableplex.director import wording
from steerableplex.director.moves import Action, ListenAgain, NoAnswer, keypad, read_backs, recovery, waiting
from steerableplex.director.moves.answers import answer
from steerableplex.director.moves.timing import on_cue, when_due
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation

MAX_TRIES = 5

_BETWEEN_GROUPS_S = 1.5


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
            return on_cue(situation, wording.goal(situation))
    return None


def decide(situation: Situation, reading: Reading) -> Action | ListenAgain:
    if not situation.turn and situation.is_checking_in:
        return waiting.after_check_in(situation)
    if (since_s := waiting.hold_since_s(situation, reading)) is not None:
        return waiting.on_hold(situation, since_s)
    if not situation.turn and situation.last_line:
        return waiting.without_reply(situation)
    if keys := keypad.for_goal(situation, reading):
        return keys
    if in_groups := reading.kind in ("confirms", "yes_no") and read_backs.may_go_on(situation):
        reading = reading.model_copy(update={"handed_over": False})
    move = answer(situation, reading)
    if isinstance(move, ListenAgain):
        has_paused = situation.agent_is_quiet and situation.context.silent_s >= _BETWEEN_GROUPS_S * in_groups
        return move if reading.handed_over or has_paused else None
    interrupts = situation.goal_kind and situation.interruption_s is not None
    if interrupts and not (isinstance(move, Direction) and reading.handed_over):
        return on_cue(situation, wording.goal(situation))
    if isinstance(move, NoAnswer):
        return recovery.admit(situation, reading)
    if not move:
        return _go_on(situation, reading)
    if move.goal is None and recovery.is_going_round(situation, move):
        return recovery.give_up(situation, reading, move)
    return when_due(situation, reading, _owning_doubt(situation, reading, move))


def needs_second_look(situation: Situation, reading: Reading, action: Action) -> bool:
    """Whether a slip of STT may be why the caller is lost, starts over, or says goodbye unprompted."""
    if not isinstance(action, Direction) or not (reading.handed_over or situation.agent_is_quiet):
        return False
    leaves = action.goal is not None and situation.goal_kind == "farewell"
    starts_over = action.purpose == "repeat" and reading.kind == "opens" and not situation.was_transferred
    return bool(situation.turn) and (
        is_doubtful(action) or starts_over or (leaves and reading.kind != "anything_else")
    )


def is_doubtful(action: Action) -> bool:
    return isinstance(action, Direction) and bool(action.unanswered or action.guessed_at)


def _owning_doubt(situation: Situation, reading: Reading, move: Direction) -> Direction:
    """An answer that may be to another question goes on record as a guess, which cannot fail the agent."""
    was_guessed = any(
        instruction.guessed_at and instruction.facts == move.facts for instruction in situation.detours[:1]
    )
    keeps_missing = bool(move.facts) and (was_guessed or recovery.times_given(situation, move) > 1)
    repeats = not move.facts and move.goal is None and recovery.times_given(situation, move) > 0
    was_refused = repeats and (situation.is_asked_again or reading.kind == "offers")
    is_suspect = (keeps_missing or was_refused) and not recovery.is_plainly_wanted(situation, move)
    by_place = reading.first_option != "either"  # An agent may want the option's own words.
    in_doubt = not reading.sure or is_suspect or by_place
    return move.model_copy(update={"guessed_at": situation.question}) if in_doubt else move


def _go_on(situation: Situation, reading: Reading) -> Action:
    """The turn needs no answer."""
    if line := recovery.unheard(situation, reading):
        return when_due(situation, reading, line)
    if not situation.goal:
        # After a plain statement, the agent may still be at work on the caller's last request.
        is_over = reading.handed_over or reading.kind == "goodbye"
        return waiting.finish(situation, waiting.LAST_QUIET_S if is_over else waiting.UNSURE_QUIET_S)
    if situation.goal.press:
        return keypad.entry_missing(situation)
    closes = situation.goal_kind == "farewell"
    if reading.kind == "digresses" and not closes:
        line = wording.goal(situation, situation.stock.steer_back, purpose="steer_back")
    else:
        line = wording.goal(situation, situation.stock.hello * (situation.was_transferred and not closes))
    return when_due(situation, reading, _owning_doubt(situation, reading, line))
