"""What changed between two runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy import stats

from steerableplex.evaluation.result import Distribution, Result
from steerableplex.evaluation.suite import Scored, Tally, by_scenario

_CLEAR_SHIFT_P = 0.01
_NOTICEABLE_MS = 100


@dataclass(frozen=True, slots=True)
class Change:
    scenario: str
    before: Tally
    after: Tally
    newly_failing: list[str]
    """The reasons of the checks that fail more often."""

    @property
    def regressed(self) -> bool:
        return (
            self.before.rate is not None
            and self.after.rate is not None
            and self.after.rate < self.before.rate
        )

    @property
    def improved(self) -> bool:
        return (
            self.before.rate is not None
            and self.after.rate is not None
            and self.after.rate > self.before.rate
        )

    @property
    def unchecked(self) -> bool:
        """It had a verdict, and now has none."""
        return self.before.judged > 0 and not self.after.judged

    @property
    def chance(self) -> float:
        """Of a drop at least this large from an unchanged agent, by Fisher's exact test."""
        table = [[tally.passed, tally.judged - tally.passed] for tally in (self.before, self.after)]
        return float(stats.fisher_exact(table, alternative="greater").pvalue)


def changes(before: Sequence[Scored], after: Sequence[Scored]) -> list[Change]:
    old, new = by_scenario(before), by_scenario(after)
    return [
        Change(
            name,
            Tally.of(old.get(name, [])),
            Tally.of(new.get(name, [])),
            _newly_failing(old.get(name, []), new.get(name, [])),
        )
        for name in sorted({*old, *new})
    ]


def latency_shifts(before: Sequence[Scored], after: Sequence[Scored]) -> Iterator[str]:
    """Over the scenarios that both runs have, where the shift is both clear and large enough to hear."""
    shared = set(by_scenario(before)) & set(by_scenario(after))
    for metric in ("response_latency_ms", "yield_latency_ms"):
        old, new = (
            Distribution.of(
                ms for r in _judged(run) if r.scenario in shared for ms in getattr(r.metrics, metric).values
            )
            for run in (before, after)
        )
        if old.median is None or new.median is None or abs(new.median - old.median) < _NOTICEABLE_MS:
            continue
        if stats.mannwhitneyu(old.values, new.values).pvalue < _CLEAR_SHIFT_P:
            yield (
                f"The median {metric.removesuffix('_ms').replace('_', ' ')} went from {old.median:.0f} ms "
                f"(of {old.count}) to {new.median:.0f} ms (of {new.count})."
            )


def unlike(before: Sequence[Scored], after: Sequence[Scored]) -> list[str]:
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


def _settings(calls: Sequence[Scored]) -> dict[str, set[str]]:
    settings: dict[str, set[str]] = {}
    # A call that never started names no director.
    for result in _judged(calls) or [call.result for call in calls]:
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


def _judged(calls: Sequence[Scored]) -> list[Result]:
    return [call.result for call in calls if call.result.outcome in ("passed", "failed")]


def _newly_failing(before: Sequence[Scored], after: Sequence[Scored]) -> list[str]:
    def failures(results: list[Result]) -> Iterator[tuple[str, str]]:
        for result in results:
            broken = [(repr(check.check), check.reason) for check in result.checks if check.passed is False]
            yield from broken or [("call", result.reason)] * (result.outcome == "failed")

    old, new = _judged(before), _judged(after)
    was, now = (Counter(key for key, _ in failures(results)) for results in (old, new))
    reasons = dict(failures(new))
    return [reasons[key] for key in now if old and now[key] / len(new) > was[key] / len(old)]
