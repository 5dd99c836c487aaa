"""A Retell web call as one socket: its audio over WebRTC, and the events of its monitor stream."""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from steerableplex.core.errors import ProtocolError
from steerableplex.server.protocols.codec import read_object
from steerableplex.server.transports.interface import Closed, Message, Socket
from steerableplex.server.transports.threaded import ThreadedSocket
from steerableplex.server.transports.webrtc import IceServer

if TYPE_CHECKING:
    from steerableplex.server.transports.webrtc_peer import Peer

MONITOR_LOST = "monitor_lost"
"""The type of a message of our own."""
LAST_EVENTS_S = 2.0
"""How long the end of the audio waits for the monitor to give the last tool calls, and the cause."""

_NOT_LIVE_YET = 4004
_ATTEMPTS, _PAUSE_S = 40, 0.25


class WebCall:
    def __init__(self, leave: Callable[[], Awaitable[None]]) -> None:
        self._leave, self._socket = leave, ThreadedSocket()
        self._loop = asyncio.get_running_loop()
        self._ending: asyncio.Queue[Exception] = asyncio.Queue()
        self._tasks: list[asyncio.Task[None]] = []

    async def join(self, ice_servers: Sequence[IceServer], exchange: Callable[[str], Awaitable[str]]) -> None:
        """`exchange` trades our SDP offer for the answer."""

        def build() -> AbstractAsyncContextManager["Peer"]:
            from steerableplex.server.transports.webrtc_peer import Peer

            return contextlib.aclosing(Peer(ice_servers, self._from_gateway))

        socket = self._socket
        try:
            async with socket.opening("retell"):
                socket.sender = peer = await socket.enter(build)
                await socket.run(peer.accept(await exchange(await socket.run(peer.offer("control")))))
                await socket.run(peer.connected("UDP must pass between this machine and Retell."))
        except BaseException:
            await self._leave()
            raise

    def watch(self, dial: Callable[[], Awaitable[Socket]]) -> None:
        """The monitor admits us only once the call is live, so the audio cannot wait for it."""
        monitor = asyncio.create_task(self._monitor(dial))
        self._tasks = [monitor, asyncio.create_task(self._end_after(monitor))]

    @property
    def behind_s(self) -> float:
        return self._socket.behind_s

    async def send(self, message: Message) -> None:
        await self._socket.send(message)

    async def receive(self) -> Message:
        return await self._socket.receive()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(self._leave(), self._socket.close())

    def _from_gateway(self, arrived: Message | Exception) -> None:
        """Runs on the peer's thread."""
        if isinstance(arrived, str) and _says_ended(arrived):
            arrived = Closed()
        if isinstance(arrived, Exception):
            self._loop.call_soon_threadsafe(self._ending.put_nowait, arrived)
        else:
            self._socket.deliver(arrived)

    async def _end_after(self, monitor: asyncio.Task[None]) -> None:
        ending = await self._ending.get()
        await asyncio.wait([monitor], timeout=LAST_EVENTS_S)
        self._socket.deliver(ending)

    async def _monitor(self, dial: Callable[[], Awaitable[Socket]]) -> None:
        cause = "the call never became live"
        for _ in range(_ATTEMPTS):
            try:
                await self._relay(await dial())
            except ProtocolError as error:
                cause = str(error)
            except Closed as closed:
                if closed.code == 1000:
                    return
                if closed.code == _NOT_LIVE_YET:
                    await asyncio.sleep(_PAUSE_S)
                    continue
                cause = f"code {closed.code} {closed.reason}"
            except Exception as error:  # Or the tool calls would go missing without a word.
                cause = type(error).__name__
            break
        self._socket.deliver(json.dumps({"type": MONITOR_LOST, "cause": cause}))

    async def _relay(self, monitor: Socket) -> None:
        try:
            while True:
                if isinstance(message := await monitor.receive(), str):  # Bytes would pass for audio.
                    self._socket.deliver(message)
                await asyncio.sleep(0)  # A flood cannot keep the clock from its turn.
        finally:
            await monitor.close()


def _says_ended(message: str) -> bool:
    with contextlib.suppress(ProtocolError):
        kind, body = read_object(message, "type")
        return kind == "status" and body.get("state") in ("ended", "replaced")
    return False
