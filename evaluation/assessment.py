"""What a check comes to."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Assessment:
    passed: bool | None
    """None if it cannot be told."""
    reason: str
    at_s: float | None = None
    evidence: str | None = None
    broken_s: float | None = None
    """When a failure became certain, if that was before the end of the call."""
