"""The search of a shrink, against simulated failures, and the scenarios that it makes."""

from hypothesis import given
from hypothesis import strategies as st

from steerableplex import Scenario
from steerableplex.authoring.search.pieces import Piece, assemble, pieces_of, prerequisites
from steerableplex.authoring.search.reduction import Needs, Reduction
from steerableplex.core.scenario.files import parse_scenario, to_yaml

PROVOKED = {
    1: {"provoke": [{"backchannel": "Okay", "after": 1}], "interrupt_after": 2},
    3: {"provoke": [{"tic": "cough"}, {"pause": 1}]},
    6: {"provoke": [{"silence": 2}]},
}
SCENARIO = Scenario(
    name="whole",
    goals=[{"say": f"This is line {at}.", **PROVOKED.get(at, {})} for at in range(8)],
    line={"noise": "car", "snr_db": 10, "telephone": True},
    pace=1.2,
    facts={"price": "${5}"},
    expect=[
        {"matches": r"code (?P<code>\w+)", "after_goal": 3},
        {"verify": "http://localhost/{code}", "equals": {"open": "yes"}},
        {"says": "done", "after_goal": 6},
    ],
)
NEEDED = {piece: prerequisites(SCENARIO, piece) for piece in pieces_of(SCENARIO)}
GOALS = frozenset(piece for piece in NEEDED if piece.kind == "goal")
PIECES = st.sets(st.sampled_from(list(NEEDED)), max_size=3)


def closed(pieces):
    return frozenset(pieces).union(*(NEEDED[piece] for piece in pieces))


def reduced(call, needs, tries=1):
    kinds = (("check", "fact"), ("line", "caller"), ("provocation", "interruption"), ("goal",))
    calls = []

    def counting(pieces, earlier):
        assert pieces == closed(pieces)
        assert pieces & GOALS
        assert calls.count(pieces) == earlier
        calls.append(pieces)
        return call(pieces, earlier)

    reduction = Reduction(NEEDED, [[p for p in NEEDED if p.kind in each] for each in kinds], needs, counting)
    reduction.tries = tries
    reduction.run()
    return reduction, calls


@given(PIECES, st.sampled_from(sorted(GOALS)), st.sampled_from(["steady", "flaky", "invalid"]))
def test_exactly_the_cause_is_left(cause, goal, first_call):
    cause = closed({*cause, goal})

    def call(pieces, earlier):
        if not earlier and first_call != "steady":
            return "other" if first_call == "flaky" else "chance"
        return "recurs" if cause <= pieces else "other"

    reduction, calls = reduced(call, Needs(), tries=1 + (first_call == "flaky"))
    assert reduction.kept == cause
    assert len(set(calls)) <= 33


@given(st.sets(st.sampled_from(sorted(GOALS)), min_size=1, max_size=3), st.sampled_from(list(NEEDED)))
def test_the_goals_that_a_check_needs_are_found_through_a_control(eliciting, trigger):
    def call(pieces, earlier):
        """Without those goals the check fails too, and in the very same way."""
        return "holds" if eliciting <= pieces and trigger not in pieces else "recurs"

    if trigger not in eliciting:
        reduction, _ = reduced(call, Needs(wants_control=True, likely=GOALS))
        assert reduction.kept == closed({*eliciting, trigger})
        assert call(reduction.control, 0) == "holds"


def test_a_step_that_was_chance_is_taken_back_and_not_taken_again():
    cause, fluke = Piece("goal", 7), frozenset([Piece("goal", 4), Piece("goal", 5)])
    reduction, _ = reduced(
        lambda pieces, _: "recurs" if cause in pieces or pieces == fluke else "other", Needs()
    )
    assert reduction.kept == fluke
    assert reduction.retract()
    reduction.run()
    assert reduction.kept == {cause}


@given(st.sets(st.sampled_from(list(NEEDED))), st.sampled_from(sorted(GOALS)))
def test_any_pieces_make_a_valid_scenario_whose_checks_follow_the_same_goals(pieces, goal):
    smaller = assemble(SCENARIO, kept := closed({*pieces, goal}), "smaller")
    assert parse_scenario(to_yaml(smaller)) == smaller
    assert len(pieces_of(smaller)) == len(kept)
    followed = {
        check.yaml_key: smaller.goals[check.since_goal - 1].say
        for check in smaller.expect
        if check.since_goal
    }
    assert followed.items() <= {"matches": "This is line 2.", "says": "This is line 5."}.items()
