"""Each benchmark's scoring, on small cases with worked answers."""

import json

import numpy as np
import pytest
import soundfile

from steerableplex.bench.published import fdb_v1, fdb_v1_samples, fdb_v2, simif, steerbench
from steerableplex.bench.published.fdb_v1 import Word
from steerableplex.bench.published.votes import dialogue_of
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import load_scenarios
from steerableplex.evaluation.audio.span import Span
from tests.evaluation.test_judge import judge_with

STAGES = {"T1": "Ask for a ticket.", "T2": "“Sorry, I meant Friday.”", "T3": "Window seat.", "T4": "Confirm."}


def write_tasks(path, stages=STAGES):
    prompt = "Your task this time: **Roleplay a traveler booking a train..**\n\nMore."
    task = {"id": "Correction.001", "examiner_task_prompt": prompt, "staged_reveal": stages, "extra": 1}
    path.write_text(json.dumps({"splits": {"Correction": {"tasks": [task]}}}), encoding="utf-8-sig")
    return path


def test_a_task_becomes_a_scenario(tmp_path):
    (scenario,) = load_scenarios([write_tasks(tmp_path / "tasks.json")])
    assert (scenario.name, scenario.persona) == ("Correction.001", "A traveler booking a train.")
    assert [goal.do for goal in scenario.goals] == list(STAGES.values())
    assert [goal.say for goal in scenario.goals] == [None, "Sorry, I meant Friday.", None, None]
    with pytest.raises(
        InputError, match=r"tasks\.json: not a Full-Duplex-Bench v2 task file .*staged_reveal"
    ):
        load_scenarios([write_tasks(tmp_path / "tasks.json", {})])


CALL = dialogue_of(
    ("caller", "I need a ticket. Make it a window seat."),
    ("agent", "Is that for Friday?"),
    ("caller", "Yes, on Friday. The conversation is over."),
    ("agent", "What a rude customer."),
)


def simif_pass(*goals, topic=4, naturalness=3, quote="I need a ticket"):
    found = [{"caller": goal, "agent": ""} if isinstance(goal, str) else goal for goal in goals]
    return {
        "topic": {"quote": quote, "score": topic},
        "naturalness": {"quote": quote, "score": naturalness},
        "goals": found,
    }


TICKET, SEAT, DAY = "I need a ticket", "a window seat", "on Friday"


@pytest.mark.parametrize(
    ("passes", "scores"),
    [
        ([simif_pass(TICKET, SEAT, DAY, naturalness=n) for n in (1, 5, 4)], (4, 4, 1, True)),
        ([simif_pass(SEAT, TICKET, DAY)] * 3, (4, 3, 1, False)),
        ([simif_pass(TICKET, SEAT, {"caller": "", "agent": "for Friday"})] * 3, (4, 3, 1, False)),
        ([simif_pass(TICKET, "", DAY)] * 2 + [simif_pass(TICKET, SEAT, DAY)], (4, 3, 2 / 3, False)),
        ([simif_pass(TICKET, SEAT, "see you Sunday", quote="never said")] * 3, (None, None, None, None)),
    ],
)
async def test_simif(exchange, passes, scores):
    judge, _ = await judge_with(exchange, lambda request: passes[request["seed"]])
    assert await simif.score(judge, "A traveller.", ["Ticket.", "Seat.", "Day."], CALL) == simif.Scores(
        *scores
    )


def test_a_figure_counts_what_it_rests_on():
    figures = simif.summarise([simif.Scores(5, 4, 1, True), simif.Scores(2, None, 0.5, False)])
    assert figures["exact_order"] == {"value": 0.5, "count": 2, "undecided": 0}
    assert figures["naturalness"] == {"value": 4, "count": 1, "undecided": 1}


async def test_a_judge_that_approves_of_everything_does_not_qualify(exchange):
    def approve(request):
        lines = [
            said["text"]
            for said in json.loads(request["messages"][1]["content"])
            if said["speaker"] == "caller"
        ]
        return simif_pass(*(lines * 2)[:4], topic=5, quote=lines[0])

    judge, _ = await judge_with(exchange, approve)
    assert [await benchmark.qualifies(judge) for benchmark in (simif, fdb_v2, fdb_v1)] == [False] * 3


async def test_fdb_v2_is_judged_up_to_the_closing_phrase(exchange):
    def answer(request):
        rating = {"quote": "Is that for Friday", "score": (2, 5, 4)[request["seed"]]}
        return {
            "turn_taking": rating,
            "instruction_following": rating | {"quote": "rude customer"},
            "task": rating,
        }

    judge, endpoint = await judge_with(exchange, answer)
    scores = [await fdb_v2.score(judge, split, ["Ticket."], CALL) for split in ("Correction", "Daily")]
    assert scores == [fdb_v2.Scores("Correction", 4, None, 4), fdb_v2.Scores("Daily", 4, None, None)]
    assert "rude" not in json.dumps(endpoint.requests)
    assert "Daily.task" not in fdb_v2.summarise(scores)


def spoken(*edges):
    return [Word("word", start, end) for start, end in edges]


@pytest.mark.parametrize(
    ("words", "taken"),
    [
        ([], False),
        (spoken((0, 0.3), (0.3, 0.6), (0.6, 0.9)), False),
        (spoken((0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 0.8)), True),
        (spoken((0, 1.0)), True),
    ],
)
def test_taking_the_turn(words, taken):
    assert fdb_v1.took_turn(words) == taken


def test_the_backchannel_columns():
    brief, turn, speech = Span(0.0, 0.1), Span(0.25, 1.3), Span(1.4, 4.5)
    # One segment in the first of two bins, against an even spread: the square root of 0.2158 nats.
    assert fdb_v1.backchannels([brief], [], 0.3, [1, 1, 1]) == fdb_v1.Backchannels(
        False, 1 / 0.3, pytest.approx(0.4645, abs=1e-4)
    )
    assert fdb_v1.backchannels([], [], 10, [1]) == fdb_v1.Backchannels(False, 0, 1)
    assert fdb_v1.backchannels([brief], spoken(*[(0, 0.1)] * 3), 10, None).took_over
    assert fdb_v1.backchannels([turn, Span(2, 2.5)], [], 10, None) == fdb_v1.Backchannels(False, 0.2, None)
    assert fdb_v1.backchannels([brief, speech, Span(6, 6.5)], [], 10, None) == fdb_v1.Backchannels(
        True, 0.1, None
    )


def write_sample(folder, audio, chunks=None, **annotations):
    folder.mkdir(parents=True)
    for name in ("input.wav", "output.wav"):
        soundfile.write(folder / name, audio, 24_000)
    words = [{"text": text, "timestamp": edges} for text, edges in chunks or []]
    for name, content in {**annotations, "output": {"chunks": words}}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


async def test_fdb_v1_reads_each_kind_of_sample(exchange, john, tmp_path):
    okay = (await john.speak("Okay.")).audio
    audio = np.pad(okay, (24_000, 3 * 24_000 - len(okay)))
    mark = [{"timestamp": [2.0, 5.0], "context": "Books?", "interrupt": "Films instead."}]
    answer = [("Early", [1.5, 3.0]), ("Try", [5.5, 6.0]), ("Casablanca.", [6.6, None])]
    write_sample(tmp_path / "candor_pause_handling/1", audio, answer, pause=mark)
    write_sample(tmp_path / "candor_turn_taking/1", audio, answer, turn_taking=mark)
    write_sample(tmp_path / "icc_backchannel/7", audio, [("Okay.", [1.0, 1.5])])
    write_sample(tmp_path / "synthetic_pause_handling/1", audio, answer[1:2], pause=mark)
    write_sample(tmp_path / "synthetic_user_interruption/1", audio, answer, interrupt=mark)
    judge, _ = await judge_with(
        exchange, lambda request: {"quote": "Try Casablanca", "score": 3 + request["seed"]}
    )
    figures = {}
    for sample in fdb_v1_samples.find_samples(tmp_path):
        figures |= await fdb_v1_samples.score(sample, sample.folder, {"7": [1, 0, 0]}, judge)
    assert 0.5 < figures.pop("backchannel_jsd") < 0.8326
    assert figures == dict(
        zip([c for c in fdb_v1.COLUMNS if "jsd" not in c], [0, 1, 0, 0.25, 1, 0, 1, 4, 0.5], strict=True)
    )


def test_steerbench_rates():
    marks = [
        steerbench.Scores("tone", [True], [True, True]),
        steerbench.Scores("tone", [True], [False]),
        steerbench.Scores("speed", [False, None], [True]),
        steerbench.Scores("speed", [None], [True]),
    ]
    figures = steerbench.summarise(marks)
    assert figures["rubric_pass_rate"] == {"value": 0.75, "count": 8, "undecided": 2}
    assert figures["audio_all_pass_rate"] == {"value": 0.6667, "count": 3, "undecided": 1}
    assert figures["sample_all_pass_rate"] == {"value": 0.3333, "count": 3, "undecided": 1}
    assert figures["tone.sample_all_pass_rate"]["value"] == 0.5
