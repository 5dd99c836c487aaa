"""A folder of dialogues: filling it resumably, and drawing from a weighted mixture of several."""

import contextlib
import hashlib
import logging
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
from rich.console import Console
from rich.progress import track

from steerableplex.errors import InputError, WordingError
from steerableplex.training.dialogue import Dialogue

logger = logging.getLogger(__name__)

Split = Literal["train", "held-out"]
T = TypeVar("T")

_MOST_DRAWS = 200


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def split_of(family: str, held_out: float) -> Split:
    """By name alone, so that nothing changes sides as a corpus grows."""
    return "held-out" if int(digest(family), 16) < held_out * 16**16 else "train"


@dataclass(frozen=True)
class Order:
    """One dialogue to make."""

    name: str
    split: Split
    origin: str
    make: Callable[[Path], Awaitable[Dialogue]]
    """Takes the file that it will be saved as."""


@dataclass
class Tally:
    made: int = 0
    kept: int = 0
    skipped: int = 0
    held_out: int = 0
    instructions: int = 0
    frames: int = 0


async def fill(folder: Path, orders: Sequence[Order]) -> Tally:
    """A dialogue that is there already is kept. One whose source is bad is named and skipped."""
    tally = Tally()
    console = Console(stderr=True)
    for order in track(orders, folder.name, console=console, disable=not console.is_terminal):
        stem = re.sub(r"[^\w-]", "-", order.name[-60:], flags=re.ASCII)
        filename = f"{stem}-{digest(order.name)[:8]}.safetensors"
        path = folder / order.split / filename
        other = folder / ("train" if order.split == "held-out" else "held-out") / filename
        for twin in other.parent.glob(f"{other.stem}.*") if other.exists() else ():
            path.parent.mkdir(exist_ok=True)
            twin.replace(path.with_name(twin.name))
        dialogue = None
        with contextlib.suppress(InputError):
            dialogue = Dialogue.read(path)
        if dialogue and dialogue.notes.origin == order.origin:
            tally.kept += 1
        else:
            try:
                dialogue = await order.make(path)
            except (InputError, WordingError) as error:
                logger.warning("Skipped %s: %s", order.name, error)
                tally.skipped += 1
                continue
            dialogue.write(path)
            tally.made += 1
        tally.held_out += order.split == "held-out"
        tally.instructions += sum(bool(turn.instruction) for turn in dialogue.notes.turns)
        tally.frames += dialogue.codes.shape[1]
    return tally


class Mixture:
    def __init__(self, weights: Mapping[Path, float], split: Split) -> None:
        found = {folder: sorted((folder / split).glob("[!.]*.safetensors")) for folder in weights}
        for folder, files in found.items():
            if split == "train" and not files:
                raise InputError(
                    f'{folder} holds nothing to train on. Run "train prepare" or "train synthesize" first.'
                )
        self._corpora = [(folder, files) for folder, files in found.items() if files]
        self._weights = np.array([weights[folder] for folder, _ in self._corpora])

    def __bool__(self) -> bool:
        return bool(self._corpora)

    def draw(
        self, random: np.random.Generator, cut: Callable[[Dialogue, np.random.Generator], T | None]
    ) -> T:
        """A corpus by its weight, then any of its dialogues from which something can be cut."""
        folder, files = self._corpora[
            random.choice(len(self._corpora), p=self._weights / self._weights.sum())
        ]
        for _ in range(_MOST_DRAWS):
            if (piece := cut(Dialogue.read(files[random.integers(len(files))]), random)) is not None:
                return piece
        raise InputError(
            f"{folder}: none of {_MOST_DRAWS} dialogues drawn has an instructed turn that fits the window "
            "and the model. Raise window_seconds, or shorten the dialogues."
        )
