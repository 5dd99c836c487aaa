"""The line between the caller and the agent, with its seeded conditions.

Noise, loss and jitter touch only what the agent receives. On its own audio they would test our STT model,
and the agent would take the blame.
"""

from collections import deque

import numpy as np
from scipy import signal

from steerableplex.core.audio.filters import Filter
from steerableplex.core.audio.frames import (
    FRAME_MS,
    FRAME_SAMPLES,
    SAMPLE_RATE,
    Audio,
    from_pcm,
    silence,
    to_pcm,
)
from steerableplex.core.audio.g711 import from_mulaw, to_mulaw
from steerableplex.core.language import ENGLISH
from steerableplex.core.scenario.manners import MANNERS
from steerableplex.core.scenario.model import LineConditions, Scenario
from steerableplex.server.call.backgrounds import Wave, background

MEAN_BURST_FRAMES = 3

# As on a real line, the bass fades away and the treble ends at a wall.
_BAND = np.vstack(
    [
        signal.butter(3, 240, "highpass", output="sos", fs=SAMPLE_RATE),
        signal.ellip(6, 0.5, 60, 3400, output="sos", fs=SAMPLE_RATE),
    ]
)
_USUAL_SPEECH_POWER = 0.1**2
_LEAST_SPEECH_POWER = 0.01**2
_USUAL_POWER_WEIGHT_FRAMES = 10


class _Telephone:
    def __init__(self) -> None:
        self._band = Filter(_BAND)

    def __call__(self, frame: Audio) -> Audio:
        return from_pcm(from_mulaw(to_mulaw(to_pcm(self._band(frame)))))


class _Noise:
    """At a level set by the caller's speech so far, so that `snr_db` holds however loud the caller is."""

    def __init__(self, loop: Wave, snr_db: float, level_db: float, random: np.random.Generator) -> None:
        """`level_db` is how much louder than usual the caller is expected to be."""
        self._loop = (loop * 10 ** (-snr_db / 20)).astype(np.float32)
        self._least_power = _LEAST_SPEECH_POWER * 10 ** (level_db / 10)
        self._at = int(random.integers(len(loop)))
        self._speech_frames = _USUAL_POWER_WEIGHT_FRAMES
        self._speech_power = _USUAL_SPEECH_POWER * 10 ** (level_db / 10)

    def __call__(self, frame: Audio) -> Audio:
        power = float(np.mean(np.square(frame)))
        if power > self._least_power:
            self._speech_frames += 1
            self._speech_power += (power - self._speech_power) / self._speech_frames
        noise = self._loop.take(np.arange(self._at, self._at + len(frame)), mode="wrap")
        self._at = (self._at + len(frame)) % len(self._loop)
        return np.asarray(frame + noise * self._speech_power**0.5, np.float32)


class _Loss:
    """Gilbert's two-state model: frames are lost in bursts."""

    def __init__(self, share: float, random: np.random.Generator) -> None:
        self._random = random
        self._goes_on = 1 - 1 / MEAN_BURST_FRAMES
        self._starts = share / (1 - share) / MEAN_BURST_FRAMES
        self._lost = False

    def __call__(self, frame: Audio) -> Audio:
        self._lost = self._random.random() < (self._goes_on if self._lost else self._starts)
        return silence() if self._lost else frame


class PhoneLine:
    def __init__(self, conditions: LineConditions, seed: int, caller: Scenario | None = None) -> None:
        """The `caller` gives the background its language and level. That may take seconds to make."""
        # Each condition has its own stream, so that adding one leaves the others as they were.
        for_noise, for_loss, self._for_jitter = np.random.default_rng(seed).spawn(3)
        self._outward: list[_Noise | _Telephone | _Loss] = []
        if conditions.snr_db is not None:
            language, voice = (caller.language, caller.voice) if caller else (ENGLISH, None)
            level_db = MANNERS[caller.delivery].level_db if caller and caller.delivery else 0.0
            loop = background(conditions.noise, for_noise, language, voice)
            self._outward.append(_Noise(loop, conditions.snr_db, level_db, for_noise))
        if conditions.telephone:
            self._outward.append(_Telephone())
        if conditions.loss_percent:
            self._outward.append(_Loss(conditions.loss_percent / 100, for_loss))
        self._inward = _Telephone() if conditions.telephone else None
        self._delay_ms, self._jitter_ms = conditions.delay_ms, conditions.jitter_ms
        self._frame = 0
        self._in_flight: deque[tuple[int, Audio]] = deque()
        self._returning = silence(round(conditions.delay_ms * FRAME_SAMPLES / FRAME_MS))
        self._leaving = silence(len(self._returning))

    def degrade(self, frame: Audio) -> Audio:
        for condition in self._outward:
            frame = condition(frame)
        return frame

    def carry(self, frame: Audio) -> list[Audio]:
        """The frames that reach the agent now. They stay in order, as on any WebSocket."""
        if self._delay_ms:
            frame, self._leaving = np.split(np.concatenate([self._leaving, frame]), [len(frame)])
        if not self._jitter_ms:
            return [frame]
        held = self._for_jitter.uniform(0, self._jitter_ms) / FRAME_MS + self._for_jitter.random()
        self._in_flight.append((self._frame + int(held), frame))
        arrived = []
        while self._in_flight and self._in_flight[0][0] <= self._frame:
            arrived.append(self._in_flight.popleft()[1])
        self._frame += 1
        return arrived

    def bring(self, frame: Audio) -> Audio:
        """The agent's audio as it reaches the caller."""
        if self._delay_ms:
            frame, self._returning = np.split(np.concatenate([self._returning, frame]), [len(frame)])
        return self._inward(frame) if self._inward else frame
