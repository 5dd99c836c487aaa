"""The clinic's switches."""

import itertools
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Literal

from steerableplex.core.language import ENGLISH

WORDINGS = 5

ClinicLanguage = Literal["en", "es", "fr"]
Habit = Literal[
    "been-before",
    "spelling",
    "day-again",
    "two-times",
    "read-back",
    "wrong-read-back",
    "slow-sentences",
    "silent-hold",
    "music-hold",
    "short-hold",
    "transfer",
    "late-greeting",
    "code",
    "menu",
    "key-in",
    "last-name",
    "last-four",
    "insurance",
    "upsell",
    "hangs-up",
]
"""What a correct agent may do, and a caller must cope with."""

ClinicDefect = Literal["never-returns", "ignores-correction", "books-another-day"]


@dataclass(frozen=True, slots=True)
class ClinicConfig:
    habits: Set[Habit] = frozenset()
    wording: int = 0
    defects: Set[ClinicDefect] = frozenset()
    language: str = ENGLISH


def in_turn(
    habits: Set[Habit], wording: int | None, defects: Set[ClinicDefect], language: str = ENGLISH
) -> Callable[[], ClinicConfig]:
    """The same clinic for every call. Without a wording, each call gets the next."""
    wordings = itertools.cycle(range(WORDINGS) if wording is None else [wording])
    return lambda: ClinicConfig(habits, next(wordings), defects, language)
