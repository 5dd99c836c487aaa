"""Calls by way of a webhook that writes its TwiML, and checks each signature, with the `twilio` package."""

import asyncio
import base64
import json

import httpx2
import pytest
import soxr
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from twilio.request_validator import RequestValidator
from twilio.twiml.voice_response import VoiceResponse

from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import to_pcm
from steerableplex.core.audio.g711 import to_mulaw
from steerableplex.core.errors import ProtocolError
from steerableplex.core.events import DROPPED, AgentSignalled
from steerableplex.core.redaction import Secrets
from steerableplex.core.speech import Sampling
from steerableplex.server.dialling import dial_request
from steerableplex.server.protocols import twilio_webhook
from steerableplex.server.protocols.twiml import read_twiml
from tests.agents import SURE
from tests.clocks import WaitsFor
from tests.exchange import ORDER, scenario

AUTH_TOKEN = "5f0c1e7a9b3d4c62a8e1f7b09d2c6e43"


def connect(url, **parameters):
    response = VoiceResponse()
    stream = response.connect().stream(url=url)
    for name, value in parameters.items():
        stream.parameter(name=name, value=value)
    return response


def redirect(url, **options):
    response = VoiceResponse()
    response.say("Please wait & hold on.")
    response.pause(length=0)
    response.redirect(url, **options)
    return response


class Site:
    """Each page is TwiML or a response. Any other path is the stream, which answers each of our turns."""

    def __init__(self, auth_token):
        self.validator = auth_token and RequestValidator(auth_token)
        self.pages, self.requests, self.events = {}, [], []
        self.answer, self.frames, self.envelope, self.junk = b"", 0, {}, []

    async def handle(self, request):
        form, is_stream = dict(await request.post()), "Upgrade" in request.headers
        self.requests.append((request, form or dict(request.query)))
        url = f"{'wss' if is_stream else 'http'}://{request.host}{request.raw_path}"
        if self.validator and not self.validator.validate(
            url, form, request.headers.get("X-Twilio-Signature", "")
        ):
            return web.Response(status=403)
        if is_stream:
            return await self.stream(request)
        if isinstance(page := self.pages[request.path], web.Response):
            return page
        response = web.Response(text=str(page), content_type="text/xml")
        response.set_cookie("visit", str(len(self.requests)))
        return response

    async def stream(self, request):
        await (socket := web.WebSocketResponse()).prepare(request)
        quiet = None
        async for event in (json.loads(message.data) async for message in socket):
            if event["event"] != "media":
                self.events.append(event)
                continue
            loud = min(byte & 0x7F for byte in base64.b64decode(event["media"]["payload"])) < 0x50
            quiet = 0 if loud else None if quiet is None else quiet + 1
            if quiet == 30:
                for message in self.junk:
                    await socket.send_str(message)
                media = {"payload": base64.b64encode(self.answer).decode()}
                sid = {"streamSid": event["streamSid"], **self.envelope}
                await socket.send_json({"event": "media", **sid, "media": media})
            self.frames += 1
        return socket


@pytest.fixture
async def site():
    runners = []

    async def start(auth_token=AUTH_TOKEN):
        made, app = Site(auth_token), web.Application()
        app.router.add_route("*", "/{path:.*}", made.handle)
        runners.append(runner := web.AppRunner(app, shutdown_timeout=0.1))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        made.host = f"127.0.0.1:{runner.addresses[0][1]}"
        made.url = f"http://{made.host}/voice"
        return made

    yield start
    for runner in runners:
        await runner.cleanup()


async def reach(url, allowed=None, twilio_auth_token=AUTH_TOKEN, **settings):
    """Only connects, and gives the stream's `start`."""
    agent = Agent(url, "twilio", twilio_auth_token=twilio_auth_token, **settings)
    request = dial_request(agent, scenario(ORDER), 0, Sampling(), allowed=allowed)
    await (await request.connect()).close()
    return json.loads(request.codec.open()[1])["start"]


async def whole_call(exchange, agent, linda, url, **settings):
    agent.answer = to_mulaw(to_pcm(soxr.resample((await linda.speak(SURE)).audio, 24_000, 8000)))
    target = Agent(url, "twilio", twilio_auth_token=AUTH_TOKEN, **settings)
    played = scenario(ORDER, expect=[{"says": "no problem"}])
    call = await exchange.dial(target, played, WaitsFor(lambda: agent.frames))
    return call, [(event.name, event.detail) for event in call.log.of_type(AgentSignalled)]


async def test_a_whole_call_with_every_request_validated(exchange, site, linda):
    agent = await site()
    agent.pages = {"/voice": redirect("next?step=é 2"), "/next": connect(f"wss://{agent.host}/s", tier="a&b")}
    agent.junk = ["{not json", json.dumps({"event": "debug", "token": AUTH_TOKEN, "seen": AUTH_TOKEN})]
    parameters = {"From": "+442079460958", "customer": "42"}
    call, signals = await whole_call(exchange, agent, linda, f"{agent.url}?tenant=7", parameters=parameters)
    assert call.result.outcome == "passed", call.verdict
    (_, first), (second, later), _ = agent.requests
    start = agent.events[1]["start"]
    assert start["customParameters"] == {"call_id": call.result.call_id, "tier": "a&b", "customer": "42"}
    assert (first["CallSid"], first["AccountSid"]) == (start["callSid"], start["accountSid"])
    assert (first["From"], first["Caller"], first["Direction"]) == (*[parameters["From"]] * 2, "inbound")
    assert (first["CallStatus"], later["CallStatus"], second.cookies["visit"]) == (
        "ringing",
        "in-progress",
        "1",
    )
    assert (signals[0], signals[2][0]) == (("twiml Say", "Please wait & hold on."), DROPPED)
    assert not any(AUTH_TOKEN.encode() in path.read_bytes() for path in call.folder.iterdir())


async def test_an_agent_that_names_another_stream_is_mute_as_it_is_on_twilio(exchange, site, linda):
    agent = await site(None)
    agent.envelope = {"streamSid": "MZ1"}
    call, signals = await whole_call(exchange, agent, linda, f"ws://{agent.host}")
    assert (call.result.outcome, call.channels()[1].any()) == ("failed", False), call.verdict
    assert call.result.reason.endswith('"streamSid", which Twilio drops.')
    assert signals[0] == (DROPPED, {"sent": 'a "media" message with another stream\'s "streamSid"'})


async def test_a_stream_that_is_called_directly_is_signed_too(site):
    agent = await site(None)
    await reach(f"ws://{agent.host}/s?a=1")
    ((request, _),) = agent.requests
    assert RequestValidator(AUTH_TOKEN).validate(
        f"ws://{agent.host}/s?a=1", {}, request.headers["X-Twilio-Signature"]
    )


async def test_redirects_of_every_kind_are_signed_for_where_they_lead(site):
    agent = await site()
    agent.pages = {
        "/": web.Response(status=307, headers={"Location": "/kept"}),
        "/kept": redirect(f"http://{agent.host}/asked?a=1#rc=2", method="GET"),
        "/asked": redirect("/posted"),
        "/posted": web.Response(status=302, headers={"Location": "moved"}),
        "/moved": connect(f"wss://{agent.host}?dropped=1", call_id="its own"),
    }
    start = await reach(f"http://me:word@{agent.host}")
    assert [request.method for request, _ in agent.requests] == ["POST", "POST", "GET", "POST", "GET", "GET"]
    assert {fields["CallSid"] for _, fields in agent.requests[:-1]} == {start["callSid"]}
    assert (agent.requests[-1][0].raw_path, start["customParameters"]) == ("/", {"call_id": "its own"})


@pytest.mark.parametrize("url", ["wss://127.0.0.1/s", "ws://{}/s", "/s"])
async def test_an_agent_without_tls_is_reached_however_it_names_itself(site, url):
    agent = await site(None)
    agent.pages["/voice"] = connect(url.format(agent.host))
    await reach(agent.url, allowed=[agent.host], token="bearer")
    assert (agent.requests[1][0].path, agent.requests[1][0].headers["Authorization"]) == (
        "/s",
        "Bearer bearer",
    )


async def test_pauses_are_waited_out_up_to_a_limit(site, monkeypatch):
    agent, waited, sleep = await site(), [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waited.append(seconds) or sleep(0))
    pauses = '<Pause/><Play>a.mp3</Play><Pause length="2"/><Gather><Say>Hi</Say></Gather>'
    agent.pages["/voice"] = f"<Response>{pauses}<Redirect>/b</Redirect></Response>"
    agent.pages["/b"] = str(connect(f"wss://{agent.host}")).replace(
        "<Connect>", '<Pause length="600"/><Connect>'
    )
    await reach(agent.url)
    assert list(filter(None, waited)) == [3, twilio_webhook.MAX_PAUSE_S - 3]


async def test_another_server_gets_no_token_or_header_and_must_be_allowed(site):
    own, other = await site(), await site(None)
    own.pages["/voice"], other.pages["/voice"] = redirect(other.url), connect(f"ws://{other.host}")
    await reach(own.url, [own.host, other.host], token="bearer", headers={"X-Tenant": "seven"})
    sent = [{"Authorization", "X-Tenant"} & set(each.headers) for each, _ in own.requests + other.requests]
    assert sent == [{"Authorization", "X-Tenant"}, set(), set()]
    other.requests.clear()
    moved = web.Response(status=307, headers={"Location": other.url})
    for own.pages["/voice"] in (redirect(other.url), connect(f"ws://{other.host}"), moved):
        with pytest.raises(ProtocolError, match=r"leads to another server.*may not dial"):
            await reach(own.url, [own.host])
    assert not other.requests


async def test_the_server_signs_with_the_requests_token_and_keeps_to_its_hosts(exchange, site):
    own, other = await site(), await site()
    own.pages["/voice"] = connect(f"ws://{other.host}")
    address = await exchange.serve({"test": scenario(ORDER)}, agents=[own.host])
    body = {"scenario": "test", "protocol": "twilio", "twilio_auth_token": AUTH_TOKEN}
    async with httpx2.AsyncClient(trust_env=False, base_url=f"http://{address}/v1/") as http:
        assert (await http.post("calls", json=body | {"agent": other.url})).status_code == 403
        placed = (await http.post("calls", json=body | {"agent": own.url})).raise_for_status().json()
        await exchange.state.idle()
        result = await http.get(f"results/{placed['call_id']}")
        unsaid = await http.post("calls", json={"scenario": "test", "agent": own.url})
    assert (unsaid.status_code, "may be for" in unsaid.text) == (422, True)
    assert ("<Stream> leads to another server" in result.text, other.requests) == (True, [])


@pytest.mark.parametrize(
    ("page", "auth_token", "reason"),
    [
        ("", None, "403 Forbidden. If it checks Twilio's signature, give `twilio_auth_token`"),
        ("", "wrong-token", "403 Forbidden. Check `twilio_auth_token`"),
        (web.Response(status=500, text=AUTH_TOKEN), AUTH_TOKEN, "answered HTTP 500"),
        (redirect(""), AUTH_TOKEN, "redirected 30 times"),
        (redirect("mailto:a"), AUTH_TOKEN, "<Redirect> has no http:// or https:// address"),
        (connect("wss://[oops"), AUTH_TOKEN, "<Stream> has no ws:// or wss:// address"),
        (connect(f"wss://{AUTH_TOKEN}.invalid"), AUTH_TOKEN, r"may not dial \*\*\*"),
    ],
    ids=lambda value: str(value)[:12],
)
async def test_a_webhook_that_leads_nowhere_gives_one_clear_line(site, page, auth_token, reason):
    agent = await site()
    agent.pages["/voice"] = page
    with pytest.raises(ProtocolError, match=reason) as failure:
        await reach(agent.url, [agent.host], auth_token)
    assert not {"\n", AUTH_TOKEN, "wrong-token"} & {*str(failure.value), *str(failure.value).split()}


@pytest.mark.parametrize(
    ("twiml", "reason"),
    [
        ('{"ok": true}', "not TwiML"),
        ("<html/>", "not TwiML"),
        ('<?xml version="1.0" encoding="nothing"?><Response/>', "not TwiML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><Response><Redirect>&b;</Redirect></Response>', "not TwiML"),
        (f"<Response>{' ' * 70_000}</Response>", "64 KiB"),
        ("<Response><Say>Closed.</Say></Response>", "ends without <Connect><Stream>"),
        ('<Response><Start><Stream url="wss://a"/></Start></Response>', "carries no audio back"),
        ('<Response><Reject reason="busy"/></Response>', "rejects the call"),
        ('<Response><Hangup/><Connect><Stream url="wss://a"/></Connect></Response>', "hangs up"),
        ("<Response><Dial>+12025550100</Dial></Response>", "never followed"),
        ("<Response><Connect><ConversationRelay/></Connect></Response>", "connects to <ConversationRelay>"),
        ("<Response><Connect><Stream/></Connect></Response>", 'has no "url"'),
        (f"<Response><a{AUTH_TOKEN}/></Response>", r"has <\*\*\*> before"),
    ],
    ids=lambda value: value[:24],
)
def test_twiml_without_a_stream_says_what_it_has(twiml, reason):
    with pytest.raises(ProtocolError, match=reason):
        read_twiml(twiml.encode(), Secrets.of(values=[AUTH_TOKEN]))


@given(st.dictionaries(st.text(max_size=5), st.text(max_size=5), max_size=5), st.text(min_size=1, max_size=8))
def test_any_form_is_signed_as_twilio_signs_it(form, token):
    url = "https://example.test/voice?a=%20"
    assert twilio_webhook.signature(token, url, form) == RequestValidator(token).compute_signature(url, form)
