"""A suite's results as files: JUnit XML, CSV and the report."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

from steerableplex.errors import InputError
from steerableplex.evaluation.report import write_report
from steerableplex.evaluation.result import Distribution, Rate
from steerableplex.evaluation.suite import Scored, by_scenario

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]")


@dataclass(frozen=True)
class Exports:
    junit: Path | None = None
    csv: Path | None = None
    html: Path | None = None

    def __post_init__(self) -> None:
        """A path that cannot be written should not come to light after an hour of calls."""
        for path in filter(None, (self.junit, self.csv, self.html)):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}.") from error
            if path.is_dir():
                raise InputError(f"{path} is a folder. Name a file.")

    def write(self, calls: Sequence[Scored]) -> None:
        if self.html:
            write_report(calls, self.html)
        if self.junit:
            _junit(calls).write(str(self.junit), pretty=True)
        if self.csv:
            rows = [_row(call) for call in calls]
            # Excel needs the byte order mark to read UTF-8.
            with self.csv.open("w", encoding="utf-8-sig", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)


def _junit(calls: Sequence[Scored]) -> JUnitXml:
    """An invalid call is an error and not a skip, which CI would show as green."""
    document = JUnitXml("steerableplex")
    for name, group in by_scenario(calls).items():
        suite = TestSuite(_xml(name))
        for number, call in enumerate(group, 1):
            result = call.result
            case = TestCase(
                _xml(f"{name} #{number}" if len(group) > 1 else name), "steerableplex", result.metrics.seconds
            )
            if result.outcome != "passed":
                case.result = [
                    (Failure if result.outcome == "failed" else Error)(_xml(result.reason), result.outcome)
                ]
            earlier = [f"An earlier try was {other.result.outcome}: {other.folder}" for other in call.earlier]
            case.system_out = _xml(
                "\n".join(
                    [*(check.reason for check in result.checks), f"Call folder: {call.folder}", *earlier]
                )
            )
            suite.add_testcase(case)
        document.add_testsuite(suite)
    document.update_statistics()
    return document


def _xml(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _row(call: Scored) -> dict[str, object]:
    result = call.result
    row: dict[str, object] = {
        **result.model_dump(
            include={"scenario", "outcome", "reason", "call_id", "seed", "actor", "protocol"}
        ),
        "tries": 1 + len(call.earlier),
        "goals_done": sum(goal.done for goal in result.goals),
        "goals": len(result.goals),
        "checks_passed": sum(check.passed is True for check in result.checks),
        "checks": len(result.checks),
    }
    for name, metric in result.metrics:
        if isinstance(metric, Distribution | Rate):
            row |= {f"{name}_{part}": value for part, value in metric if part != "values"}
        else:
            row[name] = metric
    row["folder"] = str(call.folder)
    return {
        key: f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
        for key, value in row.items()
    }
