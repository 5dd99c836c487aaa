"""Top-k sampling in which every row has its own settings and brings its own random number."""

import torch
from torch import Tensor

MAX_TOP_K = 2048


def sample(logits: Tensor, temperature: Tensor, top_k: Tensor, uniform: Tensor) -> Tensor:
    """`logits` is `[rows, tokens]` and the rest `[rows]`. A temperature of 0 is greedy."""
    best, tokens = logits.float().topk(min(MAX_TOP_K, logits.shape[1]))
    weights = torch.exp((best - best[:, :1]) / temperature.clamp(min=1e-6)[:, None])
    cumulative = weights.cumsum(1)
    last = (torch.where(temperature > 0, top_k, 1).clamp(1, best.shape[1]) - 1)[:, None]
    rank = (cumulative < uniform[:, None] * cumulative.gather(1, last)).sum(1, keepdim=True)
    return tokens.gather(1, torch.minimum(rank, last))[:, 0]
