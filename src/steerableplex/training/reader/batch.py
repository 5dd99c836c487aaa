"""What the reader trains on: turns that share their candidates, so that each is encoded once."""

import re
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import Any

import yaml
from num2words import num2words

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.words import unaccented
from steerableplex.services.classifiers.dialogue_model import Candidate, LineKind, Part, Polarity, TurnKind

DATA = Path(str(files("steerableplex.training.reader") / "data"))


@dataclass(frozen=True, slots=True)
class Pair:
    candidate: Candidate
    fits: bool
    polarity: Polarity | None = None


@dataclass(frozen=True, slots=True)
class Example:
    """A label that is None is unknown, and is not trained on."""

    text: str
    kind: TurnKind | None = None
    handed_over: bool | None = None
    part: Part | None = None
    line_kind: LineKind | None = None
    pairs: list[Pair] = field(default_factory=list)


def folder_of(language: str) -> Path:
    return DATA if language == ENGLISH else DATA / language


def load(file: Path) -> Any:
    return yaml.safe_load(file.read_bytes())


def as_heard(text: str, random: Random, language: str) -> str:
    """With the slips of STT: other punctuation, numbers in words, and a word lost or misspelt."""
    if (chance := random.random()) < 0.15:
        text = re.sub(r"[.,?!:](?!\d)", "", text)
    elif chance < 0.3:
        text = text.replace("?", ".")
    if random.random() < 0.1:
        text = re.sub(r"\b\d\d?\b", lambda number: str(num2words(number[0], lang=language)), text)
    words = text.split()
    if len(words) > 4 and random.random() < 0.15:
        at = random.randrange(len(words))
        respelt = re.sub("[aeiou]+", random.choice("aeiou"), words[at], count=1)
        words[at] = "" if len(words[at]) < 4 else respelt
    text = " ".join(words)
    return unaccented(text) if language != ENGLISH and random.random() < 0.05 else text


def unfinished(text: str, random: Random) -> Example:
    """The turn as it stands at a pause in its last sentence, which STT may close with a full stop."""
    *before, last = re.split(r"(?<=[.!?])\s+", text)
    words = last.split()
    start = " ".join(words[: random.randint(1, max(1, len(words) // 2))]).rstrip(".,?!")
    return Example(" ".join([*before, start]) + random.choice(["", ",", ".", "..."]), handed_over=False)
