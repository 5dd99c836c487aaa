"""A WebSocket, whichever side opened it."""

import asyncio
import contextlib
import ssl
from collections.abc import Mapping
from functools import cache
from http.client import responses
from typing import Self
from urllib.parse import urlsplit

from fastapi import WebSocket, WebSocketDisconnect
from websockets import (
    ConnectionClosed,
    InvalidHandshake,
    InvalidProxy,
    InvalidStatus,
    InvalidURI,
    Response,
    State,
)
from websockets.asyncio.client import ClientConnection, connect

from steerableplex.core.errors import refused
from steerableplex.core.net.addresses import is_loopback, is_url, public_address
from steerableplex.core.redaction import Secrets
from steerableplex.server.transports.interface import Closed, Message

MAX_MESSAGE_BYTES = 16 * 2**20
MAX_FRAGMENTS = 100_000
"""Of one message. Empty ones do not count towards its size."""
MAX_UNREAD_BYTES = 32 * 2**20
"""What may wait for a peer that does not read. Each of its pings adds to that."""
CONNECT_TIMEOUT_S = 5.0

_CLOSE_TIMEOUT_S = 2.0
_STATUS_HINTS = {
    401: "Check the token and the headers.",
    403: "Check the path, the token and the headers.",
    404: "Check the path.",
    200: "That address serves a web page, not a WebSocket.",
}


class _Connection(ClientConnection):
    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            self.transport.abort()


class Dialled:
    def __init__(self, connection: _Connection) -> None:
        self._connection = connection

    def send_at_once(self, message: Message) -> bool:
        """False if it takes `send`, which may wait."""
        protocol, transport = self._connection.protocol, self._connection.transport
        if protocol.state is not State.OPEN or transport.is_closing() or transport.get_write_buffer_size():
            return False
        if isinstance(message, bytes):
            protocol.send_binary(message)
        else:
            protocol.send_text(message.encode())
        for data in protocol.data_to_send():
            transport.write(data)
        return True

    async def send(self, message: Message) -> None:
        try:
            await self._connection.send(message)
        except ConnectionClosed as closed:
            raise _closed(closed) from closed

    async def receive(self) -> Message:
        try:
            return await self._connection.recv()
        except ConnectionClosed as closed:
            raise _closed(closed) from closed

    async def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_TIMEOUT_S):
                await self._connection.close()
        self._connection.transport.abort()


def _closed(closed: ConnectionClosed) -> Closed:
    frame = closed.rcvd or closed.sent
    return Closed(frame.code, frame.reason) if frame else Closed(1006)


class Answered:
    """The route that accepted the socket closes it, once it has sent the result."""

    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket

    async def send(self, message: Message) -> None:
        key = "bytes" if isinstance(message, bytes) else "text"
        try:
            await self._websocket.send({"type": "websocket.send", key: message})
        except (WebSocketDisconnect, RuntimeError) as error:
            raise Closed(1006) from error

    async def receive(self) -> Message:
        event = await self._websocket.receive()
        if event["type"] == "websocket.disconnect":
            # Uvicorn gives 1005 for a dropped connection too, and that must not read as a hang-up.
            raise Closed(1006 if event["code"] == 1005 else event["code"], event.get("reason") or "")
        message: Message = event["bytes"] if event.get("text") is None else event["text"]
        return message

    async def close(self) -> None:
        pass

    async def itself(self) -> Self:
        return self

    async def hang_up(self, code: int) -> None:
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):
            await self._websocket.close(code)


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Follow no redirect: it would carry the user's headers to a host that they did not name."""
        return exc


@cache
def tls_context() -> ssl.SSLContext:
    """Reading the certificates takes two frames."""
    return ssl.create_default_context()


async def dial(url: str, headers: Mapping[str, str], secrets: Secrets) -> Dialled:
    """Raises `ProtocolError` with the cause."""
    status = 0
    try:
        connection = await _Connect(
            url,
            additional_headers=headers,
            ssl=await asyncio.to_thread(tls_context) if urlsplit(url).scheme == "wss" else None,
            open_timeout=CONNECT_TIMEOUT_S,
            ping_interval=None,  # A busy agent that misses a ping is slow, and must be measured as that.
            max_size=MAX_MESSAGE_BYTES,
            max_queue=4,
            compression=None,
            create_connection=_Connection,
            proxy=None if is_loopback(urlsplit(url).hostname or "") else True,
        )
    except InvalidStatus as error:
        cause, status = _refusal(error.response, secrets), error.response.status_code
    except TimeoutError:
        cause = f"no answer within {CONNECT_TIMEOUT_S:g} s."
    except ConnectionRefusedError:
        cause = "the connection was refused. Is the agent running, and on that port?"
    except ConnectionResetError:
        hint = " For an agent without TLS, use ws://." * (urlsplit(url).scheme == "wss")
        cause = f"it closed the connection at once.{hint}"
    except ssl.SSLCertVerificationError as error:
        cause = f"its certificate is not trusted ({error.verify_message}). SSL_CERT_FILE can name your CA."
    except ssl.SSLError as error:
        cause = f"TLS failed ({error.reason}). For an agent without TLS, use ws://."
    except InvalidURI:
        cause = "that is not a WebSocket address."
    except InvalidProxy:
        cause = "the proxy that the environment names is not a proxy's address."
    except (OSError, InvalidHandshake) as error:
        cause = f"{secrets.hide(str(error), 300)}."
    else:
        assert isinstance(connection, _Connection)
        return Dialled(connection)
    raise refused(f"Cannot connect to {public_address(url)}: {cause}", status)


def _refusal(response: Response, secrets: Secrets) -> str:
    """In our own words: the agent's may repeat the request."""
    status = response.status_code
    hint = _STATUS_HINTS.get(status, "")
    if 300 <= status < 400:
        moved = next(iter(response.headers.get_all("Location")), "")
        shown = is_url(moved, ("ws", "wss", "http", "https"))
        hint = f"It redirects to {secrets.hide(public_address(moved), 300) if shown else 'another path'}."
    named = f"{status} {responses.get(status, '')}".strip()
    return f"it answered HTTP {named}. {hint}".strip()
