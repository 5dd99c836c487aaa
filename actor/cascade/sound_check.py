"""Listening to a line as the agent will hear it, and saying it again until it is clear."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np
import soxr

from steerableplex.actor.cascade.disk_cache import DiskCache
from steerableplex.actor.cascade.take import Take
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.language import ENGLISH
from steerableplex.core.scenario.manners import MANNERS
from steerableplex.core.scenario.model import Delivery
from steerableplex.core.version import VERSION
from steerableplex.services.stt.clarity import lost_words
from steerableplex.services.stt.interface import STT, STT_RATE
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.delivery import deliver
from steerableplex.services.tts.hesitation import Stumble
from steerableplex.services.tts.interface import TTS, is_remote, takes_delivery
from steerableplex.services.tts.pronounce import pronounce

_REVISION = 3
"""Raise it when a take is judged or stored in another way."""
_PACES = (1.0, 0.88, 1.1, 0.78)
"""Shares of the scenario's pace. Another pace gives another take, and unlike noise it can be repeated."""
_CLOSE_PACES = (1.0, 0.95, 1.05, 0.91)
"""For a delivery that lies in its pace, which the others would undo."""
_PROBE = "Hi. It's 7AZ."
_MARGIN = SAMPLE_RATE // 4
_LONGEST_READING = 30 * STT_RATE


@dataclass(frozen=True, slots=True)
class Line:
    """All that decides a take."""

    voice: TTS
    text: str
    pace: float
    telephone: bool
    language: str = ENGLISH
    delivery: Delivery | None = None
    stumbles: tuple[Stumble, ...] = ()

    @property
    def shares(self) -> tuple[float, ...]:
        """Of its pace, for one take after another."""
        return _CLOSE_PACES if self.delivery in ("hurried", "slow") else _PACES

    async def speak(self, share: float = 1.0) -> Clip:
        return await deliver(self.voice, self.text, self.pace * share, self.delivery, self.stumbles)


class SoundCheck:
    def __init__(self, stt: STT, telephone: Callable[[Audio], Audio], cache: DiskCache) -> None:
        """`telephone` gives a clip as a telephone line delivers it."""
        self._stt, self._telephone, self._cache = stt, telephone, cache
        self._fingerprints: dict[TTS, str] = {}

    async def stored(self, line: Line) -> Take | None:
        return await asyncio.to_thread(self._cache.read, await self._key(line))

    async def best_take(self, line: Line) -> Take:
        if stored := await self.stored(line):
            return stored
        takes = []
        for share in line.shares:
            takes.append(await self._take(line, share))
            if not takes[-1].lost:
                break
        best = min(takes, key=lambda take: len(take.lost))
        await asyncio.to_thread(self._cache.write, await self._key(line), best)
        return best

    async def _take(self, line: Line, share: float) -> Take:
        clip = await line.speak(share)
        speech = await asyncio.to_thread(self._as_heard, clip.audio, line.telephone)
        if len(speech) > _LONGEST_READING:
            return Take(clip)
        heard = await self._stt.transcribe(speech, language=line.language)
        return Take(clip, heard, await asyncio.to_thread(lost_words, heard, line.text, line.language))

    def _as_heard(self, audio: Audio, telephone: bool) -> Audio:
        audio = np.pad(audio, _MARGIN)
        speech: Audio = soxr.resample(self._telephone(audio) if telephone else audio, SAMPLE_RATE, STT_RATE)
        return speech

    async def _key(self, line: Line) -> str:
        if line.voice not in self._fingerprints and not is_remote(line.voice):
            # A name can stay while the weights, the runtime or the filter change. The sound cannot.
            probe = self._as_heard((await line.voice.speak(_PROBE)).audio, telephone=True)
            self._fingerprints[line.voice] = hashlib.sha256(probe.tobytes()).hexdigest()
        models = VERSION, _REVISION, line.voice.name, self._fingerprints.get(line.voice), self._stt.name
        spoken = pronounce(line.text.split(), line.language)
        speech = line.text, line.language, spoken, line.pace, line.shares, line.telephone
        manner = line.delivery and (astuple(MANNERS[line.delivery]), takes_delivery(line.voice))
        stumbles = [astuple(stumble) for stumble in line.stumbles]
        return hashlib.sha256(json.dumps([models, speech, manner, stumbles]).encode()).hexdigest()
