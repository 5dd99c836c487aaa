"""Continuous batching, in tokens: one step serves a column of every live call, and chunks of the rest."""

from steerableplex.actor.duplex.backend import Backend
from steerableplex.actor.duplex.call import Call, Draw, Spoken
from steerableplex.actor.duplex.runner import Chunk, Runner
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS, Demand, Place, Pool, share_rows
from steerableplex.actor.duplex.weights import Weights
from steerableplex.errors import InputError

CHUNK_ROWS = 256
"""Rows kept for prompts and spans. A step reads all the weights anyway, so this many cost little more."""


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
        if not len(call.columns) <= call.positions <= self.window:
            raise InputError(
                f"A call of {call.positions} positions must hold its prompt of {len(call.columns)}, "
                f"and fit the window of {self.window}."
            )
        offers = (place.pages[: _common_pages(call, other)] for other, place in self.places.items())
        shared = max(offers, key=len, default=())
        self.places[call] = self._pool.admit(call.positions, shared)
        call.cached = len(shared) * PAGE_POSITIONS
        self._runner.assign(self.places[call])

    def leave(self, call: Call) -> None:
        if place := self.places.pop(call, None):
            self._pool.release(place)

    def step(self) -> dict[Call, Spoken | None]:
        """The calls whose columns have now all been read, each with its frame, or None after its prompt."""
        calls = [call for call in self.places if call.waiting]
        if not calls:
            return {}
        shares = share_rows([Demand(call.waiting, call.frames > 0) for call in calls], self._rows)
        chunks = [Chunk(call, self.places[call].slot, n) for call, n in zip(calls, shares, strict=True) if n]
        self._runner.read(chunks)

        draws: dict[Call, tuple[int, Draw]] = {}
        rows = 0
        for call, _, length in chunks:
            rows += length
            call.cached += length
            if not call.waiting:
                draws[call] = (rows - 1, call.draw())
        drawn = self._runner.draw(list(draws.values())) if draws else []
        return {call: call.advance(tokens) for call, tokens in zip(draws, drawn, strict=True)}
