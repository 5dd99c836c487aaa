"""What Piper and Kokoro share: each turns phonemes into audio, and tells how long each phoneme took."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import onnx
import onnxruntime
import soxr

from steerableplex.core.audio.frames import SAMPLE_RATE, Audio, silence
from steerableplex.core.errors import WordingError
from steerableplex.core.text.codes import codes_in
from steerableplex.services.tts.clip import AUDIBLE, SENTENCE_GAP_S, Clip, ends_sentence, without_long_pauses
from steerableplex.services.tts.espeak import is_sound
from steerableplex.services.tts.interface import TTSProvider
from steerableplex.services.tts.pronounce import Reader, pronounce
from steerableplex.services.worker import Worker

T = TypeVar("T")

_MAX_SOUNDS = 1000
_PROVIDERS = ("CUDAExecutionProvider", "CPUExecutionProvider")

_in_use: WeakValueDictionary[tuple[Path, int], Any] = WeakValueDictionary()
_loading = threading.Lock()


@dataclass(frozen=True, slots=True)
class Sentence:
    audio: Audio
    phonemes: Sequence[tuple[str, int]]
    """Each with the samples that it takes."""


def shared(path: Path, load: Callable[[], T]) -> T:
    """The model in this file, once for all the voices that use it. A load holds up every live call."""
    key = path.resolve(), path.stat().st_mtime_ns
    with _loading:
        model: T = _in_use.get(key) or load()
        _in_use[key] = model
    return model


def session_of(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    # Only the package onnxruntime-gpu has the first. Where it cannot start, the runtime takes the second.
    providers = [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers)


class EmbeddedTTS(TTSProvider):
    _worker: Worker
    _rate: int
    _reader: Reader
    _spelling_stretch: float

    async def speak(self, text: str, pace: float = 1.0) -> Clip:
        return await self._worker.run(lambda: self._speak(text, pace))

    def _phonemes(self, text: str) -> Sequence[Sequence[str]]:
        raise NotImplementedError

    def _synthesise(self, text: str, stretch: float) -> Iterator[Sentence]:
        raise NotImplementedError

    def _speak(self, text: str, pace: float) -> Clip:
        words = text.split()
        spoken = pronounce(words, self.language, self._reader)
        counts = np.cumsum([self._count_sounds(word) for word in spoken])
        # Symbols are spelt out by name, so a short line of them could keep this voice busy for minutes.
        if counts[-1] > _MAX_SOUNDS:
            raise WordingError(f'"{text[:60]}…" would take over a minute to say.')
        pieces: list[Audio] = []
        sound_ends: list[int] = []
        for sentence in self._sentences(words, spoken, pace):
            audible = np.flatnonzero(np.abs(sentence.audio) > AUDIBLE)
            if not sentence.phonemes or not len(audible):
                continue
            if pieces:
                pieces.append(silence(round(SENTENCE_GAP_S / pace * self._rate)))
            first, last = int(audible[0]), int(audible[-1])
            start = sum(map(len, pieces))
            at, end = start - first, start + last + 1 - first
            for phoneme, samples in sentence.phonemes:
                at += samples
                sound_ends += [min(max(at, start + 1), end)] * is_sound(phoneme)
            pieces.append(sentence.audio[first : last + 1])
        if not sound_ends:
            raise WordingError(f'{self.name} cannot pronounce "{text}".')
        audio = soxr.resample(np.concatenate(pieces), self._rate, SAMPLE_RATE)
        # eSpeak joins and splits words, so each word gets its share of the sounds, not its own.
        last_sounds = np.rint(counts / max(1, counts[-1]) * len(sound_ends)).astype(int).clip(1) - 1
        ends = np.clip(np.array(sound_ends)[last_sounds] * SAMPLE_RATE // self._rate, 1, len(audio))
        kept = without_long_pauses(audio, pace)
        return Clip(audio[kept], words, np.cumsum(kept)[ends - 1].tolist())

    def _sentences(self, words: Sequence[str], spoken: Sequence[str], pace: float) -> Iterator[Sentence]:
        """A sentence that holds a code is said more slowly, as a person would dictate it."""
        sentence_of = list(accumulate((ends_sentence(word) for word in words[:-1]), initial=0))
        codes = codes_in(words, self.language)
        slow = {sentence for sentence, code in zip(sentence_of, codes, strict=True) if code}
        for is_slow, run in groupby(zip(sentence_of, spoken, strict=True), lambda pair: pair[0] in slow):
            stretch = (self._spelling_stretch if is_slow else 1) / pace
            yield from self._synthesise(" ".join(word for _, word in run), stretch)

    def _count_sounds(self, word: str) -> int:
        return sum(is_sound(phoneme) for sentence in self._phonemes(word) for phoneme in sentence)
