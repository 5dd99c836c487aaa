"""Running both parts, and counting the wrong and the undecided checks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from steerableplex.bench.verdicts.phrase_cases import RECORDED, VOICES, require_sources
from steerableplex.bench.verdicts.phrase_trials import measure_phrases
from steerableplex.bench.verdicts.scoring import ScoredCheck
from steerableplex.bench.verdicts.timing_cases import measure_timing
from steerableplex.config import Settings
from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH
from steerableplex.simulator import AsyncSimulator


@dataclass(frozen=True)
class Figures:
    rows: dict[str, dict[str, int]]
    misses: list[str]


async def measure(
    only: Literal["phrases", "timing"] | None,
    least_checks: int,
    voices: Sequence[str],
    seed: int,
    out: Path,
    settings: Settings,
    language: str = ENGLISH,
) -> Figures:
    if language != ENGLISH:
        if only == "timing" or set(voices) - {RECORDED}:
            raise InputError(
                f"--language {language} has only recorded phrases. Leave out --only and --voice."
            )
        only, voices = "phrases", [RECORDED]
    voices = voices or VOICES
    require_sources(voices, language)
    rows: dict[str, list[ScoredCheck]] = defaultdict(list)
    async with AsyncSimulator(out, settings) as simulator:
        if only != "timing":
            for each in await measure_phrases(simulator, out, seed, least_checks, voices, language):
                for row in ("phrases", f"voice {each.voice}", f"line {each.line}", f"near {each.differs_by}"):
                    rows[row].append(each.scored)
        if only != "phrases":
            rows["timing"] = await measure_timing(simulator, out, seed)
    table = {name: _tally(rows[name]) for name in sorted(rows, key=lambda name: (" " in name, name))}
    misses = [
        f"{'undecided' if each.got is None else 'wrong'}: {each.check.model_dump_json(exclude_none=True)} "
        f"should {'pass' if each.expected else 'fail'}. {each.reason}"
        for each in (*rows.get("phrases", []), *rows.get("timing", []))
        if each.got is not each.expected
    ]
    return Figures(table, misses)


def _tally(scored: Sequence[ScoredCheck]) -> dict[str, int]:
    wrong = [each for each in scored if each.got is (not each.expected)]
    return {
        "checks": len(scored),
        "wrong": len(wrong),
        "missed_never_says": sum(bool(each.check.forbidden_phrases and each.got) for each in wrong),
        "undecided": sum(each.got is None for each in scored),
    }
