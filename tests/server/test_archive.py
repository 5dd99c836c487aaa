"""Listing and deleting past calls."""

import contextlib
import json
import os

import httpx2
import pytest
from websockets.asyncio.client import connect

from steerableplex.core.errors import SteerablePlexError
from steerableplex.evaluation.reports.exports import Exports
from steerableplex.evaluation.suite import suite_result
from steerableplex.runner.serving import ARCHIVE
from steerableplex.server.api import archive
from steerableplex.server.api.guard import Access
from steerableplex.server.api.public import public_api
from steerableplex.server.api.state import ServerState
from tests.evaluation.stored import store
from tests.exchange import ORDER, scenario


def client_of(out, token=None):
    """Of a server that has loaded no model."""
    transport = httpx2.ASGITransport(public_api(ServerState(out), Access(token), ARCHIVE))
    return httpx2.AsyncClient(transport=transport, base_url="http://localhost")


async def listed(http, **query):
    return [call["call_id"] for call in (await http.get("/v1/results", params=query)).json()]


async def test_deleting_takes_the_token_and_leaves_nothing_of_the_call(tmp_path):
    gone, kept = store(tmp_path, "failed", text="My PIN is 4711."), store(tmp_path, "passed")
    Exports(html=tmp_path / "report.html", junit=tmp_path / "junit.xml").show(suite_result([gone, kept]))
    http, path = client_of(tmp_path, "secret"), f"/v1/results/{gone.call_id}"
    assert (await http.delete(path)).status_code == 401
    http.headers["Authorization"] = "Bearer secret"
    assert (await http.delete(path, headers={"Origin": "https://other.example"})).status_code == 403
    assert [(await http.delete(path)).status_code for _ in range(2)] == [204, 404]
    assert await listed(http) == [kept.call_id]
    left = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert (b"My PIN is" in left, gone.call_id.encode() in left) == (False, False)


@pytest.mark.parametrize("name", ["link", "notes", "%2E%2E", "..%2Fprivate", "%2E", "notes%00"])
async def test_only_a_call_folder_within_the_servers_own_is_deleted(tmp_path, name):
    outside, out = store(tmp_path / "private", "passed").folder, tmp_path / "runs"
    (out / "notes").mkdir(parents=True)
    (out / "notes/todo.txt").touch()
    (out / "link").symlink_to(outside)
    before = sorted(tmp_path.rglob("*"))
    assert (await client_of(out).delete(f"/v1/results/{name}")).status_code == 404
    assert sorted(tmp_path.rglob("*")) == before


async def test_older_calls_come_a_page_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_LISTED", 2)
    ids, http = (
        sorted((store(tmp_path, "passed").call_id for _ in range(3)), reverse=True),
        client_of(tmp_path),
    )
    assert [await listed(http), await listed(http, before=ids[1])] == [ids[:2], ids[2:]]


async def test_a_live_call_is_not_deleted_even_by_a_replica_and_hanging_up_deletes_nothing(exchange):
    address, replica = await exchange.serve({"test": scenario(ORDER)}), client_of(exchange.out)
    async with (
        httpx2.AsyncClient(base_url=f"http://{address}", trust_env=False, timeout=60) as own,
        connect(f"ws://{address}/v1/call") as socket,
    ):
        await socket.send(json.dumps({"type": "start", "scenario": "test", "lockstep": True}))
        call_id = json.loads(await socket.recv())["call_id"]
        for http in (own, replica):
            assert ((await http.delete(f"/v1/results/{call_id}")).status_code, await listed(http)) == (
                409,
                [],
            )
        assert (await own.delete(f"/v1/calls/{call_id}")).status_code == 204
        await exchange.state.idle()
        assert (await own.delete(f"/v1/calls/{call_id}")).status_code == 404
        assert await listed(replica) == [call_id]


async def test_a_verdict_that_comes_while_its_call_is_deleted_is_not_left_behind(tmp_path, monkeypatch):
    call, remove = store(tmp_path, "failed"), os.rmdir

    def judge_meanwhile(*args, **kwargs):
        with contextlib.suppress(SteerablePlexError):
            call.write()
        remove(*args, **kwargs)

    monkeypatch.setattr(os, "rmdir", judge_meanwhile)
    assert (await client_of(tmp_path).delete(f"/v1/results/{call.call_id}")).status_code == 204
    assert not list(tmp_path.iterdir())
