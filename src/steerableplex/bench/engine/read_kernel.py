"""A Triton kernel that only reads memory."""

import torch
import triton
import triton.language as tl
from torch import Tensor


@triton.jit  # type: ignore[untyped-decorator]
def _sum_blocks(source, sums, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    block = tl.program_id(0).to(tl.int64)
    tl.store(sums + block, tl.sum(tl.load(source + block * BLOCK + tl.arange(0, BLOCK))))


def read(source: Tensor, block: int) -> Tensor:
    """The sum of each block, so that no load can be left out."""
    sums = torch.empty(len(source) // block, dtype=source.dtype, device=source.device)
    _sum_blocks[(len(sums),)](source, sums, BLOCK=block, num_warps=8)
    return sums
