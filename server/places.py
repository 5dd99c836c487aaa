"""How many more calls a server takes."""

from collections.abc import MutableSequence


class Places:
    def __init__(
        self, most: int, taken: MutableSequence[int] | memoryview | None = None, own: int = 0
    ) -> None:
        """A server's workers share `taken`, and each writes only its `own` entry."""
        self._most, self._taken, self._own = most, [0] if taken is None else taken, own

    @property
    def free(self) -> int:
        return max(0, self._most - sum(self._taken))

    def take(self) -> bool:
        """It counts itself before it looks, so workers need no lock, which one that is killed would keep."""
        self._taken[self._own] += 1
        if is_full := sum(self._taken) > self._most:
            self.give_back()
        return not is_full

    def give_back(self) -> None:
        self._taken[self._own] -= 1
