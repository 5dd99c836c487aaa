"""Every measurement of `bench engine`, with the main ones first, and one cache in memory at a time."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import torch
from moshi.models.loaders import get_mimi

from steerableplex.actor.duplex.backend import Backend, choose_backend
from steerableplex.actor.duplex.cache import page_bytes
from steerableplex.actor.duplex.columns import CODEBOOKS
from steerableplex.actor.duplex.pipeline import ENGINE_BYTES, GIB, SPARE_BYTES
from steerableplex.actor.duplex.scheduler import pages_for
from steerableplex.actor.duplex.settings import CacheBits
from steerableplex.actor.duplex.weights import random_weights
from steerableplex.bench.engine.bandwidth import Attention, attention_speed, memory_gb_per_s
from steerableplex.bench.engine.baseline import Baseline
from steerableplex.bench.engine.cache_error import CacheError, cache_error
from steerableplex.bench.engine.load_test import Arrival, LoadTest, most_staggered
from steerableplex.bench.engine.timing import REAL_TIME_MS, Timing, most_held
from steerableplex.bench.engine.workload import Workload
from steerableplex.core.errors import ModelError

TARGET_CALLS, TARGET_8_BIT_CALLS, TARGET_STAGGERED_CALLS = 64, 128, 200
FULL_CACHE_P99_MS = 60
_TRIES, _MOSHI_TRIES = 4, 8
"""These bound the time of the whole survey."""
_LAST_START_S = 510
"""`moshi`'s loop comes last, and starts no try after this, so that the whole ends within 10 minutes."""


@dataclass(frozen=True)
class Held:
    calls: int
    memory_allows: int
    cache_gib: float


@dataclass
class Moshi:
    one_call: Timing | None = None
    as_shipped: int | None = None
    window_cut: int | None = None


@dataclass
class Findings:
    """Each is None until it has been measured."""

    full_cache: Held | None = None
    narrow_cache: Held | None = None
    staggered: Held | None = None
    one_call: Timing | None = None
    instruction_ms: float | None = None
    arrival: Arrival | None = None
    memory_gb_per_s: float | None = None
    attention: list[Attention] = field(default_factory=list)
    """In the full cache, and then in 8 bits."""
    cache_error: CacheError | None = None
    moshi: Moshi = field(default_factory=Moshi)
    timings: list[Timing] = field(default_factory=list)


class Survey:
    def __init__(
        self,
        workload: Workload,
        backend: Backend,
        max_calls: int,
        found: Findings,
        progress: Callable[[object], None],
    ) -> None:
        """It fills `found` in, and then gives `progress` each measurement."""
        self._workload, self._backend, self._max_calls = workload, backend, max_calls
        self._found, self._progress, self._began_s = found, progress, time.monotonic()
        self._weights = random_weights(workload.shape, backend.device, backend.dtype)
        self._mimi = get_mimi(None, num_codebooks=CODEBOOKS).requires_grad_(False)

    def run(self, baseline: bool) -> None:
        workload, backend, found = self._workload, self._backend, self._found
        with backend.current():
            narrow = self._narrow_cache()
            self._attention({16: self._full_cache(), 8: narrow})
            if baseline:
                with self._moshi() as loop:
                    found.moshi.one_call = self._note(loop.measure(workload.shape.context, 1))
                    self._progress("The main figures are complete.")
            found.staggered = self._staggered()
            self._progress(found.staggered)
            self._free_bytes()
            found.cache_error = cache_error(self._weights, backend, workload.call(0, workload.frames).columns)
            self._progress(found.cache_error)
            if baseline:
                with self._moshi() as loop:
                    found.moshi.as_shipped = self._moshi_holds(loop, workload.shape.context)
                    found.moshi.window_cut = self._moshi_holds(loop, workload.positions)

    def _narrow_cache(self) -> Held:
        load_test, found = self._load_test(8, self._workload.positions), self._found
        most = load_test.pool.room_for(self._workload.positions)
        held = self._held(load_test, 8, load_test.together, most, TARGET_8_BIT_CALLS, REAL_TIME_MS)
        found.narrow_cache = held
        self._progress(held)
        found.arrival = load_test.arrival((held.calls or most) - 1)
        self._progress(found.arrival)
        return held

    def _full_cache(self) -> Held:
        load_test, found = self._load_test(16, self._workload.positions), self._found
        most = load_test.pool.room_for(self._workload.positions)
        held = self._held(load_test, 16, load_test.together, most, TARGET_CALLS, FULL_CACHE_P99_MS)
        found.full_cache = held
        found.one_call = self._note(load_test.together(1))
        found.instruction_ms = load_test.instruction_ms(held.calls or 1)
        self._progress(f"A long instruction adds {found.instruction_ms} ms.")
        return held

    def _attention(self, caches: dict[CacheBits, Held]) -> None:
        shape, positions, found = self._workload.shape, self._workload.positions, self._found
        self._free_bytes()
        found.memory_gb_per_s = memory_gb_per_s(self._backend)
        found.attention = [
            attention_speed(shape, replace(self._backend, cache_bits=bits), held.memory_allows, positions)
            for bits, held in caches.items()
        ]
        self._progress((f"memory at {found.memory_gb_per_s} GB/s", *found.attention))

    def _staggered(self) -> Held:
        positions, frames = self._workload.positions, self._workload.frames
        load_test = self._load_test(8, positions - frames // 2)
        most = most_staggered(load_test.pool.slots, load_test.pool.pages, positions, frames)
        return self._held(load_test, 8, load_test.staggered, most, TARGET_STAGGERED_CALLS, REAL_TIME_MS)

    @contextmanager
    def _moshi(self) -> Iterator[Baseline]:
        try:
            yield Baseline(self._workload, self._weights, self._mimi, self._backend)
        except (RuntimeError, TimeoutError) as error:
            self._progress(f"moshi's loop failed, so its rows are left empty: {error}")

    def _moshi_holds(self, loop: Baseline, window: int) -> int:
        def measure(calls: int) -> Timing:
            if time.monotonic() - self._began_s > _LAST_START_S:
                raise TimeoutError("the benchmark's time is up.")
            return self._note(loop.measure(window, calls))

        return most_held(measure, self._most(loop.call_bytes(window)), 0, REAL_TIME_MS, _MOSHI_TRIES)

    def _load_test(self, bits: CacheBits, mean_positions: int) -> LoadTest:
        """Mimi keeps state for each slot, so there are hardly more slots than the cache can serve."""
        slots = self._most(pages_for(mean_positions) * self._page_bytes(bits))
        # No STT model is on the card, so its memory goes to the cache, unless the engine needs it.
        for spare_bytes in (0, SPARE_BYTES):
            self._free_bytes()
            # A backend's memory pool does not outlive its graphs, so each pipeline gets its own.
            backend = choose_backend(str(self._backend.device), bits)
            # A library that runs out of memory raises a plain RuntimeError.
            with suppress(torch.OutOfMemoryError if spare_bytes else RuntimeError):
                load_test = LoadTest(self._workload, self._weights, self._mimi, backend, slots, spare_bytes)
                if load_test.pool.room_for(self._workload.positions):
                    return load_test
                break
        raise ModelError(f"{self._backend.device} has no room for one call. Free it, or use a GPU of 24 GB.")

    def _held(
        self,
        load_test: LoadTest,
        bits: CacheBits,
        measure: Callable[[int], Timing],
        most: int,
        target: int,
        limit_ms: float,
    ) -> Held:
        calls = most_held(lambda count: self._note(measure(count)), most, target, limit_ms, _TRIES)
        return Held(calls, most, round(load_test.pool.pages * self._page_bytes(bits) / GIB, 3))

    def _page_bytes(self, bits: CacheBits) -> int:
        return page_bytes(self._workload.shape, self._backend.dtype, bits)

    def _most(self, call_bytes: int) -> int:
        free = self._free_bytes()
        return (
            self._max_calls
            if free is None
            else max(1, min(self._max_calls, (free - ENGINE_BYTES) // call_bytes))
        )

    def _free_bytes(self) -> int | None:
        gc.collect()
        return self._backend.free_bytes()

    def _note(self, timing: Timing) -> Timing:
        self._found.timings.append(timing)
        self._progress(timing)
        return timing
