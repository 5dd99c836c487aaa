"""The engine's own process. Each process that holds calls has a connection to it."""

import hashlib
import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakSet, WeakValueDictionary

from steerableplex.actor.duplex.call import Call
from steerableplex.actor.duplex.interface import Cast, Description, resolve
from steerableplex.actor.duplex.process.mailbox import Mailbox
from steerableplex.actor.duplex.settings import NEEDS_EXTRA, DuplexSettings
from steerableplex.core.errors import InputError, ModelError, SteerablePlexError
from steerableplex.core.interpreter import protect_audio

if TYPE_CHECKING:
    from steerableplex.actor.duplex.thread import EngineThread

Loaded = tuple["EngineThread", Cast, Description]
Load = Callable[[DuplexSettings], Loaded]

_LAST_WORD_S = 2.0


def load_model(settings: DuplexSettings) -> Loaded:
    try:
        from steerableplex.actor.duplex.load import load_engine
    except ModuleNotFoundError as error:
        raise InputError(NEEDS_EXTRA.format(error)) from error
    return load_engine(settings)


def serve(load: Load, settings: DuplexSettings, control: int) -> None:
    """Connections come through `control`, until it closes."""
    loaded: Future[Loaded] = Future()
    clients: WeakSet[_Client] = WeakSet()

    def accept(parent: socket.socket) -> None:
        while descriptors := socket.recv_fds(parent, 1, 1)[1]:
            clients.add(_Client(socket.socket(fileno=descriptors[0]), loaded))
        os._exit(0)

    threading.Thread(target=accept, args=(socket.socket(fileno=control),), name="accepting").start()
    try:
        parts = load(settings)
    except Exception as error:
        resolve(loaded, _fit_to_send(error))  # Each client is told, and then the parent closes.
        return
    protect_audio()
    loaded.set_result(parts)
    engine = parts[0]
    engine.wait()
    for client in list(clients):
        client.mailbox.send((None, engine.stopped))
        client.mailbox.close()
        client.mailbox.wait(_LAST_WORD_S)
    os._exit(1)


def _fit_to_send(error: BaseException) -> SteerablePlexError:
    """A library's own error may not unpickle without that library."""
    return (
        error if isinstance(error, SteerablePlexError) else ModelError(f"The duplex engine failed: {error!r}")
    )


class _Client:
    """A request is its number, a name and arguments. The answer has the same number."""

    _embeddings: WeakValueDictionary[bytes, Any] = WeakValueDictionary()
    _asides = ThreadPoolExecutor(2, "asides")

    def __init__(self, peer: socket.socket, loaded: Future[Loaded]) -> None:
        self._loaded = loaded
        self._calls: dict[int, Call] = {}
        self.mailbox = Mailbox(peer, self._receive, self._leave_all)
        self.mailbox.start()

    def _receive(self, request: tuple[int, str, tuple[Any, ...]]) -> None:
        number, name, arguments = request
        try:
            answer = self._start(name, arguments)
        except Exception as error:
            self.mailbox.send((number, _fit_to_send(error)))
        else:
            answer.add_done_callback(partial(self._answer, number))

    def _start(self, name: str, arguments: tuple[Any, ...]) -> Future[Any]:
        engine, cast, description = self._loaded.result()
        match name, arguments:
            case "hear", (key, audio, steer):
                return engine.hear(self._calls[key], audio, steer)
            case "join", (key, call):
                self._calls[key] = self._with_known_voice(call)
                return engine.join(call)
            case "leave", (key,):
                engine.leave(self._calls.pop(key))
                return self._asides.submit(lambda: None)
        # Reading a voice's file takes long, and this client's frames must not wait for it.
        questions: dict[str, Callable[..., object]] = {
            "describe": lambda: (engine.window, cast.names, description),
            "pages_in_use": lambda: engine.pages_in_use,
            "room_for": engine.room_for,
            "positions": cast.positions,
            "prefix": cast.prefix,
        }
        return self._asides.submit(questions[name], *arguments)

    def _answer(self, number: int, answer: Future[Any]) -> None:
        error = answer.exception()
        self.mailbox.send((number, _fit_to_send(error) if error else answer.result()))

    def _with_known_voice(self, call: Call) -> Call:
        """Calls share a prompt's cache pages only if their embeddings are one object."""
        if (embeddings := call.prefix.embeddings) is not None:
            known = self._embeddings.setdefault(hashlib.blake2b(embeddings.tobytes()).digest(), embeddings)
            call.prefix = replace(call.prefix, embeddings=known)
        return call

    def _leave_all(self) -> None:
        for call in self._calls.values():
            self._loaded.result()[0].leave(call)
