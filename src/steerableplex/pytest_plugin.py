"""The pytest plug-in: a `simulator` fixture, and scenario files as tests.

pytest imports this in every run, so it imports the rest of the package only once a test needs it.
"""

import os
import re
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from steerableplex import Agent, AsyncSimulator, Result, Scenario, Settings, Simulator, TextAgent
    from steerableplex.cli.options import ScenarioFlags

_RESULTS = pytest.StashKey[list["Result"]]()
"""The calls of the test that is running."""
_TAGGED = pytest.StashKey[list[list[str]]]()
"""The tags of each scenario that was found."""
_CHOICES = {
    "var": ("NAME=VALUE", "A value for ${NAME} in scenario files. Repeat for more."),
    "tag": ("TAG", "Of the scenario files, collect only the scenarios with this tag. Repeat for more."),
    "exclude-tag": ("TAG", "Leave out the scenarios with this tag. Repeat for more."),
}
_HAS_GOALS = re.compile(rb"""^(\xef\xbb\xbf)?["']?goals["']?\s*:""", re.MULTILINE)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("steerableplex", "simulated calls to a voice agent")
    group.addoption(
        "--steerableplex-agent", metavar="URL", help="Collect scenario files, and call this agent."
    )
    group.addoption("--steerableplex-protocol", metavar="NAME", help="How that agent speaks (native).")
    group.addoption("--steerableplex-out", metavar="FOLDER", help="Where the call folders go (runs).")
    for flag, (metavar, text) in _CHOICES.items():
        group.addoption(f"--steerableplex-{flag}", metavar=metavar, action="append", default=[], help=text)
    parser.addini("steerableplex_scenarios", "Scenario files and folders to collect as tests.", "paths")


@pytest.fixture(scope="session")
def simulator_settings() -> "Settings":
    """The `Settings` of the simulator. By default they come from the `STEERABLEPLEX_*` variables."""
    from steerableplex.cli.environment import settings_from_environment

    return settings_from_environment()


@pytest.fixture(scope="session")
def simulator(pytestconfig: pytest.Config, simulator_settings: "Settings") -> Iterator["Simulator"]:
    """A `steerableplex.Simulator` whose models load once for the whole run."""
    from steerableplex import Simulator

    with Simulator(*_arguments(pytestconfig, simulator_settings)) as made:
        yield made


@pytest.fixture(scope="session")
def async_simulator(
    pytestconfig: pytest.Config, simulator_settings: "Settings"
) -> Iterator["AsyncSimulator"]:
    """The same for async tests, whose agent may run on the test's own event loop."""
    import asyncio

    from steerableplex import AsyncSimulator

    yield (made := AsyncSimulator(*_arguments(pytestconfig, simulator_settings)))
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(made.close())


@pytest.fixture
def simulator_agent(pytestconfig: pytest.Config) -> "Agent | TextAgent":
    """The agent that scenario files call. Define it in conftest.py, or give --steerableplex-agent."""
    from steerableplex.cli.environment import agent_from_environment

    url, protocol = (pytestconfig.getoption(f"steerableplex_{name}") for name in ("agent", "protocol"))
    if not url and not os.environ.get("STEERABLEPLEX_AGENT"):
        pytest.fail(
            "Scenario files need an agent. Give --steerableplex-agent URL, or define the fixture "
            "simulator_agent in a conftest.py above them.",
            pytrace=False,
        )
    return agent_from_environment(url, protocol)


def _arguments(config: pytest.Config, settings: "Settings") -> tuple[Path, "Settings", Any]:
    from steerableplex import Observer

    class Collecting(Observer):
        def finished(self, result: "Result", is_last: bool) -> None:
            if is_last:
                config.stash.setdefault(_RESULTS, []).append(result)

    out = config.getoption("steerableplex_out") or os.environ.get("STEERABLEPLEX_OUT")
    return config.invocation_params.dir / out if out else config.rootpath / "runs", settings, Collecting()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Only on request, since a project's other YAML files and other test runs are not ours."""
    if file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    config = parent.config
    is_listed = any(
        file_path.resolve().is_relative_to(path.resolve())
        for path in config.getini("steerableplex_scenarios")
    )
    is_named, has_agent = parent.session.isinitpath(file_path), config.getoption("steerableplex_agent")
    if is_listed or (is_named and has_agent) or ((is_named or has_agent) and _has_goals(file_path)):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def _has_goals(path: Path) -> bool:
    return bool(_HAS_GOALS.search(path.read_bytes().replace(b"\0", b"").lstrip(b"\xff\xfe")))


class ScenarioFile(pytest.Module):
    """As a module with one test for each scenario, it has pytest's fixtures, parameters and marks."""

    def _getobj(self) -> ModuleType:
        from steerableplex import InputError
        from steerableplex.core.scenario.files import by_name, load_tagged

        try:
            choice = _choice(self.config)
            loaded, tagged = load_tagged([self.path], choice.values, choice.tags)
            scenarios = by_name(loaded)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        self.config.stash.setdefault(_TAGGED, []).extend(tagged)

        @pytest.mark.parametrize("scenario", scenarios.values(), ids=list(scenarios))
        def test_call(
            simulator_agent: "Agent | TextAgent", simulator: "Simulator", scenario: "Scenario"
        ) -> None:
            simulator.call(scenario, simulator_agent).assert_passed()

        module = ModuleType(self.path.stem)
        vars(test_call)["__test__"] = True  # Whatever the project calls its tests.
        vars(module).update({"test_call": test_call} if scenarios else {}, __file__=str(self.path))
        return module


def _given_choices(config: pytest.Config) -> dict[str, list[str]]:
    return {flag: config.getoption(f"--steerableplex-{flag}") for flag in _CHOICES}


def _choice(config: pytest.Config) -> "ScenarioFlags":
    from steerableplex.cli.environment import choice_from_environment

    return choice_from_environment(_given_choices(config))


def pytest_collection_modifyitems(
    session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
) -> None:
    """A tag that no scenario has is an error of collection, as a mistake in a file is."""
    if session.testsfailed or not (_TAGGED in config.stash or any(_given_choices(config).values())):
        return
    from steerableplex import InputError

    try:
        _choice(config).tags.require_use(config.stash.get(_TAGGED, []))
    except InputError as error:
        items.clear()
        config.hook.pytest_collectreport(report=pytest.CollectReport("scenarios", "failed", str(error), []))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # The newer `wrapper` would break an older pytest at start.
def pytest_runtest_makereport(item: pytest.Item, call: "pytest.CallInfo[None]") -> Generator[None, Any, None]:
    report = (yield).get_result()
    if "steerableplex.simulator" in sys.modules and call.when != "setup":
        results, item.config.stash[_RESULTS] = item.config.stash.get(_RESULTS, []), []
        item.user_properties += [("call_folder", str(result.folder)) for result in results]
        if call.when == "call" and call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            _explain(report, call.excinfo.value, results, isinstance(item.parent, ScenarioFile))


def _explain(report: pytest.TestReport, error: BaseException, results: list["Result"], is_file: bool) -> None:
    from steerableplex import AgentFailed, NoVerdictError, SteerablePlexError
    from steerableplex.evaluation.explanation import not_passed
    from steerableplex.evaluation.result import worst

    unmet = [result for result in results if result.outcome != "passed"]
    if unmet and not isinstance(error, AgentFailed | NoVerdictError):
        report.sections.append(("Calls", str(not_passed(worst(each.outcome for each in unmet), unmet))))
    if is_file and isinstance(error, AgentFailed | SteerablePlexError):
        report.longrepr = str(error)  # The traceback is all ours.
    rests_on_no_verdict = unmet and not any(result.has_verdict for result in unmet)
    if isinstance(error, SteerablePlexError) or (isinstance(error, AssertionError) and rests_on_no_verdict):
        # pytest and JUnit count a fault in set-up as an error, which blames nobody. No xfail hides it.
        report.when, report.outcome = "setup", "failed"
        vars(report).pop("wasxfail", None)
