"""Two servers, each with its director, behind HAProxy as `examples/haproxy.cfg` sets it up."""

import asyncio
import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import httpx2
import pytest
from websockets import InvalidStatus
from websockets.asyncio.client import connect

from steerableplex.server.api.guard import Access
from tests.clocks import until
from tests.exchange import ORDER, Exchange, scenario
from tests.programs import free_port, require, running

SETTINGS = Path(__file__).parents[2] / "examples/haproxy.cfg"
TOKEN = "not-for-any-log"
START = json.dumps({"type": "start", "scenario": "test", "lockstep": True})


class Proxy:
    def __init__(self, stack, address, replicas, log):
        self._stack, self.address, self.replicas, self.log = stack, address, replicas, log
        self.http = httpx2.AsyncClient(
            base_url=f"http://{address}",
            headers={"Authorization": f"Bearer {TOKEN}"},
            trust_env=False,
            timeout=200,
        )

    async def open(self, path, **options):
        url = f"ws://{self.address}{path}?token={TOKEN}"
        return await self._stack.enter_async_context(
            connect(url, open_timeout=200, max_queue=None, **options)
        )

    async def call(self, socket=None):
        """In lockstep, a call whose agent says nothing stays live."""
        socket = socket or await self.open("/v1/call")
        await socket.send(START)
        call_id = json.loads(await socket.recv())["call_id"]
        await until(lambda: any(call_id in each.runner.registry.calls for each in self.replicas.values()))
        return socket, call_id

    def holder(self, call_id):
        (name,) = [name for name, each in self.replicas.items() if (each.out / call_id).is_dir()]
        return name

    async def hang_up(self, socket, call_id):
        assert (await self.http.delete(f"/v1/calls/{call_id}")).status_code == 204
        await socket.close()
        return (await self.http.get(f"/v1/results/{call_id}")).json()


@pytest.fixture
async def proxy(exchange, tmp_path):
    haproxy = require(shutil.which("haproxy"), "haproxy is not installed (Debian)")
    replicas = {
        name: Exchange(exchange.stack, exchange.transcriber, exchange.actor, tmp_path / name) for name in "ab"
    }
    addresses = {"PROXY_ADDRESS": f"127.0.0.1:{free_port()}"}
    for name, replica in replicas.items():
        replica.max_calls = 1
        addresses[f"REPLICA_{name.upper()}"] = await replica.serve({"test": scenario(ORDER)}, Access(TOKEN))
    # A busy machine must not look like a dead replica.
    settings = tmp_path / SETTINGS.name
    settings.write_text(SETTINGS.read_text().replace("timeout check 5s", "timeout check 200s"))
    async with contextlib.AsyncExitStack() as stack:
        log = stack.enter_context((tmp_path / "proxy.log").open("w"))
        process = stack.enter_context(
            running(
                [haproxy, "-f", settings], env=os.environ | addresses, stdout=log, stderr=subprocess.STDOUT
            )
        )
        proxy = Proxy(stack, addresses["PROXY_ADDRESS"], replicas, tmp_path / "proxy.log")
        await stack.enter_async_context(proxy.http)
        while True:
            assert process.poll() is None, proxy.log.read_text()
            with contextlib.suppress(httpx2.ConnectError):
                await proxy.http.get("/readyz")
                break
            await asyncio.sleep(0.05)
        yield proxy


async def test_a_call_is_refused_only_when_every_replica_is_full(proxy, exchange):
    first = await proxy.call()
    for _ in range(2):  # Whichever replica is next in the round.
        socket, call_id = await proxy.call()
        assert proxy.holder(call_id) != proxy.holder(first[1])
        await proxy.hang_up(socket, call_id)

    dialled = []

    async def agent(socket):
        dialled.append(socket.request.headers["X-SteerablePlex-Call-Id"])

    wanted = {"scenario": "test", "agent": await exchange.socket(agent)}
    for count in (1, 2):
        call_id = (await proxy.http.post("/v1/calls", json=wanted)).json()["call_id"]
        assert (await proxy.http.get(f"/v1/results/{call_id}")).status_code == 200
        assert (proxy.holder(call_id) != proxy.holder(first[1]), dialled[count - 1 :]) == (True, [call_id])

    waiting = await proxy.open("/v1/call")  # It has the last place, though it has yet to say "start".
    refused = await proxy.http.post("/v1/calls", json=wanted)
    assert (refused.status_code, refused.json()["detail"]) == (503, "The server is full.")
    for path in ("/v1/call", "/api/chat"):
        with pytest.raises(InvalidStatus) as refusal:
            await proxy.open(path)
        assert (refusal.value.response.status_code, "Retry-After" in refusal.value.response.headers) == (
            503,
            True,
        )
    await proxy.hang_up(*await proxy.call(waiting))
    await proxy.hang_up(*first)


async def test_requests_about_a_call_reach_its_replica_even_while_that_drains(proxy):
    late = await proxy.open("/v1/call")
    other = await proxy.call()
    (name,) = set("ab") - {proxy.holder(other[1])}
    draining = asyncio.create_task(proxy.replicas[name].state.drain(600))
    await asyncio.sleep(0)
    socket, call_id = await proxy.call(late)  # It was let in before the draining began.
    assert (proxy.holder(call_id), draining.done()) == (name, False)

    await proxy.hang_up(*other)
    other = await proxy.call()
    assert proxy.holder(other[1]) != name
    await until(lambda: f"ready/{name} is DOWN" in proxy.log.read_text())
    for each in (call_id, other[1]):
        watcher = await proxy.open(f"/v1/calls/{each}/watch")
        assert json.loads(await watcher.recv())["call_id"] == each
        steered = await proxy.http.post(f"/v1/calls/{each}/instructions", json={"text": "Hi.", "say": "Hi."})
        assert steered.status_code == 200
        await proxy.http.get("/", params={"replica": proxy.holder(each)})
        assert [live["call_id"] for live in (await proxy.http.get("/v1/calls")).json()] == [each]

    assert (await proxy.hang_up(socket, call_id))["result"]["call_id"] == call_id
    await draining
    assert (await proxy.http.get(f"/v1/results/{call_id}/call.wav")).content.startswith(b"RIFF")
    deleted = [(await proxy.http.delete(f"/v1/results/{each}")).status_code for each in (call_id, other[1])]
    assert deleted == [204, 409]
    await proxy.hang_up(*other)


async def test_the_token_and_the_origin_are_checked_through_the_proxy(proxy):
    async def status(**headers):
        return (await proxy.http.get("/v1/status", headers=headers)).status_code

    assert await status(Authorization="Bearer wrong") == 401
    assert await status(Host="calls.example", Origin="https://calls.example") == 200
    assert await status(Host="calls.example", Origin="https://other.example") == 403
    with pytest.raises(InvalidStatus, match="403"):
        await proxy.open("/v1/call", origin="https://other.example")
    assert len({(await proxy.http.get("/v1/status")).json()["replica"] for _ in range(4)}) == 1
    await until(lambda: "/v1/call 403" in proxy.log.read_text())
    assert TOKEN not in proxy.log.read_text()
