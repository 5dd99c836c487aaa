"""The public and the internal API, over real sockets."""

import asyncio
import contextlib
import json
import sys
from pathlib import Path

import httpx2
import numpy as np
import pytest
import soundfile
import soxr
import sphn
from websockets.asyncio.client import connect

from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import to_pcm
from steerableplex.core.clock import Lockstep
from steerableplex.core.errors import InputError
from steerableplex.core.text.words import contains
from steerableplex.core.turns import caller_lines
from steerableplex.director.client import Server
from steerableplex.director.service import direct
from steerableplex.runner.loading import new_director
from steerableplex.server.api.guard import Access
from steerableplex.server.api.internal import internal_api
from steerableplex.server.call import loop as call_module
from tests.agents import GOODBYE, SURE, Scripted
from tests.clocks import Arrivals, Gated
from tests.exchange import BYE, ORDER, WHEN, scenario

EXAMPLE = Path(__file__).parents[2] / "examples" / "dial_in.py"
START = {"type": "start", "scenario": "test", "lockstep": True}


@pytest.fixture
async def http():
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
        yield client


async def public(exchange, token=None, offered=None):
    return await exchange.serve({"test": offered or scenario(ORDER, BYE)}, Access(token))


async def test_the_documented_example_holds_a_call(exchange, linda, tmp_path, monkeypatch):
    reply, arrivals = (await linda.speak("Yes, we are open.")).audio, Arrivals(monkeypatch)
    soundfile.write(tmp_path / "reply.wav", reply, 24_000, "PCM_16")

    def has_replied(frame):
        (call,) = exchange.runner.registry.calls.values()
        lines = sum(line.final for line in caller_lines(call.log.dialogue))
        return call.ending or round(arrivals.seconds * 24_000 / len(reply)) == lines

    exchange.clock = Gated(has_replied)
    arguments = [EXAMPLE, f"ws://{await public(exchange)}/v1/call", tmp_path / "reply.wav"]
    process = await asyncio.create_subprocess_exec(sys.executable, *arguments, stdout=asyncio.subprocess.PIPE)
    printed = (await process.communicate())[0].decode()
    assert process.returncode == 0
    assert contains(
        printed, "caller: Are you open today? agent: Yes, we are open. caller: Thank you. Goodbye."
    )
    assert printed.splitlines()[-1].startswith("passed")
    assert len(EXAMPLE.read_text().splitlines()) < 30


async def test_a_person_steers_a_call_that_dialled_in(exchange, linda, http):
    address, events = await public(exchange), []
    reply = to_pcm((await linda.speak(SURE)).audio)
    async with connect(f"ws://{address}/v1/call") as socket:
        await socket.send(json.dumps(START))
        async for message in socket:
            if isinstance(message, bytes):
                assert len(message) == 960
                await socket.send('{"type": "next"}')
                continue
            events.append(event := json.loads(message))
            if event["type"] == "transcript" and event["final"] and event["speaker"] == "caller":
                await socket.send(reply)
            if event["type"] == "goal" and event["goal"] == 0:
                (live,) = (await http.get(f"http://{address}/v1/calls")).json()
                url = f"http://{address}/v1/calls/{live['call_id']}/instructions"
                assert (await http.post(url, json={"text": "x" * 1001})).status_code == 422
                assert "no LLM" in (await http.post(url, json={"text": "Ask for a pony."})).json()["detail"]
                assert (await http.post(url, json={"say": WHEN, "keys": "1"})).status_code == 422
                assert (await http.post(url, json={"text": "Ask when.", "say": WHEN})).status_code == 200
    lines = [
        e["text"] for e in events if e["type"] == "transcript" and e["final"] and e["speaker"] == "caller"
    ]
    assert lines == [ORDER, WHEN, BYE]
    assert [events[0]["type"], events[-2]["type"], events[-1]["outcome"]] == ["started", "end", "passed"]
    assert (await http.post(url, json={"text": "Too late."})).status_code == 404


@pytest.mark.parametrize(
    ("first", "reason"),
    [
        (b"\0\0", "must be JSON text"),
        ("{", "Invalid JSON"),
        (START | {"scenario": "tset"}, 'Did you mean "test"?'),
        (START | {"sample_rate": 4000}, "sample_rate"),
        (START | {"scenario": {"name": "x", "goals": []}}, "no goals"),
        (START | {"scenario": {"name": "x", "goals": ["Hi"], "voice": "../a.onnx"}}, "has no voice"),
        (
            START | {"scenario": {"name": "x", "goals": [{"say": "Hi", "provoke": [{"clip": "a.wav"}]}]}},
            "a file",
        ),
        (
            START
            | {"scenario": {"name": "x", "goals": ["Hi"], "expect": [{"verify": "http://x", "equals": 1}]}},
            "verify",
        ),
    ],
)
async def test_a_wrong_start_is_refused_with_its_cause(exchange, first, reason):
    async with connect(f"ws://{await public(exchange)}/v1/call") as socket:
        await socket.send(json.dumps(first) if isinstance(first, dict) else first)
        (refusal,) = [json.loads(message) async for message in _until_closed(socket)]
    assert reason in refusal["reason"]
    assert socket.close_code == 1008


async def _until_closed(socket):
    with contextlib.suppress(Exception):
        async for message in socket:
            yield message


async def test_a_full_server_refuses_at_once(exchange):
    exchange.max_calls = 1
    url = f"ws://{await public(exchange)}/v1/call"
    async with connect(url) as first, connect(url) as second:
        for socket in (first, second):
            await socket.send(json.dumps(START))
            answer = json.loads(await socket.recv())
        await second.wait_closed()
    assert (answer["type"], second.close_code) == ("error", 1013)


async def test_a_personaplex_client_gets_a_handshake_opus_and_text(exchange, stt):
    exchange.clock = Lockstep()
    address = await public(exchange, offered=scenario(ORDER, max_seconds=6))
    reader, writer, heard, text = sphn.OpusStreamReader(24_000), sphn.OpusStreamWriter(24_000), [], ""
    query = "text_prompt=You+enjoy+talking&voice_prompt=NATF2.pt&text_topk=25&pad_mult=0&email="
    async with connect(f"ws://{address}/api/chat?{query}") as socket:
        assert await socket.recv() == b"\x00"
        await socket.send(b"\x01" + writer.append_pcm(np.zeros(1920, np.float32)))
        async for message in socket:
            if message[0] == 1:
                heard.append(reader.append_bytes(message[1:]))
            else:
                text += message[1:].decode()
    assert text.strip() == ORDER
    assert contains(
        await stt.transcribe(soxr.resample(np.concatenate(heard), 24_000, 16_000)), "I'd like a large"
    )


@pytest.fixture
async def bare(exchange):
    """A server with no director, and its internal API's address."""
    await exchange.start(directed=False)
    address = await exchange.app(internal_api(exchange.runner.registry, "token"))
    yield f"http://{address}"
    exchange.runner.registry.changes.rise()


async def test_the_internal_api_holds_a_director_to_the_rules(exchange, bare, linda, http):
    calling = asyncio.create_task(exchange.call(Scripted(linda, SURE), scenario(ORDER, WHEN)))
    http.headers["Authorization"] = "Bearer token"
    (live,) = (await http.get(f"{bare}/calls?after=0")).json()["calls"]
    url = f"{bare}/calls/{live['call_id']}"

    async def post(what, **body):
        return (await http.post(f"{url}/{what}", json=body)).status_code

    context = (await http.get(f"{url}/context")).json()
    opening = context["state"]
    assert await post("instructions", text="Skip ahead.", goal=1, state=opening) == 422
    assert await post("goals", goal=0, evidence=ORDER) == 422
    assert await post("end", cause="finished", reason="Done.") == 422
    assert await post("instructions", text="First thought.", say=WHEN, state=opening) == 200
    assert await post("instructions", text="Order.", say=ORDER, goal=0, state=opening) == 200
    times = []
    while not any(said["final"] for said in context["dialogue"]):
        context = (await http.get(f"{url}/context", params={"after": context["cue"]})).json()
        times.append(context["now_s"])
    assert times[:2] == [2.0, 4.0]
    assert await post("instructions", text="Made for the opening.", state=opening) == 409
    assert await post("end", cause="agent_silent", reason="Stale.", state=opening) == 409
    assert await post("goals", goal=1, evidence=ORDER) == 422
    assert await post("goals", goal=0, evidence="a large cappuccino") == 204
    assert await post("end", cause="error", reason="Enough.") == 204
    await http.get(f"{url}/context", params={"after": context["cue"]})
    call = await calling
    assert [event.status for event in call.log.instructions.values()] == ["replaced", "performed"]
    assert (call.lines, call.verdict) == ([ORDER], "error: Enough.")


async def test_a_new_director_carries_on_where_a_killed_one_stopped(exchange, bare, linda):
    def start_director():
        return asyncio.create_task(direct(Server(bare, "token"), new_director()))

    class WithAGap(Lockstep):
        """For a second after the first goal, the audio goes on with no director."""

        director, frames_since = start_director(), 0

        async def wait(self, frame, settle):
            (live,) = exchange.runner.registry.calls.values()
            self.frames_since += bool(live.log.done)
            if self.frames_since == 1:
                self.director.cancel()
                await asyncio.wait([self.director])
            elif self.frames_since == 50:
                self.director = start_director()
            if not self.director.done():
                await super().wait(frame, settle)

    target, clock = (
        Agent(await exchange.agent(Scripted(linda, SURE, SURE, GOODBYE)), lockstep=True),
        WithAGap(),
    )
    call = await exchange.dial(target, scenario(ORDER, WHEN, BYE), clock)
    clock.director.cancel()
    assert (call.lines, call.result.outcome) == ([ORDER, WHEN, BYE], "passed")


async def test_a_call_without_a_director_is_an_error(exchange, bare, linda, monkeypatch):
    monkeypatch.setattr(call_module, "DIRECTOR_JOINS_WITHIN_S", 0.2)
    call = await exchange.call(Scripted(linda, SURE), scenario(ORDER))
    assert call.verdict.startswith("error: No director")
    with pytest.raises(InputError, match="--internal-token"):
        await direct(Server(bare, "wrong"), new_director())
