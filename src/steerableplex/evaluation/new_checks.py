"""Which of the checks that the user gives go to which stored call."""

from collections.abc import Sequence

from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import Checks
from steerableplex.core.scenario.model import Scenario


def assign(given: Sequence[Checks], stored: Sequence[Scenario]) -> dict[str, Checks]:
    """By the name of a stored scenario. One that is left out keeps its checks."""
    named: dict[str, Checks] = {}
    for checks in given:
        if named.setdefault(checks.name, checks).expect != checks.expect:
            raise InputError(
                f'Two different scenarios are called "{checks.name}". Give each its own "name:".'
            )
    names = {scenario.name for scenario in stored}
    varied = {scenario.name: scenario.variant.of for scenario in stored if scenario.variant}
    # The checks of a scenario with a matrix go to the calls of each variant.
    named = {name: named[base] for name, base in varied.items() if base in named} | named
    # A recording is named after its file, and never after a scenario.
    recordings = not any(scenario.goals for scenario in stored)
    if len(named) == 1 and (given[0].for_any_call or recordings) and given[0].name not in names:
        named = dict.fromkeys(names, given[0])
    unused, unmatched = sorted(named.keys() - names - set(varied.values())), sorted(names - named.keys())
    if unused and unmatched:
        raise InputError(
            f"No stored call has the scenario {_listed(unused)}, and the calls of {_listed(unmatched)} would "
            'keep their old checks. If a scenario was renamed, give it its old "name:" to score them. '
            "If not, leave its file out."
        )
    for scenario in stored:
        if scenario.name in named:
            _require_goals(named[scenario.name], scenario)
    return {name: checks for name, checks in named.items() if name in names}


def _require_goals(checks: Checks, stored: Scenario) -> None:
    if (last := max((check.since_goal for check in checks.expect), default=0)) > len(stored.goals):
        raise InputError(
            f'{checks.path}: after_goal is {last}, but the stored call of "{stored.name}" has '
            f"{len(stored.goals)} goals. Lower it, or make the call again."
        )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
