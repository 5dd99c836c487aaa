"""On a voice and an STT that the test controls, so that it can count their work and make them slip."""

import asyncio

import numpy as np
import pytest

from steerableplex.actor.cascade import actor as cascade
from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.actor.cascade.disk_cache import DiskCache
from steerableplex.actor.cascade.script import split
from steerableplex.actor.cascade.sound_check import Line, SoundCheck
from steerableplex.actor.cascade.takes import Takes
from steerableplex.actor.interface import UnclearLine
from steerableplex.core.audio.frames import SAMPLE_RATE, call_time, silence
from steerableplex.core.errors import WordingError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Instruction, Sampling, Utterance
from steerableplex.core.text import phrasing
from steerableplex.core.work import Work
from steerableplex.server.places import Places
from steerableplex.server.registry import CallRegistry
from steerableplex.services.tts.clip import Clip
from tests.phrases import STOCK

ORDER = "Tea with no sugar."
PHONE = "My phone number is 415 555 0134."
SCENARIO = Scenario(name="tea", facts={"phone": "415 555 0134"}, goals=[{"say": ORDER}])
WORD_SAMPLES = 2400


class Models:
    """A voice, and an STT that hears its latest line. `slips` holds the next mishearings of each line."""

    name = "test"

    def __init__(self, slips=(), level=0.1):
        self.slips, self.level = {ORDER: list(slips)}, level
        self.spoken, self.readings, self.telephoned = [], 0, 0
        self.listening = asyncio.Event()
        self.listening.set()

    async def speak(self, text, pace=1.0):
        if "漢" in text:
            raise WordingError("It cannot be said.")
        self.spoken.append(text)
        words = text.split()
        ends = [round(WORD_SAMPLES / pace) * (index + 1) for index in range(len(words))]
        return Clip(np.full(ends[-1], self.level, np.float32), words, ends)

    async def transcribe(self, speech, language):
        text = self.spoken[-1]
        await self.listening.wait()
        self.readings += 1
        return self.slips[text].pop(0) if self.slips.get(text) else text

    def telephone(self, audio):
        self.telephoned += 1
        return audio

    def actor(self, folder):
        return CascadeActor(lambda name: self, None, SoundCheck(self, self.telephone, DiskCache(folder)))


async def say(actor, line, real_time=False, dialogue=()):
    """The audio of the line in a new call, without the filling of its last frame, and its final text."""
    work, instruction = Work(real_time), Instruction(id=1, text=line, say=line)
    session = await actor.join(SCENARIO, 0, Sampling(), work)
    session.prepare(instruction, dialogue)
    await work.settle()
    session.perform(instruction, barge_in=False)
    outputs = []
    while not outputs or not any(said.final for said in outputs[-1].said):
        outputs.append(session.step(call_time(len(outputs)), silence(), False))
    return np.trim_zeros(np.concatenate([output.audio for output in outputs])), outputs[-1].said[-1].text


async def test_an_unclear_take_is_replaced_and_the_next_process_reuses_it(tmp_path):
    first = Models(["Tea with sugar."])
    actor = first.actor(tmp_path)
    assert await actor.rehearse(SCENARIO) == []
    audio, _ = await say(actor, ORDER)
    assert first.spoken.count(ORDER) == 2
    assert len(audio) > 4 * WORD_SAMPLES

    second = Models()
    np.testing.assert_array_equal((await say(second.actor(tmp_path), ORDER))[0], audio)
    assert (second.readings, second.spoken.count(ORDER)) == (0, 0)


async def test_a_line_comes_more_slowly_the_third_time(tmp_path):
    actor, said = Models().actor(tmp_path), Utterance(speaker="caller", text=ORDER, start_s=0, end_s=1)
    first, second, third = [len((await say(actor, ORDER, dialogue=[said] * times))[0]) for times in range(3)]
    assert first == second < third


async def test_a_line_that_stays_unclear_is_named_once_a_run_and_still_said(tmp_path):
    models = Models(["Pea soup.", "Tea with sugar.", "Pea soup.", "Pea soup."])
    models.slips[STOCK.wrong] = ["Pea soup."] * 4
    named = [UnclearLine("tea", ORDER, "Tea with sugar.")]
    actor = models.actor(tmp_path)
    assert await actor.rehearse(SCENARIO) == named
    assert await actor.rehearse(SCENARIO) == []
    assert (await say(actor, ORDER))[1] == ORDER
    assert await Models().actor(tmp_path).rehearse(SCENARIO) == named


async def test_a_line_that_cannot_be_said_is_named_and_stops_nothing(tmp_path):
    scenario = Scenario(name="tea", goals=[{"say": "漢"}, {"say": ORDER}])
    models = Models()
    assert await models.actor(tmp_path).rehearse(scenario) == [UnclearLine("tea", "漢", "")]
    assert ORDER in models.spoken


@pytest.mark.parametrize(
    ("level", "changes"), [(0.2, {}), (0.1, {"pace": 1.2}), (0.1, {"line": {"telephone": True}})]
)
async def test_another_sound_pace_or_line_is_rehearsed_afresh(tmp_path, level, changes):
    await Models().actor(tmp_path).rehearse(SCENARIO)
    models = Models(level=level)
    await models.actor(tmp_path).rehearse(Scenario(**SCENARIO.model_dump() | changes))
    assert models.readings == len(set(phrasing.lines_of(SCENARIO)))


@pytest.mark.parametrize(("rate", "by_telephone"), [(8000, True), (16_000, False)])
async def test_a_protocol_at_8_khz_is_a_telephone_line(tmp_path, rate, by_telephone):
    models = Models()
    await CallRegistry(models.actor(tmp_path), models, tmp_path, Places(1)).rehearse(SCENARIO, rate)
    assert (models.telephoned > models.readings) == by_telephone


async def test_only_the_new_sentence_of_a_line_is_synthesised_and_only_once(tmp_path):
    models = Models()
    actor, line = models.actor(tmp_path), f"{STOCK.wrong} Listen now. {PHONE}"
    await actor.rehearse(SCENARIO)
    models.spoken, models.readings = [], 0
    for _ in range(2):
        audio, text = await say(actor, line, real_time=True)
    assert (text, models.spoken, models.readings) == (line, ["Listen now."], 0)
    assert 0 < np.sum(audio == 0) / 2 < 0.2 * SAMPLE_RATE


async def test_a_call_does_not_wait_for_a_long_rehearsal(tmp_path, monkeypatch):
    monkeypatch.setattr(cascade, "JOIN_REHEARSAL_S", 0.05)
    models = Models()
    models.listening.clear()
    actor = models.actor(tmp_path)
    assert (await say(actor, PHONE, real_time=True))[1] == PHONE
    assert models.readings == 0
    actor.close()


async def test_in_lockstep_a_line_sounds_the_same_whether_or_not_it_was_rehearsed_ahead(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(cascade, "JOIN_REHEARSAL_S", 0)
    ahead, late = (Models(["Tea with sugar."]).actor(tmp_path / name) for name in ("ahead", "late"))
    await ahead.rehearse(SCENARIO)
    np.testing.assert_array_equal((await say(late, ORDER))[0], (await say(ahead, ORDER))[0])


async def test_calls_that_join_together_share_one_rehearsal():
    models = Models()
    actor = CascadeActor(lambda name: models, None)
    await asyncio.gather(*(actor.join(SCENARIO, 0, Sampling(), Work(True)) for _ in range(3)))
    assert sorted(models.spoken) == sorted(set(phrasing.lines_of(SCENARIO)))


async def test_memory_holds_the_takes_that_were_used_last():
    models = Models()
    takes = Takes(None, max_bytes=2 * 4 * WORD_SAMPLES)
    for text in ["One.", "Two.", "One.", "Three.", "One.", "Two."]:
        await takes.first(Line(models, text, 1.0, telephone=False))
    assert models.spoken == ["One.", "Two.", "Three.", "Two."]


@pytest.mark.parametrize(
    "parts",
    [
        ["Thanks. Goodbye."],
        ["Thanks.", "Thanks. Goodbye."],
        ["Thanks.", "See Dr. Lee. He knows.", "a coffee"],
        ["I said Thanks."],
        ["a coffee with milk"],
        ["Thanks. ..."],
    ],
)
def test_a_line_is_cut_at_the_longest_known_texts_and_never_within_a_sentence(parts):
    assert split(" ".join(parts), {"Thanks.", "Thanks. Goodbye.", "a coffee"}) == parts


async def test_each_delivery_has_takes_of_its_own_on_disk(tmp_path):
    readings = []
    for delivery in ("quiet", "loud", "quiet"):
        models = Models()
        await models.actor(tmp_path).rehearse(Scenario(goals=[{"say": ORDER}], delivery=delivery), False)
        readings.append(models.readings)
    assert readings == [1, 1, 0]
