"""The model's forward pass: the temporal stack over a paged cache, and the depth stack within a frame."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from steerableplex.actor.duplex.attention import Attend, Rows
from steerableplex.actor.duplex.columns import CODEBOOKS
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS
from steerableplex.actor.duplex.shape import linear_names
from steerableplex.actor.duplex.weights import Weights


def rotation(positions: Tensor, head_dim: int, max_period: float) -> Tensor:
    """RoPE's turn of each adjacent pair, as complex numbers: `[*positions.shape, head_dim / 2]`."""
    pairs = torch.arange(head_dim // 2, device=positions.device, dtype=torch.float32)
    angles = positions[..., None] * torch.exp(pairs * (-2 * math.log(max_period) / head_dim))
    return torch.complex(angles.cos(), angles.sin())


def rotate(heads: Tensor, turn: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turn).flatten(-2).to(heads.dtype)


class _Linear:
    def __init__(self, weights: Weights, name: str) -> None:
        self._weight, self._lora = weights.tensors[f"{name}.weight"], weights.loras.get(name)

    def __call__(self, x: Tensor) -> Tensor:
        y = functional.linear(x, self._weight)
        if lora := self._lora:
            # Merged into a bfloat16 matrix, a small update would be rounded away.
            y.addmm_(functional.linear(x, lora.down), lora.up.T, alpha=lora.scaling)
        return y


class _Norm:
    def __init__(self, weights: Weights, name: str) -> None:
        self._alpha = weights.tensors[f"{name}.alpha"].flatten()

    def __call__(self, x: Tensor) -> Tensor:
        return functional.rms_norm(x, [len(self._alpha)], self._alpha, eps=1e-8)


class _Layer:
    def __init__(self, weights: Weights, name: str, step: int | None, heads: int) -> None:
        self._heads = heads
        self._norm1, self._norm2 = _Norm(weights, f"{name}.norm1"), _Norm(weights, f"{name}.norm2")
        self._qkv, self._out, self._widen, self._narrow = (
            _Linear(weights, linear) for linear in linear_names(name, step)
        )

    def project(self, x: Tensor) -> Tensor:
        """Queries, keys and values: `[rows, 3, heads, head_dim]`."""
        return self._qkv(self._norm1(x)).view(len(x), 3, self._heads, -1)

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self._out(attended.flatten(1))
        gate, signal = self._widen(self._norm2(x)).chunk(2, dim=-1)
        return x + self._narrow(functional.silu(gate) * signal)


class Temporal:
    def __init__(self, weights: Weights, attend: Attend) -> None:
        self._shape, self._attend = weights.shape, attend
        names = ["text_emb", *(f"emb.{stream}" for stream in range(2 * CODEBOOKS))]
        tables = [weights.tensors[f"{name}.weight"] for name in names]
        self._table = torch.cat(tables)
        self._table_starts = torch.tensor([0, *map(len, tables[:-1])]).cumsum(0).to(self._table.device)
        self._layers = [
            _Layer(weights, f"transformer.layers.{index}", None, self._shape.num_heads)
            for index in range(self._shape.num_layers)
        ]
        self._norm = _Norm(weights, "out_norm")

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
        self._shape = shape = weights.shape
        steps = range(CODEBOOKS)
        self._text_head = _Linear(weights, "text_linear")
        self._inputs = [_Linear(weights, f"depformer_in.{step}") for step in steps]
        self._heads = [_Linear(weights, f"linears.{step}") for step in steps]
        tables = ["depformer_text_emb", *(f"depformer_emb.{step}" for step in steps[:-1])]
        self._tables = [weights.tensors[f"{name}.weight"] for name in tables]
        self._layers = [
            [
                _Layer(weights, f"depformer.layers.{index}", step, shape.depformer_num_heads)
                for index in range(shape.depformer_num_layers)
            ]
            for step in steps
        ]

    def __call__(self, hidden: Tensor, choose: Callable[[int, Tensor], Tensor]) -> Tensor:
        """The text and the caller's codes of the next column: `[calls, 9]`.

        `choose` turns the logits of a stream into its tokens, which the later streams then depend on.
        """
        heads = self._shape.depformer_num_heads
        head_dim = self._shape.depformer_dim // heads
        cache = hidden.new_empty(self._shape.depformer_num_layers, len(hidden), 2, heads, CODEBOOKS, head_dim)
        tokens = [choose(0, self._text_head(hidden))]
        for step, layers in enumerate(self._layers):
            x = self._inputs[step](hidden) + functional.embedding(tokens[-1], self._tables[step])
            for layer, seen in zip(layers, cache, strict=True):
                projected = layer.project(x)
                seen[:, :, :, step] = projected[:, 1:]
                keys, values = seen[:, :, :, : step + 1].unbind(1)
                query = projected[:, 0, :, None]
                x = layer.finish(x, functional.scaled_dot_product_attention(query, keys, values))
            tokens.append(choose(step + 1, self._heads[step](x)))
        return torch.stack(tokens, dim=1)
