"""A ragged batch for attention. Run as a module, this prints the kernel's errors on the CPU.

Triton chooses its interpreter when it is imported, so that needs a process of its own.
"""

import json
from dataclasses import replace

import torch
from torch import Tensor

from steerableplex.actor.duplex.attention import TILE_ROWS, Rows, attend_eagerly
from steerableplex.actor.duplex.kernel import attend_with_kernel
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS, pages_for

# First positions and lengths: single rows at the edges of pages, a prompt, and a span across pages.
_CHUNKS = [(0, 1), (63, 1), (64, 1), (200, 1), (0, 19), (120, 35)]


def ragged_batch(dim: int, dtype: torch.dtype, device: str) -> tuple[Tensor, Tensor, Tensor, Rows]:
    """Pages are scattered, and whatever no call has filled is NaN."""
    generator, heads = torch.Generator().manual_seed(dim), 2
    free = (torch.randperm(20, generator=generator) + 1).tolist()
    cache = torch.full((2, 21, heads, PAGE_POSITIONS, dim), torch.nan)
    table = torch.zeros(len(_CHUNKS) + 1, 5, dtype=torch.long)
    layout = []
    for slot, (start, length) in enumerate(_CHUNKS, 1):
        for index in range(pages_for(start + length)):
            table[slot, index] = page = free.pop()
            filled = min(PAGE_POSITIONS, start + length - index * PAGE_POSITIONS)
            cache[:, page, :, :filled] = torch.randn(2, heads, filled, dim, generator=generator)
        layout += [
            (start + i, slot, 0 if i % TILE_ROWS else min(TILE_ROWS, length - i)) for i in range(length)
        ]
    layout += [(0, 0, 0)] * 3
    queries = torch.randn(len(layout), 2, heads, dim, generator=generator).to(device, dtype)[:, 0]
    keys, values = cache.to(device, dtype)
    return queries, keys, values, Rows(*torch.tensor(layout).T.contiguous().to(device), table.to(device))


def kernel_error(dim: int, dtype: torch.dtype, device: str) -> float:
    queries, keys, values, rows = ragged_batch(dim, dtype, device)
    expected = attend_eagerly(queries.float(), keys.float(), values.float(), rows)
    return float((attend_with_kernel(queries, keys, values, rows) - expected).abs().max())


if __name__ == "__main__":
    from tests.duplex.calls import CPU, new_engine, play, random_plan, span
    from tests.duplex.tiny import tiny_weights

    plans = [random_plan(0, 6, persona=40, steers={2: span(18)}), random_plan(1, 4, joins_at=2)]
    eager, with_kernel = (
        [played.frames for played in play(new_engine(tiny_weights(), backend), plans)]
        for backend in (CPU, replace(CPU, attend=attend_with_kernel))
    )
    results = {
        "float32": [kernel_error(dim, torch.float32, "cpu") for dim in (8, 24, 128)],
        "float16": kernel_error(128, torch.float16, "cpu"),
        "same_tokens": eager == with_kernel,
    }
    print(json.dumps(results))
