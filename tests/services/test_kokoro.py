import shutil

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from steerableplex.config import Settings
from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.words import words
from steerableplex.runner.loading import by_telephone, load_actor
from steerableplex.services.models.hub import MissingFileError
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.tts.catalogue import KOKORO_VOICES
from steerableplex.services.tts.kokoro import FOLDER_VARIABLE, Kokoro, within_limit
from steerableplex.services.tts.providers import Voices
from tests.voices import folder, kokoro


async def heard(stt, audio, language="en"):
    speech = soxr.resample(by_telephone(np.pad(audio, SAMPLE_RATE // 4)), SAMPLE_RATE, STT_RATE)
    return words(await stt.transcribe(speech, language=language), language)


async def test_a_line_that_is_cut_off_holds_the_words_that_were_played(stt):
    clip = await kokoro("af_heart").speak("Please send the green sofa back tomorrow.")
    cut = clip.word_ends[3]
    assert await heard(stt, clip.audio[:cut]) == words(clip.played(cut)) == ["please", "send", "the", "green"]


async def test_a_slow_line_starts_with_its_first_word(stt):
    assert await heard(stt, (await kokoro("af_heart").speak("Six coffees.", 0.7)).audio) == ["6", "coffees"]


async def test_it_speaks_spanish(stt):
    line = "Quiero una mesa."
    assert await heard(stt, (await kokoro("ef_dora", "es").speak(line)).audio, "es") == words(line, "es")


@pytest.mark.long
async def test_a_line_beyond_the_models_limit_is_said_whole(stt):
    line = "we walked along the river and then we crossed the bridge " * 12 + "before dinner."
    clip = await kokoro("af_heart").speak(line)
    assert list(clip.word_ends) == sorted(clip.word_ends)
    tail = clip.audio[clip.word_ends[-5] :]
    assert await heard(stt, tail) == words("the bridge before dinner")


@given(st.lists(st.sampled_from(["ab " * 30, "c" * 290, ", ", ". ", "d "]), max_size=12).map("".join))
def test_any_run_of_phonemes_is_cut_to_fit_and_loses_no_sound(phonemes):
    pieces = list(within_limit(phonemes.strip()))
    assert all(0 < len(piece) < 510 for piece in pieces)
    assert [*filter(str.isalpha, "".join(pieces))] == [*filter(str.isalpha, phonemes)]


def test_with_default_settings_a_name_or_a_language_picks_the_voice(kokoro_voices):
    kokoro("af_heart")
    actor, casts = (
        load_actor(Settings()),
        [{}, {"voice": "bm_george"}, {"language": "fr"}, {"language": "it"}],
    )
    assert [actor.models(Scenario(goals=["Hi"], **cast))["tts"] for cast in casts] == [
        *("piper en_US-john-medium", "kokoro bm_george", "kokoro ff_siwis", "kokoro if_sara")
    ]
    assert actor.voices == ("john", "linda", *KOKORO_VOICES)


@pytest.mark.parametrize(
    ("default", "voice", "language", "chosen"),
    [
        ("linda", None, "es", "ef_dora"),
        ("em_alex", None, "es", "em_alex"),
        (None, "jf_alpha", "en", "jf_alpha"),
    ],
)
def test_a_voice_is_chosen_only_for_a_language_that_it_speaks(default, voice, language, chosen):
    assert Voices("piper", default).choose(voice, language) == chosen


@pytest.mark.parametrize(
    ("voice", "language", "way_out"),
    [("john", "es", "voice: ef_dora"), ("jf_alpha", "ja", "--tts-url"), (None, "de", '"de_"')],
)
def test_a_voice_that_would_mangle_the_language_is_refused(voice, language, way_out):
    with pytest.raises(InputError, match=way_out):
        Voices("piper").choose(voice, language)


def test_a_hub_without_the_voices_is_named_with_the_way_out(monkeypatch):
    def lacking(source, filename):
        raise MissingFileError(f"{source}: the repository has no {filename}.")

    monkeypatch.setattr("steerableplex.services.tts.kokoro.fetch", lacking)
    with pytest.raises(InputError, match=f"^The hub did not give voices/af_heart.bin.*{FOLDER_VARIABLE}"):
        Voices("piper").fetch("af_heart")
    assert Voices("piper").offered() == ("john", "linda")


def test_a_folder_is_checked(tmp_path, monkeypatch):
    (tmp_path / "voices").mkdir()
    shutil.copy(f"{folder()}/bf_emma.bin", tmp_path / "voices")
    (tmp_path / "am_adam.bin").write_text("<html>Not found</html>")
    assert Voices(f"kokoro:{tmp_path}").load("bf_emma").name == "kokoro bf_emma"
    with pytest.raises(InputError, match=r"has no af_sky\.bin"):
        Kokoro("af_sky", str(tmp_path))
    with pytest.raises(InputError, match="is no voice of Kokoro's"):
        Kokoro("am_adam", str(tmp_path))
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "gone"))
    with pytest.raises(InputError, match="which is no folder"):
        Kokoro("bf_emma")
