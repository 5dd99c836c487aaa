"""Causal attention for a ragged batch of rows over the paged cache."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from steerableplex.actor.duplex.cache import LayerCache
from steerableplex.actor.duplex.layers import rotate
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS, pages_for

TILE_ROWS = 16
"""This many consecutive rows of a call share one pass over its cache."""


@dataclass(frozen=True)
class Rows:
    """Where each row of a step belongs."""

    positions: Tensor
    """`[rows]`"""
    slots: Tensor
    """`[rows]`"""
    tiles: Tensor
    """`[rows]`: the length of the tile that starts at this row, or 0. Padding rows are in no tile."""
    page_table: Tensor
    """`[slots, pages of a window]`"""


def place_rows(slot: int, start: int, count: int) -> list[tuple[int, int, int]]:
    """The position, slot and tile of `count` consecutive rows of one call."""
    return [(start + i, slot, 0 if i % TILE_ROWS else min(TILE_ROWS, count - i)) for i in range(count)]


def store_eagerly(projected: Tensor, turn: Tensor, cache: LayerCache, rows: Rows) -> Tensor:
    """Rotate the queries and keys of `[rows, 3, heads, dim]`, cache the keys and values, give the queries.

    `turn` is `[rows, dim / 2]`.
    """
    pages = rows.page_table[rows.slots, rows.positions // PAGE_POSITIONS]
    offsets = rows.positions % PAGE_POSITIONS
    rotated = rotate(projected[:, :2], turn[:, None, None])
    cache.keys.write(pages, offsets, rotated[:, 1])
    cache.values.write(pages, offsets, projected[:, 2])
    return rotated[:, 0]


def attend_eagerly(queries: Tensor, cache: LayerCache, rows: Rows) -> Tensor:
    """Queries are `[rows, heads, dim]`, as is the result."""
    result = queries.new_zeros(queries.shape)
    layout = zip(rows.positions.tolist(), rows.slots.tolist(), rows.tiles.tolist(), strict=True)
    for row, (start, slot, count) in enumerate(layout):
        if not count:
            continue
        end = start + count
        pages = rows.page_table[slot, : pages_for(end)]
        key, value = (half.read(pages, queries.dtype)[None, :, :end] for half in cache)
        visible = torch.ones(count, end, dtype=torch.bool, device=queries.device).tril(start)
        query = queries[row : row + count].transpose(0, 1)[None]
        attended = functional.scaled_dot_product_attention(query, key, value, visible)
        result[row : row + count] = attended[0].transpose(0, 1)
    return result
