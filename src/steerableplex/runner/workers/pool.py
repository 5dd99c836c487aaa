"""The front's view of its workers: starting them, choosing among them, and replacing one that dies."""

import asyncio
import contextlib
import logging
import mmap
import secrets
import socket
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from typing import IO

from prometheus_client.multiprocess import mark_process_dead

from steerableplex.core.child import how_it_ended, start_child
from steerableplex.core.errors import SteerablePlexError
from steerableplex.core.net.listening import address_of, bind
from steerableplex.runner.workers.job import DRAIN, Handover, Holds, Post, ServerJob
from steerableplex.runner.workers.worker import WorkerEngine, work
from steerableplex.server.api.state import Phase

HUNG_S = 30.0

_QUIET_S = 2.0
_ARRIVING_S = 1.0
"""For this long, a call that was sent to a worker may not have taken its place."""
_LONGEST_REST_S = 30
_BYTES_A_COUNT = 4

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, pool: "Pool", number: int, lost: Sequence[str]) -> None:
        self.number, self.heard_s = number, time.monotonic()
        self.phase: Phase = "loading"
        self.has_loaded = False
        self.failure: SteerablePlexError | None = None
        self.calls = set(lost)
        self.arrivals_s: deque[float] = deque()
        self.gone = asyncio.Event()
        self._control, control = socket.socketpair()
        self._messages = Connection(self._control.dup().detach())
        self._sending = ThreadPoolExecutor(1, "handing over")
        engine = pool.connect_engine and pool.connect_engine()
        with (
            control,
            bind("127.0.0.1", 0) as public,
            bind("127.0.0.1", 0) as internal,
            engine or contextlib.nullcontext(),
        ):
            self.public_url, self.internal_url = (f"http://{address_of(each)}" for each in (public, internal))
            shared = control.fileno(), public.fileno(), internal.fileno(), pool.places.fileno()
            post = Post(
                number, pool.instance, pool.internal_token, *shared, engine.fileno() if engine else None, lost
            )
            self.child = pool.starter.submit(
                start_child,
                partial(work, pool.engine, pool.job, post),
                [*shared, *([engine.fileno()] if engine else [])],
                {"PROMETHEUS_MULTIPROC_DIR": pool.metrics},
            ).result()
        asyncio.get_running_loop().add_reader(self._messages.fileno(), self.listen)

    @property
    def is_ready(self) -> bool:
        return self.phase == "ready" and time.monotonic() - self.heard_s < _QUIET_S

    def listen(self) -> None:
        try:
            while not self.gone.is_set() and self._messages.poll():
                self._hear(self._messages.recv())
        except (EOFError, OSError):
            asyncio.get_running_loop().remove_reader(self._messages.fileno())
            self.gone.set()

    def hand_over(self, client: socket.socket, head: bytes) -> None:
        self._sending.submit(self._send, Handover(head), client)

    def drain(self) -> None:
        self._sending.submit(self._send, DRAIN)

    async def close(self) -> int:
        """Its exit status."""
        if not self.gone.is_set():
            asyncio.get_running_loop().remove_reader(self._messages.fileno())
            self.gone.set()
        self.child.kill()
        status = await asyncio.to_thread(self.child.wait)
        self._sending.shutdown()
        self._messages.close()
        self._control.close()
        return status

    def _hear(self, message: Holds | SteerablePlexError | Phase) -> None:
        match message:
            case Holds():
                (self.calls.add if message.is_ours else self.calls.discard)(message.call_id)
            case SteerablePlexError():
                self.failure = message
            case _:
                self.phase, self.heard_s = message, time.monotonic()
                self.has_loaded |= message != "loading"

    def _send(self, order: object, client: socket.socket | None = None) -> None:
        with contextlib.suppress(OSError), client or contextlib.nullcontext():
            self._messages.send(order)
            if client:
                socket.send_fds(self._control, [b"+"], [client.fileno()])


class Pool:
    def __init__(
        self,
        job: ServerJob,
        size: int,
        internal_token: str,
        connect_engine: Callable[[], socket.socket] | None = None,
        engine: type[WorkerEngine] = WorkerEngine,
    ) -> None:
        self.job, self.size, self.internal_token = job, size, internal_token
        self.connect_engine, self.engine, self.instance = connect_engine, engine, secrets.token_hex(8)
        self._files = contextlib.ExitStack()
        # A child gets the priority of the thread that starts it, and the front's own will be lowered.
        self.starter = self._files.enter_context(ThreadPoolExecutor(1, "starting workers"))
        self.starter.submit(lambda: None)
        self.metrics = self._files.enter_context(tempfile.TemporaryDirectory(prefix="steerableplex-"))
        self.places: IO[bytes] = self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.places.truncate(_BYTES_A_COUNT * size)
        self._taken = memoryview(mmap.mmap(self.places.fileno(), 0)).cast("i")
        self._workers: dict[int, Worker] = {}
        self._draining = asyncio.Event()

    @property
    def workers(self) -> list[Worker]:
        return [worker for worker in self._workers.values() if not worker.gone.is_set()]

    def holder_of(self, call_id: str) -> Worker | None:
        for worker in self.workers:
            worker.listen()  # It told us of the call before it told any client.
        return next((worker for worker in self.workers if call_id in worker.calls), None)

    def choose(self, for_a_call: bool = False) -> Worker | None:
        """The idlest. One that is not ready says so in the client's own protocol."""
        now_s = time.monotonic()

        def load(worker: Worker) -> tuple[bool, bool, int]:
            while worker.arrivals_s and worker.arrivals_s[0] < now_s - _ARRIVING_S:
                worker.arrivals_s.popleft()
            return (
                not worker.is_ready,
                not worker.has_loaded,
                self._taken[worker.number] + len(worker.arrivals_s),
            )

        if (chosen := min(self.workers, key=load, default=None)) and for_a_call:
            chosen.arrivals_s.append(now_s)
        return chosen

    def drain(self) -> None:
        self._draining.set()
        for worker in self.workers:
            worker.drain()

    async def run(self) -> None:
        """Until the workers have drained. Raises what keeps a worker from its first start."""
        with self._files:
            try:
                async with asyncio.TaskGroup() as posts:
                    for number in range(self.size):
                        posts.create_task(self._keep_filled(number))
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None

    async def _keep_filled(self, number: int) -> None:
        lost: list[str] = []
        has_served, failures = False, 0
        while not self._draining.is_set():
            worker = self._workers[number] = Worker(self, number, lost)
            try:
                await self._outlive(worker)
            finally:
                status = await worker.close()
                self._taken[number] = 0
                mark_process_dead(worker.child.pid, self.metrics)  # type: ignore[no-untyped-call]
            if self._draining.is_set():
                return
            failure = worker.failure or SteerablePlexError(f"Its process {how_it_ended(status)}.")
            if not (has_served := has_served or worker.has_loaded):
                raise worker.failure or SteerablePlexError(f"A worker could not start. {failure}")
            lost, failures = sorted(worker.calls), 0 if worker.has_loaded else failures + 1
            logger.error("Worker %d ended with %d calls, and is replaced. %s", number + 1, len(lost), failure)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._draining.wait(), min(_LONGEST_REST_S, 2**failures - 1))

    async def _outlive(self, worker: Worker) -> None:
        """Until it has ended or hangs. It may be quiet while it loads, as models hold the GIL then."""
        while not worker.gone.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(worker.gone.wait(), _QUIET_S)
            worker.listen()
            if worker.has_loaded and time.monotonic() - worker.heard_s > HUNG_S:
                worker.failure = SteerablePlexError(f"It did not answer for {HUNG_S:g} s.")
                return
