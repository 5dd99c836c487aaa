"""The HTML report: one file that needs no network, and no call folder for the audio that it holds."""

from collections.abc import Iterator
from pathlib import Path

from steerableplex.evaluation.reports import pages
from steerableplex.evaluation.reports.listing import Listing
from steerableplex.evaluation.reports.plots import histograms
from steerableplex.evaluation.reports.runs import runs
from steerableplex.evaluation.suite import SuiteResult, pass_k

REPORT = "report.html"


def report_html(verdict: SuiteResult, folder: Path, max_audio_mb: float, under_way: bool) -> Iterator[bytes]:
    """The page for that folder."""
    found, listing = runs(verdict), Listing(folder, under_way)
    names = [f"run {len(found) - index}" if len(found) > 1 else "" for index in range(len(found))]
    listing.add(verdict.calls, zip(names, (run.calls for run in found), strict=True))
    listing.finish([cause for run in found for cause in run.causes], max_audio_mb)
    return pages.render(
        "report.html",
        verdict=verdict,
        runs=list(zip(names, found, strict=True)),
        listing=listing,
        max_audio_mb=max_audio_mb,
        histograms=histograms,
        pass_k=pass_k,
    )
