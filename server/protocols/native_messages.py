"""The JSON messages of the `native` protocol. Its audio is binary: 16-bit little-endian mono."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from steerableplex.core.audio.frames import HIGHEST_RATE, LOWEST_RATE, SAMPLE_RATE
from steerableplex.core.scenario.model import Name, Scenario
from steerableplex.core.speech import Sampling, Value


class Choice(Value):
    """The scenario that a client asks a server for: a whole one, or the name of one of the server's."""

    scenario: Annotated[
        Annotated[Scenario, Tag("inline")] | Annotated[Name, Tag("name")],
        Discriminator(lambda value: "name" if isinstance(value, str) else "inline"),
    ]
    voice: Name | None = None
    seed: int | None = Field(default=None, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _has_goals(self) -> Self:
        if isinstance(self.scenario, Scenario) and not self.scenario.goals:
            raise ValueError("the scenario has no goals")
        return self


class DialIn(Choice):
    """The first message of an agent that dials us."""

    type: Literal["start"]
    sample_rate: int = Field(default=SAMPLE_RATE, ge=LOWEST_RATE, le=HIGHEST_RATE)
    sampling: Sampling = Sampling()
    lockstep: bool = False


class Opening(Value):
    """Our first message: `start` when we dial, and `started` when we answer."""

    type: Literal["start", "started"]
    call_id: str
    scenario: str
    sample_rate: int
    lockstep: bool
    seed: int
    parameters: dict[str, str] | None = None
