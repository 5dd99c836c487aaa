"""A call's words, by the goal that they belong to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from steerableplex.core.text.words import words
from steerableplex.evaluation.result import Result


@dataclass(frozen=True, slots=True)
class Exchange:
    """From the caller's line for a goal until that for the next. It is empty if the call never got there."""

    start_s: float
    caller: Sequence[str]
    agent: Sequence[str]


def exchanges(call: Result, language: str) -> list[Exchange]:
    starts_s = [math.inf if goal.at_s is None else goal.at_s for goal in call.goals]

    def said(speaker: str, start_s: float, end_s: float) -> list[str]:
        lines = (line for line in call.transcript if line.speaker == speaker)
        return words(" ".join(line.text for line in lines if start_s <= line.start_s < end_s), language)

    return [
        Exchange(start_s, said("caller", start_s, end_s), said("agent", start_s, end_s))
        for start_s, end_s in zip(starts_s, [*starts_s[1:], math.inf], strict=True)
    ]


def goal_at(turns: Sequence[Exchange], at_s: float) -> int:
    """The index of the last goal that had begun by then, or of the first."""
    return max((at for at, turn in enumerate(turns) if turn.start_s <= at_s), default=0)
