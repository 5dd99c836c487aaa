"""What a policy decides. It picks a move from a fixed menu, and code builds the instruction."""

from typing import Literal, Protocol

from steerableplex.director.situation import Situation
from steerableplex.internal import End
from steerableplex.speech import Direction, Value

Move = Literal["wait", "next_goal", "steer_back", "repeat", "give_facts", "answer", "end"]


class Decision(Value):
    move: Move
    evidence: str = ""
    """The caller's words that carried out the open goal, if it is done."""
    facts: list[str] = []
    answer: str = ""
    """For `answer`, the instruction."""


class Policy(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def prompt(self) -> str: ...

    @property
    def judges_goals(self) -> bool:
        """Whether it can tell that a goal without exact words was carried out."""

    async def decide(self, situation: Situation) -> Decision:
        """Raises `ModelError` if no decision could be had."""

    def unscripted(self, situation: Situation) -> Direction | End | None:
        """What to do in a call without goals."""

    async def close(self) -> None: ...
