"""Many calls as one answer."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from steerableplex.errors import InputError
from steerableplex.evaluation.result import Outcome, Result
from steerableplex.events import Trial
from steerableplex.folder import EVENTS, RESULT

_Z_95 = 1.959964


@dataclass(frozen=True, slots=True)
class Scored:
    folder: Path
    result: Result
    earlier: tuple["Scored", ...] = ()
    """The tries that this one replaced."""


def call_folders(root: Path) -> list[Path]:
    if not root.is_dir():
        raise InputError(f"{root}: no such folder.")
    # A full disk can leave a log in which no call began.
    folders = sorted(path.parent for path in root.rglob(EVENTS) if path.stat().st_size)
    if not folders:
        raise InputError(f"{root} holds no call folders.")
    return folders


def load_calls(root: Path) -> list[Scored]:
    """The last try of every call under the folder."""
    folders = call_folders(root)
    calls = last_tries(
        Scored(folder, Result.read(folder)) for folder in folders if (folder / RESULT).is_file()
    )
    unscored = [folder for folder in folders if not (folder / RESULT).is_file()]
    if unscored:
        raise InputError(f"{unscored[0]} has no {RESULT} yet. Run: steerableplex score {root}")
    return calls


def try_number(trial: Trial | None) -> int:
    """Orders a call's tries. Their times cannot: on a cluster they come from different clocks."""
    return trial.attempt if trial else 0


def last_tries(calls: Iterable[Scored]) -> list[Scored]:
    tries: dict[object, list[Scored]] = defaultdict(list)
    for call in sorted(calls, key=lambda call: call.result.started_at):
        trial = call.result.trial
        tries[(trial.suite, trial.position, trial.repeat) if trial else call.folder].append(call)
    for group in tries.values():
        group.sort(key=lambda call: try_number(call.result.trial))
    return [Scored(last.folder, last.result, tuple(earlier)) for *earlier, last in tries.values()]


def by_scenario(calls: Iterable[Scored]) -> dict[str, list[Scored]]:
    groups: dict[str, list[Scored]] = defaultdict(list)
    for call in calls:
        groups[call.result.scenario].append(call)
    return dict(sorted(groups.items()))


@dataclass(frozen=True, slots=True)
class Tally:
    outcomes: Counter[Outcome]
    tries: int

    @classmethod
    def of(cls, calls: Sequence[Scored]) -> Self:
        return cls(
            Counter(call.result.outcome for call in calls), sum(1 + len(call.earlier) for call in calls)
        )

    @property
    def passed(self) -> int:
        return self.outcomes["passed"]

    @property
    def judged(self) -> int:
        """Invalid calls and errors say nothing about the agent."""
        return self.passed + self.outcomes["failed"]

    @property
    def rate(self) -> float | None:
        return self.passed / self.judged if self.judged else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, at 95%."""
        if self.rate is None:
            return None
        pull = _Z_95**2 / self.judged
        centre = (self.rate + pull / 2) / (1 + pull)
        half = math.sqrt(pull * (self.rate * (1 - self.rate) + pull / 4)) / (1 + pull)
        return max(0.0, centre - half), min(1.0, centre + half)

    def __str__(self) -> str:
        if self.rate is None or not self.interval:
            return "no verdict"
        return f"{self.rate:.0%} ({self.interval[0]:.0%}-{self.interval[1]:.0%})"


def pass_k(scenarios: Iterable[Tally]) -> dict[int, float]:
    """The chance that k calls of one scenario all pass, as a mean over the scenarios."""
    judged = [tally for tally in scenarios if tally.judged]
    return {
        k: sum(math.comb(tally.passed, k) / math.comb(tally.judged, k) for tally in judged) / len(judged)
        for k in range(1, min((tally.judged for tally in judged), default=0) + 1)
    }
