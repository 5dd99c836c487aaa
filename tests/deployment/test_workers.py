"""`serve --workers`, as a process of its own."""

import asyncio
import contextlib
import json
import signal
import subprocess

import httpx2
import psutil
import pytest
import soundfile
from websockets.asyncio.client import connect

from steerableplex.core.audio.frames import to_pcm
from steerableplex.core.call_folder import EVENTS, RESULT
from steerableplex.evaluation.result import Result
from steerableplex.server.places import Places
from tests.actor.duplex.tiny import MIMI, write_model
from tests.agents import SURE
from tests.clocks import until
from tests.deployment.test_operation import DialledIn
from tests.exchange import ORDER
from tests.programs import STEERABLEPLEX, free_port, running, wait_until_up


def test_workers_share_the_places():
    taken = [0, 0]
    one, other = Places(3, taken, 0), Places(3, taken, 1)
    assert [one.take(), other.take(), other.take(), one.take()] == [True, True, True, False]
    other.give_back()
    assert (one.free, one.take(), taken) == (1, True, [2, 1])


class Server:
    def __init__(self, stack, process, address, out):
        self._stack, self.process, self.address, self.out = stack, process, address, out
        self.http = httpx2.AsyncClient(base_url=f"http://{address}", trust_env=False, timeout=200)

    @property
    def children(self):
        return psutil.Process(self.process.pid).children()

    async def call(self):
        """In lockstep, a call stays live for as long as its agent stalls."""
        socket = await self._stack.enter_async_context(
            connect(f"ws://{self.address}/v1/call", max_queue=None)
        )
        await socket.send(json.dumps({"type": "start", "scenario": "test", "lockstep": True}))
        call_id = json.loads(await socket.recv())["call_id"]
        await play(socket, 55)
        return socket, call_id

    def holder(self, call_id):
        log = str(self.out / call_id / EVENTS)
        (worker,) = [child for child in self.children if any(file.path == log for file in child.open_files())]
        return worker

    async def result(self, call_id):
        await until((self.out / call_id / RESULT).exists)
        return Result.read(self.out / call_id)


async def play(socket, frames):
    """The last event, if the call ends first."""
    event = None
    async for message in socket:
        if isinstance(message, str):
            event = json.loads(message)
            continue
        await socket.send('{"type": "next"}')
        if not (frames := frames - 1):
            return None
    return event


@contextlib.asynccontextmanager
async def serving(folder, *flags):
    (folder / "test.yaml").write_text(f"goals:\n  - say: {ORDER}\n")
    port, out = free_port(), folder / "runs"
    command = [*STEERABLEPLEX, "serve", folder / "test.yaml", "--workers", 2, "--port", port, "--out", out]
    async with contextlib.AsyncExitStack() as stack:
        process = stack.enter_context(running([*command, *flags], stdout=subprocess.PIPE))
        wait_until_up(f"http://127.0.0.1:{port}/readyz", process)
        assert [process.stdout.readline().split()[0] for _ in range(2)] == ["Open", "Listening"]
        server = Server(stack, process, f"127.0.0.1:{port}", out)
        async with server.http, asyncio.timeout(400):
            yield server


async def test_a_worker_that_dies_loses_only_its_own_call_and_is_replaced(linda, tmp_path):
    async with serving(tmp_path, "--concurrency", 2) as server:
        (_, lost_id), (kept, kept_id) = await server.call(), await server.call()
        victim, survivor = server.holder(lost_id), server.holder(kept_id)
        assert victim != survivor
        assert {call["call_id"] for call in (await server.http.get("/v1/calls")).json()} == {lost_id, kept_id}
        assert (await DialledIn(b"").call(server.address))["retry_after_s"]

        victim.kill()
        assert await play(kept, 10) is None
        steered = await server.http.post(f"/v1/calls/{kept_id}/instructions", json={"say": "One more thing."})
        assert steered.is_success, steered.text
        assert (await server.http.delete(f"/v1/calls/{kept_id}")).status_code == 204
        assert (await play(kept, 10_000))["type"] == "result"
        assert (await server.result(lost_id)).outcome == "error"
        assert soundfile.info(server.out / lost_id / "call.wav").duration >= 0.5

        reply, seen = to_pcm((await linda.speak(f"{SURE} Goodbye.")).audio), set()

        def stop_once_both_are_live(agent, event):
            if event["type"] == "started":
                seen.add(event["call_id"])
            if len(seen) == 2 and agent is agents[1] and agent.frames == 5:
                server.process.send_signal(signal.SIGTERM)

        workers = server.children
        assert (len(workers), survivor in workers) == (2, True)
        counted = 'steerableplex_calls_total{outcome="error"} 1.0'
        while counted not in (await server.http.get("/metrics")).text:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        agents = [DialledIn(reply, on=stop_once_both_are_live) for _ in range(2)]
        results = await asyncio.gather(*(agent.call(server.address) for agent in agents))
        assert [result["outcome"] for result in results] == ["passed", "passed"]
        await asyncio.to_thread(server.process.wait, 60)
        assert not any(worker.is_running() for worker in workers)


async def test_an_engine_that_dies_ends_its_calls_as_errors_with_their_recordings(tmp_path):
    model = write_model(tmp_path / "model")
    async with serving(
        tmp_path, "--model", model, "--mimi", MIMI, "--device", "cpu", "--concurrency", 2
    ) as server:
        calls = [await server.call(), await server.call()]
        (engine,) = set(server.children) - {server.holder(call_id) for _, call_id in calls}
        engine.kill()
        for socket, call_id in calls:
            result = await play(socket, 10_000)
            assert (result["outcome"], "engine's process has died" in result["reason"]) == ("error", True)
            assert soundfile.info(server.out / call_id / "call.wav").duration >= 1
        assert (await server.http.get("/readyz")).json() == {"phase": "broken"}


@pytest.mark.long
async def test_one_external_director_steers_the_calls_of_all_the_workers(linda, tmp_path):
    port, reply = free_port(), to_pcm((await linda.speak(f"{SURE} Goodbye.")).audio)
    token = ["--internal-token", "shared"]
    with running([*STEERABLEPLEX, "director", "--server", f"http://127.0.0.1:{port}", *token]):
        async with serving(tmp_path, "--director", "external", "--internal-port", port, *token) as server:
            results = await asyncio.gather(*(DialledIn(reply).call(server.address) for _ in range(2)))
    assert [result["outcome"] for result in results] == ["passed", "passed"]
