"""Examples from the model-written scenes in `data/calls/`: whole turns, each with its scenario."""

from random import Random

from pydantic import BaseModel

from steerableplex.core.text.phrasing import Phrasebook, phrasebook
from steerableplex.core.text.words import contains
from steerableplex.services.classifiers.dialogue_model import (
    Candidate,
    LineKind,
    Polarity,
    TurnKind,
    fact_text,
)
from steerableplex.training.reader.batch import Example, Pair, as_heard, folder_of, load

_POLARITIES: dict[str, Polarity] = {"": "same", "not ": "opposite", "either ": "either"}
_STATEMENTS = ("greets", "hold", "transfer", "informs", "digresses", "goodbye")
_LEFT_OUT = 0.15


class Scene(BaseModel):
    language: str
    facts: dict[str, str]
    topics: list[str]
    lines: list[str]
    turns: list[tuple[TurnKind, str, list[str]]]
    """Each with what it is about: a fact's key, "not KEY", "either KEY", "line N" or "topic N"."""

    @property
    def _phrases(self) -> Phrasebook:
        return phrasebook(self.language)

    def batch(self, size: int, random: Random) -> list[Example]:
        turns = random.sample(self.turns, min(size, len(self.turns)))
        line = random.choice(self.lines)
        # The script's later lines give details, and those that start with a yes or a no may do so or not.
        asks = line == self.lines[0] or line.endswith("?")
        kind: LineKind | None = (
            "request" if asks else None if self._phrases.is_yes_or_no(line.split(",")[0]) else "answer"
        )
        return [*(self._example(*turn, random) for turn in turns), Example(line, line_kind=kind)]

    def _example(self, kind: TurnKind, text: str, about: list[str], random: Random) -> Example:
        pairs, asked = [], []
        for key, value in self.facts.items():
            polarity = next((way for prefix, way in _POLARITIES.items() if prefix + key in about), None)
            binary = self._phrases.is_yes_or_no(value)
            in_turn, just_said = (
                not binary and contains(text, value, self.language),
                not binary and random.random() < 0.15,
            )
            asked += [value] * bool(polarity and not binary)
            if random.random() > _LEFT_OUT:
                candidate = Candidate(
                    "fact", fact_text(self._phrases.label(key), value, self.language), in_turn, just_said
                )
                pairs.append(Pair(candidate, bool(polarity), polarity if binary else None))
        pairs += [Pair(Candidate("topic", when), f"topic {n}" in about) for n, when in enumerate(self.topics)]
        for number, line in enumerate(self.lines if kind in ("asks", "yes_no") else []):
            answers = f"line {number}" in about or any(
                contains(line, value, self.language) for value in asked
            )
            pairs.append(Pair(Candidate("line", line), answers))
        handed_over = True if text.endswith("?") else False if kind in _STATEMENTS else None
        return Example(as_heard(text, random, self.language), kind, handed_over, pairs=pairs)


def scenes(language: str) -> list[Scene]:
    files = sorted((folder_of(language) / "calls").iterdir())
    return [Scene(language=language, **scene) for file in files for scene in load(file)]
