"""What the public and the internal API share: who may call, how errors read, and serving."""

import asyncio
import contextlib
import hmac
import socket
from collections.abc import AsyncIterator, Iterator
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from steerableplex import __version__
from steerableplex.addresses import is_loopback
from steerableplex.errors import BusyError, InputError, SteerablePlexError
from steerableplex.server.call import Call
from steerableplex.server.sockets import MAX_MESSAGE_BYTES
from steerableplex.server.steering import StaleError
from steerableplex.server.switchboard import Switchboard

MAX_BODY_BYTES = 100_000

_STATUS = {InputError: 422, StaleError: 409, BusyError: 429}


class _Guard:
    """With a token, only its holder gets in. Without one, only this machine does, and no other site."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := self._refusal(HTTPConnection(scope)):
            await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        headers = request.headers
        if self._token:
            given = headers.get("authorization", "").removeprefix("Bearer ") or request.query_params.get(
                "token"
            )
            if not hmac.compare_digest((given or "").encode(), self._token.encode()):
                return 401, 'Send the server\'s token as "Authorization: Bearer TOKEN".'
        elif not is_loopback(request.url.hostname or ""):
            return 403, "Without a token, the server answers only to localhost."
        elif not is_loopback(urlsplit(headers.get("origin", "//localhost")).hostname or ""):
            return 403, "Without a token, the server refuses pages from other sites."
        if "transfer-encoding" in headers:
            return 411, "Send a Content-Length."
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return 413, f"A request may hold at most {MAX_BODY_BYTES:,} bytes."
        return None


def new_app(title: str, token: str | None) -> FastAPI:
    app = FastAPI(title=title, version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(_Guard, token=token)

    @app.exception_handler(SteerablePlexError)
    async def explain(request: Request, error: SteerablePlexError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, _STATUS.get(type(error), 500))

    return app


def live_call(switchboard: Switchboard, call_id: str) -> Call:
    if call_id not in switchboard.calls:
        raise HTTPException(404, "No live call has this id.")
    return switchboard.calls[call_id]


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command that started the server handles signals."""
        yield


@contextlib.asynccontextmanager
async def serving(app: FastAPI, listening: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        access_log=False,
        ws="websockets-sansio",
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
    try:
        yield
    finally:
        server.should_exit = True
        await running
