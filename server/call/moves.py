"""What a person can have the caller do. Only a free instruction needs a model."""

from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from steerableplex.actor.wording import quoted_words
from steerableplex.core.call_log import CallLog
from steerableplex.core.errors import InputError
from steerableplex.core.events import Started
from steerableplex.core.scenario.model import Name, Scenario
from steerableplex.core.speech import MAX_LINE_CHARACTERS, Direction, Keys, Line, Trigger, Value
from steerableplex.core.text.phrasing import phrasebook
from steerableplex.core.turns import last_whole_line
from steerableplex.core.validation import suggest


class Typed(Value):
    """A person's instruction."""

    say: Line | None = Field(default=None, description="The exact words.")
    fact: Name | None = Field(default=None, description="The name of one of the scenario's facts, to give.")
    keys: Keys | None = Field(default=None, description="DTMF keys to press.")
    move: Literal["next_goal", "repeat"] | None = Field(
        default=None, description="Carry out the open goal, or say the last line again."
    )
    text: Line | None = Field(
        default=None, description="An instruction for an LLM to word. Beside `say`, only a label for the log."
    )
    trigger: Trigger = Trigger()

    @model_validator(mode="after")
    def _asks_for_one_thing(self) -> Self:
        if sum(map(bool, (self.say or self.text, self.fact, self.keys, self.move))) != 1:
            raise ValueError('give one of "say", "fact", "keys", "move" and "text"')
        return self


def takes_free_instructions(start: Started) -> bool:
    """Whether an LLM words them, or the actor reads them itself."""
    return "wording" in start.models or start.models.get("steering") == "splice"


def direction_of(typed: Typed, log: CallLog) -> Direction:
    return _move(typed, log).model_copy(update={"purpose": "person", "trigger": typed.trigger})


def _move(typed: Typed, log: CallLog) -> Direction:
    if typed.fact:
        return _fact(typed.fact, log.start.scenario)
    if typed.keys:
        return _press(typed.keys)
    if typed.move:
        return _next_goal(log) if typed.move == "next_goal" else _repeat(log)
    text = typed.text or typed.say or ""
    say = typed.say or quoted_words(text)
    if not say and not takes_free_instructions(log.start):
        raise InputError('There is no LLM to word an instruction. Give the exact words in "say", or a move.')
    return Direction(text=text, say=say)


def _press(keys: str) -> Direction:
    return Direction(text=f"Press {keys}.", keys=keys)


def _fact(name: str, scenario: Scenario) -> Direction:
    if name not in scenario.facts:
        raise InputError(f'The scenario has no fact "{name}". {suggest(name, scenario.facts)}')
    phrases, value = phrasebook(scenario.language), scenario.facts[name]
    if (truth := phrases.truth(value)) is None:
        line = phrases.fact(name, value)
    else:
        line = (phrases.stock.yes if truth else phrases.stock.no) or value
    return Direction(text=line, say=line, facts=[name])


def _next_goal(log: CallLog) -> Direction:
    goals, index = log.start.scenario.goals, len(log.done)
    if index == len(goals):
        raise InputError("The caller has no goal left.")
    goal = goals[index]
    try:
        return Direction(
            text=goal.do, say=goal.say, keys=goal.press and goal.press.replace(" ", ""), goal=index
        )
    except ValidationError:
        raise InputError(f'The next goal is the menu entry "{goal.press}". Press its key.') from None


def _repeat(log: CallLog) -> Direction:
    last = last_whole_line(log.recent().dialogue)
    if not last or not last.text:
        raise InputError("The caller has said nothing yet.")
    instruction = log.instructions.get(last.instruction_id or 0)
    if instruction and instruction.keys:
        return _press(instruction.keys)
    line = ((instruction and instruction.say) or last.text)[:MAX_LINE_CHARACTERS]
    return Direction(text=line, say=line)
