"""A benchmark's agent, in a process of its own so that it shares no GIL with what is measured."""

import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

from steerableplex.core.net.listening import address_of, bind


@contextmanager
def spawned(answer_calls: Callable[..., None], script: object) -> Iterator[tuple[str, Connection]]:
    """Its address, and a pipe to it. It gets a listening socket, the script and the pipe's other end."""
    spawning = multiprocessing.get_context("spawn")
    ours, theirs = spawning.Pipe()
    with bind("127.0.0.1", 0) as listening, ours:
        spawning.Process(target=answer_calls, args=(listening, script, theirs), daemon=True).start()
        theirs.close()
        ours.recv()
        yield f"ws://{address_of(listening)}", ours
