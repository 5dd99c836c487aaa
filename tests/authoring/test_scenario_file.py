import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steerableplex import InputError, Scenario
from steerableplex.authoring.scenario_file import ScenarioFile, free_path
from steerableplex.core.scenario.files import parse_scenario

AWKWARD = st.lists(
    st.sampled_from(
        [*"#:-'\"\n\r\x85\u2028\x1b\t{}[]&*!|>%@`\\é ", "${HOME}", "$${", "goals: []", "---", "yes"]
    ),
    max_size=12,
).map("".join)


@settings(max_examples=40)
@given(AWKWARD, AWKWARD)
def test_any_words_stay_text_in_a_value_and_in_a_comment(said, comment):
    line = f"{said}a{said}".replace("\x85", "")  # YAML reads it as a space.
    scenario = Scenario(
        name="x", facts={"a": line}, goals=[{"say": line}, {"press": "1"}], expect=[{"says": [line, "b"]}]
    )
    places = [("facts",), ("facts", "a"), ("goals", 0), ("goals", 1), ("expect", 0)]
    file = ScenarioFile(scenario, [comment], dict.fromkeys(places, (comment, comment * 30)), [comment])
    assert parse_scenario(file.text()) == scenario
    assert "\x1b" not in file.text()


def test_a_comment_stands_above_its_place():
    scenario = Scenario(
        name="x", facts={"pin": "0123"}, goals=[{"press": "billing"}], expect=[{"max_response_ms": 900}]
    )
    comments = {("facts", "pin"): ["One."], ("goals",): ["Two."], ("expect", 0): ["Three."]}
    assert ScenarioFile(scenario, ["Head."], comments).text().splitlines() == [
        *(
            "# Head.",
            "",
            "name: x",
            "facts:",
            "  # One.",
            '  pin: "0123"',
            "# Two.",
            "goals:",
            "  - press: billing",
        ),
        *("expect:", "  # Three.", "  - max_response_ms: 900"),
    ]


def test_it_writes_over_no_file_and_through_no_link(tmp_path):
    (tmp_path / "call.yaml").write_text("mine")
    (tmp_path / "call-2.yaml").symlink_to(tmp_path / "elsewhere")
    assert free_path(tmp_path, "../Call", taken={"call-3"}) == tmp_path / "call-4.yaml"
    for name in ("call.yaml", "call-2.yaml"):
        with pytest.raises(InputError, match="File exists"):
            ScenarioFile(Scenario(goals=["Order tea."])).write(tmp_path / name)
    assert (tmp_path / "call.yaml").read_text() == "mine"
    assert not (tmp_path / "elsewhere").exists()
