"""A finding as `result.json` keeps it, so that programs and reports need not read the reason."""

from typing import Self

from pydantic.alias_generators import to_snake

from steerableplex.core.speech import Value
from steerableplex.evaluation.verdict.findings import Fault, Finding


class Ground(Value):
    kind: str
    """Such as `check_failed`, `hung_up_early` or `garbled_goal`."""
    fault: bool = False
    """It is something that the agent did, though an excuse may keep it from counting."""
    at_s: float
    """When it became certain."""
    since_s: float | None = None
    """When it began, if it lasted."""
    check: int | None = None
    """The index of the check that it is about."""

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(
            kind=to_snake(type(finding).__name__),
            fault=isinstance(finding, Fault),
            at_s=finding.at_s,
            since_s=vars(finding).get("since_s"),
            check=vars(finding).get("position"),
        )
