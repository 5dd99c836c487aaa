"""Continuous batching, in tokens: one step serves a column of every live call, and chunks of the rest."""

from typing import NamedTuple

from torch import Tensor

from steerableplex.actor.duplex.backend import Backend
from steerableplex.actor.duplex.call import Call, Spoken
from steerableplex.actor.duplex.runner import Chunk, Runner
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS, Demand, Place, Pool, share_rows
from steerableplex.actor.duplex.weights import Weights
from steerableplex.core.errors import InputError, ModelError

CHUNK_ROWS = 256
"""Rows kept for prompts and spans. A step reads all the weights anyway, so this many cost little more."""

_OUT_OF_TIME = (
    "The call ran ahead of real time, past its max_seconds or into the spare room for instructions, and the "
    "cache pages that it needs are promised to others. Run fewer calls at once."
)


def _common_pages(call: Call, other: Call) -> int:
    """Only a prefix is never retracted. The call reads its last column itself, to draw from it."""
    ours, theirs = call.prefix, other.prefix
    if ours.embeddings is not theirs.embeddings:
        return 0
    most = min(len(ours.columns) - 1, len(theirs.columns), other.cached) // PAGE_POSITIONS
    for page in range(most):
        within = slice(page * PAGE_POSITIONS, (page + 1) * PAGE_POSITIONS)
        if ours.columns[within] != theirs.columns[within]:
            return page
    return most


class Launched(NamedTuple):
    """A step that the device may still be working on. It must be finished before the next is launched."""

    calls: list[Call]
    """Those whose columns are all read in it. Calls that have heard a frame come first."""
    tokens: Tensor
    """`[calls, 9]`"""
    ended: dict[Call, ModelError]
    """The calls that have lost their place."""

    def finish(self) -> dict[Call, Spoken | None]:
        drawn = self.tokens.tolist()
        return {call: call.advance(tokens) for call, tokens in zip(self.calls, drawn, strict=True)}


class Engine:
    """Join a call, step until it has no columns waiting, then alternate `Call.hear` and `step`."""

    def __init__(self, weights: Weights, backend: Backend, pool: Pool, chunk_rows: int = CHUNK_ROWS) -> None:
        self.window = min(weights.shape.context, pool.pages * PAGE_POSITIONS)
        """The most positions that one call can have."""
        self.places: dict[Call, Place] = {}
        self._pool, self._rows = pool, pool.slots + chunk_rows
        self._runner = Runner(weights.to(backend.device, backend.dtype), backend, pool, self._rows)

    def join(self, call: Call) -> None:
        """Raises `BusyError` if the call's positions cannot be promised.

        It shares the pages of as much of its prefix as another call has had read.
        """
        needed = len(call.columns) + (call.real_time_frames or 0)
        if not needed <= call.positions <= self.window:
            raise InputError(
                f"A call of {call.positions} positions must hold the {needed} of its prompt and frames, "
                f"and fit the window of {self.window}."
            )
        offers = (place.pages[: _common_pages(call, other)] for other, place in self.places.items())
        shared = max(offers, key=len, default=[])
        self.places[call] = self._pool.admit(
            call.positions - call.spare, shared, call.real_time_frames, call.spare
        )
        call.cached = len(shared) * PAGE_POSITIONS
        self._runner.assign(self.places[call])

    def leave(self, call: Call) -> None:
        if place := self.places.pop(call, None):
            self._pool.release(place)

    def step(self) -> dict[Call, Spoken | None]:
        """The calls whose columns have now all been read, each with its frame, or None after its prompt."""
        return self.launch().finish()

    def launch(self, heard: Tensor | None = None) -> Launched:
        """Queue a step on the device, and wait for nothing. `heard` holds the `awaited` codes."""
        ended = self._grow()
        calls = [call for call in self.places if call.waiting]
        shares = share_rows([Demand(call.waiting, call.frames > 0) for call in calls], self._rows)
        chunks = [Chunk(call, self.places[call].slot, n) for call, n in zip(calls, shares, strict=True) if n]
        if chunks:
            self._runner.read(chunks, heard)

        last_rows: dict[Call, int] = {}
        rows = 0
        for call, _, length in chunks:
            rows += length
            call.cached += length
            if not call.waiting:
                last_rows[call] = rows - 1
        drawing = sorted(last_rows, key=lambda call: not call.frames)
        return Launched(
            drawing, self._runner.draw([(last_rows[call], call.draw()) for call in drawing]), ended
        )

    def _grow(self) -> dict[Call, ModelError]:
        """Give every column a page. Only a call that is beyond what it was promised can be ended."""
        ended: dict[Call, ModelError] = {}
        for call, place in list(self.places.items()):
            if call.frames == 1:
                self._pool.start(place)
            if call in ended or len(call.columns) <= len(place.pages) * PAGE_POSITIONS:
                continue
            if released := self._pool.grow(place, len(call.columns)):
                ended |= {
                    other: ModelError(_OUT_OF_TIME) for other, own in self.places.items() if own in released
                }
            if call not in ended:
                self._runner.assign(place)
        for call in ended:
            del self.places[call]
        return ended
