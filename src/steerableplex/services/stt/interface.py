"""Speech to text."""

import inspect
from typing import Protocol

from steerableplex.core.audio.frames import Audio
from steerableplex.core.language import ENGLISH

STT_RATE = 16_000


class STT(Protocol):
    """One loaded model."""

    @property
    def name(self) -> str: ...

    async def transcribe(self, speech: Audio, expected: str = "", language: str = ENGLISH) -> str: ...


class STTProvider:
    """The base class of an STT plug-in. Register it under the entry point group `steerableplex.stt`.

    `--stt NAME:MODEL` builds it once. It gets a thread and an event loop of its own, so it may keep a
    client, or block. If it raises, the call is an `error`.
    """

    name: str
    """What results call it. A plug-in is given its own."""
    default_model = ""
    remote = False
    """Each request costs money or network time, so speech is sent only when the speaker pauses."""

    def __init__(self, model: str) -> None:
        self.model = model

    @classmethod
    def fetch(cls, model: str) -> None:
        """Download what the model needs, for `steerableplex download` and before each run."""

    @classmethod
    def understands(cls, model: str, language: str) -> bool:
        """Asked before any download. By default English, and any language if `transcribe` takes one."""
        return language == ENGLISH or takes_language(cls)

    async def transcribe(self, speech: Audio, expected: str = "", language: str = ENGLISH) -> str:
        """The words in up to 30 s of 16 kHz mono float32 audio, or nothing if none can be made out.

        A model that can be primed leans toward the `expected` words, so no check may rest on such a reading.
        `language` is the scenario's code. A model that knows only English leaves that parameter out.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method transcribe(speech, expected)")


def takes_language(provider: type[STTProvider]) -> bool:
    return "language" in inspect.signature(provider.transcribe).parameters


def is_remote(stt: STT) -> bool:
    return isinstance(stt, STTProvider) and stt.remote


def is_crowded(stt: STT) -> bool:
    """Many calls want it just now, so it should get no speech whose reading may turn out needless."""
    return bool(getattr(stt, "is_crowded", False))
