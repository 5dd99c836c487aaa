"""The thread that steps the pipeline whenever any call has a frame for it."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

from steerableplex.actor.duplex.call import Call, Reply, Steer
from steerableplex.actor.duplex.interface import resolve
from steerableplex.actor.duplex.pipeline import Pipeline
from steerableplex.core.audio.frames import Audio
from steerableplex.core.errors import ModelError, SteerablePlexError


class EngineThread:
    def __init__(self, pipeline: Pipeline) -> None:
        self.window, self._pipeline, self._pool = pipeline.window, pipeline, pipeline.pool
        self._commands: SimpleQueue[tuple[Callable[[], None], Future[Any]] | None] = SimpleQueue()
        self._owed: dict[Call, deque[Future[Any]]] = {}
        self.stopped: ModelError | None = None
        self._stopping = threading.Lock()
        self._thread = threading.Thread(target=self._serve, name="duplex engine", daemon=True)
        self._thread.start()

    @property
    def pages_in_use(self) -> int:
        return self._pool.pages_in_use

    def room_for(self, positions: int, spare: int) -> int:
        return self._pool.room_for(positions, spare)

    def join(self, call: Call) -> Future[None]:
        future: Future[None] = Future()
        self._post(partial(self._join, call, future), future)
        return future

    def hear(self, call: Call, audio: Audio, steer: Steer) -> Future[Reply]:
        future: Future[Reply] = Future()
        self._post(partial(self._hear, call, audio, steer, future), future)
        return future

    def leave(self, call: Call) -> None:
        self._post(partial(self._drop, call, ModelError("The call has left the duplex engine.")), Future())

    def close(self) -> None:
        self._commands.put(None)
        self.wait()

    def wait(self) -> None:
        """Until it has been closed, or has failed."""
        self._thread.join()

    def _post(self, command: Callable[[], None], future: Future[Any]) -> None:
        with self._stopping:
            if self.stopped:
                resolve(future, self.stopped)
            else:
                self._commands.put((command, future))

    def _join(self, call: Call, future: Future[None]) -> None:
        self._owed[call] = deque([future])
        try:
            self._pipeline.join(call)
        except SteerablePlexError as error:
            self._drop(call, error)

    def _hear(self, call: Call, audio: Audio, steer: Steer, future: Future[Reply]) -> None:
        if call in self._owed:
            self._owed[call].append(future)
            self._pipeline.hear(call, audio, steer)
        else:
            resolve(future, ModelError("The call has left the duplex engine."))

    def _drop(self, call: Call, reason: SteerablePlexError) -> None:
        self._pipeline.leave(call)
        for future in self._owed.pop(call, ()):
            resolve(future, reason)

    def _serve(self) -> None:
        reason = ModelError("The duplex actor has been closed.")
        try:
            while self._obey():
                for call, result in self._pipeline.step().items():
                    if isinstance(result, ModelError):
                        self._drop(call, result)
                    else:
                        resolve(self._owed[call].popleft(), result)
        except Exception as error:
            # A step that broke off leaves every call's cache in doubt, so none goes on.
            reason = ModelError(f"The duplex engine failed, and must be restarted: {error}")
            reason.__cause__ = error
        with self._stopping:
            self.stopped = reason
        for call in list(self._owed):
            self._drop(call, reason)
        while not self._commands.empty():
            if posted := self._commands.get():
                resolve(posted[1], reason)
        del self._pipeline

    def _obey(self) -> bool:
        """Run the commands that have come, waiting for more until there is work. False means stop."""
        while not self._commands.empty() or not self._pipeline.busy:
            if (posted := self._commands.get()) is None:
                return False
            posted[0]()
        return True
