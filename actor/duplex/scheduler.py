"""Who gets cache pages, and whose columns go into a step. No tensors here."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from steerableplex.actor.duplex.columns import MODEL_FRAME_S
from steerableplex.core.errors import BusyError

PAGE_POSITIONS = 64
OVERTIME_FRAMES = 25
"""A call takes a moment to end after `max_seconds`."""
CALLS_A_RESERVE = 16
"""So many calls share the spare positions of one. Most end early, which frees far more than that."""


def pages_for(positions: int) -> int:
    return -(-positions // PAGE_POSITIONS)


@dataclass(eq=False)
class Place:
    """A call's share of the engine. Slot 0 and page 0 are nobody's: padding rows write there.

    Its times are ticks, each a frame of real time.
    """

    slot: int
    pages: list[int]
    positions: int
    frames: int | None
    """How long it lasts, if it keeps real time."""
    full_at: float
    """It is promised all of its positions from this tick, and one fewer for each tick before."""
    spare: int = 0
    """How many positions it may take beyond its promise, for as long as nobody else needs them."""
    due_out: float = math.inf
    """The last tick of the promise. There is none until the call's clock has started."""

    def promised(self, now: int) -> int:
        return math.ceil(self.positions - max(0, self.full_at - now))


def _reserve_pages(calls: int, spare: int) -> int:
    return pages_for(spare) * math.ceil(calls / CALLS_A_RESERVE)


def _peak_pages(places: Sequence[Place]) -> int:
    """The most pages that are promised at once. Promises only grow, so that is just as one of them ends."""
    places = sorted(places, key=lambda place: -place.due_out)
    union: set[int] = set()
    held = []
    for place in places:
        union.update(place.pages)
        held.append(len(union))
    positions, full_at, due_out, own = np.array(
        [(place.positions, place.full_at, place.due_out, len(place.pages)) for place in places]
    ).T
    # Row i is the tick at which place i ends, when only the places up to i are left.
    promised = np.ceil((positions - np.maximum(0, full_at - due_out[:, None])) / PAGE_POSITIONS)
    return int((np.tril(np.maximum(0, promised - own)).sum(1) + held).max())


class Pool:
    """A call is admitted only if every page that it could need will be free when it could need it.

    A call that keeps real time cannot outrun the clock, and ends by it. So it takes pages as it grows, and is
    promised those of calls that will have ended. Any other call takes all of its pages when it joins.
    """

    def __init__(self, slots: int, pages: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.slots, self.pages, self._clock = slots, pages, clock
        self._free_slots = list(range(slots, 0, -1))
        self._free_pages = list(range(pages, 0, -1))
        self._holders: Counter[int] = Counter()
        self._places: list[Place] = []

    @property
    def pages_in_use(self) -> int:
        return self.pages - len(self._free_pages)

    def room_for(self, positions: int, spare: int = 0) -> int:
        """How many calls of this size the empty pool holds, if they start together."""
        counts = range(self.slots + 1)
        return max(n for n in counts if n * pages_for(positions) + _reserve_pages(n, spare) <= self.pages)

    def admit(
        self, positions: int, shared: Sequence[int] = (), frames: int | None = None, spare: int = 0
    ) -> Place:
        """`shared` are the first pages of another call. They are full, and nobody writes to them again.

        With `frames`, that many of the positions come one a tick, and the rest may come at any time.
        """
        if not self._free_slots:
            raise BusyError(f"The duplex actor is full, with max_calls at {self.slots}. Wait, or raise it.")
        now = self._tick()
        # The next tick may be only an instant away.
        full_at = now if frames is None else now + frames - 1
        place = Place(self._free_slots[-1], list(shared), positions, frames, full_at, spare)
        at_once = pages_for(positions) - len(shared) if frames is None else 0
        promised = [*(other for other in self._places if other.due_out >= now), place]
        reserve = _reserve_pages(len(promised), max(each.spare for each in promised))
        if at_once > len(self._free_pages) or _peak_pages(promised) + reserve > self.pages:
            raise BusyError(
                f"The duplex actor's cache cannot promise this call its {positions} positions beside the "
                f"{len(self._places)} calls that it has. Wait, lower max_seconds, or set cache_bits to 8."
            )
        self._free_slots.pop()
        self._places.append(place)
        self._holders.update(shared)
        for _ in range(at_once):
            self._give_page(place)
        return place

    def start(self, place: Place) -> None:
        """The call's clock is running, so its end is known."""
        if place.frames is not None:
            place.due_out = min(place.due_out, self._tick() + place.frames + OVERTIME_FRAMES)

    def grow(self, place: Place, positions: int) -> list[Place]:
        """Give the place pages for `positions`. Returns the places that were released for breaking a promise.

        That is this one, if it is ahead of real time. With no page free, it is those past their end, and then
        the one that is furthest into its spare positions.
        """
        now, released = self._tick(), list[Place]()
        if pages_for(positions) > pages_for(place.promised(now) + place.spare):
            self.release(place)
            return [place]

        def overdrawn(other: Place) -> int:
            return len(other.pages) + (other is place) - pages_for(other.promised(now))

        while len(place.pages) < pages_for(positions) and place not in released:
            if self._free_pages:
                self._give_page(place)
                continue
            oldest = min(self._places, key=lambda other: other.due_out)
            loser = oldest if oldest.due_out < now else max(self._places, key=overdrawn)
            assert loser.due_out < now or overdrawn(loser) > 0, "the promises that stand fit in the cache"
            self.release(loser)
            released.append(loser)
        return released

    def release(self, place: Place) -> None:
        self._places.remove(place)
        self._free_slots.append(place.slot)
        self._holders.subtract(place.pages)
        self._free_pages += (page for page in reversed(place.pages) if not self._holders[page])

    def _give_page(self, place: Place) -> None:
        place.pages.append(self._free_pages.pop())
        self._holders[place.pages[-1]] += 1

    def _tick(self) -> int:
        return math.floor(self._clock() / MODEL_FRAME_S)


@dataclass(frozen=True)
class Demand:
    columns: int
    live: bool
    """The call's clock is running, so its audio waits on these columns."""


def share_rows(demands: Sequence[Demand], rows: int) -> list[int]:
    """How many columns of each demand go into a step of `rows` rows.

    Live calls come first, the shortest first, so a span holds up only its own call. Prompts get what is left,
    in order of arrival.
    """
    shares = [0] * len(demands)
    order = sorted(range(len(demands)), key=lambda i: (0, demands[i].columns) if demands[i].live else (1, i))
    for index in order:
        shares[index] = min(demands[index].columns, rows)
        rows -= shares[index]
    return shares
