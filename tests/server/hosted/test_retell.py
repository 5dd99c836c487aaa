"""Web calls to a stand-in for Retell, over real WebRTC on loopback."""

import json

import aioice.ice
import pytest
import soxr

from steerableplex.core.audio.frames import SAMPLE_RATE, to_pcm
from steerableplex.core.errors import InputError, ProtocolError
from steerableplex.core.events import ToolCalled
from steerableplex.server.protocols.hosted import retell_socket
from steerableplex.server.protocols.signals import HangUp, Note, ToolCall
from steerableplex.server.transports.interface import Closed
from steerableplex.server.transports.threaded import ThreadedSocket
from tests.clocks import Gated
from tests.exchange import ORDER, scenario
from tests.peers.hosted import ARGUMENTS, TOOL
from tests.peers.retell_gateway import Retell
from tests.server.hosted.calls import (
    WRONG,
    agent_at,
    assert_no_leak,
    connected,
    serve,
    try_to_connect,
    vendors_client,
)

ENDED = json.dumps({"type": "status", "state": "ended"})


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """ICE would offer every address of this machine but that one."""
    monkeypatch.setattr(aioice.ice, "get_host_addresses", lambda **_: ["127.0.0.1"])


async def test_a_call_with_a_tool(exchange, linda, caplog, monkeypatch):
    answer = to_pcm(
        soxr.resample((await linda.speak("It is order number twelve.")).audio, SAMPLE_RATE, Retell.rate)
    )
    stand_in = await serve(exchange, Retell(b"", answer))
    checks = [{"called": TOOL, "arguments": ARGUMENTS}, {"says": "number 12"}]
    echoed, deliver = [], ThreadedSocket.deliver

    def counted(socket, arrived):
        deliver(socket, arrived)
        if isinstance(arrived, bytes):
            echoed.append(len(arrived))

    monkeypatch.setattr(ThreadedSocket, "deliver", counted)
    clock = Gated(lambda frame: len(echoed) >= frame - 2)  # Each end's jitter buffer holds one frame.
    call = await exchange.dial(agent_at(stand_in), scenario(ORDER, expect=checks), clock)
    assert call.result.outcome == "passed", call.verdict
    assert (len(call.log.of_type(ToolCalled)), stand_in.left) == (1, True)
    assert_no_leak(call, caplog)


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ("token", "Check the key (`token` or RETELL_API_KEY)"),
        ("id", "(HTTP 422, 'No ***'). Check the agent's id"),
    ],
)
async def test_a_wrong_key_or_id_gives_one_line_and_leaks_nothing(exchange, caplog, wrong, said):
    stand_in = await serve(exchange, Retell())
    call = await exchange.dial(agent_at(stand_in, **{wrong: WRONG}), scenario(ORDER))
    assert (call.result.outcome, len(stand_in.requests)) == ("error", 1)
    assert said in call.result.reason
    assert_no_leak(call, caplog)


async def test_a_hang_up_waits_for_the_last_tool_call_and_the_cause(monkeypatch):
    monkeypatch.setattr(retell_socket, "LAST_EVENTS_S", 60)
    async with Retell().serving() as stand_in, connected(agent_at(stand_in)) as client:
        await stand_in.monitored.wait()
        await stand_in.peer.send(ENDED)
        await stand_in.peer.send('{"type": "later"}')
        while Note("later") not in client.codec.decode(await client.socket.receive()):
            pass
        await stand_in.report_tool()
        await stand_in.send(type="call_ended", disconnection_reason="agent_hangup")
        assert await client.signals(2) == [ToolCall(TOOL, ARGUMENTS), HangUp()]
        with pytest.raises(ProtocolError, match="an error that ended the call"):
            client.codec.decode(
                json.dumps({"type": "call_ended", "disconnection_reason": "no_valid_payment"})
            )


async def test_without_the_monitor_only_a_call_that_checks_tools_is_given_up():
    async with Retell().serving() as stand_in:
        stand_in.monitor_closes = [4003]
        async with connected(agent_at(stand_in), expect=[{"called": TOOL}]) as client:
            with pytest.raises(InputError, match=r"tool calls cannot be checked .*code 4003"):
                await client.signals(1)
    async with Retell().serving() as stand_in:
        stand_in.monitor_closes = [4003]
        async with connected(agent_at(stand_in)) as client:
            await stand_in.peer.connected()
            await stand_in.peer.send(ENDED)
            with pytest.raises(Closed) as closed:
                await client.signals(1)
    assert closed.value.code == 1000


async def test_retells_sdk_makes_the_same_request_and_an_ice_server_must_be_allowed():
    async with Retell().serving() as ours, Retell().serving() as theirs:
        ours.ice_servers = theirs.ice_servers = [{"urls": "stun:127.0.0.2:9"}]
        agent = agent_at(ours, parameters={"customer": "Dana"})
        with pytest.raises(ProtocolError, match=r"may not dial stun://127\.0\.0\.2:9"):
            await try_to_connect(agent, allowed=["127.0.0.1"])
        assert await vendors_client("retell", ours, theirs) == "gateway"
    assert ours.received == theirs.received
    assert ours.received[0]["retell_llm_dynamic_variables"] == {"customer": "Dana"}
