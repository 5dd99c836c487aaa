"""What the public and the internal API share: how errors read, and serving."""

import asyncio
import contextlib
import json
import socket
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from steerableplex.core.errors import BusyError, InputError, SteerablePlexError, WordingError
from steerableplex.core.scenario.yaml_file import YamlError
from steerableplex.core.validation import first_problem
from steerableplex.core.version import VERSION
from steerableplex.server.api.guard import Access, Guard
from steerableplex.server.call.loop import Call
from steerableplex.server.call.steering import StaleError
from steerableplex.server.registry import CallRegistry
from steerableplex.server.transports.websocket import MAX_FRAGMENTS, MAX_MESSAGE_BYTES, MAX_UNREAD_BYTES

Adopt = Callable[[socket.socket, bytes], Coroutine[None, None, None]]
"""Goes on with a WebSocket's handshake, whose request another process has read."""

_STATUS = {InputError: 422, WordingError: 422, StaleError: 409, BusyError: 429}


def new_app(title: str, access: Access) -> FastAPI:
    app = FastAPIOffline(title=title, version=VERSION, redoc_url=None, static_url="/docs-static")
    app.add_middleware(Guard, access=access)
    describe = app.openapi

    def describe_with_token() -> dict[str, Any]:
        schema = describe()
        schema.setdefault("components", {})["securitySchemes"] = {
            "token": {"type": "http", "scheme": "bearer"}
        }
        return schema | {"security": [{"token": []}]}

    app.openapi = describe_with_token  # type: ignore[method-assign]

    @app.exception_handler(SteerablePlexError)
    async def explain(request: Request, error: SteerablePlexError) -> Response:
        headers = {"Retry-After": str(error.retry_after_s)} if isinstance(error, BusyError) else None
        status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 500)
        return _answer(status, str(error), headers)

    @app.exception_handler(YamlError)
    async def point_out(request: Request, error: YamlError) -> Response:
        mistakes = [{"line": each.line, "column": each.column, "text": each.text} for each in error.mistakes]
        return _answer(422, str(error), mistakes=mistakes)

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer repeats the request, which may hold a secret."""
        return _answer(422, first_problem(error))

    return app


def _answer(status: int, detail: str, headers: Mapping[str, str] | None = None, **more: object) -> Response:
    """As ASCII, since the detail may quote text that UTF-8 cannot hold."""
    return Response(json.dumps({"detail": detail, **more}), status, headers, media_type="application/json")


def live_call(registry: CallRegistry, call_id: str) -> Call:
    if call_id not in registry.calls:
        raise HTTPException(404, "No live call has this id.")
    return registry.calls[call_id]


class _BoundedSocket(WebSocketsSansIOProtocol):
    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if len(self.frames) > MAX_FRAGMENTS or self.transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            self.transport.abort()


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command that started the server handles signals."""
        yield


@contextlib.asynccontextmanager
async def serving(
    app: FastAPI, listening: socket.socket, websockets: type[asyncio.Protocol] = _BoundedSocket
) -> AsyncIterator[Adopt]:
    app.openapi()  # Built on its first request, it would stall the live calls.
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        http="h11",  # Uvicorn's other parser puts no limit on a request's headers.
        ws=websockets,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        ws_ping_interval=None,
        timeout_keep_alive=120,
        timeout_graceful_shutdown=3,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listening]))
    while not server.started and not running.done():  # noqa: ASYNC110  Uvicorn offers only the flag.
        await asyncio.sleep(0.01)

    async def adopt(client: socket.socket, head: bytes) -> None:
        protocol = _BoundedSocket(config, server.server_state, {})
        await asyncio.get_running_loop().connect_accepted_socket(lambda: protocol, client)
        protocol.data_received(head)

    try:
        yield adopt
    finally:
        server.should_exit = True
        await running
