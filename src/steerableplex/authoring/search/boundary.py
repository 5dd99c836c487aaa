"""Where an agent first stops passing, on a row of levels from easy to hard. It makes no call itself.

All follows from the calls so far, so a side that later calls overturn is simply searched again.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Self

from steerableplex.authoring.search.calls import is_down
from steerableplex.evaluation.result import Outcome

_SURE_LEAD = 2
_MOST_VERDICTS = 5
_MOST_WITHOUT_VERDICT = 2
_PASSES_THAT_RAISE_DOUBT = 2


@dataclass(frozen=True, slots=True)
class Probe:
    """One call."""

    level: int
    outcome: Outcome
    will_recur: bool = False
    said_forbidden: bool = False


@dataclass(frozen=True, slots=True)
class Level:
    index: int
    passed: int = 0
    failed: int = 0
    no_verdict: int = 0

    @property
    def verdicts(self) -> int:
        return self.passed + self.failed

    @property
    def calls(self) -> int:
        return self.verdicts + self.no_verdict

    @property
    def lead(self) -> int:
        return self.passed - self.failed

    @property
    def is_open(self) -> bool:
        """Another call here could tell more."""
        is_sure = abs(self.lead) >= _SURE_LEAD or self.verdicts >= _MOST_VERDICTS
        return not is_sure and self.no_verdict < _MOST_WITHOUT_VERDICT


@dataclass(frozen=True)
class Boundary:
    size: int
    """How many levels there are. Level 0 is the easy end."""
    budget: int
    required: int | None = None
    probes: tuple[Probe, ...] = ()

    def after(self, probe: Probe) -> Self:
        return replace(self, probes=(*self.probes, probe))

    @property
    def next_level(self) -> int | None:
        """None once the search is over."""
        if len(self.probes) >= self.budget or self.is_down:
            return None
        return next((level.index for level in (*self._needed(), *self._unsurveyed())), None)

    @property
    def is_settled(self) -> bool:
        """More calls would neither narrow the answer nor confirm it."""
        return not any(self._needed())

    @property
    def is_down(self) -> bool:
        return is_down([probe.outcome for probe in self.probes])

    @cached_property
    def levels(self) -> Sequence[Level]:
        """From easy to hard. If the agent fails at the first and passes at the last, that one is easy."""
        seen = Counter((probe.level, probe.outcome) for probe in self.probes)
        given = [
            Level(at, seen[at, "passed"], seen[at, "failed"], seen[at, "invalid"] + seen[at, "error"])
            for at in range(self.size)
        ]
        # A gate's "beyond" must not turn with the results.
        is_backwards = self.required is None and given[0].lead <= -_SURE_LEAD and given[-1].lead > 0
        return given[::-1] if is_backwards else given

    @property
    def fails_at(self) -> Level | None:
        """The easiest level at which most calls failed."""
        return next((level for level in self.levels if level.lead < 0), None)

    @property
    def passes_at(self) -> Level | None:
        """The hardest level before that at which most calls passed."""
        return next((level for level in reversed(self.easier) if level.lead > 0), None)

    @property
    def easier(self) -> Sequence[Level]:
        """Those before `fails_at`."""
        return self.levels[: self.levels.index(self.fails_at)] if self.fails_at else self.levels

    @property
    def harder(self) -> Sequence[Level]:
        """Those after `fails_at`."""
        return self.levels[len(self.easier) + 1 :]

    @property
    def without_verdict(self) -> list[list[Level]]:
        """The stretches in which calls were made, and none passed or failed."""
        tried = [level for level in self.levels if level.calls]
        return [list(run) for judged, run in groupby(tried, lambda level: level.verdicts > 0) if not judged]

    @property
    def failures_within_requirement(self) -> list[Probe]:
        assert self.required is not None
        return [each for each in self.probes if each.level <= self.required and each.outcome == "failed"]

    @property
    def gate(self) -> Outcome:
        """It forgives one failure up to the required level, if three passes there outweigh it."""
        assert self.required is not None
        failures = self.failures_within_requirement
        is_reached = self.passes_at is not None and self.passes_at.index >= self.required
        outweighed = (self.levels[each.level].lead >= _SURE_LEAD for each in failures)
        is_forgiven = len(failures) <= 1 and all(outweighed) and not any(f.said_forbidden for f in failures)
        if is_reached and is_forgiven:
            return "passed"
        return "failed" if failures else "error" if self.is_down else "invalid"

    def _needed(self) -> Iterator[Level]:
        """The most pressing first."""
        yield from self._retried()
        opening = (0,) if self.required is None else (0, self.required)
        yield from (level for level in self.levels if level.index in opening and not level.calls)
        if self.required is not None and len(failures := self.failures_within_requirement) == 1:
            yield from (level for level in [self.levels[failures[0].level]] if level.is_open)
        failing = self.fails_at
        if failing and failing.is_open and self._passes_since(failing) >= _PASSES_THAT_RAISE_DOUBT:
            yield failing  # Halving that keeps closing in on one failure may be chasing chance.
        yield from self._halved()
        tied = [level for level in reversed(self.easier) if level.verdicts and not level.lead]
        beyond = [level for level in tied if not self.passes_at or self._is_after(level, self.passes_at)]
        yield from (level for level in (*beyond, failing, self.passes_at, *tied) if level and level.is_open)

    def _retried(self) -> Iterator[Level]:
        """A call with no verdict is taken for chance, until a level has given none twice."""
        if not self.probes or (last := self.probes[-1]).will_recur:
            return
        if all(level.no_verdict < _MOST_WITHOUT_VERDICT for level in self.levels):
            yield from (level for level in self.levels if level.index == last.level and not level.verdicts)

    def _halved(self) -> Iterator[Level]:
        easier = self.easier
        start = max((at + 1 for at, level in enumerate(easier) if level.verdicts), default=0)
        gap = easier[start:]
        runs = _untried_runs(gap)
        if not any(level.calls for level in gap):
            yield from map(_middle, runs)
            return
        if 2 * sum(level.no_verdict for level in self.levels) >= self.budget:
            return
        # Between two levels that gave no verdict, none is expected.
        for run in sorted(runs, key=len, reverse=True):
            if run[-1] == self.levels[-1]:
                yield run[-1]
            elif run[0] == gap[0] or run[-1] == gap[-1] or 2 * len(run) > self.size:
                yield _middle(run)

    def _unsurveyed(self) -> Iterator[Level]:
        """Halving takes harder to be worse. Calls that are left over put that to the test."""
        if self.passes_at:
            passing = self.levels[: self.levels.index(self.passes_at)]
            yield from (_middle(run) for run in _untried_runs(passing) if 3 * len(run) > self.size)
        elif self.fails_at:
            others = (self.levels[-1], _middle(self.levels))
            yield from (level for level in others if not level.calls)

    def _passes_since(self, level: Level) -> int:
        last = max(at for at, probe in enumerate(self.probes) if probe.level == level.index)
        return sum(probe.outcome == "passed" for probe in self.probes[last + 1 :])

    def _is_after(self, level: Level, other: Level) -> bool:
        return self.levels.index(level) > self.levels.index(other)


def _untried_runs(levels: Sequence[Level]) -> list[list[Level]]:
    return [list(run) for tried, run in groupby(levels, lambda level: level.calls > 0) if not tried]


def _middle(run: Sequence[Level]) -> Level:
    return run[len(run) // 2]
