"""The embedded model that reads a turn, on ONNX Runtime. `training/reader` is its recipe.

One encoder turns any text into a vector for each token. One head then says what kind of turn or line the text
is, and how well each candidate (a fact, a caller's line, a described topic) fits the turn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray
from scipy.special import expit, softmax

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.phrasing import phrasebook

TurnKind = Literal[
    "asks",
    "spell",
    "key_in",
    "yes_no",
    "confirms",
    "offers",
    "proceeds",
    "extra",
    "menu",
    "greets",
    "opens",
    "anything_else",
    "repeat",
    "still_there",
    "hold",
    "transfer",
    "informs",
    "digresses",
    "goodbye",
]
LineKind = Literal["request", "answer", "agrees", "declines", "changes", "farewell", "greeting"]
HOLDS: tuple[TurnKind, ...] = ("hold", "transfer")
Part = Literal["whole", "first_name", "last_name", "last_digits"]
Polarity = Literal["same", "opposite", "either"]
"""Whether a yes to the question is a yes to the fact, is a no to it, or is no answer."""
Role = Literal["fact", "line", "topic"]

ENCODER, HEAD, TOKENIZER = "encoder.onnx", "head.onnx", "tokenizer.json"
ENGLISH_READER, MULTILINGUAL_READER = "reader", "multilingual-reader"
MAX_TOKENS = 96
MAX_CANDIDATE_TOKENS = 32

_VALUE_WORDS = 5
_REMEMBERED_TEXTS = 1024


@dataclass(frozen=True, slots=True)
class Candidate:
    role: Role
    text: str
    in_turn: bool = False
    """A fact's value is in the agent's turn."""
    just_said: bool = False
    """It is in the caller's line before that turn."""

    @property
    def features(self) -> list[float]:
        return [float(self.role == role) for role in get_args(Role)] + [self.in_turn, self.just_said]


def fact_text(label: str, value: str, language: str) -> str:
    """Whether a fact is yes or no has no bearing on whether it was asked for, so the model is not told."""
    shown = "yes" if phrasebook(language).is_yes_or_no(value) else " ".join(value.split()[:_VALUE_WORDS])
    return f"{label}: {shown}"


@dataclass(frozen=True, slots=True)
class Fit:
    chance: float
    polarity: Polarity = "same"
    polarity_chance: float = 1.0


@dataclass(frozen=True, slots=True)
class Scores:
    kinds: dict[TurnKind, float]
    handed_over: float
    """The chance that the turn ends on a whole question or request."""
    part: Part
    fits: list[Fit]


class Tokenizer:
    def __init__(self, file: Path) -> None:
        self._pieces = tokenizers.Tokenizer.from_file(str(file))

    def turn(self, text: str) -> list[int]:
        """A long turn loses its start, since its end says what it wants."""
        first, *rest = self._pieces.encode(text).ids
        return [first, *rest[1 - MAX_TOKENS :]]

    def candidate(self, text: str) -> list[int]:
        *rest, last = self._pieces.encode(text).ids
        return [*rest[: MAX_CANDIDATE_TOKENS - 1], last]


class DialogueModel:
    """Each text is encoded alone, so its reading depends on no other. Any thread may use it."""

    name = "embedded reader"

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        self._encoder, self._head = (
            onnxruntime.InferenceSession(folder / name, options, ["CPUExecutionProvider"])
            for name in (ENCODER, HEAD)
        )
        self._tokenizer = Tokenizer(folder / TOKENIZER)
        self._encode = lru_cache(_REMEMBERED_TEXTS)(self._run_encoder)
        self.line_kind = lru_cache(_REMEMBERED_TEXTS)(self._line_kind)

    def read(self, turn: str, candidates: Sequence[Candidate] = ()) -> Scores:
        kinds, handed_over, parts, _, fits, polarities = self._run_head(turn, candidates)
        return Scores(
            kinds=dict(zip(get_args(TurnKind), softmax(kinds).tolist(), strict=True)),
            handed_over=float(expit(handed_over)),
            part=get_args(Part)[parts.argmax()],
            fits=[_fit(fits[index], polarities[index]) for index in range(len(candidates))],
        )

    def _line_kind(self, line: str) -> LineKind:
        """What one of the caller's lines does."""
        kind: LineKind = get_args(LineKind)[self._run_head(line, ())[3].argmax()]
        return kind

    def embed(self, text: str) -> NDArray[np.float32]:
        """A unit vector for its meaning."""
        vector = self._encode(tuple(self._tokenizer.turn(text))).mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector))

    def _run_encoder(self, ids: tuple[int, ...]) -> NDArray[np.float32]:
        tokens: NDArray[np.float32] = self._encoder.run(None, {"ids": np.array([ids], np.int64)})[0][0]
        return tokens

    def _run_head(self, turn: str, candidates: Sequence[Candidate]) -> list[Any]:
        candidates = candidates or [Candidate("line", "")]  # The graph needs one.
        encoded = [self._encode(tuple(self._tokenizer.candidate(each.text))) for each in candidates]
        tokens = np.zeros((len(encoded), max(map(len, encoded)), encoded[0].shape[1]), np.float32)
        for row, vectors in zip(tokens, encoded, strict=True):
            row[: len(vectors)] = vectors
        inputs = {
            "turns": self._encode(tuple(self._tokenizer.turn(turn)))[None],
            "candidates": tokens,
            "features": np.array([[each.features for each in candidates]], np.float32),
        }
        return [output[0] for output in self._head.run(None, inputs)]


def _fit(logit: float, polarities: NDArray[np.float32]) -> Fit:
    polarity = get_args(Polarity)[polarities.argmax()]
    return Fit(float(expit(logit)), polarity, float(softmax(polarities).max()))


def dialogue_model(language: str = ENGLISH) -> DialogueModel:
    """English has a model of its own. The other knows Spanish and French, and can only guess at the rest."""
    return _bundled(ENGLISH_READER if language == ENGLISH else MULTILINGUAL_READER)


@cache
def _bundled(folder: str) -> DialogueModel:
    return DialogueModel(Path(str(files("steerableplex.services.classifiers") / folder)))
