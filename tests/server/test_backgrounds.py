import numpy as np
import pytest
import soxr

from steerableplex.core.audio.frames import FRAME_SAMPLES, SAMPLE_RATE
from steerableplex.core.errors import InputError
from steerableplex.core.language import section
from steerableplex.core.scenario.model import BACKGROUNDS
from steerableplex.core.text.words import words
from steerableplex.runner.loading import by_telephone
from steerableplex.server.call.backgrounds import _Chatter, background, background_voices
from steerableplex.server.call.line import PhoneLine
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.tts.delivery import deliver
from tests.agents import Scripted
from tests.exchange import ORDER, scenario


def made(noise, seed=1, language="en"):
    return background(noise, np.random.default_rng(seed), language)


@pytest.mark.parametrize("noise", BACKGROUNDS)
def test_a_background_is_seeded_has_no_seam_and_passes_the_telephone(noise):
    loop = made(noise)
    assert np.array_equal(loop, made(noise))
    assert not np.array_equal(loop[:SAMPLE_RATE], made(noise, 2)[:SAMPLE_RATE])
    assert abs(loop[0] - loop[-1]) < 4 * np.diff(loop).std()
    assert np.mean(np.square(loop[loop != 0])) == pytest.approx(1, abs=0.1)
    assert by_telephone(np.float32(loop / 20)).std() > loop.std() / 40


async def test_only_the_talker_can_be_understood(stt):
    async def heard(noise):
        return await stt.transcribe(
            soxr.resample(np.float32(made(noise)[: 4 * SAMPLE_RATE] / 20), SAMPLE_RATE, STT_RATE)
        )

    # Whisper makes up words for any noise, so only those that were said count.
    def phrases(text):
        spoken = words(text)
        return set(zip(spoken, spoken[1:], spoken[2:], strict=False))

    said = phrases(" ".join(section("en", "background", _Chatter).lines))
    assert "whole place went wild" in await heard("talker")
    assert not phrases(await heard("babble")) & said


def test_the_talker_speaks_the_language_in_a_voice_that_is_not_the_callers():
    casts = [("en", None), ("en", "linda"), ("es", None)]
    assert [background_voices("talker", *cast) for cast in casts] == [["linda"], ["john"], ["em_santa"]]
    with pytest.raises(InputError, match='no lines in the language "de"'):
        made("talker", language="de")


@pytest.mark.parametrize("delivery", [None, "quiet", "loud"])
async def test_the_ratio_holds_at_any_level_from_before_the_first_word(john, delivery):
    speech = (await deliver(john, ORDER, 1, delivery)).audio
    spoken = np.pad(speech, (SAMPLE_RATE, -len(speech) % FRAME_SAMPLES))
    caller = scenario(ORDER, delivery=delivery, line={"noise": "car", "snr_db": 10})
    line = PhoneLine(caller.line, 1, caller)
    noise = np.concatenate([line.degrade(frame) for frame in spoken.reshape(-1, FRAME_SAMPLES)]) - spoken
    for part in np.split(noise, [SAMPLE_RATE]):
        assert 20 * np.log10(speech.std() / part.std()) == pytest.approx(10, abs=4)


async def test_a_second_talker_is_not_taken_for_our_caller(exchange, linda):
    agent = Scripted(linda, greeting="Hello, how can I help?")
    call = await exchange.call(agent, scenario(ORDER, line={"noise": "talker", "snr_db": 0}, max_seconds=7))
    (goal,), spans = call.result.goals, call.result.speech.caller
    assert (goal.done, goal.evidence.rstrip(".").replace(",", "")) == (
        True,
        ORDER.rstrip(".").replace(",", ""),
    )
    assert spans[0][0] >= goal.at_s - 0.1
    assert call.channels()[0][: round(goal.at_s * SAMPLE_RATE)].std() > 0.02
