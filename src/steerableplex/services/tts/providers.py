"""From the user's choice of TTS to its voices."""

import logging
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path
from typing import Any, Self

from steerableplex import plugins
from steerableplex.core.errors import InputError, ModelError
from steerableplex.core.language import ENGLISH
from steerableplex.core.scenario.model import Delivery
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.own_loop import OwnLoop
from steerableplex.services.tts.catalogue import (
    KOKORO_VOICES,
    PIPER_VOICES,
    VoiceInfo,
    accent_of,
    kokoro_locale,
    voice_of,
)
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.embedded import EmbeddedTTS
from steerableplex.services.tts.interface import TTS, TTSProvider, speaking
from steerableplex.services.tts.kokoro import LANGUAGES, Kokoro, is_kokoro
from steerableplex.services.tts.piper import Piper, language_of, locale_of

_DOWNLOADS_AT_ONCE = 8

logger = logging.getLogger(__name__)


def load_voice(voice: str | None = None, language: str = ENGLISH) -> TTS:
    """One of Piper's or Kokoro's. By default the language's own."""
    voices = Voices("piper")
    return speaking(voices.load(voices.choose(voice, language)), language)


class Voices:
    """Those of one provider and model. Piper and Kokoro count as one, as a voice's name tells them apart."""

    def __init__(self, choice: str | Endpoint, default: str | None = None) -> None:
        name, _, model = ("openai", "", choice) if isinstance(choice, Endpoint) else choice.partition(":")
        self._provider: Any = plugins.load_subclass("tts", name, TTSProvider)
        self._model, self._default = model or self._provider.default_model, default
        self._name = name if isinstance(choice, Endpoint) else f"{name}:{self._model}".removesuffix(":")
        self.is_embedded = issubclass(self._provider, EmbeddedTTS)
        # One endpoint's voices say nothing of another's.
        listed = () if default and isinstance(choice, Endpoint) else self._provider.voices
        self.names = tuple(dict.fromkeys(filter(None, (default, *listed))))
        """With the default first."""

    def choose(self, voice: str | None, language: str) -> str:
        """The voice for a scenario's keys. It downloads nothing, and raises `InputError` if none fits."""
        if not self.is_embedded:
            return voice or self.names[0]
        natives = (name for name in KOKORO_VOICES if kokoro_locale(name).startswith(f"{language}_"))
        own = self.names[0] if language == ENGLISH else voice_of(language).default or next(natives, None)
        for name in filter(None, [voice] if voice else [self._default, own]):
            if _speaks(name, language):
                return name
        way_out = (
            f'Give "voice: {own}", or none.'
            if own and _speaks(own, language)
            else f'Give "voice" one of Piper\'s for it (a name that starts with "{language}_", or an .onnx '
            "file), or name a TTS endpoint with --tts-url."
        )
        who = f'The voice "{voice}" does not speak' if voice else "No built-in voice speaks"
        raise InputError(f'{who} the language "{language}". {way_out}')

    def describe(self, voice: str) -> VoiceInfo:
        """Raises `InputError` for a name that is plainly no voice's."""
        if not self.is_embedded:
            return VoiceInfo(voice, None, None, self._name)
        if is_kokoro(voice):
            locale = kokoro_locale(Path(voice).stem.lower())
            language = own if (own := locale.partition("_")[0]) in LANGUAGES else ENGLISH
            return VoiceInfo(voice, language, accent_of(locale), "kokoro")
        if not (piper_locale := locale_of(voice)):
            self.fetch(voice)
        return VoiceInfo(voice, language_of(voice), piper_locale and accent_of(piper_locale), "piper")

    def described(self, language: str | None = None) -> list[VoiceInfo]:
        """All that are known by name. Those of an endpoint or a plug-in may speak any language."""
        names = (
            dict.fromkeys((*self.names, *PIPER_VOICES, *KOKORO_VOICES)) if self.is_embedded else self.names
        )
        every = [self.describe(name) for name in names]
        if found := [voice for voice in every if not language or voice.language in (language, None)]:
            return found
        known = ", ".join(sorted({voice.language or "" for voice in every}))
        raise InputError(f'No built-in voice speaks the language "{language}". They speak {known}.')

    def fetch(self, voice: str | None) -> None:
        """Afterwards `load` downloads nothing."""
        name = voice or self.names[0]
        provider, model = self._provider_of(name)
        OwnLoop(f"The TTS {self._name}").call(lambda: provider.fetch(name, model))

    def offered(self) -> tuple[str, ...]:
        """Those that a server's clients may choose. Of Kokoro's, those that can be fetched now."""
        if not self.is_embedded:
            return self.names

        def is_fetched(name: str) -> bool:
            try:
                self.fetch(name)
            except (InputError, ModelError) as error:
                if name == KOKORO_VOICES[0]:
                    logger.info("Kokoro's voices are left out. %s", error)
                return False
            return True

        fetched = []
        if is_fetched(KOKORO_VOICES[0]):
            with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
                fetched = list(compress(KOKORO_VOICES, pool.map(is_fetched, KOKORO_VOICES)))
        listed = (name for name in self.names[1:] if not is_kokoro(name))
        return tuple(dict.fromkeys((self.names[0], *listed, *fetched)))

    def load(self, voice: str) -> TTS:
        provider, model = self._provider_of(voice)
        if not plugins.is_ours(provider):
            return _Isolated(f"{self._name} {voice}", provider, voice, str(model))
        loaded: TTS = provider(voice, model)
        return loaded

    def _provider_of(self, voice: str) -> tuple[Any, Any]:
        provider = (Kokoro if is_kokoro(voice) else Piper) if self.is_embedded else self._provider
        return provider, self._model if provider is self._provider else ""


def _speaks(voice: str, language: str) -> bool:
    """Any voice speaks English, with its own accent."""
    if is_kokoro(voice):
        return language in LANGUAGES
    return language == ENGLISH or language_of(voice) in (language, None)


class _Isolated(TTSProvider):
    """Somebody else's provider, kept away from the call's event loop."""

    def __init__(self, name: str, provider: type[TTSProvider], voice: str, model: str) -> None:
        self.name, self._loop = name, OwnLoop(f"The TTS {name}")
        self._tts = self._loop.call(lambda: provider(voice, model))
        self.remote, self.takes_delivery = self._tts.remote, self._tts.takes_delivery

    def speaking(self, language: str, delivery: Delivery | None = None) -> Self:
        other = super().speaking(language, delivery)
        other._tts = self._loop.call(lambda: self._tts.speaking(language, delivery))
        return other

    async def speak(self, text: str, pace: float = 1.0) -> Clip:
        async def speech() -> Clip:
            if not isinstance(clip := await self._tts.speak(text, pace), Clip):
                raise TypeError(f"speak must return a Clip, and gave {type(clip).__name__}. See Clip.of")
            return clip

        return await self._loop.run(speech)
