"""A suite with default settings, against agents that take one call at a time."""

import pytest
from websockets.asyncio.server import serve

from steerableplex import Agent, AsyncSimulator, Observer
from steerableplex.core.net.listening import address_of, bind
from steerableplex.demo.phone import pick_up
from steerableplex.runner import loading, pacer
from steerableplex.runner.headroom import Headroom
from tests.agents import GREETING, SURE, Scripted
from tests.exchange import ORDER, scenario


class Notices(Observer):
    def __init__(self):
        self.given = []

    def notice(self, text):
        self.given.append(text)


@pytest.mark.parametrize("refusal", ["HTTP 503", "close 1013", "hang up"])
async def test_a_call_that_a_full_agent_turns_away_is_made_again(
    refusal, linda, stt, no_warm_up, tmp_path, monkeypatch
):
    monkeypatch.setattr(loading, "load_stt", lambda name, background: stt)
    monkeypatch.setattr(Headroom, "holds", lambda self, calls: True)
    monkeypatch.setattr(pacer, "_POLL_S", 0.001)
    live, refused, notices = [], [], Notices()

    def turn_away(connection, request):
        if live and refusal == "HTTP 503":
            refused.append(connection)
            return connection.respond(503, "Full")
        return None

    async def converse(phone):
        await Scripted(linda, SURE, greeting=GREETING).converse(phone)

    async def answer(connection):
        if live:
            refused.append(connection)
            await connection.close(1013 if refusal == "close 1013" else 1000)
            return
        live.append(connection)
        try:
            await pick_up(connection, converse=converse)
        finally:
            live.clear()

    listening = bind("127.0.0.1", 0)
    agent = Agent(f"ws://{address_of(listening)}", lockstep=True)
    async with (
        serve(answer, sock=listening, process_request=turn_away),
        AsyncSimulator(tmp_path, observer=notices) as simulator,
    ):
        suite = await simulator.run(
            [scenario(ORDER, expect=[{"says": "no problem"}])], agent, repeat=2, retries=0
        )
    assert [call.outcome for call in suite] == ["passed", "passed"]
    assert (len(refused), len(list(tmp_path.iterdir()))) == (1, 2)
    assert notices.given == [
        "The agent refused a call while it held others. That call is made again, with at most 1 at once."
    ]
