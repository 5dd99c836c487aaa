"""Agents with a known limit or fault. They measure the caller's audio, and know no scenario."""

import math
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass

import numpy as np

from steerableplex.core.audio.dtmf import DtmfDecoder
from steerableplex.core.audio.frames import FRAME_S, SAMPLE_RATE, Audio
from steerableplex.core.audio.resample import resampler
from steerableplex.demo.phone import Phone
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.vad.detector import Vad, VadStream

NOTED = "Certainly. Is there anything else?"
CONFIRMED = "Your order is confirmed. Is there anything else?"
REFUSED = "Our system is down today. Is there anything else?"
LINES = (NOTED, CONFIRMED, REFUSED)
CONFIRM_KEY, TRAP_KEY = "1", "9"

_LOUD = 0.01
_USUAL_END_S = 0.8
_VAD_LAG_FRAMES = 3

Speech = Mapping[str, Audio]
"""The sound of each of the `LINES`."""


@dataclass(frozen=True, slots=True)
class _Turn:
    sound: list[Audio]
    silence: list[Audio]
    """The frames after it, until the turn was taken to be over."""


async def _turns(phone: Phone, is_speech: Callable[[Audio], bool], end_s: float) -> AsyncIterator[_Turn]:
    sound: list[Audio] = []
    silence: list[Audio] = []
    async for frame in phone.frames():
        if is_speech(frame):
            sound, silence = [*sound, *silence, frame], []
        elif sound:
            silence.append(frame)
            if len(silence) * FRAME_S >= end_s:
                yield _Turn(sound, silence)
                sound, silence = [], []


def _is_loud(frame: Audio) -> bool:
    return bool(np.abs(frame).max() > _LOUD)


@dataclass(frozen=True)
class Impatient:
    """Takes any silence of this length for the end of the caller's turn."""

    speech: Speech
    end_of_turn_s: float

    async def converse(self, phone: Phone) -> None:
        async for _ in _turns(phone, _is_loud, self.end_of_turn_s):
            if not phone.speaking:
                await phone.play(phone.encode(self.speech[CONFIRMED]))


@dataclass(frozen=True)
class HardOfHearing:
    """Takes an order only if its own measure of the signal-to-noise ratio reaches this limit."""

    speech: Speech
    least_snr_db: float

    async def converse(self, phone: Phone) -> None:
        vad, resample = VadStream(Vad()), resampler(SAMPLE_RATE, STT_RATE)

        def is_speech(frame: Audio) -> bool:
            vad(resample(frame))
            return vad.speech

        async for turn in _turns(phone, is_speech, _USUAL_END_S):
            noise, heard = _power(turn.silence), _power(turn.sound[:-_VAD_LAG_FRAMES] or turn.sound)
            is_clear = heard - noise >= noise * math.pow(10, self.least_snr_db / 10)
            await phone.play(phone.encode(self.speech[CONFIRMED if is_clear else REFUSED]))


@dataclass(frozen=True)
class Trapped:
    """Confirms the order at `CONFIRM_KEY`, unless it has heard `TRAP_KEY` earlier in the call."""

    speech: Speech

    async def converse(self, phone: Phone) -> None:
        decoder, is_broken = DtmfDecoder(), False
        messaged = ""

        def is_input(frame: Audio) -> bool:
            nonlocal messaged
            messaged += (keys := phone.codec.take_keys())
            return bool(keys) or _is_loud(frame)

        async for turn in _turns(phone, is_input, _USUAL_END_S):
            keys, messaged = {*messaged, *map(decoder.step, turn.sound + turn.silence)}, ""
            is_broken |= TRAP_KEY in keys
            line = NOTED if CONFIRM_KEY not in keys else REFUSED if is_broken else CONFIRMED
            await phone.play(phone.encode(self.speech[line]))


def _power(frames: list[Audio]) -> float:
    return float(np.mean(np.square(frames)))
