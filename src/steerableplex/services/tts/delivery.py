"""A scenario's `delivery`: how the caller speaks, and how that reaches the telephone."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import ndimage, signal

from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.scenario.manners import MANNERS, Manner
from steerableplex.core.scenario.model import Delivery
from steerableplex.services.tts.clip import AUDIBLE, Clip
from steerableplex.services.tts.hesitation import Stumble, speak_with
from steerableplex.services.tts.interface import TTS, takes_delivery

_CEILING = 0.8
"""A telephone's filters raise peaks again."""
_LIMITER_SAMPLES = SAMPLE_RATE // 100 + 1
_TILT = signal.butter(1, 1000, fs=SAMPLE_RATE)
_SMALL_MICROPHONE = signal.butter(2, (280, 5000), "bandpass", output="sos", fs=SAMPLE_RATE)
_REVERBERATION_S = 0.35
"""The time in which the room's sound falls by 60 dB."""
_ROOM_DB = -6
"""The room's share, against the sound that comes straight."""


async def deliver(
    voice: TTS, text: str, pace: float, delivery: Delivery | None, stumbles: Sequence[Stumble] = ()
) -> Clip:
    if not delivery:
        return await voice.speak(text, pace)
    manner = MANNERS[delivery]
    if takes_delivery(voice):
        manner, stumbles = replace(manner, pace=1.0, treble_db=0.0), ()
    pace *= manner.pace
    clip = await (speak_with(stumbles, voice, text, pace) if stumbles else voice.speak(text, pace))
    return await asyncio.to_thread(_coloured, clip, manner) if manner.level_db else clip


def _coloured(clip: Clip, manner: Manner) -> Clip:
    bass = signal.lfilter(*_TILT, clip.audio)
    audio = bass + (clip.audio - bass) * _gain(manner.treble_db)
    if manner.in_room:
        audio = signal.fftconvolve(signal.sosfilt(_SMALL_MICROPHONE, audio), _room())
    audio *= np.sqrt(np.sum(np.square(clip.audio)) / max(np.sum(np.square(audio)), 1e-12))
    # The agent hears the room die away, so the line lasts until it has.
    end = max(len(clip.audio), int(np.flatnonzero(np.abs(audio) > AUDIBLE).max(initial=0)) + 1)
    audio = audio[:end] * _gain(manner.level_db)
    lost = np.linalg.norm(audio) / max(float(np.linalg.norm(_limited(audio))), 1e-6)
    return replace(clip, audio=_limited(audio * lost))


def _gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def _limited(audio: Audio) -> Audio:
    """It turns the level down smoothly around each peak, so no wave loses its shape."""
    allowed = _CEILING / ndimage.maximum_filter1d(np.abs(audio), _LIMITER_SAMPLES).clip(_CEILING)
    return np.asarray(audio * ndimage.uniform_filter1d(allowed, _LIMITER_SAMPLES), np.float32)


@cache
def _room() -> Audio:
    """The response of a small room to a click."""
    time = np.arange(round(_REVERBERATION_S * SAMPLE_RATE)) / SAMPLE_RATE
    decay = 1000 ** (-time / _REVERBERATION_S) * (time > 0.004)
    response = np.random.default_rng(0).standard_normal(len(time)) * decay
    response *= _gain(_ROOM_DB) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(response, np.float32)
