"""How a call is laid out for the model. Whatever serves or trains it builds its columns here.

A *frame* is the 17 tokens of one 80 ms instant. A *column* is the 17 tokens that the model reads at one
position: the text and both semantic codes of a frame, with the 14 acoustic codes of the frame before.
The model speaks as the caller, so PersonaPlex's "user" stream carries the agent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Codes = tuple[int, ...]
Column = tuple[int, ...]

CODEBOOKS = 8
CODEBOOK_SIZE = 2048
STREAMS = 1 + 2 * CODEBOOKS
MODEL_FRAME_SAMPLES = 1920
MODEL_FRAME_S = 0.08

WORD_FOLLOWS = 0
PAD = 3

# PersonaPlex was trained on these very codes, which are not what Mimi makes of silence or a sine.
SILENCE: Codes = (948, 243, 1178, 546, 1736, 1030, 1978, 2008)
SINE: Codes = (430, 1268, 381, 1611, 1095, 1495, 56, 472)

EMBEDDED: Column = (-1,) * STREAMS
"""Stands for a column that a voice file gives as an embedding."""


class Frame(NamedTuple):
    text: int
    caller: Codes
    agent: Codes


@dataclass(frozen=True)
class Prefix:
    """The columns that a call starts with."""

    columns: tuple[Column, ...]
    last: Frame
    """The frame whose acoustic codes belong in the next column."""
    embeddings: NDArray[np.float32] | None = None
    """`[n, dim]`, for the first n columns."""

    def followed_by(
        self, frames: Sequence[Frame], spans: Mapping[int, Sequence[Column]] | None = None
    ) -> "Prefix":
        columns = (*self.columns, *lay_out(frames, self.last, spans))
        return Prefix(columns, frames[-1] if frames else self.last, self.embeddings)


def lay_out(
    frames: Sequence[Frame], before: Frame, spans: Mapping[int, Sequence[Column]] | None = None
) -> list[Column]:
    """The columns of `frames`, with each span after the column of the frame that keys it.

    A span sits between columns: the acoustic codes that are pending come in the first column after it.
    """
    columns: list[Column] = []
    for index, frame in enumerate(frames):
        columns.append((frame.text, frame.caller[0], *before.caller[1:], frame.agent[0], *before.agent[1:]))
        if spans:
            columns += spans.get(index, ())
        before = frame
    return columns


def span_columns(ids: Sequence[int], caller_filler: Codes, agent_filler: Codes) -> tuple[Column, ...]:
    return tuple((token, *caller_filler, *agent_filler) for token in ids)


def voice_prefix(clip: Sequence[Codes], text_size: int) -> Prefix:
    """A voice, from the codes of a recording. Initial tokens take the place of its first frame."""
    initial = Frame(text_size, (CODEBOOK_SIZE,) * CODEBOOKS, (CODEBOOK_SIZE,) * CODEBOOKS)
    frames = [initial, *(Frame(PAD, tuple(codes), SINE) for codes in clip[1:])]
    return Prefix(tuple(lay_out(frames, initial)), frames[-1])


def prompt_prefix(voice: Prefix, prompt_ids: Sequence[int], gap: int) -> Prefix:
    """The voice, a gap, the role text and another gap."""
    frames = [Frame(token, SILENCE, SINE) for token in (*[PAD] * gap, *prompt_ids, *[PAD] * gap)]
    return voice.followed_by(frames)
