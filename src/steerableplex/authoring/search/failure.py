"""The failure that a smaller scenario must still show, and whether a call shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Self

from pydantic import JsonValue

from steerableplex.authoring.search.exchanges import exchanges
from steerableplex.authoring.search.expectation import phrases_of, record
from steerableplex.authoring.search.needs import Dependence, dependence
from steerableplex.authoring.search.pieces import Pieces, numbering, pieces_of
from steerableplex.authoring.search.reduction import Needs, Seen
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.words import contains, words
from steerableplex.core.turns import last_whole_line, reply_to, text_of
from steerableplex.evaluation.ground import Ground
from steerableplex.evaluation.result import Result

_SAME_FAULT = {"hung_up_on_request": "hung_up_early", "ran_out_on_request": "stalled"}
"""These differ only in whether the caller had goals left."""
_SHARED_WORDS = 0.8


@dataclass(frozen=True, slots=True)
class _Answer:
    """What the agent did in place of the right thing."""

    words: frozenset[str] = frozenset()
    record: JsonValue = None

    @property
    def numbers(self) -> frozenset[str]:
        return frozenset(word for word in self.words if not word.isalpha())

    def share_in(self, other: "_Answer") -> float:
        """With fewer goals an agent has less to read back, so only new words count against it."""
        return len(self.words & other.words) / len(self.words) if self.words else float(not other.words)


@dataclass(frozen=True)
class Failure:
    scenario: Scenario
    ground: Ground
    dependence: Dependence
    answers: tuple[_Answer, ...] = ()
    """From calls of the whole scenario. They show how much this agent's wording varies."""

    @classmethod
    def of(cls, scenario: Scenario, call: Result) -> Self:
        """The first check among the call's grounds, or else what went wrong with the call as a whole."""
        ground = min((each for each in call.grounds if each.fault), key=lambda each: each.check is None)
        depends = Dependence(Needs()) if ground.check is None else dependence(scenario, ground.check, call)
        return cls(scenario, ground, depends).also(call)

    def also(self, call: Result) -> Self:
        """With one more call of the whole scenario that failed for it."""
        answer = self._answer(call, frozenset(pieces_of(self.scenario)))
        return replace(self, answers=(*self.answers, answer))

    def seen_in(self, call: Result, kept: Pieces) -> Seen:
        """`call` is one of the scenario that these pieces make."""
        position = self._position(kept)
        wanted = _SAME_FAULT.get(self.ground.kind, self.ground.kind), position
        faults = [(_SAME_FAULT.get(each.kind, each.kind), each.check) for each in call.grounds if each.fault]
        if call.outcome == "failed" and wanted in faults:
            return "recurs" if self._is_alike(self._answer(call, kept)) else "recurs_otherwise"
        if call.outcome != "error" and position is not None and call.checks[position].passed:
            return "holds"
        is_undecided = any(each.kind == "undecided" for each in call.grounds)
        return "other" if call.has_verdict or call.will_recur or is_undecided else "chance"

    def _position(self, kept: Pieces) -> int | None:
        return None if self.ground.check is None else numbering(kept, "check").index(self.ground.check)

    def _answer(self, call: Result, kept: Pieces) -> _Answer:
        language, position, goals = self.scenario.language, self._position(kept), numbering(kept, "goal")
        if self.ground.check is None or position is None:
            last_words = text_of(reply_to(last_whole_line(call.transcript), call.transcript))
            return _Answer(frozenset(words(last_words, language)))
        check = self.scenario.expect[self.ground.check]
        if check.forbidden_phrases:
            heard = call.checks[position].evidence or ""
            return _Answer(
                frozenset(each for each in check.forbidden_phrases if contains(heard, each, language))
            )
        goal = self.dependence.answer_goal
        said = exchanges(call, language)[goals.index(goal)].agent if goal in goals else ()
        return _Answer(frozenset(said), record(check, call))

    def _is_alike(self, answer: _Answer) -> bool:
        known = self.answers
        usual = min((one.share_in(other) for one, other in permutations(known, 2)), default=1.0)
        numbers_vary = len({each.numbers for each in known}) > 1
        got_right = self._wanted_words().intersection(*(each.words for each in known))
        return got_right <= answer.words and any(
            answer.record == each.record
            and answer.share_in(each) >= _SHARED_WORDS * usual
            and (numbers_vary or answer.numbers <= each.numbers)
            for each in known
        )

    def _wanted_words(self) -> frozenset[str]:
        check = self.ground.check
        phrases: Sequence[str] = () if check is None else phrases_of(self.scenario.expect[check])
        return frozenset(word for phrase in phrases for word in words(phrase, self.scenario.language))
