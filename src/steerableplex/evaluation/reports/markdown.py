"""A summary for a pull request or a CI job's page, in GitHub's Markdown.

Every text of a user's or an agent's is a code span. Escapes would not do: GitHub finds mentions, issue
numbers and addresses after it has resolved them.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from steerableplex.core.text.printable import printable
from steerableplex.evaluation.reports import figures, settings
from steerableplex.evaluation.reports.causes import WORST_FIRST, Cause
from steerableplex.evaluation.reports.junit import case_name
from steerableplex.evaluation.reports.runs import Run, runs
from steerableplex.evaluation.result import Outcome
from steerableplex.evaluation.suite import SuiteResult, ValueRate, percent, suite_result

if TYPE_CHECKING:  # SciPy's statistics take a second to import, and a run writes its summary first of all.
    from steerableplex.evaluation.reports.compare import Comparison

OPENING = "[//]: # (SteerablePlex summary"
"""The start of a line that no reader sees."""
MAX_BYTES = 60_000
"""A comment on GitHub may have 65,536 characters, and some are left for the user's own."""

_MOST_ROWS, _MOST_CHARACTERS = 25, 240
_SIGNS: dict[Outcome, str] = {"passed": "✅", "failed": "❌", "invalid": "⚠️", "error": "⚠️"}
_CUT = "\n_The rest is left out, to fit in a comment. The HTML report has it all._\n"


def summary(verdict: SuiteResult, folder: Path) -> bytes:
    """The file for that folder."""
    lines = [f"{OPENING} {fingerprint([call.folder for call in verdict], folder)})", ""]
    if verdict.unfinished:
        missing = f" Calls not made: {verdict.not_made:,}." * bool(verdict.not_made)
        lines += ["## ⚠️ This run is unfinished", "", _code(verdict.unfinished) + missing, ""]
    names = {
        id(call): case_name(scenario, number, len(each.calls))
        for scenario, each in verdict.scenarios.items()
        for number, call in enumerate(each.calls, 1)
    }
    return _fitted([*lines, *(line for run in runs(verdict) for line in _of_run(run, names))])


def fingerprint(call_folders: Iterable[Path], folder: Path) -> str:
    """A summary names few of its calls. This tells which ones it shows, so that it can be kept up to date."""
    routes = sorted(os.path.relpath(each.resolve(), folder.resolve()) for each in call_folders)
    return hashlib.sha256(os.fsencode("\n".join(routes))).hexdigest()[:16]


def comparison_summary(comparison: "Comparison") -> bytes:
    lines = [f"## {_SIGNS[comparison.outcome]} {comparison.headline}", ""]
    for name, calls in (("Before", comparison.before), ("After", comparison.after)):
        run = Run(suite_result(calls))
        lines.append(f"- **{name}:** {run.headline} · {_code(run.agent)} · {run.date}")
    lines += ["", *(f"{shift}\n" for shift in comparison.shifts)]
    rows = [
        [
            change.label + ("" if change.chance is None else f" (p = {change.chance:.2g})"),
            _cell(change.scenario),
            str(change.before),
            str(change.after),
            _cell(next(iter(change.reasons), "")),
        ]
        for change in comparison.worst_first
    ]
    lines += _table(["Change", "Scenario", "Passed before", "Passed after", "Why"], rows, "scenario")
    if differences := [[_cell(each)] for each in comparison.differences]:
        lines += ["These runs are not alike, so a change may not be the agent's.", ""]
        lines += _table(["Difference"], differences, "difference")
    return _fitted(lines)


def _of_run(run: Run, names: dict[int, str]) -> Iterator[str]:
    tally, ours = run.tally, settings.of_run(run.calls)
    yield from (f"## {_SIGNS[run.verdict.outcome]} {run.headline}", "")
    facts = [f"Agent {_code(run.agent)}", run.date]
    if run.pooled and tally.rate is not None:
        facts.append(f"pass rate {percent(tally.rate)} (95% interval: {figures.interval(tally)})")
    if run.verdict.min_pass_rate < 1:
        facts.append(f"each scenario needs {100 * run.verdict.min_pass_rate:g}%")
    yield from (" · ".join(facts), "")
    for title, failed in (("What went wrong", True), ("Calls with no verdict", False)):
        if rows := [_cause(cause, names) for cause in run.causes if (cause.outcome == "failed") == failed]:
            yield from (f"### {title}", "", *_table(["Calls", "Cause", "Example"], rows, "cause"))
    if run.pooled and run.verdict.by_value:
        yield from ("### Pass rate for each value", "", *_values(run.verdict.by_value))
    yield from ("### Scenarios", "", *_scenarios(run))
    yield from (f"- {title}: {value}" for title, value in figures.of_run(run.calls) if run.pooled)
    main = [f"{name.lower()} {_code(ours[name])}" for name in settings.MAIN if name in ours]
    yield from (f"- Settings: {', '.join(main) or 'unknown'}", "")


def _cause(cause: Cause, names: dict[int, str]) -> list[str]:
    what = f"{cause.title} {_cell(cause.check)}".strip()
    return [f"{len(cause.calls):,}", what, f"{_cell(names[id(cause.example)])}: {_cell(cause.reason)}"]


def _values(rates: Sequence[ValueRate]) -> list[str]:
    findings = [f"❌ {_code(rate.finding)}\n" for rate in rates if rate.is_worse]
    rows = [
        [
            _cell(rate.key),
            _cell(rate.value),
            f"{rate.tally.passed:,} of {rate.tally.judged:,}",
            str(rate.tally),
        ]
        for rate in rates
    ]
    return [
        *findings[:_MOST_ROWS],
        *_table(["Key", "Value", "Passed", "Pass rate (95% interval)"], rows, "value"),
    ]


def _scenarios(run: Run) -> list[str]:
    worst_first = sorted(run.verdict.scenarios.items(), key=lambda each: WORST_FIRST.index(each[1].outcome))
    rows = [
        [
            f"{_SIGNS[scenario.outcome]} {scenario.outcome}",
            _cell(name),
            *(f"{scenario.tally.outcomes[outcome]:,}" for outcome in _SIGNS),
        ]
        for name, scenario in worst_first
    ]
    return _table(["Outcome", "Scenario", *map(str.capitalize, _SIGNS)], rows, "scenario")


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]], noun: str) -> list[str]:
    lines = [f"| {' | '.join(cells)} |" for cells in (heads, ["---"] * len(heads), *rows[:_MOST_ROWS])]
    if (others := len(rows) - _MOST_ROWS) > 0:
        lines += ["", f"And {figures.counted(others, f'more {noun}')}."]
    return [*lines, ""]


def _code(text: str) -> str:
    text = " ".join(printable(text).split())
    text = f"{text[:_MOST_CHARACTERS]}…" if len(text) > _MOST_CHARACTERS else text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(fence) > 1)
    return text and f"{fence}{padding}{text}{padding}{fence}"


def _cell(text: str) -> str:
    return _code(text).replace("|", r"\|")


def _fitted(lines: Iterable[str]) -> bytes:
    """Cut between lines, where no code span is open."""
    whole = "\n".join(lines).encode(errors="replace")
    if len(whole) <= MAX_BYTES:
        return whole
    return whole[: whole.rindex(b"\n", 0, MAX_BYTES - len(_CUT)) + 1] + _CUT.encode()
