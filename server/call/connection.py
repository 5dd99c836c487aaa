"""A call's connection to the agent. The call reads and writes frames, and never waits on the socket."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from steerableplex import plugins
from steerableplex.core.advice import named
from steerableplex.core.audio.frames import FRAME_S, SAMPLE_RATE, Audio, silence, to_pcm
from steerableplex.core.audio.resample import resampler
from steerableplex.core.call_log import CallLog
from steerableplex.core.errors import AgentBusyError, ProtocolError
from steerableplex.core.events import AgentSignalled, Buffered, Cause, Event
from steerableplex.core.redaction import Secrets
from steerableplex.server.call.agent_events import AgentEvents
from steerableplex.server.call.playout import Playout
from steerableplex.server.protocols import signals
from steerableplex.server.protocols.codec import BadMessageError, Codec
from steerableplex.server.protocols.recognise import hint_for
from steerableplex.server.protocols.signals import Signal
from steerableplex.server.transports.interface import Closed, Message, Socket
from steerableplex.server.transports.websocket import MAX_UNREAD_BYTES, Dialled

LOCKSTEP_TIMEOUT_S = 120.0
MAX_BACKLOG = 1000
MAX_MESSAGES_A_FRAME = 100

_MAX_QUOTED = 300
_FLUSH_TIMEOUT_S = 2.0
_CLOSE_TIMEOUT_S = 10.0
_NORMAL_CLOSE_CODES = (1000, 1001, 1005)
_TRY_AGAIN_LATER = 1013

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Loss:
    """Why the agent is gone."""

    cause: Cause
    reason: str
    busy: bool = False


@runtime_checkable
class Buffering(Protocol):
    """A socket with a jitter buffer. The call's own clock empties it, so that its delay stays as stated."""

    def pull(self) -> bytes:
        """The agent's next 20 ms, at the codec's rate."""


@runtime_checkable
class Threaded(Protocol):
    """A socket that hands its messages to another thread."""

    @property
    def behind_s(self) -> float:
        """How long the oldest has waited there."""


class Connection:
    def __init__(self, socket: Socket, codec: Codec, log: CallLog, secrets: Secrets) -> None:
        self._socket, self._codec, self._log, self._secrets = socket, codec, log, secrets
        self._direct = socket if isinstance(socket, Dialled) else None
        """Our own WebSocket can send a message without waking a task."""
        self._buffering = socket if isinstance(socket, Buffering) else None
        self._threaded = socket if isinstance(socket, Threaded) else None
        self._playout = Playout(log.limit_s)
        self._resample = resampler(SAMPLE_RATE, codec.rate)
        self._outbox: asyncio.Queue[Sequence[Message]] = asyncio.Queue()
        self._backlog = self._backlog_bytes = 0
        """What the outbox holds, with what is being sent from it."""
        self._tasks: list[asyncio.Task[None]] = []
        self._progress = asyncio.Event()
        self._ready = not codec.awaits
        self._unanswered_frames = self._messages_this_frame = 0
        self._events = AgentEvents(log, secrets)
        self._heard_audio = False
        self._now_s = 0.0
        self.carries_keys = codec.carries_keys
        self.loss: Loss | None = None

    @property
    def queued_s(self) -> float:
        return self._playout.queued_s

    @property
    def behind_s(self) -> float:
        """Our own lateness, after a frame has left the call's loop."""
        return self._threaded.behind_s if self._threaded and not self.loss else 0.0

    @property
    def _doubt(self) -> str:
        return f"Is {named(self._codec.surface, 'protocol', self._codec.name)} right?"

    async def open(self) -> None:
        self.send(self._ask(self._codec.open))
        self._log.watch(self._forward)
        self._tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._codec.handshake_s):
                while not self._ready and not self.loss:
                    await self._advance()
        if not self._ready:
            if self.loss and self.loss.busy:
                raise AgentBusyError(self.loss.reason)
            if self.loss and self.loss.cause == "error":
                raise ProtocolError(self.loss.reason)
            why = f"{self.loss.reason} " if self.loss else ""
            raise ProtocolError(
                f"The agent never completed the {self._codec.name} handshake, which needs "
                f"{self._codec.awaits}. {why}{self._doubt}"
            )

    def hear(self, now_s: float, catching_up: bool) -> Audio:
        self._now_s, self._messages_this_frame = now_s, 0
        if self._codec.lockstep and not now_s:  # Whether a greeting beats the first frame is a race.
            return silence()
        if self._buffering:
            self._playout.add(self._buffering.pull(), self._codec.rate)
        self._echo(self._playout.take_marks())
        return self._playout.pull(catching_up)

    def encode(self, frames: Sequence[Audio]) -> list[Message]:
        """The messages that say these frames, which must be sent next."""
        self._unanswered_frames += len(frames) * self._codec.lockstep
        pieces = (to_pcm(self._resample(frame)) for frame in frames)
        return [message for pcm in pieces for message in self._ask(self._codec.audio, pcm)]

    def press(self, digit: str) -> None:
        if self.carries_keys:
            self.send(self._ask(self._codec.keypad, digit))

    async def answered(self) -> None:
        """In lockstep, wait until the agent has dealt with every frame."""
        try:
            async with asyncio.timeout(LOCKSTEP_TIMEOUT_S):
                while self._unanswered_frames > 0 and not self.loss:
                    await self._advance()
        except TimeoutError:
            self._lose("error", f'In lockstep, the agent sent no "next" for {LOCKSTEP_TIMEOUT_S:g} s.')

    def stop_listening(self) -> None:
        self._unanswered_frames = 0
        self._progress.set()
        for reader in self._tasks[:1]:
            reader.cancel()

    async def close(self) -> None:
        self.send(self._ask(self._codec.close))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_FLUSH_TIMEOUT_S):
                await self._outbox.join()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        try:
            await asyncio.wait_for(self._socket.close(), _CLOSE_TIMEOUT_S)
        except Exception as error:  # The call is over, and its verdict stands.
            logger.warning("%r", self._failure(error))

    def _ask(self, method: Callable[..., list[Message]], *arguments: Any) -> Sequence[Message]:
        """The codec's messages. It may be anybody's code, and its faults are not the agent's."""
        try:
            messages = method(*arguments)
            if not isinstance(messages, list | tuple) or not all(isinstance(m, Message) for m in messages):
                raise TypeError(f"{method.__name__} must return a list of str or bytes")
        except Exception as error:
            self._fail(error)
            return []
        return messages

    async def _advance(self) -> None:
        self._progress.clear()
        await self._progress.wait()

    def _forward(self, event: Event) -> None:
        self.send(self._ask(self._codec.event, event))

    def _echo(self, marks: Sequence[str]) -> None:
        if marks:
            self.send([message for mark in marks for message in self._ask(self._codec.played, mark)])

    def send(self, messages: Sequence[Message]) -> None:
        while messages and not self._backlog and self._direct and self._direct.send_at_once(messages[0]):
            messages = messages[1:]
        if self._backlog > MAX_BACKLOG or self._backlog_bytes > MAX_UNREAD_BYTES:
            self._lose("error", "The agent stopped reading from its socket.")
        elif messages:
            self._backlog += 1
            self._backlog_bytes += sum(map(len, messages))
            self._outbox.put_nowait(messages)

    async def _write(self) -> None:
        while True:
            messages = await self._outbox.get()
            try:
                for message in messages:
                    await self._socket.send(message)
            except Closed:
                pass  # The reader reports it, after what the agent sent before.
            except Exception as error:
                self._fail(error)
            self._backlog -= 1
            self._backlog_bytes -= sum(map(len, messages))
            self._outbox.task_done()

    async def _read(self) -> None:
        try:
            while not self.loss:
                pause_s = self._receive(await self._socket.receive())
                await asyncio.sleep(pause_s)  # Even at 0, a flood cannot keep the clock from its turn.
        except Closed as closed:
            said = f"code {closed.code}" + (f', "{self._quote(closed.reason)}"' if closed.reason else "")
            if closed.code in _NORMAL_CLOSE_CODES:
                self._lose("hung_up", "The agent hung up.")
            elif closed.code == _TRY_AGAIN_LATER and not self._heard_audio:
                self._lose("disconnected", f"The agent was too busy for the call ({said}).", busy=True)
            elif closed.code == 1009:
                self._lose("error", f"A message was too large ({said}).")
            elif self._ready and not self._heard_audio:
                before = f"The connection to the agent broke before it had sent any audio ({said})."
                self._lose("disconnected", f"{before} Its own log may say why. {self._doubt}")
            else:
                self._lose("disconnected", f"The connection to the agent broke ({said}).")
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._lose("error", self._failure(error))

    def _failure(self, error: Exception) -> str:
        return f"Our side of the {self._codec.name} protocol failed: {plugins.explain(error, self._secrets)}"

    def _quote(self, said: str) -> str:
        return self._secrets.hide(said, _MAX_QUOTED)

    def _receive(self, message: Message) -> float:
        """Returns how long to leave the socket unread."""
        if self.loss:
            return 0.0
        if not self._heard_audio and (hint := hint_for(message, self._codec.name, self._codec.surface)):
            self._lose("error", f"The agent does not speak {self._codec.name}. {hint}")
            return 0.0
        pause_s = 0.0
        try:
            for signal in self._codec.decode(message):
                pause_s = max(pause_s, self._obey(signal))
        except ProtocolError as error:
            said = f": {self._quote(error.quoted)!r}" if isinstance(error, BadMessageError) else ""
            what = plugins.explain(error, self._secrets)
            self._lose("error", f"The agent broke the {self._codec.name} protocol: it sent {what}{said}.")
        self._progress.set()
        self._messages_this_frame += 1
        return pause_s if self._messages_this_frame % MAX_MESSAGES_A_FRAME else FRAME_S

    def _obey(self, signal: Signal) -> float:
        match signal:
            case signals.Sound():
                self._heard_audio = True
                if not self._playout.add(signal.pcm, signal.rate, signal.item):
                    self._events.overflow(self._now_s)
                    return FRAME_S
            case signals.Mark():
                self._playout.mark(signal.name)
            case signals.Clear():
                self._clear()
            case signals.Delayed():
                self._log.add(Buffered(at_s=self._now_s, extra_ms=signal.extra_ms))
            case signals.HangUp():
                self._lose("hung_up", "The agent hung up.")
            case signals.Transfer():
                to = self._quote(signal.to)
                self._log.add(AgentSignalled(at_s=self._now_s, name="transferred", detail={"to": to}))
                self._lose("hung_up", "The agent transferred the call.")
            case signals.Ready():
                self._ready = True
            case signals.Next():
                self._unanswered_frames -= 1
            case signals.Reply():
                self.send([signal.message])
            case signals.Note():
                self._events.note(self._now_s, signal)
            case signals.ToolCall():
                self._events.tool_call(self._now_s, signal)
            case _:
                raise TypeError(f"decode must return a list of signals, and gave a {type(signal).__name__}")
        return 0.0

    def _clear(self) -> None:
        cleared = self._playout.clear()
        self._echo(cleared.marks)
        for item, played_ms in cleared.played_ms.items():
            self.send(self._ask(self._codec.cleared, item, played_ms))
        if cleared.seconds:
            self._events.clear(self._now_s, cleared.seconds)

    def _lose(self, cause: Cause, reason: str, busy: bool = False) -> None:
        self.loss = self.loss or Loss(cause, reason, busy)
        self._progress.set()
