"""`report` and `compare`: the commands that read call folders."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

if TYPE_CHECKING:
    from steerableplex.evaluation.suite import Scored


def report(
    folder: Path, /, *, html: Path | None = None, junit: Path | None = None, csv: Path | None = None
) -> None:
    """Write the HTML report of a folder of calls.

    Parameters
    ----------
    folder
        A call folder, or a folder of them.
    html
        The page. By default report.html in the folder. It plays the recordings from where they are.
    junit
        Also write JUnit XML to this file.
    csv
        Also write one row for each call to this file.
    """
    from steerableplex.evaluation.exports import Exports
    from steerableplex.evaluation.report import REPORT
    from steerableplex.evaluation.suite import load_calls

    calls, page = load_calls(folder), html or folder / REPORT
    Exports(junit, csv, page).write(calls)
    print(page.resolve().as_uri())


def compare(
    before: Path, after: Path, /, *, alpha: Annotated[float, Parameter(validator=Number(gt=0, lte=1))] = 1.0
) -> int:
    """Show what changed between two runs. Exits 1 on a regression, and 3 if a scenario lost its verdict.

    Parameters
    ----------
    before
        The earlier run's folder.
    after
        The later run's folder.
    alpha
        Count a drop only if its p-value is at most this, such as 0.05. By default every drop counts.
    """
    from steerableplex.cli import console
    from steerableplex.evaluation import compare as comparing
    from steerableplex.evaluation.suite import load_calls

    runs: list[list[Scored]] = [load_calls(before), load_calls(after)]
    changes = comparing.changes(*runs)
    for change in changes:
        label, colour = "same", "dim"
        if change.regressed:
            label, colour = "worse", "red" if change.chance <= alpha else "yellow"
        elif change.improved:
            label, colour = "better", "green"
        elif change.unchecked or not change.before.judged:
            label, colour = ("lost", "yellow") if change.unchecked else ("new", "")
        was, now = (
            f"{t.passed} of {t.judged}" if t.judged else "no verdict" for t in (change.before, change.after)
        )
        chance = f" (p = {change.chance:.2g})" if change.regressed else ""
        console.out.print(console.plain(f"{label:<7} {change.scenario}: {was}, then {now}{chance}", colour))
        for reason in change.newly_failing:
            console.out.print(console.plain(f"        {reason}"))
    for shift in comparing.latency_shifts(*runs):
        console.out.print(shift)
    if differences := comparing.unlike(*runs):
        console.out.print(
            "These runs are not alike, so a change may not be the agent's:", style="bold yellow"
        )
        for difference in differences:
            console.out.print(console.plain(f"  {difference}"))
    if any(change.regressed and change.chance <= alpha for change in changes):
        return 1
    return 3 if any(change.unchecked for change in changes) else 0
