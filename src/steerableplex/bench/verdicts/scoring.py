"""Putting checks with known answers to a recording, as `score` does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from steerableplex.core.language import ENGLISH
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.model import Scenario
from steerableplex.simulator import AsyncSimulator


@dataclass(frozen=True, slots=True)
class ScoredCheck:
    recording: str
    check: Check
    expected: bool
    got: bool | None
    reason: str


async def score_known(
    simulator: AsyncSimulator, path: Path, known: Sequence[tuple[Check, bool]], language: str = ENGLISH
) -> list[ScoredCheck]:
    scenario = Scenario(name=path.stem, language=language, goals=[], expect=[check for check, _ in known])
    (result,) = await simulator.score(path, scenario=scenario)
    return [
        ScoredCheck(path.stem, check, expected, got.passed, got.reason)
        for (check, expected), got in zip(known, result.checks, strict=True)
    ]
