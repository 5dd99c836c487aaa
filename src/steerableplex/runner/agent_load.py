"""What one agent has shown of how many calls it takes at once. It is pure: the caller gives the time."""

import statistics
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from steerableplex.core.events import Ended, Event, GoalChanged, Instructed, Transcribed

Crowding = Literal["refused", "ignored", "dropped"]

_SAME_MOMENT_S = 2.0
_QUEUED_S = 3.0
_RECENT, _REMEMBERED = 7, 50
_SLOWER, _SLOWER_S = 1.3, 0.15
_FEW_CALLS = 2


class Delays:
    """Whether something takes longer beside many calls than it did beside few."""

    def __init__(self) -> None:
        self._usual_s: deque[float] = deque(maxlen=_REMEMBERED)
        self._recent_s: deque[float] = deque(maxlen=_RECENT)

    def add(self, seconds: float, calls: int) -> None:
        self._recent_s.append(seconds)
        if calls <= _FEW_CALLS or not self._usual_s:
            self._usual_s.append(seconds)

    @property
    def have_grown(self) -> bool:
        if len(self._recent_s) < _RECENT:
            return False
        return statistics.median(self._recent_s) > _SLOWER * statistics.median(self._usual_s) + _SLOWER_S


@dataclass(eq=False)
class Placed:
    """One call, from its dialling to its verdict."""

    at_s: float
    goals: int
    beside: int
    """The most other calls that were live with it."""
    is_a_trial: bool
    """The agent had never held this many."""
    heard_after_s: float | None = None
    goals_done: int = 0
    end: Ended | None = None
    crowding: Crowding | None = None
    """Why the call says nothing of the agent, but that it had no room."""
    last_line: Transcribed | None = field(default=None, repr=False)


class AgentLoad:
    def __init__(self, limit: int, adapts: bool) -> None:
        """Unless it `adapts`, it lowers its limit only for an agent that says that it is busy."""
        self.limit, self._adapts = limit, adapts
        self.placed: list[Placed] = []
        self._most_heard = self._most_held = 0
        self._greets_within_s = 0.0
        self._responses, self._replies = Delays(), Delays()

    @property
    def live(self) -> list[Placed]:
        return [call for call in self.placed if not call.end]

    @property
    def has_room(self) -> bool:
        if not self._adapts or not (live := len(self.live)):
            return len(self.placed) < self.limit
        is_strained = live >= _FEW_CALLS and (self._responses.have_grown or self._replies.have_grown)
        return len(self.placed) < self.limit and live < 2 * self._most_heard and not is_strained

    def place(self, now_s: float, goals: int) -> Placed:
        others = self.live
        for other in others:
            other.beside = max(other.beside, len(others))
        self.placed.append(Placed(now_s, goals, len(others), len(others) >= max(1, self._most_held)))
        return self.placed[-1]

    def note(self, now_s: float, call: Placed, event: Event) -> None:
        match event:
            case Transcribed():
                self._hear(now_s, call, event)
            case Instructed(status="performed") if (
                event.trigger.when == "turn_end" and not event.trigger.seconds
            ):
                if call.last_line and call.last_line.speaker == "agent":
                    self._replies.add(event.at_s - call.last_line.end_s, len(self.live))
            case GoalChanged(done=True):
                call.goals_done += 1
            case Ended():
                call.end = event
                if call.beside and not event.cancelled and (crowding := self._crowding(now_s, call, event)):
                    call.crowding, self.limit = crowding, max(1, min(self.limit, call.beside, len(self.live)))

    def _hear(self, now_s: float, call: Placed, said: Transcribed) -> None:
        before, call.last_line = call.last_line, said
        if said.speaker != "agent":
            return
        if call.heard_after_s is None:
            call.heard_after_s = said.start_s
            if not call.is_a_trial:
                self._greets_within_s = max(self._greets_within_s, said.start_s)
        if before and before.speaker == "caller" and before.final and said.start_s > before.end_s:
            self._responses.add(said.start_s - before.end_s, len(self.live))
        heard = [each for each in self.live if each.heard_after_s is not None]
        self._most_heard = max(self._most_heard, len(heard))
        if call.goals_done:
            self._most_held = max(self._most_held, sum(bool(each.goals_done) for each in heard))

    def _crowding(self, now_s: float, call: Placed, end: Ended) -> Crowding | None:
        """An agent's own faults must stand, so all but its own word counts only at a number that is new."""
        if end.busy:
            return "refused"
        if not self._adapts:
            return None
        left = end.cause in ("hung_up", "disconnected")
        if call.is_a_trial:
            if (left and not call.goals_done) or (end.cause == "error" and call.heard_after_s is None):
                return "refused"
            if call.heard_after_s is None or call.heard_after_s > 2 * self._greets_within_s + _QUEUED_S:
                return "ignored"
        newest = max(self.placed, key=lambda each: each.at_s)
        is_replaced = newest is not call and newest.is_a_trial and now_s - newest.at_s < _SAME_MOMENT_S
        return "dropped" if left and is_replaced and call.goals_done < call.goals else None
