"""The JSON messages of the `native` protocol. Its audio is binary: 16-bit little-endian mono."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag

from steerableplex.audio import HIGHEST_RATE, LOWEST_RATE, SAMPLE_RATE
from steerableplex.scenario import Name, Scenario
from steerableplex.speech import Sampling, Value


class DialIn(Value):
    """The first message of an agent that dials us."""

    type: Literal["start"]
    scenario: Annotated[
        Annotated[Scenario, Tag("inline")] | Annotated[Name, Tag("name")],
        Discriminator(lambda value: "name" if isinstance(value, str) else "inline"),
    ]
    sample_rate: int = Field(default=SAMPLE_RATE, ge=LOWEST_RATE, le=HIGHEST_RATE)
    seed: int | None = Field(default=None, ge=0, lt=2**31)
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
