"""A stretch of a call's time."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    start_s: float
    end_s: float

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s

    def holds(self, at_s: float) -> bool:
        return self.start_s <= at_s < self.end_s

    def overlaps(self, other: "Span") -> bool:
        return self.start_s < other.end_s and other.start_s < self.end_s


def joined(spans: Iterable[Span], across_s: float) -> list[Span]:
    """The spans, with every gap shorter than this closed."""
    whole: list[Span] = []
    for span in spans:
        if whole and span.start_s - whole[-1].end_s < across_s:
            whole[-1] = Span(whole[-1].start_s, max(whole[-1].end_s, span.end_s))
        else:
            whole.append(span)
    return whole
