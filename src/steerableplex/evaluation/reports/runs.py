"""Which calls belong together. A rate over unrelated runs would describe none of them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import UTC
from functools import cached_property

from steerableplex.core.events import IMPORTED
from steerableplex.evaluation.reports.causes import Cause, causes
from steerableplex.evaluation.reports.figures import counted, some_of
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import SuiteResult, Tally, suite_result


@dataclass(frozen=True)
class Run:
    verdict: SuiteResult
    pooled: bool = True
    """False for calls that were each a run of their own, which are counted but get no rate."""

    @property
    def calls(self) -> Sequence[Result]:
        return self.verdict.calls

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.calls)

    @cached_property
    def causes(self) -> list[Cause]:
        return causes(self.calls)

    def with_value(self, key: str, value: str) -> list[Result]:
        return [call for call in self.calls if call.matrix.get(key) == value]

    @property
    def agent(self) -> str:
        return some_of(call.agent for call in self.calls)

    @property
    def date(self) -> str:
        return f"{min(call.started_at for call in self.calls).astimezone(UTC):%Y-%m-%d %H:%M} UTC"

    @property
    def headline(self) -> str:
        outcomes, count = self.tally.outcomes, len(self.calls)
        if not self.pooled:
            each = ", ".join(f"{number} {outcome}" for outcome, number in sorted(outcomes.items()))
            return f"{count} separate calls: {each}"
        if outcomes["failed"]:
            return f"{outcomes['failed']:,} of {counted(count, 'call')} failed"
        if missing := count - self.tally.judged:
            return f"{missing:,} of {counted(count, 'call')} {'has' if missing == 1 else 'have'} no verdict"
        return f"{count:,} of {counted(count, 'call')} passed"


def runs(verdict: SuiteResult) -> list[Run]:
    """The newest first."""
    sizes = Counter(call.trial.suite for call in verdict.calls if call.trial)
    groups: dict[Hashable, list[Result]] = defaultdict(list)
    known = [call for call in verdict.calls if call.agent] or verdict.calls
    for call in verdict.calls:
        groups[_run_of(call if call.agent else _nearest(call, known), sizes)].append(call)
    newest_first = sorted(groups.values(), key=lambda calls: max(c.started_at for c in calls), reverse=True)
    return [
        Run(
            # The whole knows which calls an unfinished run lacks.
            verdict if len(groups) == 1 else suite_result(calls, verdict.min_pass_rate),
            pooled=len({call.trial.suite for call in calls if call.trial}) <= 1,
        )
        for calls in newest_first
    ]


def _run_of(call: Result, sizes: Counter[str]) -> Hashable:
    if call.trial and sizes[call.trial.suite] > 1:
        return call.trial.suite
    # A recording's agent is the name of its file.
    agent = "" if call.actor == IMPORTED else call.agent
    return bool(call.trial), agent, call.protocol, call.mode, call.started_at.date()


def _nearest(damaged: Result, known: Sequence[Result]) -> Result:
    """Nothing but its place and its time says where it belongs."""
    return min(
        known,
        key=lambda call: (
            call.folder.parent != damaged.folder.parent,
            abs(call.started_at - damaged.started_at),
        ),
    )
