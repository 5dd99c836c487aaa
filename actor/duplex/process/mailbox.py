"""Messages between two of our own processes."""

import contextlib
import socket
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any


class Mailbox:
    """Sending never waits. What has been sent meanwhile goes as one batch, as the frames of a step do."""

    def __init__(
        self, peer: socket.socket, receive: Callable[[Any], None], closed: Callable[[], None]
    ) -> None:
        """`receive` and then `closed` are called on a thread of its own, once it has been started."""
        self._peer, self._connection = peer, Connection(peer.dup().detach())
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self._reader = threading.Thread(
            target=self._read, args=(receive, closed), name="mail in", daemon=True
        )
        self._writer = threading.Thread(target=self._write, name="mail out", daemon=True)

    def start(self) -> None:
        self._writer.start()
        self._reader.start()

    def send(self, message: object) -> None:
        self._outbox.put(message)

    def close(self) -> None:
        """What has been sent still goes."""
        self._outbox.put(None)

    def wait(self, seconds: float) -> None:
        self._reader.join(seconds)

    def _read(self, receive: Callable[[Any], None], closed: Callable[[], None]) -> None:
        try:
            with contextlib.suppress(EOFError, OSError):
                while True:
                    for message in self._connection.recv():
                        receive(message)
        finally:
            closed()
            self.close()
            self._writer.join()
            self._connection.close()
            self._peer.close()

    def _write(self) -> None:
        try:
            with contextlib.suppress(OSError):
                is_open = True
                while is_open:
                    batch = [self._outbox.get()]
                    batch += [self._outbox.get() for _ in range(self._outbox.qsize())]
                    is_open = all(message is not None for message in batch)
                    self._connection.send([message for message in batch if message is not None])
        finally:
            with contextlib.suppress(OSError):
                self._peer.shutdown(socket.SHUT_RDWR)
