"""The Triton forms of `add_and_norm` and `gate`."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from steerableplex.actor.duplex.layers import NORM_EPSILON, Norm

GATE_BLOCK = 1024


@triton.jit  # type: ignore[untyped-decorator]
def summed_norm(  # type: ignore[no-untyped-def]  # Triton reads annotations as its own types.
    x, update, alpha, summed, normed, epsilon, WIDTH: tl.constexpr, BLOCK: tl.constexpr
):
    """One program takes one row."""
    column = tl.arange(0, BLOCK)
    inside = column < WIDTH
    at = tl.program_id(0) * WIDTH + column
    total = tl.load(x + at, mask=inside, other=0.0).to(tl.float32)
    total += tl.load(update + at, mask=inside, other=0.0).to(tl.float32)
    rounded = total.to(summed.dtype.element_ty)
    tl.store(summed + at, rounded, mask=inside)
    total = rounded.to(tl.float32)
    gain = tl.load(alpha + column, mask=inside, other=0.0).to(tl.float32)
    result = total * tl.rsqrt(tl.sum(total * total, 0) / WIDTH + epsilon) * gain
    tl.store(normed + at, result.to(normed.dtype.element_ty), mask=inside)


@triton.jit  # type: ignore[untyped-decorator]
def silu_gate(widened, result, WIDTH: tl.constexpr, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    """One program takes one block of one row."""
    row = tl.program_id(0)
    column = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    inside = column < WIDTH
    at = widened + row * 2 * WIDTH + column
    opening = tl.load(at, mask=inside, other=0.0).to(tl.float32)
    signal = tl.load(at + WIDTH, mask=inside, other=0.0).to(tl.float32)
    gated = opening * tl.sigmoid(opening) * signal
    tl.store(result + row * WIDTH + column, gated.to(result.dtype.element_ty), mask=inside)


def add_and_norm(x: Tensor, update: Tensor, norm: Norm) -> tuple[Tensor, Tensor]:
    x, update = x.contiguous(), update.contiguous()
    (rows, width), summed, normed = x.shape, torch.empty_like(x), torch.empty_like(x)
    summed_norm[rows,](
        x, update, norm.alpha, summed, normed, NORM_EPSILON, WIDTH=width, BLOCK=triton.next_power_of_2(width)
    )
    return summed, normed


def gate(widened: Tensor) -> Tensor:
    rows, width = len(widened), widened.shape[1] // 2
    result = widened.new_empty(rows, width)
    grid = rows, triton.cdiv(width, GATE_BLOCK)
    silu_gate[grid](widened.contiguous(), result, WIDTH=width, BLOCK=GATE_BLOCK)
    return result
