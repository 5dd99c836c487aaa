"""The search of a sweep, against simulated agents."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerableplex.authoring.search.boundary import Boundary, Probe

SIZES = st.integers(2, 22)
OUTCOMES = st.sampled_from(["passed", "failed", "invalid", "error"])


def search(agent, size=21, budget=12, required=None, will_recur=False):
    """`agent(level, calls so far)` gives an outcome."""
    state = Boundary(size, budget, required)
    while (level := state.next_level) is not None:
        state = state.after(Probe(level, agent(level, len(state.probes)), will_recur))
    return state


def sharp(first_failing, flukes=None):
    """`flukes` has the outcomes of some calls, by their number."""
    return lambda level, call: (flukes or {}).get(call, "passed" if level < first_failing else "failed")


def bracket(state):
    return tuple(level and level.index for level in (state.passes_at, state.fails_at))


@pytest.mark.parametrize("size", [2, 3, 7, 16, 22, 51])
def test_every_sharp_limit_is_bracketed_by_neighbours_with_two_calls_each(size):
    for limit in range(1, size):
        state = search(sharp(limit), size)
        assert bracket(state) == (limit - 1, limit)
        assert state.is_settled
        assert min(state.passes_at.passed, state.fails_at.failed) >= 2


@given(SIZES)
def test_an_agent_that_always_passes_or_always_fails_has_only_one_side(size):
    passing, failing = search(sharp(size), size), search(sharp(0), size)
    assert (bracket(passing), bracket(failing)) == ((size - 1, None), (None, 0))
    assert len(passing.probes) <= 8
    assert len(failing.probes) <= 4


@pytest.mark.parametrize("fluke", range(8))
def test_one_chance_failure_is_overturned_wherever_it_comes(fluke):
    for limit in range(1, 22):
        state = search(sharp(limit, {fluke: "failed"}))
        assert bracket(state) == (limit - 1, limit if limit < 21 else None)


@pytest.mark.parametrize("fluke", range(1, 8))
def test_so_is_one_chance_pass_given_a_few_more_calls(fluke):
    for limit in range(1, 21):
        state = search(sharp(limit, {fluke: "passed"}), budget=18)
        assert bracket(state) == (limit - 1, limit)


@pytest.mark.parametrize(("blur", "flaky", "least"), [(0.5, 0, 0.95), (0.01, 0.1, 0.9), (0.5, 0.1, 0.85)])
def test_noisy_and_flaky_agents_are_bracketed_to_within_a_level(blur, flaky, least):
    chance, near = random.Random(0), 0
    for _ in range(200):
        limit = chance.uniform(2, 18)

        def agent(level, call, limit=limit):
            passing = (1 - flaky) * (1 - math.tanh((level - limit) / blur / 2)) / 2
            return "passed" if chance.random() < passing else "failed"

        passes_at, fails_at = bracket(search(agent))
        near += None not in (passes_at, fails_at) and passes_at - 1 <= limit <= fails_at + 1
    assert near / 200 >= least


@given(st.integers(1, 12), st.integers(7, 10))
def test_a_wide_failing_stretch_is_found_although_harder_levels_pass(start, width):
    state = search(lambda level, call: "failed" if start <= level < start + width else "passed", budget=18)
    assert bracket(state) == (start - 1, start)


@given(st.integers(1, 20))
def test_a_range_that_was_given_backwards_is_searched_from_its_other_end_unless_it_is_a_gate(limit):
    def agent(level, call):
        return "failed" if level < limit else "passed"

    assert bracket(search(agent)) == (limit, limit - 1)
    gated = search(agent, required=20)
    assert (bracket(gated), gated.gate) == ((None, 0), "failed")


@given(st.integers(1, 20), st.booleans())
def test_a_stretch_of_invalid_calls_is_no_failure_and_takes_at_most_half_the_budget(start, will_recur):
    state = search(lambda level, call: "passed" if level < start else "invalid", will_recur=will_recur)
    assert state.fails_at is None
    assert start - 3 <= state.passes_at.index < start
    assert sum(level.no_verdict for level in state.levels) <= 6
    assert [stretch[-1].index for stretch in state.without_verdict] == [20]


@given(st.integers(1, 15))
def test_a_limit_before_the_invalid_stretch_is_still_found(limit):
    state = search(lambda level, call: "invalid" if level > limit + 2 else sharp(limit)(level, call))
    assert bracket(state) == (limit - 1, limit)


@pytest.mark.parametrize(("outcome", "calls", "gate"), [("invalid", 5, "invalid"), ("error", 3, "error")])
def test_it_gives_up_early_when_no_call_has_a_verdict(outcome, calls, gate):
    state = search(lambda level, call: outcome, required=10)
    assert (bracket(state), state.gate) == ((None, None), gate)
    assert len(state.probes) <= calls


@given(st.lists(OUTCOMES, min_size=30, max_size=30), SIZES, st.integers(1, 30), st.none() | st.floats(0, 1))
def test_whatever_happens_it_holds_the_budget_and_claims_only_what_calls_show(outcomes, size, budget, share):
    required = None if share is None else round(share * (size - 1))
    state = search(lambda level, call: outcomes[call], size, budget, required)
    assert 1 <= len(state.probes) <= budget
    for level, side, other in ((state.passes_at, "passed", "failed"), (state.fails_at, "failed", "passed")):
        seen = [probe.outcome for probe in state.probes if level and probe.level == level.index]
        assert not level or seen.count(side) > seen.count(other)
    if required is not None and state.gate == "passed":
        assert any(probe.outcome == "passed" and probe.level >= required for probe in state.probes)
        assert not state.fails_at or state.fails_at.index > required


@given(st.integers(0, 21), st.integers(0, 20))
def test_the_gate_passes_exactly_when_the_required_level_does(limit, required):
    assert search(sharp(limit), required=required).gate == ("passed" if required < limit else "failed")


@given(st.integers(0, 20), st.integers(0, 3))
def test_one_chance_failure_does_not_fail_the_gate(required, fluke):
    assert search(sharp(required + 1, {fluke: "failed"}), required=required).gate == "passed"


def test_the_gate_forgives_one_failure_but_neither_two_nor_a_forbidden_phrase():
    passes = [Probe(level, "passed") for level in (0, 0, 0, 1, 1, 1, 2, 2)]

    def gate(*failures):
        return Boundary(3, 12, 2, (*failures, *passes)).gate

    assert gate(Probe(1, "failed")) == "passed"
    assert gate(Probe(2, "failed")) == "failed"
    assert gate(Probe(0, "failed"), Probe(1, "failed")) == "failed"
    assert gate(Probe(1, "failed", said_forbidden=True)) == "failed"
