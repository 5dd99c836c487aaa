import json

import pytest

from steerableplex.cli import train
from steerableplex.cli.bench import offline
from steerableplex.core.errors import InputError
from steerableplex.services.classifiers.dialogue_model import Candidate, DialogueModel
from tests.programs import steerableplex

FACTS = {"destination": "Fresno", "seats": "2", "date": "March 3rd"}
TURNS = [
    ("I need a bus.", "Where would you like to go?", "asks", ["destination"]),
    ("Is there one to Fresno?", "So that is 2 seats on March 3rd. Correct?", "confirms", ["seats", "date"]),
    ("Can you book it?", "There is a bus at 9 am.", "offers", []),
    ("That is all.", "Have a good trip.", "goodbye", []),
]


def labelled(tmp_path, turns=TURNS):
    rows = [dict(zip(("caller", "agent", "kind", "slots"), turn, strict=True), facts=FACTS) for turn in turns]
    (tmp_path / "turns.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return tmp_path / "turns.jsonl"


def test_the_recipe_writes_a_model_that_the_reader_loads(tmp_path):
    train.reader(labelled(tmp_path), out=tmp_path / "reader", steps=2)
    facts = [Candidate("fact", "phone number: 555 0134"), Candidate("fact", "pet: a small brown dog")]
    phone, pet = DialogueModel(tmp_path / "reader").read("What is your phone number?", facts).fits
    assert phone.chance > pet.chance
    assert sum(path.stat().st_size for path in (tmp_path / "reader").glob("*.onnx")) < 25_000_000


@pytest.mark.long
def test_the_multilingual_recipe_writes_a_small_model_that_matches_across_languages(tmp_path):
    train.reader(labelled(tmp_path), out=tmp_path / "reader", multilingual=True, steps=3)
    facts = [Candidate("fact", "phone number: 555 0134"), Candidate("fact", "pet: a small brown dog")]
    phone, pet = DialogueModel(tmp_path / "reader").read("¿Cuál es su teléfono?", facts).fits
    assert phone.chance > pet.chance
    assert (tmp_path / "reader/encoder.onnx").stat().st_size < 30_000_000


def test_a_language_that_the_model_is_not_for_is_refused(tmp_path):
    with pytest.raises(InputError, match="--language es: this model is for en"):
        train.reader(labelled(tmp_path), out=tmp_path / "reader", language=["es"])


def test_the_benchmark_counts_right_and_wrong_moves(tmp_path, capsys):
    mislabelled = ("I need a bus.", "How many seats?", "asks", ["date"])
    offline.caller(labelled(tmp_path, [*TURNS, mislabelled]), misses=tmp_path / "misses", as_json=True)
    figures = {
        k: (v["value"], v["count"]) for k, v in json.loads(capsys.readouterr().out).items() if type(v) is dict
    }
    assert figures == {
        "exact_facts": (0.5, 2),
        "no_unasked_fact": (1, 3),
        "right_read_backs_confirmed": (1, 1),
        "wrong_read_backs_corrected": (1, 1),
    }
    assert json.loads((tmp_path / "misses").read_text())["line"] == "My seats is 2."


def test_a_bad_line_is_named(tmp_path):
    path = labelled(tmp_path, [TURNS[0], ("Hi.", "Hi.", "chats", [])])
    run = steerableplex("bench", "caller", path)
    assert run.returncode == 2
    assert run.stderr.startswith(f"{path}:2: not a labelled turn")
