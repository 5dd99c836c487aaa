"""The HTML report: one page that needs no network, and plays the recordings from their folders."""

import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from steerableplex import __version__
from steerableplex.evaluation.plots import histogram
from steerableplex.evaluation.result import Distribution, Rate
from steerableplex.evaluation.suite import Scored, Tally, by_scenario, pass_k
from steerableplex.events import Provoked, ToolCalled
from steerableplex.folder import RECORDING, read_log

REPORT = "report.html"

_WORST_FIRST = ("failed", "error", "invalid", "passed")
_LATENCIES = {"response_latency_ms": "Response latency", "yield_latency_ms": "Yield latency"}
_RATES = {
    "response_rate": "Turns answered",
    "yield_rate": "Interruptions yielded to",
    "selectivity": "Distractions ignored",
    "agent_interruptions": "Agent interruptions a turn",
}
_FEWEST_EVENTS = 10


def write_report(calls: Sequence[Scored], path: Path) -> None:
    client = files("steerableplex.client")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    tallies = {name: Tally.of(group) for name, group in by_scenario(calls).items()}
    # An invalid call's timing may be our own doing.
    metrics = [call.result.metrics for call in calls if call.result.outcome in ("passed", "failed")]
    ordered = sorted(calls, key=lambda call: (_WORST_FIRST.index(call.result.outcome), call.result.scenario))
    page = environment.from_string((client / "report.html").read_text(encoding="utf-8")).render(
        version=__version__,
        style=(client / "style.css").read_text(encoding="utf-8"),
        scripts=[
            (client / name).read_text(encoding="utf-8")
            for name in ("dom.js", "timeline.js", "call-view.js", "report.js")
        ],
        total=Tally.of(calls),
        tallies=tallies,
        pass_k=pass_k(tallies.values()),
        plots=[
            histogram(title, Distribution.of(ms for each in metrics for ms in getattr(each, name).values))
            for name, title in _LATENCIES.items()
        ],
        rates={title: _pooled([getattr(each, name) for each in metrics]) for name, title in _RATES.items()},
        fewest_events=_FEWEST_EVENTS,
        calls=ordered,
        views={
            shown.result.call_id: view_of(shown) | {"audio": _address(shown.folder / RECORDING, path.parent)}
            for call in calls
            for shown in (call, *call.earlier)
        },
    )
    path.write_text(page, encoding="utf-8")


def _pooled(rates: Sequence[Rate]) -> Rate:
    return Rate.of(
        sum(round((each.rate or 0) * each.count) for each in rates), sum(each.count for each in rates)
    )


def _address(file: Path, base: Path) -> str:
    return quote(Path(os.path.relpath(file, base)).as_posix())


def view_of(call: Scored) -> dict[str, Any]:
    """What `client/call-view.js` shows."""
    log = read_log(call.folder)
    instructions = [
        i for i in log.instructions.values() if i.purpose != "provocation" and i.status != "replaced"
    ]
    events = [*log.of_type(Provoked), *log.of_type(ToolCalled)]
    return {
        "result": call.result.model_dump(mode="json", exclude={"prompts"}),
        "earlier": [other.result.call_id for other in call.earlier],
        "transcript": [
            said.model_dump(include={"speaker", "text", "start_s", "end_s", "cut_off"})
            for said in log.transcript
        ],
        "instructions": [
            i.model_dump(include={"at_s", "text", "purpose", "status", "reason"}) for i in instructions
        ],
        "events": [event.model_dump(mode="json") for event in events],
    }
