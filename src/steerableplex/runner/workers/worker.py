"""A worker's process: a whole server on private ports, to which the front also hands WebSockets."""

import asyncio
import contextlib
import logging
import mmap
import os
import signal
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

import uvloop

from steerableplex.actor.interface import Actor
from steerableplex.core.call_folder import RESULT
from steerableplex.core.errors import SteerablePlexError
from steerableplex.core.interpreter import protect_audio
from steerableplex.core.scenario.model import Scenario
from steerableplex.director.service import Director
from steerableplex.runner import loading
from steerableplex.runner.call_runner import CallRunner
from steerableplex.runner.engine import Engine
from steerableplex.runner.observer import Observer
from steerableplex.runner.serving import Service
from steerableplex.runner.workers.job import Handover, Holds, Post, ServerJob
from steerableplex.server import telemetry
from steerableplex.server.api.state import ServerState
from steerableplex.server.api.web import Adopt
from steerableplex.server.places import Places
from steerableplex.services.stt.interface import STT

HEARTBEAT_S = 0.25

logger = logging.getLogger(__name__)


class WorkerEngine(Engine):
    """It shares the places, the duplex engine and the director with the other workers."""

    def __init__(self, job: ServerJob, post: Post) -> None:
        super().__init__(job.out, job.settings, Observer())
        self._post = post

    async def get_director_ready(self, scenario: Scenario) -> None:
        """The director is the front's."""

    def _load_actor(self, stt: STT) -> Actor:
        engine = None if self._post.engine is None else socket.socket(fileno=self._post.engine)
        return loading.load_actor(self.settings, stt, engine)

    def _places(self) -> Places:
        taken = memoryview(mmap.mmap(self._post.places, 0)).cast("i")
        return Places(self.settings.most_calls, taken, self._post.number)

    async def _direct(
        self,
        stack: contextlib.AsyncExitStack,
        runner: CallRunner,
        given: Callable[[], Director] | None = None,
    ) -> None:
        listening = socket.socket(fileno=self._post.internal)
        await stack.enter_async_context(runner.open_to_directors(listening, self._post.internal_token))
        protect_audio()
        await runner.registry.director_found.wait()


@dataclass(frozen=True, kw_only=True)
class _WorkerService(Service):
    lost: list[str]
    adopt: "asyncio.Future[Adopt]" = field(default_factory=asyncio.Future)

    def _listens(self, adopt: Adopt) -> None:
        self.adopt.set_result(adopt)

    async def run(self, engine: Engine) -> None:
        async with self.running(engine) as runner:
            for folder in (engine.out / call_id for call_id in self.lost):
                with contextlib.suppress(
                    SteerablePlexError, OSError, RuntimeError
                ):  # It may be gone, or empty.
                    if not (folder / RESULT).exists():
                        telemetry.CALLS.labels((await runner.conclude(folder, fresh=False)).outcome).inc()
                self.state.on_job(folder.name, False)
            await asyncio.Event().wait()


def work(engine: type[WorkerEngine], job: ServerJob, post: Post) -> None:
    front, status = Connection(post.control), 1
    with job.logs():
        try:
            uvloop.run(_serve(engine(job, post), job, post, front))
            status = 0
        except SteerablePlexError as error:
            front.send(error)
        except Exception:
            logger.exception("The worker failed")
    os._exit(status)  # Python's teardown aborts if another thread is inside a model.


async def _serve(engine: Engine, job: ServerJob, post: Post, front: Connection) -> None:
    loop, state = asyncio.get_running_loop(), ServerState(job.out, job.agents)
    state.instance, state.on_job = post.instance, lambda call_id, is_ours: front.send(Holds(call_id, is_ours))
    service = _WorkerService(
        socket.socket(fileno=post.public),
        job.scenarios,
        state,
        job.access,
        job.drain_s,
        job.shortens,
        lost=list(post.lost),
    )
    serving = asyncio.create_task(service.run(engine))

    def drain() -> None:
        if not serving.cancelling():
            serving.cancel()

    async def adopt(client: socket.socket, head: bytes) -> None:
        await (await service.adopt)(client, head)

    def obey() -> None:
        with contextlib.suppress(EOFError, OSError), socket.socket(fileno=os.dup(post.control)) as control:
            while True:
                if not isinstance(order := front.recv(), Handover):
                    loop.call_soon_threadsafe(drain)
                    continue
                for descriptor in socket.recv_fds(control, 1, 1)[1]:
                    asyncio.run_coroutine_threadsafe(
                        adopt(socket.socket(fileno=descriptor), order.head), loop
                    )
        os._exit(1)  # The front was told twice to stop, or was killed.

    loop.add_signal_handler(signal.SIGTERM, drain)
    threading.Thread(target=obey, name="front", daemon=True).start()
    try:
        while not serving.done():
            front.send(state.phase)
            await asyncio.wait([serving], timeout=HEARTBEAT_S)
        if not serving.cancelled():
            serving.result()
    finally:
        await engine.close()
