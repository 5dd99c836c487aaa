"""STT behind an OpenAI-compatible `/audio/transcriptions`."""

import io
from functools import partial

import numpy as np
import soundfile
from pydantic import BaseModel, ValidationError

from steerableplex.core.audio.frames import Audio, silence
from steerableplex.core.language import ENGLISH
from steerableplex.core.redaction import HIDDEN
from steerableplex.core.text.identify import languages_of
from steerableplex.services.audio_api import AudioApi, name_of
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.own_loop import OwnLoop
from steerableplex.services.stt.interface import STT_RATE, STTProvider

_SHORTEST_CLIP = STT_RATE // 2
"""OpenAI refuses less than 0.1 s."""
_SHORTEST_REAL_KEY = 12
"""A local server's key may be a word, such as "none", which an agent may say."""


class _Transcription(BaseModel):
    text: str


class EndpointSTT(STTProvider):
    remote = True

    def __init__(self, endpoint: Endpoint) -> None:
        """It sends half a second of silence, so that a wrong key or model shows before any call."""
        self.name, self._endpoint = name_of(endpoint), endpoint
        title = f"The STT {self.name}"
        self._api, self._loop = AudioApi(endpoint, "/audio/transcriptions", title), OwnLoop(title)
        self._loop.wait(partial(self._transcribe, silence(_SHORTEST_CLIP), "", ENGLISH))

    async def transcribe(self, speech: Audio, expected: str = "", language: str = ENGLISH) -> str:
        return await self._loop.run(partial(self._transcribe, speech, expected, language))

    async def languages(self, speech: Audio) -> dict[str, float]:
        """Told no language, it writes the one that it hears."""
        return languages_of(await self._loop.run(partial(self._transcribe, speech, "", "")))

    async def _transcribe(self, speech: Audio, expected: str, language: str) -> str:
        wav, padding = io.BytesIO(), max(0, _SHORTEST_CLIP - len(speech))
        soundfile.write(wav, np.pad(speech, (0, padding)).clip(-1, 1), STT_RATE, "PCM_16", format="WAV")
        # Left to guess the language, Whisper gets it wrong on a word or two.
        given = {"model": self._endpoint.model, "language": language, "prompt": expected}
        fields = {name: value for name, value in given.items() if value}
        body = await self._api.post(data=fields, files={"file": ("speech.wav", wav.getvalue(), "audio/wav")})
        try:
            text = _Transcription.model_validate_json(body).text.strip()
        except ValidationError:
            raise self._api.failure("did not answer with a transcription. Does the URL end in /v1?") from None
        key = self._endpoint.key
        return text.replace(key, HIDDEN) if len(key) >= _SHORTEST_REAL_KEY else text
