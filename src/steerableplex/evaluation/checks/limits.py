"""Limits on the timing of a call. `timing.py` puts each to the metrics."""

import re
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from steerableplex.core.language import is_built_in, name_of
from steerableplex.core.scenario.check import Proof
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.checks.built_in import BuiltInCheck

if TYPE_CHECKING:
    from steerableplex.evaluation.checks.context import CheckContext

Milliseconds = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(gt=0, le=1)]
Statistic = Annotated[
    Literal["max", "p95", "median"] | None,
    Field(description="Which figure of the call's turns is held to the limit. The default is max."),
]


class Limit(BuiltInCheck):
    needs_audio = True
    proves_fault: ClassVar[Proof] = "if_on_time"

    async def assess(self, call: "CheckContext") -> Assessment:
        from steerableplex.core.events import Late
        from steerableplex.evaluation.checks.timing import limit

        held = limit(self, call.stored.timeline, call.stored.metrics, call.log.of_type(Late))
        if held.passed is False and not is_built_in(language := call.stored.language):
            doubt = f"But {name_of(language)} is not built in, so a hold or a goodbye may account for that."
            return Assessment(None, f"{held.reason} {doubt}", held.at_s)
        return held


class MaxResponseMs(Limit):
    max_response_ms: Milliseconds
    """The longest time from the end of the caller's turn to the agent's response."""
    statistic: Statistic = None

    proves_fault = "if_on_time_and_clear"


class MaxDeadAirMs(Limit):
    max_dead_air_ms: Milliseconds
    """The longest silence while it is the agent's turn."""

    proves_fault = "if_on_time_and_clear"


class MaxYieldMs(Limit):
    max_yield_ms: Milliseconds
    """The longest time that the agent may talk on after a barge-in."""
    statistic: Statistic = None


class MinResponseRate(Limit):
    min_response_rate: Share
    """The least share of the caller's turns that the agent must answer."""

    proves_fault = "if_on_time_and_clear"


class MinYieldRate(Limit):
    min_yield_rate: Share
    """The least share of barge-ins at which the agent must stop talking."""


class MinSelectivity(Limit):
    min_selectivity: Share
    """The least share of backchannels, tics and asides that the agent must ignore."""


class MaxAgentInterruptions(Limit):
    max_agent_interruptions: int = Field(ge=0)
    """How many times in the call the agent may interrupt the caller."""

    @field_validator("max_agent_interruptions", mode="before")
    @classmethod
    def _is_no_rate(cls, count: Any) -> Any:
        if re.fullmatch(r"\d*\.\d*[1-9]\d*", str(count)):
            raise ValueError(
                "it is now a count for the whole call, and was a rate. Give a whole number, or write "
                f'"max_agent_interruption_rate: {count}"'
            )
        return count


class MaxAgentInterruptionRate(Limit):
    max_agent_interruption_rate: float = Field(ge=0)
    """How often the agent may interrupt, for each turn of the caller's."""
