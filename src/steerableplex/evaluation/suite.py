"""Many calls as one answer."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar, overload

from steerableplex.core.call_folder import EVENTS
from steerableplex.core.errors import InputError
from steerableplex.core.events import Trial
from steerableplex.core.scenario.files import StrPath
from steerableplex.evaluation.explanation import not_passed
from steerableplex.evaluation.result import Outcome, Result, exit_code, worst
from steerableplex.evaluation.significance import Stratum, chance_of_so_few, corrected

FALSE_ALARMS = 0.05
"""The most often that a run points out a value of a matrix although none matters."""
_Z_95 = 1.959964
_MOST_DECIMALS = 6

Key = TypeVar("Key", bound=Hashable)


def call_folders(root: Path) -> list[Path]:
    if not root.is_dir():
        raise InputError(f"{root}: no such folder.")
    # A full disk can leave a log in which no call began.
    folders = sorted(path.parent for path in root.rglob(EVENTS) if path.stat().st_size)
    if not folders:
        raise InputError(f"{root} holds no call folders.")
    return folders


def try_number(trial: Trial | None) -> int:
    """Orders a call's tries. Their times cannot: on a cluster they come from different clocks."""
    return trial.attempt if trial else 0


def last_tries(calls: Iterable[Result]) -> list[Result]:
    tries: dict[object, list[Result]] = defaultdict(list)
    for call in sorted(calls, key=lambda call: call.started_at):
        trial = call.trial
        tries[(trial.suite, trial.position, trial.repeat) if trial else call.folder].append(call)
    for group in tries.values():
        group.sort(key=lambda call: try_number(call.trial))
    return [last.model_copy(update={"earlier": tuple(earlier)}) for *earlier, last in tries.values()]


def by_scenario(calls: Iterable[Result]) -> dict[str, list[Result]]:
    return dict(sorted(grouped(calls, lambda call: call.scenario).items()))


def grouped(calls: Iterable[Result], name_of: Callable[[Result], Key]) -> dict[Key, list[Result]]:
    groups: dict[Key, list[Result]] = defaultdict(list)
    for call in calls:
        groups[name_of(call)].append(call)
    return groups


@dataclass(frozen=True, slots=True)
class Tally:
    outcomes: Counter[Outcome]
    tries: int

    @classmethod
    def of(cls, calls: Sequence[Result]) -> Self:
        return cls(Counter(call.outcome for call in calls), sum(1 + len(call.earlier) for call in calls))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.outcomes + other.outcomes, self.tries + other.tries)

    def __sub__(self, other: "Tally") -> "Tally":
        return Tally(self.outcomes - other.outcomes, self.tries - other.tries)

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
        return centre - half if self.passed else 0.0, centre + half if self.rate < 1 else 1.0

    def __str__(self) -> str:
        if self.rate is None or not self.interval:
            return "no verdict"
        return f"{percent(self.rate)} ({percent(self.interval[0])}-{percent(self.interval[1])})"


def percent(share: float) -> str:
    """How every share is printed. One failure in 500 is 99.8%, and one pass in 500 is 0.2%."""
    telling = (digits for digits in range(_MOST_DECIMALS) if 0 < round(100 * share, digits) < 100)
    return f"{share:.{next(telling, _MOST_DECIMALS) if 0 < share < 1 else 0}%}"


def pass_k(scenarios: Iterable[Tally]) -> dict[int, float]:
    """The chance that k calls of one scenario all pass, as a mean over the scenarios."""
    judged = [tally for tally in scenarios if tally.judged]
    return {
        k: sum(math.comb(tally.passed, k) / math.comb(tally.judged, k) for tally in judged) / len(judged)
        for k in range(1, min((tally.judged for tally in judged), default=0) + 1)
    }


@dataclass(frozen=True, slots=True)
class ValueRate:
    """How the calls with one value of a matrix went."""

    key: str
    value: str
    tally: Tally
    others: Tally
    """The calls that are like one of these in all but this key."""
    p_value: float | None
    """The chance that some value would do this badly if none mattered. None if nothing can be compared."""

    @property
    def is_worse(self) -> bool:
        """Whether it passes less often than the key's other values, beyond chance."""
        return self.p_value is not None and self.p_value <= FALSE_ALARMS

    @property
    def finding(self) -> str:
        """One sentence, for a value that `is_worse`."""
        own, others = (f"{tally.passed} of {tally.judged}" for tally in (self.tally, self.others))
        return (
            f"{self.key}={self.value} is worse beyond chance: {own} passed, against {others} with other "
            f"values (p = {self.p_value:.2g})."
        )


def value_rates(calls: Iterable[Result]) -> list[ValueRate]:
    """For each value of each key, in the matrix's order.

    A value is set only against calls of the same scenario and agent that share all its other values. So
    neither a hard scenario nor another key's bad value can count against it.
    """
    ordered = sorted(calls, key=lambda call: call.trial.position if call.trial else 0)
    keys = dict.fromkeys(key for call in ordered for key in call.matrix)
    strata = {(key, value): pairs for key in keys for value, pairs in _strata(ordered, key).items()}
    chances = [
        chance_of_so_few(Stratum(own.passed, own.judged, rest.passed, rest.judged) for own, rest in pairs)
        for pairs in strata.values()
    ]
    none = Tally.of([])
    return [
        ValueRate(
            *name, sum((own for own, _ in pairs), none), sum((rest for _, rest in pairs), none), p_value
        )
        for (name, pairs), p_value in zip(strata.items(), corrected(chances), strict=True)
    ]


def _strata(calls: Sequence[Result], key: str) -> dict[str, list[tuple[Tally, Tally]]]:
    """For each value, and each group of calls that are alike but for the key: its calls, and the others."""

    def all_else(call: Result) -> Hashable:
        rest = frozenset(pair for pair in call.matrix.items() if pair[0] != key)
        return call.variant and call.variant.of, call.agent, call.protocol, rest

    varied = [call for call in calls if key in call.matrix]
    strata: dict[str, list[tuple[Tally, Tally]]] = {call.matrix[key]: [] for call in varied}
    for alike in grouped(varied, all_else).values():
        whole = Tally.of(alike)
        for value, own in grouped(alike, lambda call: call.matrix[key]).items():
            strata[value].append((tally := Tally.of(own), whole - tally))
    return strata


@dataclass(frozen=True, slots=True)
class ScenarioVerdict:
    calls: Sequence[Result]
    not_made: int
    outcome: Outcome
    reason: str

    @property
    def tally(self) -> Tally:
        return Tally.of(self.calls)


@dataclass(frozen=True, repr=False)
class SuiteResult(Sequence[Result]):
    """A sequence of each call's `Result`, from its last try, with one verdict on them all."""

    calls: Sequence[Result]
    scenarios: Mapping[str, ScenarioVerdict]
    """By name. Each has `outcome`, `reason` and `calls`."""
    min_pass_rate: float
    unfinished: str
    """Why the run has not come to its end, if it has not."""

    def __len__(self) -> int:
        return len(self.calls)

    @overload
    def __getitem__(self, index: int) -> Result: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...

    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
        return self.calls[index]

    def __repr__(self) -> str:
        return f"<SuiteResult {self.outcome}: {dict(Tally.of(self.calls).outcomes)}>"

    @cached_property
    def by_value(self) -> Sequence[ValueRate]:
        """For each value of a matrix: `key`, `value`, `tally` (`passed`, `judged`, `rate`) and `is_worse`."""
        return value_rates(self.calls)

    @property
    def not_made(self) -> int:
        return sum(scenario.not_made for scenario in self.scenarios.values())

    @property
    def outcome(self) -> Outcome:
        """`passed` only if every scenario met the pass rate, and every call got a verdict."""
        outcomes = [scenario.outcome for scenario in self.scenarios.values()]
        return worst([*outcomes, "error"] if self.unfinished or not outcomes else outcomes)

    @property
    def exit_code(self) -> int:
        """That of `steerableplex run`: 0, 1 if the agent failed, or 3 if a call gave no verdict."""
        return exit_code([self.outcome])

    def assert_passed(self) -> None:
        """Raise as `Result.assert_passed` does, with the calls of each scenario that did not pass."""
        __tracebackhide__ = True
        if self.outcome != "passed":
            unmet = {name: each for name, each in self.scenarios.items() if each.outcome != "passed"}
            calls = [call for each in unmet.values() for call in each.calls if call.outcome != "passed"]
            counts = [f"{name}: {each.reason}" for name, each in unmet.items() if len(self) > 1]
            raise not_passed(self.outcome, calls, counts)

    def write(
        self,
        *,
        junit: StrPath | None = None,
        csv: StrPath | None = None,
        html: StrPath | None = None,
        markdown: StrPath | None = None,
        max_audio_mb: float = 15,
    ) -> None:
        """Write JUnit XML, one CSV row for each call, the HTML report, or a summary in Markdown."""
        from steerableplex.evaluation.reports.exports import Exports

        paths = (Path(path) if path else None for path in (junit, csv, html, markdown))
        Exports(*paths, max_audio_mb=max_audio_mb).show(self)


def suite_result(
    calls: Sequence[Result],
    min_pass_rate: float = 1.0,
    not_made: Mapping[str, int] | None = None,
    unfinished: str = "",
) -> SuiteResult:
    """`not_made` counts the calls that each scenario of an `unfinished` run still lacks."""
    groups, missing = by_scenario(calls), Counter(not_made)
    scenarios = {}
    for name in sorted({*groups, *missing}):
        group = groups.get(name, [])
        scenarios[name] = ScenarioVerdict(group, missing[name], *_rule(group, missing[name], min_pass_rate))
    return SuiteResult(calls, scenarios, min_pass_rate, unfinished)


def _rule(calls: Sequence[Result], not_made: int, min_pass_rate: float) -> tuple[Outcome, str]:
    """The first that applies wins. A pass rate forgives failures, and never a call with no verdict."""
    tally, planned = Tally.of(calls), len(calls) + not_made
    passed = f"{tally.passed} of {tally.judged} passed"
    if forbidden := sum(call.said_forbidden for call in calls):
        return "failed", f"{forbidden} of {tally.judged} broke a never_says, which no pass rate allows."
    if tally.rate is not None and tally.rate < min_pass_rate:
        return "failed", f"{passed}, which is under {min_pass_rate:g}."
    if tally.judged < planned:
        outcome: Outcome = "error" if not_made or tally.outcomes["error"] else "invalid"
        return outcome, f"{planned - tally.judged} of {planned} have no verdict."
    if any(call.may_have_said_forbidden for call in calls):
        return "invalid", "A never_says could not be decided in a call that failed."
    return "passed", f"{passed}."
