import numpy as np
import pytest
from scipy import signal

from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.echo import without_echo
from steerableplex.evaluation.audio.span import joined
from tests.evaluation.sounds import at_8_khz, flite, prompt, row, sides


def call():
    """The caller's first line is over the agent's speech."""
    return sides(row(2, flite("Wait, no, stop."), 3, flite("A tea, please.")), prompt("vm-intro"))


def in_a_room(audio):
    response = np.random.default_rng(0).normal(0, 0.02, 7200) * np.geomspace(1, 0.001, 7200)
    return (audio + signal.fftconvolve(audio, response)[: len(audio)]) / 1.1


def muffled(audio):
    return signal.lfilter(*signal.butter(2, (300, 1500), "bandpass", fs=SAMPLE_RATE), audio)


def edges_s(side):
    return [at_s for span in joined(Channel(side).speech, 0.6) for at_s in (span.start_s, span.end_s)]


@pytest.mark.parametrize(
    ("decibels", "delay_s", "path", "into"),
    [
        (-40, 0.0, np.copy, [0]),
        (-10, 0.25, muffled, [0]),
        (-20, 0.8, in_a_room, [0]),
        (-10, 0.1, at_8_khz, [1]),
        (-10, 0.15, np.copy, [0, 1]),
    ],
)
def test_an_echo_goes_and_the_speech_over_it_stays(decibels, delay_s, path, into):
    clean, echoing = call(), call()
    for side in into:
        echoing[:, side] += 10 ** (decibels / 20) * row(delay_s, path(clean[:, 1 - side]))[: len(clean)]
    cancelled = without_echo(echoing)
    for side in into:
        assert edges_s(cancelled[:, side]) == pytest.approx(edges_s(clean[:, side]), abs=0.12)
        assert np.corrcoef(cancelled[:, side], clean[:, side])[0, 1] > 0.97


@pytest.mark.parametrize("caller_gain", [1, 0.03, 0])
def test_a_recording_with_no_echo_is_not_changed(caller_gain):
    audio = call() * np.float32([caller_gain, 1])
    assert np.array_equal(without_echo(audio), audio)


@pytest.mark.parametrize("samples", [1, 700, 5000])
def test_a_very_short_recording_keeps_its_length(samples):
    noise = np.random.default_rng(0).normal(0, 0.1, (samples, 1)).astype(np.float32)
    assert without_echo(noise * np.float32([0.1, 1])).shape == (samples, 2)
