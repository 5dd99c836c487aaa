"""What the terminal shows while a plan runs: the live call or a line for each, and the progress."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from steerableplex.cli import console
from steerableplex.cli.summary import print_summary
from steerableplex.config import Settings
from steerableplex.core.events import Event
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import SuiteResult
from steerableplex.evaluation.summary import summary
from steerableplex.runner.observer import Observer
from steerableplex.runner.plan import Plan
from steerableplex.simulator import Simulator


class Terminal(Observer):
    def __init__(self, total: int, on_try: Callable[[Result], None], quiet: bool) -> None:
        """If `quiet`, it shows only the progress, and leaves standard output to the command."""
        self._is_single, self._on_try, self._quiet = total == 1, on_try, quiet
        self.print = console.Printer()
        screen = console.err if quiet else console.out
        self.progress = Progress(
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            console=screen,
            transient=True,
            refresh_per_second=2,
            disable=self._is_single or not screen.is_terminal,
        )
        self._bar = self.progress.add_task("", total=total)

    def status(self, text: str) -> None:
        if not self._quiet:
            console.err.print(text, style="dim")

    def notice(self, text: str) -> None:
        if self._quiet:
            console.err.print(console.plain(text))
        else:
            self.print(text)

    def warning(self, text: str) -> None:
        console.err.print(console.plain(text, "yellow"))

    def event(self, call_id: str, event: Event) -> None:
        if self._is_single and not self._quiet and (line := console.describe(event)):
            self.print(line)

    def resumed(self, result: Result) -> None:
        self._on_try(result)

    def finished(self, result: Result, is_last: bool) -> None:
        self._on_try(result)
        self.progress.advance(self._bar, is_last)
        if not self._quiet:
            for line in console.details(result) if self._is_single else [console.headline(result)]:
                self.print(line)
            if not is_last:
                self.print("Trying that call again.")


def run_in_terminal(
    plan: Plan,
    out: Path,
    settings: Settings | None = None,
    on_try: Callable[[Result], None] = lambda result: None,
    as_json: bool = False,
) -> SuiteResult:
    total = len(plan.scenarios) * plan.repeat
    terminal = Terminal(total, on_try, quiet=as_json)
    with contextlib.ExitStack() as stack:
        stack.enter_context(terminal.progress)
        stack.enter_context(terminal.print.running())
        try:
            results = stack.enter_context(Simulator(out, settings, terminal)).submit(plan)
        except KeyboardInterrupt:
            terminal.notice("Stopped." + " Add --resume to the same command to go on." * (total > 1))
            raise
    if as_json:
        print(json.dumps(summary(results), indent=2))
    elif total > 1 or plan.min_pass_rate < 1:
        print_summary(results, plan.min_pass_rate)
    return results
