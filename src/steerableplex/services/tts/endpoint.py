"""TTS behind an OpenAI-compatible `/audio/speech`."""

import io
from functools import partial

from steerableplex.core.audio.files import read_sound_file
from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.errors import InputError, WordingError
from steerableplex.services.audio_api import AudioApi, name_of
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.own_loop import OwnLoop
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.interface import TTSProvider
from steerableplex.services.tts.pronounce import pronounce

_MAX_CHARACTERS = 2000
_MAX_SECONDS = 240.0
_ADVICE = 'Check the model and the voice, which is --tts-voice or the scenario\'s "voice".'


class EndpointTTS(TTSProvider):
    remote = True
    voices = ("alloy",)

    def __init__(self, voice: str, endpoint: Endpoint) -> None:
        """It asks for one word, so that a wrong key, model or voice shows before any call."""
        self.name, self.voice, self.model = f"{voice} of {name_of(endpoint)}", voice, endpoint.model
        title = f"The TTS {self.name}"
        self._api, self._loop = AudioApi(endpoint, "/audio/speech", title), OwnLoop(title)
        self._loop.wait(partial(self._speak, "Hello.", 1.0))

    async def speak(self, text: str, pace: float = 1.0) -> Clip:
        return await self._loop.run(partial(self._speak, text, pace))

    async def _speak(self, text: str, pace: float) -> Clip:
        spoken = " ".join(pronounce(text.split(), self.language, for_espeak=False))
        if len(spoken) > _MAX_CHARACTERS:
            raise WordingError(f'"{text[:60]}…" would take over a minute to say.')
        if not any(map(str.isalnum, spoken)):
            raise WordingError(f'{self.name} cannot pronounce "{text}".')
        # WAV is the one format that they all offer and that states its rate.
        request = {"model": self.model, "voice": self.voice, "input": spoken, "response_format": "wav"}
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
