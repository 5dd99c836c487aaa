import asyncio
import json

import numpy as np
import pytest
import soundfile

from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.core.agents import Agent
from steerableplex.core.events import Provoked
from steerableplex.runner.replay import load_replay, replay_director
from steerableplex.server.call.sounds import first_sound
from tests.agents import GREETING, HANG_UP, LONG, SURE, Scripted
from tests.exchange import BYE, ORDER, WHEN, scenario

RATE = 24_000


def onset_s(channel, after_s):
    return after_s + first_sound(channel[round(after_s * RATE) :]) / RATE


async def test_each_provocation_starts_within_a_frame_of_the_time_asked(exchange, linda, tmp_path):
    ring = np.sin(np.arange(4000) / 2) * 0.3
    soundfile.write(tmp_path / "bell.wav", np.concatenate([np.zeros(8000), ring]), 16_000)
    provoke = [
        {"backchannel": "Okay.", "after": 0.81},
        {"tic": "cough", "after": 2.0},
        {"tic": "um", "after": 3.13},
        {"aside": "Not now.", "after": 4.3},
        {"keypad": "1#", "after": 5.77},
        {"clip": str(tmp_path / "bell.wav"), "after": 6.6},
    ]
    agent = Scripted(linda, SURE, greeting=[0.5, LONG], yields_after_s=1.0, delay_s=0.36)
    call = await exchange.call(agent, scenario({"say": ORDER, "interrupt_after": 7.5, "provoke": provoke}))
    events = call.log.of_type(Provoked)
    kinds = ["backchannel", "tic", "tic", "aside", "keypad", "clip", "interruption"]
    assert [event.kind for event in events] == kinds
    left, right = call.channels()
    turn_s = onset_s(right, 0)
    for event, after_s in zip(events, [*(item["after"] for item in provoke), 7.5], strict=True):
        assert event.onset_s == pytest.approx(onset_s(left, turn_s + after_s - 0.1), abs=0.001)
        assert event.onset_s == pytest.approx(turn_s + after_s, abs=0.02)
    assert (call.result.metrics.selectivity.rate, call.result.metrics.selectivity.count) == (1, 4)
    assert call.lines == [ORDER]
    assert call.result.outcome == "passed", call.verdict


async def test_an_agent_that_stops_for_a_backchannel_or_answers_an_aside_is_not_selective(exchange, linda):
    provoke = [{"backchannel": "Okay.", "after": 1.0}, {"aside": "Not now, I'm on the phone."}]
    agent = Scripted(linda, None, "Sorry?", SURE, greeting=LONG, yields_after_s=0.2)
    call = await exchange.call(
        agent, scenario({"say": ORDER, "provoke": provoke}, expect=[{"min_selectivity": 0.5}])
    )
    assert (call.result.metrics.selectivity.rate, call.result.metrics.selectivity.count) == (0, 2)
    assert call.result.outcome == "failed", call.verdict


@pytest.mark.parametrize(("agent_waits_s", "interruptions"), [(0.7, 1), (1.8, 0)])
async def test_a_silence_and_a_pause_in_mid_sentence(exchange, linda, agent_waits_s, interruptions):
    provoke = [{"silence": 4}, {"pause": 1.2, "after_words": "like a"}]
    agent = Scripted(linda, "Yes?" if interruptions else SURE, SURE, greeting=GREETING, delay_s=agent_waits_s)
    call = await exchange.call(agent, scenario({"say": ORDER, "provoke": provoke}))
    silence, pause = call.log.of_type(Provoked)
    left, _ = call.channels()
    assert (silence.kind, silence.end_s - silence.onset_s) == ("silence", pytest.approx(4))
    assert onset_s(left, 0) >= silence.end_s
    assert onset_s(left, pause.onset_s + 0.001) == pytest.approx(pause.onset_s + 1.2, abs=0.02)
    assert call.lines[0] == "I'd like a, large cappuccino, please."
    assert call.result.metrics.agent_interruptions.rate == interruptions
    assert call.result.outcome == "passed", call.verdict


@pytest.mark.parametrize("cue", [{"interrupt_after": 6}, {"provoke": [{"tic": "cough", "after": 6}]}])
async def test_a_cue_that_the_turn_was_too_short_for_makes_the_call_invalid(exchange, linda, cue):
    call = await exchange.call(Scripted(linda, SURE, greeting=GREETING), scenario({"say": ORDER, **cue}))
    assert call.lines == [ORDER]
    assert call.verdict.startswith("invalid: Our caller missed the")


async def test_a_waiting_provocation_does_not_hold_up_a_repeat(exchange, linda):
    played = scenario(ORDER, {"say": BYE, "provoke": [{"tic": "cough", "after": 0.5}]})
    call = await exchange.call(Scripted(linda, None, SURE), played)
    assert call.lines == [ORDER, ORDER, BYE]


async def test_on_twilio_keys_are_messages_and_not_tones(exchange):
    events, over = [], asyncio.Event()

    async def agent(socket):
        events.extend([json.loads(message) async for message in socket])
        over.set()

    played = scenario({"say": ORDER, "provoke": [{"keypad": "4 2#"}]}, max_seconds=5)
    call = await exchange.dial(Agent(await exchange.socket(agent), "twilio"), played)
    await over.wait()
    assert [event["dtmf"]["digit"] for event in events if event["event"] == "dtmf"] == ["4", "2", "#"]
    assert not call.channels()[0].any()


async def test_a_replay_plays_the_stored_audio_and_reproduces_the_failure(exchange, linda, john):
    replies = ["Can I have your name, please?", SURE, HANG_UP]
    played = scenario(ORDER, WHEN, BYE, facts={"name": "Laura Wilson"}, pace=1.2)
    original = await exchange.call(Scripted(linda, *replies), played)
    replay = load_replay(original.folder)
    exchange.runner, exchange.director = None, replay_director
    # The other voice shows that what is heard comes from the recording.
    exchange.actor = CascadeActor(lambda name: linda, None, recorded=replay.clips)
    again = await exchange.call(Scripted(linda, *replies), replay.scenario)
    assert again.lines == original.lines == [ORDER, "My name is Laura Wilson.", WHEN]
    assert np.allclose(again.channels()[0], original.channels()[0], atol=0.02)
    assert [call.verdict[:31] for call in (original, again)] == ["failed: The agent hung up early"] * 2
