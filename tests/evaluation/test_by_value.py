"""The pass rate of each value of a matrix, and how often one is pointed out."""

import random
from itertools import product

import pytest

from steerableplex.core.scenario.model import Variant
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.significance import Stratum, chance_of_so_few, corrected
from steerableplex.evaluation.suite import Tally, value_rates

_OUTCOMES = {"P": "passed", "F": "failed", "I": "invalid", "E": "error"}


def calls(letters, of="order", **values):
    fields = {
        "variant": Variant(of=of, values=values) if values else None,
        "agent": "a",
        "protocol": "native",
    }
    return [Result.model_construct(outcome=_OUTCOMES[letter], **fields) for letter in letters]


def worse(results):
    return [f"{rate.key}={rate.value}" for rate in value_rates(results) if rate.is_worse]


def test_the_chances_are_those_of_the_textbook():
    assert chance_of_so_few([Stratum(1, 4, 3, 4)]) == pytest.approx(17 / 70)  # Fisher's cups of tea.
    assert chance_of_so_few([Stratum(0, 1, 7, 7)] * 3) == pytest.approx(1 / 8**3)
    assert chance_of_so_few([Stratum(5, 5, 5, 5), Stratum(0, 3, 0, 0)]) is None
    assert corrected([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])


def test_a_voice_that_always_fails_shows_with_one_call_for_each_combination():
    run = [
        call
        for voice, delivery in product("abcdefgh", "xyz")
        for call in calls("F" if voice == "c" else "P", voice=voice, delivery=delivery)
    ]
    (rate,) = [rate for rate in value_rates(run) if rate.is_worse]
    assert rate.finding.startswith("voice=c is worse beyond chance: 0 of 3 passed, against 21 of 21")


def test_a_hard_scenario_counts_against_no_value():
    run = calls("P" * 30, voice="a") + calls("P" * 30, voice="b") + calls("P" * 99, "plain")
    assert not worse(run + calls("F" * 30, "hard", voice="b") + calls("F" * 30, "hard", voice="c"))


def test_calls_with_no_verdict_are_no_evidence_and_confound_nothing():
    assert not worse(calls("P" * 20, voice="a") + calls("IE" * 10, voice="b"))
    run = calls("P" * 20, voice="a", snr_db="30") + calls("I" * 20, voice="a", snr_db="0")
    run += calls("P" * 20, voice="b", snr_db="30") + calls("F" * 20, voice="b", snr_db="0")
    assert worse(run) == ["snr_db=0"]


def share_pointed_out(runs, repeat, usual, voice_a, wanted=lambda name: True):
    """Of seeded runs of eight voices and three deliveries."""
    chance, hits = random.Random(1), 0
    cells = [calls("FP", voice=voice, delivery=delivery) for voice, delivery in product("abcdefgh", "xyz")]
    for _ in range(runs):
        run = [
            cell[chance.random() < (voice_a if cell[0].matrix["voice"] == "a" else usual)]
            for cell in cells
            for _ in range(repeat)
        ]
        hits += any(map(wanted, worse(run)))
    return hits / runs


@pytest.mark.parametrize("runs", [60, pytest.param(1000, marks=pytest.mark.long)])
def test_false_alarms_are_rare_and_a_bad_voice_is_found(runs):
    alarms = {(n, rate): share_pointed_out(runs, n, rate, rate) for n, rate in [(1, 0.9), (5, 0.9), (5, 0.5)]}
    found = {
        (n, rate): share_pointed_out(runs, n, 0.95, rate, "voice=a".__eq__)
        for n, rate in [(3, 0.2), (5, 0.5)]
    }
    print(f"\nBy calls for each combination and pass rate: false alarms {alarms}, found {found}")
    assert max(alarms.values()) <= 0.05
    assert min(found.values()) >= 0.8


def test_one_failure_in_many_is_not_all_passed():
    assert str(Tally.of(calls("P" * 299 + "F"))) == "99.7% (98%-99.9%)"
    assert str(Tally.of(calls("P" * 12))) == "100% (76%-100%)"
