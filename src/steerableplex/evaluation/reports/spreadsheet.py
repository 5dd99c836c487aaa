"""A suite as CSV, with one row for each call."""

import csv
import io
import re

from steerableplex.evaluation.result import Distribution, Metrics, Rate, Result
from steerableplex.evaluation.suite import SuiteResult

_FORMULA = re.compile(r"\s*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]")
_OF_RESULT = ("outcome", "reason", "call_id", "scenario", "actor", "seed", "protocol")


def _measured(metrics: Metrics) -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, metric in metrics:
        if isinstance(metric, Distribution | Rate):
            cells |= {f"{name}_{part}": value for part, value in metric if part != "values"}
        else:
            cells[name] = metric
    return cells


# Programs read these by position, so a new column goes at the end.
_COLUMNS = (
    *_OF_RESULT,
    *("tries", "goals_done", "goals", "checks_passed", "checks"),
    *(f"response_latency_ms_{part}" for part in ("median", "p95", "max", "count")),
    *("response_rate_rate", "response_rate_count"),
    *(f"yield_latency_ms_{part}" for part in ("median", "p95", "max", "count")),
    *("yield_rate_rate", "yield_rate_count", "agent_interruptions_rate", "agent_interruptions_count"),
    *("selectivity_rate", "selectivity_count", "line_round_trip_ms"),
    *(f"caller_gap_ms_{part}" for part in ("median", "p95", "max", "count")),
    *("late_frames", "max_late_ms", "seconds", "folder"),
    "goals_not_checked",
    *(f"dead_air_ms_{part}" for part in ("median", "p95", "max", "count")),
    *("mode", "checks_not_run", "tags"),
)


def csv_table(verdict: SuiteResult) -> bytes:
    rows = [_row(call) for call in verdict.calls]
    if verdict.unfinished:
        names = [name for name, scenario in verdict.scenarios.items() for _ in range(scenario.not_made)]
        rows += [
            {"outcome": "not_made", "reason": verdict.unfinished, "scenario": name} for name in names or [""]
        ]
    table = io.StringIO()
    keys = (f"matrix.{key}" for call in verdict.calls for key in call.matrix)
    writer = csv.DictWriter(table, list(dict.fromkeys([*_COLUMNS, *_measured(Metrics()), *keys])))
    writer.writeheader()
    writer.writerows({column: _as_text(cell) for column, cell in row.items()} for row in rows)
    # Excel needs the byte order mark to read UTF-8.
    return table.getvalue().encode("utf-8-sig", "replace")


def _row(call: Result) -> dict[str, object]:
    audited = [goal.done for goal in call.goals if goal.done is not None]
    return {
        **{name: getattr(call, name) for name in _OF_RESULT},
        "tries": 1 + len(call.earlier),
        "goals_done": sum(audited) if audited or not call.goals else None,
        "goals": len(call.goals),
        "goals_not_checked": len(call.goals) - len(audited),
        "checks_passed": sum(check.passed is True for check in call.checks),
        "mode": call.mode,
        "checks_not_run": sum(not check.ran for check in call.checks),
        "checks": len(call.checks),
        **_measured(call.metrics),
        "folder": str(call.folder),
        "tags": " ".join(call.tags),
        **{f"matrix.{key}": value for key, value in call.matrix.items()},
    }


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
