"""Top-k sampling in which every row has its own settings and brings its own random number."""

import torch
from torch import Tensor

MAX_TOP_K = 2048
USUAL_TOP_K = 256
"""Ranking this many tokens is enough for the paper's sampling, and far cheaper than ranking the most."""


def sample(
    logits: Tensor, temperature: Tensor, top_k: Tensor, uniform: Tensor, ranked: int = MAX_TOP_K
) -> Tensor:
    """`logits` is `[rows, tokens]` and the rest `[rows]`. A temperature of 0 is greedy.

    Only the best `ranked` tokens are looked at, so it must be at least every row's `top_k`.
    """
    best, tokens = logits.float().topk(min(ranked, logits.shape[1]))
    weights = torch.exp((best - best[:, :1]) / temperature.clamp(min=1e-6)[:, None])
    cumulative = weights.cumsum(1)
    last = (torch.where(temperature > 0, top_k, 1).clamp(1, best.shape[1]) - 1)[:, None]
    rank = (cumulative < uniform[:, None] * cumulative.gather(1, last)).sum(1, keepdim=True)
    return tokens.gather(1, torch.minimum(rank, last))[:, 0]
