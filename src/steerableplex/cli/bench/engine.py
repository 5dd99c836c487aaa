"""`steerableplex bench engine`."""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from rich.console import Console
from rich.table import Table

from steerableplex.cli.bench.flags import Device, Json, ModelSize
from steerableplex.core.errors import InputError
from steerableplex.evaluation.reports.output_file import replace, require_writable

if TYPE_CHECKING:
    from steerableplex.bench.engine.report import Report
    from steerableplex.bench.engine.targets import Row
    from steerableplex.bench.engine.timing import Timing

_STAGES = ("encode", "temporal", "depth", "decode", "host")


def engine(
    *,
    size: ModelSize = "full",
    max_calls: int | None = None,
    seconds: float | None = None,
    device: Device = None,
    baseline: Annotated[bool, Parameter(negative="--no-baseline")] = True,
    as_json: Json = False,
    out: Path | None = None,
) -> None:
    """Measure how many calls the duplex engine holds and how fast, on random weights, beside moshi's loop.

    Parameters
    ----------
    max_calls
        The most calls to try. By default all that a GPU's memory holds, and 2 on a CPU.
    seconds
        The length of each call. By default 120 on a GPU, and 1 on a CPU.
    baseline
        Also time moshi's own loop.
    out
        Keep the figures so far in this JSON file, so that a run that is killed loses none.
    """
    began_s = time.perf_counter()
    if out:
        require_writable("--out", out)
    try:
        from steerableplex.bench.engine.report import measure
    except ModuleNotFoundError as error:
        raise InputError(f"The duplex engine needs {error.name}. Install steerableplex[duplex].") from error
    so_far: Report | None = None

    def keep(report: "Report") -> str:
        figures = json.dumps(_figures(report, size, time.perf_counter() - began_s), indent=2)
        if out:
            replace(out, [f"{figures}\n".encode()])
        return figures

    def progress(report: "Report", finding: object) -> None:
        nonlocal so_far
        keep(so_far := report)
        print(f"{time.perf_counter() - began_s:4.0f} s  {finding}", file=sys.stderr)

    try:
        measure(size, max_calls, seconds, device, baseline, progress)
    finally:
        if so_far:
            figures = keep(so_far)
            if as_json:
                print(figures)
            else:
                _show(so_far, size)


def _figures(report: "Report", size: str, took_s: float) -> dict[str, object]:
    return {
        "size": size,
        "seconds": report.seconds,
        "hardware": report.hardware,
        "torch": report.torch_version,
        "took_s": round(took_s),
        "table": [asdict(row) | {"met": row.met if report.targets_apply else None} for row in report.table],
        **asdict(report.found),
    }


def _show(report: "Report", size: str) -> None:
    from steerableplex.bench.engine.targets import TARGET_SECONDS

    console = Console(highlight=False)
    console.print(
        f"{size.capitalize()} size, random weights, calls of {report.seconds:g} s, on {report.hardware}"
    )
    console.print(f"Targets and limits are for the full size and {TARGET_SECONDS} s, on an H100.")
    console.print(_targets(report.table, report.targets_apply))
    console.print("Frames and their stages, in ms", _profile(report.found.timings), sep="\n")
    for each in report.found.attention:
        console.print(
            f"Attention takes {each.frame_ms:g} ms of temporal for {each.calls} calls in {each.cache}."
        )


def _cell(figure: float | None) -> str:
    return "-" if figure is None else f"{figure:g}"


def _targets(rows: "list[Row]", judged: bool) -> Table:
    table = Table("measure", "value", "target", "limit", "", box=None)
    for row in rows:
        bounds = [
            f"{sign} {at:g}" for sign, at in ((">=", row.at_least), ("<=", row.at_most)) if at is not None
        ]
        verdict = {True: "met", False: "missed", None: ""}[row.met if judged else None]
        table.add_row(row.measure, _cell(row.value), "".join(bounds), _cell(row.limit), verdict)
    return table


def _profile(timings: "list[Timing]") -> Table:
    table = Table("loop", "calls", "median", "p99", *_STAGES, box=None, collapse_padding=True)
    for timing in timings:
        figures = (timing.median_ms, timing.p99_ms, *map(timing.profile_ms.get, _STAGES))
        table.add_row(timing.loop, str(timing.calls), *(map(_cell, figures) if timing.fits else ["no room"]))
    return table
