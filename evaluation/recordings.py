"""Turns a user's own stereo recording into a call folder."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import soundfile

from steerableplex import __version__
from steerableplex.audio import SAMPLE_RATE
from steerableplex.audio_file import read_audio
from steerableplex.errors import InputError
from steerableplex.evaluation.backchannels import is_backchannel
from steerableplex.evaluation.ears import Ears
from steerableplex.evaluation.speech import Channel
from steerableplex.evaluation.transcription import transcribe_both
from steerableplex.events import IMPORTED, Ended, Event, Instructed, Provoked, Started, Transcribed
from steerableplex.folder import EVENTS, RECORDING, new_call_id
from steerableplex.scenario import Check, Scenario
from steerableplex.speech import Utterance

MAX_SECONDS = 3600

_SAME_CHANNEL = 0.98


async def import_recording(path: Path, checks: list[Check], agent_left: bool, out: Path, ears: Ears) -> Path:
    for check in checks:
        if check.after_goal or check.called or check.verify or check.max_corrections is not None:
            raise InputError(
                "A recording shows no goals, corrections, tool calls or bookings: leave out after_goal, "
                "max_corrections, called and verify."
            )
    audio = await asyncio.to_thread(read_audio, path, MAX_SECONDS)
    if audio.shape[1] != 2 or (audio.std(axis=0).all() and abs(np.corrcoef(audio.T)[0, 1]) > _SAME_CHANNEL):
        raise InputError(
            f"{path}: the caller and the agent must each have a channel of a stereo file to themselves."
        )
    audio = audio[:, ::-1] if agent_left else audio
    scenario = Scenario(name=path.stem[:100], goals=[], expect=checks, max_seconds=MAX_SECONDS)
    start = Started(
        call_id=new_call_id(scenario.name),
        started_at=datetime.now(UTC),
        version=__version__,
        scenario=scenario,
        seed=0,
        clock="real-time",
        protocol=IMPORTED,
        agent=path.name,
        actor=IMPORTED,
        models={"asr": ears.first.name},
    )
    dialogue = await transcribe_both(Channel(audio[:, 0]), Channel(audio[:, 1]), ears)
    events: list[Event] = [start]
    for number, said in enumerate(dialogue, 1):
        events += _events_of(said, number, dialogue)
    events.append(
        Ended(at_s=round(len(audio) / SAMPLE_RATE, 3), cause="finished", reason="The recording ended.")
    )
    folder = out / start.call_id
    folder.mkdir(parents=True)
    soundfile.write(folder / RECORDING, audio.clip(-1, 1), SAMPLE_RATE, "PCM_16")
    (folder / EVENTS).write_text(
        "".join(f"{event.model_dump_json()}\n" for event in events), encoding="utf-8"
    )
    return folder


def _events_of(said: Utterance, number: int, dialogue: list[Utterance]) -> list[Event]:
    """A person's "mm-hm" over the agent is no interruption, and the agent is right to talk on."""
    transcribed = Transcribed(at_s=said.end_s, **said.model_dump())
    over_agent = any(
        other.speaker == "agent" and other.start_s < said.start_s < other.end_s for other in dialogue
    )
    brief = is_backchannel(said.text, said.end_s - said.start_s)
    if said.speaker == "agent" or not (over_agent and brief):
        return [transcribed]
    return [
        Instructed(at_s=said.start_s, id=number, status="performed", text=said.text, purpose="provocation"),
        transcribed.model_copy(update={"instruction_id": number}),
        Provoked(at_s=said.end_s, kind="backchannel", goal=None, onset_s=said.start_s, end_s=said.end_s),
    ]
