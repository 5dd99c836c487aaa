import base64
import contextlib
import io
import json
import wave
from itertools import pairwise

import numpy as np
import pytest
import sphn
from hypothesis import given
from hypothesis import strategies as st

from steerableplex.core.audio.frames import SAMPLE_RATE, from_pcm
from steerableplex.core.audio.g711 import from_mulaw
from steerableplex.core.errors import ProtocolError
from steerableplex.core.events import DROPPED
from steerableplex.core.scenario.model import Tool
from steerableplex.demo.codecs import codec_for
from steerableplex.server.protocols.native import NativeHost
from steerableplex.server.protocols.native_messages import Opening
from steerableplex.server.protocols.pipecat_frames import Frame
from steerableplex.server.protocols.recognise import hint_for
from steerableplex.server.protocols.signals import Clear, Mark, Note, Ready, Signal, Sound
from tests.codecs import codec_of

OPENING = Opening(type="started", call_id="c", scenario="s", sample_rate=16_000, lockstep=False, seed=0)
CODECS = {
    "native": lambda: NativeHost(OPENING),
    "pcm": lambda: codec_of("pcm"),
    "twilio": lambda: codec_of("twilio", parameters={"tenant": "7"}),
    "pipecat": lambda: codec_of("pipecat"),
    "openai-realtime": lambda: codec_of("openai-realtime", {"x": Tool(returns="ok")}),
    "moshi": lambda: codec_of("moshi"),
}


def b64(data):
    return base64.b64encode(data).decode()


def to_twilio(event, **body):
    stream = json.loads(CODECS["twilio"]().open()[1])["streamSid"]
    return json.dumps({"event": event, "streamSid": stream, **body})


CARRIERS = {
    "native": lambda data: data,
    "pcm": lambda data: data,
    "twilio": lambda data: to_twilio("media", media={"payload": b64(data)}),
    "pipecat": lambda data: Frame(audio={"audio": data, "sample_rate": 16_000}).SerializeToString(),
    "openai-realtime": lambda data: json.dumps(
        {"type": "response.output_audio.delta", "item_id": "i", "delta": b64(data), "event_id": "e"}
    ),
    "moshi": lambda data: b"\x01" + data,
}


def decoded(name, data, cuts):
    codec, edges = CODECS[name](), [0, *sorted(cuts), len(data)]
    messages = [CARRIERS[name](data[start:end]) for start, end in pairwise(edges)]
    return b"".join(signal.pcm for message in messages for signal in codec.decode(message))


@pytest.mark.parametrize("name", sorted(set(CODECS) - {"moshi"}))
@given(data=st.binary(max_size=600), cuts=st.lists(st.integers(0, 600), max_size=6))
def test_audio_is_the_same_however_the_agent_cut_it(name, data, cuts):
    assert decoded(name, data, cuts) == (from_mulaw(data) if name == "twilio" else data)


def opus_stream():
    writer, tone = sphn.OpusStreamWriter(SAMPLE_RATE), np.sin(np.arange(9600, dtype=np.float32) / 10) / 4
    return b"".join(writer.append_pcm(frame) for frame in np.split(tone, 10))


@given(st.lists(st.integers(0, 1500), max_size=6))
def test_opus_is_the_same_however_its_pages_were_cut(cuts):
    whole = decoded("moshi", opus_stream(), [])
    assert from_pcm(whole).std() > 0.15
    assert decoded("moshi", opus_stream(), cuts) == whole


@given(st.integers(0, 1200), st.binary(min_size=1, max_size=4))
def test_damaged_opus_is_a_protocol_error_or_still_audio(at, damage):
    stream = opus_stream()
    with contextlib.suppress(ProtocolError):
        assert len(decoded("moshi", stream[:at] + damage + stream[at + len(damage) :], [])) <= 2 * 9600


KINDS = (
    "media mark clear started end tool_call error session.updated response.done response.output_audio.delta"
)
KEYS = "media payload mark name delta item_id response output type status session audio error arguments"
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from([*KINDS.split(), "function_call"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=12,
)
EVENTS = st.builds(
    lambda kind, rest: json.dumps({**rest, "type": kind, "event": kind}),
    st.sampled_from(KINDS.split()),
    st.dictionaries(st.sampled_from(KEYS.split()), JSON, max_size=4),
)
FRAMES = st.builds(
    lambda data, rate, channels: Frame(
        audio={"audio": data, "sample_rate": rate, "num_channels": channels}
    ).SerializeToString(),
    st.binary(max_size=60) | st.binary(max_size=60).map(lambda rest: b"RIFF\x40\0\0\0WAVE" + rest),
    st.sampled_from([0, 1, 16_000, 10**6]),
    st.integers(0, 3),
)


@pytest.mark.parametrize("name", CODECS)
@given(
    messages=st.lists(
        EVENTS | FRAMES | JSON.map(json.dumps) | st.text(max_size=20) | st.binary(max_size=40), max_size=4
    )
)
def test_any_message_gives_signals_or_a_protocol_error(name, messages):
    codec = CODECS[name]()
    for message in messages:
        assert isinstance(hint_for(message, name), str)
        with contextlib.suppress(ProtocolError):
            assert all(isinstance(signal, Signal) for signal in codec.decode(message))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("native", '{"type": "novel"}'),
        ("pcm", '{"type": "novel"}'),
        ("pcm", "not even JSON"),
        ("twilio", '{"event": "novel"}'),
        ("pipecat", b"\x32\x00"),
        ("openai-realtime", '{"type": "novel"}'),
        ("moshi", b"\x06"),
    ],
)
def test_an_unknown_event_is_only_a_note(name, message):
    assert [type(signal) for signal in CODECS[name]().decode(message)] == [Note]


@pytest.mark.parametrize("spoken", ["twilio", "pipecat", "openai-realtime", "moshi"])
@pytest.mark.parametrize("expected", sorted(set(CODECS) - {"twilio"}))
def test_another_protocol_is_recognised(spoken, expected):
    hint = hint_for(CARRIERS[spoken](opus_stream()), expected)
    assert hint == "" if spoken == expected else f'protocol="{spoken}"' in hint


@given(st.binary(min_size=160, max_size=640))
def test_raw_audio_is_not_taken_for_another_protocol(pcm):
    assert hint_for(pcm, "pcm") == hint_for(bytes(len(pcm)), "pcm") == ""


def test_twilio_messages_have_twilios_fields():
    codec = CODECS["twilio"]()
    frames = [*codec.audio(bytes(320)), *codec.audio(bytes(320))]
    sent = [*codec.open()[:1], *frames, *codec.keypad("5"), *codec.played("m"), *codec.close()]
    connected, first, second, dtmf, mark, stop = map(json.loads, sent)
    start = json.loads(CODECS["twilio"]().open()[1])
    assert connected == {"event": "connected", "protocol": "Call", "version": "1.0.0"}
    assert start["start"]["customParameters"] == {"call_id": "c", "tenant": "7"}
    assert start["start"]["mediaFormat"] == {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
    assert start["streamSid"] == start["start"]["streamSid"] == first["streamSid"]
    assert second["media"] == {
        "track": "inbound",
        "chunk": "2",
        "timestamp": "20",
        "payload": b64(b"\xff" * 160),
    }
    assert (dtmf["dtmf"]["digit"], mark["mark"], stop["event"]) == ("5", {"name": "m"}, "stop")
    assert codec.decode(to_twilio("mark", mark={"name": "m"})) == [Mark("m")]
    assert codec.decode(to_twilio("clear")) == [Clear()]


@pytest.mark.parametrize(
    ("message", "warning"),
    [
        ('{"event": "media", "media": {"payload": "AAAA"}}', 'a "media" message with no "streamSid"'),
        (to_twilio("media", media={"payload": "AAAA"}, streamSid="MZ1"), "another stream's"),
        (to_twilio("mark", mark={"name": "m"}, streamSid=None), 'a "mark" message with no "streamSid"'),
        (to_twilio("clear", streamSid=7), "another stream's"),
        (to_twilio("media", media={"payload": "@@"}), "not base64"),
        (to_twilio("mark"), '"mark.name"'),
        ("{not json", "not JSON"),
        ('{"type": "session.created", "event_id": "1"}', 'without "event"'),
        (bytes(640), "a binary message"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_twilio_drops_what_it_cannot_use_and_goes_on(message, warning):
    codec = CODECS["twilio"]()
    (note,) = codec.decode(message)
    assert (note.name, warning in note.detail["sent"], hint_for(message, "twilio")) == (DROPPED, True, "")
    assert codec.decode(CARRIERS["twilio"](b"\xff")) == [Sound(bytes(2), 8000)]


@pytest.mark.parametrize("spoken", ["pcm", "pipecat", "openai-realtime", "moshi"])
def test_an_agent_that_speaks_only_another_protocol_than_twilios_is_told_which(spoken):
    mistaken, sloppy = CODECS["twilio"](), CODECS["twilio"]()
    messages = [CARRIERS[spoken](opus_stream()[:640])] * 20
    with pytest.raises(ProtocolError, match=f'try protocol="{spoken}"'):
        [mistaken.decode(message) for message in messages]
    sloppy.decode(to_twilio("clear"))
    assert {note.name for message in messages for note in sloppy.decode(message)} == {DROPPED}


def test_pipecat_gets_keys_as_rtvi_messages_and_a_refusal_is_not_held_against_the_bot():
    codec = CODECS["pipecat"]()
    (message,) = codec.keypad("#")
    sent = json.loads(Frame.FromString(message).message.data)
    assert (sent["label"], sent["type"], sent["data"]) == (
        "rtvi-ai",
        "dtmf",
        {"button": "#", "buttons": ["#"]},
    )
    bundled = codec_for(codec.open()[0])
    assert (bundled.read(message), bundled.take_keys(), bundled.take_keys()) == (b"", "#", "")

    def refusal(of):
        body = {"type": "error-response", "id": of, "data": {"error": "Unsupported type dtmf"}}
        return Frame(message={"data": json.dumps(body)}).SerializeToString()

    assert codec.decode(refusal("another"))[0].name == "error-response"
    with pytest.raises(ProtocolError, match="a refusal of a key"):
        codec.decode(refusal(sent["id"]))


def test_pipecat_audio_may_be_stereo_with_a_wav_header():
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((2, 2, 24_000, 0, "NONE", ""))
        wav.writeframes(np.array([100, 300] * 4, "<i2").tobytes())
    frame = Frame(audio={"audio": file.getvalue(), "sample_rate": 24_000, "num_channels": 2})
    assert CODECS["pipecat"]().decode(frame.SerializeToString()) == [
        Sound(np.full(4, 200, "<i2").tobytes(), 24_000)
    ]


@pytest.mark.parametrize("handshake", [bytes(1), bytes(9)])
def test_both_moshi_servers_handshakes_count(handshake):
    assert codec_of("moshi").decode(handshake) == [Ready()]
