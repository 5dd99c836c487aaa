"""When a call is off its track: a line was missed, a question has no answer, or the call goes round."""

from collections import Counter

from steerableplex.core.internal_api import End
from steerableplex.core.speech import MAX_LINE_CHARACTERS, Direction, Unanswered
from steerableplex.director import wording
from steerableplex.director.moves import Action, keypad, waiting
from steerableplex.director.moves.timing import when_due
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation

HESITATION_S = 1.2
MAX_SAME_ANSWERS = 3
MAX_REPEATS = 2

_SAME_QUESTION = 0.8
_MOST_UNSURE = 2


def unheard(situation: Situation, reading: Reading) -> Direction | None:
    """A line that this agent missed: it talked over it, had not begun to listen, or has just taken over."""
    last, instruction = situation.last_line, situation.last_instruction
    repeats = Counter(
        instruction.say for _, instruction in situation.spoken if instruction.purpose == "repeat"
    )
    if (
        last
        and instruction
        and instruction.goal is None
        and situation.talked_over(last)
        and reading.kind != "goodbye"
    ):
        return wording.again(situation) if repeats[instruction.say] < MAX_REPEATS else None
    kinds = {line: situation.language.kind_of(line) for line in situation.own_lines}
    said = [line for line, kind in kinds.items() if kind != "greeting"]
    if reading.kind not in ("opens", "greets") or situation.tries or not said or "farewell" in kinds.values():
        return None
    request = next((line for line in said[::-1] if kinds[line] == "request"), said[0])
    greeted_s = next(said.start_s for said in situation.context.dialogue if said.speaker == "agent")
    goals_spoken_s = [line.start_s for line, instruction in situation.spoken if instruction.goal is not None]
    was_deaf = situation.goal_index == 1 and max(goals_spoken_s, default=greeted_s) < greeted_s
    if situation.was_transferred:
        line, is_wanted = f"{situation.stock.hello} {request}", situation.goal_kind != "request"
    else:
        line, is_wanted = request, reading.kind == "opens" and situation.goal_kind in (None, "farewell")
    return wording.say("repeat", line) if (was_deaf or is_wanted) and not repeats[line] else None


def admit(situation: Situation, reading: Reading, refused: str | None = None) -> Action:
    """The scenario has no answer, or only one that was refused. The caller says so, and then goes on."""
    if situation.goal and situation.goal.press:
        return keypad.entry_missing(situation)
    if situation.goal_kind == "changes":
        return when_due(situation, reading, wording.goal(situation))
    if not situation.goal and not reading.handed_over:
        return waiting.finish(situation, waiting.UNSURE_QUIET_S)
    is_menu = reading.kind == "menu"
    question = situation.turn_text[-MAX_LINE_CHARACTERS:] if is_menu else situation.question
    if not situation.spoken and situation.goal_kind == "request" and not is_menu:
        # Many a greeting asks for the caller's business in words of its own trade.
        return when_due(situation, reading, wording.goal(situation, guessed_at=question))
    unanswered = Unanswered(question=question, menu=is_menu, refused=refused)
    before = [instruction.unanswered.question for instruction in situation.detours if instruction.unanswered]
    insists = any(situation.language.likeness(question, asked) >= _SAME_QUESTION for asked in before)
    has_more = situation.goal_kind not in (None, "farewell")
    if not insists and len(before) < (1 if has_more else _MOST_UNSURE):
        unsure = wording.say("unsure", situation.stock.not_sure, unanswered=unanswered)
        return when_due(situation, reading, unsure, HESITATION_S)
    return _move_on(situation, reading, situation.stock.do_not_know, unanswered)


def times_given(situation: Situation, move: Direction) -> int:
    """How often the caller has given these facts since its last goal, or has just said this line."""
    if move.facts:
        return sum(instruction.facts == move.facts for instruction in situation.detours)
    said = [(instruction.say, instruction.keys) == (move.say, move.keys) for instruction in situation.detours]
    return [*said, False].index(False)


def is_going_round(situation: Situation, move: Direction) -> bool:
    times = times_given(situation, move)
    if move.purpose == "repeat" and times == len(situation.detours):
        return times >= MAX_REPEATS
    is_stock = not move.facts and move.purpose != "repeat"  # Several questions may each get a yes.
    return times >= MAX_SAME_ANSWERS * (1 + is_stock)


def is_plainly_wanted(situation: Situation, move: Direction) -> bool:
    """Whether the caller cannot have mistaken what the agent's turn called for."""
    language = situation.language
    if move.corrects:
        return all(language.values(value) for value in move.corrects)
    named = (language.contains(situation.turn_text, situation.phrases.label(key)) for key in move.facts)
    return move.purpose == "repeat" or (bool(move.facts) and all(named))


def give_up(situation: Situation, reading: Reading, move: Direction) -> Action:
    context = situation.context
    if not is_plainly_wanted(situation, move):
        return admit(situation, reading, move.say or move.keys)
    checks_outcome = any(check.checks_outcome for check in context.scenario.expect)
    if move.purpose == "repeat" and checks_outcome and not (situation.goal and situation.goal.press):
        return _move_on(situation, reading, situation.stock.never_mind)
    if context.silent_s < waiting.LAST_QUIET_S:
        return None
    reason = f'It did not take the caller\'s answer, however often it came: "{situation.question[-600:]}"'
    return End(cause="agent_stuck", reason=reason, state=context.state)


def _move_on(
    situation: Situation, reading: Reading, lead_in: str, unanswered: Unanswered | None = None
) -> Action:
    if not situation.goal:
        return waiting.finish(situation, waiting.LAST_QUIET_S)
    return when_due(situation, reading, wording.goal(situation, lead_in, unanswered=unanswered))
