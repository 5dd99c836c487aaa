"""`sweep`: calls at one value after another, until it is known where the agent stops passing."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from steerableplex.authoring.search.axis import Range
from steerableplex.authoring.search.boundary import Boundary, Probe
from steerableplex.authoring.search.calls import SEEDS, Calls, require_within
from steerableplex.authoring.search.levels import Levels, substance
from steerableplex.authoring.search.sweep_result import SweepResult
from steerableplex.core.agents import TEXT_PROTOCOLS, Agent, TextAgent
from steerableplex.core.errors import SettingError
from steerableplex.core.scenario.files import StrPath
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.scenario.variables import Values
from steerableplex.server.registry import new_seed
from steerableplex.simulator import Simulator


def sweep(
    simulator: Simulator,
    scenario: Scenario | StrPath,
    agent: Agent | TextAgent,
    vary: str,
    *,
    budget: int = 12,
    step: float | None = None,
    require: float | None = None,
    variables: Values | None = None,
    keys: Mapping[str, object] | None = None,
    seed: int | None = None,
    on_call: Callable[[SweepResult], object] = lambda so_far: None,
) -> SweepResult:
    """Find where the agent stops passing, in at most `budget` calls. `vary` is such as "snr_db=30..0".

    `keys` of the caller or the line are set for every call. `on_call` gets what is known after each.
    """
    require_within("budget", budget, 1)
    require_within("seed", seed := new_seed() if seed is None else seed, 0, SEEDS - 1)
    source = scenario if isinstance(scenario, Scenario) else Path(scenario)
    levels = Levels(source, Range.parse(vary), variables or {}, keys or {})
    _require_effect(levels, in_text=agent.protocol in TEXT_PROTOCOLS)
    values = levels.range.values(levels.is_whole, step, require)
    scenarios = [levels.at(value) for value in values]

    calls = Calls(simulator, agent, budget, [str(source.resolve())] if isinstance(source, Path) else [])
    required = None if require is None else values.index(Decimal(str(require)))
    found = SweepResult(levels.range.name, values, Boundary(len(values), budget, required))
    while (level := found.boundary.next_level) is not None:
        call = calls.make(scenarios[level], seed + len(calls.made))
        probe = Probe(level, call.outcome, call.will_recur, call.said_forbidden)
        found = replace(found, boundary=found.boundary.after(probe), calls=(*found.calls, call))
        on_call(found)
    return found


def _require_effect(levels: Levels, in_text: bool) -> None:
    """Otherwise the agent would seem to pass at every value."""
    name, easy, hard = levels.range.name, levels.at(levels.range.easy), levels.at(levels.range.hard)
    if substance(easy, False) == substance(hard, False):
        raise SettingError("vary", f'names "{name}", which changes nothing in the call. Use it in a value.')
    if in_text and substance(easy, True) == substance(hard, True):
        raise SettingError("vary", f'names "{name}", which needs audio. Call the agent by voice.')
