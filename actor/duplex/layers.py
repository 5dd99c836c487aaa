"""The parts of the model that serving and training share. Each works on `[rows, width]`."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from steerableplex.actor.duplex.columns import CODEBOOKS
from steerableplex.actor.duplex.shape import linear_names
from steerableplex.actor.duplex.weights import Weights

NORM_EPSILON = 1e-8


def rotation(positions: Tensor, head_dim: int, max_period: float) -> Tensor:
    """RoPE's turn of each adjacent pair, as complex numbers: `[*positions.shape, head_dim / 2]`."""
    pairs = torch.arange(head_dim // 2, device=positions.device, dtype=torch.float32)
    angles = positions[..., None] * torch.exp(pairs * (-2 * math.log(max_period) / head_dim))
    return torch.complex(angles.cos(), angles.sin())


def rotate(heads: Tensor, turn: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turn).flatten(-2).to(heads.dtype)


def gate(widened: Tensor) -> Tensor:
    opening, signal = widened.chunk(2, dim=-1)
    return functional.silu(opening) * signal


class Linear:
    def __init__(self, weights: Weights, name: str) -> None:
        self._weight, self._lora = weights.tensors[f"{name}.weight"], weights.loras.get(name)

    def __call__(self, x: Tensor) -> Tensor:
        y = functional.linear(x, self._weight)
        if lora := self._lora:
            # Merged into a bfloat16 matrix, a small update would be rounded away.
            y.addmm_(functional.linear(x, lora.down), lora.up.T, alpha=lora.scaling)
        return y


class Norm:
    def __init__(self, weights: Weights, name: str) -> None:
        self.alpha = weights.tensors[f"{name}.alpha"].flatten()

    def __call__(self, x: Tensor) -> Tensor:
        return functional.rms_norm(x, [len(self.alpha)], self.alpha, eps=NORM_EPSILON)


class Layer:
    def __init__(self, weights: Weights, name: str, step: int | None, heads: int) -> None:
        self.heads = heads
        self.norm1, self.norm2 = Norm(weights, f"{name}.norm1"), Norm(weights, f"{name}.norm2")
        self.qkv, self.out, self.widen, self.narrow = (
            Linear(weights, linear) for linear in linear_names(name, step)
        )

    def project(self, x: Tensor) -> Tensor:
        """Queries, keys and values: `[rows, 3, heads, head_dim]`."""
        return self.qkv(self.norm1(x)).view(len(x), 3, self.heads, -1)

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self.out(attended.flatten(1))
        return x + self.narrow(gate(self.widen(self.norm2(x))))


def embedding_tables(weights: Weights) -> list[Tensor]:
    """One for each of a column's 17 streams."""
    names = ["text_emb", *(f"emb.{stream}" for stream in range(2 * CODEBOOKS))]
    return [weights.tensors[f"{name}.weight"] for name in names]


def temporal_layers(weights: Weights) -> list[Layer]:
    shape = weights.shape
    return [
        Layer(weights, f"transformer.layers.{index}", None, shape.num_heads)
        for index in range(shape.num_layers)
    ]


class DepthStep:
    """The weights that choose one codebook's code."""

    def __init__(self, weights: Weights, step: int) -> None:
        shape = weights.shape
        self._input = Linear(weights, f"depformer_in.{step}")
        self._table = weights.tensors[
            f"depformer_emb.{step - 1}.weight" if step else "depformer_text_emb.weight"
        ]
        self.layers = [
            Layer(weights, f"depformer.layers.{index}", step, shape.depformer_num_heads)
            for index in range(shape.depformer_num_layers)
        ]
        self.head = Linear(weights, f"linears.{step}")

    def start(self, hidden: Tensor, previous: Tensor) -> Tensor:
        return self._input(hidden) + functional.embedding(previous, self._table)
