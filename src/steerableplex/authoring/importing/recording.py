"""`import_call`: from a recording or a call folder to a scenario's file."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from steerableplex.authoring.importing.draft import draft
from steerableplex.authoring.importing.hearing import HeardCall, hear
from steerableplex.authoring.scenario_file import free_path
from steerableplex.authoring.vocabulary import vocabulary
from steerableplex.config import Settings
from steerableplex.core.call_folder import EVENTS, RECORDING, read_log
from steerableplex.core.errors import InputError, SettingError, SteerablePlexError
from steerableplex.core.events import IMPORTED
from steerableplex.core.language import ENGLISH, is_built_in, name_of
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.check_kinds import read_check
from steerableplex.core.scenario.files import SUFFIXES, StrPath, load_checks
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.turns import caller_lines, text_of
from steerableplex.core.validation import first_problem
from steerableplex.evaluation.audio.spoken_language import stray
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.recordings import import_recording
from steerableplex.evaluation.reports.output_file import require_writable
from steerableplex.evaluation.scenario_language import language_of_lines
from steerableplex.evaluation.stored_call import load_call
from steerableplex.evaluation.taken_side import taken_side
from steerableplex.evaluation.verdict.sides import by_role
from steerableplex.runner.admission import require_stt
from steerableplex.runner.loading import load_scorer
from steerableplex.runner.scoring import Channel, Scoring
from steerableplex.services.own_loop import OwnLoop

_OWNER_ONLY = 0o600


@dataclass(frozen=True, slots=True)
class Imported:
    """A scenario that was made from a recorded call."""

    path: Path
    """Its file, which holds a real person's details."""
    scenario: Scenario
    faults: Sequence[str]
    """What the agent did wrong in the recording. The scenario has a check on each."""
    unknowns: Sequence[str]
    """What the recording does not tell."""
    doubtful_lines: int
    """How many have words that two STT models heard differently. The file marks them."""
    agent_opening: str
    """The first words of the side that was taken for the agent."""


def import_call(
    recording: StrPath,
    agent_side: StrPath | None = None,
    *,
    out: StrPath = ".",
    agent_channel: Channel | None = None,
    language: str | None = None,
    checks: StrPath | Sequence[StrPath | Check | Mapping[str, object]] = (),
    variables: Mapping[str, object] | None = None,
    settings: Settings | None = None,
) -> Imported:
    """Write the scenario of a recorded call, with a check on each fault that can be heard. It needs no LLM.

    It takes what `Simulator.score` takes, or one call's folder. `out` is a new `.yaml` file or a folder.
    `checks` are added to the scenario: files of them, or the checks themselves.
    """
    source = Scoring(Path(recording), Path(agent_side) if agent_side else None, agent_channel=agent_channel)
    if source.source.is_dir():
        language = _language_of_folder(source.source, language)
    words = vocabulary(language or ENGLISH)
    given, path = _checks(checks, variables), _new_path(Path(out), source.source)
    call = _hear(source, words.language, settings or Settings())
    _require_right_sides(call, source)
    made = draft(call, path.stem.strip()[:100] or "call", source.source.resolve().name, given, words)
    if other := language_of_lines(made.file.scenario):
        raise _other_language(source.source, other, words.language)
    if problem := made.file.problem():
        raise SteerablePlexError(
            f"{source.source} gave no valid scenario, and nothing was written: {problem}"
        )
    made.file.write(path, _OWNER_ONLY)
    opening = next((said.text for said in call.stored.log.transcript if said.speaker == "agent"), "")
    return Imported(path, made.file.scenario, made.faults, made.unknowns, made.doubtful_lines, opening)


def _language_of_folder(folder: Path, given: str | None) -> str:
    if not (folder / EVENTS).is_file():
        raise InputError(
            f"{folder} is not a call folder: it has no {EVENTS}. Give one recording, or one call's folder."
        )
    log = read_log(folder)
    if not log.is_text and not (folder / RECORDING).is_file():
        raise InputError(f"{folder} has no {RECORDING}. Copy the whole folder.")
    if given not in (None, own := log.start.scenario.language):
        raise SettingError(
            "language",
            f'cannot change a call folder, which is in "{own}". Import the recording itself with it.',
        )
    return own


def _checks(
    given: StrPath | Sequence[StrPath | Check | Mapping[str, object]], variables: Mapping[str, object] | None
) -> list[Check]:
    checks: list[Check] = []
    for each in [given] if isinstance(given, str | os.PathLike) else given:
        if isinstance(each, str | os.PathLike):
            checks += [check for file in load_checks([Path(each)], variables) for check in file.expect]
            continue
        try:
            checks.append(read_check(each))
        except ValueError as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else error
            raise InputError(f"checks: {problem}.") from error
    return checks


def _new_path(out: Path, source: Path) -> Path:
    """Settled first, so that a refusal costs no time."""
    is_file = out.suffix.lower() in SUFFIXES and not out.is_dir()
    if os.path.lexists(out) and (is_file or not out.is_dir()):
        raise SettingError(
            "out",
            f"names {out}, which exists, and no file is overwritten. Name a new .yaml file, or a folder.",
        )
    require_writable("--out", out, is_folder=not is_file)
    title = read_log(source).start.scenario.name + "-imported" if source.is_dir() else source.stem
    return out if is_file else free_path(out, title)


def _hear(source: Scoring, language: str, settings: Settings) -> HeardCall:
    if source.source.is_dir() and read_log(source.source).is_text:
        return HeardCall(load_call(source.source))
    require_stt(settings, source.source.name, language)
    transcriber = load_scorer(settings).transcriber.in_language(language)
    with tempfile.TemporaryDirectory(prefix="steerableplex-") as scratch:
        return OwnLoop("Importing").wait(partial(_transcribe, source, transcriber, Path(scratch)))


async def _transcribe(source: Scoring, transcriber: Transcriber, scratch: Path) -> HeardCall:
    folder = source.source
    if not folder.is_dir():
        left, stated = source.agent_channel == "left", source.agent_channel is not None
        folder = await import_recording(
            source.source, [], left, scratch, transcriber, source.agent_side, stated
        )
    call = await hear(folder, transcriber)
    if call.stored.log.start.actor == IMPORTED:
        # Whisper would translate the caller without a word of warning.
        caller, lines = call.stored.caller, text_of(caller_lines(call.stored.log.dialogue))
        if (other := await stray(caller, caller.speech, lines, transcriber)) and other.words:
            raise _other_language(source.source, other.language, transcriber.language)
    return call


def _other_language(source: Path, found: str, taken: str) -> InputError:
    way_out = (
        f"Give --language {found}."
        if is_built_in(found)
        else "A scenario in it needs an LLM, and is not imported."
    )
    return InputError(
        f"{source}: the caller seems to speak {name_of(found)}, and not {name_of(taken)}. {way_out}"
    )


def _require_right_sides(call: HeardCall, source: Scoring) -> None:
    log = call.stored.log
    caller, agent = ([said for said in log.transcript if said.speaker == who] for who in ("caller", "agent"))
    if (
        (side := taken_side(log))
        and not side.stated
        and (swapped := by_role(caller, agent, log.start.scenario.language))
    ):
        raise InputError(
            f"{source.source}: {side.source} was taken for the agent, but the other side opens as an agent "
            f'would: "{swapped.line[:200]}" Give --agent-channel left, or --agent-channel right if that is '
            "the caller."
        )
