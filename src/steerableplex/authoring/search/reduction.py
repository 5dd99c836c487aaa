"""Leaves pieces out of a scenario while it still fails: delta debugging, where each try is a call.

A check such as `says` fails for every agent once the goal that draws the answer out is gone. So until a
control, a smaller scenario in which the check holds, shows which goals that takes, the likely ones stay.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from steerableplex.authoring.search.pieces import Piece, Pieces

Seen = Literal["recurs", "recurs_otherwise", "holds", "other", "chance"]
"""What a call showed. `recurs_otherwise`: the same fault, with another answer from the agent. `holds`: the
check passed. `other`: neither. `chance`: no verdict, and another call may get one."""


@dataclass(frozen=True, slots=True)
class Needs:
    """What a correct agent may need in order to pass."""

    surely: Pieces = frozenset()
    wants_control: bool = False
    """The check fails for the lack of something, so a pass shows that the goals are enough."""
    likely: Pieces = frozenset()
    together: Pieces = frozenset()
    """Goals that go all at once or not at all: the answer may hang on one that the agent ignored."""
    changes: Pieces = frozenset()
    """Goals in which the caller changes their mind. Without one, a goal that it undid would count."""


class Reduction:
    def __init__(
        self,
        prerequisites: Mapping[Piece, Pieces],
        batches: Sequence[Sequence[Piece]],
        needs: Needs,
        call: Callable[[Pieces, int], Seen],
    ) -> None:
        """`call` gets the pieces, and how often they were called before. It raises to end the search."""
        self._prerequisites, self._batches, self._needs, self._call = prerequisites, batches, needs, call
        self._steps = [frozenset(prerequisites)]
        self._seen: dict[Pieces, list[Seen]] = defaultdict(list)
        self._refuted: set[Pieces] = set()
        self.control: Pieces | None = None
        self.tries = 1
        """The calls that a scenario gets before it is taken not to fail."""

    @property
    def kept(self) -> Pieces:
        return self._steps[-1]

    @property
    def presumed(self) -> Pieces:
        """What is kept only because a correct agent may need it."""
        return self.kept & (self._held | (frozenset() if self.control else self._needs.together))

    def run(self) -> None:
        """Until no single piece can go."""
        before = None
        while before != (self.kept, self.control):
            before = self.kept, self.control
            for batch in self._batches:
                self._cut(batch)
            self._seek_control()

    def retract(self) -> bool:
        """Undo the last step, whose failure was chance. False if there is none."""
        if len(self._steps) == 1:
            return False
        self._refuted.add(self._steps.pop())
        return True

    @property
    def _is_proven(self) -> bool:
        """The control has every goal, so it differs only in how the call is held."""
        return self.control is not None and all(p in self.control for p in self.kept if p.kind == "goal")

    @property
    def _held(self) -> Pieces:
        if self.control is None:
            return self._needs.likely
        triggers = [piece for piece in self.kept - self.control if piece.kind == "goal"]
        return frozenset(change for change in self._needs.changes if any(each < change for each in triggers))

    def _cut(self, batch: Sequence[Piece]) -> None:
        """Large chunks go first, so that a search that is cut short has got far."""
        waiting = deque([batch])
        while waiting:
            tried = waiting.popleft()
            # A goal is not tried while a provocation in it has had to stay.
            carriers = (self._prerequisites[p] for p in self.kept - {*batch} if p.kind != "check")
            free = self.kept.difference(self._needs.surely, self._held, *carriers)
            chunk = [piece for piece in tried if piece in free]
            if chunk and self._will_do(smaller := self._without(chunk)):
                self._steps.append(smaller)
                self.control = self.control and self.control & smaller
            elif half := len(chunk) // 2:
                waiting += chunk[half:], chunk[:half]

    def _without(self, chunk: Sequence[Piece]) -> Pieces:
        left = self.kept.difference(chunk)
        return frozenset(piece for piece in left if self._prerequisites[piece] <= left)

    def _will_do(self, smaller: Pieces) -> bool:
        if smaller in self._refuted or not _has_goal(smaller):
            return False
        if (control := self.control) is None:
            together = self._needs.together & self.kept
            return (together <= smaller or together.isdisjoint(smaller)) and self._shows(smaller, "recurs")
        if smaller <= control and self.tries == 1:
            return False
        ways: tuple[Seen, ...] = ("recurs", "recurs_otherwise") if self._is_proven else ("recurs",)
        loses_content = any(piece.is_content or piece in self._needs.likely for piece in control - smaller)
        if loses_content and not _has_goal(control & smaller):
            return False
        if not self._shows(smaller, *ways):
            return False
        return not loses_content or self._shows(control & smaller, "holds")

    def _seek_control(self) -> None:
        """If a piece that is held back sets the fault off, the check holds without it."""
        for piece in sorted(self.presumed - self._needs.surely, key=lambda each: (each.is_content, each)):
            if self._needs.wants_control and not self.control and _has_goal(fewer := self._without([piece])):
                self._shows(fewer, "holds", "recurs")

    def _shows(self, pieces: Pieces, *wanted: Seen) -> bool:
        seen = self._seen[pieces]
        while not set(wanted) & set(seen):
            if len(seen) >= self.tries + ("chance" in seen):
                return False
            seen.append(self._call(pieces, len(seen)))
            if seen[-1] == "holds" and self._needs.wants_control and not self.control:
                self.control = pieces
        return True


def _has_goal(pieces: Pieces) -> bool:
    return any(piece.kind == "goal" for piece in pieces)
