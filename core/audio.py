"""Audio inside the product: mono float32 at 24 kHz, moved in frames of 20 ms."""

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float32]

SAMPLE_RATE = 24_000
FRAME_MS = 20
FRAME_S = FRAME_MS / 1000
FRAME_SAMPLES = SAMPLE_RATE * FRAME_MS // 1000
LOWEST_RATE = 8_000
HIGHEST_RATE = 48_000


def silence(samples: int = FRAME_SAMPLES) -> Audio:
    return np.zeros(samples, np.float32)


def from_pcm(pcm: bytes) -> Audio:
    """Read 16-bit little-endian samples."""
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)


def to_pcm(audio: Audio) -> bytes:
    return np.clip(np.rint(audio * 32768), -32768, 32767).astype("<i2").tobytes()


def call_time(frame: int) -> float:
    return frame * FRAME_MS / 1000


def frame_samples(rate: int, frame: int) -> int:
    """The length of a frame at any rate. At 11,025 Hz, frames take turns at 220 and 221 samples."""
    return (frame + 1) * rate * FRAME_MS // 1000 - frame * rate * FRAME_MS // 1000
