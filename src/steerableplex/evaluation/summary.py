"""A suite's result as plain JSON values."""

from typing import get_args

from pydantic import JsonValue

from steerableplex.evaluation.result import Outcome
from steerableplex.evaluation.suite import ScenarioVerdict, SuiteResult, Tally, ValueRate


def summary(suite: SuiteResult) -> dict[str, JsonValue]:
    return {
        "outcome": suite.outcome,
        **_counts(Tally.of(suite.calls)),
        "scenarios": [_scenario(name, verdict) for name, verdict in suite.scenarios.items()],
        "by_value": [_value(rate) for rate in suite.by_value],
    }


def _counts(tally: Tally) -> dict[str, JsonValue]:
    return {
        **{outcome: tally.outcomes[outcome] for outcome in get_args(Outcome)},
        "pass_rate": tally.rate,
        "interval": [*tally.interval] if tally.interval else None,
    }


def _scenario(name: str, verdict: ScenarioVerdict) -> dict[str, JsonValue]:
    first = verdict.calls[0] if verdict.calls else None
    return {
        "name": name,
        "tags": [*first.tags] if first else [],
        "matrix": {**first.matrix} if first else {},
        "outcome": verdict.outcome,
        "reason": verdict.reason,
        **_counts(verdict.tally),
        "folders": [str(call.folder) for call in verdict.calls],
    }


def _value(rate: ValueRate) -> dict[str, JsonValue]:
    named: dict[str, JsonValue] = {"key": rate.key, "value": rate.value}
    return named | _counts(rate.tally) | {"p_value": rate.p_value, "worse": rate.is_worse}
