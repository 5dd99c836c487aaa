"""The public API, over real sockets and models."""

import asyncio
import signal
import subprocess
import sys
import threading

import pytest

import steerableplex
from steerableplex import (
    Agent,
    AgentFailed,
    AsyncSimulator,
    Endpoint,
    InputError,
    NoVerdictError,
    Observer,
    Scenario,
    Settings,
    Simulator,
)
from steerableplex.core.call_folder import read_log
from steerableplex.demo.agent_thread import agent_thread
from steerableplex.runner import loading
from tests.agents import SURE, Scripted
from tests.evaluation.stored import store
from tests.exchange import ORDER, scenario
from tests.programs import free_port

SAYS = scenario(ORDER, expect=[{"says": "no problem"}])
FORBIDS = scenario(ORDER, name="forbids", expect=[{"never_says": "no problem"}])


@pytest.fixture
def loads(monkeypatch, stt, second_stt):
    """The names of the STT models that were asked for."""
    asked = []

    def load(name, background):
        asked.append(name)
        return {stt.name: stt, second_stt.name: second_stt}[name]

    monkeypatch.setattr(loading, "load_stt", load)
    return asked


@pytest.fixture
def agent(linda):
    with agent_thread(Scripted(linda, SURE).converse) as url:
        yield Agent(url, lockstep=True)


async def test_one_simulator_calls_and_scores_in_silence_inside_a_running_loop(loads, agent, tmp_path, capfd):
    handlers, interval_s = signal.getsignal(signal.SIGINT), sys.getswitchinterval()
    threads = set(threading.enumerate())
    with Simulator(tmp_path) as simulator:
        passed = simulator.call(SAYS, agent)
        suite = simulator.run([SAYS, FORBIDS], agent, seed=3)
        (rescored,) = simulator.score(passed.folder, scenario=FORBIDS.model_copy(update={"name": "test"}))
        assert signal.getsignal(signal.SIGINT) is handlers
    passed.assert_passed()
    assert [(line.speaker, line.text) for line in passed.transcript] == [("caller", ORDER), ("agent", SURE)]
    assert [(result.outcome, result.seed) for result in suite] == [("passed", 3), ("failed", 4)]
    assert (suite.outcome, suite.exit_code, rescored.outcome) == ("failed", 1, "failed")
    with pytest.raises(AgentFailed) as failure:
        suite.assert_passed()
    assert f"s  agent   {SURE}" in str(failure.value).partition("  > ")[2]
    assert f"Audio: {suite[1].folder / 'call.wav'}" in str(failure.value)
    assert sorted(loads) == sorted(set(loads))
    assert capfd.readouterr() == ("", "")
    assert sys.getswitchinterval() == interval_s
    left = {thread.name for thread in threading.enumerate() if thread not in threads}
    assert not left & {"simulator", "director", "scoring"}


async def test_calls_awaited_together_wait_their_turn_and_a_cancelled_one_closes_its_folder(
    loads, agent, tmp_path
):
    loop, started = asyncio.get_running_loop(), asyncio.Queue()

    class Watching(Observer):
        def event(self, call_id, event):
            if event.type == "instruction":
                loop.call_soon_threadsafe(started.put_nowait, call_id)

    async with AsyncSimulator(tmp_path, Settings(concurrency=1), Watching()) as simulator:
        long = asyncio.create_task(simulator.call(scenario(*[ORDER] * 50), agent))
        call_id = await started.get()
        waiting = asyncio.gather(simulator.call(SAYS, agent), simulator.call(FORBIDS, agent))
        long.cancel()
        with pytest.raises(asyncio.CancelledError):
            await long
        assert read_log(tmp_path / call_id).end.cause == "error"
        assert [result.outcome for result in await waiting] == ["passed", "failed"]


def test_an_agent_that_is_down_gives_no_verdict(loads, tmp_path):
    with Simulator(tmp_path) as simulator:
        result = simulator.call(SAYS, Agent(f"ws://127.0.0.1:{free_port()}"))
    with pytest.raises(NoVerdictError, match=r"^error test: "):
        result.assert_passed()


def test_a_failure_is_shown_without_the_agents_control_characters(tmp_path):
    with pytest.raises(AgentFailed) as failure:
        store(tmp_path, "failed", text="No\x1b[2J way").assert_passed()
    assert "No [2J way" in str(failure.value)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Agent("localhost:8765"), "url needs a ws://"),
        (lambda: Agent("ws://a", "pcm", lockstep=True), "lockstep goes only with"),
        (lambda: Agent("ws://a", token="one\ntwo"), "^token "),
        (lambda: Endpoint("localhost", "m"), "url needs a http://"),
        (lambda: Settings(concurrency=0), "concurrency is 0"),
        (lambda: Simulator().run([], Agent("ws://a")), "at least one scenario"),
        (lambda: Simulator().call(SAYS, "ws://a"), "Give the agent as Agent"),
        (lambda: Simulator().call(scenario(), Agent("ws://a")), '"goals" is empty'),
        (lambda: Simulator().run(SAYS, Agent("ws://a"), repeat=0), "repeat is 0"),
        (lambda: Scenario.load("nowhere.yaml"), "nowhere.yaml"),
    ],
)
def test_a_mistake_is_named_before_any_model_loads(mistake, cause, loads):
    with pytest.raises(InputError, match=cause):
        mistake()
    assert not loads


def test_importing_the_package_imports_nothing_else():
    code = "import sys, steerableplex; print([name for name in sys.modules if 'steerableplex.' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
    assert all(getattr(steerableplex, name).__doc__ for name in steerableplex.__all__)
