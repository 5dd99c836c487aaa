"""When a run starts its next call. No test here depends on how fast the machine is."""

import asyncio

import pytest

from steerableplex import Agent, Settings
from steerableplex.core.events import Ended, GoalChanged, Late, Transcribed
from steerableplex.runner.agent_load import AgentLoad
from steerableplex.runner.headroom import Headroom, Usage
from steerableplex.runner.pacer import Pacer
from steerableplex.services.worker import Demand
from tests.clocks import VirtualLoop

DONE = GoalChanged(at_s=5, goal=0, done=True, evidence="Hello.")


def said(speaker, start_s, end_s):
    return Transcribed(at_s=end_s, speaker=speaker, text="Hello.", start_s=start_s, end_s=end_s, final=True)


def ended(cause="finished", **fields):
    return Ended(at_s=9, cause=cause, reason="It ended.", **fields)


def answered(load, now_s=0.0):
    call = load.place(now_s, goals=2)
    for event in (said("agent", 0.2, 1), DONE, said("agent", 6, 7)):
        load.note(now_s, call, event)
    return call


@pytest.mark.parametrize(("ours_s", "others_s", "held"), [(1, 0, 16), (4, 0, 4), (1, 1, 4), (20, 0, 0)])
def test_headroom_follows_what_a_call_costs_us_and_the_agent(ours_s, others_s, held):
    headroom = Headroom(cores=2)
    headroom.add(Usage(0, 0, 0, 0))
    assert not headroom.holds(1)
    headroom.add(Usage(5, 10, ours_s, others_s))
    assert sum(headroom.holds(calls) for calls in range(1, 40)) == held


def test_demand_rises_with_jobs_and_fades_without():
    now_s = 0.0
    demand = Demand(lambda: now_s)
    demand.change(+2)
    now_s = 60.0
    assert demand.change(-2) == pytest.approx(2, abs=0.01)
    now_s = 120.0
    assert demand.change() == pytest.approx(0, abs=0.01)


def test_an_agent_gets_no_second_call_before_it_has_spoken_in_the_first():
    load = AgentLoad(12, adapts=True)
    first = load.place(0, goals=1)
    assert not load.has_room
    load.note(1, first, said("agent", 0.2, 1))
    assert load.has_room
    load.place(1, goals=1)
    assert not load.has_room


@pytest.mark.parametrize(
    ("events", "adapts", "crowding"),
    [
        ([ended("error", busy=True)], True, "refused"),
        ([ended("error", busy=True)], False, "refused"),
        ([said("agent", 0.2, 2), ended("hung_up")], True, "refused"),
        ([ended("agent_silent")], True, "ignored"),
        ([said("agent", 20, 21), DONE, ended()], True, "ignored"),
        ([ended("agent_silent")], False, None),
        ([said("agent", 0.2, 2), DONE, ended("hung_up")], True, None),
        ([ended("error", cancelled=True)], True, None),
    ],
)
def test_how_a_second_call_ends_says_whether_the_agent_had_room(events, adapts, crowding):
    load = AgentLoad(12, adapts)
    answered(load)
    second = load.place(10, goals=2)
    for event in events:
        load.note(30, second, event)
    assert (second.crowding, load.limit) == (crowding, 1 if crowding else 12)


def test_a_fault_stands_in_a_call_alone_and_at_a_number_that_the_agent_has_held():
    load = AgentLoad(12, adapts=True)
    alone = load.place(0, goals=2)
    load.note(1, alone, ended("error", busy=True))
    _, second = answered(load), answered(load)
    load.note(9, second, ended())
    mute = load.place(10, goals=2)
    load.note(40, mute, ended("agent_silent"))
    assert (alone.crowding, mute.crowding, load.limit) == (None, None, 12)


def test_an_agent_that_drops_its_call_for_the_next_gets_one_at_a_time():
    load = AgentLoad(12, adapts=True)
    first = answered(load)
    load.place(8, goals=2)
    load.note(8.1, first, ended("disconnected"))
    assert (first.crowding, load.limit) == ("dropped", 1)


@pytest.mark.parametrize(("response_s", "has_room"), [(0.8, True), (2.0, False)])
def test_an_agent_that_slows_down_gets_no_more_calls(response_s, has_room):
    load = AgentLoad(12, adapts=True)

    def respond(call, after_s):
        for start_s in range(10, 80, 10):
            load.note(0, call, said("caller", start_s, start_s + 1))
            load.note(0, call, said("agent", start_s + 1 + after_s, start_s + 5))

    respond(answered(load), 0.7)
    answered(load)
    respond(answered(load), response_s)
    assert load.has_room == has_room


class Machine:
    cores = 2

    def __init__(self, share_a_call):
        self._share = share_a_call

    def usage(self, call_s):
        return Usage(asyncio.get_running_loop().time(), call_s, call_s * self._share, 0)


@pytest.fixture
def starts(monkeypatch):
    """When each call of a minute starts, from the first."""

    async def at_once(job, *arguments):
        return job(*arguments)

    monkeypatch.setattr(asyncio, "to_thread", at_once)

    async def run(share, settings, agent, news):
        now_s, started_s = asyncio.get_running_loop().time, []
        pacer = Pacer(settings, Machine(share), now_s)

        async def call(call_id):
            async with pacer.turn(agent) as place:
                place(call_id, 1)
                started_s.append(now_s())
                for event in (said("agent", 0, 1), *news):
                    pacer.note(call_id, event)
                await asyncio.sleep(60)
                pacer.note(call_id, ended())

        await asyncio.gather(*(call(str(number)) for number in range(20)))
        return [at_s - started_s[0] for at_s in started_s]

    def on_a_virtual_clock(share, concurrency=None, url="ws://127.0.0.1:9", news=()):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            return runner.run(run(share, Settings(concurrency=concurrency), Agent(url), news))

    return on_a_virtual_clock


@pytest.mark.parametrize(
    ("share", "choices", "at_once"),
    [
        (0.05, {}, 12),
        (0.3, {}, 5),
        (1.5, {}, 1),
        (1.5, {"concurrency": 16}, 16),
        (0.05, {"url": "sip:agent@127.0.0.1"}, 1),
        (0.05, {"url": "sip:agent@127.0.0.1", "concurrency": 3}, 3),
    ],
)
def test_as_many_calls_start_as_the_machine_and_the_settings_allow(starts, share, choices, at_once):
    assert sum(at_s < 60 for at_s in starts(share, **choices)) == at_once


def test_calls_start_apart_and_further_apart_after_a_late_frame(starts):
    assert starts(0.05, concurrency=16)[15] == pytest.approx(7.5, abs=0.1)
    assert starts(0.05, news=[Late(at_s=0, cause="clock", frames=1, late_ms=50)])[5] == pytest.approx(
        15, abs=0.1
    )
