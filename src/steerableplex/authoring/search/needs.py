"""Which goals a failed check depends on, as far as the words of the call show. In doubt, it is all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from steerableplex.authoring.search.exchanges import Exchange, exchanges, goal_at
from steerableplex.authoring.search.expectation import Expectation, has, phrases_of, record
from steerableplex.authoring.search.pieces import Piece, Pieces, pieces_of, prerequisites
from steerableplex.authoring.search.reduction import Needs
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.words import words
from steerableplex.evaluation.checks.max_corrections import MaxCorrections
from steerableplex.evaluation.result import Result
from steerableplex.services.classifiers.dialogue_model import dialogue_model

_CALL_FOR_AN_ANSWER = ("silence", "keypad", "clip")


@dataclass(frozen=True, slots=True)
class Dependence:
    needs: Needs
    answer_goal: int | None = None
    """The index of the goal to which the agent gave its wrong answer."""
    is_vague: bool = False
    """Nothing shows that goal, and an `after_goal` would."""


def dependence(scenario: Scenario, position: int, call: Result) -> Dependence:
    """That of the check at this position, which failed in the call."""
    check, piece = scenario.expect[position], Piece("check", position)
    surely, turns = prerequisites(scenario, piece) | {piece}, exchanges(call, scenario.language)
    if check.proves_fault != "never" or isinstance(check, MaxCorrections):
        # It fails for something that the agent did, which fewer goals do not bring about.
        return Dependence(Needs(surely, likely=_withdrawals(scenario, check, turns)))

    wanted = Expectation(check, record(check, call), turns, scenario.language)
    # A change that the agent ignored shows as an answer that is partly right.
    changes = frozenset() if wanted.record is None and wanted.near_miss is None else _changes(scenario)
    likely = _goals(wanted.suppliers) | frozenset(_facts_and_replies(scenario, wanted.telling))
    if wanted.record is not None and wanted.is_supplied:
        # The record itself shows whether the goals that lead to it are still there.
        return Dependence(Needs(surely, True, likely, changes=changes))
    if wanted.is_of_a_record or (answer := _answer_goal(wanted, call.checks[position].at_s)) is None:
        likely |= _goals(range(len(turns))) | _prompts(scenario, range(len(turns)))
        is_vague = not wanted.is_of_a_record and "after_goal" in type(check).model_fields
        return Dependence(Needs(surely, True, likely, changes=changes), is_vague=is_vague)
    likely |= _goals(at for at in (answer, wanted.near_miss) if at is not None)
    if answer != wanted.near_miss:
        likely |= _prompts(scenario, (answer, answer + 1))
    together = frozenset() if wanted.is_supplied else _goals(range(answer)) - likely - surely
    return Dependence(Needs(surely, True, likely, together, changes), answer)


def _answer_goal(wanted: Expectation, evidence_s: float | None) -> int | None:
    if not phrases_of(wanted.check) and evidence_s is not None:
        return goal_at(wanted.turns, evidence_s)
    # Other words that are partly right may be a step on the way: "Your order is a tea", not "confirmed".
    if wanted.near_miss is not None and (wanted.is_supplied or wanted.is_a_wrong_number):
        return wanted.near_miss
    if wanted.is_supplied:
        return wanted.read_back
    return wanted.check.since_goal - 1 if wanted.check.since_goal else None


def _withdrawals(scenario: Scenario, check: Check, turns: Sequence[Exchange]) -> Pieces:
    """A phrase of the caller's own may be forbidden only because a later goal took it back."""
    forbidden = [word for each in check.forbidden_phrases for word in words(each, scenario.language)]
    before = turns[: check.since_goal]
    first = next((at for at, turn in enumerate(before) if any(has(turn.caller, w) for w in forbidden)), None)
    between = _goals(() if first is None else range(first + 1, check.since_goal))
    return between and (between & _changes(scenario) or between)


def _changes(scenario: Scenario) -> Pieces:
    kinds = (dialogue_model(scenario.language).line_kind(goal.say or goal.do) for goal in scenario.goals)
    return _goals(at for at, kind in enumerate(kinds) if kind == "changes")


def _facts_and_replies(scenario: Scenario, wanted: frozenset[str]) -> Iterator[Piece]:
    """A faulty agent may never have asked for what a correct one would."""
    lines = {Piece("fact", key=key): value for key, value in scenario.facts.items()}
    lines |= {Piece("reply", at): reply.say for at, reply in enumerate(scenario.replies)}
    for piece, line in lines.items():
        if any(has(words(line, scenario.language), word) for word in wanted):
            yield piece


def _prompts(scenario: Scenario, goals: Sequence[int]) -> Pieces:
    """The provocations of these goals that an agent should answer, as with "Are you still there?"."""
    return frozenset(
        piece
        for piece in pieces_of(scenario)
        if piece.kind == "provocation"
        and piece.index in goals
        and scenario.goals[piece.index].provoke[piece.place].kind in _CALL_FOR_AN_ANSWER
    )


def _goals(indexes: Iterable[int]) -> Pieces:
    return frozenset(Piece("goal", at) for at in indexes)
