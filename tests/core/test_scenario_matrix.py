import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerableplex import InputError, Scenario
from steerableplex.core.scenario.files import load_checks, load_scenarios, parse_scenarios
from steerableplex.core.scenario.keys import value_of, with_keys
from steerableplex.core.scenario.matrix import expanded

GOALS = [{"say": "A tea, please.", "interrupt_after": 1}, {"say": "Bye now.", "provoke": [{"pause": 1}]}]


@pytest.fixture
def load(tmp_path):
    def load(text, goal="Hi.", **variables):
        (path := tmp_path / "order.yaml").write_text(f"goals:\n  - say: {goal}\n{text}")
        return load_scenarios([path], variables)

    return load


def test_each_combination_is_a_scenario_with_a_name_of_its_values(load):
    every = load("line: {noise: car}\nmatrix:\n  delivery: [none, slow]\n  line.snr_db: [20, -5.0]")
    assert [(each.name, each.delivery, each.line.snr_db) for each in every] == [
        ("order,delivery=none,snr_db=20", None, 20),
        ("order,delivery=none,snr_db=-5", None, -5),
        ("order,delivery=slow,snr_db=20", "slow", 20),
        ("order,delivery=slow,snr_db=-5", "slow", -5),
    ]
    assert (every[3].variant.of, every[3].variant.values) == ("order", {"delivery": "slow", "snr_db": "-5"})
    assert expanded(every) == every
    assert not any("max_seconds" in each.model_fields_set for each in every)


def test_python_a_file_and_a_client_give_the_same_variants(load, tmp_path):
    text = "name: order\nmatrix:\n  telephone: [yes, no]\n  snr_db: [~, 10]\n  facts.allergy: [none, nuts]"
    matrix = {"telephone": (True, False), "snr_db": [None, 10], "facts.allergy": ["none", "nuts"]}
    from_file = load(text)
    assert from_file[0].facts == {"allergy": "none"}
    assert from_file == expanded([Scenario(name="order", goals=[{"say": "Hi."}], matrix=matrix)])
    assert from_file == expanded([Scenario.load(tmp_path / "order.yaml")])
    assert from_file == parse_scenarios(f"goals: [say: Hi.]\n{text}")


def test_no_level_means_no_noise(load):
    clean, noisy = load("line: {noise: car}\nmatrix: {snr_db: [none, 10]}")
    assert (clean.line.degrades, noisy.line.noise) == (False, "car")


def test_a_new_value_changes_no_other_variant():
    few, more = (expanded([Scenario(goals=GOALS, matrix={"pace": paces})]) for paces in ([1, 2], [0.5, 1, 2]))
    assert [(each.name, each.digest) for each in few] == [(each.name, each.digest) for each in more[1:]]


def test_a_variable_varies_lines_and_checks_together_and_a_given_one_narrows_it(load, tmp_path):
    text = "expect:\n  - says: ${SIZE}\nmatrix:\n  ${SIZE}: [small, large]\n  pace: [1.5]"
    assert [(each.name, each.goals[0].say, each.expect[0].says) for each in load(text, "A ${SIZE} one.")] == [
        ("order,SIZE=small,pace=1.5", "A small one.", "small"),
        ("order,SIZE=large,pace=1.5", "A large one.", "large"),
    ]
    assert [checks.expect[0].says for checks in load_checks([tmp_path / "order.yaml"])] == ["small", "large"]
    assert [each.name for each in load(text, SIZE="large")] == ["order,SIZE=large,pace=1.5"]


def test_a_file_in_a_matrix_lies_beside_the_scenario_and_goes_by_its_name(load, tmp_path):
    (tmp_path / "cafe.wav").touch()
    every = load("line: {snr_db: 10}\nmatrix:\n  noise: [none, car, cafe.wav]")
    assert [each.line.noise for each in every] == [None, "car", str(tmp_path / "cafe.wav")]
    assert every[2].name == "order,noise=cafe.wav"


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ("snr: [1]", r':5: .*"snr" is no key .* Did you mean "snr_db"'),
        ("expect: [a]", ':5: .*"expect" is no key'),
        ("snr_db:\n    - 10\n    - 99", ':7: .*"snr_db": input should be less'),
        ("delivery: [slow, fast]", ':5: .*"delivery": input should be'),
        ("noise: [car]", ':5: .*"noise" needs "snr_db"'),
        ("noise: [cafe.wav]", ":5: no such file"),
        ("snr_db:\n    - 10\n    - 10.0", ':7: .*"snr_db" has "10" twice'),
        ("snr_db: [1]\n  line.snr_db: [2]", ":6: .* is given twice"),
        ("voice: []", ':5: "voice" is empty'),
        ("line:\n    snr_db: [1]", ':5: .*"line.snr_db: '),
        ("pause: [1]", ':5: .*no goal has "pause"'),
        ("${SIZE}: [a]", r":5: the scenario does not use \$\{SIZE\}"),
        ('parameters.key: ["${PATH}"]', r":5: .*\$\{PATH\} cannot come from the environment"),
        (
            "\n  ".join(f"facts.f{n}: {list(range(50))}" for n in range(10)),
            ":3: .*combinations, and may have 1,000",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(load, matrix, message):
    with pytest.raises(InputError, match=message):
        load(f"matrix:\n  pace: [1, 2]\n  {matrix}")


@pytest.mark.parametrize("matrix", [{"pace": [9]}, {"speed": [1]}, {"${SIZE}": ["small"]}])
def test_python_hears_of_a_mistake_at_once(matrix):
    with pytest.raises(InputError, match="Scenario: in the matrix"):
        Scenario(goals=GOALS, matrix=matrix)


def test_an_endless_list_is_refused_unread():
    with pytest.raises(InputError, match="at most 1000"):
        Scenario(goals=GOALS, matrix={"delay_ms": range(10**15)})


def test_an_accent_gives_one_name_however_it_is_encoded(load):
    names = {load(f"name: {word}\nmatrix: {{persona: [{word}]}}")[0].name for word in ("café", "cafe\u0301")}
    assert names == {"café,persona=café"}


@given(st.lists(st.text("aA/\\.:*語 ,=", max_size=120), min_size=1, max_size=4, unique=True))
def test_names_are_distinct_and_fit_for_a_folder(texts):
    every = expanded(
        [Scenario(name="../a b", goals=GOALS, matrix={"persona": [f"x{each}x" for each in texts]})]
    )
    assert len({each.name for each in every}) == len(texts)
    for each in every:
        assert re.fullmatch(r"\w[\w.,=+~-]*[^.]", each.name)
        assert len(each.name.encode()) < 255
        assert Scenario.model_validate_json(each.model_dump_json()) == each


@pytest.mark.parametrize(
    "key", ["snr_db", "line.delay_ms", "pace", "pause", "interrupt_after", "goals.2.provoke.1.pause"]
)
def test_a_key_is_set_and_nothing_else_changes(key):
    scenario = Scenario(name="s", goals=GOALS)
    changed = with_keys(scenario, {key: 1.5})
    assert value_of(changed, key) == 1.5
    assert with_keys(changed, {key: value_of(scenario, key)}).digest == scenario.digest
