"""Decides when a simulator's next call starts."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable

from steerableplex.config import Settings
from steerableplex.core.agents import Agent
from steerableplex.core.events import Event, Late
from steerableplex.runner.agent_load import AgentLoad, Placed
from steerableplex.runner.headroom import Headroom, Machine

_POLL_S = 0.25
_TURN_S, _APART_S = 8.0, 1.0
"""Calls that start together end their turns together, so they are spread over one, at most 1 s apart."""
_AFTER_A_LATE_FRAME_S = 3.0


class Pacer:
    """It is shared by all the runs of one simulator, so that a call waits its turn and is not refused."""

    def __init__(
        self, settings: Settings, machine: Machine | None = None, now_s: Callable[[], float] = time.monotonic
    ) -> None:
        self._settings, self._machine, self._now_s = settings, machine or Machine(), now_s
        self.places = asyncio.Semaphore(settings.most_calls)
        self._headroom = Headroom(self._machine.cores)
        self._agents: dict[tuple[str, str], tuple[AgentLoad, asyncio.Lock]] = {}
        self._calls: dict[str, tuple[AgentLoad, Placed]] = {}
        self._ended_call_s = self._next_s = 0.0

    def limit_for(self, agent: Agent) -> int:
        return self._of(agent)[0].limit

    @contextlib.asynccontextmanager
    async def turn(self, agent: Agent) -> AsyncIterator[Callable[[str, int], Placed]]:
        """Wait until a call may start. Give its id and its number of goals before the next `await`."""
        load, queue = self._of(agent)
        ids: list[str] = []

        def place(call_id: str, goals: int) -> Placed:
            self._next_s = self._now_s() + min(_APART_S, _TURN_S / self._settings.most_calls) * (
                not agent.lockstep
            )
            self._calls[call_id] = load, load.place(self._now_s(), goals)
            ids.append(call_id)
            return self._calls[call_id][1]

        async with contextlib.AsyncExitStack() as stack:
            async with queue:
                await self._until(lambda: load.has_room)
                await stack.enter_async_context(self.places)
                await self._until(lambda: load.has_room and self._has_headroom)
            try:
                yield place
            finally:
                for call_id in ids:
                    load.placed.remove(self._calls.pop(call_id)[1])

    def note(self, call_id: str, event: Event) -> None:
        if call_id not in self._calls:
            return
        load, call = self._calls[call_id]
        was_live = not call.end
        load.note(self._now_s(), call, event)
        if was_live and call.end:
            self._ended_call_s += self._now_s() - call.at_s
        if isinstance(event, Late) and not self._settings.chosen_calls:
            self._next_s = self._now_s() + _AFTER_A_LATE_FRAME_S

    def _of(self, agent: Agent) -> tuple[AgentLoad, asyncio.Lock]:
        if (key := (agent.protocol, agent.url)) not in self._agents:
            adapts = not (self._settings.chosen_calls or agent.is_billed)
            self._agents[key] = AgentLoad(self._settings.most_calls_to(agent), adapts), asyncio.Lock()
        return self._agents[key]

    @property
    def _live(self) -> list[Placed]:
        return [call for _, call in self._calls.values() if not call.end]

    @property
    def _has_headroom(self) -> bool:
        if not (live := self._live):
            return True
        has_room = bool(self._settings.chosen_calls) or self._headroom.holds(len(live) + 1)
        return has_room and self._now_s() >= self._next_s

    async def _until(self, is_met: Callable[[], bool]) -> None:
        while True:
            if not self._settings.chosen_calls:
                call_s = self._ended_call_s + sum(self._now_s() - call.at_s for call in self._live)
                if not self._live:  # What was spent between calls, as on loading, is no call's cost.
                    self._headroom = Headroom(self._machine.cores)
                self._headroom.add(await asyncio.to_thread(self._machine.usage, call_s))
            if is_met():
                return
            await asyncio.sleep(
                min(_POLL_S, wait_s) if (wait_s := self._next_s - self._now_s()) > 0 else _POLL_S
            )
