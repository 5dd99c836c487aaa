"""Where the speech and the music are in one channel of a recording."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
import soxr

from steerableplex.core.audio.frames import FRAME_S, FRAME_SAMPLES, SAMPLE_RATE, Audio, silence
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.services.classifiers.hold_tone import is_tonal, least_power
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.vad.detector import WINDOW_S, voiced_windows
from steerableplex.services.vad.edges import offset, onset

_SHORTEST_S = 0.09
_SAME_SEGMENT_S = 0.25
_MARGIN_S = 0.25
_AUDIBLE_RMS = 0.003
_SHORTEST_TUNE_S = 0.8
_REST_S = 0.5
_LONGEST_NOTE_S = 2.5
_INTRO_S = 3.0


class Channel:
    def __init__(self, audio: Audio) -> None:
        self._audio: Audio = soxr.resample(np.ascontiguousarray(audio), SAMPLE_RATE, STT_RATE)
        self.seconds = len(audio) / SAMPLE_RATE
        voiced = self._voiced() if len(audio) else []
        tunes = _tunes(audio, voiced)
        notes = [span for span in voiced if self._is_note(span, tunes)]
        self.music = joined(sorted([*tunes, *notes], key=lambda span: span.start_s), _REST_S)
        """Hold music and ringback."""
        self.speech = [self._sharpen(span) for span in voiced if span not in notes]

    def clip(self, span: Span, margin_s: float = 0.15) -> Audio:
        """At 16 kHz."""
        start, end = (round(at_s * STT_RATE) for at_s in (span.start_s - margin_s, span.end_s + margin_s))
        return self._audio[max(0, start) : max(0, end)]

    @property
    def audible_s(self) -> float:
        """How long there is sound of any kind."""
        block = STT_RATE // 10
        blocks = self._audio[: len(self._audio) // block * block].reshape(-1, block)
        return float(np.sum(blocks.std(axis=1) > _AUDIBLE_RMS)) / 10

    def _voiced(self) -> list[Span]:
        runs = _runs(voiced_windows(np.concatenate([self._audio, silence(STT_RATE // 2)])), WINDOW_S)
        return [span for span in joined(runs, _SAME_SEGMENT_S) if span.seconds >= _SHORTEST_S]

    def _is_note(self, voiced: Span, tunes: list[Span]) -> bool:
        """A VAD takes the first notes of a tune for a word, but not once it has heard the tune."""
        tune = next(filter(Span(voiced.end_s, voiced.end_s + _REST_S).overlaps, tunes), None)
        if not tune or voiced.seconds > _LONGEST_NOTE_S:
            return False
        intro = self.clip(Span(tune.start_s, min(tune.end_s, tune.start_s + _INTRO_S)), 0)
        again = voiced_windows(np.concatenate([intro, self.clip(voiced, 0)]))
        return sum(again[-round(voiced.seconds / WINDOW_S) :]) * WINDOW_S < _SHORTEST_S

    def _sharpen(self, span: Span) -> Span:
        before_s = max(0.0, span.start_s - _MARGIN_S)
        within_s = max(span.start_s, span.end_s - 2 * _MARGIN_S)
        start = onset(self.clip(Span(before_s, min(span.end_s, span.start_s + _MARGIN_S)), 0))
        end = offset(self.clip(Span(within_s, span.end_s + _MARGIN_S / 2), 0))
        return Span(round(before_s + start / STT_RATE, 3), round(within_s + end / STT_RATE, 3))


def _tunes(audio: Audio, voiced: list[Span]) -> list[Span]:
    """Tonal sound between the speech, if it stands out from what plays under the speech."""
    frames = audio[: len(audio) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    power = np.einsum("ij,ij->i", frames, frames) / FRAME_SAMPLES
    between, around = np.ones(len(power), bool), np.zeros(len(power), bool)
    for span in voiced:
        between[_during(span, 1 / FRAME_S, _MARGIN_S / 2)] = False
        around[_during(span, 1 / FRAME_S, _REST_S)] = True
    loud = between & (power > least_power(power[around].tolist()))
    return [
        span
        for span in joined(_runs(loud.tolist(), FRAME_S), _REST_S)
        if loud[_during(span, 1 / FRAME_S)].sum() * FRAME_S >= _SHORTEST_TUNE_S and _has_tones(audio, span)
    ]


def _has_tones(audio: Audio, span: Span) -> bool:
    """In a quarter of its seconds, as a tune may have passages of drums."""
    seconds = np.array_split(audio[_during(span, SAMPLE_RATE)], max(1, int(span.seconds)))
    return 4 * sum(map(is_tonal, seconds)) >= len(seconds)


def _runs(marks: Iterable[bool], step_s: float) -> list[Span]:
    runs, at_s = [], 0.0
    for marked, steps in groupby(marks):
        run = Span(at_s, at_s + len(list(steps)) * step_s)
        runs += [run] * marked
        at_s = run.end_s
    return runs


def _during(span: Span, rate: float, margin_s: float = 0.0) -> slice:
    return slice(max(0, round((span.start_s - margin_s) * rate)), round((span.end_s + margin_s) * rate))
