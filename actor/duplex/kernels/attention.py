"""The Triton form of `attend_eagerly`. It reads only the positions that a call has filled."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from steerableplex.actor.duplex.attention import TILE_ROWS, Rows
from steerableplex.actor.duplex.cache import LEVELS, LayerCache
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS

SPLITS = 8
MOST_SPLIT_ROWS = 4
"""A program for each head of so few rows would leave most of a card idle, so their pages are shared out."""

_PER_LEVEL = tl.constexpr(1 / LEVELS)
_NO_SCORE = tl.constexpr(-1e30)
"""Finite, because a row may see nothing in a split's pages, and infinities do not subtract."""


@triton.jit(do_not_specialize_on_alignment=["positions", "slots", "tiles"])  # type: ignore[untyped-decorator]
def paged_attention(  # type: ignore[no-untyped-def]  # Triton reads annotations as its own types.
    queries,
    keys,
    key_peaks,
    values,
    value_peaks,
    result,
    log_totals,
    positions,
    slots,
    tiles,
    page_table,
    table_stride,
    scale,
    HEADS: tl.constexpr,
    DIM: tl.constexpr,
    PADDED_DIM: tl.constexpr,
    PAGE: tl.constexpr,
    TILE: tl.constexpr,
    SPLITS: tl.constexpr,
):
    """One program takes one head of one tile through every `SPLITS`th page, with a running softmax.

    `result` is `[rows, heads, SPLITS, DIM]`, and `log_totals` weighs its splits, if there are several.
    """
    head = tl.program_id(0)
    first = tl.program_id(1)
    split = tl.program_id(2)
    count = tl.load(tiles + first).to(tl.int32)
    if count > 0:
        start = tl.load(positions + first).to(tl.int32)
        end = start + count
        table = page_table + tl.load(slots + first) * table_stride
        row = tl.arange(0, TILE)
        offset = tl.arange(0, PAGE)
        dim = tl.arange(0, PADDED_DIM)
        in_tile = (row[:, None] < count) & (dim[None, :] < DIM)
        own = (first + row) * HEADS + head
        query = tl.load(queries + own[:, None] * DIM + dim[None, :], mask=in_tile, other=0.0)

        best = tl.full([TILE], _NO_SCORE, tl.float32)
        total = tl.zeros([TILE], tl.float32)
        mixed = tl.zeros([TILE, PADDED_DIM], tl.float32)
        for index in range(split, tl.cdiv(end, PAGE), SPLITS):
            position = index * PAGE + offset
            cell = (tl.load(table + index).to(tl.int64) * HEADS + head) * PAGE
            cache_at = cell * DIM + offset[:, None] * DIM + dim[None, :]
            # The rest of a page holds whatever its last owner left.
            filled = (position[:, None] < end) & (dim[None, :] < DIM)
            key = tl.load(keys + cache_at, mask=filled, other=0).to(query.dtype)
            value = tl.load(values + cache_at, mask=filled, other=0).to(query.dtype)

            scores = tl.dot(query, tl.trans(key), input_precision="ieee") * scale
            if key_peaks is not None:
                key_peak = tl.load(key_peaks + cell + offset, mask=position < end, other=0.0)
                scores *= key_peak.to(tl.float32)[None, :] * _PER_LEVEL
            scores = tl.where(position[None, :] <= start + row[:, None], scores, float("-inf"))
            new_best = tl.maximum(best, tl.max(scores, 1))
            weights = tl.exp(scores - new_best[:, None])
            decay = tl.exp(best - new_best)
            total = total * decay + tl.sum(weights, 1)
            if value_peaks is not None:
                value_peak = tl.load(value_peaks + cell + offset, mask=position < end, other=0.0)
                weights *= value_peak.to(tl.float32)[None, :] * _PER_LEVEL
            mixed = mixed * decay[:, None] + tl.dot(weights.to(query.dtype), value, input_precision="ieee")
            best = new_best

        # The best score alone adds 1, so this changes only a total of nothing.
        total = tl.maximum(total, 1.0)
        part = own * SPLITS + split
        mean = (mixed / total[:, None]).to(result.dtype.element_ty)
        tl.store(result + part[:, None] * DIM + dim[None, :], mean, mask=in_tile)
        if SPLITS > 1:
            tl.store(log_totals + part, best + tl.log(total), mask=row < count)


@triton.jit  # type: ignore[untyped-decorator]
def join_splits(  # type: ignore[no-untyped-def]
    parts, log_totals, result, DIM: tl.constexpr, PADDED_DIM: tl.constexpr, SPLITS: tl.constexpr
):
    """One program takes one head of one row."""
    own = tl.program_id(0)
    part = own * SPLITS + tl.arange(0, SPLITS)
    dim = tl.arange(0, PADDED_DIM)
    logs = tl.load(log_totals + part)
    weights = tl.exp(logs - tl.max(logs, 0))
    means = tl.load(parts + part[:, None] * DIM + dim[None, :], mask=dim[None, :] < DIM, other=0.0)
    mean = tl.sum(means * weights[:, None], 0) / tl.sum(weights, 0)
    tl.store(result + own * DIM + dim, mean.to(result.dtype.element_ty), mask=dim < DIM)


def attend(queries: Tensor, cache: LayerCache, rows: Rows) -> Tensor:
    count, heads, dim = queries.shape
    sizes = {"DIM": dim, "PADDED_DIM": max(16, triton.next_power_of_2(dim))}

    def launch(result: Tensor, log_totals: Tensor | None, splits: int) -> Tensor:
        paged_attention[heads, count, splits](
            queries.contiguous(),
            *cache.keys,
            *cache.values,
            result,
            log_totals,
            rows.positions,
            rows.slots,
            rows.tiles,
            rows.page_table,
            rows.page_table.stride(0),
            dim**-0.5,
            HEADS=heads,
            PAGE=PAGE_POSITIONS,
            TILE=TILE_ROWS,
            SPLITS=splits,
            **sizes,
            num_warps=4,
            num_stages=2,
        )
        return result

    # No program writes a padding row, so each result starts as zeros.
    if count > MOST_SPLIT_ROWS:
        return launch(queries.new_zeros(queries.shape), None, 1)
    size = count * heads * SPLITS
    parts, log_totals = queries.new_zeros(size * (dim + 1), dtype=torch.float32).split([size * dim, size])
    result = queries.new_empty(queries.shape)
    join_splits[count * heads,](launch(parts, log_totals, SPLITS), log_totals, result, SPLITS=SPLITS, **sizes)
    return result
