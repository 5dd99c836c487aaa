"""`Scenario(...)` takes the YAML's keys, and behaves as the YAML does."""

import ast
import inspect
import pickle
from datetime import date
from pathlib import Path

import pytest

from steerableplex import InputError, Scenario
from steerableplex.core.scenario.files import by_name, parse_scenario
from steerableplex.evaluation.checks.says import Says

BUS = [{"say": "I need a bus."}]


def test_it_is_the_scenario_that_the_yaml_gives():
    written = parse_scenario(
        """
        name: bus
        voice: voices/amy.onnx
        facts: {city: Fresno, party: 4, fare: 4.5, member: yes, pets: no, born: 1990-03-04}
        goals: [{say: I need a bus.}, {press: 2}, Ask the price.]
        expect: [{says: [booked, 42]}, {says: done}, {max_response_ms: 900}]
        line:
        """
    )
    facts = {
        "city": "Fresno",
        "party": 4,
        "fare": 4.5,
        "member": True,
        "pets": False,
        "born": date(1990, 3, 4),
    }
    built = Scenario(
        name="bus",
        voice=Path("voices/amy.onnx"),
        facts=facts,
        goals=(*BUS, {"press": 2}, "Ask the price."),
        expect=[{"says": ("booked", 42)}, Says(says="done"), {"max_response_ms": 900}],
        line=None,
    )
    assert (built, built.digest, built.model_fields_set) == (
        written,
        written.digest,
        written.model_fields_set,
    )
    assert pickle.loads(pickle.dumps(built)) == Scenario.model_validate_json(built.model_dump_json()) == built


def test_unnamed_scenarios_get_stable_names_that_do_not_collide():
    scenarios = [
        Scenario(goals=BUS),
        Scenario(goals=BUS, facts={"city": "Fresno"}),
        Scenario(goals=BUS, expect=[{"says": "booked"}]),
        Scenario(goals=BUS),
    ]
    assert len(by_name(scenarios)) == 3
    assert scenarios[0].name == "i-need-a-bus-563d121f"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"goal": BUS}, 'Scenario: unknown key "goal". Did you mean "goals"?'),
        ({}, 'Scenario: "goals" is missing.'),
        ({"goals": "Say hello."}, 'Scenario: "goals" needs a list, not "Say hello.".'),
        ({"goals": [*BUS, {"sya": "Hi"}]}, 'Scenario.goals[1]: unknown key "sya". Did you mean "say"?'),
        (
            {"goals": BUS, "expect": [{"sais": "x"}]},
            'Scenario.expect[0]: unknown key "sais". Did you mean "says"?',
        ),
        ({"goals": BUS, "expect": [Says]}, 'Scenario.expect[0]: "expect" needs a dict.'),
        ({"goals": BUS, "facts": {"city": None}}, 'Scenario.facts: "city" needs text.'),
        ({"goals": BUS, "line": "ws://h/?key=1"}, 'Scenario: "line" needs a dict, not "ws://***".'),
    ],
)
def test_a_mistake_is_named_as_in_a_file(keys, message):
    with pytest.raises(InputError) as refusal:
        Scenario(**keys)
    assert str(refusal.value) == message


def test_type_checkers_are_told_of_every_key():
    nodes = ast.walk(ast.parse(inspect.getsource(Scenario)))
    (init,) = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == "__init__"]
    assert {argument.arg for argument in init.args.kwonlyargs} == set(Scenario.model_fields) - {"variant"}
