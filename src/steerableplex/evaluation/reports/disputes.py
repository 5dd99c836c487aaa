"""The value over which a `verify` or a `called` check failed."""

import json
from dataclasses import dataclass

from pydantic import JsonValue

from steerableplex.core.json_match import difference
from steerableplex.evaluation.result import CheckResult


@dataclass(frozen=True, slots=True)
class Dispute:
    key: str
    expected: JsonValue
    found: JsonValue


def dispute(result: CheckResult) -> Dispute | None:
    """The evidence of these checks is the JSON that was found, unless it was too long to keep whole."""
    try:
        found = json.loads(result.evidence or "")
    except (ValueError, RecursionError):
        return None
    return _first(result.check.get("equals") or result.check.get("arguments"), found)


def _first(expected: JsonValue, found: JsonValue) -> Dispute | None:
    if not (isinstance(expected, dict) and isinstance(found, dict)):
        return None
    for key, value in expected.items():
        if difference({key: value}, found):
            return _first(value, found.get(key)) or Dispute(key, value, found.get(key))
    return None
