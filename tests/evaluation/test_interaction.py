"""Metrics from timelines whose answers can be read off."""

import pytest

from steerableplex.evaluation.limits import limit
from steerableplex.evaluation.metrics import distortion, measure
from steerableplex.evaluation.speech import Span
from steerableplex.evaluation.timeline import Line, Timeline
from steerableplex.events import Late, Provoked
from steerableplex.log import CallLog
from steerableplex.scenario import Check
from tests.server.test_recorder import started


def call(caller, agent, seconds=60, **fields):
    return Timeline([Line(*line) for line in caller], [Span(*turn) for turn in agent], seconds, **fields)


def metrics(timeline):
    return measure(timeline, CallLog(started()))


def provoked(kind, onset_s, end_s, queued_s=0.0):
    return Provoked(at_s=end_s, kind=kind, goal=0, onset_s=onset_s, end_s=end_s, queued_s=queued_s)


def late(at_s, late_ms, frames=3):
    return Late(at_s=at_s, cause="clock", frames=frames, late_ms=late_ms)


def test_response_latency_and_rate():
    caller = [(0, 2), (6, 8), (12, 14), (24, 26), (30, 31, True), (40, 42)]
    found = metrics(call(caller, [(2.5, 5), (9.5, 11), (25.5, 29)], seconds=45))
    assert found.response_latency_ms.values == (500, 1500)
    assert (found.response_latency_ms.median, found.response_latency_ms.p95) == (1000, 1450)
    # The third line went unanswered. The agent spoke over the fourth, and the last two gave it no chance.
    assert (found.response_rate.rate, found.response_rate.count) == (pytest.approx(2 / 3, abs=1e-3), 3)
    assert (found.agent_interruptions.rate, found.agent_interruptions.count) == (
        pytest.approx(1 / 6, abs=1e-3),
        6,
    )


def test_yielding_is_stopping_within_two_seconds():
    found = metrics(call([(2, 5), (12, 15)], [(0, 2.4), (10, 14.5)]))
    assert found.yield_latency_ms.values == (400,)
    assert (found.yield_rate.rate, found.yield_rate.count) == (0.5, 2)


def test_starting_together_is_nobodys_interruption():
    found = metrics(call([(2, 5), (12, 15)], [(1.8, 3), (12.3, 13)]))
    assert (found.yield_rate.count, found.agent_interruptions.rate) == (0, 0)


@pytest.mark.parametrize(
    ("queued_s", "clears_s", "count"), [(0.8, [], 0), (0.8, [2.7], 1), (0.04, [], 1), (0.4, [], 1)]
)
def test_audio_that_simply_ran_out_is_no_yield(queued_s, clears_s, count):
    cues = [provoked("interruption", 2, 5, queued_s)]
    assert metrics(call([(2, 5)], [(0, 2.7)], provocations=cues, clears_s=clears_s)).yield_rate.count == count


@pytest.mark.parametrize(
    ("agent", "ignored"),
    [([(0, 9)], 1), ([(0, 3.2)], 0), ([(0, 1)], 1), ([(0, 1), (4, 6)], 0), ([(0, 1), (5, 6)], 1)],
)
def test_selectivity(agent, ignored):
    cues = [provoked("backchannel", 2, 2.5), provoked("keypad", 20, 21)]
    found = metrics(call([], agent, provocations=cues)).selectivity
    assert (found.rate, found.count) == (ignored, 1)


def test_a_metric_without_events_has_no_value():
    found = metrics(call([], []))
    assert (found.response_latency_ms.median, found.yield_rate.rate, found.selectivity.count) == (
        None,
        None,
        0,
    )


TALK = call([(0, 2), (6, 8), (12, 14)], [(2.5, 5), (8.6, 11), (15.5, 17)], seconds=20)


@pytest.mark.parametrize(
    ("check", "lateness", "passed"),
    [
        ({"max_response_ms": 1500}, [], True),
        ({"max_response_ms": 1450}, [], False),
        ({"max_response_ms": 1450}, [late(14.2, 80)], None),
        ({"max_response_ms": 1450}, [late(3, 80)], False),
        ({"max_response_ms": 700, "statistic": "median"}, [], True),
        ({"min_response_rate": 1}, [], True),
        ({"max_agent_interruptions": 0}, [], True),
        ({"max_yield_ms": 500}, [], None),
        ({"min_selectivity": 1}, [], None),
    ],
)
def test_limits(check, lateness, passed):
    assert limit(Check(**check), TALK, metrics(TALK), lateness).passed is passed


def test_a_turn_that_was_never_answered_breaks_a_latency_limit():
    silent = call([(0, 2), (10, 12)], [(12.5, 14)])
    assert limit(Check(max_response_ms=3000), silent, metrics(silent), []).passed is False


@pytest.mark.parametrize(
    ("runs", "distorts"),
    [
        ([late(1, 90)], False),
        ([late(1, 150)], True),
        ([late(3, 150)], False),
        ([late(3, 600)], True),
        ([late(3, 50, frames=60)], True),
    ],
)
def test_lateness_voids_a_call_only_where_it_matters(runs, distorts):
    assert bool(distortion(TALK, runs)) == distorts
