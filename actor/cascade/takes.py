"""The takes that an actor has at hand, which all its calls share."""

import asyncio
from collections import OrderedDict
from dataclasses import replace

from steerableplex.actor.cascade.sound_check import Line, SoundCheck
from steerableplex.actor.cascade.take import Take

MAX_BYTES = 64 * 2**20
"""About 11 minutes of speech."""


class Takes:
    def __init__(self, sound_check: SoundCheck | None, max_bytes: int = MAX_BYTES) -> None:
        self._sound_check, self._max_bytes = sound_check, max_bytes
        self._kept: OrderedDict[tuple[Line, bool], Take] = OrderedDict()
        """By line and whether it was listened to, with the latest used last."""
        self._bytes = 0
        self._rehearsing: dict[Line, asyncio.Task[Take]] = {}

    async def rehearsed(self, line: Line) -> Take:
        """The best take. Calls that want the same line share the work, which goes on if they give up."""
        if take := self._recall(line, listened=bool(self._sound_check)):
            return take
        if line not in self._rehearsing:
            self._rehearsing[line] = asyncio.create_task(self._rehearse(line))
            self._rehearsing[line].add_done_callback(lambda task: self._forget(line, task))
        return await asyncio.shield(self._rehearsing[line])

    async def soonest(self, line: Line) -> Take:
        """The best take if the line has been rehearsed, and otherwise the first."""
        if take := self._recall(line, listened=True):
            return take
        if self._sound_check and (take := await self._sound_check.stored(line)):
            return self._keep(line, take, listened=True)
        return await self.first(line)

    async def first(self, line: Line) -> Take:
        """A take that nobody has listened to."""
        line = replace(line, telephone=False)
        return self._recall(line, listened=False) or self._keep(
            line, Take(await line.speak()), listened=False
        )

    def close(self) -> None:
        for task in self._rehearsing.values():
            task.cancel()
        self._kept.clear()
        self._bytes = 0

    async def _rehearse(self, line: Line) -> Take:
        if not self._sound_check:
            return await self.first(line)
        return self._keep(line, await self._sound_check.best_take(line), listened=True)

    def _forget(self, line: Line, task: asyncio.Task[Take]) -> None:
        del self._rehearsing[line]
        if not task.cancelled():
            task.exception()  # Whoever still waits gets it; an abandoned rehearsal stays quiet.

    def _recall(self, line: Line, listened: bool) -> Take | None:
        if take := self._kept.get((line, listened)):
            self._kept.move_to_end((line, listened))
        return take

    def _keep(self, line: Line, take: Take, listened: bool) -> Take:
        if (line, listened) not in self._kept:
            self._kept[line, listened] = take
            self._bytes += take.clip.audio.nbytes
        while self._bytes > self._max_bytes:
            self._bytes -= self._kept.popitem(last=False)[1].clip.audio.nbytes
        return take
