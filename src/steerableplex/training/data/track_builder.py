"""Voicing lines with Piper, and turning them into a channel's codes."""

import zlib
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from steerableplex.actor.duplex.clips import Clips, Track
from steerableplex.actor.duplex.columns import MODEL_FRAME_SAMPLES, SILENCE
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio, silence
from steerableplex.evaluation.audio.span import Span
from steerableplex.services.tts.piper import Piper
from steerableplex.training.data.activity import SpeechDetector

_VOICE_PROMPT = "This is how I sound when I talk on the phone."
_LEAD_FRAMES = 3
_OWN_TAIL_FRAMES, _HEARD_TAIL_FRAMES = 1, 40
_QUIET_FRAMES = 250
_REMEMBERED = 2000


@dataclass(eq=False)
class Take:
    audio: Audio
    words: Sequence[tuple[str, float]]
    speech: Sequence[Span]
    heard: bool
    """It is the agent's, so it starts anywhere within a frame, as live audio does."""
    codes: Track | None = None

    @property
    def seconds(self) -> float:
        return len(self.audio) / SAMPLE_RATE


Placed = Sequence[tuple[int, Take]]


def mix(takes: Placed, frames: int) -> Audio:
    audio = silence(frames * MODEL_FRAME_SAMPLES)
    for frame, take in takes:
        audio[frame * MODEL_FRAME_SAMPLES :][: len(take.audio)] += take.audio
    return audio


class TrackBuilder:
    def __init__(self, clips: Clips) -> None:
        self.clips, self._detect = clips, SpeechDetector()
        self.piper = cache(Piper)
        self._takes: OrderedDict[tuple[str, str, float, bool], Take] = OrderedDict()
        self._quiet = cache(lambda: clips.encode(silence(_QUIET_FRAMES * MODEL_FRAME_SAMPLES)))

    async def take(self, voice: str, text: str, pace: float = 1.0, heard: bool = False) -> Take:
        if (key := (voice, text, pace, heard)) not in self._takes:
            clip = await self.piper(voice).speak(text, pace)
            offset = zlib.crc32(text.encode()) % MODEL_FRAME_SAMPLES * heard
            audio = np.concatenate([silence(offset), clip.audio])
            starts_s = [(offset + start) / SAMPLE_RATE for start in (0, *clip.word_ends[:-1])]
            words = list(zip(clip.words, starts_s, strict=True))
            self._takes[key] = Take(audio, words, self._detect(audio), heard)
            if len(self._takes) > _REMEMBERED:
                self._takes.popitem(last=False)
        self._takes.move_to_end(key)
        return self._takes[key]

    async def voice_prompt(self, voice: str) -> Track:
        return self.codes(await self.take(voice, _VOICE_PROMPT))

    def codes(self, take: Take) -> Track:
        """With the silence after it, since Mimi's codes for silence depend on what came before."""
        if take.codes is None:
            around = np.array([_LEAD_FRAMES, _HEARD_TAIL_FRAMES if take.heard else _OWN_TAIL_FRAMES])
            take.codes = self.clips.encode(np.pad(take.audio, around * MODEL_FRAME_SAMPLES))[_LEAD_FRAMES:]
        return take.codes

    def splice(self, takes: Placed, frames: int, heard: bool) -> Track:
        """A channel from each take's own codes. It costs nothing for a line that has been said before."""
        quiet = self._quiet() if heard else np.array([SILENCE])
        track: Track = quiet[np.minimum(np.arange(frames), len(quiet) - 1)]
        for frame, take in takes:
            codes = self.codes(take)[: frames - frame]
            track[frame : frame + len(codes)] = codes
        return track
