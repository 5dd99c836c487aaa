"""Each finding beside its target and the computed limit. Both are for 120 s calls at full size on an H100."""

import math
from dataclasses import dataclass

import torch

from steerableplex.actor.duplex.cache import page_bytes
from steerableplex.actor.duplex.pipeline import GIB
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS
from steerableplex.actor.duplex.shape import Shape
from steerableplex.bench.engine.load_test import BUFFER_MS, FIRST_FRAME_MS
from steerableplex.bench.engine.survey import (
    FULL_CACHE_P99_MS,
    TARGET_8_BIT_CALLS,
    TARGET_CALLS,
    TARGET_STAGGERED_CALLS,
    Findings,
)
from steerableplex.bench.engine.workload import Workload

TARGET_SECONDS = 120
_H100_CACHE_BYTES = 60 * GIB
_H100_BYTES_PER_MS = 3e9


@dataclass(frozen=True)
class Row:
    measure: str
    value: float | None
    at_least: float | None = None
    at_most: float | None = None
    limit: float | None = None

    @property
    def met(self) -> bool | None:
        if self.value is None:
            return None
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most


@dataclass(frozen=True)
class Limits:
    """What memory's size and speed allow, if nothing else cost anything."""

    calls: int
    narrow_calls: int
    staggered_calls: int
    moshi_calls: int
    one_call_ms: float
    first_audio_ms: float


def computed_limits() -> Limits:
    calls = Workload(shape := Shape(), TARGET_SECONDS)
    full, narrow = (page_bytes(shape, torch.bfloat16, 16), page_bytes(shape, torch.bfloat16, 8))
    full_positions, narrow_positions = (_H100_CACHE_BYTES * PAGE_POSITIONS // each for each in (full, narrow))
    weights = sum(math.prod(size) for name, size in shape.tensors().items() if "emb" not in name) * 2
    return Limits(
        full_positions // calls.positions,
        narrow_positions // calls.positions,
        narrow_positions // (calls.positions - calls.frames // 2),
        full_positions // shape.context,
        round((weights + full * calls.positions / PAGE_POSITIONS) / _H100_BYTES_PER_MS, 1),
        round(FIRST_FRAME_MS + BUFFER_MS + weights / _H100_BYTES_PER_MS),
    )


def _ratio(ours: float | None, theirs: float | None) -> float | None:
    return round(ours / theirs, 3) if ours is not None and theirs else None


def rows(found: Findings) -> list[Row]:
    limits, moshi, arrival = computed_limits(), found.moshi, found.arrival
    shipped, error = moshi.as_shipped, found.cache_error
    full, narrow = [_ratio(each.gb_per_s, found.memory_gb_per_s) for each in found.attention] or [None, None]
    calls, narrow_calls, staggered_calls = (
        held.calls if held else None for held in (found.full_cache, found.narrow_cache, found.staggered)
    )
    one_call_ms, moshi_ms = (each.median_ms if each else None for each in (found.one_call, moshi.one_call))
    first_audio_ms, late_frames = (arrival.first_audio_ms, arrival.late_frames) if arrival else (None, None)
    return [
        Row(
            f"calls held, full cache, p99 <= {FULL_CACHE_P99_MS} ms", calls, TARGET_CALLS, limit=limits.calls
        ),
        Row(
            "calls held, 8-bit cache, p99 <= 80 ms",
            narrow_calls,
            TARGET_8_BIT_CALLS,
            limit=limits.narrow_calls,
        ),
        Row(
            "calls held, 8-bit cache, over moshi as shipped",
            _ratio(narrow_calls, shipped),
            at_least=3,
            limit=_ratio(limits.narrow_calls, limits.moshi_calls),
        ),
        Row(
            "calls held, 8-bit cache, staggered",
            staggered_calls,
            TARGET_STAGGERED_CALLS,
            limit=limits.staggered_calls,
        ),
        Row("one call's frame, ms", one_call_ms, at_most=15, limit=limits.one_call_ms),
        Row("one call's frame, over moshi's", _ratio(one_call_ms, moshi_ms), at_most=0.5),
        Row("added by a 64-token instruction, ms", found.instruction_ms, at_most=3, limit=0),
        Row("connection to first audio, ms", first_audio_ms, at_most=300, limit=limits.first_audio_ms),
        Row("late frames of other calls meanwhile", late_frames, at_most=0, limit=0),
        Row("attention over memory bandwidth, full cache", full, at_least=0.8, limit=1),
        Row("attention over memory bandwidth, 8-bit cache", narrow, at_least=0.85, limit=1),
        Row("calls held, moshi as shipped", shipped, limit=limits.moshi_calls),
        Row("calls held, moshi with its window cut", moshi.window_cut, limit=limits.calls),
        Row("one call's frame, moshi, ms", moshi_ms),
        Row("8-bit cache's KL, text logits, nats", error.text_kl if error else None),
        Row("8-bit cache's KL, audio logits, nats", error.audio_kl if error else None),
    ]
