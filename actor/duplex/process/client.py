"""Starting the engine's process, and using it from another."""

import contextlib
import itertools
import socket
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from steerableplex.actor.duplex.actor import DuplexActor
from steerableplex.actor.duplex.call import Call, Reply, Steer
from steerableplex.actor.duplex.columns import Prefix
from steerableplex.actor.duplex.interface import Cast, resolve
from steerableplex.actor.duplex.process.host import Load, load_model, serve
from steerableplex.actor.duplex.process.mailbox import Mailbox
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.actor.interface import Wording
from steerableplex.core.audio.frames import Audio
from steerableplex.core.child import start_child
from steerableplex.core.errors import ModelError

_DIED = "The duplex engine's process has died, and must be restarted. It may have run out of memory."


class EngineProcess:
    def __init__(self, settings: DuplexSettings, load: Load = load_model) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            self._child = start_child(partial(serve, load, settings, theirs.fileno()), [theirs.fileno()])
        self.pid = self._child.pid

    def connect(self) -> socket.socket:
        """For this process, or to hand to another. If the engine has died, it reads as closed."""
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(OSError):
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        return ours

    def close(self) -> None:
        self._control.close()
        self._child.kill()
        self._child.wait()


def actor_on_own_engine(settings: DuplexSettings, wording: Wording | None) -> DuplexActor:
    process = EngineProcess(settings)
    return actor_on(process.connect(), settings, wording, process.close)


def actor_on(
    peer: socket.socket,
    settings: DuplexSettings,
    wording: Wording | None,
    on_close: Callable[[], None] = lambda: None,
) -> DuplexActor:
    """It waits for the model to load."""
    engine = _RemoteEngine(peer, on_close)
    try:
        engine.window, names, description = engine.ask("describe").result()
    except BaseException:
        engine.close()
        raise
    return DuplexActor(engine, _RemoteCast(engine, names), description, wording, settings.buffer_ms)


class _RemoteEngine:
    def __init__(self, peer: socket.socket, on_close: Callable[[], None]) -> None:
        self.window, self._on_close = 0, on_close
        self.stopped: ModelError | None = None
        self._owed: dict[int, Future[Any]] = {}
        self._numbers, self._stopping = itertools.count(), threading.Lock()
        self._mailbox = Mailbox(peer, self._receive, partial(self._stop, ModelError(_DIED)))
        self._mailbox.start()

    @property
    def pages_in_use(self) -> int:
        return int(self.ask("pages_in_use").result())

    def room_for(self, positions: int, spare: int) -> int:
        return int(self.ask("room_for", positions, spare).result())

    def join(self, call: Call) -> Future[None]:
        return self.ask("join", id(call), call)

    def hear(self, call: Call, audio: Audio, steer: Steer) -> Future[Reply]:
        return self.ask("hear", id(call), audio, steer)

    def leave(self, call: Call) -> None:
        self.ask("leave", id(call))

    def close(self) -> None:
        self._stop(ModelError("The duplex actor has been closed."))
        self._mailbox.close()
        self._on_close()

    def ask(self, name: str, *arguments: object) -> Future[Any]:
        answer: Future[Any] = Future()
        with self._stopping:
            if self.stopped:
                answer.set_exception(self.stopped)
            else:
                self._owed[number := next(self._numbers)] = answer
                self._mailbox.send((number, name, arguments))
        return answer

    def _receive(self, message: tuple[int | None, Any]) -> None:
        number, result = message
        if number is None:
            self._stop(result)
        elif answer := self._owed.pop(number, None):
            resolve(answer, result)

    def _stop(self, reason: ModelError) -> None:
        with self._stopping:
            self.stopped = self.stopped or reason
            owed, self._owed = self._owed, {}
        for answer in list(owed.values()):
            resolve(answer, self.stopped)


class _RemoteCast(Cast):
    def __init__(self, engine: _RemoteEngine, names: Sequence[str]) -> None:
        self._engine, self.names = engine, names

    def positions(self, voice: str | None) -> int:
        return int(self._engine.ask("positions", self._anywhere(voice)).result())

    def prefix(self, voice: str | None) -> Prefix:
        prefix: Prefix = self._engine.ask("prefix", self._anywhere(voice)).result()
        return prefix

    def _anywhere(self, voice: str | None) -> str:
        """This process may have changed its folder since the engine's began."""
        name = self.name(voice)
        return name if name in self.names else str(Path(name).absolute())
