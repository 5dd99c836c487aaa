"""Custom checks: installed through an entry point, or given as an instance."""

import asyncio
import json
import subprocess
import sys
import threading
from pathlib import Path

import httpx2
import numpy as np
import pytest

from steerableplex import AfterGoal, Assessment, AsyncSimulator, Check, InputError, Result, Scenario, plugins
from steerableplex.core.call_folder import read_log
from steerableplex.core.events import ToolCalled
from steerableplex.core.private import Private
from steerableplex.core.redaction import Secrets
from steerableplex.core.scenario.check_kinds import installed_kinds
from steerableplex.core.scenario.files import parse_scenario
from steerableplex.core.scenario.schema import scenario_schema
from steerableplex.evaluation import scorer
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.recordings import import_recording
from steerableplex.evaluation.reports.call_view import view_of
from steerableplex.evaluation.reports.compare import changes
from steerableplex.evaluation.stored_call import laid_out
from tests.evaluation.constructed import Constructed, PerfectTranscriber
from tests.evaluation.sounds import flite, row, saved, sides
from tests.programs import require, steerableplex

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugins" / "check"
KEY = "k3y-0f-the-agent-123"


async def test_the_example_is_installed_and_scores_a_stored_call(transcriber, tmp_path):
    assert len((EXAMPLE / "max_words.py").read_text().splitlines()) < 40
    uv = Path(sys.executable).with_name("uv")
    require(uv.is_file(), "uv is not in this environment")
    install = [uv, "pip", "install", "--python", sys.executable, "--no-deps", "--target", tmp_path / "site"]
    await asyncio.to_thread(subprocess.run, [*install, EXAMPLE], check=True)
    sound = sides(flite("I would like a refund.", "awb"), row(3, flite("I can help you with that today.")))
    folder = await import_recording(saved(tmp_path / "call.wav", sound), [], False, tmp_path, transcriber)
    (checks := tmp_path / "short.yaml").write_text("expect:\n  - max_words: 20\n  - max_words: 3")
    installed = {"PYTHONPATH": str(tmp_path / "site")}
    run = await asyncio.to_thread(steerableplex, "score", folder, "--scenario", checks, env=installed)
    assert (run.returncode, "had 7 words, against a limit of 3" in run.stdout) == (1, True), run.stderr

    # This process does not have the plug-in.
    result, scenario = Result.read(folder), read_log(folder).start.scenario
    assert [(c.check, c.passed) for c in result.checks] == [
        ({"max_words": 20}, True),
        ({"max_words": 3}, False),
    ]
    assert scenario.digest == result.scenario_digest
    assert len(view_of(result)["checks"]) == 2
    assert changes([result], [result])
    async with AsyncSimulator(out=tmp_path) as simulator:
        with pytest.raises(InputError, match=r'"max_words" is not installed. Install the package'):
            await simulator.score(folder)


class Brief(Check):
    brief: bool = True
    words: int | None = 3
    after_goal: AfterGoal = None

    def assess(self, call):
        return Assessment(all(len(reply.text.split()) <= self.words for reply in call.replies), "Counted.")


def check_that(assess, **attributes):
    namespace = {"__module__": __name__, "__annotations__": {"mine": bool}, "assess": assess, **attributes}
    return type("Mine", (Check,), namespace)(mine=True)


@pytest.fixture
def judged(tmp_path, monkeypatch):
    """The result of a call of two goals with these checks."""

    async def judge(*checks, protocol="native", unread=False):
        call = Constructed("A table, please.", "For two people.", expect=checks)
        call.goal(1, 2).hears(2.5, 4, "For how many people?").add(
            ToolCalled(at_s=3, name="find", arguments={})
        )
        call.goal(5, 6).hears(6.5, 7, "Booked.").hears(7.5, 8, "Goodbye.")
        call.add(ToolCalled(at_s=7, name="book", arguments={"party": 2})).ends(12)
        call.log.events[0] = call.log.start.model_copy(update={"protocol": protocol})
        if unread:
            call.agent.heard[Span(9, 11.5)] = ""
        (tmp_path / "events.jsonl").write_text("".join(f"{e.model_dump_json()}\n" for e in call.log.events))
        for side in (call.caller, call.agent):
            side.speech = list(side.heard)
        monkeypatch.setattr(scorer, "load_call", lambda at: laid_out(read_log(at), call.caller, call.agent))
        private = Private(Secrets.of(headers={"Authorization": KEY}), call.log.start.scenario.expect)
        return await scorer.Scorer(PerfectTranscriber(call.agent)).conclude(tmp_path, private=private)

    return judge


async def test_a_class_with_no_entry_point_is_run_and_stored(judged):
    result = await judged(Brief(), Brief(after_goal=2))
    assert (result.outcome, [check.passed for check in result.checks]) == ("failed", [False, True])
    assert result.checks[1].check == {"brief": True, "words": 3, "after_goal": 2}
    assert read_log(result.folder).start.scenario.digest == result.scenario_digest


async def test_a_check_sees_the_call_and_cannot_change_it(judged):
    seen = []

    async def assess(self, call):
        said = [line.speaker for line in call.transcript], [reply.text for reply in call.replies]
        tools = [(tool.name, dict(tool.arguments)) for tool in call.tool_calls]
        seen.append((said, tools, len(call.scenario.goals), call.metrics.seconds, call.audio("agent").dtype))
        call.tool_calls[-1].arguments.clear()
        call.scenario.goals.clear()
        return Assessment(np.True_, "Seen.", np.float32(1))

    result = await judged(*[check_that(assess, needs_audio=True)] * 2)
    said = ["caller", "agent", "caller", "agent", "agent"], ["For how many people?", "Booked. Goodbye."]
    assert result.outcome == "passed"
    assert seen == [(said, [("find", {}), ("book", {"party": 2})], 2, 12, np.float32)] * 2


def raises(self, call):
    raise ValueError(f"No way into https://shop.example/?key=1 with {KEY}")


async def exits(self, call):
    sys.exit(1)


@pytest.mark.parametrize(
    ("assess", "reason"),
    [
        (raises, "ValueError: No way into https://*** with ***"),
        (exits, "SystemExit"),
        (lambda self, call: pytest.fail("No."), "No."),
        (lambda self, call: True, "returned bool. Return Assessment(passed, reason)."),
        (lambda self, call: None, "returned NoneType"),
        (lambda self, call: Assessment("no", "Why."), "wrong Assessment (passed:"),
        (lambda self, call: Assessment(True, None), "wrong Assessment (reason:"),
        (lambda self, call: Assessment(False, "Why.", float("nan")), "wrong Assessment (at_s:"),
        (lambda self, call: call.audio("agent"), "needs_audio = True"),
        (lambda self, call: Assessment(bool(call.tool_calls), "Why."), "does not show tool calls"),
    ],
)
async def test_a_broken_check_is_an_error_and_spoils_no_other(judged, assess, reason):
    result = await judged(check_that(assess), {"says": "booked"}, protocol="twilio")
    assert (result.outcome, [check.passed for check in result.checks]) == ("error", [None, True])
    assert result.reason.startswith('The check "mine"')
    assert reason in result.reason


@pytest.mark.parametrize("how", ["blocks", "awaits", "blocks its loop"])
async def test_a_check_that_hangs_is_an_error(judged, how):
    released = threading.Event()

    async def hangs(self, call):
        await asyncio.Event().wait() if how == "awaits" else released.wait()

    assess = (lambda self, call: released.wait()) if how == "blocks" else hangs
    result = await judged(check_that(assess, timeout_s=0.01))
    released.set()
    assert (result.outcome, "gave no answer within 0.01 s" in result.reason) == ("error", True)


async def test_a_proven_fault_stands_beside_a_broken_check(judged):
    assert (await judged(check_that(raises), {"never_says": "goodbye"})).outcome == "failed"


@pytest.mark.parametrize(("reads_words", "outcome"), [(True, "invalid"), (False, "passed")])
async def test_speech_that_could_not_be_read_is_not_passed(judged, reads_words, outcome):
    check = check_that(lambda self, call: Assessment(True, "Fine."), reads_words=reads_words)
    assert (await judged(check, unread=True)).outcome == outcome


class Unstorable(Brief):
    brief: object = object()


class Namesake(Check):
    says: str
    assess = Brief.assess


@pytest.mark.parametrize(
    ("check", "problem"),
    [(Unstorable(), "cannot be stored as JSON"), (Namesake(says="x"), '"says" names an installed check')],
)
def test_an_instance_that_could_not_be_read_back_is_refused(check, problem):
    with pytest.raises(InputError, match=problem):
        Scenario(goals=["Hello."], expect=[check])


class NoAssess(Check):
    no_assess: int


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Registers `brief`, and some entry points with mistakes."""
    (package := tmp_path / "mine-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    targets = {
        "brief": "Brief",
        "other_name": "Brief",
        "no_class": "KEY",
        "gone": "Gone",
        "no_assess": "NoAssess",
    }
    entries = "".join(f"{key} = my_checks:{name}\n" for key, name in targets.items())
    (package / "entry_points.txt").write_text(f"[steerableplex.checks]\n{entries}")
    monkeypatch.setitem(sys.modules, "my_checks", sys.modules[__name__])
    monkeypatch.syspath_prepend(tmp_path)
    plugins._installed.cache_clear()
    yield
    plugins._installed.cache_clear()


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("breif: true", 'unknown key "breif". Did you mean "brief"?'),
        ("{brief: true, word: 1}", 'unknown key "word". Did you mean "words"?'),
        ("{brief: true, words: few}", '"words" needs a whole number, not "few"'),
        ("{says: hi, words: 1}", '"words" goes only with brief'),
        ("other_name: 1", 'first field of Brief must be "other_name"'),
        ("no_class: 1", "must name a subclass of steerableplex.Check"),
        ("gone: 1", '"gone" cannot be loaded'),
        ("no_assess: 1", "abstract"),
    ],
)
def test_a_mistake_with_a_plug_in_is_named_with_its_line(installed, entry, problem):
    with pytest.raises(InputError) as refusal:
        parse_scenario(f"goals: [Hello.]\nexpect:\n- says: fine\n- {entry}")
    assert (str(refusal.value)[:11], problem in str(refusal.value)) == ("scenario:4:", True), refusal.value


def test_a_plug_in_is_in_the_schema_and_comes_back_from_json(installed):
    kinds = scenario_schema()["properties"]["expect"]["items"]["anyOf"]
    assert next(kind["required"] for kind in kinds if kind["title"] == "Brief") == ["brief"]
    scenario = Scenario(goals=["Hello."], expect=[{"brief": True, "words": None}])
    assert Scenario.model_validate_json(scenario.model_dump_json()).expect == [Brief(words=None)]


def test_a_stored_check_that_its_class_no_longer_reads_is_kept_and_says_why(installed):
    stored = {"name": "n", "goals": [], "expect": [{"brief": True, "words": "few"}]}
    (check,) = Scenario.model_validate_json(json.dumps(stored)).expect
    assert check.as_stored == stored["expect"][0]
    assert check.problem == 'The check "brief" cannot be read: "words" needs a whole number, not "few".'


async def test_a_client_of_the_server_may_not_use_a_plug_in(installed, exchange):
    assert [key for key, kind in installed_kinds().items() if not kind.open_to_clients] == [
        "brief",
        "no_assess",
        "verify",
    ]
    agent = await exchange.socket(lambda socket: socket.close())
    address = await exchange.serve({})
    async with httpx2.AsyncClient(trust_env=False) as http:
        for check, problem in [({"brief": True}, 'use \\"brief\\"'), ({"unheard_of": 1}, "unheard_of")]:
            scenario = {"name": "n", "goals": [{"say": "Hello."}], "expect": [check]}
            refusal = await http.post(
                f"http://{address}/v1/calls", json={"scenario": scenario, "agent": agent}
            )
            assert (refusal.status_code, problem in refusal.text) == (422, True), refusal.text


def test_reading_the_checks_imports_no_model_library():
    program = (
        "import json, sys; from steerableplex import Assessment, CallView, Check;"
        "from steerableplex.core.scenario.check_kinds import installed_kinds;"
        "print(json.dumps([list(installed_kinds()), list(sys.modules)]))"
    )
    kinds, modules = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert kinds == sorted(plugins.names("checks"))
    assert {"scipy", "ctranslate2", "onnxruntime", "openai", "httpx2"}.isdisjoint(modules)
