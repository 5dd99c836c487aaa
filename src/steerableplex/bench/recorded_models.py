"""Models whose answers were made beforehand, so that `bench server` times everything but them."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.actor.interface import Actor
from steerableplex.core.audio.frames import Audio
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.scorer import Scorer
from steerableplex.runner.workers.worker import WorkerEngine
from steerableplex.services.stt.interface import STT
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.piper import DEFAULT_VOICE, Piper

LINE = "When will my order be ready?"
REPLY = "It will be ready in about ten minutes, at the counter. Anything else?"

_READING_S = 0.1


@cache
def recorded_line() -> Clip:
    """For a thread with no event loop."""
    return asyncio.run(Piper(DEFAULT_VOICE).speak(LINE))


@dataclass(frozen=True, eq=False)
class _RecordedSpeech:
    clip: Clip
    name = "recorded"

    async def speak(self, text: str, pace: float = 1.0) -> Clip:
        return self.clip

    async def transcribe(self, speech: Audio, expected: str = "", language: str = "") -> str:
        await asyncio.sleep(_READING_S)
        return REPLY


class RecordedWorker(WorkerEngine):
    def _load_scorer(self, voices: Iterable[str | None]) -> Scorer:
        speech = _RecordedSpeech(recorded_line())
        return Scorer(Transcriber(speech, speech.name, lambda name: speech))

    def _load_actor(self, stt: STT) -> Actor:
        if self.settings.caller.duplex.chosen:
            return super()._load_actor(stt)
        return CascadeActor(lambda name: _RecordedSpeech(recorded_line()), None)
