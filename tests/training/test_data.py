"""`train prepare` and `train synthesize`, on real speech, the real Mimi and a scripted LLM."""

import asyncio
import json
import os
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from steerableplex.actor.duplex.clips import Clips
from steerableplex.cli import train
from steerableplex.cli.options import LlmFlags
from steerableplex.core.errors import InputError, ModelError
from steerableplex.core.speech import Utterance
from steerableplex.core.text.words import word_error_rate
from steerableplex.evaluation.audio.span import Span
from steerableplex.training.data.activity import excerpt
from steerableplex.training.data.annotation import instruction_slot, merged
from steerableplex.training.data.arrangement import VoicedTurn, arrange, with_backchannels
from steerableplex.training.data.corpus import DialogueJob, fill, require_no_strays, split_of
from steerableplex.training.data.dialogue import Dialogue
from steerableplex.training.data.fisher import read_stereo, read_transcript
from steerableplex.training.data.preparation import find_recordings
from steerableplex.training.data.track_builder import Take
from steerableplex.training.recipe import Recordings, Timing
from steerableplex.training.rl.judging import RewardJudge
from steerableplex.training.rl.rewards import transcribe
from tests.endpoint import ScriptedEndpoint
from tests.training.made_up import dialogue, turn, write_recipe

QUESTION, ANSWER = "What do you usually cook at the weekend?", "I mostly make soup and fresh bread."


def stored(corpus):
    return {
        path.name.rsplit("-", 1)[0]: Dialogue.read(path) for path in sorted(corpus.glob("*/*.safetensors"))
    }


async def test_recordings_become_timed_turns_with_instructions(
    model, tmp_path, john, linda, exchange, caplog, capsys
):
    question, answer = await linda.speak(QUESTION), await john.speak(ANSWER)
    stereo = np.zeros((6 * 24_000, 2), np.float32)
    stereo[4800:, 0][: len(question.audio)], stereo[76_800:, 1][: len(answer.audio)] = (
        question.audio,
        answer.audio,
    )
    (audio := tmp_path / "audio").mkdir()
    soundfile.write(
        audio / "fe_03_00001.sph", soxr.resample(stereo, 24_000, 8000), 8000, "ULAW", format="NIST"
    )
    soundfile.write(audio / "mine.wav", stereo, 24_000)
    soundfile.write(audio / "mono.wav", stereo[:, 0], 24_000)
    (audio / "broken.flac").write_text("not audio")
    transcript = f"# fe_03_00001.sph\n\n0.00 2.90 A: [noise] {QUESTION}\n\n3.00 5.80 B: (( {ANSWER} ))\n"
    (audio / "fe_03_00001.txt").write_text(transcript)
    endpoint = await ScriptedEndpoint(lambda request: {"instruction": "Say what you cook."}).serve(exchange)
    part = {"corpus": "corpus", "audio": ["audio"], "transcripts": ["audio"]}
    recipe, llm = write_recipe(tmp_path, model, prepare=[part]), LlmFlags(endpoint.endpoint.url, "scripted")

    assert await asyncio.to_thread(train.prepare, recipe, llm=llm) == 0
    assert "Skipped audio/mono.wav: it needs two different channels" in caplog.text
    assert "Skipped audio/broken.flac" in caplog.text
    dialogues = stored(tmp_path / "corpus")
    assert len(dialogues) == len(endpoint.requests) == 2
    for each in dialogues.values():
        first, second = each.notes.turns
        assert word_error_rate(first.text, QUESTION) + word_error_rate(second.text, ANSWER) < 0.3
        assert (first.instruction, second.instruction, second.channel) == (None, "Say what you cook.", 1)
        assert first.start_s <= second.instructed_s <= first.end_s
        assert each.codes.shape == (2, 75, 8)
    heard = [start_s for _, start_s in dialogues["audio-fe_03_00001-sph"].notes.turns[1].words]
    assert heard == pytest.approx([3.2 + end / 24_000 for end in (0, *answer.word_ends[:-1])], abs=0.2)

    await asyncio.to_thread(train.prepare, recipe, llm=llm)
    assert "0 dialogues made, 2 kept, 2 skipped" in capsys.readouterr().out
    assert len(endpoint.requests) == 2


async def test_scenarios_become_stereo_dialogues_whose_codes_say_their_words(
    model, tmp_path, exchange, mimi, stt
):
    lines = [
        ("agent", "Good morning, how can I help you with your booking today?", 0),
        ("caller", "I need a room for Friday.", 1),
        ("agent", "Of course.", 0),
        ("caller", "Bye now.", 2),
    ]
    script = [dict(zip(("speaker", "text", "goal"), line, strict=True)) for line in lines]
    answers = iter([{"lines": script[::-1]}, "not JSON", {"lines": script}])
    endpoint = await ScriptedEndpoint(lambda request: next(answers)).serve(exchange)
    (tmp_path / "hotel.yaml").write_text(
        "persona: A guest.\ngoals:\n  - Book a room.\n  - say: Thank you, goodbye.\n"
    )
    timing = {
        "caller_backchannels": 1,
        "caller_overlaps": 1,
        "late_instructions": 0,
        "instruction_lead_seconds": [1, 2],
    }
    part = {"corpus": "corpus", "scenarios": ["hotel.yaml"], "dialogues_each": 1, "timing": timing}
    recipe = write_recipe(
        tmp_path, model, synthesize=[part | {"caller_voices": ["john"], "agent_voices": ["linda"]}]
    )
    with pytest.raises(InputError, match="An LLM writes the dialogues"):
        await asyncio.to_thread(train.synthesize, recipe)
    assert (
        await asyncio.to_thread(train.synthesize, recipe, llm=LlmFlags(endpoint.endpoint.url, "scripted"))
        == 0
    )

    (made,) = stored(tmp_path / "corpus").values()
    greeting, murmur, first, _, last = made.notes.turns
    assert [first.instruction, last.instruction] == ["Book a room.", 'Say: "Thank you, goodbye."']
    assert greeting.start_s < murmur.start_s < murmur.end_s < first.start_s < greeting.end_s
    assert last.text == "Thank you, goodbye."
    decoded = Clips(mimi).decode(made.codes[0])
    assert (
        word_error_rate(await stt.transcribe(excerpt(decoded, Span(first.start_s, first.end_s))), first.text)
        < 0.35
    )
    (sound,) = (tmp_path / "corpus").glob("*/*.flac")
    assert soundfile.read(sound)[0].shape == (made.codes.shape[1] * 1920, 2)

    # Words that began before an instruction never count toward it.
    said = await transcribe(decoded, made.notes.speech[0], first.end_s + 0.1, stt)
    assert (
        word_error_rate(" ".join(each.text for each in said if each.start_s > first.end_s), last.text) < 0.35
    )


async def test_a_dialogue_is_made_again_when_its_source_changes_and_is_never_on_both_sides(tmp_path):
    def job(split, origin):
        async def make(path):
            made = dialogue()
            return Dialogue(made.notes.model_copy(update={"origin": origin}), made.codes, made.voices)

        return [DialogueJob("../a call", split, origin, make)]

    made = [
        (await fill(tmp_path, job(*how)))["made"]
        for how in (("train", "a"), ("held-out", "a"), ("held-out", "b"))
    ]
    (path,) = tmp_path.glob("*/*")
    assert (made, path.parent.name) == ([1, 0, 1], "held-out")
    path.write_bytes(path.read_bytes()[:100])
    assert (await fill(tmp_path, job("held-out", "b")))["made"] == 1
    assert sum(split_of(f"task {number}", 0.1) == "held-out" for number in range(2000)) == pytest.approx(
        200, abs=40
    )


async def test_a_models_failure_skips_one_source_and_three_in_a_row_stop(tmp_path):
    async def make(path):
        if path.name.startswith("bad"):
            raise ModelError("The LLM refused.")
        return dialogue()

    jobs = [
        DialogueJob(name, "train", "", make) for name in ("bad 1", "bad 2", "good", "bad 3", "bad 4", "bad 5")
    ]
    assert (await fill(tmp_path, jobs[:5]))["skipped"] == 4
    with pytest.raises(ModelError, match="refused"):
        await fill(tmp_path, jobs)
    with pytest.raises(InputError, match="1 dialogues whose sources the recipe no longer names"):
        require_no_strays(tmp_path, jobs[:2])


def test_a_recording_gets_its_own_transcript_or_an_error(tmp_path):
    for name in ("a/call.wav", "a/call.txt", "b/call.wav", "b/call.txt", "c/call.wav", "d/other.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def find(audio, transcripts):
        places = {
            "audio": [tmp_path / name for name in audio],
            "transcripts": [tmp_path / n for n in transcripts],
        }
        return find_recordings(Recordings(corpus=tmp_path, **places))

    assert all(each.transcript.parent == each.audio.parent for each in find("ab", "ab").values())
    with pytest.raises(InputError, match="could be the transcript of"):
        find("c", "ab")
    with pytest.raises(InputError, match=r"No transcript has the name of a recording, such as call\.txt"):
        find("c", "d")


def test_a_transcript_loses_its_marks_and_a_bad_line_is_named(tmp_path):
    path = tmp_path / "fe.txt"
    path.write_bytes(
        "# note\r\n2 3 B: [laughter]\r\n0.5 1.5 A: on (( t._v. )) [[skip]] th- there\r\n".encode("utf-8-sig")
    )
    assert read_transcript(path) == [(0, Span(0.5, 1.5), "on t. v. th- there")]
    path.write_text("0 1 A: hi\nhello\n")
    with pytest.raises(InputError, match=r"fe\.txt:2: expected a line"):
        read_transcript(path)


def test_shortened_sphere_goes_through_sph2pipe(tmp_path, monkeypatch):
    (path := tmp_path / "fe.sph").write_bytes(
        b"NIST_1A\n   1024\nsample_coding -s27 ulaw,embedded-shorten-v2.00\n"
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ModelError, match="Put LDC's sph2pipe"):
        read_stereo(path)
    soundfile.write(tmp_path / "fe.wav", np.tile([0.1, 0.2], (8000, 1)), 8000)
    (tmp_path / "sph2pipe").write_text(f'#!/bin/sh\n[ "$*" = "-p -f wav {path}" ] && cat {tmp_path}/fe.wav\n')
    (tmp_path / "sph2pipe").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    assert read_stereo(path)[:, 12_000] == pytest.approx([0.1, 0.2], abs=0.01)


def test_a_backchannel_neither_ends_a_turn_nor_gets_an_instruction():
    turns = merged(
        [
            turn(0, 0, 2, "one two three"),
            turn(1, 1.9, 2.2, "yeah"),
            turn(0, 2.4, 4, "four five six"),
            turn(1, 4.5, 6, "a b c"),
        ]
    )
    assert [each.text for each in turns] == ["one two three four five six", "yeah", "a b c"]
    assert [instruction_slot(turns, index) for index in range(3)] == [None, None, Span(0, 4)]


def take(seconds):
    return Take(np.zeros(round(seconds * 24_000), np.float32), [("word", 0.0)], [], False)


parts = st.builds(
    lambda channel, lengths, instructed, interrupt: VoicedTurn(
        channel, [take(n / 10) for n in lengths], "Do." if instructed and not channel else None, interrupt
    ),
    st.integers(0, 1),
    st.lists(st.integers(2, 40), min_size=1, max_size=3),
    st.booleans(),
    st.none() | st.floats(0, 5),
)


@given(st.lists(parts, min_size=1, max_size=10), st.integers(0, 1000), st.sampled_from([0, 0.5, 1]))
def test_no_speaker_talks_over_itself_and_each_instruction_precedes_its_turn(script, seed, share):
    random = np.random.default_rng(seed)
    timing = Timing(
        caller_overlaps=share, agent_overlaps=share, late_instructions=share / 2, overlap_seconds=(0, 5)
    )
    arranged = arrange(script, timing, random)
    turns = with_backchannels(arranged, [[take(0.3)]] * 2, timing, random)
    for channel in (0, 1):
        takes = [at for each in turns if each.channel == channel for at in each.takes]
        assert all(a * 0.08 + first.seconds <= b * 0.08 for (a, first), (b, _) in pairwise(takes))
    free_s = 0
    for each in (each for each in arranged if each.channel == 0):
        assert not each.instruction or free_s <= each.instructed_s < each.start_s - 0.079
        free_s = each.end_s


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ({"reasoning": "", "quote": "a latte", "completion": "full"}, 1),
        ({"reasoning": "", "quote": "a latte", "completion": "partial"}, 0.5),
        ({"reasoning": "", "quote": "", "completion": "none"}, 0),
        ({"reasoning": "", "quote": "a large latte", "completion": "full"}, None),
        ("full", None),
    ],
)
async def test_the_judges_goal_score(exchange, answer, score):
    endpoint = await ScriptedEndpoint(lambda request: answer).serve(exchange)
    judge, before = (
        RewardJudge(endpoint.chat()),
        [Utterance(speaker="agent", text="Yes?", start_s=-2, end_s=-1)],
    )
    assert await judge.goal("Order a latte.", before, "I'd like a latte.") == score
    assert (await judge.goal("Order a latte.", before, ""), await judge.naturalness(before, before)) == (0, 0)
    (request,) = endpoint.requests
    assert json.loads(request["messages"][1]["content"])["caller_said"] == "I'd like a latte."
    await judge.close()
