"""A scenario's `parameters`, as each protocol's peer gets them."""

import json
import re

import pytest
from fastapi import FastAPI, Request, Response
from twilio.twiml.voice_response import VoiceResponse

from steerableplex import Agent, InputError, ProtocolError, Scenario, TextAgent
from steerableplex.core.scenario.matrix import expanded
from steerableplex.runner.stored_scenario import stored_scenario
from steerableplex.server.transports.sip.settings import SipSettings
from tests.clocks import until
from tests.exchange import ORDER, scenario
from tests.peers.hosted import STAND_INS
from tests.peers.livekit_server import KEY, SECRET, livekit_server
from tests.server.hosted.calls import agent_at, connected, try_to_connect

GIVEN = {"customer": "42", "plan": "gold"}
TOKEN = "tk_5d81c07be3a9"


async def test_a_native_agent_gets_them_and_one_from_the_environment_is_never_stored(
    exchange, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
    (path := tmp_path / "order.yaml").write_text(
        "goals: [say: Hi.]\nparameters:\n  key: k-${SHOP_TOKEN}\n  n: 7"
    )
    starts = []

    async def refusing(socket):
        starts.append(json.loads(await socket.recv()))
        await socket.close(1008, f"bad key {TOKEN}")

    call = await exchange.dial(Agent(await exchange.socket(refusing)), Scenario.load(path))
    assert starts[0]["parameters"] == {"key": f"k-{TOKEN}", "n": "7"}
    assert "bad key ***" in call.result.reason
    assert not any(TOKEN.encode() in file.read_bytes() for file in call.folder.iterdir())
    assert TOKEN not in caplog.text
    with pytest.raises(InputError, match='the parameter "key" is not stored'):
        stored_scenario(call.folder)
    assert stored_scenario(call.folder, [Scenario.load(path)]).parameters == starts[0]["parameters"]


async def test_twilio_posts_them_and_the_agents_own_and_the_twimls_win(exchange):
    app, forms, events = FastAPI(), [], []

    async def stream(socket):
        events.extend([json.loads(await socket.recv()) for _ in range(2)])
        await socket.wait_closed()

    twiml = VoiceResponse()
    twiml.connect().stream(url=await exchange.socket(stream)).parameter(name="key", value="theirs")

    @app.post("/voice")
    async def voice(request: Request):
        forms.append((await request.body()).decode())
        return Response(str(twiml), media_type="text/xml")

    agent = Agent(f"http://{await exchange.app(app)}/voice", "twilio", parameters={"plan": "basic"})
    async with connected(agent, parameters={**GIVEN, "From": "+15550100", "key": "ours"}):
        await until(lambda: events)
    assert {"From=%2B15550100", "customer=42", "plan=basic"} <= set(forms[0].split("&"))
    custom = events[1]["start"]["customParameters"]
    assert custom == {"call_id": custom["call_id"], "customer": "42", "plan": "basic", "key": "theirs"}


@pytest.mark.parametrize("platform", ["elevenlabs", "vapi"])
async def test_a_hosted_agent_gets_them_as_variables(platform):
    async with STAND_INS[platform]().serving() as stand_in:
        async with connected(agent_at(stand_in, parameters={"plan": "basic"}), parameters=GIVEN):
            await until(lambda: stand_in.received)
        assert '{"customer": "42", "plan": "basic"}' in json.dumps(stand_in.received[0])


async def test_a_pipecat_bot_gets_them_in_its_request(exchange):
    app, bodies = FastAPI(), []

    @app.post("/start")
    async def start(request: Request):
        bodies.append((await request.json())["body"])
        return Response(status_code=503)

    agent = Agent(f"http://{await exchange.app(app)}/start", "webrtc", session={"plan": "basic"})
    with pytest.raises(ProtocolError):
        await try_to_connect(agent, parameters=GIVEN)
    assert bodies == [{"customer": "42", "plan": "basic"}]


async def test_a_livekit_agent_gets_them_as_its_dispatchs_metadata():
    async def speak(session):
        session.microphone.add(bytes(96_000))
        await session.heard.get()

    async with livekit_server(speak, "barista") as server:
        agent = Agent(server.url, "livekit", token=f"{KEY}:{SECRET}", parameters={"agent_name": "barista"})
        await try_to_connect(agent, parameters=GIVEN)
    assert json.loads(server.requests[1].metadata) == GIVEN


def test_over_sip_they_are_headers_that_replace_none():
    agent = Agent("sip:agent@127.0.0.1", headers={"x-plan": "basic"})
    played = scenario(ORDER, parameters={**GIVEN, "Route": "<sip:other>", "X-Shop": "north"})
    headers = SipSettings.of(agent.for_scenario(played)).headers
    assert headers == {"X-customer": "42", "X-Route": "<sip:other>", "X-Shop": "north", "x-plan": "basic"}


@pytest.mark.parametrize(
    ("url", "settings", "parameters", "message"),
    [
        ("ws://127.0.0.1", {"protocol": "pcm"}, GIVEN, "the protocol pcm has no place for them.*twilio"),
        ("http://127.0.0.1", {"protocol": "chat", "model": "m"}, GIVEN, "chat has no place"),
        ("gemini:model", {"token": "k"}, GIVEN, "gemini has no place"),
        ("vapi:id", {"token": "k"}, {"base_url": "http://127.0.0.1"}, '"base_url" sets up the call'),
        ("http://127.0.0.1/api/offer", {}, {"ice_server": "stun:127.0.0.1:9"}, '"ice_server" sets up'),
        ("ws://127.0.0.1", {"protocol": "twilio"}, {"AccountSid": "AC1"}, '"AccountSid" sets up'),
        ("sip:a@127.0.0.1", {}, {"listen": "127.0.0.1:5060"}, '"listen" sets up'),
        ("sip:a@127.0.0.1", {}, {"a": "1\r\nRoute: x"}, '"a" goes as a header'),
        ("ws://127.0.0.1", {"protocol": "livekit", "token": "k:s"}, GIVEN, "needs.*agent_name"),
    ],
)
def test_what_cannot_be_carried_is_refused(url, settings, parameters, message):
    with pytest.raises(InputError, match=message):
        Agent(url, **settings).for_scenario(scenario(ORDER, parameters=parameters))


def test_a_function_cannot_get_them_and_the_agents_own_cannot_blot_out_a_matrix():
    with pytest.raises(InputError, match="a TextAgent has no place"):
        TextAgent(str).for_scenario(scenario(ORDER, parameters=GIVEN))
    varied, _ = expanded([scenario(ORDER, matrix={"parameters.plan": ["gold", "basic"]})])
    with pytest.raises(InputError, match=re.escape('its matrix varies "plan"')):
        Agent("ws://127.0.0.1", "twilio", parameters=GIVEN).for_scenario(varied)
