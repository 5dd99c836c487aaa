"""Suites with a matrix, tags and variables, in text mode."""

import json

import pytest
from fastapi import FastAPI, Request

from steerableplex import AsyncSimulator, InputError, Scenario, Simulator, TextAgent
from steerableplex.cli.app import app
from steerableplex.cli.summary import print_summary
from steerableplex.core.scenario.files import load_scenarios
from steerableplex.evaluation.summary import summary
from steerableplex.runner.ray.scenario_files import Unpacked
from steerableplex.runner.stored_scenario import stored_scenario

ORDER = """tags: [smoke]
goals:
  - say: A ${DRINK}, please.
expect:
  - says: ${WORD}
matrix:
  ${DRINK}: [tea, coffee, cocoa]
"""
BOOKING = """goals: [say: A tea please.]
expect:
  - verify: ${BACKEND}/${KIND}/{call_id}?key=${API_KEY}
    equals: {booked: true}
matrix:
  facts.name: [Al, Bo]
"""


def barista(line):
    return (
        "How can I help?"
        if not line
        else "We have none. Goodbye."
        if "cocoa" in line
        else "Your tea is ready. Goodbye."
    )


@pytest.fixture
def order(tmp_path):
    (path := tmp_path / "order.yaml").write_text(ORDER)
    return path


def test_a_run_points_out_the_value_that_fails_and_can_be_resumed_and_scored(order, tmp_path, capsys):
    other = Scenario(name="other", goals=[{"say": "Hi."}])
    options = {"variables": {"WORD": "ready"}, "tags": "smoke", "repeat": 3}
    with Simulator(out := tmp_path / "runs") as simulator:
        suite = simulator.run([order, other], TextAgent(barista), **options)
        order.write_text(ORDER.replace("[smoke]", "[smoke, new]"))
        resumed = simulator.run([order, other], TextAgent(barista), resume=True, **options)
        scored = simulator.score(out, scenario=order, variables={"WORD": "none"})
    assert sorted(call.folder for call in resumed) == sorted(out.iterdir())
    assert {call.matrix["DRINK"] for call in scored if call.outcome == "passed"} == {"cocoa"}
    told = json.loads(json.dumps(summary(suite)))
    assert [(each["value"], each["pass_rate"], each["worse"]) for each in told["by_value"]] == [
        ("tea", 1, False),
        ("coffee", 1, False),
        ("cocoa", 0, True),
    ]
    assert [told["scenarios"][0][key] for key in ("name", "tags")] == ["order,DRINK=cocoa", ["smoke"]]
    print_summary(suite)
    assert "DRINK=cocoa is worse beyond chance: 0 of 3 passed, against 6 of 6" in capsys.readouterr().out


async def test_an_address_from_the_environment_is_asked_and_stored_nowhere(served, tmp_path, monkeypatch):
    backend, keys = FastAPI(), []

    @backend.get("/tea/{call_id}")
    async def booking(request: Request):
        keys.append(request.query_params["key"])
        return {"booked": True, "self": str(request.url), "host": request.headers["host"]}

    host, out = await served(backend), tmp_path / "runs"
    for name, value in {"BACKEND": f"http://{host}", "KIND": "tea", "API_KEY": "k9Zq27xw"}.items():
        monkeypatch.setenv(name, value)
    (path := tmp_path / "booking.yaml").write_text(BOOKING)
    async with AsyncSimulator(out) as simulator:
        suite = await simulator.run(path, TextAgent(barista))
        monkeypatch.setenv("API_KEY", "renewed1")
        resumed = await simulator.run(path, TextAgent(barista), resume=True)
        scored = await simulator.score(out, scenario=path)
    assert (suite.outcome, resumed.outcome, scored.outcome, keys) == (*["passed"] * 3, ["k9Zq27xw"] * 2)
    assert "Your tea is ready. Goodbye." in [line.text for line in suite[0].transcript]
    suite.write(junit=out / "junit.xml", csv=out / "calls.csv", html=out / "report.html")
    stored = "".join(file.read_text() for file in out.rglob("*.*") if file.is_file())
    assert not [secret for secret in (host, "k9Zq27xw", "renewed1") if secret in stored]
    assert stored_scenario(suite[0].folder).expect[0].secret_address.endswith("?key=renewed1")
    monkeypatch.delenv("API_KEY")
    with pytest.raises(InputError, match=r"booking.yaml:3: \$\{API_KEY\} is not set"):
        stored_scenario(suite[0].folder)


def test_a_worker_of_a_cluster_gets_the_same_variant_and_knows_its_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("API_KEY", "k9Zq27xw")
    (path := tmp_path / "booking.yaml").write_text(BOOKING + 'parameters: {key: "${API_KEY}"}')
    first, _ = load_scenarios([path], {"BACKEND": "http://shop", "KIND": "tea"})
    copied = Unpacked({}, tmp_path).with_copies(first)
    assert copied == first
    assert "k9Zq27xw" not in repr(copied)


def test_a_line_flag_cannot_blot_out_a_matrix(tmp_path):
    (path := tmp_path / "noisy.yaml").write_text("goals: [say: Hi.]\nmatrix: {snr_db: [20, 10]}")
    with pytest.raises(InputError, match='noisy: its matrix varies "snr_db", so leave out --snr-db'):
        app(["run", str(path), "--agent", "ws://127.0.0.1:9", "--snr-db", "5"])
