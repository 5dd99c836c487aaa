"""Calls that did not pass, grouped by the kind of their findings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from steerableplex.core.call_folder import RECORDING
from steerableplex.evaluation.checks.describe import asked
from steerableplex.evaluation.ground import Ground
from steerableplex.evaluation.reports.disputes import dispute
from steerableplex.evaluation.reports.headings import check_heading, heading
from steerableplex.evaluation.reports.reading import log_if_whole
from steerableplex.evaluation.result import CheckResult, Outcome, Result

WORST_FIRST: tuple[Outcome, ...] = ("failed", "error", "invalid", "passed")

_FAULT_OF_ENDING = {
    "hung_up": "hung_up_early",
    "disconnected": "connection_lost",
    "agent_silent": "fell_silent",
    "agent_stuck": "agent_stuck",
    "max_seconds": "stalled",
}


@dataclass(frozen=True, slots=True)
class Cause:
    outcome: Outcome
    title: str
    check: str
    """As the scenario gives it, if the cause is a check."""
    calls: Sequence[Result]
    example: Result
    ground: Ground
    """The example's."""

    @property
    def scenarios(self) -> list[str]:
        return [name for name, _ in Counter(call.scenario for call in self.calls).most_common()]

    @property
    def reason(self) -> str:
        own = self.outcome == "failed" and self.ground.check is not None
        return self.example.checks[self.ground.check or 0].reason if own else self.example.reason


def causes(calls: Sequence[Result]) -> list[Cause]:
    """The gravest and commonest first. A call that failed in several ways is under each."""
    groups: dict[tuple[Outcome, str, str], dict[int, tuple[Result, Ground]]] = defaultdict(dict)
    for call in calls:
        grounds = grounds_of(call)
        for ground in [each for each in grounds if each.fault and call.outcome == "failed"] or grounds[:1]:
            check = "" if ground.check is None else _named(call.checks[ground.check])
            groups[call.outcome, title_of(ground, call), check].setdefault(id(call), (call, ground))
    found = []
    for key, group in groups.items():
        # The best one to hear has a recording, and nothing else wrong with it.
        example = min(group.values(), key=lambda each: (not _has_audio(each[0]), len(each[0].grounds)))
        found.append(Cause(*key, [call for call, _ in group.values()], *example))
    return sorted(found, key=lambda cause: (WORST_FIRST.index(cause.outcome), -len(cause.calls), cause.title))


def title_of(ground: Ground, call: Result) -> str:
    if ground.check is not None and ground.fault:
        return check_heading(next(iter(call.checks[ground.check].check)))
    return heading(ground.kind)


def grounds_of(call: Result) -> Sequence[Ground]:
    """Of a call that did not pass."""
    if call.outcome == "passed":
        return []
    return call.grounds or _from_the_rest(call) or [Ground(kind=call.outcome, at_s=call.metrics.seconds)]


def check_ground(call: Result, index: int) -> Ground:
    failed = call.checks[index].passed is False
    kind = "check_failed" if failed else "undecided"
    return Ground(kind=kind, fault=failed, at_s=call.metrics.seconds, check=index)


def _from_the_rest(call: Result) -> list[Ground]:
    """An older result has no grounds, but its checks and the end of its log are typed."""
    if call.outcome != "failed":
        return []
    checks = [check_ground(call, index) for index, each in enumerate(call.checks) if each.passed is False]
    end = log.end if (log := log_if_whole(call.folder)) else None
    if not end or end.cause not in _FAULT_OF_ENDING:
        return checks
    left = sum(not goal.done for goal in call.goals)
    if checks and end.cause in ("hung_up", "max_seconds") and not left:
        return checks
    spoke_until_s = max((end_s for _, end_s in call.speech.agent), default=0.0)
    since_s = spoke_until_s if end.cause == "agent_silent" else None
    ending = Ground(kind=_FAULT_OF_ENDING[end.cause], fault=True, at_s=end.at_s, since_s=since_s)
    if end.cause == "hung_up" and left == 1:  # That goal may have been a mere goodbye.
        return [*checks, ending]
    return [ending, *(each for each in checks if "never_says" in call.checks[each.check or 0].check)]


def _named(check: CheckResult) -> str:
    """A wrong phone number and a wrong day are two causes, though one check finds both."""
    disputed = dispute(check)
    return asked(check.check) + (f" ({disputed.key})" if disputed else "")


def _has_audio(call: Result) -> bool:
    return (call.folder / RECORDING).is_file()
