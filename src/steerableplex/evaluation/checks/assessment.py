"""What a check comes to."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Assessment:
    """What a check says of a call."""

    passed: bool | None
    """None if it cannot be told, which makes the call invalid."""
    reason: str
    """A sentence for the result."""
    at_s: float | None = None
    """The moment of the call that it is about."""
    evidence: str | None = None
    """The words that it rests on."""
    broken_s: float | None = None
    """When a failure became certain, if that was before the end of the call."""
    captured: Mapping[str, str] = field(default_factory=dict)
    """Text for other checks, under the names in the check's `captured_groups`."""
    ran: bool = True
    """False if the check does not apply to the call, as one that needs audio does not to text."""
    words: str | None = None
    """The part of a built-in check's evidence that decided it."""
