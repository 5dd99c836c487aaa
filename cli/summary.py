"""A suite's table, for the terminal."""

from collections.abc import Sequence
from typing import get_args

from rich import box
from rich.table import Table

from steerableplex.cli import console
from steerableplex.evaluation.result import Distribution, Outcome
from steerableplex.evaluation.suite import Scored, Tally, by_scenario, pass_k


def print_summary(calls: Sequence[Scored]) -> None:
    table = Table(box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    table.add_column("scenario", overflow="fold")
    for heading in (*get_args(Outcome), "tries", "pass rate (95%)", "reply ms"):
        table.add_column(heading, justify="right", no_wrap=True)
    groups = by_scenario(calls)
    for name, group in (*groups.items(), *([("all", calls)] * (len(groups) > 1))):
        tally = Tally.of(group)
        counts = [str(tally.outcomes[outcome] or "-") for outcome in get_args(Outcome)]
        latency = Distribution.of(
            ms for call in group for ms in call.result.metrics.response_latency_ms.values
        )
        median = "-" if latency.median is None else f"{latency.median:.0f}"
        table.add_row(console.plain(name), *counts, str(tally.tries), str(tally), median)
    console.out.print(table)
    chances = pass_k(Tally.of(group) for group in groups.values())
    if len(chances) > 1:
        shown = sorted({1, 2, min(4, len(chances)), len(chances)})
        console.out.print("  ".join(f"pass^{k} {chances[k]:.0%}" for k in shown))
