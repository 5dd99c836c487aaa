"""A call's context, read the way that a director needs it. Nothing is remembered between polls."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from steerableplex.events import Instructed
from steerableplex.internal import Context
from steerableplex.scenario import Goal
from steerableplex.speech import Direction, Utterance
from steerableplex.turns import caller_lines, last_whole_line, reply_to, text_of
from steerableplex.words import contains, likeness, numbers, words

_SAME_LINE = 0.85
_SHORTEST_QUOTE_WORDS = 3


@dataclass(frozen=True)
class Situation:
    context: Context

    @property
    def goal_index(self) -> int:
        return len(self.context.done)

    @property
    def goal(self) -> Goal | None:
        """The open goal."""
        goals = self.context.scenario.goals
        return goals[self.goal_index] if self.goal_index < len(goals) else None

    @cached_property
    def last_line(self) -> Utterance | None:
        return last_whole_line(self.context.dialogue)

    @cached_property
    def reply(self) -> list[Utterance]:
        return reply_to(self.last_line, self.context.dialogue)

    @cached_property
    def instructions(self) -> dict[int | None, Instructed]:
        return {instruction.id: instruction for instruction in self.context.instructions}

    @property
    def pending(self) -> Instructed | None:
        return self.instructions.get(self.context.pending)

    @property
    def last_instruction(self) -> Instructed | None:
        return self.instructions.get(self.last_line.instruction_id) if self.last_line else None

    @cached_property
    def tries(self) -> list[Instructed]:
        """The instructions for the open goal that went to the actor."""
        return [
            instruction
            for instruction in self.context.instructions
            if instruction.goal == self.goal_index and instruction.status in ("performed", "dropped")
        ]

    @cached_property
    def lines_for_goal(self) -> list[Utterance]:
        """What the caller has said in full since the last goal was done, and since this one's first try."""
        since_s = self.context.done[-1].at_s if self.context.done else 0.0
        tried = {instruction.id for instruction in self.tries}
        return [
            line
            for line in caller_lines(self.context.dialogue)
            if line.final and not line.cut_off and (line.start_s >= since_s or line.instruction_id in tried)
        ]

    @cached_property
    def detours(self) -> list[Instructed]:
        """The instructions performed since the last one that moved the scenario on, latest first."""
        performed = (i for i in reversed(self.context.instructions) if i.status == "performed")
        ours = (i for i in performed if i.purpose not in ("person", "provocation"))
        return list(takewhile(lambda instruction: instruction.goal is None, ours))

    @cached_property
    def unanswered_lines(self) -> int:
        """How many lines in a row the agent has let pass."""
        dialogue = self.context.dialogue
        whole = (line for line in reversed(caller_lines(dialogue)) if not line.cut_off)
        return len(list(takewhile(lambda line: not reply_to(line, dialogue), whole)))

    def has_lined_up(self, direction: Direction) -> bool:
        """An answer is worded when it is posted, so it no longer counts if the question went on."""
        pending = self.pending
        if not pending or pending.model_dump(include=set(Direction.model_fields)) != direction.model_dump():
            return False
        return not (pending.purpose == "answer" and self.reply and pending.at_s < self.reply[-1].end_s)

    def is_evidence(self, quote: str) -> bool:
        """Whether the caller said this for the open goal. Two words prove nothing, unless they are all."""
        if len(words(quote)) < _SHORTEST_QUOTE_WORDS:
            return any(words(line.text) == words(quote) != [] for line in self.lines_for_goal)
        return contains(text_of(self.lines_for_goal), quote)

    def spoken_exactly(self) -> str:
        """The played words that are the open goal's `say` line, if there are any."""
        if not (self.goal and self.goal.say and self.tries):
            return ""
        # A duplex actor may pause within a line, and may stray from its words.
        for instruction in self.tries:
            said = text_of([line for line in self.lines_for_goal if line.instruction_id == instruction.id])
            if likeness(said, self.goal.say).score >= _SAME_LINE and set(numbers(self.goal.say)) <= set(
                numbers(said)
            ):
                return said
        return ""
