"""Speech to text."""

from typing import Protocol

from steerableplex.audio import Audio
from steerableplex.errors import InputError

ASR_RATE = 16_000
PARAKEET = "nvidia/parakeet-tdt-0.6b-v2"


class Recogniser(Protocol):
    @property
    def name(self) -> str: ...

    async def transcribe(self, speech: Audio, expected: str = "") -> str:
        """The words in up to 30 s of 16 kHz audio, or nothing if none can be made out.

        A model that can be primed leans toward the `expected` words, so no check may rest on such a reading.
        """


def load_recogniser(name: str, device: str | None = None) -> Recogniser:
    """Load Parakeet if the name is Parakeet's or a `.nemo` file, and otherwise Whisper, on the CPU."""
    if "parakeet" not in name.lower() and not name.endswith(".nemo"):
        from steerableplex.inference.whisper import Whisper

        return Whisper(name)
    try:
        from steerableplex.inference.parakeet import Parakeet
    except ModuleNotFoundError as error:
        raise InputError(f'{name} needs NeMo ({error}). Install it: pip install ".[parakeet]"') from error
    return Parakeet(PARAKEET if name == "parakeet" else name, device)
