"""TTS behind an OpenAI-compatible `/audio/speech`."""

import io
import re
from functools import cache, partial
from typing import Literal, Self

from steerableplex.core.audio.files import read_sound_file
from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.errors import InputError, WordingError
from steerableplex.core.scenario.manners import MANNERS
from steerableplex.core.scenario.model import Delivery
from steerableplex.services.audio_api import AudioApi, RefusedRequestError, name_of
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.own_loop import OwnLoop
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.interface import TTSProvider
from steerableplex.services.tts.pronounce import pronounce

_MAX_CHARACTERS = 2000
_MAX_SECONDS = 240.0
_ADVICE = 'Check the model and the voice, which is --tts-voice or the scenario\'s "voice".'
_OPENAI_WITHOUT_INSTRUCTIONS = re.compile(r"(.*/)?tts-1(-.*)?")
_OPENAI_WITH_INSTRUCTIONS = re.compile(r"(.*/)?gpt-.*tts.*")
_PROBE = "I would like to ask you about the order that I placed last week."
_FOLLOWED_STRETCH = 1.15


class EndpointTTS(TTSProvider):
    remote = takes_delivery = True
    _instructions = ""
    voices = ("alloy",)

    def __init__(self, voice: str, endpoint: Endpoint) -> None:
        """It asks for one word, so that a wrong key, model or voice shows before any call."""
        self.name, self.voice, self.model = f"{voice} of {name_of(endpoint)}", voice, endpoint.model
        title = f"The TTS {self.name}"
        self._api, self._loop = AudioApi(endpoint, "/audio/speech", title), OwnLoop(title)
        self._loop.wait(partial(self._speak, "Hello.", 1.0))
        self._with_instructions = cache(lambda: self._loop.wait(self._try_instructions))

    def speaking(self, language: str, delivery: Delivery | None = None) -> Self:
        other = super().speaking(language, delivery)
        if delivery:
            other.takes_delivery = self._with_instructions() == "follows"
            other._instructions = "" if self._with_instructions() == "refuses" else MANNERS[delivery].prompt
        return other

    async def speak(self, text: str, pace: float = 1.0) -> Clip:
        return await self._loop.run(partial(self._speak, text, pace, self._instructions))

    async def _try_instructions(self) -> Literal["follows", "ignores", "refuses"]:
        """Many servers accept them and change nothing, which only their speech shows."""
        if _OPENAI_WITHOUT_INSTRUCTIONS.fullmatch(self.model):
            return "refuses"
        if _OPENAI_WITH_INSTRUCTIONS.fullmatch(self.model):
            return "follows"
        try:
            slow = await self._speak(_PROBE, 1.0, MANNERS["slow"].prompt)
            fast = await self._speak(_PROBE, 1.0, MANNERS["hurried"].prompt)
        except RefusedRequestError:
            return "refuses"
        return "follows" if len(slow.audio) > _FOLLOWED_STRETCH * len(fast.audio) else "ignores"

    async def _speak(self, text: str, pace: float, instructions: str = "") -> Clip:
        spoken = " ".join(pronounce(text.split(), self.language, "other"))
        if len(spoken) > _MAX_CHARACTERS:
            raise WordingError(f'"{text[:60]}…" would take over a minute to say.')
        if not any(map(str.isalnum, spoken)):
            raise WordingError(f'{self.name} cannot pronounce "{text}".')
        # WAV is the one format that they all offer and that states its rate.
        request = {"model": self.model, "voice": self.voice, "input": spoken, "response_format": "wav"}
        request |= {"instructions": instructions} if instructions else {}
        body = await self._api.post(_ADVICE, json=request | ({} if pace == 1 else {"speed": round(pace, 2)}))
        try:
            sound = read_sound_file(io.BytesIO(body), _MAX_SECONDS)
        except InputError:
            raise self._api.failure(
                "did not answer with a line of speech. Does the URL end in /v1?"
            ) from None
        if sound.cut_short:
            raise self._api.failure("answered with audio that breaks off.")
        return Clip.of(sound.audio, SAMPLE_RATE, text, pace)
