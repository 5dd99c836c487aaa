"""What a trunk may do, and baresip cannot be made to."""

import asyncio
import hashlib
import json
import struct

import numpy as np
import pytest
import soxr

from steerableplex.core.agents import Agent
from steerableplex.core.audio.dtmf import DtmfDecoder
from steerableplex.core.audio.frames import from_pcm, to_pcm
from steerableplex.core.audio.g711 import from_alaw, to_mulaw
from steerableplex.core.errors import ProtocolError
from steerableplex.core.text.words import likeness
from steerableplex.server.transports.sip import outgoing, session
from tests.agents import GREETING
from tests.exchange import ORDER, scenario
from tests.peers.sip_trunk import udp_port
from tests.programs import free_port
from tests.server.sip.calling import closing, connecting, to_the_end

pytestmark = pytest.mark.timeout(120)

LOGIN = "account:open:sesame"
CHALLENGE = 'Digest realm="trunk", nonce="n1"'


async def hang_up(socket, trunk):
    return (await asyncio.gather(socket.close(), trunk.let_go()))[1]


@pytest.mark.parametrize(
    ("status", "name", "header", "options", "algorithm"),
    [
        ("401 Who", "WWW-Authenticate", "Authorization", "", hashlib.md5),
        ("407 Who", "Proxy-Authenticate", "Proxy-Authorization", ', qop="auth,auth-int"', hashlib.md5),
        ("401 Who", "WWW-Authenticate", "Authorization", ', qop="auth", algorithm=SHA-256', hashlib.sha256),
    ],
)
async def test_a_trunk_gets_a_digest_and_never_the_password(trunk, status, name, header, options, algorithm):
    given = {"token": LOGIN, "headers": {"X-Tenant": "north"}, "parameters": {"from": "+15550199"}}
    dialling = connecting(f"{trunk.url};user=phone?X-Key=a%20b", **given)
    first = await trunk.expect("INVITE")
    challenges = [f"{name}: {CHALLENGE}, algorithm=UNKNOWN", f"{name}: {CHALLENGE}{options}"]
    trunk.reply(first, status, *challenges)
    assert (await trunk.expect("ACK"))["Via"] == first["Via"]
    ack = await trunk.pick_up()
    invite = trunk.invite
    assert invite.is_signed(header, "open:sesame", algorithm=algorithm)
    assert invite.first_line == f"INVITE {trunk.url};user=phone SIP/2.0"
    assert (invite["CSeq"], ack["CSeq"], invite["Call-ID"]) == ("2 INVITE", "2 ACK", first["Call-ID"])
    assert (invite["X-Key"], invite["X-Tenant"]) == ("a b", "north")
    assert invite["From"].startswith("<sip:+15550199@127.0.0.1>")
    assert "sesame" not in first.text + invite.text
    leaving = asyncio.create_task((await dialling).close())
    trunk.reply(await trunk.expect("BYE"), status, *challenges)
    assert (await trunk.let_go()).is_signed(header, "open:sesame", "BYE", algorithm)
    await leaving


@pytest.mark.parametrize(("token", "tries", "said"), [(None, 1, "wants a login"), (LOGIN, 2, "did not take")])
async def test_a_refused_login_is_not_tried_again(trunk, token, tries, said):
    dialling = connecting(trunk.url, token=token)
    for _ in range(tries):
        trunk.reply(await trunk.expect("INVITE"), "401 No", f"WWW-Authenticate: {CHALLENGE}")
        await trunk.expect("ACK")
    with pytest.raises(ProtocolError, match=f"SIP 401 Unauthorized. It {said}"):
        await dialling


@pytest.mark.parametrize("status", ["486 Busy Here", "603 Decline", "302 Moved Temporarily"])
async def test_a_refusal_is_an_error_with_its_status_and_no_secret(exchange, trunk, status, caplog):
    url = f"sip:agent:pass-w0rd@127.0.0.1:{trunk.sip.port};key=k3y-in-address"

    async def refuse(elsewhere):
        invite = await trunk.expect("INVITE")
        moved = f"Contact: <sip:agent@127.0.0.1:{elsewhere.port}>"
        trunk.reply(invite, "183 Session Progress", body=trunk.sdp())
        trunk.reply(invite, f"{status[:3]} No {invite.first_line}", moved)
        await trunk.expect("ACK")

    caplog.set_level("DEBUG")
    async with udp_port() as elsewhere:
        call, _ = await asyncio.gather(exchange.dial(Agent(url, "sip"), scenario(ORDER)), refuse(elsewhere))
        assert elsewhere.inbox.empty()
    assert call.result.outcome == "error"
    assert f"SIP {status}." in call.result.reason
    written = caplog.text.encode() + b"".join(path.read_bytes() for path in call.folder.iterdir())
    assert b"pass-w0rd" not in written
    assert b"k3y-in-address" not in written


async def test_what_udp_loses_is_sent_again_and_what_it_repeats_counts_once(trunk):
    dialling = connecting(trunk.url)
    invite = await trunk.expect("INVITE")
    assert await trunk.expect("INVITE", again=True) == invite
    trunk.reply(invite, "200 OK", body=trunk.sdp())
    ack = await trunk.expect("ACK")
    trunk.reply(invite, "200 OK", body=trunk.sdp())
    assert await trunk.expect("ACK", again=True) == ack
    async with closing(dialling) as socket:
        hold = trunk.request("INVITE", body=trunk.sdp(extra="a=sendonly\r\n"))
        answer = await trunk.expect("SIP/2.0 200")
        assert "a=recvonly" in answer.text
        assert await trunk.expect("SIP/2.0 200", again=True) == answer
        trunk.sip.transport.sendto(hold.encode(), trunk.sip.sender)
        trunk.request("ACK")
        trunk.request("BYE", tag="of-another-call")
        await trunk.expect("SIP/2.0 481")
        trunk.request("BYE")
        await trunk.expect("SIP/2.0 200")
        news, _ = await to_the_end(socket)
    assert [json.loads(each)["name"] for each in news[:-1]] + news[-1:] == ["answered", "hold", 1000]


async def test_silence_is_an_error(trunk, monkeypatch):
    monkeypatch.setattr(outgoing, "FIRST_RESPONSE_S", 0.05)
    with pytest.raises(ProtocolError, match="nothing responded over UDP"):
        await connecting(trunk.url)
    with pytest.raises(ProtocolError, match="connection was refused"):
        await connecting(f"sip:127.0.0.1:{free_port()};transport=tcp")


async def test_audio_that_never_arrives_is_not_the_agents_silence(trunk, monkeypatch):
    monkeypatch.setattr(session, "FIRST_AUDIO_S", 0.05)
    dialling = connecting(trunk.url)
    await trunk.pick_up()
    with pytest.raises(ProtocolError, match="No RTP reached us"):
        await to_the_end(socket := await dialling)
    await hang_up(socket, trunk)


async def test_a_bye_from_another_host_ends_the_call_and_is_not_answered(trunk):
    dialling = connecting(trunk.url)
    await trunk.pick_up()
    async with closing(dialling) as socket, udp_port("127.0.0.2") as other:
        other.sender, trunk.sip = trunk.sip.sender, other
        trunk.request("BYE")
        assert (await to_the_end(socket))[0][-1] == 1000
        assert other.inbox.empty()


async def test_a_run_that_is_stopped_cancels_and_hangs_up_on_an_answer_that_crosses(trunk):
    dialling = connecting(trunk.url)
    trunk.reply(invite := await trunk.expect("INVITE"), "183 Session Progress", body=trunk.sdp())
    await trunk.rtp.inbox.get()
    dialling.cancel()
    assert (await trunk.expect("CANCEL"))["Via"] == invite["Via"]
    trunk.reply(invite, "200 OK", body=trunk.sdp())
    await trunk.expect("ACK")
    await trunk.let_go()
    with pytest.raises(asyncio.CancelledError):
        await dialling


async def test_no_host_that_a_header_names_is_contacted(trunk):
    async with udp_port() as elsewhere:
        there = f"127.0.0.1:{elsewhere.port}"
        routes = [f"<sip:far@{there};lr>", f"<sip:near@{there};lr>"]
        dialling = connecting(trunk.url)
        await trunk.pick_up(f"Contact: <sip:+1;npdi@{there}>", f"Record-Route: {', '.join(routes)}")
        socket = await dialling
        trunk.request("REFER", f"r: <sip:%2B15550123:their-password@{there}?Replaces=x>")
        await trunk.expect("SIP/2.0 202")
        trunk.reply(notify := await trunk.expect("NOTIFY"), "200 OK")
        assert notify.text.endswith("SIP/2.0 200 OK\r\n")
        assert json.loads((await to_the_end(socket))[0][-1]) == {"name": "refer", "detail": "+15550123"}
        bye = await hang_up(socket, trunk)
        assert (bye.first_line, bye.all("Route")) == (f"BYE sip:+1;npdi@{there} SIP/2.0", routes[::-1])
        assert elsewhere.inbox.empty()


async def test_on_a_server_the_address_and_the_audio_must_be_allowed(trunk):
    with pytest.raises(ProtocolError, match="may not dial"):
        await connecting(trunk.url, allowed=["127.0.0.1:1"])
    assert trunk.sip.inbox.empty()
    async with udp_port("127.0.0.2") as other:
        dialling = connecting(trunk.url, allowed=[f"127.0.0.1:{trunk.sip.port}"])
        trunk.reply(invite := await trunk.expect("INVITE"), "183 Session Progress", body=trunk.sdp(at=other))
        await asyncio.sleep(0.1)
        trunk.reply(invite, "200 OK", body=trunk.sdp(at=other))
        await trunk.expect("ACK")
        await trunk.let_go()
        with pytest.raises(ProtocolError, match=r"may not dial rtp://127\.0\.0\.2"):
            await dialling
        assert other.inbox.empty()


async def test_a_re_invite_moves_the_audio_and_changes_its_law(trunk):
    dialling = connecting(trunk.url, allowed=["127.0.0.1", "127.0.0.2"])
    await trunk.pick_up()
    socket = await dialling
    async with udp_port("127.0.0.2") as other:
        trunk.request("INVITE")
        assert "m=audio" in (await trunk.expect("SIP/2.0 200")).text
        trunk.request("ACK", body=trunk.sdp("8", at=other))
        trunk.request("OPTIONS")
        await trunk.expect("SIP/2.0 200")
        await socket.send("5")
        decoder, keys = DtmfDecoder(), []
        for _ in range(10):
            await socket.send(bytes(320))
            packet = await other.inbox.get()
            assert packet[1] & 0x7F == 8
            keys.append(decoder.step(soxr.resample(from_pcm(from_alaw(packet[12:])), 8000, 24_000)))
    assert list(filter(None, keys)) == ["5"], "an agent that takes no key events gets tones"
    trunk.request("INVITE", body=trunk.sdp("18"))
    await trunk.expect("SIP/2.0 488")
    with pytest.raises(ProtocolError, match=r"does not offer G\.711"):
        await to_the_end(socket)
    await hang_up(socket, trunk)


async def test_keys_are_events_as_rfc_4733_has_them(trunk):
    dialling = connecting(trunk.url)
    await trunk.pick_up()
    socket = await dialling
    for key in "##":
        await socket.send(key)
        for _ in range(10):
            await socket.send(bytes(320))
    packets = [await trunk.rtp.inbox.get() for _ in range(20)]
    kinds, numbers, stamps = zip(*(struct.unpack("!xBHL", packet[:8]) for packet in packets), strict=True)
    assert kinds[:10] == (0x80 | 96, *[96] * 6, 0x80, 0, 0)
    assert np.diff(numbers).tolist() == [1] * 19
    assert [(stamp - stamps[0]) // 160 for stamp in stamps] == [*[0] * 7, 7, 8, 9, *[10] * 7, 17, 18, 19]
    events = [struct.unpack("!BBH", packet[12:]) for packet in packets[:7]]
    assert events == [(11, 10, 160 * frames) for frames in range(1, 5)] + [(11, 0x80 | 10, 800)] * 3
    await hang_up(socket, trunk)


@pytest.mark.parametrize("early", ["ringing", "ringing greeting", "greeting ringing"])
async def test_of_early_media_only_a_greeting_is_heard(trunk, linda, stt, early):
    time = np.arange(3 * 8000) / 8000
    sounds = {
        "ringing": 0.1 * (np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)) * (time < 2),
        "greeting": soxr.resample((await linda.speak(GREETING)).audio, 24_000, 8000),
    }
    dialling = connecting(trunk.url)
    trunk.reply(invite := await trunk.expect("INVITE"), "183 Session Progress", body=trunk.sdp())
    await trunk.rtp.inbox.get()
    await trunk.play(
        to_mulaw(to_pcm(np.concatenate([sounds[name] for name in early.split()], dtype=np.float32)))
    )
    trunk.reply(invite, "200 OK")
    await trunk.expect("ACK")
    socket = await dialling
    heard = from_pcm(b"".join(socket.pull() for _ in range(300)))
    if early.endswith("greeting"):
        assert likeness(await stt.transcribe(soxr.resample(heard, 8000, 24_000)), GREETING).score > 0.85
        assert np.flatnonzero(heard)[-1] < len(sounds["greeting"]) + 4000
    else:
        assert not heard.any()
    await hang_up(socket, trunk)


def ring(trunk, port, call_id, *headers):
    via = f"Via: SIP/2.0/UDP 127.0.0.1:{trunk.sip.port};branch=z9hG4bK{call_id}{len(headers)};rport"
    dialog = [
        "From: <tel:+15550100>;tag=theirs",
        "To: <sip:me@127.0.0.1>",
        f"Call-ID: {call_id}",
        "CSeq: 1 INVITE",
    ]
    trunk.send("INVITE sip:me@127.0.0.1 SIP/2.0", [via, *dialog, *headers], trunk.sdp(), ("127.0.0.1", port))


async def test_a_port_answers_one_call_at_a_time(trunk, listening):
    given = {"listen": f"127.0.0.1:{(port := free_port())}"}
    answering = [connecting("sip:127.0.0.1", parameters=given) for _ in range(2)]
    routes = ["<sip:near@127.0.0.1;lr>", "<sip:far@127.0.0.1;lr>"]
    for number, call in enumerate(answering):
        await listening(number + 1)
        ring(trunk, port, f"call-{number}", *(f"Record-Route: {route}" for route in routes))
        assert (await trunk.expect("SIP/2.0 200")).all("Record-Route") == routes
        ring(trunk, port, f"other-{number}")
        await trunk.expect("SIP/2.0 486")
        bye = await hang_up(await call, trunk)
        assert (bye["To"], bye.all("Route")) == ("<tel:+15550100>;tag=theirs", routes)


async def test_only_the_agent_is_answered(trunk, listening):
    given = {"listen": f"127.0.0.1:{(port := free_port())}", "wait_seconds": "1"}
    answering = connecting("sip:127.0.0.2", parameters=given)
    await listening()
    ring(trunk, port, "stranger")
    with pytest.raises(ProtocolError, match=r"No call came .* 127\.0\.0\.1 was ignored"):
        await answering
    assert trunk.sip.inbox.empty()
    given |= {"callers": "127.0.0.0/30", "wait_seconds": "60"}
    answering = connecting("sip:127.0.0.2", token=LOGIN, parameters=given)
    await listening(2)
    ring(trunk, port, "guess")
    challenge = (await trunk.expect("SIP/2.0 401"))["WWW-Authenticate"]
    ring(trunk, port, "guess", f'Authorization: {challenge}, nc=00000001, username="account", response="0"')
    await trunk.expect("SIP/2.0 403")
    assert answering.cancel()
    await asyncio.wait([answering])
