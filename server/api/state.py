"""The state of a server that is left running: loading, ready, or draining."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from steerableplex.core.errors import BusyError, InputError
from steerableplex.core.events import Ended, Event
from steerableplex.core.scenario.check_kinds import UnavailableCheck, installed_kinds
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.validation import suggest
from steerableplex.server import telemetry
from steerableplex.server.registry import CallRegistry, CallRequest

Phase = Literal["loading", "no_director", "broken", "ready", "draining"]
Reservation = asyncio.Future[None]
"""A place that is kept for a client, and done once it is taken or given up."""

_NOT_READY: dict[Phase, str] = {
    "broken": "The server's actor has failed, and the server must be restarted.",
    "loading": "The server is still loading its models.",
    "no_director": "No director is connected to the server.",
    "draining": "The server is shutting down.",
}
_WAY_OUT = "Take that out, or start the server with the scenario as a file."


@dataclass(frozen=True, slots=True)
class ServerHooks:
    """What the rest of the product does for the server."""

    scenarios: Mapping[str, Scenario]
    admit: Callable[[Scenario, str], None]
    """Raises `InputError` if the scenario cannot be played or judged over that protocol. It may block."""
    judge: Callable[[Path], Awaitable[BaseModel]]
    get_ready: Callable[[Scenario], Awaitable[None]] | None = None
    """Has the director load what the scenario needs, so that its call does not wait."""

    def named(self, name: str) -> Scenario:
        variants = [key for key, each in self.scenarios.items() if each.variant and each.variant.of == name]
        if name not in self.scenarios and variants:
            raise InputError(f'"{name}" has a matrix. Name one of its combinations, such as "{variants[0]}".')
        if name not in self.scenarios:
            raise InputError(f'This server has no scenario "{name[:100]}". {suggest(name, self.scenarios)}')
        return self.scenarios[name]


def _require_contained(scenario: Scenario) -> None:
    if scenario.matrix:
        raise InputError(f'A call takes one scenario, and this one has a "matrix". {_WAY_OUT}')
    if scenario.sound_files:
        raise InputError(f"A scenario that was edited or sent cannot name a file. {_WAY_OUT}")
    for check in scenario.expect:
        if isinstance(check, UnavailableCheck):
            raise InputError(check.problem)
        if not check.open_to_clients:
            raise InputError(
                f'A scenario that was edited or sent cannot name a file or use "{check.yaml_key}". {_WAY_OUT}'
            )


class ServerState:
    def __init__(self, out: Path, agents: Sequence[str] | None = None) -> None:
        """`agents` are the hosts that a client may have us dial. None allows any."""
        installed_kinds()  # Importing one later, for a client's scenario, would hold up live audio.
        self.out, self.agents, self.instance = out, agents, secrets.token_hex(8)
        self.on_job: Callable[[str, bool], None] = lambda call_id, is_ours: None
        """Told when a call is taken, before any client can know its id, and when it has been judged."""
        self._parts: tuple[CallRegistry, ServerHooks] | None = None
        self._draining = False
        self._jobs: dict[str, asyncio.Task[BaseModel]] = {}
        self._unended: dict[str, asyncio.Timeout] = {}
        self._reserved: set[Reservation] = set()

    @property
    def phase(self) -> Phase:
        if self._draining or not self._parts:
            return "draining" if self._draining else "loading"
        if self._parts[0].actor.failure:
            return "broken"
        return "ready" if self._parts[0].has_director else "no_director"

    @property
    def loaded(self) -> bool:
        return self._parts is not None

    @property
    def registry(self) -> CallRegistry:
        return self._loaded()[0]

    @property
    def hooks(self) -> ServerHooks:
        return self._loaded()[1]

    def open(self, registry: CallRegistry, hooks: ServerHooks) -> None:
        self._parts = registry, hooks
        registry.watchers.append(self._note_end)

    def _note_end(self, call_id: str, event: Event) -> None:
        if isinstance(event, Ended):
            self._unended.pop(call_id, None)

    def stop_dialling(self, call_id: str) -> bool:
        """Give up a call whose agent has yet to answer. False if there is no such call."""
        is_dialling = call_id in self.registry.feeds and call_id not in self.registry.calls
        if not is_dialling or not (limit := self._unended.pop(call_id, None)):
            return False
        limit.reschedule(0)
        return True

    def require_ready(self) -> None:
        if self.phase != "ready":
            raise BusyError(_NOT_READY[self.phase])

    @contextlib.contextmanager
    def reserving(self) -> Iterator[Reservation]:
        """Keep a place for a client that has yet to say what it wants, even if draining begins meanwhile."""
        self.require_ready()
        if not self.registry.places.take():
            telemetry.REFUSED_CALLS.inc()
            raise BusyError("The server is full.")
        reservation = asyncio.get_running_loop().create_future()
        self._reserved.add(reservation)
        try:
            yield reservation
        finally:
            self._release(reservation)

    def _release(self, reservation: Reservation | None) -> None:
        if reservation in self._reserved:
            self._reserved.remove(reservation)
            self.registry.places.give_back()
            reservation.set_result(None)

    async def choose(self, wanted: Scenario | str, voice: str | None, protocol: str) -> Scenario:
        """The scenario that a client asked for. One that it wrote may reach nothing but the call."""
        scenario = self.hooks.named(wanted) if isinstance(wanted, str) else wanted
        if isinstance(wanted, Scenario):
            voice = voice or wanted.voice
            _require_contained(wanted)
        if voice and voice not in (voices := self.registry.actor.voices):
            raise InputError(f'This server has no voice "{voice[:100]}". {suggest(voice, voices)}')
        scenario = scenario.model_copy(update={"voice": voice}) if voice else scenario
        await asyncio.to_thread(self.hooks.admit, scenario, protocol)
        if self.hooks.get_ready:
            await self.hooks.get_ready(scenario)
        return scenario

    def take(
        self,
        call_request: CallRequest,
        hang_up: Callable[[], Awaitable[None]] | None = None,
        reservation: Reservation | None = None,
    ) -> asyncio.Task[BaseModel]:
        """Hold and judge a call, whether or not anybody waits for its result."""
        if reservation not in self._reserved:
            self.require_ready()

        async def hold() -> BaseModel:
            self._release(reservation)
            folder = await self._hold(call_request)
            if hang_up:
                await hang_up()
            return await self.hooks.judge(folder)

        def forget(job: asyncio.Task[BaseModel]) -> None:
            del self._jobs[call_request.call_id]
            self.on_job(call_request.call_id, False)
            if not job.cancelled():
                job.exception()  # Whoever still waits gets it, and the call's own log has the cause.

        job = self._jobs[call_request.call_id] = asyncio.create_task(hold())
        job.add_done_callback(forget)
        self.on_job(call_request.call_id, True)
        return job

    async def _hold(self, call_request: CallRequest) -> Path:
        try:
            async with asyncio.timeout(None) as limit:
                self._unended[call_request.call_id] = limit
                return await self.registry.hold(call_request)
        except TimeoutError:
            if not limit.expired():
                raise
            return self.out / call_request.call_id
        finally:
            self._unended.pop(call_request.call_id, None)

    def job(self, call_id: str) -> asyncio.Task[BaseModel] | None:
        return self._jobs.get(call_id)

    async def idle(self, at_most: int = 0) -> None:
        """Wait until no more than this many calls are being held or judged."""
        while len(self._jobs) > at_most:
            await asyncio.wait(self._jobs.values(), return_when=asyncio.FIRST_COMPLETED)

    async def drain(self, within_s: float) -> None:
        """Take no more calls, and let the live ones end. Those that outlast the limit end as errors."""
        self._draining = True
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(within_s):
                    while self._reserved:
                        await asyncio.wait(self._reserved)
                    await self.idle()
            for reservation in list(self._reserved):
                self._release(reservation)
            for call in self._parts[0].calls.values() if self._parts else ():
                call.end("error", "The server shut down before the call ended.")
            await self.idle()
        finally:
            jobs = list(self._jobs.values())
            for job in jobs:
                job.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.gather(*jobs, return_exceptions=True)

    def _loaded(self) -> tuple[CallRegistry, ServerHooks]:
        if not self._parts:
            raise BusyError(_NOT_READY["loading"])
        return self._parts
