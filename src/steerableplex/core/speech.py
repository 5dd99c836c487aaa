"""What was said on a call, and what the caller is told to say."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

MAX_LINE_CHARACTERS = 1000
CARRY_ON = "Say what this caller would say next."
"""The instruction that steers nothing."""
CLOSING_PHRASE = "The conversation is over."

Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_LINE_CHARACTERS)]
Speaker = Literal["caller", "agent"]
Purpose = Literal[
    "goal",
    "steer_back",
    "facts",
    "answer",
    "confirm",
    "correct",
    "repeat",
    "check_in",
    "unsure",
    "person",
    "provocation",
]
Keys = Annotated[str, StringConstraints(pattern=r"^[0-9*#A-D]{1,40}$")]


class Value(BaseModel):
    """An immutable value that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Utterance(Value):
    """A stretch of one speaker's speech. Later versions replace earlier ones until one is `final`."""

    speaker: Speaker
    text: str
    start_s: float
    end_s: float
    final: bool = True
    cut_off: bool = False
    """The caller stopped early; `text` holds only the words that were played."""
    instruction_id: int | None = None


class Trigger(Value):
    """When the call hands an instruction to the actor."""

    when: Literal["now", "turn_end", "into_turn"] = "turn_end"
    seconds: float = Field(default=0.0, ge=0, le=600)
    """For `into_turn`, the time into the agent's turn. For `turn_end`, the least silence that ends it."""


class Unanswered(Value):
    """Something that the agent wanted, and that the scenario has no answer to."""

    question: Line
    menu: bool = False
    refused: Line | None = None
    """What the caller answered again and again, if it had any answer."""


class Direction(Value):
    """What the caller should do, and when."""

    text: Line
    say: Line | None = None
    """The exact words, if they are fixed."""
    trigger: Trigger = Trigger()
    purpose: Purpose = "goal"
    goal: int | None = Field(default=None, ge=0)
    """The index of the goal that this carries out."""
    keys: Keys | None = None
    """Keys to press, in place of speech."""
    facts: list[str] = Field(default=[], max_length=100)
    """The names of the facts that it gives."""
    corrects: list[Line] = Field(default=[], max_length=100)
    """The right form of each value that the agent got wrong, or may have."""
    unanswered: Unanswered | None = None
    """What the caller admits that it cannot answer."""
    guessed_at: Line | None = None
    """The agent's question, if the director is not sure that this answers it."""
    stance: Literal["accepts", "refuses", "will_hold"] | None = None
    """What it makes of the agent's offer, or of its request to hold."""


class Instruction(Direction):
    """A direction that a call has accepted."""

    id: int


class Sampling(Value):
    """How the duplex actor samples. The defaults are the paper's; a temperature of 0 is greedy."""

    text_temperature: float = Field(default=0.7, ge=0, le=5)
    text_top_k: int = Field(default=25, ge=1, le=2048)
    audio_temperature: float = Field(default=0.8, ge=0, le=5)
    audio_top_k: int = Field(default=250, ge=1, le=2048)
