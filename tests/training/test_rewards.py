"""Every expected value is worked out by hand from the paper's formulas."""

import math
from statistics import fmean, pstdev

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerableplex.evaluation.audio.span import Span
from steerableplex.training.data.activity import segments
from steerableplex.training.rl import turn_taking as rewards
from steerableplex.training.rl.advantages import advantages
from steerableplex.training.rl.policy import adapted_beta
from steerableplex.training.rl.turn_taking import Window, timing_rewards


def speech(*bounds):
    return [Span(*pair) for pair in bounds]


# The agent pauses at 3 s and 14 s, yields at 6 s and 17 s, and murmurs at 8 s.
AGENT = speech((0, 3), (4, 6), (8, 8.4), (11, 14), (14.5, 17))
RECORDED = speech((1, 1.4), (6.5, 10), (12, 12.5), (17.2, 19))
WINDOW = Window.of(20, AGENT, RECORDED)


def test_segments_are_merged_under_300_ms_and_then_dropped_under_100():
    raw = speech((0, 0.06), (0.2, 0.26), (1, 1.09), (2, 3), (3.31, 4))
    assert segments(raw) == speech((0, 0.26), (2, 3), (3.31, 4))


def test_the_recorded_caller_labels_each_of_the_agents_silences():
    assert WINDOW.pauses == speech((3, 4), (14, 14.5))
    assert WINDOW.yields == speech((6, 11), (17, 20))
    assert WINDOW.backchannels == speech((1, 1.4), (12, 12.5))
    assert (WINDOW.interruptions_s, WINDOW.murmurs_s) == ([], [8])


def test_a_murmur_in_a_pause_does_not_make_it_a_yield():
    agent = speech((0, 4), (4.7, 9), (12, 14))
    window = Window.of(14, agent, speech((4.1, 4.5), (9.2, 9.8)))
    assert (window.pauses, window.yields) == (speech((4, 4.7)), speech((9, 12)))


def test_a_silence_that_nobody_ends_is_neither_a_pause_nor_a_yield():
    window = Window.of(10, speech((0, 3)), [])
    assert set(timing_rewards(speech((4, 6)), window).items()) - {("overlap", 0)} == {
        (name, None) for name in ("pause_takeover", "latency", "backchannel", "yielding", "continuing")
    }


@pytest.mark.parametrize(
    ("caller", "expected"),
    [
        ([(5, 7), (17, 19)], -(1 / 4 - 0.1)),
        ([(5.8, 7.8)], 0),  # A tenth is allowed.
        ([(1, 1.9), (6, 8)], 0),  # A backchannel is no overlap.
        ([(1, 2.1)], -0.9),  # Over a second, it is no backchannel.
        ([(5.7, 6.5)], -(0.3 / 0.8 - 0.1)),  # Nor is one that lies mostly in silence.
        ([(1, 1.5)], None),
        ([], None),
    ],
)
def test_overlap(caller, expected):
    assert rewards.overlap(speech(*caller), WINDOW) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("caller", "expected"),
    [([(3.5, 5)], -0.5), ([(2.75, 5), (14.1, 16)], -1), ([(2.6, 5)], 0), ([(3.2, 4.1)], 0), ([], 0)],
)
def test_pause_takeover(caller, expected):
    assert rewards.pause_takeover(speech(*caller), WINDOW) == expected


@pytest.mark.parametrize(
    ("caller", "expected"),
    [
        ([(6.4, 8), (17.2, 19)], -(0.4 + 0.2) / 2),
        ([(5.8, 8)], -(0 + 5) / 2),
        ([(6.1, 6.6), (7, 9), (18, 19)], -(1 + 1) / 2),
        ([(4, 9), (17, 19)], -(5 + 0) / 2),
        ([], -5),
    ],
)
def test_latency(caller, expected):
    assert rewards.latency(speech(*caller), WINDOW) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("caller", "precision", "recall"),
    [
        ([(1.9, 2.2), (11.2, 11.5)], 1, 1),
        ([(0.5, 0.7), (1.2, 1.5), (5, 5.3)], 1 / 3, 1 / 2),  # A recorded one is matched once.
        ([(2.1, 2.4), (12, 12.3)], 1 / 2, 1 / 2),
    ],
)
def test_backchannel_f1(caller, precision, recall):
    expected = 2 * precision * recall / (precision + recall)
    assert rewards.backchannel(speech(*caller), WINDOW) == pytest.approx(expected)
    assert rewards.backchannel([], WINDOW) == 0


def test_yielding_pays_only_a_caller_that_was_speaking():
    window = Window.of(10, speech((3, 7)), speech((0, 3.5)))
    paid = [rewards.yielding(speech(*caller), window) for caller in ([(0, 3.8)], [(0, 6)], [(0, 2)], [])]
    assert paid == [1, 0, 0, 0]


def test_continuing_pays_for_talking_on_through_a_backchannel():
    paid = [rewards.continuing(speech(*caller), WINDOW) for caller in ([(6.5, 10)], [(6.5, 8.5)], [])]
    assert paid == [1, 0, 0]


spans = st.lists(st.integers(0, 200), max_size=16, unique=True).map(
    lambda cuts: segments(
        Span(a / 10, b / 10) for a, b in zip(sorted(cuts)[::2], sorted(cuts)[1::2], strict=False)
    )
)


@given(spans, spans, spans)
def test_every_reward_keeps_to_its_range(caller, agent, recorded):
    window = Window.of(20, agent, recorded)
    bounds = {"overlap": (-0.9, 0), "pause_takeover": (-1, 0), "latency": (-5, 0)}
    for name, value in timing_rewards(caller, window).items():
        least, most = bounds.get(name, (0, 1))
        assert value is None or least - 1e-9 <= value <= most
    assert rewards.backchannel(recorded, window) in (None, 1)


def test_advantages_of_a_worked_group():
    group = [
        {"goal": 1, "latency": -5, "naturalness": 1, "overlap": None},
        {"goal": 1, "latency": -1, "naturalness": 1, "overlap": -0.2},
        {"goal": 0, "latency": -5, "naturalness": 1, "overlap": 0.0},
        {"goal": 0, "latency": -1, "naturalness": 1, "overlap": None},
    ]
    # z is (1, 1, -1, -1) for goal, (-1, 1, -1, 1) for latency, and (0, -1, 1, 0) for overlap.
    weights = {"goal": 2, "latency": 1, "naturalness": 7, "overlap": 1, "backchannel": 1}
    assert advantages(group, weights) == pytest.approx([value / math.sqrt(2.5) for value in (1, 2, -2, -1)])


def test_a_judges_failure_is_not_a_zero():
    assert advantages([{"goal": 1}, {"goal": None}, {"goal": 1}], {"goal": 1}) == [0, 0, 0]


@given(
    st.lists(st.tuples(st.none() | st.integers(-9, 9), st.integers(-9, 9)), min_size=2, max_size=8),
    st.integers(1, 1000),
)
def test_advantages_are_standardised_and_blind_to_a_rewards_scale(pairs, scale):
    plain = advantages([{"a": a, "b": b} for a, b in pairs], {"a": 1, "b": 0.7})
    assert advantages([{"a": a, "b": b * scale + 3} for a, b in pairs], {"a": 1, "b": 0.7}) == pytest.approx(
        plain, abs=1e-6
    )
    assert fmean(plain) == pytest.approx(0, abs=1e-6)
    assert round(pstdev(plain), 6) in (0, 1)


def test_beta_moves_toward_the_kl_target():
    assert [adapted_beta(0.05, kl, 0.3) for kl in (0, 0.3, 0.36, 9)] == pytest.approx(
        [0.0475, 0.05, 0.051, 0.0525]
    )
