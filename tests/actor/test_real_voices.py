import numpy as np
import pytest
import soxr

from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.scenario.model import LineConditions, Scenario
from steerableplex.core.text import phrasing
from steerableplex.server.call.line import PhoneLine
from steerableplex.services.stt.clarity import lost_words
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.tts.clip import joined
from steerableplex.services.vad.detector import WINDOW_S, voiced_windows
from tests.phrases import STOCK


def on_the_phone(clip):
    carried = PhoneLine(LineConditions(telephone=True), seed=0).degrade(np.pad(clip.audio, SAMPLE_RATE // 4))
    return soxr.resample(carried, SAMPLE_RATE, STT_RATE)


@pytest.mark.parametrize(
    "line",
    ["My code is 7RADOP.", "My code is K4Z9HE.", "That's O-R-T-I-Z.", "My date of birth is 1985-03-04."],
)
async def test_a_code_is_understood_on_the_phone_and_no_pause_ends_the_turn(stt, john, line):
    clip = await john.speak(line)
    speech = on_the_phone(clip)
    assert lost_words(await stt.transcribe(speech), line) == []
    assert np.diff(np.flatnonzero(voiced_windows(speech))).max() * WINDOW_S < 0.45
    assert clip.played(len(clip.audio)) == line


async def test_the_stock_sentences_are_clear_and_long_enough_for_a_vad(stt, john, linda):
    for voice in (john, linda):
        for line in phrasing.lines_of(Scenario(name="stock", goals=[])):
            speech = on_the_phone(await voice.speak(line))
            assert lost_words(await stt.transcribe(speech), line) == [], (voice.name, line)
            assert sum(voiced_windows(speech)) * WINDOW_S > 0.4, (voice.name, line)


async def test_joined_clips_keep_their_word_ends(john):
    first, second = await john.speak(STOCK.wrong), await john.speak("My code is 7RADOP.")
    clip = joined([first, second], pace=1.0)
    start = len(clip.audio) - len(second.audio)
    assert clip.played(start) == STOCK.wrong
    assert clip.word_ends[-4:] == [start + end for end in second.word_ends]
