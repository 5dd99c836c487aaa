"""LiveKit's own SDK, against a stand-in for its server."""

import asyncio
import json
import logging

import numpy as np
import pytest
import soxr
from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from livekit.protocol import models

from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import from_pcm, to_pcm
from steerableplex.core.clock import RealTime
from steerableplex.core.errors import InputError, ProtocolError
from steerableplex.server.protocols import livekit
from steerableplex.server.transports.interface import Closed
from steerableplex.server.transports.livekit import RATE, RoomSocket
from tests.exchange import ORDER, scenario
from tests.peers.livekit_server import FRAME_BYTES, KEY, SECRET, livekit_server, token_for
from tests.programs import free_port
from tests.server.webrtc.sockets import connected, receive_until, was_starved

TOKEN = f"{KEY}:{SECRET}"
WRONG_SECRET = "the-wrong-secret-which-is-just-as-long"


async def idle(session):
    pass


async def join_room(url, token):
    socket = RoomSocket()
    async with socket.opening("livekit"):
        await socket.join(url, token)
    return socket


def named(url, name="barista", token=TOKEN, **parameters):
    return Agent(url, "livekit", token=token, parameters={"agent_name": name, **parameters})


async def test_a_whole_call_in_a_room_that_is_made_and_deleted(exchange, linda):
    speech = [(await linda.speak(text)).audio for text in ("How can I help you today?", "Thanks, goodbye.")]
    greeting, goodbye = (to_pcm(soxr.resample(audio, 24_000, 48_000)) for audio in speech)

    async def converse(session):
        unsent, loud_frames, quiet_frames = greeting, 0, 0
        while quiet_frames < 200:
            if np.abs(from_pcm(await session.heard.get())).max() > 0.05:
                loud_frames, quiet_frames = loud_frames + 1, 0
            elif loud_frames > 20 and (quiet_frames := quiet_frames + 1) == 40:
                unsent = goodbye
            session.microphone.add(unsent[:FRAME_BYTES].ljust(FRAME_BYTES, b"\0"))
            unsent = unsent[FRAME_BYTES:]
        await session.agent_leaves(models.CLIENT_INITIATED)

    async with livekit_server(converse, "barista") as server:
        played = scenario(ORDER, expect=[{"says": "help you"}, {"says": "goodbye", "after_goal": 1}])
        call = await exchange.dial(named(server.url, metadata='{"shop": 7}'), played, RealTime())
    assert [check.passed for check in call.result.checks] == [True, True] or (
        was_starved(call) and call.result.outcome in ("invalid", "error")
    ), call.verdict
    made, dispatched, deleted = server.requests
    assert made.name == dispatched.room == deleted.room == call.log.start.call_id
    assert (dispatched.agent_name, dispatched.metadata) == ("barista", '{"shop": 7}')
    assert [(track.source, track.disable_dtx) for track in server.session.published] == [
        (models.MICROPHONE, True)
    ]
    assert not any(SECRET.encode() in file.read_bytes() for file in call.folder.iterdir() if file.is_file())


async def test_keys_reach_an_agent_that_joins_every_room():
    async with (
        livekit_server(idle) as server,
        connected(Agent(server.url, "livekit", token=TOKEN)) as (codec, socket),
    ):
        for key in "7#":
            await socket.send(*codec.keypad(key))
        keys = [(await server.session.packets.get()).sip_dtmf for _ in range(2)]
        assert [(key.digit, key.code) for key in keys] == [("7", 7), ("#", 11)]
        assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("who", "reason", "code"),
    [
        ("agent", models.CLIENT_INITIATED, 1000),
        ("agent", models.CONNECTION_TIMEOUT, 1006),
        ("server", models.ROOM_DELETED, 1000),
        ("server", models.SERVER_SHUTDOWN, 1006),
    ],
)
async def test_a_room_carries_data_and_tells_a_hang_up_from_a_lost_agent(who, reason, code):
    async with livekit_server(idle) as server:
        socket = await join_room(server.url, token_for("room"))
        try:
            await socket.wait_for_audio()
            await socket.send(bytes(2 * RATE // 50))
            await socket.send(json.dumps({"type": "data", "topic": "chat", "text": "Hi"}))
            assert (await server.session.packets.get()).user.payload == b"Hi"
            await server.session.agent_sends("news", b"Hello \xff")
            data = await receive_until(socket, lambda said: isinstance(said, str) and "news" in said)
            assert json.loads(data) == {
                "type": "data",
                "identity": "agent",
                "topic": "news",
                "text": "Hello �",
            }
            if who == "agent":
                await server.session.agent_leaves(reason)
            else:
                await server.session.signal(leave={"reason": reason})
            with pytest.raises(Closed) as closed:
                await receive_until(socket, lambda said: False)
        finally:
            await socket.close()
    assert closed.value.code == code


async def refusal(agent, allowed=None):
    with pytest.raises(ProtocolError) as error:
        async with connected(agent, allowed):
            pass
    return str(error.value)


async def test_the_room_is_deleted_when_no_agent_has_that_name(monkeypatch):
    monkeypatch.setattr(livekit, "AGENT_TIMEOUT_S", 0.1)
    async with livekit_server(idle, "barista") as server:
        assert "Is it running, under that name?" in await refusal(named(server.url, "baristo"))
    assert (len(server.requests), server.rooms) == (3, set())


async def test_a_call_that_is_stopped_while_it_joins_leaves_and_deletes_the_room():
    async with livekit_server(idle, "barista") as server:
        joining = asyncio.create_task(refusal(named(server.url)))
        while not server.session:  # noqa: ASYNC110
            await asyncio.sleep(0.001)
        joining.cancel()
        await asyncio.wait([joining])
        await server.session.left.wait()
    assert joining.cancelled()
    assert not server.rooms


async def test_a_room_that_the_agent_has_deleted_is_no_fault(caplog):
    async with livekit_server(idle, "barista") as server, connected(named(server.url)):
        server.rooms.clear()
    assert len(server.requests) == 3
    ours = (record for record in caplog.records if record.name.startswith("steerableplex"))
    assert not [record for record in ours if record.levelno >= logging.WARNING]


async def test_a_wrong_secret_gives_one_line():
    async with livekit_server(idle) as server:
        assert await refusal(named(server.url, token=f"{KEY}:{WRONG_SECRET}")) == (
            f"Cannot make a room at {server.url}: it answered HTTP 401 Unauthorized. "
            "Check the API key and secret in the token."
        )


async def test_a_refused_room_token_is_not_repeated(caplog):
    token = token_for("room", WRONG_SECRET)
    async with livekit_server(idle) as server:
        with pytest.raises(ProtocolError, match=r"Cannot join the room .*401") as error:
            await join_room(server.url, token)
    assert token[-20:] not in f"{error.value} {caplog.text}"


async def test_no_request_goes_to_a_server_that_is_not_allowed_or_not_named(serve_app):
    async with livekit_server(idle) as server:
        assert "may not dial" in await refusal(named(server.url), allowed=["localhost:1"])
        moved = RedirectResponse(f"{server.url.replace('ws', 'http')}/twirp/livekit.RoomService/CreateRoom")
        (app := FastAPI()).post("/{path:path}")(lambda: moved)
        assert "a redirect" in await refusal(named(f"ws://{await serve_app(app)}"))
    assert not server.requests


async def test_a_server_that_is_down_is_named():
    url = f"ws://127.0.0.1:{free_port()}"
    assert (await refusal(named(url))).startswith(f"Cannot make a room at {url}: ")


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({}, "KEY:SECRET"),
        ({"token": SECRET}, "KEY:SECRET"),
        ({"token": TOKEN, "parameters": {"agent": "barista"}}, "agent_name"),
        ({"token": TOKEN, "parameters": {"metadata": "shop"}}, '"agent_name": "NAME"'),
        ({"token": TOKEN, "headers": {"X-Shop": "7"}}, "no header"),
    ],
)
def test_wrong_settings_are_refused_before_any_call(settings, advice):
    with pytest.raises(InputError, match=advice):
        Agent("ws://127.0.0.1:7880", "livekit", **settings)
