import asyncio
import os
import threading
from dataclasses import replace

import numpy as np
import pytest
import soxr
from aiohttp import web
from cyclopts import App
from huggingface_hub.utils import are_progress_bars_disabled

from steerableplex import (
    Agent,
    AsyncSimulator,
    Clip,
    Endpoint,
    InputError,
    Settings,
    SpeechSettings,
    STTProvider,
    TTSProvider,
)
from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.actor.cascade.disk_cache import DiskCache
from steerableplex.actor.cascade.sound_check import Line, SoundCheck
from steerableplex.cli.app import app
from steerableplex.cli.options import ModelFlags
from steerableplex.core.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, silence
from steerableplex.core.clock import RealTime
from steerableplex.core.errors import ModelError
from steerableplex.core.text import phrasing
from steerableplex.core.work import Work
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.runner.fetching import fetch_models
from steerableplex.services import deadline
from steerableplex.services.models import hub
from steerableplex.services.stt.providers import load_stt, stt_name
from steerableplex.services.stt.streaming import StreamingSTT
from steerableplex.services.tts.providers import Voices
from steerableplex.services.vad.detector import Vad
from tests.agents import GREETING, LONG, SURE, Scripted
from tests.exchange import ORDER, scenario
from tests.plugins.speech_server import KEY, SpeechServer


@pytest.fixture
async def server(stt, john, linda):
    async with SpeechServer(stt, {"alloy": john, "nova": linda}) as running:
        yield running


def answering(status=200, text="", **headers):
    async def answer():
        return web.Response(status=status, text=text, headers=headers)

    return answer


async def test_whole_calls_pass_and_fail_through_endpoints_with_no_local_speech_model(
    server, exchange, linda, tmp_path, monkeypatch
):
    monkeypatch.setattr(phrasing, "phrasebook", lambda language: phrasing.Phrasebook())  # No stock lines.
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda source, name: pytest.fail(f"It needs {source}"))
    agent = Agent(await exchange.agent(Scripted(linda, SURE)), lockstep=True)
    settings = Settings(speech=SpeechSettings(stt=server.stt, tts=server.tts))
    async with AsyncSimulator(out=tmp_path / "calls", settings=settings) as simulator:
        passed = await simulator.call(scenario(ORDER, expect=[{"says": "no problem"}]), agent)
        failed = await simulator.call(scenario(ORDER, expect=[{"never_says": "no problem"}]), agent)
    assert (passed.outcome, failed.outcome) == ("passed", "failed"), (passed.reason, failed.reason)
    assert passed.models["asr"] == passed.models["second_asr"] == stt_name(server.stt)
    assert passed.models["tts"].startswith("alloy of tts-1")
    assert server.spoken.count(ORDER) == 1
    assert settings.secrets.hide(KEY) == "***"


@pytest.mark.parametrize("route", ["transcriptions", "speech"])
@pytest.mark.parametrize("is_slow", [False, True])
async def test_an_endpoint_that_fails_in_a_call_is_an_error(
    server, exchange, linda, monkeypatch, route, is_slow
):
    monkeypatch.setattr(deadline, "LIVE_LIMIT_S", 0.3 if is_slow else 60)
    monkeypatch.setattr("steerableplex.actor.cascade.actor.JOIN_REHEARSAL_S", 0)
    monkeypatch.setattr("steerableplex.services.audio_api._FIRST_WAIT_S", 0)
    if route == "speech":
        voice = await asyncio.to_thread(Voices(server.tts).load, "alloy")
        exchange.actor = CascadeActor(lambda name: voice, None)
    else:
        remote = await asyncio.to_thread(load_stt, replace(server.stt, timeout_s=3))
        exchange.transcriber = Transcriber(remote, remote.name, load_stt)
    server.faults[route] = [server.hang if is_slow else answering(500, f"Trouble with {KEY}")]
    agent = Agent(await exchange.agent(Scripted(linda, SURE, greeting="Hello.")), lockstep=not is_slow)
    call = await exchange.dial(agent, scenario(ORDER), RealTime() if is_slow else None)
    assert call.result.outcome == "error", call.verdict
    assert (
        "too slow for a live call" if is_slow else "answered 500: Trouble with ***"
    ) in call.log.end.reason


@pytest.mark.parametrize(
    ("changes", "faults", "complaint"),
    [
        ({"key": "sk-some-other-key"}, [], r"401: Incorrect API key: Bearer \*\*\* Check its key"),
        ({}, [answering(200, "<html>")], "Does the URL end in /v1"),
        ({}, [answering(307, Location="/v1/elsewhere")], "answered 307"),
        ({}, [answering(429, **{"Retry-After": "3600"})], "answered 429"),
    ],
)
async def test_an_endpoint_that_cannot_serve_is_named_before_any_call(server, changes, faults, complaint):
    server.faults = {route: list(faults) for route in server.faults}
    with pytest.raises(ModelError, match=f"The STT whisper-1 at .*{complaint}"):
        await asyncio.to_thread(load_stt, replace(server.stt, **changes))
    with pytest.raises(ModelError, match=f"The TTS alloy of tts-1 at .*{complaint}"):
        await asyncio.to_thread(Voices(replace(server.tts, **changes)).load, "alloy")


async def test_a_passing_fault_is_tried_again_and_a_wrong_voice_is_not(server):
    server.faults["speech"] = [answering(429), answering(503), None]
    voices = Voices(replace(server.tts, url=f"{server.url}/audio/speech"), "nova")
    assert voices.names == ("nova",)
    await asyncio.to_thread(voices.load, "nova")
    with pytest.raises(ModelError, match=r"400: No such voice .*--tts-voice"):
        await asyncio.to_thread(voices.load, "john")


async def test_a_long_turn_costs_one_request(server, linda):
    remote, work = await asyncio.to_thread(load_stt, server.stt), Work()
    listener = StreamingSTT(remote, Vad(), work, "agent")
    audio = np.concatenate([(await linda.speak(LONG)).audio[: 7 * SAMPLE_RATE], silence(SAMPLE_RATE)])
    server.transcribed.clear()
    news = []
    for frame in audio.reshape(-1, FRAME_SAMPLES):
        news += listener.step(frame)
        await work.settle()
    assert "thirty years" in news[-1].text.replace("30", "thirty")
    assert len(server.transcribed) == 1


async def test_a_call_that_ends_while_the_caller_waits_for_its_stt_is_no_fault_of_the_agents(server, linda):
    remote, work = await asyncio.to_thread(load_stt, server.stt), Work(real_time=True)
    listener, speech = StreamingSTT(remote, Vad(), work, "agent"), (await linda.speak(SURE)).audio
    server.faults["transcriptions"] = [server.hang]
    for frame in np.pad(speech, (0, 5 * SAMPLE_RATE - len(speech))).reshape(-1, FRAME_SAMPLES):
        listener.step(frame)
    await asyncio.sleep(0)
    with pytest.raises(ModelError, match="ended while the caller had waited"):
        await listener.finish()
    await work.cancel()


async def test_the_speech_cache_goes_by_provider_and_asks_an_endpoint_nothing_twice(server, stt, tmp_path):
    async def requests(endpoint, voice):
        loaded = await asyncio.to_thread(Voices(endpoint).load, voice)
        server.spoken.clear()
        await SoundCheck(stt, lambda audio: audio, DiskCache(tmp_path)).best_take(
            Line(loaded, SURE, 1, False)
        )
        return len(server.spoken)

    choices = [(server.tts, "alloy")] * 2 + [(server.tts, "nova"), (replace(server.tts, model="hd"), "alloy")]
    assert [await requests(*choice) for choice in choices] == [1, 0, 1, 1]


async def test_a_clip_from_plain_audio_is_trimmed_and_levelled_and_its_words_are_timed(john):
    real = await john.speak(GREETING)
    quiet = np.pad(soxr.resample(real.audio, SAMPLE_RATE, 16_000), 8000) * 3000
    clip = Clip.of(np.stack([quiet, quiet], axis=1).astype(np.int16), 16_000, GREETING)
    assert len(clip.audio) == pytest.approx(len(real.audio), abs=SAMPLE_RATE // 20)
    assert (clip.audio.dtype, np.abs(clip.audio).max()) == (np.float32, pytest.approx(0.7))
    assert clip.word_ends == pytest.approx(real.word_ends, abs=0.4 * SAMPLE_RATE)
    assert clip.played(len(clip.audio)) == GREETING
    with pytest.raises(ModelError, match="only silence"):
        Clip.of(silence(), SAMPLE_RATE, GREETING)


async def test_plug_ins_are_fetched_and_hold_a_call_on_threads_of_their_own(
    exchange, register, stt, john, linda
):
    fetched, threads = [], set()

    class Listener(STTProvider):
        @classmethod
        def fetch(cls, model):
            fetched.append(model)

        async def transcribe(self, speech, expected=""):
            threads.add(threading.current_thread())
            return await stt.transcribe(speech, expected)

    class Speaker(TTSProvider):
        voices, default_model = ("ann", "bob"), "small"

        @classmethod
        def fetch(cls, voice, model):
            fetched.append((voice, model))

        async def speak(self, text, pace=1.0):
            return Clip.of((await john.speak(text, pace)).audio, SAMPLE_RATE, text)

    register("stt", "mine", Listener)
    register("tts", "mine", Speaker)
    fetch_models(SpeechSettings(stt="mine:org/big", second_stt="mine", tts="mine"), [None, "bob"])
    assert fetched == [("ann", "small"), ("bob", "small"), "org/big", ""]
    voices, listener = Voices("mine"), load_stt("mine:org/big")
    exchange.transcriber = Transcriber(listener, listener.name, load_stt)
    exchange.actor = CascadeActor(voices.load, None, catalogue=voices)
    call = await exchange.call(Scripted(linda, SURE), scenario(ORDER, expect=[{"says": "no problem"}]))
    assert call.result.outcome == "passed", call.verdict
    assert (call.result.models["asr"], call.result.models["tts"]) == ("mine:org/big", "mine:small ann")
    assert len(threads - {threading.current_thread()}) == len(threads) == 1


async def test_a_plug_in_that_raises_is_a_model_error_without_its_key(register, monkeypatch):
    class Broken(STTProvider):
        async def transcribe(self, speech, expected=""):
            raise ConnectionError(f"refused {os.environ['VENDOR_API_KEY']}")

    monkeypatch.setenv("VENDOR_API_KEY", KEY)
    register("stt", "mine", Broken)
    with pytest.raises(
        ModelError, match=r"The STT mine failed: ConnectionError: refused \*\*\* \(test_speech"
    ):
        await load_stt("mine").transcribe(silence())


@pytest.mark.parametrize(
    ("choice", "name"),
    [
        ("openai/whisper-base", "openai/whisper-base"),
        ("whisper", "openai/whisper-base"),
        ("whisper:openai/whisper-small", "openai/whisper-small"),
        ("parakeet", "nvidia/parakeet-tdt-0.6b-v2"),
        ("mine.nemo", "mine.nemo"),
    ],
)
def test_one_model_has_one_name(choice, name):
    assert stt_name(choice) == name


def speech_from(flags, monkeypatch, **variables):
    def command(*, models: ModelFlags = ModelFlags()):  # noqa: B008
        return models.settings().speech

    for name, value in variables.items():
        monkeypatch.setenv(f"STEERABLEPLEX_{name}", value)
    parser = App(config=app.config, default_parameter=app.default_parameter, result_action="return_value")
    parser.default(command)
    return parser(flags.split(), exit_on_error=False)


URL = "http://127.0.0.1:9/v1"


@pytest.mark.parametrize(
    ("flags", "variables", "settings"),
    [
        ("--asr a/b --second-asr c/d", {}, {"stt": "a/b", "second_stt": "c/d"}),
        ("", {"ASR": "a/b", "SECOND_ASR": "c/d"}, {"stt": "a/b", "second_stt": "c/d"}),
        (
            "",
            {"STT": "a/b", "SECOND_STT": "c/d", "TTS": "e"},
            {"stt": "a/b", "second_stt": "c/d", "tts": "e"},
        ),
        ("--stt a/b", {"ASR": "c/d"}, {"stt": "a/b", "second_stt": "openai/whisper-small"}),
        ("", {"STT_URL": URL, "STT_MODEL": "m", "STT_KEY": "k"}, {"stt": Endpoint(URL, "m", "k")}),
        (
            f"--stt-url {URL} --stt-model m --stt-key k --second-stt-model n",
            {},
            {"stt": Endpoint(URL, "m", "k"), "second_stt": Endpoint(URL, "n", "k")},
        ),
        (f"--tts openai:m --tts-url {URL} --tts-voice v", {}, {"tts": Endpoint(URL, "m"), "tts_voice": "v"}),
    ],
)
def test_the_flags_and_variables_choose_the_speech_models(monkeypatch, flags, variables, settings):
    monkeypatch.setenv("OPENAI_API_KEY", "never-for-another-host")
    assert speech_from(flags, monkeypatch, **variables) == SpeechSettings(**settings)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (f"--stt-url {URL}", "--stt-url and --stt-model go together"),
        (f"--stt parakeet --stt-url {URL} --stt-model m", "Leave one out"),
        (f"--tts {URL}", "An address goes in --tts-url"),
        ("--tts openai:tts-1", "set OPENAI_API_KEY"),
        ("--tts pipr", 'Did you mean "piper"'),
        ("--stt wisper:tiny", 'Did you mean "whisper"'),
    ],
)
def test_a_wrong_choice_is_refused_with_the_way_out(monkeypatch, flags, complaint):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(InputError, match=complaint):
        fetch_models(speech_from(flags, monkeypatch), [None])


@pytest.mark.parametrize(("variable", "is_quiet"), [(None, True), (False, False)])
def test_a_download_shows_no_bar_unless_it_is_asked_to(monkeypatch, variable, is_quiet):
    seen = []
    monkeypatch.setattr(hub.constants, "HF_HUB_DISABLE_PROGRESS_BARS", variable)
    monkeypatch.setattr(hub, "_why_offline", lambda url: None)
    monkeypatch.setattr(
        hub, "hf_hub_download", lambda *names: seen.append(are_progress_bars_disabled()) or "x"
    )
    hub.fetch("nobody/nothing", "config.json")
    assert (seen, are_progress_bars_disabled()) == ([is_quiet], False)
