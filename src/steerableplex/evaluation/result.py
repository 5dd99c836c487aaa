"""`result.json`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, JsonValue, ValidationError

from steerableplex.core.call_folder import RESULT, cannot_write, read_log
from steerableplex.core.errors import InputError
from steerableplex.core.events import FORMAT, Trial
from steerableplex.core.scenario.model import LineConditions, Variant
from steerableplex.core.speech import Utterance, Value
from steerableplex.core.validation import first_problem
from steerableplex.evaluation.ground import Ground

Outcome = Literal["passed", "failed", "invalid", "error"]


class Distribution(Value):
    median: float | None = None
    p95: float | None = None
    max: float | None = None
    count: int = 0
    values: tuple[float, ...] = ()

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        rounded = tuple(round(value, 1) for value in values)
        if not rounded:
            return cls()
        median, p95 = np.percentile(rounded, [50, 95]).round(1).tolist()
        return cls(median=median, p95=p95, max=max(rounded), count=len(rounded), values=rounded)


class Rate(Value):
    rate: float | None = None
    count: int = 0

    @classmethod
    def of(cls, hits: int, count: int) -> Self:
        return cls(rate=round(hits / count, 4) if count else None, count=count)


class Metrics(Value):
    response_latency_ms: Distribution = Distribution()
    response_rate: Rate = Rate()
    dead_air_ms: Distribution = Distribution()
    yield_latency_ms: Distribution = Distribution()
    yield_rate: Rate = Rate()
    agent_interruptions: Rate = Rate()
    selectivity: Rate = Rate()
    line_round_trip_ms: float = 0.0
    caller_gap_ms: Distribution = Distribution()
    late_frames: int = 0
    max_late_ms: float = 0.0
    seconds: float = 0.0


class GoalResult(Value):
    do: str
    done: bool | None = False
    """None if scoring broke before it was audited."""
    at_s: float | None = None
    evidence: str | None = None
    """What STT heard in the caller's channel, or the keys that were pressed."""


class CheckResult(Value):
    check: dict[str, JsonValue]
    passed: bool | None
    """None if it could not be decided, or was not run."""
    ran: bool = True
    """False for a check that needs audio, in a text call."""
    reason: str
    at_s: float | None = None
    evidence: str | None = None
    words: str | None = None
    """The words within the evidence that decided it."""


class Speech(Value):
    """Where each side speaks in the recording, in seconds."""

    caller: Sequence[tuple[float, float]] = ()
    agent: Sequence[tuple[float, float]] = ()


class Result(Value):
    """One call's verdict, with the fields of its `result.json`."""

    format: int = FORMAT
    """The version of the call folder's format."""
    outcome: Outcome
    """`passed`, `failed`, `invalid` (our side slipped, or a check was undecided) or `error`."""
    reason: str
    """Why, for a person to read."""
    grounds: Sequence[Ground] = []
    """The findings behind the outcome, the main one first. Each has `kind`, `fault`, `at_s` and `check`."""
    will_recur: bool = False
    """It is invalid for a reason that another try cannot mend."""
    mode: Literal["voice", "text"] = "voice"
    """A text call had no audio, so it has no metrics, and its times are nominal."""
    call_id: str
    scenario: str
    """Its name."""
    scenario_digest: str
    tags: list[str] = []
    """The scenario's."""
    variant: Variant | None = None
    """For a call of a matrix: `of` is the name of the scenario that has it, and `values` its combination."""
    goals: Sequence[GoalResult]
    """Each has `do`, `done`, `at_s` and `evidence`."""
    checks: Sequence[CheckResult]
    """Each has `check`, `passed` (None if undecided or not run), `ran`, `reason`, `at_s` and `evidence`."""
    metrics: Metrics
    """Latencies, each with `median`, `p95`, `max` and `count`, and shares, each with `rate` and `count`."""
    actor: str
    """What voiced the caller."""
    models: dict[str, str]
    """The model in each role."""
    prompts: dict[str, str]
    seed: int
    version: str
    """That of SteerablePlex."""
    protocol: str
    agent: str
    """Its name, or its address without path or credentials."""
    line: LineConditions
    clock: str
    started_at: datetime
    trial: Trial | None = None
    """The call's place in its suite."""
    speech: Speech
    """When each side speaks in the recording."""
    folder: Path = Field(default=Path(), exclude=True)
    """The call folder, with the recording and the log."""
    earlier: tuple["Result", ...] = Field(default=(), exclude=True)
    """The tries that this one replaced."""

    def __repr__(self) -> str:
        return f"<Result {self.outcome} {self.scenario!r}: {self.reason}>"

    __str__ = __repr__

    @property
    def matrix(self) -> Mapping[str, str]:
        """Its value for each key of its scenario's matrix, such as `{"snr_db": "10"}`."""
        return self.variant.values if self.variant else {}

    @cached_property
    def transcript(self) -> Sequence[Utterance]:
        """What each side said, in order. Each has `speaker` ("caller" or "agent"), `text` and `start_s`."""
        return [said for said in read_log(self.folder).dialogue if said.text]

    def assert_passed(self) -> None:
        """Raise `AgentFailed` if the agent failed, and `NoVerdictError` if the call says nothing of it."""
        from steerableplex.evaluation.explanation import not_passed

        __tracebackhide__ = True
        if self.outcome != "passed":
            raise not_passed(self.outcome, [self])

    @property
    def has_verdict(self) -> bool:
        """Whether it passed or failed. An invalid call or an error says nothing of the agent."""
        return self.outcome in ("passed", "failed")

    @property
    def said_forbidden(self) -> bool:
        return any(check.passed is False for check in self._never_says)

    @property
    def may_have_said_forbidden(self) -> bool:
        """An undecided check with no time had no speech to be in doubt about."""
        return any(check.passed is None and check.at_s is not None for check in self._never_says)

    @property
    def _never_says(self) -> list[CheckResult]:
        """A call that did not fail has an excuse for what the agent said, or has no verdict anyway."""
        return [check for check in self.checks if self.outcome == "failed" and "never_says" in check.check]

    def write(self) -> None:
        folder = self.folder
        draft = folder / f".{RESULT}.part"
        try:
            draft.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
            draft.replace(folder / RESULT)
        except OSError as error:
            raise cannot_write(folder, error) from error

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            stored = cls.model_validate_json((folder / RESULT).read_bytes())
        except ValidationError as error:
            raise InputError(
                f"{folder / RESULT}: not a result of format {FORMAT}: {first_problem(error)}."
            ) from error
        return stored.model_copy(update={"folder": folder})


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    seen = set(outcomes)
    ranked: tuple[Outcome, ...] = ("failed", "error", "invalid")
    return next((outcome for outcome in ranked if outcome in seen), "passed")


def exit_code(outcomes: Iterable[Outcome]) -> int:
    return {"passed": 0, "failed": 1}.get(worst(outcomes), 3)
