"""What the terminal shows of a sweep or a shrink. Its progress goes to standard error."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from steerableplex.authoring.search.axis import plain as typed
from steerableplex.authoring.search.plot import MARKS, stacks
from steerableplex.authoring.search.shrink_result import ShrinkResult, size
from steerableplex.authoring.search.sweep_result import SweepResult
from steerableplex.cli import console
from steerableplex.core.call_folder import RECORDING
from steerableplex.core.scenario.model import Scenario
from steerableplex.evaluation.result import Result
from steerableplex.runner.observer import Observer

_MOST_ROWS = 25


class Notices(Observer):
    """Each call is a run of its own, so each thing is told only the first time."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def status(self, text: str) -> None:
        self._tell(text, "dim")

    def notice(self, text: str) -> None:
        self._tell(text, "")

    def warning(self, text: str) -> None:
        self._tell(text, "yellow")

    def _tell(self, text: str, style: str) -> None:
        if text not in self._told:
            self._told.add(text)
            console.err.print(console.plain(text, style))


def print_probe(so_far: SweepResult) -> None:
    call, value = so_far.calls[-1], so_far.label(so_far.boundary.probes[-1].level)
    console.err.print(f"{len(so_far.calls):>3}", console.outcome_line(call.outcome, value, call.reason))


def print_attempt(so_far: ShrinkResult) -> None:
    last = so_far.attempts[-1]
    line = console.outcome_line(last.call.outcome, size(last.scenario), last.call.reason)
    console.err.print(f"{len(so_far.attempts):>3} {last.stage:<11}", line)


def print_sweep(found: SweepResult, plot: Path) -> None:
    console.out.print()
    for row in _plot(found):
        console.out.print(row)
    console.out.print()
    console.out.print(console.plain(f"{found.name}: {found.summary}.", "bold"))
    for note in found.notes:
        console.out.print(console.plain(note, "yellow"))
    _print_call("Passing call", found.passing_call)
    _print_call("Failing call", found.failing_call)
    console.out.print(console.plain(f"Plot: {plot}"))
    if found.requirement:
        console.out.print(console.plain(found.requirement, f"bold {console.COLOURS[found.outcome]}"))


def print_shrink(found: ShrinkResult, file: Path | None) -> None:
    console.out.print()
    for line in _outline(found.scenario) if found.scenario else ():
        console.out.print(console.plain(f"  {line}"))
    console.out.print(console.plain(found.summary, "bold"))
    for note in found.notes:
        console.out.print(console.plain(note, "yellow"))
    _print_call("Failing call", found.failing_call)
    if file:
        console.out.print(console.plain(f"Scenario: {file}"))


def _print_call(title: str, call: Result | None) -> None:
    if call:
        place = call.folder / RECORDING if call.mode == "voice" else call.folder
        console.out.print(console.plain(f"{title}: {place}"))
        if call.outcome == "failed":
            console.out.print(console.plain(f"  {call.reason}", "dim"))


def _plot(found: SweepResult) -> Iterator[Text]:
    boundary, labels = found.boundary, [typed(value) for value in found.values]
    width = max(map(len, [found.name, *labels]))
    answer = {level.index for level in (boundary.passes_at, boundary.fails_at) if level}
    yield console.plain(f"{found.name:>{width}}", "dim")
    for level, outcomes in enumerate(stacks(boundary)):
        if outcomes or len(labels) <= _MOST_ROWS:
            label = (f"{labels[level]:>{width}} │", "bold" if level in answer else "" if outcomes else "dim")
            marks = ((f" {MARKS[outcome]}", console.COLOURS[outcome]) for outcome in outcomes)
            yield Text.assemble(label, *marks, ("  required" * (level == boundary.required), "dim"))


def _outline(scenario: Scenario) -> Iterator[str]:
    """Without its parameters and addresses, which may be secret."""
    caller = scenario.model_dump(include={"voice", "delivery", "pace"}, exclude_defaults=True)
    for key, value in (caller | scenario.line.model_dump(exclude_defaults=True)).items():
        yield f"{key}: {value}"
    for number, goal in enumerate(scenario.goals, 1):
        extras = [f"{each.kind}: {getattr(each, each.kind)}" for each in goal.provoke]
        extras += [f"interrupt_after: {goal.interrupt_after}"] * (goal.interrupt_after is not None)
        yield f"{number}. {goal.say or goal.do}" + "".join(f"  [{extra}]" for extra in extras)
