"""A stored call's scenario, made whole again from its file, so that it can be called anew."""

from collections.abc import Sequence
from pathlib import Path

from steerableplex.core.call_folder import read_log
from steerableplex.core.errors import InputError
from steerableplex.core.private import is_sealed, sealed
from steerableplex.core.redaction import HIDDEN
from steerableplex.core.scenario.files import load_each
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.scenario.variables import Values


def stored_scenario(
    folder: Path,
    scenarios: Sequence[Scenario] = (),
    variables: Values | None = None,
    command: str = "run FILE --replay {folder}",
) -> Scenario:
    """The secrets that the folder lacks come from the files that the call was made from.

    If `scenarios` are given, they and the checks come from the one that has the call's name. `command` is
    how the user would give them.
    """
    start = read_log(folder).start
    stored, problems = start.scenario, list[str]()
    if scenarios:
        if not (named := [each for each in scenarios if _is_of(stored, each)]):
            raise InputError(f'{folder} is a call of "{stored.name}", and no scenario given has that name.')
        stored, current = stored.model_copy(update={"expect": named[0].expect}), named
    else:
        sources = start.trial.sources if start.trial else ()
        current, problems = load_each([Path(source) for source in sources], variables)
    whole = _with_parameters(_with_addresses(stored, current), current)
    if lacking := _lacking(whole):
        cause = "cannot be read" if problems else "has changed"
        typed = command.format(folder=folder)
        advice = f'Name the file of the scenario "{stored.name}" too: steerableplex {typed}'
        first = f"{folder}: {lacking} is not stored, and the file that had it {cause}."
        raise InputError("\n".join([first, *problems[:5]]) if problems else f"{first} {advice}")
    if (last := max((check.since_goal for check in whole.expect), default=0)) > len(whole.goals):
        raise InputError(
            f"{folder}: a check has after_goal {last}, and the call had {len(whole.goals)} goals."
        )
    return whole


def _is_of(stored: Scenario, current: Scenario) -> bool:
    """The file may have lost its matrix since the call."""
    return current.name in (stored.name, stored.variant and stored.variant.of)


def _with_addresses(stored: Scenario, current: Sequence[Scenario]) -> Scenario:
    whole = {
        hidden.secret_address: check.secret_address
        for scenario in current
        for hidden, check in zip(sealed(scenario).expect, scenario.expect, strict=True)
        if check.secret_address
    }
    expect = [
        check.with_address(whole[check.secret_address]) if check.secret_address in whole else check
        for check in stored.expect
    ]
    return stored.model_copy(update={"expect": expect})


def _with_parameters(stored: Scenario, current: Sequence[Scenario]) -> Scenario:
    own = next((each.parameters for each in current if _is_of(stored, each)), {})
    parameters = {
        name: own.get(name, value) if value == HIDDEN else value for name, value in stored.parameters.items()
    }
    return stored.model_copy(update={"parameters": parameters})


def _lacking(scenario: Scenario) -> str:
    if any(is_sealed(check.secret_address or "") for check in scenario.expect):
        return 'a "verify" address'
    return next(
        (f'the parameter "{name}"' for name, value in scenario.parameters.items() if value == HIDDEN), ""
    )
