"""The pytest plug-in, in pytest runs of its own. The agents are functions, so no speech model loads."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

# A run in this process forgets the modules that it was the first to import.
import steerableplex.cli.environment
import steerableplex.pytest_plugin
import steerableplex.simulator  # noqa: F401

AGENT = """
import pytest
from steerableplex import TextAgent

def reply(line):
    return "How can I help?" if not line else "Your table is booked." if "table" in line else "Goodbye."

@pytest.fixture
def simulator_agent():
    return TextAgent(reply)
"""
TESTS = """
import pytest
from steerableplex import Scenario

def table(check):
    return Scenario(name="table", goals=[{"say": "A table for two."}], expect=[check])

def test_passes(simulator, simulator_agent):
    simulator.call(table({"says": "booked"}), simulator_agent).assert_passed()

def test_fails(simulator, simulator_agent):
    simulator.call(table({"never_says": "booked"}), simulator_agent).assert_passed()

def test_fails_by_its_own_assert(simulator, simulator_agent):
    assert simulator.call(table({"says": "cancelled"}), simulator_agent).outcome == "passed"

def test_invalid(simulator, simulator_agent):
    assert simulator.call(table({"max_response_ms": 900}), simulator_agent).outcome == "passed"

@pytest.mark.xfail
def test_invalid_is_no_expected_failure(simulator, simulator_agent):
    simulator.call(table({"max_response_ms": 900}), simulator_agent).assert_passed()

async def test_async(async_simulator, simulator_agent):
    (await async_simulator.call(table({"says": "booked"}), simulator_agent)).assert_passed()
"""
SCENARIOS = """
name: good
goals: [say: A table for two.]
expect: [says: booked]
---
name: bad
goals: [say: A table for two.]
expect: [says: cancelled]
"""


@pytest.fixture
def project(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # The others take seconds to import.
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p steerableplex")
    (pytester.mkdir("scenarios") / "table.yaml").write_text(SCENARIOS)
    pytester.makefile(".yaml", compose="services: {}")
    return pytester


def test_outcomes_under_xdist_and_in_junit(project):
    project.makeconftest(AGENT)
    project.makepyfile(test_agent=TESTS)
    project.makeini("[pytest]\nsteerableplex_scenarios = scenarios\nasyncio_mode = auto")
    run = project.runpytest_subprocess("-p", "xdist", "-p", "asyncio", "-n2", "--junitxml", "junit.xml")
    run.assert_outcomes(passed=3, failed=3, errors=2)
    cases = {
        case.get("name"): case for case in ElementTree.parse(project.path / "junit.xml").iter("testcase")
    }
    assert [name for name in sorted(cases) if cases[name].find("error") is not None] == [
        "test_invalid",
        "test_invalid_is_no_expected_failure",
    ]
    assert (
        cases["test_call[bad]"]
        .find("failure")
        .text.startswith('failed bad: The agent never said "cancelled"')
    )
    assert (project.path / cases["test_passes"].find(".//property").get("value") / "result.json").is_file()
    run.stdout.fnmatch_lines(["*> agent   Your table is booked.", "*Call folder: *runs*"])
    run.stdout.fnmatch_lines(["*- Calls -*", 'failed table: The agent never said "cancelled"*'])


@pytest.mark.parametrize(
    ("arguments", "collected"),
    [([], 0), (["scenarios"], 0), (["scenarios/table.yaml"], 2), (["--steerableplex-agent=ws://agent"], 2)],
)
def test_yaml_is_collected_only_on_request(project, arguments, collected):
    run = project.runpytest_inprocess("--collect-only", "--quiet", *arguments)
    assert run.stdout.str().count("::test_call[") == collected


def test_a_mistake_in_a_file_is_named_with_its_line_and_a_missing_agent_with_the_way_out(project):
    project.makefile(".yaml", typo="goals: [say: Hi.]\nexpects: []")
    run = project.runpytest_inprocess("typo.yaml")
    run.stdout.fnmatch_lines(['*typo.yaml:2: unknown key "expects". Did you mean "expect"?'])
    run = project.runpytest_inprocess("scenarios/table.yaml")
    run.assert_outcomes(errors=2)
    run.stdout.fnmatch_lines(["*Give --steerableplex-agent URL*"])


def test_a_matrix_gives_a_test_for_each_variant_of_the_chosen_scenarios(project):
    varied = (
        "tags: [smoke]\ngoals:\n  - say: A ${WHAT}.\nexpect: [says: booked]\nmatrix: {facts.name: [Al, Bo]}"
    )
    (project.path / "scenarios" / "varied.yaml").write_text(varied)
    project.makeconftest(AGENT)
    project.makeini("[pytest]\nsteerableplex_scenarios = scenarios")
    run = project.runpytest_inprocess("-v", "--steerableplex-tag=smoke", "--steerableplex-var=WHAT=table")
    run.assert_outcomes(passed=2)
    assert "test_call[varied,facts.name=Bo] PASSED" in run.stdout.str()
    run = project.runpytest_inprocess("--steerableplex-exclude-tag=smok", "--steerableplex-var=WHAT=table")
    run.assert_outcomes(errors=1)
    run.stdout.fnmatch_lines(['*No scenario has the tag "smok". Did you mean "smoke"?'])
    assert run.ret == pytest.ExitCode.INTERRUPTED


def test_the_variables_of_the_command_line_apply(project, monkeypatch):
    variables = {
        "LLM_URL": "http://llm/v1",
        "LLM_MODEL": "m",
        "AGENT": "ws://a",
        "TOKEN": "t",
        "PROTOCOL": "pcm",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"STEERABLEPLEX_{name}", value)
    project.makepyfile("""
        def test_them(simulator_settings, simulator_agent):
            assert simulator_settings.llm.model == "m"
            agent = simulator_agent
            assert (agent.url, agent.token, agent.protocol) == ("ws://a", "t", "twilio")
    """)
    project.runpytest_inprocess("--steerableplex-protocol=twilio").assert_outcomes(passed=1)


def test_another_test_run_imports_nothing_but_the_plug_in():
    code = """
import sys, pytest
before = set(sys.modules)
import steerableplex.pytest_plugin
print(*sorted(set(sys.modules) - before))
"""
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert imported == ["steerableplex", "steerableplex.pytest_plugin"]
