"""What shrinking a failed call came to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from steerableplex.authoring.search.calls import counted
from steerableplex.core.call_folder import cannot_write
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import StrPath, to_yaml
from steerableplex.core.scenario.model import Scenario
from steerableplex.evaluation.result import Result

Stage = Literal["reproducing", "shrinking", "measuring"]
Ending = Literal["done", "budget", "errors", "unfinished"]


@dataclass(frozen=True, slots=True)
class Attempt:
    stage: Stage
    scenario: Scenario
    call: Result
    recurs: bool
    """It failed for the same fault."""


@dataclass(frozen=True, repr=False)
class ShrinkResult:
    """The smallest scenario that was found to fail as the call did."""

    original: Scenario
    """The call's own scenario."""
    scenario: Scenario | None
    """None if the failure could not be reproduced."""
    attempts: Sequence[Attempt]
    """Every call. Each has `stage`, `scenario`, `call` and `recurs`."""
    presumed_goals: Sequence[int]
    """The numbers in `scenario` of the goals that stayed only because a correct agent may need them."""
    is_unlocated: bool
    """All of them did, since nothing showed which of them the check is about."""
    lacks_control: bool
    """The check fails for the lack of something, and no call showed that the goals left are enough for it."""
    ending: Ending

    def __repr__(self) -> str:
        return f"<ShrinkResult {self.summary}>"

    @property
    def fresh_calls(self) -> list[Result]:
        """Those made of `scenario` after it was chosen."""
        return [attempt.call for attempt in self._fresh]

    @property
    def failures(self) -> int:
        """How many of them failed for the same fault."""
        return sum(attempt.recurs for attempt in self._fresh)

    @property
    def failing_call(self) -> Result | None:
        """The latest call of `scenario` that did, or else of the call's own."""
        failed = [attempt for attempt in reversed(self.attempts) if attempt.recurs]
        own = [attempt for attempt in failed if attempt.scenario == self.scenario]
        return next((attempt.call for attempt in (*own, *failed[-1:])), None)

    @property
    def summary(self) -> str:
        """What is left, and how often it fails."""
        if not self.scenario:
            outcomes = [attempt.call.outcome for attempt in self.attempts]
            tally = ", ".join(f"{outcomes.count(each)} {each}" for each in dict.fromkeys(outcomes))
            tally = tally.replace("failed", "failed for something else")
            return f"The failure did not recur in {counted(len(outcomes), 'call')} of its scenario: {tally}."
        if not self._fresh:
            return f"Cut from {size(self.original)} to {size(self.scenario)}. No fresh call of it was made."
        judged = sum(call.has_verdict for call in self.fresh_calls)
        unjudged = f", and {len(self._fresh) - judged} more had no verdict" * (judged < len(self._fresh))
        often = f"It fails in the same way in {self.failures} of {counted(judged, 'fresh call')}{unjudged}."
        return f"Cut from {size(self.original)} to {size(self.scenario)}. {often}"

    @property
    def notes(self) -> list[str]:
        """What to know before relying on it."""
        return list(self._notes())

    @property
    def exit_code(self) -> int:
        """That of `steerableplex shrink`: 0, 1 if the failure did not recur, or 3 without verdicts."""
        deciding = self.fresh_calls if self.scenario else [attempt.call for attempt in self.attempts]
        if self.ending == "errors" or not any(call.has_verdict for call in deciding):
            return 3
        return 0 if self.failures else 1

    def write(self, path: StrPath | None = None) -> Path:
        """Write the scenario to a new file, by default one of its name in the working folder."""
        if not self.scenario:
            raise InputError(f"There is no scenario to write. {self.summary}")
        text = to_yaml(self.scenario)
        first = Path(path or re.sub(r"[^\w-]+", "-", self.scenario.name).strip("-")[-60:] + ".yaml")
        # Another file may have come by the name since it was checked, and the calls must not be lost.
        for file in (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(1)):
            try:
                if not (file.exists() or file.is_symlink()):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with file.open("x", encoding="utf-8") as new:
                        new.write(text)
                    break
            except OSError as error:
                raise cannot_write(file, error) from error
        return file

    def as_json(self) -> dict[str, object]:
        """What `--json` prints, but for the file."""
        return {
            "reproduced": self.scenario is not None,
            "before": _counts(self.original),
            "after": _counts(self.scenario) if self.scenario else None,
            "fresh_calls": len(self._fresh),
            "failures": self.failures,
            "presumed_goals": list(self.presumed_goals),
            "ending": self.ending,
            "summary": self.summary,
            "notes": self.notes,
            "failing_call": str(self.failing_call.folder) if self.failing_call else None,
            "calls": [
                {"stage": each.stage, "recurs": each.recurs, "folder": str(each.call.folder)}
                | each.call.model_dump(include={"outcome", "reason"})
                for each in self.attempts
            ],
        }

    @property
    def _fresh(self) -> list[Attempt]:
        return [
            each for each in self.attempts if each.stage == "measuring" and each.scenario == self.scenario
        ]

    def _notes(self) -> Iterator[str]:
        if not self.scenario and (last := self.attempts[-1].call).outcome != "passed":
            yield f"The last call: {last.reason}"
        if goals := self.presumed_goals:
            named = f"goal{'s' * (len(goals) > 1)} {', '.join(map(str, goals))}"
            yield f"A correct agent may need {named} to pass, so {'they' if goals[1:] else 'it'} stayed."
        if self.is_unlocated:
            yield 'Nothing shows which goal the check is about. Give it an "after_goal", and shrink again.'
        if self.lacks_control:
            yield "No call showed that a correct agent can pass it. Try it on one, if you have one."
        if self.scenario and self.ending in ("budget", "unfinished"):
            cause = "The budget ran out" if self.ending == "budget" else "It was stopped"
            yield f"{cause}, so there may be more to remove. Shrink the failing call to go on."
        if self.scenario and self.ending == "errors":
            yield f"It stopped, as one call after another was an error: {self.attempts[-1].call.reason}"


def size(scenario: Scenario) -> str:
    """Such as "8 goals and 4 provocations"."""
    *first, last = (counted(n, noun[:-1].replace("_", " ")) for noun, n in _counts(scenario).items() if n)
    return f"{', '.join(first)} and {last}" if first else last


def _counts(scenario: Scenario) -> dict[str, int]:
    return {
        "goals": len(scenario.goals),
        "provocations": sum(len(goal.provoke) for goal in scenario.goals),
        "interruptions": sum(goal.interrupt_after is not None for goal in scenario.goals),
        "line_conditions": len(scenario.line.model_dump(exclude_defaults=True)),
        "facts": len(scenario.facts),
        "checks": len(scenario.expect),
    }
