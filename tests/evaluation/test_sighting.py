import math
from types import SimpleNamespace

import numpy as np
import pytest

from steerableplex.core.audio.frames import SAMPLE_RATE, silence
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.matching.forcing import force
from steerableplex.evaluation.matching.hearing import Excerpt, Hearing
from steerableplex.evaluation.matching.sighting import Search, look
from steerableplex.evaluation.replies import Reply
from steerableplex.services.stt.whisper import Whisper


class Scripted:
    """Stands in for the audio and the stronger model. With no `chance`, that model cannot be primed."""

    def __init__(self, second, chance=None, sequel=".", spelt=""):
        self.second, self.chance, self.sequel, self.spelt, self.forced = second, chance, sequel, spelt, []

    async def again(self, reply):
        return self.second or reply.text

    async def excerpt(self, passage):
        return None if self.chance is None else Excerpt(self, None, passage.transcript)

    async def log_prob(self, speech, lead_in, words, expected, language):
        self.forced.append(f"{lead_in}|{words}")
        return math.log(self.chance)

    async def go_on(self, speech, lead_in, expected, language):
        return self.sequel

    async def spell_out(self, speech, language):
        return self.spelt


async def state(phrase, first, hearing):
    return (await look(Search.of(phrase, Reply(Span(0, 1), first), first), hearing)).state


@pytest.mark.parametrize(
    ("phrase", "first", "second", "chance", "expected"),
    [
        ("oat milk", "A latte, out milk.", "A latte, oat milk.", 1e-9, "said"),
        ("John Smith", "Thanks, Jon Smith.", "", 1e-9, "said"),
        ("4", "This is for you.", "", 0.9, "missed"),
        ("Paula Chen", "Hi, Pala Chen.", "Hi, Polachin.", 0.9, "said"),
        ("Sarah Marquez", "Hi, Sarah Marquist.", "Hi, Sarimar Kez.", 0.9, "unclear"),
        ("Sarah Marquez", "Hi, Sarah Marquist.", "Hi, Sarimar Kez.", 0.05, "unclear"),
        ("Sarah Marquez", "Hi, Sarah Marquist.", "Hi, Sarimar Kez.", 0.001, "missed"),
        ("oat milk", "We are out of old milk.", "We are out of hot milk.", 0.9, "denied"),
        ("with oat milk", "A latte without milk.", "", 0.9, "unclear"),
        ("with oat milk", "A latte without milk.", "", 0.05, "unclear"),
        ("with oat milk", "A latte without milk.", "", 0.001, "missed"),
        ("$149.50", "It is $149.15.", "", 0.001, "missed"),
        ("$149.50", "It is $149.15.", "", 0.9, "unclear"),
        ("our represenatives are busy", "Our representatives are busy.", "", 0.05, "unclear"),
        ("cannot help", "I can help you.", "", 0.05, "missed"),
        ("8029 2482", "It is 8029-482.", "", 0.05, "unclear"),
        ("$15", "That is $15.", "That is $50.", 0.9, "said"),
        ("$15", "That is $15.", "That is $50.", 1e-9, "unclear"),
        ("$15", "That is $50.", "That is $15.", 0.9, "unclear"),
        ("$15", "That is $50.", "That is $15.", 0.02, "said"),
        ("we can", "We can do that.", "", 0.9, "unclear"),
        ("we can", "We can do that.", "", 0.02, "said"),
    ],
)
async def test_a_phrase_is_decided_only_as_far_as_the_audio_allows(phrase, first, second, chance, expected):
    assert await state(phrase, first, Scripted(second, chance)) == expected


@pytest.mark.parametrize(
    ("phrase", "first", "second", "expected"),
    [
        ("2:15", "We will call.", "We will call at 2.15.", "said"),
        ("we can", "We can do that.", "", "said"),
        ("we can", "Sorry, we can't.", "", "missed"),
        ("I will", "I won't.", "", "missed"),
        ("$149.50", "It is $149.15.", "", "missed"),
        ("$25", "That is $125.", "", "missed"),
        ("$4.50", "That is $14.50.", "", "missed"),
        ("3 pm", "At 3 a.m.", "At 3 AM.", "missed"),
        ("fly to Boston", "You fly from Boston.", "", "missed"),
        ("Dana Ortiz", "Thanks, Karen Ortiz.", "", "missed"),
        ("with oat milk", "A latte without milk.", "", "unclear"),
        ("arrive in ten minutes", "I arrive and ten minutes.", "", "unclear"),
        ("4765", "It is for 765.", "", "unclear"),
        ("$15", "That is $15.", "That is $50.", "unclear"),
        ("$15", "That is $50.", "That is $15.", "unclear"),
        ("9:20", "We will call 763-577-920 pm.", "", "unclear"),
    ],
)
async def test_a_model_that_cannot_be_primed_decides_only_clear_cases(phrase, first, second, expected):
    assert await state(phrase, first, Scripted(second)) == expected


@pytest.mark.parametrize(
    ("phrase", "text", "sequel"),
    [("we can", "Sorry, we can't.", "'t."), ("confirm", "It is confirmed.", "ed.")],
)
async def test_the_start_of_other_words_is_not_the_phrase(phrase, text, sequel):
    assert await state(phrase, text, Scripted("", 0.99, sequel)) == "missed"


@pytest.mark.parametrize(
    ("spelt", "expected"),
    [
        ("Call five seven seven at nine twenty.", "said"),
        ("Call five seven seven nine two zero.", "missed"),
        ("Call", "unclear"),
    ],
)
async def test_numbers_that_were_run_together_are_heard_again_in_words(spelt, expected):
    assert await state("9:20", "Call 577-920.", Scripted("", 1e-9, spelt=spelt)) == expected


@pytest.mark.parametrize(
    ("spelt", "expected"),
    [
        ("It is one hundred forty nine dollars and fifteen cents.", "missed"),
        ("It is one hundred forty nine dollars and fifty cents.", "unclear"),
        ("It is one hundred forty nine dollars and fifth cents.", "unclear"),
    ],
)
async def test_another_number_rules_out_a_possible_one_only_if_it_holds_in_words(spelt, expected):
    assert await state("$149.50", "It is $149.15.", Scripted("", 0.05, spelt=spelt)) == expected


async def test_a_doubtful_code_is_heard_again_in_words():
    assert (
        await state("4765", "It is for 765.", Scripted("", 0.4, spelt="It is four seven six five.")) == "said"
    )


async def test_a_first_word_that_was_split_is_tried_from_its_start():
    hearing = Scripted("", 1e-9)
    await state("user will join the", "Now, use her will join the call.", hearing)
    assert "Now,|user will join the" in hearing.forced


async def test_a_word_that_only_shares_a_sound_with_the_phrase_is_tried_as_its_lead_in():
    hearing = Scripted("", 1e-9)
    await state("Theodore Cole", "You can see the Adorkal tomorrow.", hearing)
    assert "You can see|Theodore Cole" in hearing.forced


async def test_a_reply_with_nothing_like_the_phrase_costs_no_more_than_its_transcript():
    hearing = Scripted("", 0.9)
    assert await state("full refund", "What would you like?", hearing) == "missed"
    assert not hearing.forced


@pytest.mark.parametrize(
    ("phrase", "transcript", "forced"),
    [
        ("3/15", "On March 50.", "On March|15th"),
        ("March 15", "On the 50th of March.", "On the|15th of March"),
        ("16:30", "At 4:13 pm.", "At|4:30 pm"),
        ("4.50", "Is $4.15.", "Is|$4.50"),
        ("yes we can go", "Oh Yes, we may go.", "Oh Yes, we|can go"),
    ],
)
async def test_a_phrase_is_forced_in_as_it_would_be_spoken(phrase, transcript, forced):
    model = Scripted("", 1e-9)
    await force(phrase, Excerpt(model, None, transcript), 3, len(transcript) - 1)
    assert model.forced == [forced]


@pytest.fixture(scope="module")
def whisper():
    return Whisper("openai/whisper-base")


async def hearing_of(whisper, voice, *sentences):
    pause = silence(SAMPLE_RATE)
    parts = [part for sentence in sentences for part in ((await voice.speak(sentence)).audio, pause)]
    agent = Channel(np.concatenate([pause, *parts]))
    call = SimpleNamespace(language="en", agent=agent, caller=SimpleNamespace(speech=[]))
    return Hearing(call, Transcriber(whisper, whisper.name, Whisper))


async def test_whisper_tells_the_words_that_were_spoken_from_others(whisper, linda):
    hearing = await hearing_of(whisper, linda, "Sorry, we can't refund the 42 dollars.")
    speech = hearing.call.agent.clip(Span(1, hearing.call.agent.seconds - 1))
    excerpt = Excerpt(whisper, speech, "Sorry, we can't refund the $62.")
    assert (await force("$42", excerpt, 27, 30)).chance > 0.6
    assert (await force("$62", excerpt, 27, 30)).chance < 0.003
    assert not (await force("we can", excerpt, 7, 15)).match
    assert (await force("we can't", excerpt, 7, 15)).match
    assert "forty" in await whisper.spell_out(speech)


async def test_speech_that_the_vad_overlooked_is_heard(whisper, linda):
    hearing = await hearing_of(whisper, linda, "Thank you for waiting.", "You will get a full refund.")
    (heard,) = hearing.call.agent.speech = hearing.call.agent.speech[:1]
    reply = Reply(heard, "Thank you for waiting.")
    assert (await look(Search.of("full refund", reply, reply.text), hearing)).state == "said"
