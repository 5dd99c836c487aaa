"""Reading the user's sound files."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr

from steerableplex.audio import SAMPLE_RATE, Audio
from steerableplex.errors import InputError


def read_audio(source: Path | BinaryIO, max_seconds: float) -> Audio:
    """`[samples, channels]` at 24 kHz."""
    name = source if isinstance(source, Path) else "The audio"
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"{name}: no such file.")
    try:
        with soundfile.SoundFile(source) as file:
            if file.frames > max_seconds * file.samplerate:
                raise InputError(f"{name}: it may last at most {max_seconds:g} s.")
            channels, rate = file.read(dtype="float32", always_2d=True), file.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(f"{name}: {error.error_string} Use WAV, FLAC, Ogg or MP3.") from error
    if not len(channels):
        raise InputError(f"{name}: it holds no audio.")
    audio: Audio = soxr.resample(np.nan_to_num(channels), rate, SAMPLE_RATE)
    return audio
