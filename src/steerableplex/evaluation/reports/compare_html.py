"""Two runs side by side, as one file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from steerableplex.evaluation.reports import pages
from steerableplex.evaluation.reports.causes import WORST_FIRST, Cause, causes
from steerableplex.evaluation.reports.compare import Comparison
from steerableplex.evaluation.reports.listing import Listing
from steerableplex.evaluation.reports.runs import Run, runs
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import by_scenario, suite_result

_MOST_CAUSES = 3


@dataclass(frozen=True, slots=True)
class _Sample:
    """What there is to hear of one scenario in one run."""

    calls: Sequence[Result]
    causes: Sequence[Cause]

    @property
    def telling(self) -> Result:
        return min(self.calls, key=lambda call: WORST_FIRST.index(call.outcome))


def comparison_html(comparison: Comparison, folder: Path, max_audio_mb: float) -> Iterator[bytes]:
    sides = {"before": Run(suite_result(comparison.before)), "after": Run(suite_result(comparison.after))}
    listing, samples = Listing(folder), {}
    for name, side in reversed(sides.items()):
        listing.add(side.calls, [(name, side.calls)])
        for scenario, calls in by_scenario(side.calls).items():
            samples[scenario, name] = _Sample(calls, causes(calls)[:_MOST_CAUSES])
    changed = [change.scenario for change in comparison.worst_first if change.label != "same"]
    shown = [sample for scenario in changed for name in sides if (sample := samples.get((scenario, name)))]
    first = [call for each in shown for call in [cause.example for cause in each.causes] or [each.telling]]
    listing.finish([cause for side in reversed(sides.values()) for cause in side.causes], max_audio_mb, first)
    return pages.render(
        "compare.html",
        comparison=comparison,
        sides=sides,
        run_counts={name: len(runs(side.verdict)) for name, side in sides.items()},
        samples=samples,
        listing=listing,
        max_audio_mb=max_audio_mb,
    )
