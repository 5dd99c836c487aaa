"""Fetches and converts models before any call needs them. It loads none, and what is cached costs nothing."""

from collections.abc import Iterable

from steerableplex.config import SpeechSettings
from steerableplex.services.stt.providers import fetch_stt
from steerableplex.services.tts.providers import Voices


def fetch_models(speech: SpeechSettings, voices: Iterable[str | None] = ()) -> None:
    """Both STT models, and the cascade actor's `voices` (None is its default)."""
    # The smallest first, so that a mistyped voice is refused before a gigabyte is fetched.
    for voice in dict.fromkeys(voices):
        Voices(speech.tts, speech.tts_voice).fetch(voice)
    for name in dict.fromkeys((speech.stt, speech.second_stt)):
        fetch_stt(name)
