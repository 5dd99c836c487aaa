"""How long the report of a large run takes to write, and to open in a browser."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from steerableplex.core.call_folder import EVENTS, RECORDING, new_call_id
from steerableplex.core.errors import InputError
from steerableplex.core.events import Trial
from steerableplex.evaluation.reports.exports import Exports
from steerableplex.evaluation.reports.html_report import REPORT
from steerableplex.evaluation.reports.reading import read_calls
from steerableplex.evaluation.result import Result

_OPENINGS = 5
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_STEPS = {
    "open_s": "0",
    "first_search_s": "performance.now(); Object.assign(filter, { value: 'thank you' }).oninput()",
    "open_call_s": "performance.now(); location.hash = document.querySelector('#calls tbody a').hash",
}
"""Each is the time at which a step begins, and then the step."""


def measure(source: Path, count: int) -> dict[str, object]:
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        raise InputError("This benchmark opens the report in Chromium. Put `chromium` on the PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch)
        _copy(read_calls(source), count, run)
        began_s = time.perf_counter()
        calls = read_calls(run)
        Exports(html=run / REPORT).write(calls)
        return {
            "calls": len(calls),
            "mean_call_s": round(statistics.mean(call.metrics.seconds for call in calls), 1),
            "write_s": round(time.perf_counter() - began_s, 1),
            "size_mb": round((run / REPORT).stat().st_size / 1e6, 1),
            **_in_browser(chromium, run / REPORT),
        }


def _copy(calls: Sequence[Result], count: int, run: Path) -> None:
    for repeat, call in enumerate(islice(cycle(calls), count)):
        folder = run / new_call_id(call.scenario)
        folder.mkdir()
        for name in (EVENTS, RECORDING):
            (folder / name).symlink_to((call.folder / name).resolve())
        trial = Trial(suite="bench", plan="", position=0, repeat=repeat, attempt=0)
        call.model_copy(update={"folder": folder, "call_id": folder.name, "trial": trial}).write()


def _in_browser(chromium: str, page: Path) -> dict[str, float]:
    """The median time until each step has been painted."""
    times: dict[str, list[float]] = {name: [] for name in _STEPS}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)
        for _ in range(_OPENINGS):
            tab = browser.new_page()
            tab.goto(page.as_uri())
            for name, step in _STEPS.items():
                timed = (
                    f"async () => {{ const began = {step}; {_PAINTED}; return performance.now() - began }}"
                )
                times[name].append(tab.evaluate(timed) / 1000)
            tab.close()
    return {name: round(statistics.median(each), 2) for name, each in times.items()}
