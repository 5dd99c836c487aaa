"""`sweep` and `shrink` as commands, against a chat endpoint."""

import asyncio
import json
import re
from pathlib import Path

import pytest

from steerableplex import InputError, Scenario
from steerableplex.cli import terminal_search
from steerableplex.cli.app import app
from steerableplex.demo.coffee.shop import GREETING
from tests.endpoint import ScriptedEndpoint

SCENARIO = """
goals:
  - say: Where is the shop?
  - say: I need ${CUPS} lattes.
expect:
  - never_says: too many
"""


def barista(request):
    cups = re.search(r"\d+", request["messages"][-1]["content"])
    if not cups:
        return f"We are on Market Street. {GREETING}"
    return f"{'Noted.' if int(cups[0]) <= 3 else 'That is too many.'} Is there anything else?"


@pytest.fixture
async def command(exchange, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cups.yaml").write_text(SCENARIO)
    url = (await ScriptedEndpoint(barista).serve(exchange)).endpoint.url

    def run(words):
        try:
            return app(words.replace("URL", url).split(), exit_on_error=False)
        except KeyboardInterrupt:
            return 130

    async def command(words):
        return await asyncio.to_thread(run, words), capsys.readouterr().out

    return command


async def test_a_sweep_gates_and_its_failing_call_is_shrunk_by_its_id(command, tmp_path):
    code, out = await command(
        "sweep cups.yaml --vary CUPS=2..5 --require 4 --agent URL --protocol chat --json"
    )
    swept = json.loads(out)
    assert (code, swept["passes_at"], swept["fails_at"], swept["gate"]) == (1, 3, 4, "failed")
    assert (tmp_path / swept["plot"]).read_text().startswith("<svg")

    call = Path(swept["failing_call"]).name
    with pytest.raises(InputError, match=r"--agent.*That call was to http://127.0.0.1:\d+/\*\*\* over chat"):
        await command(f"shrink {call}")
    with pytest.raises(InputError, match="never replaced"):
        await command(f"shrink {call} --agent URL --to cups.yaml")
    code, out = await command(f"shrink {call} --agent URL --repeat 1")
    assert code == 0
    assert "It fails in the same way in 1 of 1 fresh call." in out
    written = Scenario.load(re.search("Scenario: (.*)", out)[1])
    assert [goal.say for goal in written.goals] == ["I need 4 lattes."]


async def test_a_sweep_that_is_stopped_shows_what_it_knows(command, monkeypatch, tmp_path):
    def interrupt(so_far):
        if len(so_far.calls) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(terminal_search, "print_probe", interrupt)
    code, out = await command("sweep cups.yaml --vary CUPS=2..5 --agent URL --protocol chat --plot p.svg")
    assert code == 130
    assert "   2 │ ✓\n   3 │\n   4 │ ✗\n" in out
    assert "passes up to CUPS=2 (1 of 1 call), fails at CUPS=4 (1 of 1 call).\nIt was stopped before" in out
    assert (tmp_path / "p.svg").is_file()
