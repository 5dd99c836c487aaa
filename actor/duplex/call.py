"""One call as the engine sees it: its columns, and what is decided about the next one. No tensors here."""

from collections import deque
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from steerableplex.actor.duplex.columns import (
    CODEBOOKS,
    PAD,
    WORD_FOLLOWS,
    Codes,
    Column,
    Frame,
    Prefix,
    lay_out,
)
from steerableplex.core.audio.frames import Audio
from steerableplex.core.errors import ModelError
from steerableplex.core.speech import Sampling

AS_SAMPLED = -1
AWAITED = -2


def awaited(row: int) -> Codes:
    """Stands for the codes in this row of the encoder's result, while that is still on the device."""
    return (AWAITED - row,) * CODEBOOKS


class Piece(NamedTuple):
    """One text token of a line that the caller must say."""

    token: int
    starts_word: bool
    instruction_id: int


@dataclass(frozen=True)
class Steer:
    """What goes in with a frame. It acts on the frames after that one."""

    span: tuple[Column, ...] = ()
    retract: bool = False
    """First take the latest span out of the model's memory."""
    script: tuple[Piece, ...] | None = None
    """Replaces what a guided call has yet to say, after the word that it is on."""
    urge: bool = False
    """Do not pause: announce a word."""


class Draw(NamedTuple):
    """How to choose the next column's tokens."""

    sampling: Sampling
    uniforms: list[float]
    on_word: int
    """The text token, if the model draws a word piece."""
    on_pause: int
    """The text token, if it draws padding."""


class Spoken(NamedTuple):
    frame: Frame
    piece: Piece | None
    """The piece of the script that the frame's text is."""


class Reply(NamedTuple):
    """One 80 ms frame of the caller."""

    audio: Audio
    text: int
    piece: Piece | None


class Call:
    def __init__(
        self,
        prefix: Prefix,
        positions: int,
        seed: int,
        sampling: Sampling,
        guided: bool = False,
        real_time_frames: int | None = None,
        spare: int = 0,
    ) -> None:
        """The call may grow to `positions` columns. A `guided` call says its script and nothing else.

        With `real_time_frames`, it hears a frame every 80 ms, and has ended after that many. `spare` of the
        positions are seldom needed, so the cache does not promise them.
        """
        self.prefix, self.positions, self.real_time_frames = prefix, positions, real_time_frames
        self.spare = spare
        self.columns: list[Column] = list(prefix.columns)
        self.cached = 0
        """How many of the columns the model has read."""
        self.frames = 0
        """How many frames the call has heard."""
        self._sampling, self.guided = sampling, guided
        # A generator of its own keeps a call's tokens the same whichever calls share its steps.
        self._random = np.random.default_rng(seed % 2**64)
        self._last = prefix.last
        self._open = Spoken(prefix.last, None)
        """The frame whose text and semantic code are chosen, and whose acoustic codes are not."""
        self._open_column = 0
        self._span = slice(0, 0)
        self._script: deque[Piece] = deque()
        self._urge = False

    @property
    def waiting(self) -> int:
        return len(self.columns) - self.cached

    @property
    def open_semantic(self) -> int:
        """The code that the next draw's acoustic codes go with."""
        return self._open.frame.caller[0]

    def hear(self, codes: Codes, steer: Steer) -> None:
        """Add the column of the agent's next frame. The call must have no columns waiting."""
        if steer.retract and self._span.stop:
            # What followed the span is read again, as if the span had never been there.
            del self.columns[self._span]
            self.cached, self._span = self._span.start, slice(0, 0)
        if len(self.columns) + 1 + len(steer.span) > self.positions:
            raise ModelError(
                f"The call has outgrown the {self.positions} positions that it was admitted with."
            )
        self._open = Spoken(self._open.frame._replace(agent=codes), self._open.piece)
        self._open_column = len(self.columns)
        self.columns += lay_out([self._open.frame], self._last, {0: steer.span})
        self.frames += 1
        if steer.span:
            self._span = slice(len(self.columns) - len(steer.span), len(self.columns))
        if steer.script is not None:
            rest_of_word = takewhile(lambda piece: not piece.starts_word, self._script)
            self._script = deque([*rest_of_word, *steer.script])
        self._urge = steer.urge

    def fill_in(self, codes: Codes) -> None:
        """Replace the `awaited` codes of the frame last heard, before `advance`."""
        self._open = Spoken(self._open.frame._replace(agent=codes), self._open.piece)
        (self.columns[self._open_column],) = lay_out([self._open.frame], self._last)

    def draw(self) -> Draw:
        on_word, on_pause = AS_SAMPLED, WORD_FOLLOWS if self._urge else AS_SAMPLED
        if self._script:
            on_word = self._script[0].token
            if self._open.frame.text == WORD_FOLLOWS or not self._script[0].starts_word:
                on_pause = on_word
        elif self.guided:
            on_word = on_pause = PAD
        return Draw(self._sampling, self._random.random(1 + CODEBOOKS).tolist(), on_word, on_pause)

    def advance(self, tokens: list[int]) -> Spoken | None:
        """Take the next column's text and codes. They complete the frame last heard, if there is one."""
        text, semantic, *acoustic = tokens
        done = None
        if self.frames:
            self._last = self._open.frame._replace(caller=(self._open.frame.caller[0], *acoustic))
            done = Spoken(self._last, self._open.piece)
        piece = self._script.popleft() if self._script and text == self._script[0].token else None
        self._open = Spoken(Frame(text, (semantic,), ()), piece)
        return done
