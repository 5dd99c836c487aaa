"""From text to phonemes, by the eSpeak that comes with Piper."""

from functools import cache
from typing import Any

from piper import PiperConfig, PiperVoice
from piper.config import PhonemeType

from steerableplex.core.language import ENGLISH

AMERICAN = "en-us"

_NASAL = "\u0303"
"""Without it, French "invalide" would sound like "est valide"."""


def phonemes_of(text: str, espeak_voice: str) -> list[list[str]]:
    """For each sentence. It takes no model, and Piper holds the lock for eSpeak's state."""
    no_model: Any = None
    return PiperVoice(no_model, PiperConfig(0, 1, 0, espeak_voice, {}, PhonemeType.ESPEAK)).phonemize(text)


@cache
def espeak_voice_for(language: str) -> str | None:
    voice = AMERICAN if language == ENGLISH else language
    try:
        phonemes_of("", voice)
    except RuntimeError:
        return None
    return voice


def sounds_of(text: str, language: str = ENGLISH) -> list[str]:
    """Its phonemes, or its letters in a language that eSpeak lacks."""
    voice = espeak_voice_for(language)
    sentences = phonemes_of(text, voice) if voice else [list(text.casefold())]
    return [sound for sentence in sentences for sound in sentence if is_sound(sound) or sound == _NASAL]


def is_sound(phoneme: str) -> bool:
    return phoneme.isalpha() and phoneme not in "\u02c8\u02cc\u02d0"  # Marks of stress and length.
