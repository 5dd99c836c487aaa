"""Synthesised speech, and when its words end."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np
import soxr
from numpy.typing import NDArray

from steerableplex.core.audio.frames import SAMPLE_RATE, Audio, silence
from steerableplex.core.errors import ModelError
from steerableplex.services.tts.pronounce import pronounce

SENTENCE_GAP_S = 0.12
AUDIBLE = 0.01
PEAK = 0.7

_LONGEST_PAUSE_S = 0.2
_SLOWEST_PAUSE_PACE = 0.5
"""A slower line gets no longer pauses, as many agents take half a second for the end of a turn."""
_QUIETEST_PEAK = 0.001


@dataclass(frozen=True, slots=True)
class Clip:
    """Synthesised speech, with no silence at either end."""

    audio: Audio
    """Mono float32 at 24 kHz."""
    words: Sequence[str]
    word_ends: Sequence[int]
    """The sample at which each word has been played."""

    @classmethod
    def of(cls, samples: NDArray[Any], rate: int, text: str, pace: float = 1.0) -> Self:
        """From plain audio, `[samples]` or `[samples, channels]`, in integers or floats.

        It is brought to the level of every other voice, and trimmed. Each word's end is an estimate, from
        its share of the letters that are said.
        """
        audio = np.nan_to_num(np.asarray(samples, np.float32))
        audio = soxr.resample(audio.mean(axis=1) if audio.ndim == 2 else audio, rate, SAMPLE_RATE)
        if (peak := float(np.abs(audio).max(initial=0))) < _QUIETEST_PEAK:
            raise ModelError(f'The TTS gave only silence for "{text[:60]}".')
        audio = audio * np.float32(PEAK / peak)
        audible = np.flatnonzero(np.abs(audio) > AUDIBLE)
        audio = audio[audible[0] : audible[-1] + 1]
        audio, words = audio[without_long_pauses(audio, pace)], text.split()
        letters = np.cumsum([1 + sum(map(str.isalnum, said)) for said in pronounce(words, reader="other")])
        return cls(audio, words, [int(count * len(audio) // letters[-1]) for count in letters])

    def played(self, samples: int) -> str:
        return " ".join(word for word, end in zip(self.words, self.word_ends, strict=True) if end <= samples)


def joined(clips: Sequence[Clip], pace: float) -> Clip:
    """One after the other, with the gap that a voice leaves between sentences."""
    if len(clips) == 1:
        return clips[0]
    gap = silence(round(SENTENCE_GAP_S / pace * SAMPLE_RATE))
    starts = accumulate((len(clip.audio) + len(gap) for clip in clips[:-1]), initial=0)
    return Clip(
        np.concatenate([piece for clip in clips for piece in (gap, clip.audio)][1:]),
        [word for clip in clips for word in clip.words],
        [start + end for clip, start in zip(clips, starts, strict=True) for end in clip.word_ends],
    )


def without_long_pauses(audio: Audio, pace: float) -> NDArray[np.bool_]:
    """The samples to keep. A voice can rest for 0.6 s at a comma, which an agent may take for the end."""
    longest = round(_LONGEST_PAUSE_S / max(pace, _SLOWEST_PAUSE_PACE) * SAMPLE_RATE)
    kept = np.ones(len(audio), bool)
    audible = np.flatnonzero(np.abs(audio) > AUDIBLE)
    for pause in np.flatnonzero(np.diff(audible) > longest):
        kept[audible[pause] + longest // 2 : audible[pause + 1] - longest // 2] = False
    return kept


def ends_sentence(word: str) -> bool:
    return word.endswith((".", "?", "!"))
