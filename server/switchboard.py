"""Sets calls up and takes them down, whoever dialled."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from steerableplex import __version__
from steerableplex.actor.interface import Actor
from steerableplex.audio import FRAME_MS
from steerableplex.clock import Clock, RealTime
from steerableplex.errors import BusyError, SteerablePlexError
from steerableplex.events import Cause, Ended, Event, Started, Trial
from steerableplex.inference.asr import Recogniser
from steerableplex.inference.listener import Listener
from steerableplex.inference.vad import VAD_NAME
from steerableplex.log import CallLog
from steerableplex.scenario import Scenario
from steerableplex.server.call import Call, Parts
from steerableplex.server.cues import Counter
from steerableplex.server.line import PhoneLine
from steerableplex.server.link import Link
from steerableplex.server.protocols.codec import Codec
from steerableplex.server.recorder import Recorder
from steerableplex.server.sockets import Socket
from steerableplex.server.sounds import read_sound
from steerableplex.speech import Sampling
from steerableplex.work import Work

STOPPED = "The call was stopped before it ended."

logger = logging.getLogger(__name__)


def new_seed() -> int:
    return secrets.randbelow(2**31)


@dataclass(frozen=True, slots=True)
class Booking:
    call_id: str
    scenario: Scenario
    seed: int
    codec: Codec
    connect: Callable[[], Awaitable[Socket]]
    agent: str
    """The agent's address, fit for the log."""
    sampling: Sampling = field(default_factory=Sampling)
    clock: Clock = field(default_factory=RealTime)
    trial: Trial | None = None
    secrets: Sequence[str] = field(default=(), repr=False)


class Switchboard:
    def __init__(self, actor: Actor, recogniser: Recogniser, out: Path, max_calls: int) -> None:
        self.actor, self._recogniser, self._out, self._max_calls = actor, recogniser, out, max_calls
        self.calls: dict[str, Call] = {}
        self.changes = Counter()
        self.director_found = asyncio.Event()
        self.watchers: list[Callable[[str, Event], None]] = []
        self._admitted = 0

    def check(self, scenario: Scenario) -> None:
        """Raise `InputError` unless the scenario can be played. This may load a voice."""
        self.actor.check(scenario)
        for path in scenario.sound_files:
            read_sound(path)

    async def hold(self, booking: Booking) -> Path:
        """Hold one call, and return its folder. Raises `BusyError`, and leaves no folder, if we are full."""
        if self._admitted >= self._max_calls:
            raise BusyError(f"All {self._max_calls} places are taken. Try again when a call has ended.")
        self._admitted += 1
        try:
            async with AsyncExitStack() as stack:
                return await self._hold(booking, stack)
        finally:
            self._admitted -= 1

    async def _hold(self, booking: Booking, stack: AsyncExitStack) -> Path:
        scenario, work = booking.scenario, Work()
        stack.push_async_callback(work.cancel)
        failure: Exception | None = None
        try:
            performance = await self.actor.join(scenario, booking.seed, booking.sampling, work)
            stack.callback(performance.close)
        except BusyError:
            raise
        except Exception as error:
            failure = error
        log, folder = CallLog(self._start(booking)), self._out / booking.call_id
        recorder = await asyncio.to_thread(Recorder, folder, scenario.line.degrades)
        stack.push_async_callback(recorder.close)
        log.watch(recorder.add_event)
        log.watch(lambda event: self._show(booking.call_id, event))
        recorder.flush()
        call: Call | None = None
        ending: tuple[Cause, str] = ("error", STOPPED)
        try:
            if failure:
                raise failure
            line = await asyncio.to_thread(PhoneLine, scenario.line, booking.seed)
            clips = {path: await asyncio.to_thread(read_sound, path) for path in scenario.sound_files}
            listener = Listener(self._recogniser, work, "agent")
            link = Link(await booking.connect(), booking.codec, log, booking.secrets)
            stack.push_async_callback(link.close)
            await link.open()
            call = Call(Parts(log, booking.clock, link, line, listener, performance, recorder, work, clips))
            self.calls[booking.call_id] = call
            self.changes.rise()
            ending = await call.run()
        except SteerablePlexError as error:
            ending = ("error", str(error))
        except Exception as error:
            logger.exception("Call %s failed", booking.call_id)
            ending = ("error", f"SteerablePlex failed: {error!r}")
        finally:
            at_s, late_ms = (call.now_s, call.lateness.max_ms) if call else (0.0, 0.0)
            log.add(Ended(at_s=at_s, cause=ending[0], reason=ending[1], max_late_ms=late_ms))
            if call:
                del self.calls[booking.call_id]
                self.changes.rise()
                call.cues.give(at_s)
        return folder

    def _show(self, call_id: str, event: Event) -> None:
        for watcher in self.watchers:
            watcher(call_id, event)

    def _start(self, booking: Booking) -> Started:
        return Started(
            call_id=booking.call_id,
            started_at=datetime.now(UTC),
            version=__version__,
            scenario=booking.scenario,
            seed=booking.seed,
            sampling=booking.sampling,
            clock=booking.clock.name,
            protocol=booking.codec.name,
            agent=booking.agent,
            # Audio that arrives between two frames waits for the next.
            transport_ms=booking.codec.delay_ms + FRAME_MS / 2 * (booking.clock.name == "real-time"),
            trial=booking.trial,
            actor=self.actor.name,
            models={"vad": VAD_NAME, "asr": self._recogniser.name, **self.actor.models(booking.scenario)},
            prompts=dict(self.actor.prompts(booking.scenario)),
        )
