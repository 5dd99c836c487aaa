"""From findings to an outcome.

A proven fault always stands, and nothing that we caused or could not hear counts against the agent.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from steerableplex.evaluation.result import Outcome
from steerableplex.evaluation.verdict import findings as found
from steerableplex.evaluation.verdict.findings import Excuse, Fault, Finding

F = TypeVar("F", bound=Finding)

_DEFINED = list(vars(found).values())


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    grounds: tuple[Finding, ...]
    excuse: Excuse | None = None
    """Why the grounds do not count against the agent."""

    @property
    def will_recur(self) -> bool:
        unanswerable = isinstance(self.excuse, found.UnansweredQuestion | found.GuessedAnswer)
        return unanswerable or isinstance(self.grounds[0], found.NoCheckRan | found.NotInItsLanguage)


def rank(findings: Iterable[Finding]) -> Verdict:
    """The first row that applies wins, whatever order the findings come in."""
    ordered = sorted(findings, key=_precedence)

    def every(kind: type[F]) -> list[F]:
        return [finding for finding in ordered if isinstance(finding, kind)]

    faults, excuses, questions = every(Fault), every(Excuse), every(found.UnansweredQuestion)
    outages, slips = every(found.Outage), every(found.Slip)
    standing = [fault for fault in faults if not any(_covers(excuse, fault) for excuse in excuses)]
    if proven := [fault for fault in standing if fault.proven]:
        return Verdict("failed", (*_telling(proven if outages or slips else standing), *outages[:1]))
    if outages:
        return Verdict("error", (outages[0],))
    if slips:
        stuck_on = questions[-1] if questions and isinstance(slips[0], found.CallerStuck) else None
        return Verdict("invalid", (slips[0],), stuck_on)
    if faults and not standing:
        excuse = next(excuse for excuse in excuses if any(_covers(excuse, fault) for fault in faults))
        return Verdict("invalid", _telling([fault for fault in faults if _covers(excuse, fault)]), excuse)
    if standing:
        return Verdict("failed", _telling(standing))
    if undecided := [*every(found.NoCheckRan), *every(found.Unfollowed), *every(found.Undecided)]:
        return Verdict("invalid", (undecided[0],))
    return Verdict("passed", (*every(found.Remark), *questions))


def _covers(excuse: Excuse, fault: Fault) -> bool:
    if fault.at_s <= excuse.at_s:
        return False
    match excuse:
        case found.Steered() | found.UnmockedTool():
            return True  # From here on it is not the scenario's call, so nothing in it is proof.
        case found.SlowDirector():
            return not fault.proven and isinstance(fault, found.CheckFailed)
        case found.UnclearWord():
            return not fault.proven and isinstance(fault, found.CheckFailed | found.AgentStuck)
    return not fault.proven


def _telling(faults: list[Fault]) -> tuple[Fault, ...]:
    """A call that went wrong as a whole fails checks merely because it did."""
    whole = [fault for fault in faults if not isinstance(fault, found.CheckFailed)][:1]
    checks = [fault for fault in faults if isinstance(fault, found.CheckFailed)]
    return (*whole, *(check for check in checks if check.proven or not whole))


def _precedence(finding: Finding) -> tuple[int, int, float, str]:
    position = finding.position if isinstance(finding, found.CheckFailed | found.Undecided) else 0
    return _DEFINED.index(type(finding)), position, finding.at_s, repr(finding)
