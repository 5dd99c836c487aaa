"""What a call over WebRTC makes of wrong settings, refusals, RTVI's messages and a poor network."""

import asyncio
import contextlib
import json
import subprocess
import sys

import aioice.ice
import pytest
from fastapi import FastAPI, Request, Response

from steerableplex.core.agents import Agent
from steerableplex.core.errors import InputError, ProtocolError
from steerableplex.server.protocols.codec import CallDetails
from steerableplex.server.protocols.signals import HangUp, Note, Ready, ToolCall
from steerableplex.server.protocols.webrtc import SmallWebRtc
from steerableplex.server.transports import webrtc, webrtc_peer
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Closed
from steerableplex.server.transports.webrtc_peer import Peer
from tests.exchange import ORDER, scenario
from tests.server.webrtc.sockets import connected, receive_until

URL = "http://127.0.0.1:7860"
TOKEN = "sk-never-to-be-shown"
FRAME = bytes(1920)
LARGE = {"size": "large"}


def codec(*checks):
    return SmallWebRtc(Agent(URL, "webrtc"), CallDetails("id", scenario(ORDER, expect=list(checks)), 1))


def tool_call(kind="llm-function-call-in-progress", **data):
    return json.dumps({"label": "rtvi-ai", "type": kind, "data": {"tool_call_id": "1", **data}})


def test_a_tool_call_that_is_reported_in_both_forms_counts_once():
    rtvi = codec()
    older = tool_call("llm-function-call", function_name="order", args=LARGE)
    assert rtvi.decode(older) == [ToolCall("order", LARGE, mocked=False)]
    assert rtvi.decode(tool_call(function_name="order", arguments=LARGE)) == []


@pytest.mark.parametrize(
    ("check", "data"),
    [({"called": "order"}, {}), ({"called": "order", "arguments": LARGE}, {"function_name": "order"})],
)
def test_a_bot_that_hides_what_is_checked_is_an_error_and_no_failure(check, data):
    with pytest.raises(ProtocolError, match="function_call_report_level"):
        codec(check).decode(tool_call(**data))


def test_a_bot_may_hide_what_is_not_checked():
    assert [type(signal) for signal in codec().decode(tool_call())] == [Note]
    named = codec({"called": "order"}).decode(tool_call(function_name="order"))
    assert named == [ToolCall("order", None, mocked=False)]


def test_a_bot_without_rtvi_is_called_only_if_no_tool_call_is_checked():
    assert Ready() in codec().decode(FRAME)
    assert Ready() not in codec({"called": "order"}).decode(FRAME)
    assert Ready() in codec({"called": "order"}).decode('{"type": "bot-ready"}')


def test_a_refused_key_is_an_error():
    rtvi = codec()
    (pressed,) = map(json.loads, rtvi.keypad("A"))
    with pytest.raises(ProtocolError, match="a refusal of a key"):
        rtvi.decode(json.dumps({"type": "error-response", "id": pressed["id"], "data": {"error": "No"}}))


def test_other_messages_are_logged_and_only_one_hangs_up():
    assert codec().decode("[1") == [Note("message", "[1")]
    assert codec().decode('{"type": "signalling", "message": 3}')[0].name == "signalling"
    assert codec().decode('{"type": "signalling", "message": {"type": "peerLeft"}}') == [HangUp()]


@pytest.mark.parametrize(
    ("parameters", "advice"),
    [
        ({"ice_servers": "stun:127.0.0.1"}, 'Did you mean "ice_server"'),
        ({"ice_server": "127.0.0.1:3478"}, "stun:HOST:PORT"),
        ({"ice_server": "turn:127.0.0.1:3478"}, "ice_username and ice_password"),
    ],
)
def test_wrong_parameters_are_refused_before_any_call(parameters, advice):
    with pytest.raises(InputError, match=advice):
        Agent(URL, "webrtc", parameters=parameters)


def test_without_the_extras_both_protocols_load_and_say_what_to_install():
    program = f"""
import sys
sys.modules.update(aiortc=None, livekit=None, aiohttp=None)
from steerableplex.core.agents import Agent
for protocol in ("webrtc", "livekit"):
    try:
        Agent("{URL}", protocol)
    except Exception as error:
        print(error)
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert [line.rpartition(": ")[2] for line in printed.splitlines()] == [
        'pip install ".[webrtc]"',
        'pip install ".[livekit]"',
    ]


@pytest.fixture
async def server(serve_app):
    """Gives the address of a server that always answers alike, and the requests that it gets."""

    async def serve(status, body):
        app, requests = FastAPI(), []

        @app.post("/{path:path}")
        async def answer(request: Request):
            requests.append((request.url.path, request.headers.get("Authorization"), await request.json()))
            return Response(json.dumps(body), status)

        return f"http://{await serve_app(app)}", requests

    return serve


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (401, {"detail": f"bad token {TOKEN}"}, "HTTP 401 Unauthorized. Check the token"),
        (404, {}, "such as /api/offer"),
        (503, {}, "HTTP 503"),
        (200, [TOKEN], "did not answer as SmallWebRTC does"),
        (200, {"sdp": TOKEN}, "not SDP"),
    ],
)
async def test_a_refusal_is_an_error_of_one_line(exchange, server, status, body, advice):
    url, requests = await server(status, body)
    call = await exchange.dial(Agent(url, "webrtc", token=TOKEN), scenario(ORDER))
    assert call.result.outcome == "error"
    assert advice in call.result.reason
    assert TOKEN not in (call.folder / "events.jsonl").read_text() + call.result.reason
    ((path, authorization, offer),) = requests
    assert (path, authorization, offer["type"]) == ("/api/offer", f"Bearer {TOKEN}", "offer")


async def test_an_ice_server_that_the_bot_names_must_be_allowed(server):
    session = {"sessionId": "1", "iceConfig": {"iceServers": [{"urls": ["stun:127.0.0.2:9"]}]}}
    url, requests = await server(200, session)
    with pytest.raises(ProtocolError, match=r"may not dial stun://127\.0\.0\.2:9"):
        async with connected(Agent(f"{url}/start", "webrtc"), allowed=["127.0.0.1"]):
            pass
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("parameters", "asked"), [({}, []), ({"ice_server": "stun:127.0.0.1:9"}, [("127.0.0.1", 9)])]
)
async def test_only_a_stun_server_that_is_named_is_asked(server, monkeypatch, parameters, asked):
    servers = []

    async def ask(protocol, address):
        servers.append(address)
        raise OSError

    monkeypatch.setattr(aioice.ice, "server_reflexive_candidate", ask)
    url, _ = await server(503, {})
    with pytest.raises(ProtocolError, match="503"):
        async with connected(Agent(url, "webrtc", parameters=parameters)):
            pass
    assert sorted(set(servers)) == asked


@contextlib.asynccontextmanager
async def call_with_a_peer():
    async with contextlib.aclosing(Peer([], lambda arrived: None)) as bot:
        socket = await webrtc.call([], bot.answer)
        try:
            await bot.connected()
            yield bot, socket
        finally:
            await socket.close()


async def test_a_bot_that_cannot_be_reached_over_udp_gives_advice(monkeypatch):
    monkeypatch.setattr(webrtc_peer, "MEDIA_TIMEOUT_S", 0.2)

    async def answer_and_vanish(offer):
        async with contextlib.aclosing(Peer([], lambda arrived: None)) as bot:
            return await bot.answer(offer)

    with pytest.raises(ProtocolError, match="UDP must pass"):
        await webrtc.call([], answer_and_vanish)


async def test_a_lost_packet_does_not_hold_up_those_that_follow(monkeypatch):
    send, packets = aioice.Connection.send, []

    async def lose_the_third(connection, data):
        if is_opus := data[0] >> 6 == 2 and data[1] & 0x7F == 96:
            packets.append(data)
        if not is_opus or len(packets) != 3:
            await send(connection, data)

    monkeypatch.setattr(aioice.Connection, "send", lose_the_third)
    async with call_with_a_peer() as (bot, socket), asyncio.timeout(30):
        for _ in range(10):
            await bot.send(FRAME)
        # The last packet waits for the next, and the one before the loss goes with it.
        assert [len(await socket.receive()) for _ in range(7)][1:] == [len(FRAME)] * 6
    assert len(packets) == 10


async def test_a_closed_connection_is_a_hang_up():
    async with call_with_a_peer() as (bot, socket):
        await bot.aclose()
        with pytest.raises(Closed) as closed:
            await receive_until(socket, lambda message: False)
    assert closed.value.code == 1000


async def test_a_bot_that_vanishes_has_not_hung_up(monkeypatch):
    monkeypatch.setattr(aioice.ice, "CONSENT_INTERVAL", 0.05)
    monkeypatch.setattr(aioice.ice, "CONSENT_FAILURES", 1)
    monkeypatch.setattr(webrtc_peer, "LOST_AFTER_S", 0.05)
    monkeypatch.setattr(aioice.stun, "RETRY_MAX", 1)
    async with call_with_a_peer() as (_, socket):
        monkeypatch.setattr(aioice.ice.StunProtocol, "datagram_received", lambda *_: None)
        with pytest.raises(Closed) as closed:
            await receive_until(socket, lambda message: False)
    assert closed.value.code == 1006


@pytest.mark.parametrize(
    ("allowed", "kept"),
    [
        (None, ["10.2.0.7", "fd00::7", "bot.local"]),
        (["10.2.0.0/16"], ["10.2.0.7"]),
        (["10.2.0.7:5000", "fd00::/8"], ["10.2.0.7", "fd00::7"]),
    ],
)
def test_only_allowed_media_addresses_are_tried(allowed, kept):
    hosts = ("10.2.0.7", "fd00::7", "bot.local")
    sdp = "v=0\r\n" + "".join(f"a=candidate:1 1 udp 1 {host} 5000 typ host\r\n" for host in hosts)
    answer = webrtc.allowed_answer(sdp, Dialler(Agent("http://bot.test", "webrtc"), "call", allowed))
    assert [line.split()[4] for line in answer.splitlines()[1:]] == kept


async def test_an_answer_with_no_allowed_media_address_is_refused(server):
    url, _ = await server(200, {"sdp": "v=0\r\na=candidate:1 1 udp 1 127.0.0.2 9 typ host\r\n"})
    with pytest.raises(ProtocolError, match=r"may not dial udp://127\.0\.0\.2:9"):
        async with connected(Agent(url, "webrtc"), allowed=["127.0.0.1"]):
            pass
