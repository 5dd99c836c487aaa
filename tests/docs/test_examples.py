"""Runs the docs' Python, and the files that `steerableplex init` writes.

Each `Agent` is built as the example has it. Its call then goes to the bundled coffee shop, in lockstep.
The models remember their answers, so an example that repeats another's lines takes little time.
"""

import sys
from pathlib import Path

import pytest

from steerableplex import Agent, simulator
from steerableplex.authoring.project import TEST
from steerableplex.cli.authoring import init
from steerableplex.demo.agent_thread import agent_thread
from steerableplex.demo.coffee.barista import Barista
from steerableplex.runner import loading
from steerableplex.services.tts.providers import Voices
from tests.docs.pages import PAGES, each_page


@pytest.fixture(scope="module")
def shop(menu_stt, linda):
    with agent_thread(Barista(menu_stt, linda, True, 0.0, set()).converse) as url:
        yield Agent(url, lockstep=True)


@pytest.fixture
def project(tmp_path, monkeypatch, shop, stt, second_stt, john):
    """An empty working folder, in which every simulator shares the session's models."""
    plan = simulator._plan

    def to_the_shop(scenarios, agent, *others, **options):
        return plan(scenarios, shop if isinstance(agent, Agent) else agent, *others, **options)

    monkeypatch.setattr(simulator, "_plan", to_the_shop)
    models = {stt.name: stt, second_stt.name: second_stt}
    monkeypatch.setattr(loading, "load_stt", lambda name, background: models[name])
    monkeypatch.setattr(Voices, "load", lambda self, name: {"john": john}[name])
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def assert_pytest_passes(*arguments):
    # In this process, so that the models are loaded once. Having no tests is an error too.
    assert pytest.main(["-p", "steerableplex", "--capture=no", *arguments]) == pytest.ExitCode.OK


@each_page("python", without="generate.md")  # It needs an LLM, so it runs among the tests of `generate`.
def test_the_python_of_a_page_runs(page, project):
    # A page may use a scenario that another page gives, such as order.yaml.
    for block in [block for each in PAGES for block in each.blocks("yaml")] + page.blocks():
        if block.file_name and "/" not in block.file_name:
            Path(block.file_name).write_text(block.text, encoding="utf-8")
    names, tests = {"__name__": "example"}, []
    for block in page.blocks("python"):
        if "def test_" in block.text:
            tests.append(block.file_name or f"test_line_{block.line}.py")
            Path(tests[-1]).write_text(block.text, encoding="utf-8")
        else:
            exec(compile("\n" * block.line + block.text, page.path, "exec"), names)
    if tests:
        assert_pytest_passes(*tests)


def test_the_test_that_init_writes_passes(project):
    init()
    assert_pytest_passes(TEST)
    assert len(list(project.glob("runs/*/call.wav"))) == 1
