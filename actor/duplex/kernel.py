"""The Triton form of `attend_eagerly`. It reads only the positions that a call has filled."""

import triton
import triton.language as tl
from torch import Tensor

from steerableplex.actor.duplex.attention import TILE_ROWS, Rows
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS

LAUNCH_OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit  # type: ignore[untyped-decorator]
def paged_attention(  # type: ignore[no-untyped-def]  # Triton reads annotations as its own types.
    queries,
    keys,
    values,
    result,
    positions,
    slots,
    tiles,
    page_table,
    query_stride,
    table_stride,
    scale,
    HEADS: tl.constexpr,
    DIM: tl.constexpr,
    PADDED_DIM: tl.constexpr,
    PAGE: tl.constexpr,
    TILE: tl.constexpr,
):
    """One program takes one head of one tile through its call's pages, with a running softmax."""
    head = tl.program_id(0)
    first = tl.program_id(1)
    count = tl.load(tiles + first).to(tl.int32)
    if count > 0:
        start = tl.load(positions + first).to(tl.int32)
        end = start + count
        table = page_table + tl.load(slots + first) * table_stride
        row = tl.arange(0, TILE)
        offset = tl.arange(0, PAGE)
        dim = tl.arange(0, PADDED_DIM)
        in_tile = (row[:, None] < count) & (dim[None, :] < DIM)
        query_at = (first + row[:, None]) * query_stride + head * DIM + dim[None, :]
        query = tl.load(queries + query_at, mask=in_tile, other=0.0)

        # Every row sees position 0, so the peak is finite from the first page on.
        peak = tl.full([TILE], float("-inf"), tl.float32)
        total = tl.zeros([TILE], tl.float32)
        mixed = tl.zeros([TILE, PADDED_DIM], tl.float32)
        for index in range(0, tl.cdiv(end, PAGE)):
            page = tl.load(table + index).to(tl.int64)
            position = index * PAGE + offset
            cache_at = (page * HEADS + head) * (PAGE * DIM) + offset[:, None] * DIM + dim[None, :]
            # The rest of a page holds whatever its last owner left.
            filled = (position[:, None] < end) & (dim[None, :] < DIM)
            key = tl.load(keys + cache_at, mask=filled, other=0.0)
            value = tl.load(values + cache_at, mask=filled, other=0.0)

            scores = tl.dot(query, tl.trans(key), input_precision="ieee") * scale
            scores = tl.where(position[None, :] <= start + row[:, None], scores, float("-inf"))
            new_peak = tl.maximum(peak, tl.max(scores, 1))
            weights = tl.exp(scores - new_peak[:, None])
            decay = tl.exp(peak - new_peak)
            total = total * decay + tl.sum(weights, 1)
            mixed = mixed * decay[:, None] + tl.dot(weights.to(value.dtype), value, input_precision="ieee")
            peak = new_peak

        result_at = ((first + row[:, None]) * HEADS + head) * DIM + dim[None, :]
        tl.store(result + result_at, (mixed / total[:, None]).to(result.dtype.element_ty), mask=in_tile)


def constants(heads: int, dim: int) -> dict[str, int]:
    padded_dim = max(16, triton.next_power_of_2(dim))
    return {"HEADS": heads, "DIM": dim, "PADDED_DIM": padded_dim, "PAGE": PAGE_POSITIONS, "TILE": TILE_ROWS}


def attend_with_kernel(queries: Tensor, keys: Tensor, values: Tensor, rows: Rows) -> Tensor:
    """Every tensor is contiguous, except that the rows of `queries` may lie apart."""
    count, heads, dim = queries.shape
    result = queries.new_zeros(queries.shape)
    paged_attention[heads, count](
        queries,
        keys,
        values,
        result,
        rows.positions,
        rows.slots,
        rows.tiles,
        rows.page_table,
        queries.stride(0),
        rows.page_table.stride(0),
        dim**-0.5,
        **constants(heads, dim),
        **LAUNCH_OPTIONS,
    )
    return result
