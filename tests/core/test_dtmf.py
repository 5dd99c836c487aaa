import json

import numpy as np
import pytest

from steerableplex.core.audio.dtmf import DtmfDecoder
from steerableplex.core.audio.frames import FRAME_SAMPLES, silence
from steerableplex.demo.clinic.hold_audio import music, ringback
from steerableplex.demo.codecs import codec_for
from steerableplex.server.call.backgrounds import background
from steerableplex.server.call.sounds import key_tone
from tests.codecs import codec_of

KEYS = "1234567890*#ABCD55"


def decoded(audio):
    decoder = DtmfDecoder()
    frames = audio[: len(audio) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return "".join(decoder.step(frame) or "" for frame in frames)


@pytest.mark.parametrize("offset", [0, 100, 333])
def test_every_key_is_found_once_under_noise_wherever_it_falls_in_a_frame(offset):
    tones = np.concatenate([silence(offset), *map(key_tone, KEYS)])
    noise = background(None, np.random.default_rng(0))[: len(tones)]
    assert decoded(tones + noise * 0.2 * 10 ** (-15 / 20) / noise.std()) == KEYS


def test_a_lost_frame_does_not_double_a_key():
    tone = key_tone("7")
    tone[2 * FRAME_SAMPLES : 3 * FRAME_SAMPLES] = 0
    assert decoded(tone) == "7"


async def test_speech_music_and_ringback_hold_no_key(john, linda):
    line = "Ah, my father parked the car far from our large garden, oh no."
    speech = [(await voice.speak(line)).audio for voice in (john, linda)]
    assert decoded(np.concatenate([*speech, music(8), ringback(3)])) == ""


def test_twilio_brings_keys_and_the_call_id_in_messages():
    twilio = codec_of("twilio", call_id="call-1")
    wire = codec_for(twilio.open()[-1])
    for key in "42#":
        (message,) = twilio.keypad(key)
        assert json.loads(message)["event"] == "dtmf"
        assert wire.read(message) == b""
    assert (wire.call_id, wire.take_keys(), wire.take_keys()) == ("call-1", "42#", "")
