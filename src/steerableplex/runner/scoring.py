"""Judging stored calls again, or a user's own recording, without making a call."""

import asyncio
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Literal

from steerableplex.core.call_folder import RESULT, read_log, read_start
from steerableplex.core.errors import InputError, SettingError
from steerableplex.core.events import IMPORTED, TEXT
from steerableplex.core.language import ENGLISH, is_known, name_of
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.files import Checks
from steerableplex.evaluation.new_checks import assign
from steerableplex.evaluation.recordings import import_recording, require_visible
from steerableplex.evaluation.reports.exports import Exports
from steerableplex.evaluation.reports.output_file import require_writable
from steerableplex.evaluation.reports.stale_exports import refresh
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.scenario_language import require_decidable
from steerableplex.evaluation.suite import SuiteResult, call_folders, last_tries, suite_result
from steerableplex.runner.admission import require_checkable, require_stt
from steerableplex.runner.engine import Engine

Channel = Literal["left", "right"]


@dataclass(frozen=True)
class Scoring:
    source: Path
    """A call folder, a folder of them, a stereo recording, or the caller's side of one."""
    agent_side: Path | None = None
    _: KW_ONLY
    checks: Sequence[Checks] = ()
    agent_channel: Channel | None = None
    language: str | None = None
    """That of a recording. By default its scenario's, or English."""
    min_pass_rate: float = 1.0
    written: Exports = field(default_factory=Exports)
    """The exports that whoever asked is writing, and that need not be brought up to date."""

    def __post_init__(self) -> None:
        for path in filter(None, (self.source, self.agent_side)):
            if not path.exists():
                raise InputError(f"{path}: no such file or folder.")
            if self.agent_side and path.is_dir():
                raise InputError(
                    f"{path} is a folder. Give one folder, or a recording's two sides as two files."
                )
        if self.agent_channel not in (None, "left", "right"):
            raise SettingError("agent_channel", 'is "left" or "right".')
        if self.language is not None and not is_known(self.language):
            raise SettingError("language", f'is "{self.language}". Give a code, such as en, es or fr.')
        if self.source.is_dir() and self.agent_channel == "left":
            raise SettingError(
                "agent_channel", "cannot change a call folder. Score the recording itself with it."
            )


async def score(job: Scoring, engine: Engine) -> SuiteResult:
    is_stored = await asyncio.to_thread(job.source.is_dir)
    calls = await (_score_stored if is_stored else _score_recording)(job, engine)
    return suite_result(last_tries(calls), job.min_pass_rate)


async def _score_recording(job: Scoring, engine: Engine) -> list[Result]:
    if any(checks.expect != job.checks[0].expect for checks in job.checks):
        raise InputError("A recording is judged by one scenario, or one file of checks.")
    expect = job.checks[0].expect if job.checks else []
    require_visible(expect)
    settings, name = engine.settings, job.source.name
    language = job.language or next((checks.language for checks in job.checks if checks.language), ENGLISH)
    require_decidable(name, expect, language)
    require_stt(settings, name, language)
    require_checkable(name, expect, "a recording", bool(settings.judge_endpoint), settings.surface)
    require_writable("--out", engine.out, is_folder=True)
    scorer, scoring = await engine.scorer(), await engine.scoring()
    transcriber = scorer.transcriber.in_language(language)
    left, stated = job.agent_channel == "left", job.agent_channel is not None
    folder = await scoring.start(
        import_recording(job.source, expect, left, engine.out, transcriber, job.agent_side, stated)
    )
    result = await scoring.start(scorer.score(folder, expect))
    engine.observer.finished(result, True)
    return [result]


async def _score_stored(job: Scoring, engine: Engine) -> list[Result]:
    chosen = await asyncio.to_thread(_checks_by_call, job, engine)
    is_text = {folder: (start := read_start(folder)) and start.actor == TEXT for folder in chosen}
    scoring = await engine.scoring()
    before = {folder: _stored_result(folder) for folder in chosen}
    scored: list[Result] = []
    try:
        for folder, expect in chosen.items():
            scorer = (await engine.text_runner()).scorer if is_text[folder] else await engine.scorer()
            scored.append(await scoring.start(scorer.score(folder, expect)))
            engine.observer.finished(scored[-1], True)
    finally:
        changed = [call for call in scored if before[call.folder] != _stored_result(call.folder)]
        for path in await asyncio.to_thread(refresh, changed, job.source, job.written, job.min_pass_rate):
            engine.observer.notice(f"Brought up to date: {path}")
    return scored


def _checks_by_call(job: Scoring, engine: Engine) -> dict[Path, list[Check] | None]:
    """Settled for every call first, so that a refusal leaves every result as it was."""
    starts = {folder: read_log(folder).start for folder in call_folders(job.source)}
    new = assign(job.checks, [start.scenario for start in starts.values()])
    has_judge = bool(engine.settings.judge_endpoint)
    chosen: dict[Path, list[Check] | None] = {}
    for folder, start in starts.items():
        name = start.scenario.name
        expect = chosen[folder] = new[name].expect if name in new else None
        checks, language = start.scenario.expect if expect is None else expect, start.scenario.language
        if (wanted := job.language or (name in new and new[name].language)) and wanted != language:
            again = "Score the recording itself" if start.actor == IMPORTED else "Make the call again"
            raise InputError(
                f"{folder}: the call was transcribed in {name_of(language)}. {again} for {name_of(wanted)}."
            )
        require_decidable(name, checks, language)
        require_checkable(name, checks, start.protocol, has_judge, engine.settings.surface)
        if start.actor != TEXT:
            require_stt(engine.settings, name, language)
        if start.actor == IMPORTED:
            require_visible(expect or [])
    for name in sorted({start.scenario.name for start in starts.values()} - new.keys()) if job.checks else ():
        engine.observer.warning(f'"{name}" is not in --scenario, and keeps its checks.')
    return chosen


def _stored_result(folder: Path) -> bytes:
    return (folder / RESULT).read_bytes() if (folder / RESULT).is_file() else b""
