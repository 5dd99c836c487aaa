import asyncio
import base64
import json
import logging
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
import soxr
from fastapi import FastAPI, Request

from steerableplex import Agent, Closed, Codec, InputError, ProtocolError, Result, signals
from steerableplex.core.agents import shows_tool_calls
from steerableplex.core.audio.frames import SAMPLE_RATE, from_pcm, to_pcm
from steerableplex.core.call_folder import read_log
from steerableplex.core.events import ToolCalled
from steerableplex.server.protocols.recognise import hint_for
from steerableplex.server.transports.dialler import Dialler, is_allowed
from tests.agents import SURE
from tests.exchange import ORDER, scenario
from tests.programs import require, steerableplex

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugins" / "protocol"
KEY = "k3y-0f-the-hosted-agent"


async def test_the_example_is_installed_and_holds_a_whole_call(exchange, linda, tmp_path):
    assert len((EXAMPLE / "json_audio.py").read_text().splitlines()) < 40
    uv = Path(sys.executable).with_name("uv")
    require(uv.is_file(), "uv is not in this environment")
    install = [uv, "pip", "install", "--python", sys.executable, "--no-deps", "--target", tmp_path / "site"]
    await asyncio.to_thread(subprocess.run, [*install, EXAMPLE], check=True)
    reply, starts = to_pcm(soxr.resample((await linda.speak(SURE)).audio, SAMPLE_RATE, 16_000)), []

    async def agent(socket):
        starts.append(json.loads(await socket.recv()))
        quiet = None
        async for message in socket:
            if (body := json.loads(message))["type"] == "audio":
                is_loud = abs(from_pcm(base64.b64decode(body["audio"]))).max() > 0.02
                quiet = 0 if is_loud else None if quiet is None else quiet + 1
                if quiet == 30:
                    await socket.send(json.dumps({"type": "tool", "name": "order", "arguments": {}}))
                    await socket.send(
                        json.dumps({"type": "audio", "audio": base64.b64encode(reply).decode()})
                    )
                    await socket.send(json.dumps({"type": "bye"}))

    checks = "expect:\n  - says: no problem\n  - called: order\n"
    (order := tmp_path / "order.yaml").write_text(f"goals:\n  - say: {ORDER}\n{checks}")
    flags = "--agent", await exchange.socket(agent), "--protocol", "json-audio", "--parameter", "shop=12"
    flags += "--retries", "0"
    run = await asyncio.to_thread(
        steerableplex, "run", order, *flags, "--out", exchange.out, env={"PYTHONPATH": str(tmp_path / "site")}
    )
    # The command's calls are in real time, so a slow machine may make one invalid.
    result = Result.read(exchange.out / starts[-1]["call_id"])
    assert result.outcome == "passed" or result.metrics.late_frames, run.stdout + run.stderr
    assert [result.goals[0].done, *(check.passed for check in result.checks)] == [True] * 3
    assert starts[-1]["parameters"] == {"shop": "12"}
    log = read_log(exchange.out / starts[-1]["call_id"])
    assert log.start.protocol == "json-audio"
    assert [event.name for event in log.events if isinstance(event, ToolCalled)] == ["order"]


class Loopback:
    """A socket that is no WebSocket."""

    def __init__(self):
        self.inbox = asyncio.Queue()
        self.inbox.put_nowait(b"\0\0")

    async def send(self, message):
        pass

    async def receive(self):
        return await self.inbox.get()

    async def close(self):
        pass


class Hosted(Codec):
    schemes = ("hosted",)
    example = "hosted:AGENT_ID"

    @classmethod
    def check(cls, agent):
        if not agent.token:
            raise InputError("It needs the platform's key, as the token.")

    async def connect(self, dialler):
        return Loopback()

    def audio(self, pcm):
        return [pcm]

    def decode(self, message):
        return [signals.Sound(message, self.rate)]


@pytest.mark.parametrize(
    ("address", "protocol", "settings", "complaint"),
    [
        ("ws://a", "twillio", {}, 'Did you mean "twilio"'),
        ("ws://a", "stray", {}, "must be a subclass of steerableplex.Codec"),
        ("ws://a", "hosted", {}, "needs a hosted: address, such as hosted:AGENT_ID"),
        ("hosted:", "hosted", {}, "needs a hosted: address"),
        ("hosted:a\nb", "hosted", {}, "needs a hosted: address"),
        (None, "native", {}, "needs a ws:// or wss:// address"),
        ("hosted:7", "native", {}, "goes with the protocol hosted"),
        ("hosted:7", "hosted", {}, "needs the platform's key"),
        ("hosted:7", "hosted", {"parameters": {"a": "b"}}, "goes only with the protocol .*twilio"),
        ("ws://a", "twilio", {"parameters": {"customer": 42}}, "parameters takes only text"),
    ],
)
def test_an_agent_that_cannot_be_called_is_refused_at_once(register, address, protocol, settings, complaint):
    register("protocols", "hosted", Hosted)
    register("protocols", "stray", Loopback)
    with pytest.raises(InputError, match=complaint):
        Agent(address, protocol, **settings)


def test_a_protocol_says_whether_it_shows_tool_calls():
    names = "native", "openai-realtime", "chat", "twilio", "function", "uninstalled"
    assert [shows_tool_calls(name) for name in names] == [True] * 3 + [False] * 3


def test_a_plug_in_may_look_like_one_of_ours():
    message = json.dumps({"event": "media", "media": {"payload": "AAAA"}})
    assert (bool(hint_for(message, "pcm")), hint_for(message, "plivo")) == (True, "")


def leak(*arguments):
    raise RuntimeError(f"no luck with {KEY}")


def leak_in_our_words(*arguments):
    raise ProtocolError(f"a refusal of {KEY}")


def with_socket(**methods):
    async def connect(self, dialler):
        return type("Faulty", (Loopback,), methods)()

    return {"connect": connect}


FAULTS = {
    **{name: {name: leak} for name in ("__init__", "connect", "open", "audio", "decode", "event")},
    **{f"{name} explains": {name: leak_in_our_words} for name in ("connect", "decode")},
    "send": with_socket(send=leak),
    "receive": with_socket(receive=leak),
    "no list": {"audio": lambda self, pcm: pcm.hex()},
    "no signal": {"decode": lambda self, message: [message]},
    "no rate": {"rate": 16},
    "no answer": {"connect_s": 0, "connect": lambda self, dialler: asyncio.Event().wait()},
}


@pytest.mark.parametrize("fault", FAULTS)
async def test_a_faulty_plug_in_is_an_error_that_leaks_nothing(exchange, register, caplog, fault):
    caplog.set_level(logging.INFO)
    register("protocols", "hosted", type("Faulty", (Hosted,), FAULTS[fault]))
    call = await exchange.dial(Agent("hosted:agent-1234", "hosted", token=KEY), scenario(ORDER))
    assert call.result.outcome == "error", call.verdict
    assert "SteerablePlex failed" not in call.result.reason
    kept = caplog.text + "".join(path.read_text() for path in call.folder.glob("*.json*"))
    assert KEY not in kept
    assert "agent-1234" not in kept


async def test_a_fault_after_the_call_leaves_its_ending_alone(exchange, register, caplog):
    def hang_up(self):
        raise Closed

    register(
        "protocols",
        "hosted",
        type("F", (Hosted,), {"close": leak, **with_socket(receive=hang_up, close=leak)}),
    )
    call = await exchange.dial(Agent("hosted:7", "hosted", token=KEY), scenario(ORDER))
    assert call.log.end.cause == "hung_up"
    assert "no luck" in caplog.text
    assert KEY not in caplog.text


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        ("wss://Agents.test/x", True),
        ("sip://agents.test:5060", True),
        ("https://one.test/hook", True),
        ("http://one.test/hook", False),
        ("wss://agents.test@other.test", False),
        ("wss://other.test\\@agents.test", False),
        ("hosted:agents.test", False),
        ("hosted:Listed", True),
    ],
)
def test_the_allow_list_holds_hosts_and_whole_addresses(address, allowed):
    assert is_allowed(address, ["agents.test", "one.test:443", "hosted:listed"]) is allowed


async def test_a_protocol_that_asks_for_its_stream_stays_within_the_allow_list(exchange, register):
    platform, asked, handshakes = FastAPI(), [], []

    async def stream(socket):
        handshakes.append(socket.request.headers)

    stream_url = await exchange.socket(stream)

    @platform.post("/calls")
    def new_call(request: Request):
        asked.append(request.headers["Authorization"])
        return {"stream": f"{stream_url}/signed"}

    api = await exchange.app(platform)

    class Webhook(Hosted):
        @classmethod
        def destination(cls, agent):
            return f"http://{api}/calls"

        async def connect(self, dialler):
            answer = await dialler.request("POST", self.agent.destination, json={"call": self.call.id})
            return await dialler.websocket(answer.json()["stream"])

    register("protocols", "hosted", Webhook)
    hosts = []
    server = f"http://{await exchange.serve({'test': scenario(ORDER)}, agents=hosts)}/v1"
    wanted = {"scenario": "test", "agent": "hosted:7", "protocol": "hosted", "token": KEY}
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:

        async def ending():
            call_id = (await http.post(f"{server}/calls", json=wanted)).json()["call_id"]
            await exchange.state.idle()
            return json.loads((exchange.out / call_id / "result.json").read_text())["reason"]

        assert {"hosted", "twilio"} <= {*(await http.get(f"{server}/status")).json()["protocols"]}
        assert (await http.post(f"{server}/calls", json={**wanted, "protocol": "chat"})).status_code == 422
        assert (await http.post(f"{server}/calls", json=wanted)).status_code == 403
        hosts.append(api)
        assert "may not dial" in await ending()
        assert not handshakes
        hosts.append(stream_url.removeprefix("ws://"))
        await ending()
    assert asked == [f"Bearer {KEY}"] * 2
    assert ["Authorization" in headers for headers in handshakes] == [False]


def test_credentials_go_to_the_agents_own_server_and_never_lose_their_tls():
    dialler = Dialler(Agent("wss://agent.test:8443/a", token=KEY), "c")
    urls = (
        "https://agent.test:8443/b",
        "ws://agent.test:8443/a",
        "wss://agent.test/a",
        "wss://other.test:8443",
    )
    assert [bool(dialler.headers_for(url)) for url in urls] == [True, False, False, False]
