"""What is heard behind the caller. Each is a loop with no seam, whose power is 1 while it sounds."""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
import soxr
from numpy.typing import NDArray
from pydantic import BaseModel

from steerableplex.actor.cascade.disk_cache import DiskCache, default_folder
from steerableplex.actor.cascade.take import Take
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH, section
from steerableplex.core.version import VERSION
from steerableplex.server.call.sounds import read_sound
from steerableplex.services.own_loop import OwnLoop
from steerableplex.services.tts.catalogue import voice_of
from steerableplex.services.tts.providers import load_voice

Wave = NDArray[np.floating]
Random = np.random.Generator

_LOOP_S = 20
_SAMPLES = _LOOP_S * SAMPLE_RATE
_CROWD = 10
_CROWD_PITCHES = (0.8, 1.2)
_TALKER_PITCH = 0.9
"""So that it differs from the caller, even where a language has one voice."""
_TALKER_RESTS_S = (1.0, 3.5)
"""Long enough for an agent to take its turn."""

_synthesising = threading.Lock()


class _Chatter(BaseModel):
    voices: Sequence[str] = ()
    lines: Sequence[str] = ()
    """They hold no number, answer or request, so an agent that acts on one has taken it for the caller's."""


def background(noise: str | None, random: Random, language: str = ENGLISH, caller: str | None = None) -> Wave:
    """A named one, a sound file, or pink noise. Speech takes seconds to make, the first time."""
    if noise == "talker":
        return _talker(_speech(noise, language, caller), random)
    if noise == "babble":
        return _levelled(_babble(_speech(noise, language, caller), random))
    generated = {None: _pink, "car": _car, "street": _street}
    return _levelled(generated[noise](random) if noise in generated else read_sound(noise or ""))


def background_voices(noise: str | None, language: str, caller: str | None) -> Sequence[str]:
    """Those that it needs. `caller` is the scenario's voice."""
    if noise not in ("babble", "talker"):
        return ()
    voices = section(_spoken_in(noise, language), "background", _Chatter).voices
    others = [voice for voice in voices if voice != (caller or voice_of(language).default)]
    return voices if noise == "babble" else (others or voices)[:1]


def _spoken_in(noise: str, language: str) -> str:
    if section(language, "background", _Chatter).lines:
        return language
    if noise == "talker":
        raise InputError(
            f'"noise: talker" has no lines in the language "{language}". Give "noise" a recording of '
            'somebody who talks, or "babble".'
        )
    return ENGLISH  # No word of a crowd can be made out.


def _speech(noise: str, language: str, caller: str | None) -> Sequence[Audio]:
    voices = tuple(background_voices(noise, language, caller))
    with _synthesising:
        return _sentences(_spoken_in(noise, language), voices)


@cache
def _sentences(language: str, voices: Sequence[str]) -> Sequence[Audio]:
    stored, load, loop = DiskCache(default_folder()), cache(load_voice), OwnLoop("The background's TTS")
    sentences = []
    for index, line in enumerate(section(language, "background", _Chatter).lines):
        voice = voices[index % len(voices)]
        key = hashlib.sha256(json.dumps(["background", VERSION, voice, line]).encode()).hexdigest()
        if not (take := stored.read(key)):
            take = Take(loop.wait(partial(load(voice, language).speak, line)))
            stored.write(key, take)
        sentences.append(take.clip.audio)
    return sentences


def _talker(sentences: Sequence[Audio], random: Random) -> Wave:
    pieces: list[Wave] = []
    for index in random.permutation(len(sentences)):
        rest = np.zeros(round(random.uniform(*_TALKER_RESTS_S) * SAMPLE_RATE))
        pieces += [_levelled(_pitched(sentences[index], _TALKER_PITCH)), rest]
    return np.concatenate(pieces)


def _babble(sentences: Sequence[Audio], random: Random) -> Wave:
    crowd = np.zeros(_SAMPLES)
    for pitch in np.linspace(*_CROWD_PITCHES, _CROWD):
        start = at = int(random.integers(_SAMPLES))
        for index in np.resize(random.permutation(len(sentences)), _LOOP_S).tolist():
            sentence = _levelled(_pitched(sentences[index], pitch)) * random.uniform(0.7, 1)
            _add_round(crowd, sentence, at)
            at += len(sentence) + round(random.uniform(0, 0.3) * SAMPLE_RATE)
            if at - start > _SAMPLES:
                break
    return crowd


def _pink(random: Random) -> Wave:
    return _noise(random, lambda hertz: (hertz >= 80) / np.sqrt(hertz.clip(1)))


def _car(random: Random) -> Wave:
    """From the inside: the road's rumble, the tyres, the wind, and an engine whose speed drifts."""
    road = _noise(random, lambda hertz: (hertz >= 60) / (1 + (hertz / 450) ** 2))
    tyres = _noise(random, lambda hertz: _band(hertz, 900, 0.6))
    wind = _noise(random, lambda hertz: _band(hertz, 2500, 1.0))
    firing_hz = int(random.integers(70, 100)) * (1 + 0.05 * _drift(random, 0.15))
    phase = 2 * np.pi * np.cumsum(firing_hz) / SAMPLE_RATE
    engine = _levelled(np.sum([np.sin(order * phase) / order**0.7 for order in range(1, 9)], axis=0))
    rough = 1 + 0.12 * _drift(random, 2)
    return np.asarray(
        (road + 0.3 * tyres) * rough + 0.1 * wind * (1 + 0.3 * _drift(random, 0.4)) + 0.5 * engine
    )


def _street(random: Random) -> Wave:
    """The hum of a town, cars that pass, and a horn."""
    street = 0.6 * _noise(random, lambda hertz: (hertz >= 60) / (1 + hertz / 400) ** 1.3)
    time = np.arange(_SAMPLES) / SAMPLE_RATE
    for at_s in np.arange(0, _LOOP_S, 5) + random.uniform(0, 3, _LOOP_S // 5):
        away_s = (time - at_s + _LOOP_S / 2) % _LOOP_S - _LOOP_S / 2
        nearness = random.uniform(0.7, 1.6) / (1 + (away_s / random.uniform(0.6, 1.3)) ** 2)
        street += nearness * _noise(random, partial(_band, centre_hz=random.uniform(600, 1200), octaves=1.3))
    time = time[: round(random.uniform(0.3, 0.6) * SAMPLE_RATE)]
    notes_hz = random.uniform(380, 440) * np.array([1, 1.25])
    horn = np.sum([np.sin(2 * np.pi * k * hz * time) / k for hz in notes_hz for k in range(1, 8)], axis=0)
    _add_round(
        street,
        _levelled(horn * np.sin(np.pi * time / time[-1]).clip(0) ** 0.3),
        int(random.integers(_SAMPLES)),
    )
    return street


def _noise(random: Random, shape: Callable[[Wave], Wave]) -> Wave:
    """Made in the frequency domain, so that it loops."""
    spectrum = np.fft.rfft(random.standard_normal(_SAMPLES)) * shape(
        np.fft.rfftfreq(_SAMPLES, 1 / SAMPLE_RATE)
    )
    return _levelled(np.fft.irfft(spectrum, _SAMPLES))


def _drift(random: Random, fastest_hz: float) -> Wave:
    """Its mean is 0."""
    return _noise(random, lambda hertz: 1.0 * ((hertz > 0) & (hertz <= fastest_hz)))


def _band(hertz: Wave, centre_hz: float, octaves: float) -> Wave:
    return np.asarray(np.exp(-0.5 * (np.log2(hertz.clip(1) / centre_hz) / octaves) ** 2))


def _pitched(audio: Audio, pitch: float) -> Wave:
    return np.asarray(soxr.resample(audio, SAMPLE_RATE * pitch, SAMPLE_RATE, "LQ"))


def _add_round(loop: Wave, sound: Wave, at: int) -> None:
    loop[np.arange(at, at + len(sound)) % len(loop)] += sound


def _levelled(audio: Wave) -> Wave:
    return np.asarray(audio / np.sqrt(np.mean(np.square(audio))))
