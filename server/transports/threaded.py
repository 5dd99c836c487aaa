"""A socket whose library runs on a thread of its own, so that its work never comes between two frames."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any, Protocol, TypeVar

from steerableplex.core.side_loop import side_loop
from steerableplex.server.transports.interface import Closed, Message
from steerableplex.server.transports.websocket import MAX_UNREAD_BYTES

T = TypeVar("T")
Deliver = Callable[[Message | Exception], None]
"""Hands what has arrived to the call. An exception, usually `Closed`, is the last thing that it receives."""

_MAX_SENDING = 50
"""To wait for each message would take a turn of both loops, and a busy call would fall further behind."""
_FLUSH_TIMEOUT_S = 2.0


class Sender(Protocol):
    @property
    def behind_s(self) -> float:
        """How much audio it has taken, and should have sent by now."""

    def send(self, message: Message) -> Awaitable[None]: ...


class ThreadedSocket:
    """Build it on the call's event loop, and set `sender` within `opening`."""

    sender: Sender

    def __init__(self, now_s: Callable[[], float] = time.monotonic) -> None:
        self._now_s = now_s
        self._call_loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[Message | Exception] = asyncio.Queue()
        self._unread_bytes = 0
        self._ended = False
        self._sending: deque[asyncio.Future[None]] = deque()
        self._waiting_since_s: deque[float] = deque()
        self._in_order = asyncio.Lock()
        self._stack = AsyncExitStack()

    @contextlib.asynccontextmanager
    async def opening(self, name: str) -> AsyncIterator[None]:
        """Starts the thread. If the block fails, all that it has entered is closed."""
        self._thread = await self._stack.enter_async_context(side_loop(name))
        try:
            yield
        except BaseException:
            await self.close()
            raise

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        return await self._thread.run(work)

    async def enter(self, build: Callable[[], AbstractAsyncContextManager[T]]) -> T:
        """Builds and enters a context on the thread, until the socket closes. `build` may import."""
        held = AsyncExitStack()
        self._stack.push_async_callback(lambda: self.run(held.aclose()))

        async def enter() -> T:
            return await held.enter_async_context(build())

        return await self.run(enter())

    def deliver(self, arrived: Message | Exception) -> None:
        self._call_loop.call_soon_threadsafe(self._keep, arrived)

    @property
    def behind_s(self) -> float:
        """Each frame crosses to the thread, so this also shows a stall that holds up the agent's audio."""
        oldest = self._waiting_since_s.copy()  # The thread takes from it.
        return (self._now_s() - oldest[0] if oldest else 0.0) + self.sender.behind_s

    async def send(self, message: Message) -> None:
        if self._ended:
            raise Closed
        self._waiting_since_s.append(self._now_s())
        self._sending.append(self._thread.start(self._send(message)))
        if len(self._sending) > _MAX_SENDING:
            await self._sending.popleft()

    async def receive(self) -> Message:
        if isinstance(arrived := await self._inbox.get(), Exception):
            self._inbox.put_nowait(arrived)
            raise arrived
        self._unread_bytes -= len(arrived)
        return arrived

    async def close(self) -> None:
        self._keep(Closed())
        async with self._stack:
            if self._sending:
                await asyncio.wait(self._sending, timeout=_FLUSH_TIMEOUT_S)

    async def _send(self, message: Message) -> None:
        async with self._in_order:
            try:
                await self.sender.send(message)
            except Closed:
                pass  # The library reports it, after what the agent sent before.
            except Exception as error:
                self.deliver(error)
            self._waiting_since_s.popleft()

    def _keep(self, arrived: Message | Exception) -> None:
        if self._ended:
            return
        if self._unread_bytes > MAX_UNREAD_BYTES:
            arrived = Closed(1008, "the agent sent more than can be read")
        if isinstance(arrived, Exception):
            self._ended = True
        else:
            self._unread_bytes += len(arrived)
        self._inbox.put_nowait(arrived)
