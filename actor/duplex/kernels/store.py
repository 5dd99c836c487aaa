"""The Triton form of `store_eagerly`: RoPE, quantising and the cache's write, in one pass."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from steerableplex.actor.duplex.attention import Rows
from steerableplex.actor.duplex.cache import GREATEST_PEAK, LEAST_PEAK, LEVELS, LayerCache
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS

_LEVELS = tl.constexpr(float(LEVELS))
_LEAST_PEAK, _GREATEST_PEAK = tl.constexpr(LEAST_PEAK), tl.constexpr(GREATEST_PEAK)


@triton.jit
def _rotated(head, cos, sin, dim, inside):  # type: ignore[no-untyped-def]
    own = tl.load(head + dim, mask=inside, other=0.0).to(tl.float32)
    partner = tl.load(head + (dim ^ 1), mask=inside, other=0.0).to(tl.float32)
    return (own * cos + tl.where(dim % 2 == 0, -partner, partner) * sin).to(head.dtype.element_ty)


@triton.jit  # type: ignore[untyped-decorator]
def _write(entries, peaks, cell, head, dim, DIM: tl.constexpr):  # type: ignore[no-untyped-def]
    if peaks is None:
        tl.store(entries + cell * DIM + dim, head, mask=dim < DIM)
    else:
        exact = head.to(tl.float32)
        peak = tl.minimum(tl.maximum(tl.max(tl.abs(exact), 0), _LEAST_PEAK), _GREATEST_PEAK)
        rounded = peak.to(peaks.dtype.element_ty)
        tl.store(peaks + cell, rounded)
        levels = tl.floor(exact * (_LEVELS / rounded.to(tl.float32)) + 0.5)
        levels = tl.minimum(tl.maximum(levels, -_LEVELS), _LEVELS)
        tl.store(entries + cell * DIM + dim, levels.to(tl.int8), mask=dim < DIM)


@triton.jit(do_not_specialize_on_alignment=["positions", "slots"])  # type: ignore[untyped-decorator]
def rotate_and_store(  # type: ignore[no-untyped-def]  # Triton reads annotations as its own types.
    projected,
    turn,
    queries,
    keys,
    key_peaks,
    values,
    value_peaks,
    positions,
    slots,
    page_table,
    table_stride,
    HEADS: tl.constexpr,
    DIM: tl.constexpr,
    PADDED_DIM: tl.constexpr,
    PAGE: tl.constexpr,
):
    """One program takes one head of one row."""
    head = tl.program_id(0)
    row = tl.program_id(1)
    dim = tl.arange(0, PADDED_DIM)
    inside = dim < DIM
    pair = turn + row * DIM + dim - dim % 2
    cos = tl.load(pair, mask=inside, other=0.0)
    sin = tl.load(pair + 1, mask=inside, other=0.0)
    source = projected + (row * 3 * HEADS + head) * DIM
    query = _rotated(source, cos, sin, dim, inside)
    key = _rotated(source + HEADS * DIM, cos, sin, dim, inside)
    value = tl.load(source + 2 * HEADS * DIM + dim, mask=inside, other=0.0)

    position = tl.load(positions + row)
    page = tl.load(page_table + tl.load(slots + row) * table_stride + position // PAGE).to(tl.int64)
    cell = (page * HEADS + head) * PAGE + position % PAGE
    tl.store(queries + (row * HEADS + head) * DIM + dim, query, mask=inside)
    _write(keys, key_peaks, cell, key, dim, DIM)
    _write(values, value_peaks, cell, value, dim, DIM)


def store(projected: Tensor, turn: Tensor, cache: LayerCache, rows: Rows) -> Tensor:
    count, _, heads, dim = projected.shape
    queries = projected.new_empty(count, heads, dim)
    rotate_and_store[heads, count](
        projected.contiguous(),
        torch.view_as_real(turn).contiguous(),
        queries,
        *cache.keys,
        *cache.values,
        rows.positions,
        rows.slots,
        rows.page_table,
        rows.page_table.stride(0),
        HEADS=heads,
        DIM=dim,
        PADDED_DIM=triton.next_power_of_2(dim),
        PAGE=PAGE_POSITIONS,
        num_warps=1,
    )
    return queries
