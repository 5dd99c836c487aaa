"""Threads that run a model away from the event loop."""

import asyncio
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from steerableplex.core.errors import ModelError, SteerablePlexError

T = TypeVar("T")

BEHIND_AUDIO = 5
BEHIND_LIVE_CALLS = 13
"""Steps of niceness. Only native code may go this low: a thread that waits with the GIL stops the audio."""

_RECENT_S = 5.0


def give_way(steps: int = BEHIND_AUDIO) -> None:
    # Linux keeps a priority for each thread, and a model's own threads inherit it.
    if sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, min(19, os.getpriority(os.PRIO_PROCESS, thread) + steps))


class Demand:
    """How many jobs have lately been running or waiting, on average."""

    def __init__(self, now_s: Callable[[], float] = time.monotonic) -> None:
        self._now_s, self._lock = now_s, threading.Lock()
        self._jobs, self._mean, self._at_s = 0, 0.0, now_s()

    def change(self, by: int = 0) -> float:
        with self._lock:
            before_s, self._at_s = self._at_s, self._now_s()
            self._mean = self._jobs + (self._mean - self._jobs) * math.exp(
                (before_s - self._at_s) / _RECENT_S
            )
            self._jobs += by
            return self._mean


class Worker:
    def __init__(self, model_name: str, threads: int = 1) -> None:
        self._model_name, self._threads, self._demand = model_name, threads, Demand()
        self._pool = ThreadPoolExecutor(threads, model_name, give_way)

    @property
    def load_share(self) -> float:
        """Of its threads' time, lately. Above 1, jobs queue."""
        return self._demand.change() / self._threads

    def load(self, job: Callable[[], T], niceness: int = BEHIND_AUDIO) -> T:
        """Build a model. The threads that it starts get this much nicer."""
        with ThreadPoolExecutor(1, self._model_name, give_way, (niceness,)) as builder:
            return builder.submit(self.attempt, job).result()

    async def run(self, job: Callable[[], T]) -> T:
        self._demand.change(+1)
        running = self._pool.submit(self.attempt, job)
        running.add_done_callback(lambda _: self._demand.change(-1))
        return await asyncio.wrap_future(running)

    def start(self, job: Callable[[], None]) -> None:
        self._pool.submit(job)

    def attempt(self, job: Callable[[], T]) -> T:
        try:
            return job()
        except SteerablePlexError:
            raise
        except Exception as error:
            raise ModelError(f"{self._model_name} failed: {error}") from error
