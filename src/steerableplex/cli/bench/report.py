"""The benchmark of the HTML report."""

from pathlib import Path

from steerableplex.cli.bench.figures import publish
from steerableplex.cli.bench.flags import Json
from steerableplex.cli.options import Count
from steerableplex.core.errors import InputError


def report(folder: Path, /, *, count: Count = 1000, as_json: Json = False) -> None:
    """Time the writing of a large run's report, and its opening in Chromium.

    Parameters
    ----------
    folder
        Call folders, which are repeated to make up the run.
    count
        How many calls the run has.
    """
    try:
        from steerableplex.bench.report import measure
    except ModuleNotFoundError as error:
        raise InputError(f'This benchmark needs its extra ({error}): pip install ".[bench]"') from error

    publish(measure(folder, count), as_json)
