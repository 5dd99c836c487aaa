"""What a check finds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Finding:
    passed: bool | None
    """None if it cannot be told."""
    reason: str
    at_s: float | None = None
    evidence: str | None = None
