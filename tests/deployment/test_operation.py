"""A server that is left running."""

import asyncio
import contextlib
import errno
import json
import socket
import subprocess
import threading
import wave

import httpx2
import pytest
import soundfile
from prometheus_client.parser import text_string_to_metric_families
from websockets.asyncio.client import connect

from steerableplex.actor.cascade.session import CascadeSession
from steerableplex.core.audio.frames import to_pcm
from steerableplex.core.call_folder import read_log
from steerableplex.runner.serving import ARCHIVE
from steerableplex.server.api.guard import Access
from steerableplex.server.api.public import public_api
from steerableplex.server.api.state import ServerState
from tests.agents import SURE
from tests.clocks import until
from tests.exchange import BYE, ORDER, WHEN, scenario
from tests.programs import STEERABLEPLEX, free_port, running, steerableplex, wait_until_up

SCENARIOS = {"test": scenario(ORDER, BYE), "other": scenario(WHEN, name="other")}


class DialledIn:
    """An agent that answers each of the caller's lines, and lets a test act at any frame or event."""

    def __init__(self, reply, name="test", on=lambda agent, event: None, stalls_at=None):
        self._reply, self._on, self._stalls_at = reply, on, stalls_at
        self._start = {"type": "start", "scenario": name, "lockstep": True}
        self.frames, self.events = 0, []

    @property
    def lines(self):
        return [e["text"] for e in self.events if e.get("final") and e["speaker"] == "caller"]

    async def call(self, address):
        async with connect(f"ws://{address}/v1/call") as socket:
            await socket.send(json.dumps(self._start))
            with contextlib.suppress(Exception):
                async for message in socket:
                    event = {"type": "frame"} if isinstance(message, bytes) else json.loads(message)
                    self._on(self, event)
                    if event["type"] == "frame":
                        self.frames += 1
                        if self.frames != self._stalls_at:
                            await socket.send('{"type": "next"}')
                        continue
                    self.events.append(event)
                    if event.get("final") and event["speaker"] == "caller":
                        await socket.send(self._reply)
        return self.events[-1]


@pytest.fixture
async def reply(linda):
    return to_pcm((await linda.speak(f"{SURE} Goodbye.")).audio)


@pytest.fixture
async def get():
    async with httpx2.AsyncClient(trust_env=False, timeout=None) as client:
        yield lambda address, path: client.get(f"http://{address}{path}")


async def test_a_server_is_alive_before_it_is_ready_and_refuses_calls_until_then(exchange, get, reply):
    address = await exchange.app(public_api(ServerState(exchange.out), Access(), ARCHIVE))
    assert [(await get(address, path)).status_code for path in ("/healthz", "/readyz", "/v1/calls")] == [
        200,
        503,
        429,
    ]
    refusal = await DialledIn(reply).call(address)
    assert (refusal["reason"], refusal["retry_after_s"]) == ("The server is still loading its models.", 5)


async def test_a_server_whose_actor_has_failed_is_not_ready(exchange, get, reply):
    address = await exchange.serve(SCENARIOS)
    exchange.actor.failure = "The engine failed."
    assert (await get(address, "/readyz")).json() == {"phase": "broken"}
    assert "must be restarted" in (await DialledIn(reply).call(address))["reason"]


async def test_metrics_count_a_call(exchange, get, reply):
    address = await exchange.serve(SCENARIOS)

    async def totals():
        families = text_string_to_metric_families((await get(address, "/metrics")).text)
        samples = [sample for family in families for sample in family.samples]
        names = ("calls_total", "frame_seconds_count", "director_lag_seconds_count")
        return [sum(s.value for s in samples if s.name == f"steerableplex_{name}") for name in names]

    before, agent = await totals(), DialledIn(reply, "other")
    await agent.call(address)
    calls, frames, polls = (now - then for now, then in zip(await totals(), before, strict=True))
    assert (calls, frames) == (1, agent.frames)
    assert polls >= agent.frames // 100


@pytest.mark.parametrize(("within_s", "outcome"), [(600, "passed"), (0, "error")])
async def test_draining_refuses_new_calls_and_lets_live_ones_end(exchange, get, reply, within_s, outcome):
    address, under_way = await exchange.serve(SCENARIOS), asyncio.Event()
    live = asyncio.create_task(
        DialledIn(reply, on=lambda agent, _: agent.frames and under_way.set()).call(address)
    )
    await under_way.wait()
    draining = asyncio.create_task(exchange.state.drain(within_s))
    assert (await get(address, "/readyz")).json() == {"phase": "draining"}
    assert (await DialledIn(reply).call(address))["reason"] == "The server is shutting down."
    await draining
    assert (await live)["outcome"] == outcome


async def test_one_calls_exception_or_stalled_reader_harms_no_other(exchange, reply, monkeypatch):
    step = CascadeSession.step

    def fails_for_one(self, now_s, *arguments):
        return 1 / 0 if self._scenario.name == "other" and now_s > 1 else step(self, now_s, *arguments)

    monkeypatch.setattr(CascadeSession, "step", fails_for_one)
    address = await exchange.serve(SCENARIOS)
    narrow = socket.create_connection(address.split(":"))
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    started = asyncio.get_running_loop().create_future()
    sound = DialledIn(reply, on=lambda agent, event: event["type"] == "started" and started.set_result(event))
    calls = asyncio.gather(sound.call(address), DialledIn(reply, "other").call(address))
    async with connect(f"ws://{address}/v1/call", close_timeout=0) as stalled:
        await stalled.send(json.dumps({"type": "start", "scenario": "test"}))
        watch = f"ws://{address}/v1/calls/{(await started)['call_id']}/watch"
        async with connect(watch, sock=narrow, close_timeout=0) as watcher:
            for reader in (stalled, watcher):
                reader.transport.pause_reading()
            good, bad = await calls
    assert (good["outcome"], sound.lines) == ("passed", [ORDER, BYE])
    assert (bad["outcome"], "ZeroDivisionError" in bad["reason"]) == ("error", True)


async def test_a_full_disk_ends_the_call_with_that_reason(exchange, reply, monkeypatch):
    refused = threading.Semaphore(0)

    def full(self, data):
        refused.release()
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill(agent, event):
        if agent.frames == 50:
            monkeypatch.setattr(wave.Wave_write, "writeframes", full)
        if (
            agent.frames == 110 and event["type"] == "frame"
        ):  # Two writes were due by now, and the recorder's thread may be behind.
            assert all(refused.acquire(timeout=60) for _ in range(2))

    agent = DialledIn(reply, on=fill)
    await agent.call(await exchange.serve(SCENARIOS))
    end, last = agent.events[-2:]
    assert (end["cause"], last["type"]) == ("error", "error")
    assert end["reason"].endswith("No space left on device.")
    assert agent.frames < 150


async def test_the_processes_survive_a_killed_director_and_a_killed_server_leaves_its_calls(reply, tmp_path):
    (tmp_path / "test.yaml").write_text(f'goals:\n- say: {ORDER}\n- say: "{BYE}"')
    port, internal, out = free_port(), free_port(), tmp_path / "out"
    serve = ["serve", tmp_path / "test.yaml", "--port", port, "--out", out]
    serve += [
        "--director",
        "external",
        "--internal-port",
        internal,
        "--internal-token",
        "t",
        "--log-format",
        "json",
    ]
    direct = [*STEERABLEPLEX, "director", "--server", f"http://127.0.0.1:{internal}", "--internal-token", "t"]
    with contextlib.ExitStack() as processes, (tmp_path / "log").open("w") as log:
        server = processes.enter_context(
            running([*STEERABLEPLEX, *serve], stdout=subprocess.PIPE, stderr=log)
        )
        director = processes.enter_context(running(direct))
        await asyncio.to_thread(wait_until_up, f"http://127.0.0.1:{port}/readyz", server)

        def replace_the_director(agent, event):
            if event["type"] == "goal" and event["goal"] == 0:
                director.kill()
                processes.enter_context(running(direct))

        survivor = DialledIn(reply, on=replace_the_director)
        result = await survivor.call(f"127.0.0.1:{port}")
        assert survivor.lines == [ORDER, BYE]
        assert [goal["done"] for goal in result["goals"]] == [True, True]

        victim = DialledIn(reply, stalls_at=400)
        calling = asyncio.create_task(victim.call(f"127.0.0.1:{port}"))
        await until(lambda: victim.frames == 400 or calling.done())
        folder = out / victim.events[0]["call_id"]
        await until(lambda: soundfile.info(folder / "call.wav").duration > victim.frames / 50 - 1)
        server.kill()
        await calling
    assert read_log(folder).transcript[0].text == ORDER
    scored = await asyncio.to_thread(steerableplex, "score", folder)
    assert (scored.returncode, "error   test: The call never ended" in scored.stdout) == (3, True)
    entries = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert [entry.get("outcome") for entry in entries if entry.get("call_id") == result["call_id"]][
        -1
    ] == result["outcome"]


def test_doctor_runs_each_part_and_names_a_dead_endpoint(tmp_path):
    endpoint = ["--llm-url", f"http://127.0.0.1:{free_port()}/v1", "--llm-model", "m"]
    run = steerableplex("doctor", "--out", tmp_path, "--judge-model", "m", *endpoint)
    verdicts = {line.split()[1]: line.split()[0] for line in run.stdout.splitlines()}
    assert (run.returncode, verdicts["director"]) == (3, "bad"), run.stdout + run.stderr
    assert verdicts["actor"] in ("ok", "weak")  # It is weak where it is slow.
    assert "cannot be reached" in run.stdout
