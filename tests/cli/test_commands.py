"""The commands, as processes."""

import asyncio
import json
import signal
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
import soxr

from steerableplex.core.text.words import likeness
from steerableplex.demo.bundled import DEFECT_SCENARIOS, bundled_scenarios
from steerableplex.evaluation.suite import Tally
from tests.agents import GREETING, SURE, Scripted
from tests.clocks import until
from tests.exchange import ORDER
from tests.programs import STEERABLEPLEX, running, steerableplex
from tests.results import load_calls


@pytest.fixture
def order(tmp_path):
    (path := tmp_path / "order.yaml").write_text(f"goals:\n  - say: {ORDER}\nexpect:\n  - says: no problem\n")
    return path


@pytest.mark.long
async def test_the_demo_shows_its_call_and_the_left_channel_holds_the_goals_in_order(stt, tmp_path):
    run = await asyncio.to_thread(
        steerableplex,
        *("demo", "change-order"),
        env={"STEERABLEPLEX_LOCKSTEP": "1", "STEERABLEPLEX_OUT": str(tmp_path)},
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Traceback" not in run.stderr
    for shown in (
        "director  Order a large cappuccino.",
        "agent     Hello",
        "goal 4    done",
        "passed  change-order",
    ):
        assert shown in run.stdout
    (folder,) = tmp_path.iterdir()
    assert sorted(path.name for path in folder.iterdir()) == ["call.wav", "events.jsonl", "result.json"]
    left = soxr.resample(soundfile.read(folder / "call.wav", dtype="float32")[0][:, 0].copy(), 24_000, 16_000)
    result = json.loads((folder / "result.json").read_text())
    starts = [round(goal["at_s"] * 16_000) for goal in result["goals"]]
    assert starts == sorted(starts)
    for start, goal in zip(starts, bundled_scenarios()["change-order"].goals, strict=True):
        assert likeness(await stt.transcribe(left[start - 1600 : start + 56_000]), goal.say).score > 0.9


def test_the_plain_demo_books_at_the_clinic_through_a_spelling_a_correction_and_a_hold(tmp_path):
    run = steerableplex("demo", "--lockstep", "--out", tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    for shown in ("O-R-T-I-Z", "I have corrected it", "Thank you for waiting", "passed  book-cleaning"):
        assert shown in run.stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--habit", "spelling"], "need --clinic"),
        (["--clinic", "--defect", "books-another"], "coffee agent only"),
        (["--prompt", "prompt.txt"], "--prompt needs an LLM"),
    ],
)
def test_an_agent_refuses_the_flags_of_another(flags, cause):
    run = steerableplex("agent", *flags)
    assert (run.returncode, cause in run.stderr) == (2, True), run.stderr


def test_check_prints_scenarios_as_understood_and_the_bundled_ones_need_no_llm():
    run = steerableplex("check", DEFECT_SCENARIOS.parent, "--json")
    scenarios = {scenario["name"]: scenario for scenario in json.loads(run.stdout)}
    assert len(bundled_scenarios()) >= 6
    assert scenarios["change-order"]["facts"]["phone"] == "020 7946 0958"
    assert all({"say", "press"} & set(goal) for scenario in scenarios.values() for goal in scenario["goals"])


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("goal: [Hi]", [], 'order.yaml:1: unknown key "goal"'),
        ("goals: [Order a tea.]", [], 'has no "say:"'),
        ("goals: [{say: Hi}]\nexpect: [{judge: Polite.}]", [], "needs an LLM"),
        (None, ["--protocol", "twillio"], "twilio"),
        (None, ["--agent", "localhost:1"], "needs a ws://"),
        (None, ["--header", "secret-without-a-name"], '--header takes "Name: value"'),
        (None, ["--protocol", "twilio", "--lockstep"], "--lockstep goes only with the protocol native"),
        (None, ["--loss-percent", "200"], "loss_percent"),
        (None, ["--min-pass-rate", "95"], "a share from 0 to 1"),
    ],
)
def test_bad_input_exits_2_before_any_call(order, tmp_path, content, flags, cause):
    if content:
        order.write_text(content)
    run = steerableplex(
        "run", order, "--out", tmp_path / "out", *flags, env={"STEERABLEPLEX_AGENT": "ws://127.0.0.1:1"}
    )
    assert (run.returncode, cause in run.stderr, "secret-" in run.stderr) == (2, True, False), run.stderr
    assert not (tmp_path / "out").exists()


async def test_an_invalid_call_is_tried_again_and_every_try_is_kept(exchange, linda, order, tmp_path):
    order.write_text(f"goals:\n  - say: {ORDER}\n    interrupt_after: 30\n")
    flags = ["--agent", await exchange.agent(Scripted(linda, SURE)), "--lockstep", "--retries", 1]
    run = await asyncio.to_thread(steerableplex, "run", order, *flags, "--out", tmp_path / "out")
    (call,) = load_calls(tmp_path / "out")
    assert (run.returncode, call.outcome, len(call.earlier)) == (3, "invalid", 1)


class StopsInTheThirdCall(Scripted):
    calls = 0

    def is_recorded(self):
        """The third call's first second is on disk."""
        return sum(soundfile.info(path).duration >= 1 for path in self.out.glob("*/call.wav")) == 3

    async def converse(self, phone):
        self.calls += 1
        if self.calls != 3:
            await super().converse(phone)
            return
        frames = 0
        async for _ in phone.frames():
            if (frames := frames + 1) == 100:
                await until(self.is_recorded)
                self.process.send_signal(self.signal)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["crash", "ctrl-c"])
async def test_a_stopped_suite_resumes_without_losing_or_repeating_a_call(
    exchange, linda, order, tmp_path, stop
):
    agent, out = StopsInTheThirdCall(linda, SURE), tmp_path / "out"
    flags = ["run", order, "--agent", await exchange.agent(agent), "--lockstep", "--repeat", 4, "--out", out]
    flags += ["--junit", junit := tmp_path / "junit.xml"]
    with running([*STEERABLEPLEX, *flags, "--concurrency", 1], stdout=subprocess.DEVNULL) as agent.process:
        agent.signal, agent.out = stop, out
        assert await asyncio.to_thread(agent.process.wait) == {signal.SIGKILL: -9, signal.SIGINT: 130}[stop]
    shown = ElementTree.parse(junit).getroot()
    assert (shown.get("tests"), [error.get("type") for error in shown.iter("error")]) == (
        "4",
        ["not_made"] * 2,
    )
    first, second = sorted(out.glob("*/result.json"))
    kept = first.read_bytes()
    second.unlink()  # As if it had been stopped between that call's end and its verdict.
    (stopped,) = set(out.iterdir()) - {first.parent, second.parent}
    assert soundfile.info(stopped / "call.wav").duration >= 1

    run = await asyncio.to_thread(steerableplex, *flags, "--resume", "--concurrency", 2)
    tally = Tally.of(load_calls(out))
    assert (run.returncode, agent.calls, tally.passed, tally.tries) == (0, 5, 4, 5), run.stdout + run.stderr
    assert first.read_bytes() == kept
    assert json.loads((stopped / "result.json").read_text())["outcome"] == "error"
    assert "pass^4 100%" in run.stdout
    assert 'tests="4" failures="0" errors="0"' in junit.read_text()


async def test_score_judges_a_users_recording_and_then_judges_it_anew(john, linda, order, tmp_path):
    sounds = [
        (0, 3.5, ORDER),
        (1, 0.2, GREETING),
        (1, 7.0, f"{SURE} It will be ready in a few minutes."),
        (0, 7.6, "Okay."),
    ]
    audio = np.zeros((13 * 24_000, 2), np.float32)
    for channel, at_s, text in sounds:
        clip = (await (john, linda)[channel].speak(text)).audio
        audio[round(at_s * 24_000) :][: len(clip), channel] = clip
    soundfile.write(tmp_path / "mine.flac", soxr.resample(audio[:, ::-1].copy(), 24_000, 44_100), 44_100)
    out = tmp_path / "out"
    run = steerableplex(
        "score", tmp_path / "mine.flac", "--agent-channel", "left", "--scenario", order, "--out", out
    )
    (call,) = load_calls(out)
    assert (run.returncode, call.checks[0].passed) == (0, True), run.stdout + run.stderr
    asked_s = 3.5 + len((await john.speak(ORDER)).audio) / 24_000
    metrics = call.metrics
    assert metrics.response_latency_ms.values == pytest.approx(((7.0 - asked_s) * 1000,), abs=40)
    assert (metrics.selectivity.rate, metrics.yield_rate.count) == (1, 0)
    order.write_text("name: mine\ngoals: [Order.]\nexpect: [{max_response_ms: 500}]")
    assert steerableplex("score", out, "--scenario", order).returncode == 1
