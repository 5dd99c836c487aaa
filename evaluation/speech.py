"""Where the speech is in one channel of a recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import soxr

from steerableplex.audio import SAMPLE_RATE, Audio, silence
from steerableplex.inference.asr import ASR_RATE
from steerableplex.inference.edges import offset, onset
from steerableplex.inference.vad import WINDOW_S, voiced_windows

_SHORTEST_S = 0.09
_SAME_SEGMENT_S = 0.25
_MARGIN_S = 0.25
_AUDIBLE_RMS = 0.003


@dataclass(frozen=True, slots=True)
class Span:
    start_s: float
    end_s: float

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s

    def holds(self, at_s: float) -> bool:
        return self.start_s <= at_s < self.end_s

    def overlaps(self, other: "Span") -> bool:
        return self.start_s < other.end_s and other.start_s < self.end_s


def joined(spans: Iterable[Span], across_s: float) -> list[Span]:
    """The spans, with every gap shorter than this closed."""
    whole: list[Span] = []
    for span in spans:
        if whole and span.start_s - whole[-1].end_s < across_s:
            whole[-1] = Span(whole[-1].start_s, max(whole[-1].end_s, span.end_s))
        else:
            whole.append(span)
    return whole


class Channel:
    def __init__(self, audio: Audio) -> None:
        self._audio: Audio = soxr.resample(np.ascontiguousarray(audio), SAMPLE_RATE, ASR_RATE)
        self.seconds = len(audio) / SAMPLE_RATE
        self.speech = [self._sharpen(span) for span in self._voiced()]

    def clip(self, span: Span, margin_s: float = 0.15) -> Audio:
        """At 16 kHz."""
        start, end = (round(at_s * ASR_RATE) for at_s in (span.start_s - margin_s, span.end_s + margin_s))
        return self._audio[max(0, start) : max(0, end)]

    @property
    def audible_s(self) -> float:
        """How long there is sound of any kind."""
        block = ASR_RATE // 10
        blocks = self._audio[: len(self._audio) // block * block].reshape(-1, block)
        return float(np.sum(blocks.std(axis=1) > _AUDIBLE_RMS)) / 10

    def _voiced(self) -> list[Span]:
        runs, at_s = [], 0.0
        for voiced, windows in groupby(voiced_windows(np.concatenate([self._audio, silence(ASR_RATE // 2)]))):
            run = Span(at_s, at_s + len(list(windows)) * WINDOW_S)
            runs += [run] * voiced
            at_s = run.end_s
        return [span for span in joined(runs, _SAME_SEGMENT_S) if span.seconds >= _SHORTEST_S]

    def _sharpen(self, span: Span) -> Span:
        before_s = max(0.0, span.start_s - _MARGIN_S)
        within_s = max(span.start_s, span.end_s - 2 * _MARGIN_S)
        start = onset(self.clip(Span(before_s, min(span.end_s, span.start_s + _MARGIN_S)), 0))
        end = offset(self.clip(Span(within_s, span.end_s + _MARGIN_S / 2), 0))
        return Span(round(before_s + start / ASR_RATE, 3), round(within_s + end / ASR_RATE, 3))
