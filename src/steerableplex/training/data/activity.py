"""Where the speech is, by `silero-vad` with the paper's thresholds."""

from collections.abc import Iterable

import soxr
import torch

from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.services.stt.interface import STT_RATE

_THRESHOLD = 0.5
_SAME_SEGMENT_S = 0.3
_SHORTEST_S = 0.1


def segments(spans: Iterable[Span]) -> list[Span]:
    return [span for span in joined(spans, _SAME_SEGMENT_S) if span.seconds >= _SHORTEST_S]


def for_stt(audio: Audio) -> Audio:
    resampled: Audio = soxr.resample(audio, SAMPLE_RATE, STT_RATE)
    return resampled


def excerpt(audio: Audio, span: Span, margin_s: float = 0.15) -> Audio:
    """At the STT model's rate."""
    start, end = (round(at_s * SAMPLE_RATE) for at_s in (span.start_s - margin_s, span.end_s + margin_s))
    return for_stt(audio[max(0, start) : end])


class SpeechDetector:
    def __init__(self) -> None:
        threads = torch.get_num_threads()
        import silero_vad

        torch.set_num_threads(threads)  # Importing it sets them to 1.
        self._model, self._find = silero_vad.load_silero_vad(onnx=True), silero_vad.get_speech_timestamps

    def __call__(self, audio: Audio) -> list[Span]:
        found = self._find(
            torch.from_numpy(for_stt(audio)),
            self._model,
            threshold=_THRESHOLD,
            min_speech_duration_ms=0,
            min_silence_duration_ms=0,
            speech_pad_ms=0,
        )
        return segments(Span(span["start"] / STT_RATE, span["end"] / STT_RATE) for span in found)
