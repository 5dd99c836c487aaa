import asyncio
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerableplex.actor.advice import persona_note
from steerableplex.actor.duplex.text import role_text
from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.scenario.manners import MANNERS
from steerableplex.core.scenario.model import Scenario
from steerableplex.runner.loading import by_telephone
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.delivery import deliver
from steerableplex.services.tts.hesitation import speak_with, stumbles_in
from steerableplex.services.tts.interface import speaking
from steerableplex.services.tts.providers import Voices
from tests.agents import Scripted
from tests.exchange import ORDER, scenario
from tests.plugins.speech_server import SpeechServer

VALUES = ["415 555 0134", "four one five", "O-R-T-I-Z", "al@ex.com", "next Thursday at 3:30", "Ann de Vries"]
PROSE = ["I'd like", "my name is", "it's", "well,", "for", "please.", "I do not want", "a table"]


def decibels(clip, other):
    return 20 * np.log10(np.linalg.norm(clip.audio) / np.linalg.norm(other.audio))


def treble_share(clip):
    power = np.abs(np.fft.rfft(clip.audio)) ** 2
    return power[len(power) // 8 :].sum() / power.sum()


async def test_each_delivery_changes_the_sound_in_its_own_way(john):
    plain = await john.speak(ORDER)
    hurried, slow, quiet, loud, room = [
        await deliver(john, ORDER, 1, each) for each in ("hurried", "slow", "quiet", "loud", "speakerphone")
    ]
    assert len(hurried.audio) * 1.15 < len(plain.audio) < len(slow.audio) / 1.15
    assert decibels(quiet, plain) == pytest.approx(-12, abs=0.1)
    assert decibels(loud, plain) > 5
    assert np.mean(np.abs(by_telephone(loud.audio)) > 0.97) < 0.0005
    assert treble_share(quiet) < treble_share(plain) < treble_share(loud)
    assert abs(np.corrcoef(room.audio[: len(plain.audio)], plain.audio)[0, 1]) < 0.8
    assert room.played(len(room.audio)) == ORDER


class Writer:
    """Each word lasts a tenth of a second."""

    name = "test"

    def __init__(self):
        self.said = []

    async def speak(self, text, pace=1.0):
        self.said.append(text)
        ends = [SAMPLE_RATE // 10 * count for count in range(1, len(text.split()) + 1)]
        return Clip(np.ones(ends[-1], np.float32), text.split(), ends)


@given(
    st.lists(st.sampled_from([*VALUES, *PROSE, "dinner for people"]), min_size=1, max_size=8), st.booleans()
)
def test_a_hesitation_spoils_no_value_and_no_transcript(parts, at_once):
    text, voice = " ".join(parts), Writer()
    stumbles = stumbles_in(text, "en", ["dinner for people"], at_once)
    assert stumbles == stumbles_in(text, "en", ["dinner for people"], at_once)
    clip = asyncio.run(speak_with(stumbles, voice, text, 1))
    said = " | ".join(voice.said)
    assert all(said.count(value) == text.count(value) for value in (*VALUES, "dinner for people", "not"))
    touching = [
        f"{filler},{gap}{value}" for filler in ("um", "uh") for gap in (" ", " | ") for value in VALUES[:4]
    ]
    assert not any(each in said for each in touching)
    assert (clip.played(len(clip.audio)), clip.word_ends[-1]) == (text, len(clip.audio))
    assert not at_once or said.replace(",", "").split()[:4] == text.replace(",", "").split()[:4]


def test_hesitations_are_of_every_kind():
    things = ("cat", "dog", "band", "kids", "team")
    lines = [f"I'd like a table for the {thing}, if there is room." for thing in things]
    stumbles = [stumble for line in lines for stumble in stumbles_in(line, "en")]
    assert {"um", "uh"} <= {stumble.filler for stumble in stumbles}
    assert "I'd like" in {stumble.false_start for stumble in stumbles}


async def test_a_hesitant_caller_does_its_goal_and_is_not_interrupted(exchange, john, linda):
    line = "I'd like a table for tonight. My number is 555 0134."
    agent = Scripted(linda, "Sure.", greeting="Hello, how can I help?", delay_s=0.5)
    call = await exchange.call(
        agent, scenario(line, delivery="hesitant", expect=[{"max_agent_interruptions": 0}])
    )
    assert (call.result.outcome, call.lines) == ("passed", [line]), call.verdict
    (said,) = [each for each in call.log.dialogue if each.speaker == "caller"]
    assert said.end_s - said.start_s > len((await john.speak(line)).audio) / SAMPLE_RATE + 0.7


@pytest.mark.parametrize(
    ("model", "server_does", "is_told", "speed"),
    [
        ("tts-1-hd", "ignores", False, 1.3),
        ("gpt-4o-mini-tts", "follows", True, None),
        ("mine", "follows", True, None),
        ("mine", "ignores", True, 1.3),
        ("mine", "refuses", False, 1.3),
    ],
)
async def test_an_endpoint_is_hurried_once_whatever_it_makes_of_instructions(
    john, model, server_does, is_told, speed
):
    async with SpeechServer(None, {"alloy": john}) as server:
        server.with_instructions = server_does
        loaded = await asyncio.to_thread(Voices(replace(server.tts, model=model)).load, "alloy")
        await deliver(await asyncio.to_thread(speaking, loaded, "en", "hurried"), "Hello.", 1, "hurried")
        await loaded.speak("Hello.")
    assert server.instructions[-2:] == [(MANNERS["hurried"].prompt * is_told, speed), ("", None)]


def test_the_duplex_actor_is_told_the_delivery_and_the_language():
    prompt = role_text(Scenario(goals=["Pide un té"], delivery="slow", language="es"))
    assert "slowly" in prompt
    assert "Spanish" in prompt


def test_a_persona_is_pointed_out_only_where_it_does_nothing():
    assert '"persona" will not change' in persona_note(scenario(ORDER, persona="Angry."))
    assert persona_note(scenario(ORDER)) is None
    assert persona_note(scenario({"do": "Order tea"}, persona="Angry.")) is None
