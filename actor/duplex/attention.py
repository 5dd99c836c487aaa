"""Causal attention for a ragged batch of rows over the paged cache."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from steerableplex.actor.duplex.scheduler import pages_for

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


Attend = Callable[[Tensor, Tensor, Tensor, Rows], Tensor]


def attend_eagerly(queries: Tensor, keys: Tensor, values: Tensor, rows: Rows) -> Tensor:
    """Queries are `[rows, heads, dim]`, as is the result; keys and values `[pages, heads, page, dim]`."""
    result = queries.new_zeros(queries.shape)
    layout = zip(rows.positions.tolist(), rows.slots.tolist(), rows.tiles.tolist(), strict=True)
    for row, (start, slot, count) in enumerate(layout):
        if not count:
            continue
        end = start + count
        pages = rows.page_table[slot, : pages_for(end)]
        key, value = (cache[pages].transpose(0, 1).flatten(1, 2)[None, :, :end] for cache in (keys, values))
        visible = torch.ones(count, end, dtype=torch.bool, device=queries.device).tril(start)
        query = queries[row : row + count].transpose(0, 1)[None]
        attended = functional.scaled_dot_product_attention(query, key, value, visible)
        result[row : row + count] = attended[0].transpose(0, 1)
    return result
