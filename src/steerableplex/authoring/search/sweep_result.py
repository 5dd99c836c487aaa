"""What a sweep found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from steerableplex.authoring.search.axis import as_number, with_unit
from steerableplex.authoring.search.boundary import Boundary, Level
from steerableplex.authoring.search.calls import counted
from steerableplex.authoring.search.plot import svg
from steerableplex.core.call_folder import cannot_write
from steerableplex.core.errors import AgentFailed, NoVerdictError
from steerableplex.core.scenario.files import StrPath
from steerableplex.evaluation.reports import output_file
from steerableplex.evaluation.result import Outcome, Result, exit_code


@dataclass(frozen=True, repr=False)
class SweepResult:
    """Where the agent stops passing, with the calls that show it."""

    name: str
    """The key or the variable that was varied."""
    values: Sequence[Decimal]
    boundary: Boundary
    calls: Sequence[Result] = ()
    """Every call, in the order that they were made."""

    def __repr__(self) -> str:
        return f"<SweepResult {self.name}: {self.summary}>"

    @property
    def passes_at(self) -> float | None:
        """The hardest value before `fails_at` at which most calls passed."""
        return self._number(self.boundary.passes_at)

    @property
    def fails_at(self) -> float | None:
        """The easiest value at which most calls failed."""
        return self._number(self.boundary.fails_at)

    @property
    def passing_call(self) -> Result | None:
        """One that passed at `passes_at`."""
        return self._call(self.boundary.passes_at, "passed")

    @property
    def failing_call(self) -> Result | None:
        """One that failed at `fails_at`."""
        return self._call(self.boundary.fails_at, "failed")

    @property
    def summary(self) -> str:
        """Such as "passes down to 12 dB (2 of 2 calls), fails at 10 dB (2 of 2 calls)"."""
        passing, failing, levels = self.boundary.passes_at, self.boundary.fails_at, self.boundary.levels
        way = "down" if self.values[levels[0].index] > self.values[levels[-1].index] else "up"
        passes = passing and f"passes {way} to {self._backed(passing, passing.passed)}"
        fails = failing and f"fails at {self._backed(failing, failing.failed)}"
        if passes and fails:
            return f"{passes}, {fails}"
        if passes:
            return f"{passes}, " + (
                "the end of the range" if passing == levels[-1] else "and no limit was found"
            )
        if fails:
            return f"{fails}, " + (
                "the start of the range" if failing == levels[0] else "and passes nowhere before"
            )
        return "no value was shown to pass or to fail"

    @property
    def notes(self) -> list[str]:
        """What else the calls showed, such as values without a verdict."""
        return list(self._notes())

    @property
    def outcome(self) -> Outcome:
        """Whether the agent met `require`. Without one, `passed` means only that there is an answer."""
        if self.boundary.required is not None:
            return self.boundary.gate
        if self.boundary.is_down:
            return "error"
        return "passed" if self.boundary.passes_at or self.boundary.fails_at else "invalid"

    @property
    def exit_code(self) -> int:
        """That of `steerableplex sweep`."""
        return exit_code([self.outcome])

    @property
    def requirement(self) -> str:
        """Whether the agent met `require`, and why not. Empty without one."""
        if (required := self.boundary.required) is None:
            return ""
        value, failures = self.label(required), self.boundary.failures_within_requirement
        if self.outcome == "passed":
            return f"The agent meets the required {value}."
        if self.outcome != "failed":
            return f"No call shows whether the agent meets the required {value}."
        forbidden = ", with a broken never_says" * any(probe.said_forbidden for probe in failures)
        failed = f"{counted(len(failures), 'call')} failed at that or an easier value{forbidden}"
        return f"The agent does not meet the required {value}: {failed}."

    def assert_passed(self) -> None:
        """Raise `AgentFailed` if the agent did not meet `require`, and `NoVerdictError` if that is open."""
        __tracebackhide__ = True
        if self.boundary.required is None:
            raise NoVerdictError("This sweep has nothing to pass. Give it a value to reach, as `require`.")
        if self.outcome != "passed":
            failing = [f"{call.reason} See {call.folder}" for call in [self.failing_call] if call]
            lines = [self.requirement, f"{self.name}: {self.summary}.", *failing, *self.notes]
            raise (AgentFailed if self.outcome == "failed" else NoVerdictError)("\n".join(lines))

    def write_plot(self, path: StrPath) -> None:
        """As SVG."""
        drawing = svg(f"{self.name}: {self.summary}", self.name, self.values, self.boundary)
        try:
            output_file.replace(Path(path), [drawing])
        except OSError as error:
            raise cannot_write(Path(path), error) from error

    def as_json(self) -> dict[str, object]:
        """What `--json` prints."""
        required, probes = self.boundary.required, self.boundary.probes
        return {
            "vary": self.name,
            "passes_at": self.passes_at,
            "fails_at": self.fails_at,
            "settled": self.boundary.is_settled,
            "require": None if required is None else as_number(self.values[required]),
            "gate": None if required is None else self.outcome,
            "summary": self.summary,
            "notes": self.notes,
            "passing_call": str(self.passing_call.folder) if self.passing_call else None,
            "failing_call": str(self.failing_call.folder) if self.failing_call else None,
            "no_verdict": [
                [self._number(stretch[0]), self._number(stretch[-1])]
                for stretch in self.boundary.without_verdict
            ],
            "calls": [
                {"value": as_number(self.values[probe.level]), "folder": str(call.folder)}
                | call.model_dump(include={"outcome", "reason"})
                for probe, call in zip(probes, self.calls, strict=True)
            ],
        }

    def label(self, level: int) -> str:
        return with_unit(self.name, self.values[level])

    def _number(self, level: Level | None) -> float | None:
        return as_number(self.values[level.index]) if level else None

    def _backed(self, level: Level, calls: int) -> str:
        return f"{self.label(level.index)} ({calls} of {counted(level.verdicts, 'call')})"

    def _call(self, level: Level | None, *outcomes: Outcome) -> Result | None:
        pairs = zip(self.boundary.probes, self.calls, strict=True)
        at_level = (call for probe, call in pairs if level and probe.level == level.index)
        return next((call for call in at_level if call.outcome in outcomes), None)

    def _notes(self) -> Iterator[str]:
        boundary = self.boundary
        if boundary.levels[0].index:
            yield f"The range was searched from {self.label(-1)}, which turned out to be its easy end."
        if flukes := [self._backed(level, level.failed) for level in boundary.easier if level.failed]:
            yield f"It is not reliable before that: it also failed at {', '.join(flukes)}."
        if passes := [self._backed(level, level.passed) for level in boundary.harder if level.passed]:
            yield f"Harder is not always worse: it also passed at {', '.join(passes)}."
        for stretch in boundary.without_verdict:
            first, last = (self.label(level.index) for level in (stretch[0], stretch[-1]))
            place = f"at {first}" if first == last else f"from {first} to {last}"
            count, example = sum(level.calls for level in stretch), self._call(stretch[0], "invalid", "error")
            assert example
            yield f"No verdict {place} ({counted(count, 'call')}). The first: {example.reason}"
        if boundary.is_down:
            yield f"It stopped, as one call after another was an error. The last: {self.calls[-1].reason}"
        elif not boundary.is_settled:
            cause = "The budget ran out" if len(self.calls) >= boundary.budget else "It was stopped"
            yield f"{cause} before the limit was narrowed down and confirmed."
