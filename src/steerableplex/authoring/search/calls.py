"""A search's calls, made one at a time within its budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from steerableplex.core.agents import Agent, TextAgent
from steerableplex.core.errors import SettingError
from steerableplex.core.scenario.model import Scenario
from steerableplex.evaluation.result import Result
from steerableplex.runner.plan import Plan
from steerableplex.simulator import Simulator

MOST_CALLS = 1000
SEEDS = 2**31

_ERRORS_IN_A_ROW = 3


def require_within(setting: str, value: int, least: int, most: int = MOST_CALLS) -> None:
    if not least <= value <= most:
        raise SettingError(setting, f"is {value}. Give {least} to {most}.")


def is_down(outcomes: Sequence[str]) -> bool:
    """So many errors in a row are no chance: the agent, or a model of ours, cannot be reached."""
    return list(outcomes[-_ERRORS_IN_A_ROW:]) == ["error"] * _ERRORS_IN_A_ROW


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True)
class Calls:
    simulator: Simulator
    agent: Agent | TextAgent
    budget: int
    sources: Sequence[str] = ()
    made: list[Result] = field(default_factory=list)

    def make(self, scenario: Scenario, seed: int) -> Result:
        """With no retry, since whether that is worth a call is the search's to decide."""
        most = f"This search makes at most {counted(self.budget, 'call')} over {self.agent.protocol}."
        notice = "" if self.made else f"{most} Each may cost money."
        plan = Plan(
            [scenario], self.agent, seed % SEEDS, retries=0, sources=self.sources, billing_notice=notice
        )
        self.made.append(self.simulator.submit(plan)[0])
        return self.made[-1]
