"""A call's context, read the way that a director needs it. Nothing is remembered between polls."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from steerableplex.core.events import TEXT, Instructed
from steerableplex.core.internal_api import Context
from steerableplex.core.scenario.model import Goal
from steerableplex.core.speech import MAX_LINE_CHARACTERS, Direction, Utterance
from steerableplex.core.text.phrasing import Phrasebook, Stock
from steerableplex.core.text.words import numbers, sentences
from steerableplex.core.turns import caller_lines, last_whole_line, reply_to, text_of
from steerableplex.director.language import Language, built_in
from steerableplex.services.classifiers.dialogue_model import LineKind

LONGEST_PAUSE_S = 4.0
"""After a longer silence the agent starts a new turn, as it does when it comes back from a hold."""

_SAME_LINE = 0.85
_SHORTEST_QUOTE_WORDS = 3
_SHORTEST_QUESTION_WORDS = 4
_PAUSE_MARGIN_S = 0.6
_BACKCHANNEL_S = 0.7
_REACTION_S = 1.2
"""Speech that starts this soon after the caller's is no answer to it."""


@dataclass(frozen=True)
class Situation:
    context: Context
    heard_as: str = ""
    """Another transcript of the turn, to take in place of the call's own."""
    prepared: Language | None = None
    """The language as the reader prepared it, which for a built-in one changes nothing."""

    @property
    def language(self) -> Language:
        return self.prepared or built_in(self.context.scenario.language)

    @property
    def phrases(self) -> Phrasebook:
        return self.language.phrases

    @property
    def stock(self) -> Stock:
        return self.phrases.stock

    @property
    def is_text(self) -> bool:
        """Nothing can be misheard, so values go as they were typed."""
        return self.context.actor == TEXT

    @property
    def goal_index(self) -> int:
        return len(self.context.done)

    @property
    def goal(self) -> Goal | None:
        """The open goal."""
        goals = self.context.scenario.goals
        return goals[self.goal_index] if self.goal_index < len(goals) else None

    @cached_property
    def goal_kind(self) -> LineKind | None:
        return (
            self.language.kind_of(self.goal.say or self.goal.do)
            if self.goal and not self.goal.press
            else None
        )

    @property
    def interruption_s(self) -> float | None:
        """How far into the agent's turn the open goal is due. A second try waits for the turn to end."""
        return self.goal.interrupt_after if self.goal and not self.tries else None

    @cached_property
    def last_line(self) -> Utterance | None:
        return last_whole_line(self.context.dialogue)

    @cached_property
    def reply(self) -> list[Utterance]:
        return reply_to(self.last_line, self.context.dialogue)

    @cached_property
    def turn(self) -> list[Utterance]:
        """The part of the reply that is still current."""
        worded = [said for said in self.reply if said.text]
        breaks = [
            at
            for at, (one, other) in enumerate(pairwise(worded), 1)
            if _pause_s(one, other) > LONGEST_PAUSE_S
        ]
        return worded[max(breaks, default=0) :]

    @cached_property
    def turn_text(self) -> str:
        return self.heard_as or text_of(self.turn)

    @cached_property
    def reply_text(self) -> str:
        return text_of(self.reply)

    @property
    def agent_is_quiet(self) -> bool:
        """Nobody is speaking, and all that was said has been transcribed."""
        return all(said.final for said in self.context.dialogue)

    @property
    def is_checking_in(self) -> bool:
        """The caller's last line asked whether anybody is there."""
        return bool(self.last_instruction and self.last_instruction.purpose == "check_in")

    @cached_property
    def was_transferred(self) -> bool:
        """Since the caller last spoke of its business."""
        spoke_s = max(
            (
                line.end_s
                for line, instruction in self.spoken
                if instruction.goal is not None or instruction.purpose == "repeat"
            ),
            default=0.0,
        )
        return any(seen.kind == "transfer" and seen.end_s > spoke_s for seen in self.context.readings)

    @cached_property
    def question(self) -> str:
        """The sentence of the turn that asks, with the one before if it is as bare as "Is that right?"."""
        said = sentences(self.turn_text)
        end = max((at for at, sentence in enumerate(said, 1) if sentence.endswith("?")), default=len(said))
        bare = bool(said) and len(said[end - 1].split()) < _SHORTEST_QUESTION_WORDS
        return " ".join(said[max(0, end - 1 - bare) : end])[-MAX_LINE_CHARACTERS:]

    @cached_property
    def is_asked_again(self) -> bool:
        """The agent asks what it asked before the caller's last line, so that line did not do."""
        if not (last := self.last_line):
            return False
        before = [said for said in self.context.dialogue if said.start_s < last.start_s]
        earlier = text_of(reply_to(last_whole_line(before), before))
        return self.language.likeness(earlier, self.question) >= _SAME_LINE

    @cached_property
    def options(self) -> str:
        """Where the turn lists its choices. A question that holds them all may follow an echo of anything."""
        asked, cues = sentences(self.question)[-1:], self.language.cues
        if not asked or not (choice := cues.alternative.search(asked[0])):
            return self.turn_text
        start = cues.interrogative.search(asked[0], 0, choice.start())
        own = asked[0][start.start() if start else 0 :]
        # "I have 10 on Monday. Does that suit, or shall I look again?"
        points_back = cues.points_back.search(own) and self.language.values(self.turn_text)
        return self.turn_text if points_back else own

    @cached_property
    def turn_ends_after_s(self) -> float:
        """A little longer than any pause that the agent has made within a turn."""
        pairs = pairwise(said for said in self.context.dialogue if said.text and not said.cut_off)
        pauses = [_pause_s(one, other) for one, other in pairs if one.speaker == other.speaker == "agent"]
        return (
            max((pause_s for pause_s in pauses if pause_s <= LONGEST_PAUSE_S), default=0.0) + _PAUSE_MARGIN_S
        )

    @cached_property
    def spoken(self) -> list[tuple[Utterance, Instructed]]:
        """The caller's whole lines, each with its instruction."""
        whole = (line for line in caller_lines(self.context.dialogue) if line.final and not line.cut_off)
        return [
            (line, instruction)
            for line in whole
            if (instruction := self.instructions.get(line.instruction_id))
        ]

    @cached_property
    def own_lines(self) -> list[str]:
        """What the caller has said of its business: the lines of its goals and replies, oldest first."""
        scenario = self.context.scenario
        replies = {reply.say for reply in scenario.replies}
        said = [
            line.text if instruction.goal is None else scenario.goals[instruction.goal].say or line.text
            for line, instruction in self.spoken
            if line.text
            and not instruction.keys
            and (instruction.goal is not None or instruction.say in replies)
        ]
        return list(dict.fromkeys(said))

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
        """The instructions spoken in full since the last one that moved the scenario on, latest first."""
        spoken = {instruction.id: instruction for _, instruction in reversed(self.spoken)}.values()
        ours = (instruction for instruction in spoken if instruction.purpose != "person")
        return list(takewhile(lambda instruction: instruction.goal is None, ours))

    @cached_property
    def unanswered_lines(self) -> int:
        """How many lines in a row the agent has let pass."""
        dialogue = self.context.dialogue
        whole = (line for line in reversed(caller_lines(dialogue)) if not line.cut_off)
        return len(list(takewhile(lambda line: not reply_to(line, dialogue), whole)))

    def is_yes_or_no(self, key: str) -> bool:
        return self.phrases.is_yes_or_no(self.context.scenario.facts[key])

    def has_said(self, value: str) -> bool:
        return any(self.language.contains(line.text, value) for line, _ in self.spoken)

    def talked_over(self, line: Utterance) -> bool | None:
        """Whether the agent spoke on through the line, and so may have missed it. None until that shows."""
        instruction = self.instructions.get(line.instruction_id)
        if not instruction or instruction.trigger.when != "turn_end" or instruction.keys:
            return False
        agent = [said for said in self.context.dialogue if said.speaker == "agent"]
        for said in agent:
            no_answer = said is agent[0] or said.start_s < line.start_s + _REACTION_S
            if line.start_s < said.start_s < line.end_s and no_answer:
                if not said.final:
                    return None
                return bool(said.text) and said.end_s > max(line.end_s, said.start_s + _BACKCHANNEL_S)
        return False

    def has_lined_up(self, direction: Direction) -> bool:
        """An answer is worded when it is posted, so it no longer counts if the question went on."""
        pending = self.pending
        if not pending or pending.model_dump(include=set(Direction.model_fields)) != direction.model_dump():
            return False
        worded = pending.purpose == "answer" and not pending.say
        return not (worded and self.reply and pending.at_s < self.reply[-1].end_s)

    def is_evidence(self, quote: str) -> bool:
        """Whether the caller said this for the open goal. Two words prove nothing, unless they are all."""
        if len(self.language.words(quote)) < _SHORTEST_QUOTE_WORDS:
            return any(
                self.language.words(line.text) == self.language.words(quote) != []
                for line in self.lines_for_goal
            )
        return self.language.contains(text_of(self.lines_for_goal), quote)

    def spoken_exactly(self) -> str | None:
        """The played words that are the open goal's line or keys. None until it shows if they got through."""
        if not (self.goal and self.goal.exact):
            return ""
        language = self.language.code
        # A duplex actor may pause within a line, and may stray from its words.
        for instruction in self.tries:
            parts = [line for line in self.lines_for_goal if line.instruction_id == instruction.id]
            said, wanted = text_of(parts), self.goal.say or ""
            is_line = (
                self.language.likeness(said, wanted) >= _SAME_LINE
                if wanted
                else bool(said and instruction.keys)
            )
            if is_line and set(numbers(wanted, language)) <= set(numbers(said, language)):
                needs_hearing = self.goal_kind != "farewell" and not self.context.closing
                lost = needs_hearing and self.talked_over(parts[0])
                if not lost:
                    return None if lost is None else said
        return ""


def _pause_s(one: Utterance, other: Utterance) -> float:
    return other.start_s - one.end_s
