"""Turns a user's own recording into a call folder."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import soundfile

from steerableplex.core.audio.files import read_sound_file
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.call_folder import EVENTS, RECORDING, cannot_write, new_call_id
from steerableplex.core.errors import InputError
from steerableplex.core.events import IMPORTED, Ended, Event, Instructed, Provoked, Started, Transcribed
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Utterance
from steerableplex.core.version import VERSION
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.echo import without_echo
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.audio.transcription import transcribe_both
from steerableplex.evaluation.metrics.backchannels import is_backchannel
from steerableplex.evaluation.taken_side import TakenSide

MAX_SECONDS = 3600

_SAME_CHANNEL = 0.98


def require_visible(checks: Sequence[Check]) -> None:
    """Refuse a check on something that is not in a recording's sound."""
    for check in checks:
        if check.since_goal:
            raise InputError('A recording does not show goals: leave out "after_goal".')
        if lacking := check.lacking_in_recordings:
            raise InputError(f'A recording does not show {lacking}: leave out the check "{check.yaml_key}".')


async def import_recording(
    path: Path,
    checks: list[Check],
    agent_left: bool,
    out: Path,
    transcriber: Transcriber,
    right: Path | None = None,
    stated: bool = False,
) -> Path:
    """`path` is a stereo file, or the left side if `right` has the other. `stated` sides are no default.

    The call is in the transcriber's language.
    """
    require_visible(checks)
    audio, cut_short = await asyncio.to_thread(_sides, path, right)
    audio = await asyncio.to_thread(without_echo, audio[:, ::-1] if agent_left else audio)
    agent_file = right if right and not agent_left else path
    channel = "" if right else f"the {'left' if agent_left else 'right'} channel of "
    name = agent_file.stem.strip()[:100] or IMPORTED
    start = Started(
        call_id=new_call_id(name),
        started_at=datetime.now(UTC),
        version=VERSION,
        scenario=Scenario(
            name=name, goals=[], expect=checks, language=transcriber.language, max_seconds=MAX_SECONDS
        ),
        seed=0,
        clock="real-time",
        protocol=IMPORTED,
        agent=agent_file.name,
        actor=IMPORTED,
        models={"asr": transcriber.first.name},
    )
    dialogue = await transcribe_both(Channel(audio[:, 0]), Channel(audio[:, 1]), transcriber)
    events: list[Event] = [start, TakenSide(source=channel + agent_file.name, stated=stated).event()]
    for number, said in enumerate(dialogue, 1):
        events += _events_of(said, number, dialogue, transcriber.language)
    events.append(_ending(round(len(audio) / SAMPLE_RATE, 3), cut_short))
    return _write(out / start.call_id, audio, events)


def _sides(path: Path, right: Path | None) -> tuple[Audio, dict[Path, float]]:
    """`[samples, 2]`, and where each file that is cut short ends."""
    paths = [path, right] if right else [path]
    files = [read_sound_file(each, MAX_SECONDS) for each in paths]
    cut_short = {
        each: len(file.audio) / SAMPLE_RATE for each, file in zip(paths, files, strict=True) if file.cut_short
    }
    audio = files[0].audio
    if right:
        # A side that is cut short did not fall silent, so the other counts only up to there.
        ends = [len(file.audio) for file in files if file.cut_short] or [max(len(f.audio) for f in files)]
        audio = np.zeros((min(ends), 2), np.float32)
        for side, each, file in zip(audio.T, paths, files, strict=True):
            side[: len(file.audio)] = _one_side(each, file.audio)[: len(side)]
    if audio.shape[1] != 2 or _alike(audio):
        raise InputError(
            f"{' and '.join(map(str, paths))}: the caller and the agent must each have a channel to "
            "themselves. Give a stereo file, or the caller's file and then the agent's."
        )
    return audio, cut_short


def _one_side(path: Path, audio: Audio) -> Audio:
    sounding = audio[:, audio.std(axis=0) > audio.std(axis=0).max() / 100]
    if sounding.shape[1] > 1 and not _alike(sounding):
        raise InputError(f"{path}: its channels differ. Give one stereo file, or two files of one side each.")
    return np.asarray(audio[:, audio.std(axis=0).argmax()])


def _alike(audio: Audio) -> bool:
    return bool(audio.std(axis=0).all() and np.abs(np.corrcoef(audio.T)).min() > _SAME_CHANNEL)


def _ending(at_s: float, cut_short: dict[Path, float]) -> Ended:
    if not cut_short:
        return Ended(at_s=at_s, cause="finished", reason="The recording ended.")
    name = min(cut_short, key=cut_short.__getitem__).name
    reason = (
        f"{name} is cut short: its audio stops at {at_s:.1f} s, before the length in its header, so the rest "
        "of the call was not checked. Copy or export the file again."
    )
    return Ended(at_s=at_s, cause="stopped", reason=reason)


def _events_of(said: Utterance, number: int, dialogue: list[Utterance], language: str) -> list[Event]:
    """A person's "mm-hm" over the agent is no barge-in, and the agent is right to talk on."""
    transcribed = Transcribed(at_s=said.end_s, **said.model_dump())
    over_agent = said.speaker == "caller" and any(
        other.speaker == "agent" and other.start_s < said.start_s < other.end_s for other in dialogue
    )
    if not (over_agent and is_backchannel(said.text, said.end_s - said.start_s, language)):
        return [transcribed]
    return [
        Instructed(at_s=said.start_s, id=number, status="performed", text=said.text, purpose="provocation"),
        transcribed.model_copy(update={"instruction_id": number}),
        Provoked(at_s=said.end_s, kind="backchannel", goal=None, onset_s=said.start_s, end_s=said.end_s),
    ]


def _write(folder: Path, audio: Audio, events: Sequence[Event]) -> Path:
    try:
        folder.mkdir(parents=True)
        soundfile.write(folder / RECORDING, audio.clip(-1, 1), SAMPLE_RATE, "PCM_16")
        lines = "".join(f"{event.model_dump_json()}\n" for event in events)
        (folder / EVENTS).write_text(lines, encoding="utf-8")
    except OSError as error:
        raise cannot_write(folder, error) from error
    return folder
