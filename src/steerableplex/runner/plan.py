"""The calls that one run is to make."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field

from steerableplex.actor.interface import Actor
from steerableplex.core.agents import TEXT_PROTOCOLS, Agent, TextAgent
from steerableplex.core.errors import InputError, SettingError
from steerableplex.core.private import identity
from steerableplex.core.scenario.matrix import expanded
from steerableplex.core.scenario.model import Scenario
from steerableplex.director.service import Director
from steerableplex.server.registry import new_seed

_RANGES = {"seed": (0, 2**31 - 1), "repeat": (1, 100_000), "retries": (0, 10), "min_pass_rate": (0, 1)}


@dataclass(frozen=True)
class Plan:
    scenarios: Sequence[Scenario]
    """One with a matrix is replaced by its variants."""
    agent: Agent | TextAgent
    seed: int = field(default_factory=new_seed)
    _: KW_ONLY
    repeat: int = 1
    retries: int = 2
    resume: bool = False
    min_pass_rate: float = 1.0
    sources: Sequence[str] = ()
    """The files and folders that the scenarios came from."""
    actor: Actor | None = None
    """In place of the one that the settings name, as for a replay."""
    director: Callable[[], Director] | None = None
    """Likewise."""
    billing_notice: str | None = None
    """In place of the usual one, for a plan that is one step of a search. "" says nothing."""

    def __post_init__(self) -> None:
        if not self.scenarios:
            raise InputError("Give at least one scenario.")
        object.__setattr__(self, "scenarios", expanded(self.scenarios))
        if not isinstance(self.agent, Agent | TextAgent):
            raise InputError('Give the agent as Agent("ws://…") or TextAgent(function).')
        if self.actor and self.agent.protocol in TEXT_PROTOCOLS:
            raise InputError("A replay plays audio, and a text call has none. Run the scenario itself.")
        for setting, (least, most) in _RANGES.items():
            if not least <= (value := getattr(self, setting)) <= most:
                raise SettingError(setting, f"is {value}. Give {least} to {most}.")

    def digest(self, models: str) -> str:
        """Tells whether a stored run is of this plan. `models` is whatever else makes two runs unlike."""
        described = [[identity(scenario) for scenario in self.scenarios], self.agent.identity, models]
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()[:16]
