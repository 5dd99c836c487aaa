"""The tensors of a step: the cache, the page table, and the two stages that read and draw columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from steerableplex.actor.duplex.attention import TILE_ROWS, Rows
from steerableplex.actor.duplex.backend import Backend, Stage
from steerableplex.actor.duplex.call import AS_SAMPLED, Call, Draw
from steerableplex.actor.duplex.columns import CODEBOOKS, PAD, STREAMS, WORD_FOLLOWS
from steerableplex.actor.duplex.model import Depth, Temporal
from steerableplex.actor.duplex.sampling import sample
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS, Place, Pool, pages_for
from steerableplex.actor.duplex.shape import Shape
from steerableplex.actor.duplex.weights import Weights


class Chunk(NamedTuple):
    """The next `length` columns of a call."""

    call: Call
    slot: int
    length: int


def page_bytes(shape: Shape, dtype: torch.dtype) -> int:
    return shape.num_layers * 2 * PAGE_POSITIONS * shape.dim * dtype.itemsize


class Runner:
    def __init__(self, weights: Weights, backend: Backend, pool: Pool, rows: int) -> None:
        shape, device, dtype = weights.shape, backend.device, backend.dtype
        self._temporal, self._depth = Temporal(weights, backend.attend), Depth(weights)
        cache_size = (shape.num_layers, 2, pool.pages + 1, shape.num_heads, PAGE_POSITIONS, shape.head_dim)
        self._cache = torch.empty(cache_size, device=device, dtype=dtype)
        self._page_table = torch.zeros(
            pool.slots + 1, pages_for(shape.context), device=device, dtype=torch.long
        )
        self._embeddings = torch.zeros(rows, shape.dim, device=device, dtype=dtype)
        self._hidden = torch.zeros(rows, shape.dim, device=device, dtype=dtype)
        self._read_stage = Stage(self._read, [(STREAMS + 3, torch.long)], rows, backend)
        self._draw_stage = Stage(
            self._draw, [(5, torch.long), (3 + CODEBOOKS, torch.float32)], pool.slots, backend
        )

    def assign(self, place: Place) -> None:
        self._page_table[place.slot, : len(place.pages)].copy_(torch.tensor(place.pages))

    def read(self, chunks: Sequence[Chunk]) -> None:
        """Run the temporal stack on the chunks, whose rows are numbered in this order."""
        rows: list[tuple[int, ...]] = []
        for call, slot, count in chunks:
            start = call.cached
            if call.prefix.embeddings is not None and start < len(call.prefix.embeddings):
                given = torch.from_numpy(call.prefix.embeddings[start : start + count])
                self._embeddings[len(rows) : len(rows) + len(given)].copy_(given)
            for index in range(count):
                tile = 0 if index % TILE_ROWS else min(TILE_ROWS, count - index)
                rows.append((*call.columns[start + index], start + index, slot, tile))
        self._read_stage(np.array(rows, np.int64))

    def draw(self, draws: Sequence[tuple[int, Draw]]) -> list[list[int]]:
        """The nine tokens that follow each of these rows of the last `read`."""
        integers, floats = [], []
        for row, (sampling, uniforms, on_word, on_pause) in draws:
            integers.append((row, sampling.text_top_k, sampling.audio_top_k, on_word, on_pause))
            floats.append((sampling.text_temperature, sampling.audio_temperature, *uniforms))
        return self._draw_stage(np.array(integers, np.int64), np.array(floats, np.float32)).tolist()

    def _read(self, rows: Tensor) -> Tensor:
        columns = rows[:, :STREAMS]
        positions, slots, tiles = rows[:, STREAMS:].T.contiguous()
        embedded = self._temporal.embed(columns.clamp(min=0))
        x = torch.where(columns[:, :1] < 0, self._embeddings[: len(rows)], embedded)
        hidden = self._temporal(x, Rows(positions, slots, tiles, self._page_table), self._cache)
        return self._hidden[: len(rows)].copy_(hidden)

    def _draw(self, integers: Tensor, floats: Tensor) -> Tensor:
        rows, text_top_k, audio_top_k, on_word, on_pause = integers.T
        text_temperature, audio_temperature, *uniforms = floats.T

        def choose(stream: int, logits: Tensor) -> Tensor:
            if stream:
                return sample(logits, audio_temperature, audio_top_k, uniforms[stream])
            text = sample(logits, text_temperature, text_top_k, uniforms[0])
            forced = torch.where((text == PAD) | (text == WORD_FOLLOWS), on_pause, on_word)
            return torch.where(forced == AS_SAMPLED, text, forced)

        return self._depth(self._hidden[rows], choose)
