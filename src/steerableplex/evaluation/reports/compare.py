"""What changed between two runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from scipy import stats

from steerableplex.evaluation.reports import figures
from steerableplex.evaluation.reports.reading import log_if_whole
from steerableplex.evaluation.result import Outcome, Result
from steerableplex.evaluation.suite import Tally, by_scenario

Label = Literal["worse", "lost", "unknown", "new", "better", "same"]

_CLEAR_SHIFT_P = 0.01
_NOTICEABLE_MS = 100
_NO_VERDICT: tuple[Outcome, ...] = ("invalid", "error")


@dataclass(frozen=True, slots=True)
class Side:
    """One scenario in one run, which may have no calls of it."""

    tally: Tally
    forbidden: int = 0
    """The failed calls that broke a `never_says`."""
    dropped: int = 0
    """The failed calls whose connection was lost."""

    @classmethod
    def of(cls, calls: Sequence[Result]) -> Self:
        logs = [log_if_whole(call.folder) for call in calls if call.outcome == "failed"]
        dropped = sum(log.end.cause == "disconnected" for log in logs if log and log.end)
        return cls(Tally.of(calls), sum(call.said_forbidden for call in calls), dropped)

    @property
    def calls(self) -> int:
        return self.tally.outcomes.total()

    @property
    def faults(self) -> tuple[int, int, int]:
        """The grave kinds count by themselves, or they could hide behind a mended check."""
        return self.tally.outcomes["failed"], self.forbidden, self.dropped

    def share(self, outcome: Outcome) -> float:
        return self.tally.outcomes[outcome] / self.calls if self.calls else 0.0

    def __str__(self) -> str:
        if not self.calls:
            return "not run"
        tally = self.tally
        counts = {"with a forbidden phrase": self.forbidden, "dropped": self.dropped}
        counts |= {outcome: tally.outcomes[outcome] for outcome in _NO_VERDICT}
        notes = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
        verdicts = f"{tally.passed} of {tally.judged}" if tally.judged else "no verdict"
        return f"{verdicts} ({notes})" if notes else verdicts


@dataclass(frozen=True, slots=True)
class Change:
    scenario: str
    before: Side
    after: Side
    reasons: Sequence[str] = ()
    """Of the checks that fail more often, and of the calls that lost their verdicts."""

    @property
    def label(self) -> Label:
        """The first that applies wins."""
        was, now = self.before.tally, self.after.tally
        if self.chance is not None:
            return "worse"
        if self.unproven:
            return "lost" if was.judged else "unknown"
        if not self.before.calls:
            return "new"
        return "better" if was.rate is None or (now.rate or 0) > was.rate else "same"

    @property
    def unproven(self) -> bool:
        """Verdicts are missing that could have shown a regression."""
        was, now = self.before, self.after
        no_baseline = was.calls > 0 and not was.tally.judged and now.tally.outcomes["failed"] > 0
        grew = any(now.share(outcome) > was.share(outcome) for outcome in _NO_VERDICT)
        return not now.tally.judged or no_baseline or grew

    @property
    def chance(self) -> float | None:
        """Of so large a rise in faults from an unchanged agent, by Fisher's exact test. None for no rise."""
        old, new = self.before.tally.judged, self.after.tally.judged
        chances = [
            float(stats.fisher_exact([[old - was, was], [new - now, now]], alternative="greater").pvalue)
            for was, now in zip(self.before.faults, self.after.faults, strict=True)
            if now * old > was * new
        ]
        return min(chances, default=None)

    def exit_code(self, alpha: float) -> int:
        """A forbidden phrase where there was none is never put down to chance."""
        if (chance := self.chance) is not None and (
            chance <= alpha or (self.after.forbidden and not self.before.forbidden)
        ):
            return 1
        return 3 if self.unproven else 0


@dataclass(frozen=True, slots=True)
class Comparison:
    before: Sequence[Result]
    after: Sequence[Result]
    alpha: float
    changes: Sequence[Change]
    shifts: Sequence[str]
    differences: Sequence[str]

    @classmethod
    def of(cls, before: Sequence[Result], after: Sequence[Result], alpha: float) -> Self:
        runs = before, after
        return cls(*runs, alpha, changes(*runs), list(latency_shifts(*runs)), unlike(*runs))

    @property
    def exit_code(self) -> int:
        codes = [change.exit_code(self.alpha) for change in self.changes]
        return 1 if 1 in codes else max(codes)

    @property
    def outcome(self) -> Outcome:
        return "failed" if self.exit_code == 1 else "invalid" if self.exit_code else "passed"

    @property
    def headline(self) -> str:
        count = sum(change.exit_code(self.alpha) == self.exit_code for change in self.changes)
        some = f"{count:,} of {figures.counted(len(self.changes), 'scenario')}"
        if self.exit_code:
            return (
                f"{some} got worse"
                if self.exit_code == 1
                else f"Missing verdicts may hide a change in {some}"
            )
        by_chance = any(change.label == "worse" for change in self.changes)
        return "No scenario got worse" + " beyond chance" * by_chance

    @property
    def worst_first(self) -> list[Change]:
        return sorted(self.changes, key=lambda change: get_args(Label).index(change.label))


def changes(before: Sequence[Result], after: Sequence[Result]) -> list[Change]:
    old, new = by_scenario(before), by_scenario(after)
    found = []
    for name in sorted({*old, *new}):
        was, now = old.get(name, []), new.get(name, [])
        change = Change(name, Side.of(was), Side.of(now))
        # One reason for each outcome, as those of invalid calls are seldom worded alike.
        missing = {call.outcome: call.reason for call in now if not call.has_verdict}
        reasons = [*_newly_failing(was, now), *(missing.values() if change.unproven else ())]
        found.append(replace(change, reasons=reasons))
    return found


def latency_shifts(before: Sequence[Result], after: Sequence[Result]) -> Iterator[str]:
    """Over the scenarios that both runs have, where the shift is both clear and large enough to hear."""
    shared = set(by_scenario(before)) & set(by_scenario(after))
    for metric, title in figures.TIMES.items():
        old, new = (
            figures.pooled_time([call for call in run if call.scenario in shared], metric)
            for run in (before, after)
        )
        if old.median is None or new.median is None or abs(new.median - old.median) < _NOTICEABLE_MS:
            continue
        if stats.mannwhitneyu(old.values, new.values).pvalue < _CLEAR_SHIFT_P:
            yield (
                f"The median {title.lower()} went from {old.median:.0f} ms "
                f"(of {old.count}) to {new.median:.0f} ms (of {new.count})."
            )


def unlike(before: Sequence[Result], after: Sequence[Result]) -> list[str]:
    """The ways in which our own side differed, any of which can move a pass rate."""
    old, new = by_scenario(before), by_scenario(after)
    found: dict[str, None] = {}
    for name in sorted(set(old) & set(new)):
        ours_before, ours_after = _settings(old[name]), _settings(new[name])
        for key in sorted({*ours_before, *ours_after}):
            was, now = (" or ".join(sorted(side.get(key, {"none"}))) for side in (ours_before, ours_after))
            if was == now:
                continue
            if key == "scenario":
                found[f"The scenario {name} was edited."] = None
            else:
                found[f"The {key} differs" + ("." if key.endswith("prompt") else f": {was}, then {now}.")] = (
                    None
                )
    return list(found)


def _settings(calls: Sequence[Result]) -> dict[str, set[str]]:
    settings: dict[str, set[str]] = {}
    # A call that never started names no director.
    for result in _judged(calls) or calls:
        described = {
            **result.model_dump(include={"actor", "protocol", "clock", "version"}),
            "line": result.line.model_dump_json(exclude_defaults=True),
            "scenario": result.scenario_digest,
            **{f"{role} model": model for role, model in result.models.items()},
            **{f"{role} prompt": prompt for role, prompt in result.prompts.items()},
        }
        for key, value in described.items():
            settings.setdefault(key, set()).add(value)
    return settings


def _judged(calls: Sequence[Result]) -> list[Result]:
    return [call for call in calls if call.has_verdict]


def _newly_failing(before: Sequence[Result], after: Sequence[Result]) -> list[str]:
    def failures(results: list[Result]) -> Iterator[tuple[str, str]]:
        for result in results:
            broken = [(repr(check.check), check.reason) for check in result.checks if check.passed is False]
            yield from broken or [("call", result.reason)] * (result.outcome == "failed")

    old, new = _judged(before), _judged(after)
    was, now = (Counter(key for key, _ in failures(results)) for results in (old, new))
    reasons = dict(failures(new))
    return [reasons[key] for key in now if old and now[key] / len(new) > was[key] / len(old)]
