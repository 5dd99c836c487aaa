"""How near attention comes to the speed of the memory that it reads."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch

from steerableplex.actor.duplex.attention import Rows, place_rows
from steerableplex.actor.duplex.backend import Backend
from steerableplex.actor.duplex.cache import new_cache, page_bytes
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS, pages_for
from steerableplex.actor.duplex.shape import Shape

_REPEATS = 20
_BLOCKS = (2048, 8192, 16384)
_GB = 10**9


@dataclass(frozen=True)
class Attention:
    cache: str
    calls: int
    gb_per_s: float
    frame_ms: float
    """Over all layers. It is part of the `temporal` stage."""


def _seconds(job: Callable[[], object], backend: Backend) -> float:
    job()
    backend.wait()
    began = time.perf_counter()
    for _ in range(_REPEATS):
        job()
    backend.wait()
    return (time.perf_counter() - began) / _REPEATS


def memory_gb_per_s(backend: Backend) -> float:
    """The fastest pure read of a tensor that is too large for the processor's caches."""
    on_gpu = backend.device.type == "cuda"
    source = torch.ones(2**30 if on_gpu else 2**24, device=backend.device)
    reads: list[Callable[[], object]] = [source.sum]
    if on_gpu:
        from steerableplex.bench.engine.read_kernel import read

        reads += [partial(read, source, block) for block in _BLOCKS]
    return round(source.nbytes / min(_seconds(job, backend) for job in reads) / _GB, 1)


def attention_speed(shape: Shape, backend: Backend, calls: int, positions: int) -> Attention:
    """One layer of calls at their last position, on scattered pages. Only filled positions count as read."""
    device, layer, each = backend.device, shape.model_copy(update={"num_layers": 1}), pages_for(positions)
    (cache,) = new_cache(layer, calls * each, device, backend.dtype, backend.cache_bits)
    for entries, peaks in cache:
        entries.random_(-3, 4)
        if peaks is not None:
            peaks.fill_(1)
    layout = torch.tensor([place_rows(slot, positions - 1, 1)[0] for slot in range(calls)], device=device)
    at, slots, tiles = layout.T.contiguous()
    rows = Rows(at, slots, tiles, torch.randperm(calls * each, device=device).view(calls, each) + 1)
    queries = torch.randn(calls, shape.num_heads, shape.head_dim, device=device, dtype=backend.dtype)
    seconds = _seconds(lambda: backend.operations.attend(queries, cache, rows), backend)
    read = calls * positions * page_bytes(layer, backend.dtype, backend.cache_bits) / PAGE_POSITIONS
    frame_ms = seconds * shape.num_layers * 1000
    return Attention(backend.cache_type, calls, round(read / seconds / _GB, 2), round(frame_ms, 2))
