"""What paces a call."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Literal, Protocol

from steerableplex.audio import FRAME_S

ClockName = Literal["real-time", "lockstep"]


class Clock(Protocol):
    @property
    def name(self) -> ClockName: ...

    async def wait(self, frame: int, settle: Callable[[], Awaitable[None]]) -> None:
        """Wait until the frame is due. `settle` waits for everything that earlier frames set off."""

    def late_s(self, frame: int) -> float:
        """How long ago the frame was due."""


class RealTime:
    """Frames are due on a fixed grid, so that one late frame does not delay the rest."""

    name: ClockName = "real-time"

    def __init__(self, now_s: Callable[[], float] = time.monotonic) -> None:
        """The event loop's own time will not do: uvloop's stands still while callbacks run."""
        self._now_s, self._start_s = now_s, 0.0

    async def wait(self, frame: int, settle: Callable[[], Awaitable[None]]) -> None:
        if frame == 0:
            self._start_s = self._now_s()
        await asyncio.sleep(-self.late_s(frame))

    def late_s(self, frame: int) -> float:
        return self._now_s() - self._start_s - frame * FRAME_S


class Lockstep:
    """Call time stands still while any model, the director or the agent is at work."""

    name: ClockName = "lockstep"

    async def wait(self, frame: int, settle: Callable[[], Awaitable[None]]) -> None:
        await asyncio.sleep(0)
        await settle()

    def late_s(self, frame: int) -> float:
        return 0.0
