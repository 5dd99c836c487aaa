"""Finding keypad (DTMF) tones in audio."""

import numpy as np

from steerableplex.core.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, Audio

_KEYS = ("123A", "456B", "789C", "*0#D")
_HERTZ = np.array([[697, 770, 852, 941], [1209, 1336, 1477, 1633]])
_PROBES = np.exp(-2j * np.pi * _HERTZ[..., None] * np.arange(FRAME_SAMPLES) / SAMPLE_RATE)
_QUIETEST_POWER = 1e-5
# A vowel can have a harmonic on each tone, but not nearly all of its power in those two, and evenly.
_LEAST_SHARE = 0.8
_MOST_TWIST = 6.3
_STEADY_FRAMES = 2


class DtmfDecoder:
    def __init__(self) -> None:
        self.held: str | None = None
        """The key that is down."""
        self._latest: str | None = None
        self._frames = 0

    def step(self, frame: Audio) -> str | None:
        """Take 20 ms, and give a key once, as it goes down. One lost frame does not make it two."""
        key = _key_in(frame)
        self._latest, self._frames = key, self._frames + 1 if key == self._latest else 1
        if self._frames < _STEADY_FRAMES or key == self.held:
            return None
        self.held = key
        return key


def _key_in(frame: Audio) -> str | None:
    power = float(np.mean(frame**2))
    if power < _QUIETEST_POWER:
        return None
    tones = 2 * np.abs((_PROBES[..., : len(frame)] * frame).mean(axis=-1)) ** 2
    (row, column), strongest = tones.argmax(axis=1), tones.max(axis=1)
    is_key = strongest.sum() >= _LEAST_SHARE * power and strongest.max() <= _MOST_TWIST * strongest.min()
    return _KEYS[int(row)][int(column)] if is_key else None
