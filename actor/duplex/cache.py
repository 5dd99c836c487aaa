"""The paged cache of keys and values, in the model's own type or in 8 bits."""

from typing import NamedTuple

import torch
from torch import Tensor

from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS
from steerableplex.actor.duplex.settings import CacheBits
from steerableplex.actor.duplex.shape import Shape

LEVELS = 127
PEAK_TYPE = torch.float16
LEAST_PEAK, GREATEST_PEAK = 1e-4, 6e4
"""Between these, `PEAK_TYPE` has its full precision."""


class Pages(NamedTuple):
    """The keys, or the values, of one layer."""

    entries: Tensor
    """`[pages, heads, page, head_dim]`"""
    peaks: Tensor | None = None
    """`[pages, heads, page]`, in 8 bits: what an entry of `LEVELS` stands for.

    Each position has its own, so writing one never disturbs another.
    """

    def write(self, pages: Tensor, offsets: Tensor, heads: Tensor) -> None:
        """`heads` is `[rows, heads, head_dim]`."""
        if self.peaks is not None:
            peaks = heads.float().abs().amax(-1).clamp(LEAST_PEAK, GREATEST_PEAK).to(PEAK_TYPE)
            self.peaks[pages, :, offsets] = peaks
            levels = heads.float() * (LEVELS / peaks.float())[..., None]
            heads = (levels + 0.5).floor().clamp(-LEVELS, LEVELS).to(torch.int8)
        self.entries[pages, :, offsets] = heads

    def read(self, pages: Tensor, dtype: torch.dtype) -> Tensor:
        """`[heads, positions of the pages, head_dim]`"""
        entries = self.entries[pages]
        if self.peaks is not None:
            entries = entries * (self.peaks[pages].float() / LEVELS)[..., None]
        return entries.to(dtype).transpose(0, 1).flatten(1, 2)


class LayerCache(NamedTuple):
    keys: Pages
    values: Pages


def new_cache(
    shape: Shape, pages: int, device: torch.device, dtype: torch.dtype, bits: CacheBits
) -> list[LayerCache]:
    """Page 0, which is nobody's, comes on top of `pages`."""
    size = (shape.num_layers, 2, pages + 1, shape.num_heads, PAGE_POSITIONS)
    entries = torch.empty(*size, shape.head_dim, device=device, dtype=torch.int8 if bits == 8 else dtype)
    if bits != 8:
        return [LayerCache(*map(Pages, layer)) for layer in entries]
    peaks = torch.empty(size, device=device, dtype=PEAK_TYPE)
    return [LayerCache(*map(Pages, *layer)) for layer in zip(entries, peaks, strict=True)]


def page_bytes(shape: Shape, dtype: torch.dtype, bits: CacheBits) -> int:
    head = shape.head_dim + PEAK_TYPE.itemsize if bits == 8 else shape.head_dim * dtype.itemsize
    return shape.num_layers * 2 * PAGE_POSITIONS * shape.num_heads * head
