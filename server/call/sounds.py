"""Sounds that are not speech: generated ones, and the user's files."""

from pathlib import Path

import numpy as np
from scipy import signal

from steerableplex.core.audio.files import read_audio
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.errors import InputError

MAX_FILE_S = 600
KEY_S = 0.2
"""A key's tone and the gap after it."""

_AUDIBLE = 0.01
_KEYPAD = "123A456B789C*0#D"
_ROW_HZ = (697, 770, 852, 941)
_COLUMN_HZ = (1209, 1336, 1477, 1633)
_TONE_S = 0.12


def first_sound(audio: Audio) -> int | None:
    audible = np.flatnonzero(np.abs(audio) > _AUDIBLE)
    return int(audible[0]) if len(audible) else None


def read_sound(path: str) -> Audio:
    """A file's audio as 24 kHz mono, without the silence at either end."""
    audio: Audio = read_audio(Path(path), MAX_FILE_S).mean(axis=1)
    # A quiet room recording is still a sound, so the edges are found relative to its own peak.
    sounding = np.flatnonzero(np.abs(audio) > _AUDIBLE * np.abs(audio).max(initial=0))
    if not len(sounding):
        raise InputError(f"{path}: the file is silent.")
    return audio[sounding[0] : sounding[-1] + 1]


def key_tone(key: str) -> Audio:
    row, column = divmod(_KEYPAD.index(key), 4)
    time = np.arange(round(KEY_S * SAMPLE_RATE)) / SAMPLE_RATE
    tone = np.sin(2 * np.pi * _ROW_HZ[row] * time) + np.sin(2 * np.pi * _COLUMN_HZ[column] * time)
    return np.asarray(0.2 * tone * (time < _TONE_S), np.float32)


def cough(random: np.random.Generator) -> Audio:
    """Two bursts of breath through an open throat, each ending in a little voice."""
    bursts = []
    for seconds, strength in ((0.26, 1.0), (0.3, 0.7)):
        time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
        breath = random.standard_normal(len(time)) * np.exp(-time / 0.06)
        pitch_hz = random.uniform(150, 190) - 150 * time
        voice = signal.sawtooth(2 * np.pi * np.cumsum(pitch_hz) / SAMPLE_RATE)
        source = breath + 0.25 * voice * np.exp(-(((time - 0.11) / 0.04) ** 2))
        formants = (signal.iirpeak(hz, 3, SAMPLE_RATE) for hz in (520, 1450, 2600))
        bursts.append(strength * sum(signal.lfilter(b, a, source) for b, a in formants))
    audio = np.concatenate(bursts)
    return np.asarray(0.6 * audio / np.abs(audio).max(), np.float32)
