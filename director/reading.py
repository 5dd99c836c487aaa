"""What a reader makes of the agent's turn. The policy decides from this, whichever reader gave it."""

from typing import Protocol

from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Value
from steerableplex.director.language import Language
from steerableplex.director.situation import Situation
from steerableplex.services.classifiers.dialogue_model import Part, Polarity, TurnKind


class Reading(Value):
    kind: TurnKind = "informs"
    handed_over: bool = False
    """The turn ends on a whole question or request, so the agent now waits."""
    facts: list[str] = []
    """The names of those that it asks for, offers a value of, or reads back."""
    part: Part = "whole"
    polarity: Polarity = "same"
    """How its question stands to a yes-or-no fact."""
    first_option: Polarity = "either"
    """How the first option of an either-or question does."""
    reply: int | None = None
    """The index of the scenario's `replies` entry that describes it."""
    goal_answers: bool = False
    """The open goal's line answers it."""
    earlier_line: str = ""
    """An earlier line of the caller's that answers it."""
    key: str = ""
    """In a keypad menu, the key of the entry that the caller wants."""
    answer: str = ""
    """An instruction that answers it from the persona. Only an LLM gives one."""
    evidence: str = ""
    """The caller's words that carried out an open goal without exact words. Only an LLM gives them."""
    sure: bool = True
    """False if the turn may well be a question other than the one that this describes."""
    heard_again: str | None = None
    """A second transcript of the turn, once the policy has asked for one."""

    def asks(self, situation: Situation) -> bool:
        """Whether the turn holds a question, at its end or before."""
        is_request = self.kind in ("asks", "spell", "key_in", "yes_no")  # STT often drops the question mark.
        return self.handed_over or "?" in situation.turn_text or (is_request and self.sure)


class Reader(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def prompt(self) -> str: ...

    @property
    def judges_goals(self) -> bool:
        """Whether it can tell that a goal without exact words was carried out."""

    async def prepare(self, scenario: Scenario) -> Language:
        """Get ready for its language. Only the first time takes long. Raises `ModelError` if it cannot."""

    async def read(self, situation: Situation) -> Reading:
        """Raises `ModelError` if no reading could be had."""

    async def close(self) -> None: ...
