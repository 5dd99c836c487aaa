"""Sets calls up and takes them down, whoever dialled."""

import asyncio
import logging
import math
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from steerableplex.actor.interface import Actor, UnclearLine
from steerableplex.core.audio.frames import FRAME_MS, LOWEST_RATE, SAMPLE_RATE
from steerableplex.core.call_log import CallLog
from steerableplex.core.clock import Clock, RealTime
from steerableplex.core.errors import AgentBusyError, BusyError, SteerablePlexError
from steerableplex.core.events import Cause, Ended, Event, Started, Trial
from steerableplex.core.internal_api import LONG_POLL_S
from steerableplex.core.private import Private, sealed, secrets_in
from steerableplex.core.redaction import Secrets
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Sampling
from steerableplex.core.version import VERSION
from steerableplex.core.work import Work
from steerableplex.server import telemetry
from steerableplex.server.call.backgrounds import background_voices
from steerableplex.server.call.connection import Connection
from steerableplex.server.call.director_sync import Counter
from steerableplex.server.call.feed import Feed
from steerableplex.server.call.line import PhoneLine
from steerableplex.server.call.loop import Call, Parts
from steerableplex.server.call.recorder import Recorder
from steerableplex.server.call.sounds import read_sound
from steerableplex.server.places import Places
from steerableplex.server.protocols.codec import Codec
from steerableplex.server.transports.interface import Socket
from steerableplex.services.stt.interface import STT
from steerableplex.services.stt.streaming import StreamingSTT
from steerableplex.services.vad.detector import VAD_NAME, Vad

_LONGEST_RETRY_S = 14
_CONVERSATION_S = 300.0
"""Room for questions and a hold. The duplex actor gets none, as it reserves cache for its limit."""

logger = logging.getLogger(__name__)


def new_seed() -> int:
    return secrets.randbelow(2**31)


@dataclass(frozen=True, slots=True)
class CallRequest:
    call_id: str
    scenario: Scenario
    seed: int
    codec: Codec
    connect: Callable[[], Awaitable[Socket]]
    agent: str
    """The agent's address, fit for the log."""
    sampling: Sampling = field(default_factory=Sampling)
    clock: Clock | None = None
    """By default, the real time that a registry's calls share."""
    trial: Trial | None = None
    secrets: Secrets = field(default_factory=Secrets, repr=False)


def _as_carried(scenario: Scenario, rate: int) -> Scenario:
    """For the actor, a protocol at the telephone's rate is a telephone line."""
    if rate > LOWEST_RATE:
        return scenario
    return scenario.model_copy(update={"line": scenario.line.model_copy(update={"telephone": True})})


class CallRegistry:
    def __init__(
        self, actor: Actor, stt: STT, out: Path, places: Places, secrets: Secrets | None = None
    ) -> None:
        """`secrets` are those of our other endpoints, which an agent may share."""
        self._secrets = secrets or Secrets()
        self.private: dict[str, Private] = {}
        """What each call's folder leaves out, until whoever scores the call takes it."""
        self.actor, self._stt, self._out, self.places = actor, stt, out, places
        self.calls: dict[str, Call] = {}
        self.changes = Counter()
        self.director_found = asyncio.Event()
        self.watchers: list[Callable[[str, Event], None]] = []
        self.feeds: dict[str, Feed] = {}
        self._real_time, self._vad = RealTime(), Vad()
        self.closed = False
        self._director_seen = 0.0

    @property
    def has_director(self) -> bool:
        return self.director_found.is_set() and time.monotonic() - self._director_seen < 2 * LONG_POLL_S

    def note_director(self) -> None:
        self.director_found.set()
        self._director_seen = time.monotonic()

    def close(self) -> None:
        """Release the directors' long polls, so that the internal API can stop."""
        self.closed = True
        self.changes.rise()

    def check(self, scenario: Scenario) -> None:
        """Raise `InputError` unless the scenario can be played. This may load a voice or a background."""
        self.actor.check(scenario)
        for path in scenario.sound_files:
            read_sound(path)
        if background_voices(scenario.line.noise, scenario.language, scenario.voice):
            PhoneLine(scenario.line, 0, scenario)

    async def rehearse(
        self, scenario: Scenario, rate: int = SAMPLE_RATE, real_time: bool = True
    ) -> Sequence[UnclearLine]:
        """Get the actor ready for the scenario's calls on a protocol of this sample rate."""
        return await self.actor.rehearse(_as_carried(scenario, rate), real_time)

    async def hold(self, call_request: CallRequest) -> Path:
        """Hold one call, and return its folder. Raises `BusyError`, and leaves no folder, if we are full."""
        if not self.places.take():
            telemetry.REFUSED_CALLS.inc()
            left_s = [call.log.limit_s - call.now_s for call in self.calls.values()]
            raise BusyError("The server is full.", math.ceil(min([_LONGEST_RETRY_S, *left_s])) + 1)
        try:
            async with AsyncExitStack() as stack:
                stack.enter_context(telemetry.LIVE_CALLS.track_inprogress())
                return await self._hold(call_request, stack)
        finally:
            self.places.give_back()

    async def _hold(self, call_request: CallRequest, stack: AsyncExitStack) -> Path:
        clock = call_request.clock or self._real_time
        scenario, work = call_request.scenario, Work(real_time=clock.name == "real-time")
        stack.push_async_callback(work.cancel)
        failure: Exception | None = None
        try:
            carried = _as_carried(scenario, call_request.codec.rate)
            session = await self.actor.join(carried, call_request.seed, call_request.sampling, work)
            stack.callback(session.close)
        except BusyError:
            raise
        except Exception as error:
            failure = error
        log, folder = CallLog(self._start(call_request, clock)), self._out / call_request.call_id
        recorder = await asyncio.to_thread(Recorder, folder, scenario.line.degrades)
        stack.push_async_callback(recorder.close)
        log.watch(recorder.add_event)
        log.watch(lambda event: self._show(call_request.call_id, event))
        feed = self.feeds[call_request.call_id] = Feed(log)
        stack.callback(self.feeds.pop, call_request.call_id)
        recorder.flush()
        addresses = [check.secret_address for check in scenario.expect if check.secret_address]
        hidden = self._secrets | call_request.secrets | secrets_in(addresses)
        self.private[call_request.call_id] = Private(hidden, scenario.expect)
        named = {"call_id": call_request.call_id}
        logger.info(
            "Call started: %r, %s, %s",
            scenario.name,
            call_request.codec.name,
            call_request.agent,
            extra=named,
        )
        call: Call | None = None
        ending: tuple[Cause, str] | None = None
        busy = False
        try:
            if failure:
                raise failure
            line = await asyncio.to_thread(PhoneLine, scenario.line, call_request.seed, scenario)
            clips = {path: await asyncio.to_thread(read_sound, path) for path in scenario.sound_files}
            streaming_stt = StreamingSTT(self._stt, self._vad, work, "agent", language=scenario.language)
            connection = Connection(await call_request.connect(), call_request.codec, log, hidden)
            stack.push_async_callback(connection.close)
            await connection.open()
            call = Call(
                Parts(log, clock, connection, line, streaming_stt, session, recorder, feed, work, clips)
            )
            self.calls[call_request.call_id] = call
            self.changes.rise()
            ending = await call.run()
            busy = bool(connection.loss and connection.loss.busy)
        except SteerablePlexError as error:
            ending, busy = ("error", str(error)), isinstance(error, AgentBusyError)
        except Exception as error:
            logger.exception("The call failed", extra=named)
            ending = ("error", f"SteerablePlex failed: {hidden.hide(repr(error), 1000)}")
        finally:
            at_s, late_ms = (call.now_s, call.lateness.max_ms) if call else (0.0, 0.0)
            end = (
                Ended(at_s=at_s, cause=ending[0], reason=ending[1], max_late_ms=late_ms, busy=busy)
                if ending
                else Ended.cut_off(at_s, late_ms)
            )
            log.add(end)
            logger.info("Call ended: %r", end.reason, extra=named)
            if call:
                del self.calls[call_request.call_id]
                self.changes.rise()
                call.director_sync.give(at_s)
        return folder

    def _show(self, call_id: str, event: Event) -> None:
        for watcher in self.watchers:
            watcher(call_id, event)

    def _start(self, call_request: CallRequest, clock: Clock) -> Started:
        unlimited = (
            "max_seconds" not in call_request.scenario.model_fields_set and self.actor.name == "cascade"
        )
        return Started(
            call_id=call_request.call_id,
            started_at=datetime.now(UTC),
            version=VERSION,
            scenario=sealed(call_request.scenario),
            limit_s=_CONVERSATION_S if unlimited else None,
            seed=call_request.seed,
            sampling=call_request.sampling,
            clock=clock.name,
            protocol=call_request.codec.name,
            agent=call_request.agent,
            # Audio that arrives between two frames waits for the next.
            transport_ms=call_request.codec.delay_ms + FRAME_MS / 2 * (clock.name == "real-time"),
            trial=call_request.trial,
            actor=self.actor.name,
            models={"vad": VAD_NAME, "asr": self._stt.name, **self.actor.models(call_request.scenario)},
            prompts=dict(self.actor.prompts(call_request.scenario)),
        )
