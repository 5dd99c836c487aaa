"""The model's forward pass: the temporal stack over a paged cache, and the depth stack within a frame."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from steerableplex.actor.duplex.attention import Rows
from steerableplex.actor.duplex.cache import LayerCache
from steerableplex.actor.duplex.columns import CODEBOOKS
from steerableplex.actor.duplex.layers import (
    DepthStep,
    Layer,
    Linear,
    Norm,
    embedding_tables,
    rotation,
    temporal_layers,
)
from steerableplex.actor.duplex.operations import Operations
from steerableplex.actor.duplex.weights import Weights


def _through(
    layers: Sequence[Layer], x: Tensor, attend: Callable[[int, Tensor], Tensor], operations: Operations
) -> Tensor:
    """What `Layer.project` and `Layer.finish` compute, with each residual sum beside the norm that follows.

    `attend` takes a layer's number and its `[rows, 3, heads, head_dim]`.
    """
    update = None
    for index, layer in enumerate(layers):
        x, normed = (x, layer.norm1(x)) if update is None else operations.add_and_norm(x, update, layer.norm1)
        attended = attend(index, layer.qkv(normed).view(len(x), 3, layer.heads, -1))
        x, normed = operations.add_and_norm(x, layer.out(attended.flatten(1)), layer.norm2)
        update = layer.narrow(operations.gate(layer.widen(normed)))
    assert update is not None
    return x + update


class Temporal:
    def __init__(self, weights: Weights, operations: Operations) -> None:
        self._shape, self._operations = weights.shape, operations
        tables = embedding_tables(weights)
        self._table = torch.cat(tables)
        self._table_starts = torch.tensor([0, *map(len, tables[:-1])]).cumsum(0).to(self._table.device)
        self._layers, self._norm = temporal_layers(weights), Norm(weights, "out_norm")

    def embed(self, columns: Tensor) -> Tensor:
        """`[rows, 17]` to `[rows, dim]`."""
        return functional.embedding(columns + self._table_starts, self._table).sum(1)

    def __call__(self, x: Tensor, rows: Rows, cache: Sequence[LayerCache]) -> Tensor:
        """Adds the rows to `cache`."""
        turn = rotation(rows.positions, self._shape.head_dim, self._shape.max_period)

        def attend(layer: int, projected: Tensor) -> Tensor:
            queries = self._operations.store(projected, turn, cache[layer], rows)
            return self._operations.attend(queries, cache[layer], rows)

        return self._norm(_through(self._layers, x, attend, self._operations))


class Depth:
    def __init__(self, weights: Weights, operations: Operations) -> None:
        self._shape, self._operations = weights.shape, operations
        self._text_head = Linear(weights, "text_linear")
        self._steps = [DepthStep(weights, step) for step in range(CODEBOOKS)]

    def __call__(self, hidden: Tensor, choose: Callable[[int, Tensor], Tensor]) -> Tensor:
        """The text and the caller's codes of the next column: `[calls, 9]`.

        `choose` turns the logits of a stream into its tokens, which the later streams then depend on.
        """
        heads = self._shape.depformer_num_heads
        head_dim = self._shape.depformer_dim // heads
        cache = hidden.new_empty(self._shape.depformer_num_layers, len(hidden), 2, heads, CODEBOOKS, head_dim)

        def attend(step: int, layer: int, projected: Tensor) -> Tensor:
            cache[layer, :, :, :, step] = projected[:, 1:]
            keys, values = cache[layer, :, :, :, : step + 1].unbind(1)
            return functional.scaled_dot_product_attention(projected[:, 0, :, None], keys, values)

        tokens = [choose(0, self._text_head(hidden))]
        for step, own in enumerate(self._steps):
            x = _through(own.layers, own.start(hidden, tokens[-1]), partial(attend, step), self._operations)
            tokens.append(choose(step + 1, own.head(x)))
        return torch.stack(tokens, dim=1)
