"""The front's APIs. A request is passed on to a worker, and a WebSocket is handed over with its socket."""

import asyncio
import contextlib
import os
import re
import socket
from typing import Any, cast

import httpx2
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.background import BackgroundTask

from steerableplex.core.internal_api import CallList
from steerableplex.runner.workers.directing import AllWorkers
from steerableplex.runner.workers.pool import Pool, Worker
from steerableplex.server.api.guard import MAX_BODY_BYTES, Access, Guard

_CALL_IN_PATH = re.compile(r"(?:/v1)?/(?:calls|results)/([^/?\s]+)")
_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"]
_OF_ONE_HOP = {b"connection", b"keep-alive", b"transfer-encoding", b"upgrade", b"expect", b"date", b"server"}
_LISTING_S = 2.0


def _worker_for(pool: Pool, path: str, for_a_call: bool) -> Worker | None:
    named = _CALL_IN_PATH.match(path)
    return (named and pool.holder_of(named[1])) or pool.choose(for_a_call and not named)


def handing_over(pool: Pool) -> type[asyncio.Protocol]:
    """In the place of the WebSocket protocol, so that no audio passes through the front."""

    class Handover(asyncio.Protocol):
        def __init__(self, **uvicorns: Any) -> None:
            pass

        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            self._transport = cast(asyncio.Transport, transport)

        def data_received(self, data: bytes) -> None:
            if worker := _worker_for(pool, data.split(b" ", 2)[1].decode("latin-1"), for_a_call=True):
                descriptor = os.dup(self._transport.get_extra_info("socket").fileno())
                worker.hand_over(socket.socket(fileno=descriptor), data)
            else:
                self._transport.write(b"HTTP/1.1 503 \r\nRetry-After: 5\r\nContent-Length: 0\r\n\r\n")
            self._transport.close()

    return Handover


def public_front(pool: Pool, http: httpx2.AsyncClient) -> FastAPI:
    app, metrics = _guarded(pool.job.access), CollectorRegistry()
    MultiProcessCollector(metrics, pool.metrics)  # type: ignore[no-untyped-call]

    @app.get("/healthz")
    async def liveness() -> dict[str, bool]:
        return {"alive": True}

    @app.get("/metrics")
    def read_metrics() -> Response:
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_LATEST)

    @app.get("/v1/calls")
    async def list_calls(request: Request) -> Response:
        async def ask(worker: Worker) -> list[Any]:
            with contextlib.suppress(httpx2.HTTPError, TimeoutError):
                answer = await asyncio.wait_for(
                    http.send(await _copy(request, worker.public_url)), _LISTING_S
                )
                return list(answer.raise_for_status().json())
            return []

        if not (loaded := [worker for worker in pool.workers if worker.has_loaded]):
            return await pass_on(request)
        return JSONResponse([call for calls in await asyncio.gather(*map(ask, loaded)) for call in calls])

    @app.api_route("/{path:path}", methods=_METHODS, include_in_schema=False)
    async def pass_on(request: Request) -> Response:
        return await _pass_on(pool, http, request, internal=False)

    return app


def internal_front(pool: Pool, http: httpx2.AsyncClient, workers: AllWorkers) -> FastAPI:
    app = _guarded(Access(pool.internal_token, rate_limited=False))

    @app.get("/calls")
    async def list_calls(after: int | None = None) -> CallList:
        return await workers.calls(after)

    @app.api_route("/{path:path}", methods=_METHODS, include_in_schema=False)
    async def pass_on(request: Request) -> Response:
        return await _pass_on(pool, http, request, internal=True)

    return app


def _guarded(access: Access) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_middleware(Guard, access=access)
    return app


async def _pass_on(pool: Pool, http: httpx2.AsyncClient, request: Request, internal: bool) -> Response:
    """Only a GET is tried again, as a dead worker may already have dialled."""
    for _ in range(2 if request.method == "GET" else 1):
        path = request.scope["path"]
        if not (worker := _worker_for(pool, path, request.method == "POST" and path == "/v1/calls")):
            break
        try:
            copy = await _copy(request, worker.internal_url if internal else worker.public_url)
            answer = await http.send(copy, stream=True)
        except httpx2.HTTPError:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(worker.gone.wait(), _LISTING_S)
            continue
        response = StreamingResponse(
            answer.aiter_raw(), answer.status_code, None, None, BackgroundTask(answer.aclose)
        )
        response.raw_headers = [
            (name.lower(), value) for name, value in answer.headers.raw if name.lower() not in _OF_ONE_HOP
        ]
        return response
    return JSONResponse({"detail": "The server's worker has ended. Try again."}, 503, {"Retry-After": "5"})


async def _copy(request: Request, url: str) -> httpx2.Request:
    """The guard lets any body through to an open path, where none is read."""
    length = 0 if "transfer-encoding" in request.headers else int(request.headers.get("content-length", 0))
    body = await request.body() if 0 < length <= MAX_BODY_BYTES else b""
    headers = [each for each in request.headers.raw if each[0] not in {*_OF_ONE_HOP, b"content-length"}]
    target = b"?".join(filter(None, (request.scope["raw_path"], request.scope["query_string"])))
    return httpx2.Request(request.method, url, headers=headers, content=body, extensions={"target": target})
