"""`report` and `compare`: the commands that read call folders."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.cli.options import PassRate

if TYPE_CHECKING:
    from steerableplex.evaluation.reports.compare import Comparison
    from steerableplex.evaluation.result import Result

_Megabytes = Annotated[float, Parameter(validator=Number(gte=0))]


def report(
    folder: Path,
    /,
    *,
    html: Path | None = None,
    junit: Path | None = None,
    csv: Path | None = None,
    markdown: Path | None = None,
    max_audio_mb: _Megabytes = 15,
    min_pass_rate: PassRate = 1.0,
) -> None:
    """Write the HTML report of a folder of calls.

    Parameters
    ----------
    folder
        A call folder, or a folder of them.
    html
        The page. By default report.html in the folder. It is one file, with its audio.
    junit
        Also write JUnit XML to this file.
    csv
        Also write one row for each call to this file.
    markdown
        Also write a summary for a pull request or a CI job's page to this file.
    max_audio_mb
        The most room that audio may take in the page. 0 leaves it out.
    min_pass_rate
        The share of each scenario's calls that must pass, as for `run`.
    """
    from steerableplex.evaluation.reports.exports import Exports
    from steerableplex.evaluation.reports.html_report import REPORT
    from steerableplex.evaluation.reports.reading import read_calls

    calls, page = read_calls(folder), html or folder / REPORT
    Exports(junit, csv, page, markdown, max_audio_mb=max_audio_mb).write(calls, min_pass_rate)
    _name_unread(calls)
    print(page.resolve().as_uri())


def compare(
    before: Path,
    after: Path,
    /,
    *,
    alpha: Annotated[float, Parameter(validator=Number(gt=0, lte=1))] = 1.0,
    html: Path | None = None,
    markdown: Path | None = None,
    max_audio_mb: _Megabytes = 15,
) -> int:
    """Show what changed between two runs. Exits 1 on a regression, and 3 if missing verdicts may hide one.

    Parameters
    ----------
    before
        The earlier run's folder.
    after
        The later run's folder.
    alpha
        Count a drop only if its p-value is at most this, such as 0.05. By default every drop counts.
    html
        Also write the two runs side by side to this file, with their audio.
    markdown
        Also write a summary for a pull request or a CI job's page to this file.
    max_audio_mb
        The most room that audio may take in the page. 0 leaves it out.
    """
    from steerableplex.evaluation.reports.compare import Comparison
    from steerableplex.evaluation.reports.compare_html import comparison_html
    from steerableplex.evaluation.reports.exports import require_writable, write_files
    from steerableplex.evaluation.reports.markdown import comparison_summary
    from steerableplex.evaluation.reports.reading import read_calls, shareable

    require_writable({"--html": html, "--markdown": markdown})
    old, new = ([shareable(call) for call in read_calls(folder)] for folder in (before, after))
    comparison = Comparison.of(old, new, alpha)
    _print_comparison(comparison)
    _name_unread([*old, *new])
    write_files(
        [
            (markdown, lambda folder: [comparison_summary(comparison)]),
            (html, lambda folder: comparison_html(comparison, folder, max_audio_mb)),
        ]
    )
    return comparison.exit_code


def _print_comparison(comparison: "Comparison") -> None:
    from steerableplex.cli import console

    for change in comparison.changes:
        worse = "red" if change.exit_code(comparison.alpha) == 1 else "yellow"
        colours = {"worse": worse, "better": "green", "new": "", "same": "dim"}
        chance = "" if change.chance is None else f" (p = {change.chance:.2g})"
        line = f"{change.label:<7} {change.scenario}: {change.before}, then {change.after}{chance}"
        console.out.print(console.plain(line, colours.get(change.label, "yellow")))
        for reason in change.reasons:
            console.out.print(console.plain(f"        {reason}"))
    for shift in comparison.shifts:
        console.out.print(shift)
    if comparison.differences:
        console.out.print(
            "These runs are not alike, so a change may not be the agent's:", style="bold yellow"
        )
        for difference in comparison.differences:
            console.out.print(console.plain(f"  {difference}"))


def _name_unread(calls: Sequence["Result"]) -> None:
    from steerableplex.core.text.printable import printable
    from steerableplex.evaluation.reports.reading import is_stand_in

    for call in filter(is_stand_in, calls):
        print(printable(f"{call.folder} counts as an error. {call.reason}"), file=sys.stderr)
