"""All the workers' calls, as one director sees them."""

import asyncio
import contextlib
from typing import Any
from weakref import WeakKeyDictionary

from steerableplex.core.internal_api import CallList
from steerableplex.director.client import CallOver, Server, Unreachable
from steerableplex.runner.workers.pool import Pool, Worker

_NEW_WORKERS_S = 0.5


class AllWorkers(Server):
    def __init__(self, pool: Pool) -> None:
        super().__init__("http://127.0.0.1", pool.internal_token)
        self._pool, self._version = pool, 0
        self._listings: WeakKeyDictionary[Worker, CallList] = WeakKeyDictionary()
        self._polls: dict[Worker, asyncio.Task[None]] = {}

    async def calls(self, after: int | None) -> CallList:
        """A worker is asked only on a director's behalf, since that is how it knows that it has one."""
        self._polls = {worker: poll for worker, poll in self._polls.items() if not poll.done()}
        for worker in self._pool.workers:
            if worker.has_loaded and worker not in self._polls:
                self._polls[worker] = asyncio.create_task(self._poll(worker))
        if after == self._version and self._polls:
            await asyncio.wait(
                self._polls.values(), timeout=_NEW_WORKERS_S, return_when=asyncio.FIRST_COMPLETED
            )
        elif after == self._version:
            await asyncio.sleep(_NEW_WORKERS_S)
        listings = filter(None, map(self._listings.get, self._pool.workers))
        return CallList(version=self._version, calls=[call for listing in listings for call in listing.calls])

    async def close(self) -> None:
        for poll in self._polls.values():
            poll.cancel()
        await super().close()

    async def _poll(self, worker: Worker) -> None:
        known = self._listings.get(worker)
        with contextlib.suppress(Unreachable):
            query = {"after": known.version} if known else {}
            body = await self._send("GET", f"{worker.internal_url}/calls", params=query)
            self._listings[worker] = CallList.model_validate_json(body)
            self._version += 1
            return
        await asyncio.sleep(_NEW_WORKERS_S)

    async def _request(self, method: str, path: str, **request: Any) -> bytes:
        if not (worker := self._pool.holder_of(path.split("/")[2])):
            raise CallOver
        return await self._send(method, worker.internal_url + path, **request)
