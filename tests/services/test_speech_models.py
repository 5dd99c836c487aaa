import numpy as np
import pytest
import soxr
from scipy import signal

from steerableplex.core.audio.filters import Filter
from steerableplex.core.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, silence
from steerableplex.core.errors import InputError, WordingError
from steerableplex.core.text.words import contains, likeness
from steerableplex.core.work import Work
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.stt.streaming import StreamingSTT
from steerableplex.services.tts.piper import Piper
from steerableplex.services.tts.pronounce import pronounce
from steerableplex.services.vad import silero
from steerableplex.services.vad.detector import Vad, VadStream, voiced_windows
from tests.agents import LONG


async def listen(stt, audio, real_time=False):
    work = Work(real_time=real_time)
    listener, news = StreamingSTT(stt, Vad(), work, "agent"), []
    for start in range(0, len(audio) - FRAME_SAMPLES, FRAME_SAMPLES):
        news += listener.step(audio[start : start + FRAME_SAMPLES])
        await work.settle()
    return news + await listener.finish()


async def test_utterances_get_partials_a_final_and_their_true_times(stt, linda):
    first = (await linda.speak("Good morning, and thank you very much for calling our shop today.")).audio
    second = (await linda.speak("What would you like?")).audio
    news = await listen(stt, np.concatenate([silence(24_000), first, silence(36_000), second]))
    finals = [said for said in news if said.final]
    assert contains(finals[0].text, "thank you very much for calling our shop today")
    assert contains(finals[1].text, "what would you like")
    assert finals[0].start_s == pytest.approx(1.0, abs=0.02)
    assert finals[0].end_s == pytest.approx(1 + len(first) / SAMPLE_RATE, abs=0.08)
    assert finals[1].start_s == pytest.approx(2.5 + len(first) / SAMPLE_RATE, abs=0.02)
    partials = [said.text for said in news if not said.final and said.start_s == finals[0].start_s]
    assert partials[0] == ""
    assert contains(partials[1], "good morning")
    assert len(partials[1]) < len(finals[0].text)


@pytest.mark.parametrize(("real_time", "is_read_once"), [(True, True), (False, False)])
async def test_a_crowded_stt_gets_no_partials_in_real_time(stt, linda, real_time, is_read_once):
    clips = []

    class Crowded:
        name, is_crowded = stt.name, True

        async def transcribe(self, speech, expected, language):
            clips.append(speech)
            return await stt.transcribe(speech, expected, language)

    speech = (await linda.speak("Good morning and thank you very much for calling our shop today.")).audio
    *_, final = await listen(Crowded(), np.concatenate([speech, silence(24_000)]), real_time)
    assert contains(final.text, "calling our shop today")
    assert (len(clips) == 1) == is_read_once


async def test_speech_that_never_pauses_is_cut_and_nothing_is_lost(stt, linda):
    audio = np.tile((await linda.speak(LONG)).audio, 2)
    finals = [said for said in await listen(stt, audio) if said.final]
    assert len(finals) >= 2
    assert max(said.end_s - said.start_s for said in finals) <= 14.1
    assert likeness(" ".join(said.text for said in finals), f"{LONG} {LONG}").score > 0.93


async def test_a_low_voice_is_heard_whole_without_its_bass(stt, john):
    speech = (await john.speak("Certainly. I have a large hot chocolate.")).audio
    band = signal.ellip(6, 0.5, 60, (300, 3400), "bandpass", output="sos", fs=SAMPLE_RATE)
    thin = Filter(band)(np.concatenate([silence(3 * SAMPLE_RATE), speech, silence(SAMPLE_RATE)]))
    (final,) = [said for said in await listen(stt, thin) if said.final]
    assert (final.start_s, final.end_s) == pytest.approx((3, 3 + len(speech) / SAMPLE_RATE), abs=0.12)


async def voices(*speakers):
    clips = [(await voice.speak("Yes, hello. Is that the station?")).audio for voice in speakers]
    clips = [soxr.resample(clip, SAMPLE_RATE, STT_RATE) for clip in clips]
    return np.array([np.pad(clip, (3000, 5 * STT_RATE))[: 125 * 512] for clip in clips])


async def test_silero_across_streams_gives_what_the_published_graph_does(john, linda):
    streams = await voices(john, linda)
    padded, states, chances = np.pad(streams, ((0, 0), (64, 0))), np.zeros((2, 2, 128), np.float32), []
    for start in range(0, streams.shape[1], 512):
        more, states = silero.across_streams(padded[:, start : start + 576], states)
        chances.append(more)
    fresh = np.zeros((2, 128), np.float32)
    published = np.array([silero.along_stream(silero.windows_of(stream), fresh)[0] for stream in streams]).T
    assert published.min() < 0.05 < 0.95 < published.max()
    np.testing.assert_allclose(chances, published, atol=1e-3)


async def test_a_stream_gets_the_same_verdicts_on_the_same_frames_among_others(john, linda):
    ours, *others = await voices(john, linda, linda)

    def verdicts(others):
        vad = Vad()
        streams, heard = [VadStream(vad) for _ in range(1 + len(others))], []
        for number, frame in enumerate([*ours.reshape(-1, 320), silence(320)]):
            heard.append(streams[0](frame))
            for late, other in enumerate(others, 1):
                if late <= number < 100 * late:
                    streams[late](other.reshape(-1, 320)[number - late])
        return heard

    alone = verdicts([])
    assert verdicts(others) == alone
    assert [verdict for verdict in alone if verdict is not None] == voiced_windows(ours)
    assert {True, False} < set(alone)


async def test_silence_and_noise_never_reach_the_recogniser():
    noise = np.random.default_rng(0).normal(0, 0.05, 3 * SAMPLE_RATE).astype(np.float32)
    assert await listen(None, np.concatenate([silence(SAMPLE_RATE), noise])) == []


async def test_a_clip_counts_only_the_words_that_can_be_heard(stt, john):
    clip = await john.speak("Please bring seven green apples to the station tomorrow.")
    cut = clip.word_ends[4] + 200
    assert clip.played(cut) == "Please bring seven green apples"
    heard = await stt.transcribe(soxr.resample(clip.audio[:cut], SAMPLE_RATE, STT_RATE))
    assert contains(heard, "seven green apples")
    assert not contains(heard, "station")


async def test_no_pause_within_a_line_could_pass_for_its_end(john):
    clip = await john.speak("Sorry, could you make that a small one? That's all, goodbye.")
    assert np.diff(np.flatnonzero(np.abs(clip.audio) > 0.01)).max() <= 0.2 * SAMPLE_RATE
    assert clip.word_ends == sorted(clip.word_ends)
    assert clip.played(len(clip.audio)).endswith("goodbye.")


async def test_a_line_that_would_take_minutes_is_refused(john):
    with pytest.raises(WordingError, match="over a minute"):
        await john.speak("漢字" * 400)


async def test_pace_changes_the_length(john):
    slow, quick = [len((await john.speak("I would like a coffee.", pace)).audio) for pace in (0.7, 1.5)]
    assert slow > 1.4 * quick


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("PIN 0123.", "PIN zero one two three."),
        ("555 0163", "five five five, zero one six three"),
        ("$4.50 at 4:05", "4 dollars 50 at 4 oh 5"),
        ("2024 or 10000", "2024 or 10000"),
        ("[[h@]]", "h at "),
    ],
)
def test_numbers_are_read_as_on_the_phone(written, spoken):
    assert " ".join(pronounce(written.split())) == spoken


def test_an_unknown_voice_is_refused_with_the_choices():
    with pytest.raises(InputError, match="john, linda"):
        Piper("jhon")
