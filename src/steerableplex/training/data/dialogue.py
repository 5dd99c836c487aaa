"""A two-channel conversation as training reads it: Mimi's codes, timed words, and instructions."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from steerableplex.actor.duplex.clips import Track
from steerableplex.actor.duplex.columns import MODEL_FRAME_S
from steerableplex.core.errors import InputError
from steerableplex.core.speech import Value
from steerableplex.core.validation import first_problem
from steerableplex.evaluation.audio.span import Span
from steerableplex.training.files import write

_KEY = "steerableplex"


def frame_at(seconds: float) -> int:
    return int(seconds / MODEL_FRAME_S + 1e-6)


class Turn(Value):
    channel: int
    end_s: float
    words: list[tuple[str, float]]
    """Each with its start."""
    instruction: str | None = None
    instructed_s: float = 0.0
    cued: bool = False
    """The actor starts such a turn itself, so the model is not taught to."""

    @property
    def start_s(self) -> float:
        return self.words[0][1]

    @property
    def text(self) -> str:
        return " ".join(word for word, _ in self.words)


class Notes(Value):
    format: Literal[1] = 1
    origin: str
    """A digest of the source and the settings. When it changes, the dialogue is made again."""
    role: str
    """The caller's prompt."""
    scripted: bool
    """Its instructions follow from each other, so an example keeps everything before it."""
    turns: list[Turn]
    speech: tuple[list[Span], list[Span]]


@dataclass(frozen=True)
class Dialogue:
    notes: Notes
    codes: Track
    """`[2, frames, 8]`"""
    voices: Mapping[int, Track]
    """A voice prompt for each channel that can be the caller."""

    def write(self, path: Path) -> None:
        tracks = {
            "codes": self.codes,
            **{f"voice.{channel}": voice for channel, voice in self.voices.items()},
        }
        stored = {name: track.astype(np.int16) for name, track in tracks.items()}
        write(path, save(stored, {_KEY: self.notes.model_dump_json()}))

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                notes = Notes.model_validate_json((file.metadata() or {}).get(_KEY, ""))
                tracks = {name: file.get_tensor(name).astype(np.int64) for name in list(file.keys())}
        except (OSError, SafetensorError, ValidationError) as error:
            cause = first_problem(error) if isinstance(error, ValidationError) else error
            raise InputError(
                f"{path} is damaged, or is from a later release ({cause}). Make its corpus again."
            ) from error
        voices = {channel: tracks[name] for channel in (0, 1) if (name := f"voice.{channel}") in tracks}
        return cls(notes, tracks["codes"], voices)
