"""`sweep`, from its range to its answer, on text calls."""

import re
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerableplex import (
    AgentFailed,
    InputError,
    NoVerdictError,
    Observer,
    Scenario,
    Simulator,
    TextAgent,
    sweep,
)
from steerableplex.authoring.search.axis import Range, plain
from steerableplex.authoring.search.levels import Levels
from steerableplex.demo.coffee.shop import GREETING

CUPS = """
goals:
  - say: I need ${CUPS} lattes.
expect:
  - says: ${CUPS} lattes
"""
TIMED = """
line: {noise: car}
goals:
  - say: I need a large latte.
    provoke: [{pause: 1}]
"""
NUMBERS = st.decimals(-1000, 1000, places=2)


def taking(most, beyond="Sorry, that is too many."):
    def reply(text):
        cups = re.search(r"\d+", text)
        return (
            GREETING if not cups else f"I have {cups[0]} lattes for you." if int(cups[0]) <= most else beyond
        )

    return TextAgent(reply)


@pytest.fixture
def file(tmp_path):
    def write(text=CUPS):
        (tmp_path / "cups.yaml").write_text(text)
        return tmp_path / "cups.yaml"

    return write


@given(NUMBERS, NUMBERS, st.booleans())
def test_the_values_run_from_the_easy_end_to_the_hard_one_in_few_steps(easy, hard, whole):
    easy, hard = (Decimal(int(end)) if whole else end for end in (easy, hard))
    if easy != hard:
        values = Range.parse(f"x={easy}..{hard}").values(whole)
        assert (values[0], values[-1]) == (easy, hard)
        assert values == sorted(set(values), reverse=easy > hard)
        assert min(abs(hard - easy), 8) < len(values) <= (51 if whole else 22)
        assert all(re.fullmatch(r"-?\d+" + r"(\.\d*[1-9])?" * (not whole), plain(each)) for each in values)


def test_keys_take_fractions_and_a_matrix_gives_way(file):
    def scenario_at(vary, value, text=TIMED, **keys):
        levels = Levels(file(text), Range.parse(vary), {}, keys)
        assert not levels.is_whole
        return levels.at(Decimal(value))

    assert scenario_at("line.snr_db=5..-5", "-2.5").line.model_dump(exclude_defaults=True) == {
        "snr_db": -2.5,
        "noise": "car",
    }
    assert (
        scenario_at("pause=1..2", "1.1", TIMED.replace("car", "car, snr_db: 9")).goals[0].pause.pause == 1.1
    )
    with_matrix = TIMED + "matrix: {snr_db: [20, 10], pace: [1, 2], delay_ms: [50]}"
    one = scenario_at("snr_db=30..0", "4", with_matrix, pace=2)
    assert (one.name, one.line.snr_db, one.pace, one.line.delay_ms) == ("cups,snr_db=4", 4, 2, 50)


def test_it_brackets_a_quantity_and_names_the_two_calls(simulator, file, tmp_path):
    found = sweep(simulator, file(), taking(7), "CUPS=2..20")
    assert found.summary == "passes up to CUPS=7 (2 of 2 calls), fails at CUPS=8 (2 of 2 calls)"
    assert (found.passes_at, found.fails_at, found.notes, found.exit_code) == (7, 8, [], 0)
    asked = [call.transcript[1].text for call in (found.passing_call, found.failing_call)]
    assert asked == ["I need 7 lattes.", "I need 8 lattes."]
    assert len({call.seed for call in found.calls}) == len(found.calls) <= 12

    found.write_plot(tmp_path / "plot.svg")
    drawn = sorted(ElementTree.parse(tmp_path / "plot.svg").getroot(), key=lambda each: int(each.get("x", 0)))
    passed = sum(call.outcome == "passed" for call in found.calls)
    assert "".join(each.text for each in drawn if each.text in ("✓", "✗")) == ("✓" * passed).ljust(
        len(found.calls), "✗"
    )


def test_the_gate_needs_a_pass_at_the_required_value(simulator, file):
    sweep(simulator, file(), taking(7), "CUPS=2..10", require=7, budget=2).assert_passed()
    with pytest.raises(AgentFailed, match="does not meet the required CUPS=8"):
        sweep(simulator, file(), taking(7), "CUPS=2..10", require=8, budget=3).assert_passed()
    unshown = sweep(simulator, file(), taking(7), "CUPS=2..10", require=7, budget=1)
    assert (unshown.exit_code, unshown.notes[0][:18]) == (3, "The budget ran out")


def test_values_without_a_verdict_are_reported_as_such(simulator, file):
    agent = taking(4, "What is your company's tax number?")
    found = sweep(simulator, file(), agent, "CUPS=2..10", require=9)
    assert (found.passes_at, found.fails_at, found.exit_code) == (4, None, 3)
    assert re.match(r"No verdict from CUPS=5 to CUPS=10 .*tax number", found.notes[0])
    with pytest.raises(NoVerdictError):
        found.assert_passed()


def test_a_billed_agent_is_told_the_budget_once_and_first(tmp_path, monkeypatch):
    told = []

    class Listener(Observer):
        def notice(self, text):
            told.append(text)

        def finished(self, result, is_last):
            told.append(result.outcome)

    monkeypatch.setattr(TextAgent, "is_billed", True)
    scenario = Scenario(goals=[{"say": "I need 2 lattes."}], facts={"age": 30})
    with Simulator(tmp_path, observer=Listener()) as simulator:
        sweep(simulator, scenario, taking(7), "facts.age=30..90", budget=2)
    assert told == [
        "This search makes at most 2 calls over function. Each may cost money.",
        "passed",
        "passed",
    ]


PLAIN = "goals: [{say: Hello.}]\n"


@pytest.mark.parametrize(
    ("text", "vary", "options", "problem"),
    [
        *(
            (PLAIN, vary, {}, "NAME=EASY..HARD")
            for vary in ("snr_db", "snr_db=30", "=1..2", "x=1...2", "x=1..inf")
        ),
        (PLAIN, "pace=1..1.0", {}, "two different numbers"),
        (PLAIN, "snr=30..0", {}, 'Did you mean "snr_db"'),
        (PLAIN, "snr_db=30..-20", {}, "cannot set snr_db to -20.*-10"),
        (PLAIN, "telephone=0..1", {}, "no number"),
        (PLAIN, "pause=1..2", {}, 'no goal has "pause"'),
        (PLAIN, "snr_db=30..0", {}, "needs audio"),
        (PLAIN, "pace=1..2", {"keys": {"pace": 1}}, "also given one value"),
        (PLAIN + "name: a-${N}", "N=1..2", {}, "changes nothing"),
        (PLAIN + "matrix: {voice: [amy, john]}", "pace=1..2", {}, 'matrix varies "voice".*--set voice=VALUE'),
        (PLAIN + "---\n" + PLAIN, "pace=1..2", {}, "holds 2 scenarios"),
        (PLAIN + "pace: ${P}", "P=1..3", {}, "cups.yaml:2"),
        (CUPS, "CUP=1..9", {}, "CUPS"),
        (CUPS, "CUPS=1..9", {"require": 10}, "require is 10. Give 1 to 9"),
        (CUPS, "CUPS=1..9", {"require": float("nan")}, "plain number"),
        (CUPS, "CUPS=1..9", {"step": 0}, "step is 0"),
        (CUPS, "CUPS=1..9", {"budget": 0}, "budget is 0"),
    ],
)
def test_a_mistake_is_named_before_any_call(simulator, file, text, vary, options, problem):
    calls = []
    with pytest.raises(InputError, match=problem):
        sweep(simulator, file(text), TextAgent(calls.append), vary, **options)
    assert not calls
