"""`run --ray` on real nodes, which ask for a token."""

import asyncio

import numpy as np
import pytest
import soundfile

from steerableplex import AsyncSimulator, Settings
from steerableplex.core.agents import Agent
from steerableplex.core.call_folder import read_log
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import load_scenarios
from steerableplex.evaluation.suite import Tally
from steerableplex.runner.plan import Plan
from tests.agents import SURE, Scripted
from tests.programs import steerableplex
from tests.results import load_calls
from tests.runner.ray.nodes import Nodes, kill

TOKEN = "not-for-any-log"


@pytest.fixture
def nodes(monkeypatch):
    for name in ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"):
        monkeypatch.delenv(name, raising=False)
    with Nodes() as nodes:
        yield nodes


@pytest.fixture
def order(tmp_path):
    soundfile.write(tmp_path / "hum.wav", np.sin(np.arange(24_000) / 20) / 4, 24_000)
    (path := tmp_path / "order.yaml").write_text(
        "goals: [{say: 'A large coffee, please. Goodbye.'}]\nline: {noise: hum.wav, snr_db: 50}"
    )
    return path


class CutsThePower(Scripted):
    """Once both nodes are in mid-call, and in lockstep wait for it."""

    calls = 0

    def __init__(self, voice, cut):
        super().__init__(voice, f"{SURE} Goodbye.", greeting="Hello?")
        self._cut, self._both = cut, asyncio.Barrier(2)

    async def converse(self, phone):
        self.calls += 1
        if self.calls <= 2:
            frames = phone.frames

            async def until_the_cut():
                count = 0
                async for frame in frames():
                    if (count := count + 1) == 25 and await self._both.wait() == 0:
                        self._cut()
                    yield frame

            phone.frames = until_the_cut
        await super().converse(phone)


async def test_a_suite_has_every_call_once_after_a_node_is_killed(exchange, linda, nodes, order, tmp_path):
    _, second = [await asyncio.to_thread(nodes.add) for _ in range(2)]
    (scenario,), out = load_scenarios([order]), tmp_path / "out"

    def cut():
        kill(second)
        (tmp_path / "hum.wav").unlink()  # The later calls can only have it from the copy that was shipped.

    agent = CutsThePower(linda, cut)
    flags = ["--agent", await exchange.agent(agent), "--token", TOKEN, "--lockstep", "--ray", nodes.address]
    flags += ["--repeat", 3, "--retries", 0, "--seed", 7, "--out", out, "--junit", tmp_path / "junit.xml"]
    run = await asyncio.to_thread(steerableplex, "run", order, *flags, env=nodes.machine(nodes.token))

    assert (run.returncode, run.stdout.count("was lost")) == (0, 1), run.stdout + run.stderr
    calls = load_calls(out)
    assert (agent.calls, Tally.of(calls).passed, Tally.of(calls).tries) == (4, 3, 3)
    assert sorted((call.trial.repeat, call.seed) for call in calls) == [(0, 7), (1, 8), (2, 9)]
    assert set(out.iterdir()) == {call.folder for call in calls}
    for call in calls:
        log = read_log(call.folder)
        assert (log.start.scenario, call.scenario_digest) == (scenario, scenario.digest)
        assert soundfile.info(call.folder / "call.wav").duration == pytest.approx(log.end.at_s, abs=0.1)
    assert 'tests="3"' in (tmp_path / "junit.xml").read_text()
    written = [path for folder in (out, nodes.folder) for path in folder.rglob("*") if path.is_file()]
    for secret in (TOKEN, nodes.token):
        assert not [path for path in written if secret.encode() in path.read_bytes()]
        assert secret not in run.stdout + run.stderr


async def test_a_bad_token_or_another_version_is_named_before_any_call(
    nodes, order, tmp_path, monkeypatch, capfd
):
    (tmp_path / "steerableplex.py").write_text("__version__ = '0.0.1'")
    await asyncio.to_thread(nodes.add, PYTHONPATH=str(tmp_path))
    plan, out = Plan(load_scenarios([order]), Agent("ws://127.0.0.1:1"), 0), tmp_path / "out"
    capfd.readouterr()

    async def refusal(token):
        for name, value in nodes.machine(token).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(InputError) as raised:
            async with AsyncSimulator(out, Settings(ray=nodes.address)) as simulator:
                await simulator.submit(plan)
        return str(raised.value)

    for token in (None, TOKEN):
        (line,) = (await refusal(token)).splitlines()
        assert ("token is missing or wrong" in line, TOKEN in line) == (True, False), line
        assert (capfd.readouterr(), out.exists()) == (("", ""), False)
    logs = [path.read_bytes() for path in nodes.folder.rglob("*") if path.is_file()]
    assert not [log for log in logs if TOKEN.encode() in log or nodes.token.encode() in log]

    assert "on 127.0.0.1: It has steerableplex 0.0.1" in await refusal(nodes.token)
    assert not list(out.iterdir())
