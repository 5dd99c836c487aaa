"""Our real Whisper and Piper behind OpenAI's two audio routes. It refuses what any common server would."""

import asyncio
import io
import struct

import soundfile
import soxr
from aiohttp import web

from steerableplex import Endpoint
from steerableplex.core.audio.frames import SAMPLE_RATE, silence, to_pcm

KEY = "sk-the-speech-servers-key"
_RATE = 48_000


class SpeechServer:
    def __init__(self, stt, voices):
        self._stt, self._voices = stt, voices
        self.transcribed, self.spoken = [], []
        self.instructions = []
        self.with_instructions = "refuses"
        """Or "ignores", or "follows"."""
        self.faults = {"transcriptions": [], "speech": []}
        """For each route, what the next requests get instead. The last one stays, and None is no fault."""
        self._stopped = asyncio.Event()

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/v1/audio/{route}", self._answer)
        self._runner = web.AppRunner(app)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self.stt, self.tts = Endpoint(self.url, "whisper-1", KEY), Endpoint(self.url, "tts-1", KEY)
        return self

    async def __aexit__(self, *error):
        self._stopped.set()
        await self._runner.cleanup()

    async def hang(self):
        await self._stopped.wait()
        return web.Response(status=503)

    async def _answer(self, request):
        if (given := request.headers.get("Authorization")) != f"Bearer {KEY}":
            return web.json_response({"error": {"message": f"Incorrect API key: {given}"}}, status=401)
        faults = self.faults[route := request.match_info["route"]]
        if fault := (faults.pop(0) if len(faults) > 1 else next(iter(faults), None)):
            return await fault()
        return await (self._speak(request) if route == "speech" else self._transcribe(request))

    async def _transcribe(self, request):
        form = await request.post()
        assert {"file", "model"} <= set(form) <= {"file", "model", "language", "prompt"}
        assert form["file"].filename.endswith(".wav")
        speech, rate = soundfile.read(io.BytesIO(form["file"].file.read()), dtype="float32")
        assert rate == 16_000
        assert len(speech) >= 1600
        self.transcribed.append(speech)
        return web.json_response({"text": f" {await self._stt.transcribe(speech, form.get('prompt', ''))}"})

    async def _speak(self, request):
        asked = await request.json()
        assert set(asked) - {"speed", "instructions"} == {"model", "input", "voice", "response_format"}
        assert asked["response_format"] == "wav"
        if asked["voice"] not in self._voices:
            return web.json_response(
                {"detail": {"error": "validation_error", "message": "No such voice"}}, status=400
            )
        told, speed = asked.get("instructions", ""), asked.get("speed", 1.0)
        if told and self.with_instructions == "refuses":
            return web.json_response({"detail": "Extra inputs are not permitted"}, status=422)
        if self.with_instructions == "follows" and "hurry" in told:
            speed *= 1.5
        self.spoken.append(asked["input"])
        self.instructions.append((told, asked.get("speed")))
        clip = await self._voices[asked["voice"]].speak(asked["input"], speed)
        pause = to_pcm(silence(_RATE // 3))
        # As OpenAI and Kokoro-FastAPI stream it, with no lengths in the header.
        header = struct.pack(
            "<4si4s4sIHHIIHH4si",
            b"RIFF",
            -1,
            b"WAVE",
            b"fmt ",
            16,
            1,
            1,
            _RATE,
            2 * _RATE,
            2,
            16,
            b"data",
            -1,
        )
        return web.Response(
            body=header + pause + to_pcm(soxr.resample(clip.audio / 4, SAMPLE_RATE, _RATE)) + pause
        )
