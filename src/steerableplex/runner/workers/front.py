"""The process that has the port. It holds no call, so its director delays no frame."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Callable
from functools import partial

import httpx2

from steerableplex.director.service import direct
from steerableplex.runner.call_runner import bind_internal, internal_token
from steerableplex.runner.engine import get_director_ready, on_daemon_thread
from steerableplex.runner.loading import duplex_client, new_director
from steerableplex.runner.observer import Observer
from steerableplex.runner.workers.directing import AllWorkers
from steerableplex.runner.workers.job import ServerJob
from steerableplex.runner.workers.pool import Pool
from steerableplex.runner.workers.routes import handing_over, internal_front, public_front
from steerableplex.server.api.web import serving
from steerableplex.services.llm.probe import probe_if_up
from steerableplex.services.worker import give_way

_POLL_S = 0.1


async def serve(job: ServerJob, size: int, listening: socket.socket, on_ready: Callable[[], None]) -> None:
    """Until it is cancelled, and then until the workers have drained."""
    duplex = job.settings.caller.duplex
    with contextlib.ExitStack() as stack:
        engine = (
            stack.enter_context(contextlib.closing(duplex_client().EngineProcess(duplex)))
            if duplex.chosen
            else None
        )
        pool = Pool(job, size, internal_token(job.settings.director), engine and engine.connect)
        async with fronting(pool, listening) as working:
            on_ready()
            await asyncio.shield(working)


@contextlib.asynccontextmanager
async def fronting(pool: Pool, listening: socket.socket) -> AsyncIterator["asyncio.Future[None]"]:
    """Entered once every worker is ready. What it gives is done if the server fails."""
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
    async with contextlib.AsyncExitStack() as stack:
        http = await stack.enter_async_context(
            httpx2.AsyncClient(limits=limits, timeout=None, trust_env=False)
        )
        await stack.enter_async_context(serving(public_front(pool, http), listening, handing_over(pool)))
        working, directing = asyncio.create_task(pool.run()), asyncio.create_task(_direct(pool, http))
        either = asyncio.ensure_future(_first_of(working, directing))
        try:
            while not (len(pool.workers) == pool.size and all(worker.is_ready for worker in pool.workers)):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(asyncio.shield(either), _POLL_S)
            give_way()
            yield either
        finally:
            pool.drain()
            either.cancel()
            await asyncio.wait([working])
            directing.cancel()
            await asyncio.wait([directing])


async def _first_of(*tasks: "asyncio.Task[None]") -> None:
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    done.pop().result()


async def _direct(pool: Pool, http: httpx2.AsyncClient) -> None:
    settings, workers = pool.job.settings, AllWorkers(pool)
    async with contextlib.AsyncExitStack() as stack:
        if settings.director.external or settings.director.port is not None:
            internal = stack.enter_context(bind_internal(settings.director, Observer()))
            await stack.enter_async_context(serving(internal_front(pool, http, workers), internal))
        if settings.director.external:
            stack.push_async_callback(workers.close)
            await asyncio.Event().wait()
        await probe_if_up(settings.llm)
        await get_director_ready(settings, pool.job.scenarios.values())
        await direct(workers, await on_daemon_thread(partial(new_director, settings.llm)))
