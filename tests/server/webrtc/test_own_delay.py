"""What our own thread and jitter buffer add is never the agent's latency."""

import asyncio
import json
import threading

import numpy as np
import pytest

from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import to_pcm
from steerableplex.core.events import Buffered, Late
from steerableplex.server.protocols.livekit import LiveKit
from steerableplex.server.protocols.signals import Delayed
from steerableplex.server.transports.threaded import ThreadedSocket
from steerableplex.server.transports.webrtc_peer import Microphone
from tests.clocks import Gated, until
from tests.evaluation.constructed import Constructed
from tests.exchange import ORDER, scenario
from tests.peers.livekit_server import FRAME_BYTES, KEY, SECRET, livekit_server
from tests.server.webrtc.sockets import connected, receive_until


class Stalling:
    """A library that blocks its thread."""

    behind_s = 0.0

    def __init__(self):
        self.goes_on = threading.Event()

    async def send(self, message):
        self.goes_on.wait(60)


async def test_a_stalled_thread_is_behind_until_it_has_caught_up():
    now = [10.0]
    socket = ThreadedSocket(lambda: now[0])
    async with socket.opening("test"):
        socket.sender = library = Stalling()
    for _ in range(5):
        await socket.send(b"")
        now[0] += 0.02
    assert socket.behind_s == pytest.approx(0.1)
    library.goes_on.set()
    await asyncio.wait_for(until(lambda: not socket.behind_s), 60)
    await socket.close()


async def test_frames_that_wait_for_the_encoder_are_behind():
    microphone = Microphone()
    for _ in range(6):
        microphone.add(bytes(FRAME_BYTES))
    assert microphone.behind_s == pytest.approx(0.1)


class Punctual(Gated):
    name = "real-time"


async def test_a_call_counts_its_threads_lateness_as_ours(exchange, monkeypatch):
    socket, frames = ThreadedSocket(), [0]

    async def connect(codec, dialler):
        async with socket.opening("test"):
            socket.sender = Stalling()
            socket.sender.goes_on.set()
        socket.deliver(json.dumps({"type": "jitter_buffer", "ms": 240}))
        return socket

    monkeypatch.setattr(LiveKit, "connect", connect)
    monkeypatch.setattr(ThreadedSocket, "behind_s", property(lambda _: 0.6 * (20 <= frames[-1] < 25)))
    agent = Agent("ws://127.0.0.1:9", "livekit", token="key:secret")
    clock = Punctual(lambda frame: frames.append(frame) or True)
    call = await exchange.dial(agent, scenario(ORDER, max_seconds=1), clock)
    assert [(run.frames, run.late_ms) for run in call.log.of_type(Late)] == [(5, 600)]
    assert [event.extra_ms for event in call.log.of_type(Buffered)] == [200]
    assert call.result.outcome == "invalid"


async def test_livekits_jitter_buffer_says_when_it_has_grown():
    tone = to_pcm(0.3 * np.sin(np.arange(FRAME_BYTES // 2) * np.pi / 48))

    async def in_bursts(session):
        while True:
            for _ in range(15):
                session.microphone.add(tone)
            await asyncio.sleep(0.3)

    async with (
        livekit_server(in_bursts) as server,
        connected(Agent(server.url, "livekit", token=f"{KEY}:{SECRET}")) as (codec, socket),
    ):

        def has_grown(message):
            return any(isinstance(each, Delayed) and each.extra_ms > 50 for each in codec.decode(message))

        assert "jitter_buffer" in await receive_until(socket, has_grown)


@pytest.mark.parametrize(("grows_at_s", "outcome"), [(3.0, "passed"), (6.0, "failed")])
async def test_a_grown_buffer_is_left_out_of_later_latencies(tmp_path, grows_at_s, outcome):
    call = Constructed(ORDER, expect=[{"max_response_ms": 1000}]).goal(1, 3)
    call.add(Buffered(at_s=grows_at_s, extra_ms=400)).hears(4.2, 5.5, "One cappuccino, coming up.")
    assert (await call.ends(7).result(tmp_path)).outcome == outcome
