"""Examples from the Schema-Guided Dialogue corpus (Rastogi and others, Google; CC BY-SA 4.0)."""

import re
from collections import defaultdict
from collections.abc import Sequence
from random import Random

from steerableplex.core.labelled_turns import LabelledTurn
from steerableplex.core.language import ENGLISH
from steerableplex.core.text.phrasing import phrasebook
from steerableplex.core.text.words import contains
from steerableplex.services.classifiers.dialogue_model import Candidate, TurnKind, fact_text
from steerableplex.training.reader.batch import Example, Pair, as_heard, unfinished

_KINDS: dict[str, tuple[TurnKind, float]] = {
    "asks": ("asks", 14),
    "confirms": ("confirms", 3),
    "offers": ("offers", 2),
    "informs": ("informs", 2.5),
    "offers_action": ("proceeds", 1.5),
    "anything_else": ("anything_else", 0.5),
    "goodbye": ("goodbye", 0.5),
}
"""Ours for each of the corpus's kinds, and its weight in a batch."""
_RENAMED = {
    "date": ["day"],
    "time": ["hour"],
    "city": ["town", "location"],
    "location": ["city", "place", "area"],
    "origin": ["from", "departure", "start"],
    "destination": ["to", "arrival", "going to"],
    "departure": ["leaving", "outbound", "start"],
    "number of": ["", "num", "how many"],
    "type": ["kind", "category"],
    " name": [""],
}
"""People name a fact in many ways, and each service has but one."""
_LINES = 4
_LEFT_OUT = 0.08
_WRONG_VALUE = 0.25


class Corpus:
    def __init__(self, turns: Sequence[LabelledTurn]) -> None:
        self._services: dict[str, dict[str, list[LabelledTurn]]] = defaultdict(lambda: defaultdict(list))
        for turn in turns:
            self._services[turn.service][turn.kind].append(turn)
        self._asking = [name for name, kinds in self._services.items() if "asks" in kinds]
        self._farewells = [turn.caller for turn in turns if turn.kind == "goodbye"]
        self._requests = [
            turn.caller for turn in turns if turn.kind in ("asks", "offers") and "?" in turn.caller
        ]

    def batch(self, size: int, random: Random) -> list[Example]:
        weights = [len(self._services[name]["asks"]) ** 0.7 for name in self._asking]
        kinds = self._services[random.choices(self._asking, weights)[0]]
        chosen = random.choices(list(kinds), [_KINDS[kind][1] for kind in kinds], k=size)
        turns = [random.choice(kinds[kind]) for kind in chosen]
        texts = {
            key: fact_text(_renamed(key, random), value, ENGLISH)
            for turn in turns
            for key, value in turn.facts.items()
        }
        pool = [turn for some in kinds.values() for turn in random.sample(some, min(len(some), 3))]
        lines = [(turn.caller, given) for turn in pool if (given := _given(turn))]
        lines = random.sample(lines, min(len(lines), _LINES))
        return [
            *(_example(turn, texts, lines, random) for turn in turns),
            unfinished(random.choice(turns).agent, random),
            Example(random.choice(self._farewells), line_kind="farewell"),
            Example(random.choice(self._requests), line_kind="request"),
        ]


def _renamed(key: str, random: Random) -> str:
    name = phrasebook(ENGLISH).label(key)
    for word, others in _RENAMED.items():
        if random.random() < 0.2:
            name = re.sub(rf"{word}\b", random.choice(others), name)
    return name.strip()


def _given(turn: LabelledTurn) -> set[str]:
    return {key for key, value in turn.facts.items() if contains(turn.caller, value)}


def _example(
    turn: LabelledTurn, texts: dict[str, str], lines: list[tuple[str, set[str]]], random: Random
) -> Example:
    pairs, just_said = [], _given(turn)
    for key, value in turn.facts.items() if turn.kind in ("asks", "confirms") else ():
        if random.random() > _LEFT_OUT:
            wrong = turn.kind == "confirms" and random.random() < _WRONG_VALUE
            in_turn = contains(turn.agent, value) and not wrong
            candidate = Candidate("fact", texts[key], in_turn, key in just_said)
            pairs.append(Pair(candidate, key in turn.slots))
    if turn.kind == "asks":
        pairs += [Pair(Candidate("line", line), bool(given & set(turn.slots))) for line, given in lines]
    handed_over = True if turn.agent.endswith("?") else None if turn.kind in ("asks", "confirms") else False
    return Example(
        as_heard(turn.agent, random, ENGLISH), _KINDS[turn.kind][0], handed_over, "whole", pairs=pairs
    )
