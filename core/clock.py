"""What paces a call."""

import asyncio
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

    def __init__(self) -> None:
        self._start = 0.0

    async def wait(self, frame: int, settle: Callable[[], Awaitable[None]]) -> None:
        if frame == 0:
            self._start = asyncio.get_running_loop().time()
        await asyncio.sleep(-self.late_s(frame))

    def late_s(self, frame: int) -> float:
        return asyncio.get_running_loop().time() - self._start - frame * FRAME_S


class Lockstep:
    """Call time stands still while any model, the director or the agent is at work."""

    name: ClockName = "lockstep"

    async def wait(self, frame: int, settle: Callable[[], Awaitable[None]]) -> None:
        await asyncio.sleep(0)
        await settle()

    def late_s(self, frame: int) -> float:
        return 0.0
