"""Words that no listener could tell apart."""

from functools import cache
from typing import Any

from piper import PiperConfig, PiperVoice
from piper.config import PhonemeType

from steerableplex.inference.tts import is_sound


@cache
def _phonemiser() -> PiperVoice:
    # A voice without a model: eSpeak has global state, and Piper holds the lock for it.
    no_model: Any = None
    return PiperVoice(no_model, PiperConfig(0, 1, 0, "en-us", {}, PhonemeType.ESPEAK))


def homophones(one: str, other: str) -> bool:
    """True for "Jon" and "John", and false for "with oat" and "without"."""
    return _sounds(one) == _sounds(other) != []


def _sounds(text: str) -> list[str]:
    return [sound for sentence in _phonemiser().phonemize(text) for sound in sentence if is_sound(sound)]
