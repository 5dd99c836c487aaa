"""Loops, wrong sample rates and long turns."""

import numpy as np
import pytest
import soxr

from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.call_folder import read_log
from steerableplex.core.scenario.check_kinds import read_check
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.loops import Repeat, is_loop, with_repeats
from steerableplex.evaluation.audio.playback_speed import off_speed
from steerableplex.evaluation.audio.repetition import cycles_of_sound, cycles_of_words, is_exact
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.checks.limits import MaxResponseMs
from steerableplex.evaluation.recordings import import_recording
from steerableplex.evaluation.replies import intelligible
from steerableplex.evaluation.scorer import Scorer
from steerableplex.services.classifiers import speed
from steerableplex.services.stt.interface import STT_RATE
from tests.agents import Scripted
from tests.evaluation.constructed import Constructed
from tests.evaluation.sounds import at_8_khz, debian, flite, played_at, prompt, row, saved, sides
from tests.exchange import ORDER, scenario

READY = "Your order is on its way."
MUSIC = "moh/macroform-robot_dity.wav"


def for_stt(audio):
    return soxr.resample(audio, SAMPLE_RATE, STT_RATE)


async def scored(agent, transcriber, folder, *checks):
    path = saved(folder / "call.wav", sides(row(1), agent))
    call = await import_recording(path, [read_check(check) for check in checks], False, folder, transcriber)
    return await Scorer(transcriber).score(call), " ".join(said.text for said in read_log(call).transcript)


async def test_one_long_turn_is_intelligible_and_transcribed_to_its_end(transcriber, tmp_path):
    turn = prompt("basic-pbx-ivr-main")
    turn = row(turn[np.convolve(np.abs(turn), np.ones(4800) / 4800, "same") > 0.003], prompt("vm-intro"))
    turn = row(turn, flite("The password is pineapple.")[4000:])
    result, text = await scored(turn, transcriber, tmp_path)
    (start_s, _), (_, end_s) = result.speech.agent[0], result.speech.agent[-1]
    assert (result.outcome, end_s - start_s > 30, "pineapple" in text) == ("passed", True, True)


@pytest.mark.parametrize("line", [np.copy, at_8_khz])
@pytest.mark.parametrize("factor", speed.SPEEDS)
def test_the_speed_of_play_is_told_from_the_voice(factor, line):
    for voice in (prompt("privacy-incorrect"), flite(READY, "awb")):
        scores = speed.scores(for_stt(line(played_at(factor, voice))))
        assert speed.SPEEDS[scores.mean(axis=0).argmax()] == factor


@pytest.mark.parametrize("line", [np.copy, at_8_khz])
@pytest.mark.parametrize(
    ("voice", "stretch", "pitch"), [("rms", 2, 0.6), ("kal", 1.6, 0.7), ("slt", 0.6, 1.5), ("awb", 0.6, 1)]
)
async def test_a_deep_slow_high_or_fast_voice_is_at_the_right_speed(transcriber, voice, stretch, pitch, line):
    audio = line(flite(f"{READY} Can I help with anything else?", voice, stretch, pitch))
    assert await off_speed(Channel(audio), transcriber, intelligible=True) is None


@pytest.mark.parametrize(("factor", "named"), [(2 / 3, "at about 2/3 speed"), (3, "3 times its speed")])
async def test_one_turn_at_the_wrong_rate_fails_by_name(transcriber, tmp_path, factor, named):
    wrong = played_at(factor, flite(f"{READY} Can I help with anything else?"))
    result, _ = await scored(row(flite(READY) if factor < 1 else 1, 2, wrong), transcriber, tmp_path)
    assert (result.outcome, f"{named}: its sample rate is wrong." in result.reason) == ("failed", True)


async def test_a_file_that_states_the_wrong_rate_is_not_the_agents_fault(transcriber, tmp_path):
    slow = played_at(1 / 2, flite(READY))
    path = saved(tmp_path / "call.wav", sides(slow, row(len(slow) / SAMPLE_RATE + 2, slow)))
    result = await Scorer(transcriber).score(
        await import_recording(path, [MaxResponseMs(max_response_ms=1500)], False, tmp_path, transcriber)
    )
    assert (result.outcome, "the file states the wrong sample rate" in result.reason) == ("invalid", True)


@pytest.mark.parametrize(
    ("fault", "named"),
    [(lambda audio: played_at(1 / 2, audio), "half speed"), (lambda audio: np.tile(audio, 3), "3 times")],
)
async def test_a_live_agent_fails_for_the_same(exchange, linda, fault, named):
    call = await exchange.call(Scripted(linda, fault(flite(READY))), scenario(ORDER))
    assert (call.verdict[:6], named in call.verdict) == ("failed", True), call.verdict


async def test_a_loop_is_transcribed_as_often_as_it_was_said(transcriber, tmp_path):
    result, text = await scored(np.tile(flite(READY), 5), transcriber, tmp_path)
    assert result.reason == f'The agent\'s audio loops: from 0.2 s it repeats "{READY}" 5 times.'
    assert (result.outcome, text) == ("failed", " ".join([READY] * 5))


async def test_a_sentence_that_is_synthesised_anew_each_time_is_a_loop(transcriber):
    channel = Channel(row(*(flite(READY, stretch=stretch) for stretch in (1, 0.85, 1.15))))
    said, (repeat,) = await with_repeats([], channel, [], transcriber)
    assert (len(said), repeat.times, is_loop(repeat)) == (3, 3, True)


@pytest.mark.parametrize(("pause_s", "caller"), [(2.0, []), (1.0, [Span(2.2, 2.8), Span(5.2, 5.8)])])
async def test_asking_again_after_a_wait_or_the_callers_turn_is_no_repeat(transcriber, pause_s, caller):
    once = row(flite(READY), 2)[: round((2 + pause_s) * SAMPLE_RATE)]
    assert await with_repeats([], Channel(np.tile(once, 3)), caller, transcriber) == ([], [])


async def test_music_that_goes_round_is_no_repeat(transcriber):
    channel = Channel(np.tile(debian(MUSIC)[10 * SAMPLE_RATE : 11 * SAMPLE_RATE], 6))
    channel.speech = [Span(0, 6)]  # As if the VAD were fooled throughout.
    assert [cycle.times for cycle in cycles_of_sound(channel.clip(channel.speech[0]))] == [6]
    assert await with_repeats([], channel, [], transcriber) == ([], [])


async def test_a_turn_that_stt_gave_up_on_may_still_be_intelligible(transcriber):
    channel = Channel(flite("Your code is 2, 2, 2, 2, 2, 2, 2, 2.", "awb"))
    assert await intelligible(Constructed(ORDER).log, channel, transcriber)


async def test_a_run_of_one_recorded_digit_is_no_loop(transcriber):
    said, (repeat,) = await with_repeats([], Channel(np.tile(prompt("digits/7"), 8)), [], transcriber)
    assert ([each.text for each in said], is_loop(repeat)) == (["7"] * 8, False)


@pytest.mark.parametrize(("seconds", "times"), [(0.2, 12), (1.03, 4)])
def test_a_chunk_that_is_played_again_is_found_within_speech(seconds, times):
    speech, at = prompt("vm-intro"), round(0.6 * SAMPLE_RATE)
    chunk = speech[at : at + round(seconds * SAMPLE_RATE)]
    (cycle,) = cycles_of_sound(for_stt(at_8_khz(row(speech[:at], *[chunk] * (times - 1), speech[at:]))))
    assert (cycle.period, cycle.times) == (pytest.approx(seconds, abs=0.02), pytest.approx(times, abs=1))


def test_a_voice_that_says_one_digit_again_and_again_does_not_stutter():
    spoken = for_stt(flite("The code is 2 2 2 2 2 2 2 2.", "kal"))
    (cycle,) = cycles_of_sound(spoken)
    run = spoken[round(cycle.start * STT_RATE) : round(cycle.end * STT_RATE)]
    assert not is_exact(run, cycle.period)
    assert is_exact(np.tile(run[: round(cycle.period * STT_RATE) + 70], 6), cycle.period)


@pytest.mark.parametrize("name", ["basic-pbx-ivr-main", "vm-options", "conf-adminmenu"])
def test_a_recorded_menu_has_no_cycle(name):
    assert not cycles_of_sound(for_stt(prompt(name)))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("well it is on it is on it is on it is off", [(1, 3, 3)]),
        ("it is on it is on", []),
        ("one is free two is free six is free ten is free", []),
    ],
)
def test_words_in_a_row(text, found):
    assert [(cycle.start, cycle.period, cycle.times) for cycle in cycles_of_words(text.split())] == found


@pytest.mark.parametrize(
    ("text", "times", "pause_s", "fields", "loops"),
    [
        (READY, 3, 1.5, {}, True),
        (READY, 9, 2.0, {}, False),
        ("Wah wah wah wah.", 4, 0.2, {}, False),
        ("No.", 4, 0.0, {}, False),
        ("", 5, 0.0, {}, True),
        ("1", 15, 0.3, {"dictated": True}, False),
        ("1", 40, 0.3, {"dictated": True}, True),
        ("All of our agents are busy. Please stay on the line.", 9, 0.8, {}, False),
        ("Please hold while I try that extension.", 5, 0.2, {}, True),
        ("For sales, press one. For support, press two.", 3, 0.2, {}, False),
    ],
)
def test_which_repeats_are_loops(text, times, pause_s, fields, loops):
    assert is_loop(Repeat(0, 10, text, times, pause_s, **fields)) is loops


def test_whatever_is_announced_during_a_hold_may_come_again():
    assert not is_loop(Repeat(0, 10, READY, 9, 1.0), on_hold=True)
