"""A suite's tables, for the terminal."""

from collections.abc import Sequence
from typing import get_args

from rich import box
from rich.table import Table

from steerableplex.cli import console
from steerableplex.evaluation.reports import figures
from steerableplex.evaluation.result import Outcome, Result
from steerableplex.evaluation.suite import (
    Tally,
    ValueRate,
    by_scenario,
    grouped,
    pass_k,
    percent,
    suite_result,
    value_rates,
)

_LONGEST_VALUE = 80


def print_summary(calls: Sequence[Result], min_pass_rate: float = 1.0) -> None:
    # The variants of a matrix share a row, and its values have a table of their own.
    rows = sorted(grouped(calls, lambda call: call.variant.of if call.variant else call.scenario).items())
    table = _table("scenario", "tries", "pass rate (95%)", "reply ms")
    for name, group in (*rows, *([("all", calls)] * (len(rows) > 1))):
        tally = Tally.of(group)
        latency = figures.pooled_time(group, "response_latency_ms")
        median = "-" if latency.median is None else f"{latency.median:.0f}"
        table.add_row(console.plain(name), *_counts(tally), str(tally.tries), str(tally), median)
    console.out.print(table)
    _print_values(value_rates(calls))
    for name, title in figures.TIMES.items():
        if (times := figures.pooled_time(calls, name)).count:
            console.out.print(f"{title}: {figures.in_words(times)}")
    chances = pass_k(Tally.of(group) for group in by_scenario(calls).values())
    if len(chances) > 1:
        shown = sorted({1, 2, min(4, len(chances)), len(chances)})
        console.out.print("  ".join(f"pass^{k} {percent(chances[k])}" for k in shown))
    if min_pass_rate < 1:
        console.out.print(f"Each scenario needs a pass rate of {min_pass_rate:g}:")
        for name, scenario in suite_result(calls, min_pass_rate).scenarios.items():
            console.out.print(console.outcome_line(scenario.outcome, name, scenario.reason))


def _print_values(rates: Sequence[ValueRate]) -> None:
    if not rates:
        return
    table = _table("matrix value", "pass rate (95%)")
    for rate in rates:
        name = console.plain(f"{rate.key}={rate.value[:_LONGEST_VALUE]}", "red" * rate.is_worse)
        table.add_row(name, *_counts(rate.tally), str(rate.tally))
    console.out.print("", table)
    for rate in rates:
        if rate.is_worse:
            console.out.print(console.plain(rate.finding, "red"))
    if any(rate.p_value is not None for rate in rates) and not any(rate.is_worse for rate in rates):
        console.out.print("No value is worse beyond chance. More calls (--repeat) can show a smaller gap.")


def _table(first: str, *last: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    table.add_column(first, overflow="fold")
    for heading in (*get_args(Outcome), *last):
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _counts(tally: Tally) -> list[str]:
    return [str(tally.outcomes[outcome] or "-") for outcome in get_args(Outcome)]
