"""A suite as JUnit XML. It is red exactly when the exit code is not 0."""

import io
import re
from collections.abc import Iterator

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from steerableplex.evaluation.checks.describe import explained
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import ScenarioVerdict, SuiteResult

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NAME = "steerableplex"


def junit_xml(verdict: SuiteResult) -> bytes:
    document = JUnitXml(_NAME)
    for name, scenario in verdict.scenarios.items():
        cases = [_made(call, scenario) for call in scenario.calls]
        cases += [_not_made(verdict.unfinished) for _ in range(scenario.not_made)]
        suite = _suite(name, cases)
        for call in scenario.calls[:1]:  # JUnit's schema allows properties only on a suite.
            for key, value in _properties(call):
                suite.add_property(_xml(key), _xml(value))
        document.add_testsuite(suite)
    if verdict.unfinished and not verdict.not_made:
        document.add_testsuite(_suite(_NAME, [_not_made(verdict.unfinished)]))
    document.update_statistics()
    document.write(file := io.BytesIO(), pretty=True)
    return file.getvalue()


def case_name(scenario: str, number: int, count: int) -> str:
    return f"{scenario} #{number}" if count > 1 else scenario


def _suite(name: str, cases: list[TestCase]) -> TestSuite:
    suite = TestSuite(_xml(name))
    for number, case in enumerate(cases, 1):
        case.name = _xml(case_name(name, number, len(cases)))
    suite.add_testcases(cases)
    return suite


def _properties(call: Result) -> Iterator[tuple[str, str]]:
    yield from (("tag", tag) for tag in call.tags)
    yield from ((f"matrix.{key}", value) for key, value in call.matrix.items())


def _made(call: Result, scenario: ScenarioVerdict) -> TestCase:
    case = TestCase(classname=_NAME, time=call.metrics.seconds)
    details = "\n".join(_details(call))
    case.system_out = _xml(details)
    if call.outcome == "passed":
        return case
    if call.outcome != "failed":  # CI would show a skip as green.
        case.result = [_problem(Error, call.outcome, call.reason, details)]
    elif scenario.outcome == "failed":
        case.result = [_problem(Failure, "failed", call.reason, details)]
    elif call.may_have_said_forbidden:
        case.result = [_problem(Error, "invalid", f"{scenario.reason} {call.reason}", details)]
    else:
        case.result = [_problem(Skipped, "failed", f"Within --min-pass-rate: {call.reason}", details)]
    return case


def _not_made(reason: str) -> TestCase:
    case = TestCase(classname=_NAME, time=0)
    case.result = [_problem(Error, "not_made", f"Not made. {reason}")]
    return case


def _problem(
    kind: type[Error | Failure | Skipped], outcome: str, reason: str, details: str = ""
) -> Error | Failure | Skipped:
    """Some CI systems show only the message, and GitLab only the body."""
    problem = kind(_xml(reason), outcome)
    problem.text = _xml(f"{reason}\n\n{details}".strip())
    return problem


def _details(call: Result) -> Iterator[str]:
    yield from map(explained, call.checks)
    yield f"Call folder: {call.folder}"
    for other in call.earlier:
        yield f"An earlier try was {other.outcome}: {other.folder}"


def _xml(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
