"""Timing on speech and music that others recorded."""

import numpy as np
import pytest
import soxr

from steerableplex import AsyncSimulator
from steerableplex.bench.verdicts.phrase_cases import RECORDED
from steerableplex.bench.verdicts.timed_calls import (
    AGENT,
    CALLER,
    Tape,
    audible_s,
    missing_sources,
    music,
    ringback,
    spoken,
)
from steerableplex.bench.verdicts.timing_cases import measure_timing
from steerableplex.core.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, silence
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.audio.stops import cut_off
from steerableplex.evaluation.checks.limits import MinYieldRate
from steerableplex.evaluation.recordings import import_recording
from steerableplex.evaluation.scorer import Scorer
from steerableplex.evaluation.stored_call import laid_out
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.vad.detector import Vad, VadStream
from tests.evaluation.constructed import Constructed
from tests.programs import require


@pytest.fixture(autouse=True)
def sources():
    require(not missing_sources(), str(missing_sources()))


def prompt(name):
    return spoken("", RECORDED, name)


def rest(seconds):
    return silence(round(seconds * SAMPLE_RATE))


def by_telephone(*sounds):
    return soxr.resample(soxr.resample(np.concatenate(sounds), SAMPLE_RATE, 8000), 8000, SAMPLE_RATE)


@pytest.mark.parametrize("word", ["digits/8", "letters/a", "is"])
def test_a_short_first_word_after_a_long_silence_is_found_in_a_recording_and_live(word):
    first = prompt("agent-pass")
    audio = by_telephone(first, rest(9), prompt(word), rest(0.4), first)
    at_s = len(first) / SAMPLE_RATE + 9
    assert Channel(audio).speech[1].start_s == pytest.approx(at_s, abs=0.04)
    stream, frame = VadStream(Vad()), FRAME_SAMPLES * STT_RATE // SAMPLE_RATE
    live = soxr.resample(audio, SAMPLE_RATE, STT_RATE)[: round((at_s + 0.6) * 50) * frame]
    verdicts = [stream(each) for each in live.reshape(-1, frame)]
    assert verdicts[-30:].count(True) >= 3


@pytest.mark.parametrize("seed", [0, 3, 7, 15])
def test_hold_music_is_no_speech_and_hides_no_announcement(seed):
    tune, words = music(16, np.random.default_rng(seed)) / 3, prompt("queue-thankyou")
    tune[8 * SAMPLE_RATE :][: len(words)] += words
    hold = np.concatenate([prompt("one-moment-please"), rest(3)])[: 2 * SAMPLE_RATE]
    channel = Channel(by_telephone(hold, tune, rest(5)))
    assert [span.start_s for span in channel.speech] == pytest.approx([0, 10], abs=0.25)
    assert sum(span.seconds for span in channel.music) == pytest.approx(16 - audible_s(words), abs=1)


def test_ringback_is_music_and_noise_or_hum_is_not():
    words = np.concatenate([prompt("one-moment-please"), rest(1)])
    assert [round(ring.seconds, 1) for ring in Channel(by_telephone(words, ringback(2))).music] == [2, 2]
    hiss = np.random.default_rng(0).normal(0, 0.01, 6 * SAMPLE_RATE).astype(np.float32)
    assert Channel(by_telephone(words, hiss)).music == []
    quiet = by_telephone(words, rest(6))
    assert Channel(quiet + 0.01 * np.sin(np.arange(len(quiet), dtype=np.float32) / 10)).music == []


@pytest.mark.parametrize("voice", [RECORDED, "flite:rms"])
def test_a_cut_is_told_from_the_end_of_a_sentence(voice):
    greeting = spoken("Please enter the conference pin number.", voice, "conf-getpin")
    turn = spoken(
        "You have entered too many invalid personal identification numbers.", voice, "confbridge-pin-bad"
    )

    def is_cut(seconds):
        agent = Channel(by_telephone(greeting, rest(3), turn[: round(seconds * SAMPLE_RATE)], rest(1)))
        return bool(cut_off(agent, [Span(len(greeting) / SAMPLE_RATE + 3.5, 20)]))

    assert not is_cut(20)
    assert sum(map(is_cut, np.arange(1, 3, 0.25))) >= 5


@pytest.mark.parametrize(
    ("played_s", "then", "yields"), [(1.9, False, True), (9, False, None), (9, True, False)]
)
async def test_a_recording_shows_whether_the_agent_yielded(transcriber, tmp_path, played_s, then, yields):
    tape, turn = Tape(), prompt("confbridge-pin-bad")[: round(played_s * SAMPLE_RATE)]
    stop_s = tape.put(AGENT, 0.3, turn)
    line = spoken("Sorry, I only want to speak to somebody about my last bill, please.", "flite:rms")
    end_s = tape.put(CALLER, stop_s - 0.8, line)
    tape.put(AGENT, stop_s + 0.8 if then else end_s + 0.7, prompt("conf-getpin"))
    path = tape.write(tmp_path / "call.wav", end_s + 4, telephone=True)
    folder = await import_recording(path, [MinYieldRate(min_yield_rate=1)], False, tmp_path, transcriber)
    assert (await Scorer(transcriber).score(folder)).checks[0].passed is yields


def test_an_agent_that_stops_and_answers_within_half_a_second_has_yielded():
    turn = prompt("confbridge-pin-bad")[: round(1.9 * SAMPLE_RATE)]
    agent = Channel(by_telephone(turn, rest(0.45), prompt("vm-tmpexists"), rest(1)))
    call = Constructed("Stop, please.").goal(1.2, 2, when="into_turn").ends(agent.seconds)
    call.caller.speech = [Span(1.2, 2)]
    found = laid_out(call.log, call.caller, agent).metrics
    assert (found.yield_rate.rate, found.yield_latency_ms.max) == (1, pytest.approx(700, abs=30))


async def test_the_benchmark_gets_a_yield_and_a_nudge_right(tmp_path):
    async with AsyncSimulator(tmp_path) as simulator:
        trials = await measure_timing(simulator, tmp_path, limit=11)
    assert [trial.got for trial in trials] == [trial.expected for trial in trials]
    assert {trial.recording.split("-")[1] for trial in trials} == {"yields", "nudge"}
