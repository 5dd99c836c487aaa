"""Changing the sample rate of live audio."""

import av
import numpy as np

from steerableplex.audio import Audio, frame_samples, silence

_FILTER_DELAY_SAMPLES = 18


class Resampler:
    """Gives exactly one frame for each frame, about 2 ms behind.

    This is FFmpeg's resampler. soxr, which serves whole recordings, releases a stream in blocks that lag
    by up to 75 ms, and that would be charged to the agent as latency.
    """

    def __init__(self, from_rate: int, to_rate: int) -> None:
        self._from_rate, self._to_rate = from_rate, to_rate
        self._frames = 0
        self._filter = av.AudioResampler("flt", "mono", to_rate)
        self._ready = silence(round(_FILTER_DELAY_SAMPLES * max(1.0, to_rate / from_rate)))

    def __call__(self, frame: Audio) -> Audio:
        if self._from_rate == self._to_rate:
            return frame
        block = av.AudioFrame.from_ndarray(np.ascontiguousarray(frame)[None], "flt", "mono")
        block.sample_rate = self._from_rate
        blocks = [out.to_ndarray()[0] for out in self._filter.resample(block)]
        ready = np.concatenate([self._ready, *blocks], dtype=np.float32)
        samples = frame_samples(self._to_rate, self._frames)
        self._frames += 1
        self._ready = ready[samples:]
        return ready[:samples]
