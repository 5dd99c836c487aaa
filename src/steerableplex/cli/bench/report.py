"""The benchmark of the HTML report."""

from pathlib import Path

from steerableplex.cli.bench.figures import publish
from steerableplex.cli.bench.flags import Json
from steerableplex.cli.options import Count


def report(folder: Path, /, *, count: Count = 1000, as_json: Json = False) -> None:
    """Time the writing of a large run's report, and its opening in Chromium. It needs Playwright.

    Parameters
    ----------
    folder
        Call folders, which are repeated to make up the run.
    count
        How many calls the run has.
    """
    from steerableplex.bench.report import measure

    publish(measure(folder, count), as_json)
