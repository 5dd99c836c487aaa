"""From the user's choice of STT to its provider."""

from pathlib import Path
from typing import Any

from steerableplex import plugins
from steerableplex.core.audio.frames import Audio
from steerableplex.core.language import ENGLISH
from steerableplex.services.audio_api import name_of
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.own_loop import OwnLoop
from steerableplex.services.stt.interface import STT, STTProvider, takes_language


def stt_name(choice: str | Endpoint) -> str:
    """The name that it will have once loaded. Two spellings of one model have the same."""
    if isinstance(choice, Endpoint):
        return name_of(choice)
    name, provider, model = _chosen(choice)
    return str(model) if plugins.is_ours(provider) else f"{name}:{model}".removesuffix(":")


def understands(choice: str | Endpoint, language: str) -> bool:
    """It loads and downloads nothing."""
    _, provider, model = _chosen(choice)
    return bool(provider.understands(model, language))


def fetch_stt(choice: str | Endpoint) -> None:
    """Afterwards `load_stt` downloads nothing."""
    _, provider, model = _chosen(choice)
    OwnLoop(f"The STT {stt_name(choice)}").call(lambda: provider.fetch(model))


def load_stt(choice: str | Endpoint, device: str | None = None, background: bool = False) -> STT:
    """`device` is for Parakeet, and `background` for Whisper."""
    name, provider, model = _chosen(choice)
    if not plugins.is_ours(provider):
        return _Isolated(stt_name(choice), provider, model)
    own: dict[str, dict[str, object]] = {
        "parakeet": {"device": device},
        "whisper": {"background": background},
    }
    loaded: STT = provider(model, **own.get(name, {}))
    return loaded


def for_live_calls(stt: STT) -> STT:
    """A thread's priority cannot be raised again, so a Whisper that scores needs a twin."""
    from steerableplex.services.stt.whisper import Whisper

    return Whisper(stt.name) if isinstance(stt, Whisper) else stt


def _chosen(choice: str | Endpoint) -> tuple[str, Any, Any]:
    """The provider's name, its class and the model. A path or a repository needs no provider's name."""
    if isinstance(choice, Endpoint):
        return "openai", plugins.load("stt", "openai"), choice
    name, _, model = choice.partition(":")
    is_a_model = "/" in name or choice.endswith(".nemo") or Path(choice).is_dir()
    if is_a_model and (name not in plugins.names("stt") or choice == "whisper"):
        name = "parakeet" if "parakeet" in choice.lower() or choice.endswith(".nemo") else "whisper"
        model = choice
    provider = plugins.load_subclass("stt", name, STTProvider)
    return name, provider, model or provider.default_model


class _Isolated(STTProvider):
    """Somebody else's provider, kept away from the call's event loop."""

    def __init__(self, name: str, provider: type[STTProvider], model: str) -> None:
        self.name, self._loop = name, OwnLoop(f"The STT {name}")
        self._stt = self._loop.call(lambda: provider(model))
        self.remote, self._takes_language = self._stt.remote, takes_language(provider)

    async def transcribe(self, speech: Audio, expected: str = "", language: str = ENGLISH) -> str:
        told = {"language": language} if self._takes_language else {}

        async def words() -> str:
            if not isinstance(text := await self._stt.transcribe(speech, expected, **told), str):
                raise TypeError(f"transcribe must return str, and gave {type(text).__name__}")
            return text.strip()

        return await self._loop.run(words)
