"""The model's forward pass: the temporal stack over a paged cache, and the depth stack within a frame."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from steerableplex.actor.duplex.attention import Attend, Rows
from steerableplex.actor.duplex.columns import CODEBOOKS
from steerableplex.actor.duplex.layers import (
    DepthStep,
    Linear,
    Norm,
    embedding_tables,
    rotate,
    rotation,
    temporal_layers,
)
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS
from steerableplex.actor.duplex.weights import Weights


class Temporal:
    def __init__(self, weights: Weights, attend: Attend) -> None:
        self._shape, self._attend = weights.shape, attend
        tables = embedding_tables(weights)
        self._table = torch.cat(tables)
        self._table_starts = torch.tensor([0, *map(len, tables[:-1])]).cumsum(0).to(self._table.device)
        self._layers, self._norm = temporal_layers(weights), Norm(weights, "out_norm")

    def embed(self, columns: Tensor) -> Tensor:
        """`[rows, 17]` to `[rows, dim]`."""
        return functional.embedding(columns + self._table_starts, self._table).sum(1)

    def __call__(self, x: Tensor, rows: Rows, cache: Tensor) -> Tensor:
        """Adds the rows to `cache`, which is `[layers, 2, pages, heads, page, head_dim]`."""
        turn = rotation(rows.positions, self._shape.head_dim, self._shape.max_period)[:, None, None]
        pages = rows.page_table[rows.slots, rows.positions // PAGE_POSITIONS]
        offsets = rows.positions % PAGE_POSITIONS
        for layer, (keys, values) in zip(self._layers, cache, strict=True):
            projected = layer.project(x)
            rotated = rotate(projected[:, :2], turn)
            keys[pages, :, offsets] = rotated[:, 1]
            values[pages, :, offsets] = projected[:, 2]
            x = layer.finish(x, self._attend(rotated[:, 0], keys, values, rows))
        return self._norm(x)


class Depth:
    def __init__(self, weights: Weights) -> None:
        self._shape = weights.shape
        self._text_head = Linear(weights, "text_linear")
        self._steps = [DepthStep(weights, step) for step in range(CODEBOOKS)]

    def __call__(self, hidden: Tensor, choose: Callable[[int, Tensor], Tensor]) -> Tensor:
        """The text and the caller's codes of the next column: `[calls, 9]`.

        `choose` turns the logits of a stream into its tokens, which the later streams then depend on.
        """
        heads = self._shape.depformer_num_heads
        head_dim = self._shape.depformer_dim // heads
        cache = hidden.new_empty(self._shape.depformer_num_layers, len(hidden), 2, heads, CODEBOOKS, head_dim)
        tokens = [choose(0, self._text_head(hidden))]
        for step, own in enumerate(self._steps):
            x = own.start(hidden, tokens[-1])
            for layer, seen in zip(own.layers, cache, strict=True):
                projected = layer.project(x)
                seen[:, :, :, step] = projected[:, 1:]
                keys, values = seen[:, :, :, : step + 1].unbind(1)
                query = projected[:, 0, :, None]
                x = layer.finish(x, functional.scaled_dot_product_attention(query, keys, values))
            tokens.append(choose(step + 1, own.head(x)))
        return torch.stack(tokens, dim=1)
