import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerableplex import InputError, Scenario
from steerableplex.core.private import address_id, identity, sealed, shown_address, shown_yaml
from steerableplex.core.scenario.files import load_checks, load_scenarios, parse_scenario, to_yaml
from steerableplex.core.scenario.keys import with_keys
from steerableplex.core.scenario.tags import TagFilter

BOOKING = """parameters: {customer: "${CUSTOMER}", shop: north}
goals: [say: Hello.]
expect:
  - verify: ${BACKEND}/bookings/{call_id}?key=${API_KEY}
    equals: {booked: true}
"""
SECRETS = {"CUSTOMER": "cus_81723", "BACKEND": "https://staging.internal:8443", "API_KEY": "k9Zq27xw"}


@pytest.fixture
def file(tmp_path):
    def write(text, name="order.yaml"):
        (path := tmp_path / name).write_text(text)
        return path

    return write


@pytest.fixture
def booking(file, monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    return file(BOOKING)


def test_a_given_value_outranks_the_environment_and_may_be_a_number(file, monkeypatch):
    monkeypatch.setenv("WHO", "Ann")
    monkeypatch.setenv("SNR", "30")
    path = file(
        "goals: [say: Hi.]\nfacts:\n  name: ${WHO} Lee\nline:\n  snr_db: ${SNR}\n  telephone: ${BAND}"
    )
    scenario = Scenario.load(path, {"SNR": 12.5, "BAND": True})
    assert (scenario.facts, scenario.line.snr_db, scenario.line.telephone) == (
        {"name": "Ann Lee"},
        12.5,
        True,
    )


@pytest.mark.parametrize("value", ["a: b", "[1, 2]", "x\ngoals: []", "*alias", "${WHO}", "$${WHO}", r"\1 #5"])
def test_a_value_is_neither_yaml_nor_expanded_again(file, value):
    assert Scenario.load(file("goals: [say: Hi.]\npersona: ${WHO}"), {"WHO": value}).persona == value


@pytest.mark.parametrize(
    ("written", "text"),
    [("$${WHO}", "${WHO}"), ("$5 or $$6", "$5 or $$6"), ("{call_id} $WHO",) * 2, (r"\${2} \${1,3}$",) * 2],
)
def test_other_dollars_and_braces_stay(file, written, text):
    assert Scenario.load(file(f"goals: [say: Hi.]\npersona: '{written}'")).persona == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("persona: ${NO_SUCH}\nstyle: ${NOR_THIS}", r":2: \$\{NO_SUCH\} is not set.*\n.*:3: \$\{NOR_THIS\}"),
        ("persona: ${COSTUMER}", "Did you mean CUSTOMER"),
        ("persona: ${WHO:-Ann}", r':2: a variable is written "\$\{NAME\}"'),
        ("facts: {name: ${CUSTOMER}}", ":2: within .* put a variable in quotes"),
        ("pace: ${CUSTOMER}", ':2: "pace" needs a plain number'),
    ],
)
def test_a_mistake_is_named_with_its_line(file, text, message):
    with pytest.raises(InputError, match=message):
        Scenario.load(file(f"goals: [say: Hi.]\n{text}"), {"CUSTOMER": "Ann"})


@given(st.text("${}A_1, \\"))
def test_what_is_written_loads_as_it_was(text):
    scenario = Scenario(
        name="s", goals=[f"Say {text}"], parameters={"p": text}, matrix={"style": [f"a{text}"]}
    )
    assert parse_scenario(to_yaml(scenario)) == scenario


def test_a_client_cannot_read_the_environment(booking):
    with pytest.raises(InputError, match="scenario:1: a server fills in no variable"):
        parse_scenario(BOOKING)
    with pytest.raises(InputError, match="a server fills in no variable"):
        parse_scenario("goals:\n  - ${CUSTOMER}\nmatrix:\n  ${CUSTOMER}: [a]")
    assert Scenario.model_validate_json('{"name": "${API_KEY}", "goals": []}').name == "${API_KEY}"


def test_nothing_that_is_shown_or_stored_holds_a_secret(booking):
    scenario = pickle.loads(pickle.dumps(with_keys(Scenario.load(booking), {"pace": 1.1})))
    (address,) = [check.secret_address for check in scenario.expect]
    assert address == "https://staging.internal:8443/bookings/{call_id}?key=k9Zq27xw"
    assert scenario.parameters == {"customer": "cus_81723", "shop": "north"}
    stored = sealed(scenario)
    shown = [stored.model_dump_json(), repr(scenario), to_yaml(scenario), shown_yaml(scenario)]
    for secret in ("cus_81723", "staging", "8443", "k9Zq27xw"):
        assert secret not in "".join([*shown, shown_address(address)])
    assert stored.parameters == {"customer": "***", "shop": "north"}
    assert address_id(stored.expect[0].secret_address) == address_id(address)
    assert address_id(load_checks([booking])[0].expect[0].secret_address) == address_id(address)
    booking.write_text(to_yaml(scenario))
    assert Scenario.load(booking) == scenario


def test_a_client_is_shown_no_value_of_the_environment(file, monkeypatch):
    monkeypatch.setenv("PIN", "17")
    text = """facts: {<<: {pin: "${PIN}"}}
goals: ["Say ${PIN}.", {say: "It is ${PIN}."}, {press: "${PIN}#"}]
expect: [says: ["pin ${PIN}", pin]]
line: {snr_db: "${PIN}"}
matrix: {pace: [2]}"""
    (scenario,) = load_scenarios([path := file(text)])
    assert "17" not in shown_yaml(scenario)
    path.write_text(shown_yaml(scenario))
    assert Scenario.load(path).digest == scenario.digest


@pytest.mark.parametrize(("name", "resumes"), [("API_KEY", True), ("BACKEND", False), ("CUSTOMER", False)])
def test_a_new_secret_makes_no_other_scenario_and_a_new_credential_no_other_run(
    booking, monkeypatch, name, resumes
):
    before = Scenario.load(booking)
    monkeypatch.setenv(name, f"{SECRETS[name][:-1]}0")
    after = Scenario.load(booking)
    assert sealed(before).digest == sealed(after).digest
    assert (identity(before) == identity(after)) == resumes


TAGGED = """name: a
tags: [smoke, booking]
goals: [Hi.]
---
name: b
tags: booking
goals: [Hi.]
---
name: c
tags: [nightly]
goals: ["${NO_SUCH}"]
"""


@pytest.mark.parametrize(
    ("wanted", "excluded", "names"),
    [("smoke", (), "a"), ("smoke,booking", (), "ab"), (["booking"], ["smoke"], "b"), ((), "nightly", "ab")],
)
def test_tags_choose_scenarios_and_the_others_need_no_variables(file, wanted, excluded, names):
    chosen = load_scenarios([file(TAGGED)], tags=TagFilter.of(wanted, excluded))
    assert [scenario.name for scenario in chosen] == list(names)


@pytest.mark.parametrize(
    ("wanted", "excluded", "message"),
    [
        (["smoke", "boking"], (), 'the tag "boking". Did you mean "booking"'),
        ("smoke", "nitely", 'the tag "nitely". Did you mean "nightly"'),
        ("smoke", "booking", "No scenario is left"),
    ],
)
def test_a_tag_that_chooses_nothing_is_an_error(file, wanted, excluded, message):
    with pytest.raises(InputError, match=message):
        load_scenarios([file(TAGGED)], tags=TagFilter.of(wanted, excluded))


def test_tags_make_no_other_scenario():
    plain, tagged = Scenario(goals=["Hi."]), Scenario(goals=["Hi."], tags=["smoke"])
    assert (plain.name, plain.digest) == (tagged.name, tagged.digest)
