"""What a failed check wanted to find, and where in the call its words turn up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import JsonValue
from rapidfuzz.distance import Prefix

from steerableplex.authoring.search.exchanges import Exchange
from steerableplex.core.call_folder import read_log
from steerableplex.core.events import ToolCalled, Verified
from steerableplex.core.private import PLACEHOLDER, address_id
from steerableplex.core.scenario.check import Check
from steerableplex.core.text.words import likeness, words
from steerableplex.evaluation.checks.called import Called
from steerableplex.evaluation.checks.matches import Matches
from steerableplex.evaluation.checks.says import Says, listed
from steerableplex.evaluation.checks.verify import Verify
from steerableplex.evaluation.result import Result

_TELLING_LETTERS = 4
"""A shorter word may turn up in any line."""
_STEM_LETTERS = 5
_NEAR_MISS = 0.6
_PATTERN_SYNTAX = re.compile(r"\\.|\(\?P<\w+>|\[.*?\]|\{.*?\}")


@dataclass(frozen=True)
class Expectation:
    check: Check
    record: JsonValue
    turns: Sequence[Exchange]
    language: str

    @property
    def is_of_a_record(self) -> bool:
        return isinstance(self.check, Verify | Called)

    @cached_property
    def telling(self) -> frozenset[str]:
        """The words that tell its phrases from others. A short one does if the agent never spoke it."""
        spoken = set() if self.is_of_a_record else {word for turn in self.turns for word in turn.agent}
        every = (word for phrase in phrases_of(self.check) for word in words(phrase, self.language))
        return frozenset(word for word in every if _is_long(word) or word not in spoken)

    @property
    def suppliers(self) -> set[int]:
        """The goals in which the caller said one of them."""
        return {at for word in self.telling for at in self._suppliers_of(word)}

    @property
    def is_supplied(self) -> bool:
        """What the agent left out had come from the caller, and not from its own knowledge or sums."""
        return any(missing and all(map(self._suppliers_of, missing)) for missing in self._missing)

    @property
    def is_a_wrong_number(self) -> bool:
        has_number = any(not word.isalpha() for word in self._attempt)
        return has_number and any(missing and not any(map(str.isalpha, missing)) for missing in self._missing)

    @cached_property
    def near_miss(self) -> int | None:
        """The first goal that the agent answered with something like a phrase, once it could have known."""

        def nearness(at: int) -> float:
            said = self.turns[at].agent
            if self.is_of_a_record or not any(has(said, word) for word in self.telling):
                return 0.0
            return max(likeness(" ".join(said), each, self.language).score for each in phrases_of(self.check))

        nearest = max(self._answerable, key=nearness)
        return nearest if nearness(nearest) >= _NEAR_MISS else None

    @property
    def read_back(self) -> int:
        """The first such goal that it answered with the caller's earlier words, or else the closing one."""
        for at in self._answerable:
            before, turn = self.turns[:at], self.turns[at]
            echoed = {word for each in before for word in each.caller if _is_long(word)} - {*turn.caller}
            # A word of its stock phrases is no echo, though the caller may have used it too.
            if any(word in turn.agent and not _is_stock(word, before) for word in echoed):
                return at
        return len(self.turns) - 1

    @property
    def _answerable(self) -> range:
        firsts = (found[0] for word in self.telling if (found := self._suppliers_of(word)))
        return range(max([0, self.check.since_goal - 1, *firsts]), len(self.turns))

    @property
    def _attempt(self) -> Sequence[str]:
        if self.is_of_a_record:
            return words(" , ".join(_leaves(self.record)), self.language)
        return () if self.near_miss is None else self.turns[self.near_miss].agent

    @property
    def _missing(self) -> Iterator[set[str]]:
        """For each phrase. If all its words came, though too late or out of order, all count."""
        for phrase in phrases_of(self.check):
            telling = self.telling.intersection(words(phrase, self.language))
            yield set(telling.difference(self._attempt) or telling)

    def _suppliers_of(self, word: str) -> list[int]:
        return [at for at, turn in enumerate(self.turns) if has(turn.caller, word)]


def phrases_of(check: Check) -> list[str]:
    """What the check wants to find. Any one will do."""
    match check:
        case Says():
            return listed(check.says)
        case Matches():
            return [_PATTERN_SYNTAX.sub(" ", check.matches)]
        case Verify(equals=fields) | Called(arguments=fields):
            return [PLACEHOLDER.sub(" ", " , ".join(_leaves(fields)))]
    return []


def record(check: Check, call: Result) -> JsonValue:
    """What the agent put in the fields that a `verify` or a `called` looks at. None if it made no record."""
    if isinstance(check, Verify):
        answers = read_log(call.folder).of_type(Verified)
        made = [each.answer for each in answers if address_id(each.url) == address_id(check.verify)]
        return _fields(check.equals, made[-1]) if made else None
    if isinstance(check, Called):
        tools = read_log(call.folder).of_type(ToolCalled)
        made = [each.arguments for each in tools if each.name == check.called]
        return _fields(check.arguments, made[-1]) if made else None
    return None


def has(said: Sequence[str], word: str) -> bool:
    """Whether the word is among them, perhaps with another ending."""
    if not word.isalpha():
        return word.replace("-", "") in {each.replace("-", "") for each in said}
    stems = ((Prefix.similarity(each, word), min(len(each), len(word))) for each in said)
    return word in said or any(n >= _STEM_LETTERS or n == shorter >= _TELLING_LETTERS for n, shorter in stems)


def _is_long(word: str) -> bool:
    return len(word) >= _TELLING_LETTERS or not word.isalpha()


def _is_stock(word: str, turns: Sequence[Exchange]) -> bool:
    """The agent used it before the caller did."""
    return word not in next(turn for turn in turns if word in (*turn.caller, *turn.agent)).caller


def _fields(expected: JsonValue, actual: JsonValue) -> JsonValue:
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: _fields(value, actual.get(key)) for key, value in expected.items()}
    return actual


def _leaves(value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)
