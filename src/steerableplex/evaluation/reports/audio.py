"""A recording as the report carries it: an outline of each side, and a small MP3 of both."""

import base64
import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

import av
import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from steerableplex.core.call_folder import RECORDING

MAX_AUDIO_MB = 15.0
"""With the rest of the report, a few hundred calls still fit in an email."""

_RATE, _BITS_A_SECOND = 16_000, 24_000
_HEADER_BYTES = 1000
_PEAKS_A_SECOND, _MOST_PEAKS = 40, 12_000
_BLOCK_PEAKS = 400
_LOWEST_LEVEL, _LEVELS = ord("?"), 63
"""From here on, JSON in a page escapes only the backslash."""


class Waveform(TypedDict):
    """Each side has a character for each step, whose code above `?` is the root of its peak, of 63."""

    step_s: float
    caller: str
    agent: str


def waveform(folder: Path) -> Waveform | None:
    try:
        with soundfile.SoundFile(str(folder / RECORDING)) as file:
            step = max(file.samplerate // _PEAKS_A_SECOND, math.ceil(file.frames / _MOST_PEAKS))
            blocks = file.blocks(step * _BLOCK_PEAKS, dtype="int16", always_2d=True)
            peaks = [[_peaks(side, step) for side in (block[:, 0], block[:, -1])] for block in blocks]
    except soundfile.SoundFileError:
        return None
    if not peaks:
        return None
    levels = np.sqrt(np.concatenate(peaks, axis=1) / 32768) * _LEVELS + _LOWEST_LEVEL
    caller, agent = (side.tobytes().decode() for side in levels.round().astype(np.uint8))
    return {"step_s": step / file.samplerate, "caller": caller, "agent": agent}


def _peaks(samples: NDArray[np.int16], step: int) -> NDArray[np.int32]:
    return np.maximum.reduceat(np.abs(samples.astype(np.int32)), np.arange(0, len(samples), step))


def embedded_size(folder: Path) -> int | None:
    """In bytes of the page, at most. None if there is nothing to play."""
    try:
        seconds = soundfile.info(str(folder / RECORDING)).duration
    except soundfile.SoundFileError:
        return None
    return math.ceil((seconds * _BITS_A_SECOND / 8 + _HEADER_BYTES) * 4 / 3) if seconds else None


def fitting(ranks: Iterable[Iterable[tuple[Path, int]]], max_mb: float) -> set[Path]:
    """Of folders with their sizes. None of a later rank takes the room that an earlier one lacked."""
    limit = max_mb * 1e6
    room, chosen = limit, set[Path]()
    for rank in ranks:
        is_full = False
        for folder, size in rank:
            if folder in chosen or size > limit:
                continue
            if size > room:
                is_full = True
            else:
                chosen.add(folder)
                room -= size
        if is_full:
            break
    return chosen


def data_url(folder: Path) -> str:
    """Every browser plays MP3, and at a constant bit rate it seeks to the right place."""
    mp3 = io.BytesIO()
    with soundfile.SoundFile(str(folder / RECORDING)) as file, av.open(mp3, "w", format="mp3") as container:
        # LAME's default effort takes twice as long, for no gain that speech at this rate shows.
        stream = container.add_stream("libmp3lame", _RATE, {"compression_level": "7"}, layout="mono")
        stream.bit_rate = _BITS_A_SECOND
        resampler = soxr.ResampleStream(file.samplerate, _RATE, 1, quality="MQ")
        blocks = file.blocks(file.samplerate * 30, dtype="float32", always_2d=True)
        mixed = (resampler.resample_chunk(np.clip(block[:, 0] + block[:, -1], -1, 1)) for block in blocks)
        for samples in filter(len, mixed):
            frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
            frame.sample_rate = _RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return "data:audio/mpeg;base64," + base64.b64encode(mp3.getvalue()).decode()
