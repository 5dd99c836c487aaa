"""Text to speech."""

import copy
from collections.abc import Sequence
from typing import Protocol, Self

from steerableplex.core.language import ENGLISH
from steerableplex.core.scenario.model import Delivery
from steerableplex.services.tts.clip import Clip


class TTS(Protocol):
    """One loaded voice."""

    @property
    def name(self) -> str: ...

    async def speak(self, text: str, pace: float = 1.0) -> Clip: ...


class TTSProvider:
    """The base class of a TTS plug-in. Register it under the entry point group `steerableplex.tts`.

    `--tts NAME:MODEL` builds it once for each voice. It gets a thread and an event loop of its own, so it
    may keep a client, or block. If it raises, the call is an `error`.
    """

    name: str
    """What results and the speech cache call it. A plug-in is given its own."""
    default_model = ""
    voices: Sequence[str] = ("default",)
    """Those that the server offers, with the default first. A scenario may name any other."""
    remote = False
    """Each request costs money, and may sound different. The speech cache then goes by names alone."""
    takes_delivery = False
    """`speak` follows `delivery` itself, so that only the level and a room are added to its speech."""
    language = ENGLISH
    """The scenario's, as a code."""
    delivery: Delivery | None = None
    """The scenario's, if it `takes_delivery`."""

    def __init__(self, voice: str, model: str) -> None:
        """Raises `InputError` for a voice that it does not have."""
        self.voice, self.model = voice, model

    @classmethod
    def fetch(cls, voice: str, model: str) -> None:
        """Download what the voice needs, for `steerableplex download` and before each run."""

    def speaking(self, language: str, delivery: Delivery | None = None) -> Self:
        """This voice for a scenario. By default a shallow copy, which shares its model or client."""
        other = copy.copy(self)
        other.language, other.delivery = language, delivery
        return other

    async def speak(self, text: str, pace: float = 1.0) -> Clip:
        """`Clip.of` makes a clip from plain audio. A `pace` of 1.2 is a fifth faster."""
        raise NotImplementedError(f"{type(self).__name__} needs a method speak(text, pace)")


def speaking(tts: TTS, language: str, delivery: Delivery | None = None) -> TTS:
    """Only a voice that takes a delivery is told of it."""
    if not isinstance(tts, TTSProvider):
        return tts
    delivery = delivery if takes_delivery(tts) else None
    return tts if (tts.language, tts.delivery) == (language, delivery) else tts.speaking(language, delivery)


def takes_delivery(tts: TTS) -> bool:
    return isinstance(tts, TTSProvider) and tts.takes_delivery


def is_remote(tts: TTS) -> bool:
    return isinstance(tts, TTSProvider) and tts.remote
