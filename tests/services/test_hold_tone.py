from pathlib import Path

import numpy as np
import pytest

from steerableplex.core.audio.frames import FRAME_S, FRAME_SAMPLES, SAMPLE_RATE
from steerableplex.server.call.backgrounds import background
from steerableplex.server.call.sounds import read_sound
from steerableplex.services.classifiers.hold_tone import HoldToneDetector
from tests.programs import require

TIME = np.arange(12 * SAMPLE_RATE) / SAMPLE_RATE


def reports_s(audio, speech_s=0.0):
    detector, frames = HoldToneDetector(), audio.astype(np.float32).reshape(-1, FRAME_SAMPLES)
    return [n * FRAME_S for n, frame in enumerate(frames) if detector.step(frame, n * FRAME_S < speech_s)]


def tones(*hertz):
    return sum(0.05 * np.sin(2 * np.pi * each * TIME) for each in hertz)


@pytest.mark.parametrize(
    "ringback",
    [
        tones(440, 480) * (TIME % 6 < 2),
        tones(400, 450) * ((TIME % 3 < 1) & (abs(TIME % 3 - 0.5) > 0.1)),
        tones(425) * (TIME % 5 < 1),
    ],
    ids=["American", "British", "European"],
)
def test_ringback_is_reported_once_within_its_first_ring(ringback):
    assert reports_s(ringback) == [pytest.approx(1, abs=0.1)]


def test_real_hold_music_is_reported_before_the_caller_would_speak():
    for path in require(sorted(Path("/usr/share/asterisk/moh").glob("*.wav")), "no asterisk-moh-opsound-wav"):
        (at_s,) = reports_s(read_sound(str(path))[: len(TIME)])
        assert at_s < 2.2, path


def test_music_that_goes_on_under_an_announcement_is_reported_again():
    detector, frames = HoldToneDetector(), (tones(440, 660) * (TIME > 1)).astype(np.float32)
    speaks = lambda n: n < 50 or 200 <= n < 300  # noqa: E731
    assert sum(detector.step(f, speaks(n)) for n, f in enumerate(frames.reshape(-1, FRAME_SAMPLES))) == 2


def test_noise_a_beep_and_what_played_under_the_speech_are_no_hold():
    noise = background(None, np.random.default_rng(0))[: len(TIME)]
    assert reports_s(0.05 * noise / noise.std()) == []
    assert reports_s(tones(1000) * (TIME < 0.5)) == []
    assert reports_s(tones(440, 660), speech_s=2) == []
