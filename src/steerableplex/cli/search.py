"""`sweep` and `shrink`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from cyclopts import Parameter

from steerableplex.cli.options import (
    AgentFlags,
    AsJson,
    LineFlags,
    Lines,
    ModelFlags,
    ScenarioPath,
    Seed,
    VariableFlags,
)
from steerableplex.core.errors import InputError, SteerablePlexError
from steerableplex.core.scenario.model import BACKGROUNDS

if TYPE_CHECKING:
    from steerableplex.core.agents import Agent

T = TypeVar("T")


def sweep(
    scenario: ScenarioPath,
    /,
    *,
    vary: str,
    budget: int = 12,
    step: float | None = None,
    require: Annotated[float | None, Parameter(allow_leading_hyphen=True)] = None,
    keys: Annotated[Lines, Parameter(name="--set", show_default=False)] = [],  # noqa: B006
    out: Path = Path("runs"),
    plot: Path | None = None,
    seed: Seed | None = None,
    as_json: AsJson = False,
    agent_flags: AgentFlags = AgentFlags(),
    variables: VariableFlags = VariableFlags(),
    line: LineFlags = LineFlags(),
    models: ModelFlags = ModelFlags(),
) -> int:
    """Find the value at which an agent stops passing a scenario.

    Parameters
    ----------
    scenario
        A file with one scenario.
    vary
        A number of the caller or the line, or a variable, from its easy end to its hard one: snr_db=30..0.
    budget
        The most calls to make, repeats included.
    step
        The distance between the values that are tried. By default a round one, for up to 20 steps.
    require
        Exit 0 only if the agent passes at this value, 1 if it fails, and 3 if no call shows which.
    keys
        A key of the caller or the line for every call, "KEY=VALUE", such as one of a matrix. Repeat for more.
    out
        Where the call folders go.
    plot
        The SVG file for the plot. By default a new one in --out.
    seed
        The first call's seed. By default a random one, which each result records.
    as_json
        Print JSON.
    """
    from steerableplex.authoring.search import sweeping
    from steerableplex.authoring.search.sweep_result import SweepResult
    from steerableplex.cli import terminal_search
    from steerableplex.evaluation.reports.output_file import require_writable
    from steerableplex.simulator import Simulator

    agent, settings = agent_flags.chosen, models.settings()
    if plot:
        if plot.suffix.lower() != ".svg":
            raise InputError(f"--plot {plot}: the plot is SVG. Give a name that ends in .svg.")
        require_writable("--plot", plot)

    def show(found: SweepResult) -> None:
        file = plot or out / f"{found.calls[0].call_id}-sweep.svg"
        try:
            found.write_plot(file)
        finally:
            if as_json:
                print(json.dumps(found.as_json() | {"plot": str(file)}, indent=2))
            else:
                terminal_search.print_sweep(found, file)

    with (
        Simulator(out, settings, terminal_search.Notices()) as simulator,
        _keeping(terminal_search.print_probe, show) as on_call,
    ):
        found = sweeping.sweep(
            simulator,
            scenario,
            agent,
            vary,
            budget=budget,
            step=step,
            require=require,
            variables=variables.values,
            keys=_keys(keys, line),
            seed=seed,
            on_call=on_call,
        )
    show(found)
    return found.exit_code


def shrink(
    call: Path,
    /,
    *,
    budget: int = 40,
    repeat: int = 5,
    keep: list[int] | None = None,
    to: Path | None = None,
    scenario: Path | None = None,
    out: Path = Path("runs"),
    as_json: AsJson = False,
    agent_flags: AgentFlags = AgentFlags(),
    variables: VariableFlags = VariableFlags(),
    models: ModelFlags = ModelFlags(),
) -> int:
    """Cut a failed call's scenario down to what makes it fail. Exits 1 if the failure does not recur.

    Parameters
    ----------
    call
        A failed call's folder, or its id if it is in --out.
    budget
        The most calls to make, repeats included.
    repeat
        How many of them measure how often the smallest scenario fails. At most a third of the budget do.
    keep
        The number of a goal that must stay. Repeat for more.
    to
        A new file for the scenario. By default NAME-shrunk.yaml in the working folder.
    scenario
        The call's scenario file, if that has moved. It supplies the secrets that a call's folder lacks.
    out
        Where the call folders go.
    as_json
        Print JSON.
    """
    from steerableplex.authoring.search import shrinking
    from steerableplex.authoring.search.shrink_result import ShrinkResult
    from steerableplex.cli import terminal_search
    from steerableplex.evaluation.reports.output_file import require_writable
    from steerableplex.simulator import Simulator

    folder = _call_folder(call, out)
    agent, settings = _agent_of(folder, agent_flags), models.settings()
    if to and (to.exists() or to.is_symlink()):
        raise InputError(f"--to {to} exists, and is never replaced. Name a new file.")
    require_writable("--to", to or Path(), is_folder=not to)

    def show(found: ShrinkResult) -> None:
        file = found.write(to) if found.scenario else None
        if as_json:
            print(json.dumps({"file": file and str(file)} | found.as_json(), indent=2))
        else:
            terminal_search.print_shrink(found, file)

    with (
        Simulator(out, settings, terminal_search.Notices()) as simulator,
        _keeping(terminal_search.print_attempt, show) as on_call,
    ):
        found = shrinking.shrink(
            simulator,
            folder,
            agent,
            scenario=scenario,
            budget=budget,
            repeat=repeat,
            keep=keep or (),
            variables=variables.values,
            on_call=on_call,
        )
    show(found)
    return found.exit_code


@contextmanager
def _keeping(progress: Callable[[T], None], show: Callable[[T], None]) -> Iterator[Callable[[T], None]]:
    """Gives a search its `on_call`, and shows what was known if it is stopped or cannot go on."""
    known: list[T] = []

    def on_call(so_far: T) -> None:
        known[:] = [so_far]
        progress(so_far)

    try:
        yield on_call
    except (KeyboardInterrupt, SteerablePlexError):
        for so_far in known:
            show(so_far)
        raise


def _keys(given: list[str], line: LineFlags) -> dict[str, object]:
    if not all("=" in each for each in given):
        raise InputError('--set takes "KEY=VALUE", such as voice=amy.')
    keys: dict[str, object] = {key: value for key, value in vars(line).items() if value is not None}
    keys |= dict(each.split("=", 1) for each in given)
    if (noise := str(keys.get("noise", ""))) not in BACKGROUNDS and Path(noise).is_file():
        keys["noise"] = str(Path(noise).resolve())  # A stored call must find it from anywhere.
    return keys


def _call_folder(call: Path, out: Path) -> Path:
    if call.exists():
        return call if call.is_dir() else call.parent
    found = [folder for folder in out.rglob("*") if folder.name == str(call) and folder.is_dir()]
    if not found:
        raise InputError(f"{call} is no folder, nor the id of a call in {out}. Give a failed call's folder.")
    return found[0]


def _agent_of(folder: Path, flags: AgentFlags) -> "Agent":
    """A folder holds no path, token or header, and may be anybody's, so it never supplies the address."""
    from steerableplex.core.agents import FUNCTION
    from steerableplex.core.call_folder import read_log
    from steerableplex.core.net.addresses import is_url, public_address
    from steerableplex.core.text.printable import printable

    start = read_log(folder).start
    if not flags.agent and start.protocol == FUNCTION:
        raise InputError(f"{folder} is a call to a Python function. Give --agent, or use shrink() in Python.")
    if not flags.agent:
        called = printable(f"{start.agent} over {start.protocol}")
        raise InputError(f"Give the agent's address with --agent, as for `run`. That call was to {called}.")
    is_same = (
        is_url(flags.agent, ("ws", "wss", "http", "https")) and public_address(flags.agent) == start.agent
    )
    return replace(flags, protocol=flags.protocol or start.protocol * is_same).chosen
