"""Who gets cache pages, and whose columns go into a step. No tensors here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from steerableplex.errors import BusyError

PAGE_POSITIONS = 64


def pages_for(positions: int) -> int:
    return -(-positions // PAGE_POSITIONS)


@dataclass(frozen=True)
class Place:
    """A call's share of the engine. Slot 0 and page 0 are nobody's: padding rows write there."""

    slot: int
    pages: tuple[int, ...]


class Pool:
    """A call gets every page that it could ever need when it joins, so none runs out halfway."""

    def __init__(self, slots: int, pages: int) -> None:
        self.slots, self.pages = slots, pages
        self._free_slots = list(range(slots, 0, -1))
        self._free_pages = list(range(pages, 0, -1))
        self._holders: Counter[int] = Counter()

    @property
    def pages_in_use(self) -> int:
        return self.pages - len(self._free_pages)

    def admit(self, positions: int, shared: Sequence[int] = ()) -> Place:
        """`shared` are the first pages of another call. They are full, and nobody writes to them again."""
        needed = pages_for(positions) - len(shared)
        if not self._free_slots:
            raise BusyError(f"The duplex actor is full, with max_calls at {self.slots}. Wait, or raise it.")
        if needed > len(self._free_pages):
            raise BusyError(
                f"The duplex actor's cache has room for {len(self._free_pages) * PAGE_POSITIONS} more "
                f"positions, and this call may need {positions}. Wait, or lower max_seconds."
            )
        pages = (*shared, *(self._free_pages.pop() for _ in range(needed)))
        self._holders.update(pages)
        return Place(self._free_slots.pop(), pages)

    def release(self, place: Place) -> None:
        self._free_slots.append(place.slot)
        self._holders.subtract(place.pages)
        self._free_pages += (page for page in reversed(place.pages) if not self._holders[page])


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
