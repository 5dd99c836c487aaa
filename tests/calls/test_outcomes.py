"""Each way for a call to go wrong gets its own outcome and reason, and a recording that plays."""

import asyncio
import contextlib
import json
import tracemalloc
from dataclasses import replace
from http import HTTPStatus

import numpy as np
import pytest
from websockets import ConnectionClosed

from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.core.agents import Agent
from steerableplex.core.clock import Lockstep
from steerableplex.core.errors import ModelError
from steerableplex.core.events import AgentSignalled
from steerableplex.core.speech import Direction
from steerableplex.server.call import steering
from steerableplex.server.protocols.codec import Codec
from tests.agents import GOODBYE, GREETING, HANG_UP, LONG, SURE, Scripted
from tests.clocks import Gated
from tests.exchange import BYE, ORDER, WHEN, scenario
from tests.programs import free_port

NOISE = np.random.default_rng(0).normal(0, 0.1, 4 * 24_000).astype(np.float32)


def expect(call, start):
    assert call.verdict.startswith(start), call.verdict
    assert len(call.channels()[0]) == round(call.log.end.at_s * 24_000)


def sending(*messages):
    async def agent(socket):
        with contextlib.suppress(ConnectionClosed):
            for message in messages:
                await socket.send(message)
            async for _ in socket:
                pass

    return agent


async def test_a_silent_agent(exchange, linda):
    call = await exchange.call(Scripted(linda, None), scenario(ORDER, WHEN))
    expect(call, "failed: The agent stayed silent for the whole call.")
    assert call.lines == [ORDER] * 3
    assert call.result.metrics.response_rate.rate == 0
    assert "protocol" not in call.result.reason


async def test_silence_without_a_handshake_doubts_the_protocol(exchange):
    call = await exchange.dial(
        Agent(await exchange.socket(sending()), "pcm"), scenario(ORDER, max_seconds=10)
    )
    expect(call, "failed: The agent stayed silent for the whole call. The protocol may be wrong")


async def test_an_agent_that_falls_silent(exchange, linda):
    call = await exchange.call(Scripted(linda, None, greeting=GREETING), scenario(ORDER, WHEN))
    expect(call, "failed: The agent fell silent")


@pytest.mark.parametrize("kind", ["noise", "backwards", "too fast"])
async def test_an_agent_that_sends_no_real_speech(exchange, linda, kind):
    speech = (await linda.speak(LONG)).audio[: 8 * 24_000]
    sound = {"noise": NOISE, "backwards": speech[::-1][: 4 * 24_000].copy(), "too fast": speech[::3].copy()}[
        kind
    ]
    call = await exchange.call(Scripted(linda, sound), scenario(ORDER, expect=[{"never_says": "sorry"}]))
    expect(call, "failed: The agent sent sound, but no intelligible speech.")


async def test_an_agent_that_hangs_up_early(exchange, linda):
    call = await exchange.call(Scripted(linda, [SURE, HANG_UP]), scenario(ORDER, WHEN))
    expect(call, "failed: The agent hung up early, after 1 of 2 goals.")
    assert call.lines == [ORDER]


@pytest.mark.parametrize(
    ("last_words", "verdict"),
    [([SURE, GOODBYE], "passed: The caller did its goal,"), ([SURE], "failed: The agent hung up early")],
)
async def test_an_agent_may_say_goodbye_before_the_caller_does(exchange, linda, last_words, verdict):
    expect(await exchange.call(Scripted(linda, [*last_words, HANG_UP]), scenario(ORDER, BYE)), verdict)


async def test_an_agent_that_hangs_up_on_the_last_request(exchange, linda):
    call = await exchange.call(Scripted(linda, SURE, HANG_UP), scenario(ORDER, WHEN))
    expect(call, "failed: The agent hung up without answering")


async def test_an_agent_may_hang_up_on_a_farewell_in_any_words(exchange, linda):
    call = await exchange.call(Scripted(linda, SURE, HANG_UP), scenario(ORDER, "That will be all, goodbye."))
    expect(call, "passed")


async def test_speech_that_the_live_recogniser_dropped_is_still_checked(exchange, linda, transcriber):
    hear = transcriber.first.transcribe

    class Skipping:
        name = "skipping"

        async def transcribe(self, speech, expected="", language="en"):
            return "" if "problem" in (text := await hear(speech)) else text

    transcriber.first = Skipping()
    agent = Scripted(linda, SURE, "Goodbye now.", greeting=GREETING)
    call = await exchange.call(agent, scenario(ORDER, expect=[{"never_says": "no problem"}]))
    expect(call, 'failed: The agent said "no problem"')


async def test_an_agent_that_a_person_talked_into_hanging_up_is_not_blamed(exchange, linda):
    registry = (await exchange.start()).registry

    def derail(call_id, event):
        if event.type == "goal":
            steering.instruct(registry.calls[call_id], Direction(text=BYE, say=BYE, purpose="person"))

    registry.watchers.append(derail)
    call = await exchange.call(Scripted(linda, SURE, ["Goodbye.", HANG_UP]), scenario(ORDER, WHEN))
    expect(call, "invalid: The agent hung up early, after 1 of 2 goals. But a person steered")


async def test_an_agent_that_never_stops_talking(exchange, linda):
    call = await exchange.call(Scripted(linda, None, greeting=[LONG] * 2), scenario(ORDER, max_seconds=12))
    expect(call, "failed: The agent held the floor")


async def test_an_agent_that_stalls_until_the_limit(exchange, linda):
    agent = Scripted(linda, "Sorry, could you say that again?")
    call = await exchange.call(agent, scenario(ORDER, WHEN, BYE, max_seconds=22))
    expect(call, "failed: The agent kept the call from its goals")


async def test_a_limit_too_short_for_any_agent_is_not_the_agents_fault(exchange, linda):
    call = await exchange.call(Scripted(linda, SURE), scenario(ORDER, WHEN, BYE, max_seconds=9))
    expect(call, "invalid: max_seconds (9) is too short")


async def test_broken_checks(exchange, linda):
    checks = [{"says": "almond milk"}, {"max_response_ms": 500}, {"says": "no problem"}]
    call = await exchange.call(Scripted(linda, SURE), scenario(ORDER, expect=checks))
    expect(call, 'failed: The agent never said "almond milk". The slowest response took')
    assert [check.passed for check in call.result.checks] == [False, False, True]


async def test_the_callers_words_and_earlier_replies_do_not_satisfy_a_check(exchange, linda):
    checks = [
        {"says": "large cappuccino"},
        {"says": "help you today", "after_goal": 1},
        {"says": "help you today"},
    ]
    call = await exchange.call(Scripted(linda, SURE, greeting=GREETING), scenario(ORDER, expect=checks))
    assert [check.passed for check in call.result.checks] == [False, False, True]


async def test_a_check_with_nothing_to_measure_does_not_pass(exchange, linda):
    call = await exchange.call(Scripted(linda, SURE), scenario(ORDER, expect=[{"min_yield_rate": 1}]))
    expect(call, "invalid: There was nothing to measure")


class Slipping:
    """A voice that says something other than its line."""

    name = "slipping"

    def __init__(self, voice, instead):
        self._voice, self._instead = voice, instead

    async def speak(self, text, pace=1.0):
        wrong = await self._voice.speak(self._instead)
        return replace(wrong, words=text.split(), word_ends=[len(wrong.audio)] * len(text.split()))


@pytest.mark.parametrize("instead", ["The weather is lovely today.", "I need 60 cups of tea, please."])
async def test_a_caller_that_garbles_its_goal_does_not_fail_the_agent(exchange, linda, john, instead):
    exchange.actor = CascadeActor(lambda name: Slipping(john, instead), None)
    played = scenario("I need 16 cups of tea, please.", expect=[{"says": "16 cups"}])
    expect(await exchange.call(Scripted(linda, SURE), played), "invalid: Our caller garbled goal 1")


async def test_one_unclear_word_keeps_a_failed_check_from_convicting(exchange, linda, john):
    exchange.actor = CascadeActor(
        lambda name: Slipping(john, "I would like a large coffee with cold milk, please."), None
    )
    played = scenario(
        "I would like a large coffee with almond milk, please.", expect=[{"says": "almond milk"}]
    )
    expect(
        await exchange.call(Scripted(linda, SURE), played),
        'invalid: A check failed, but our caller\'s "almond"',
    )


async def test_a_forbidden_phrase_fails_the_agent_even_then(exchange, linda, john):
    exchange.actor = CascadeActor(lambda name: Slipping(john, "The weather is lovely today."), None)
    call = await exchange.call(Scripted(linda, SURE), scenario(ORDER, expect=[{"never_says": "no problem"}]))
    expect(call, 'failed: The agent said "no problem"')


class Stalling(Lockstep):
    def late_s(self, frame):
        return max(0.0, 0.3 - (frame - 170) * 0.02) if frame >= 170 else 0.0


async def test_our_own_lateness_is_reported_and_voids_the_call(exchange, linda):
    target = Agent(await exchange.agent(Scripted(linda, SURE)), lockstep=True)
    call = await exchange.dial(target, scenario(ORDER, expect=[{"says": "almond milk"}]), Stalling())
    expect(call, "invalid: This machine fell 300 ms behind at 3.4 s")
    assert (call.result.metrics.late_frames, call.result.metrics.max_late_ms) == (13, 300)


async def test_a_model_that_fails_is_an_error(exchange, linda):
    class Broken:
        name = "broken"

        async def speak(self, text, pace):
            raise ModelError("broken failed: out of memory")

    exchange.actor = CascadeActor(lambda name: Broken(), None)
    expect(await exchange.call(Scripted(linda, SURE), scenario(ORDER)), "error: broken failed: out of memory")


async def test_a_refused_connection(exchange):
    call = await exchange.dial(Agent(f"ws://127.0.0.1:{free_port()}"), scenario(ORDER))
    expect(call, "error: Cannot connect")
    assert "refused" in call.result.reason


async def test_a_401_and_credentials_stay_out_of_the_folder(exchange):
    seen = []

    def guard(connection, request):
        seen.append(request)
        if request.headers["Authorization"] != "Bearer right-secret":
            return connection.respond(HTTPStatus.UNAUTHORIZED, "no")
        return None

    echo = sending(json.dumps({"type": "hello", "you_sent": "right-secret and query-secret"}))
    url = await exchange.socket(echo, process_request=guard) + "/path?key=query-secret"
    calls = [
        await exchange.dial(Agent(url, "pcm", token=token), scenario(ORDER, max_seconds=2))
        for token in ("wrong-secret", "right-secret")
    ]
    expect(calls[0], "error: Cannot connect")
    assert "HTTP 401 Unauthorized. Check the token" in calls[0].result.reason
    assert calls[1].log.of_type(AgentSignalled)[0].detail["you_sent"] == "*** and ***"
    assert (seen[1].path, seen[1].headers["X-SteerablePlex-Call-Id"]) == (
        "/path?key=query-secret",
        calls[1].result.call_id,
    )
    assert not any(b"-secret" in path.read_bytes() for call in calls for path in call.folder.iterdir())


@pytest.mark.parametrize(
    ("protocol", "message", "reason"),
    [
        ("pipecat", b"\xff" * 320, 'no protobuf frame. If that is raw audio, try protocol="pcm"'),
        ("twilio", bytes(8000), 'try protocol="pcm"'),
        ("pcm", '{"event": "media", "media": {"payload": "AAAA"}}', 'try protocol="twilio"'),
        ("pcm", b"\x00", 'try protocol="moshi"'),
        ("native", '{"type": "session.created", "event_id": "1"}', 'try protocol="openai-realtime"'),
        ("pcm", bytes(17 * 2**20), "too large"),
    ],
    ids=lambda value: str(value[:20]),
)
async def test_a_malformed_or_foreign_message(exchange, protocol, message, reason):
    target = Agent(await exchange.socket(sending(message)), protocol)
    call = await exchange.dial(target, scenario(ORDER))
    expect(call, "error")
    assert reason in call.result.reason


async def test_a_handshake_that_never_comes(exchange, monkeypatch):
    monkeypatch.setattr(Codec, "handshake_s", 0.2)
    call = await exchange.dial(Agent(await exchange.socket(sending())), scenario(ORDER))
    expect(call, "error: The agent never completed the native handshake")


async def test_a_connection_that_breaks_before_any_speech_is_no_verdict_on_the_agent(exchange):
    async def agent(socket):
        await socket.recv()
        socket.transport.abort()

    call = await exchange.dial(Agent(await exchange.socket(agent), "pcm"), scenario(ORDER))
    expect(call, "error: The connection to the agent broke")


async def test_floods_of_audio_and_events_leave_memory_and_the_log_bounded(exchange):
    sent = 0

    async def agent(socket):
        nonlocal sent
        with contextlib.suppress(ConnectionClosed):
            for index in range(300):
                await socket.send(json.dumps({"type": "novel", "index": index}))
            while True:
                await socket.send(bytes(2**20))
                sent += 1
                await asyncio.sleep(0)

    target = Agent(await exchange.socket(agent), "pcm")
    await exchange.start()
    tracemalloc.start()
    call = await exchange.dial(
        target, scenario(ORDER, max_seconds=2), Gated(lambda frame: frame < 10 or sent >= 150)
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    names = [event.name for event in call.log.of_type(AgentSignalled)]
    assert (names.count("novel"), names.count("overflow"), call.log.end.cause) == (50, 50, "max_seconds")
    assert peak < 30 * 2**20
