"""The reader's network: a sentence encoder, and a head that compares its token vectors."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, get_args

import torch
from torch import Tensor, nn
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from steerableplex.services.classifiers.dialogue_model import (
    Candidate,
    LineKind,
    Part,
    Polarity,
    TurnKind,
)

_HIDDEN = 96
_MASKED = -1e4
_FEATURES = len(Candidate("fact", "").features)


class Logits(NamedTuple):
    kinds: Tensor
    handed_over: Tensor
    parts: Tensor
    line_kinds: Tensor
    fits: Tensor
    polarities: Tensor


class Encoder(nn.Module):
    """The embeddings and the lowest layers are frozen, so that words which training never shows stay put."""

    def __init__(self, bert: Any, frozen_layers: int) -> None:
        super().__init__()
        self.bert = bert.requires_grad_(False)
        self.tuned = list(bert.encoder.layer[frozen_layers:].requires_grad_())
        # In 8 bits, as they are shipped, and run once for each text.
        frozen = bert.encoder.layer[:frozen_layers]
        self._frozen = list(quantize_dynamic(frozen, {nn.Linear: per_channel_dynamic_qconfig}))
        self._below: dict[tuple[int, ...], Tensor] = {}

    def forward(self, ids: Tensor) -> Tensor:
        """[1, tokens] -> [1, tokens, width]"""
        tokens: Tensor = self.bert.encoder(self.bert.embeddings(ids, torch.zeros_like(ids)))[0]
        return tokens

    def many(self, texts: Sequence[Sequence[int]]) -> list[Tensor]:
        keys = [tuple(text) for text in texts]
        if new := [key for key in dict.fromkeys(keys) if key not in self._below]:
            with torch.no_grad():
                embedded = [self.bert.embeddings(torch.tensor([key]))[0] for key in new]
                below = _through(self._frozen, embedded)
            self._below |= {key: tokens.half() for key, tokens in zip(new, below, strict=True)}
        return _through(self.tuned, [self._below[key].float() for key in keys])


def _through(layers: Iterable[Any], texts: Sequence[Tensor]) -> list[Tensor]:
    """Texts are packed side by side into rows, since padding would double the cost."""
    used: list[int] = []
    places = {}
    width = max(map(len, texts))
    for index in sorted(range(len(texts)), key=lambda index: -len(texts[index])):
        size = len(texts[index])
        row = next((row for row, full in enumerate(used) if full + size <= width), len(used))
        used += [0] * (row == len(used))
        places[index] = torch.arange(size) + row * width + used[row]
        used[row] += size
    order, sizes = torch.cat([places[index] for index in range(len(texts))]), [len(text) for text in texts]
    owners = torch.zeros(len(used) * width, dtype=torch.long)
    owners[order] = torch.arange(1, len(texts) + 1).repeat_interleave(torch.tensor(sizes))
    tokens = torch.zeros(len(owners), texts[0].shape[1]).index_copy(0, order, torch.cat(list(texts)))
    owners, tokens = owners.view(-1, width), tokens.view(len(used), width, -1)
    mask = (owners[:, None, :, None] != owners[:, None, None, :]) * _MASKED
    for layer in layers:
        tokens = layer(tokens, mask)
        tokens = tokens[0] if isinstance(tokens, tuple) else tokens
    return list(tokens.flatten(0, 1)[order].split(sizes))


def padded(texts: Sequence[Tensor]) -> Tensor:
    return pad_sequence(list(texts), batch_first=True)


def _mean(tokens: Tensor, real: Tensor) -> Tensor:
    return (tokens * real[..., None]).sum(-2) / real.sum(-1, keepdim=True)


class Head(nn.Module):
    """A fit rests on how alike the two texts' vectors are, so it carries over to words that it never saw."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sizes = [len(get_args(TurnKind)), 1, len(get_args(Part)), len(get_args(LineKind))]
        self.salience = nn.Linear(width, 2)
        self.recency = nn.Parameter(torch.tensor([0.0, 1.5]))
        self.classify = nn.Linear(3 * width, sum(self.sizes))
        self.importance = nn.Linear(width, 1)
        self.compare = nn.Sequential(nn.Linear(2 * width, _HIDDEN), nn.GELU())
        self.weigh = nn.Sequential(nn.Linear(_HIDDEN + 3 + _FEATURES + self.sizes[0], _HIDDEN), nn.GELU())
        self.compete = nn.Sequential(
            nn.Linear(2 * _HIDDEN + 3, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, 1 + len(get_args(Polarity)))
        )

    def forward(self, turns: Tensor, candidates: Tensor, features: Tensor) -> Logits:
        """[turns, tokens, width], [candidates, tokens, width], [turns, candidates, features].

        Padding is all zeros, and so are the features of a candidate that a turn does not have.
        """
        in_turn, in_candidate = ((tokens.abs().sum(-1) > 0).float() for tokens in (turns, candidates))
        from_end = (in_turn.sum(1, keepdim=True) - in_turn.cumsum(1)).clamp(min=0)
        salience = self.salience(turns) - self.recency * from_end.log1p()[..., None]
        focus = (salience + (1 - in_turn[..., None]) * _MASKED).softmax(1).transpose(1, 2) @ turns
        turn, candidate = _mean(turns, in_turn), _mean(candidates, in_candidate)
        classes = self.classify(torch.cat([turn, focus.flatten(1)], 1))
        kinds, handed_over, parts, line_kinds = classes.split(self.sizes, 1)

        alike = torch.einsum("cmd,tnd->tcmn", normalize(candidates, dim=-1), normalize(turns, dim=-1))
        alike = alike + (1 - in_turn[:, None, None]) * _MASKED
        aligned = torch.einsum("tcmn,tnd->tcmd", (10 * alike).softmax(-1), turns)
        share = (self.importance(candidates)[..., 0] + (1 - in_candidate) * _MASKED).softmax(-1)
        nearest = alike.amax(-1)
        overall = normalize(turn, dim=-1) @ normalize(candidate, dim=-1).T
        likeness = torch.stack([(nearest * share).sum(-1), (nearest * in_candidate).amax(-1), overall], -1)
        products = torch.cat(
            [(aligned * (candidates * share[..., None])).sum(2), focus[:, 1:] * candidate[None]], -1
        )
        kind = kinds.detach().softmax(-1)[:, None] + 0 * features[..., :1]
        hidden = self.weigh(torch.cat([self.compare(4 * products), 4 * likeness, features, kind], -1))

        # A turn's facts compete: "the date" asks for return_date only if nothing suits it better.
        is_fact = features[..., :1]
        both = torch.cat([hidden, 4 * likeness], -1)
        behind = (both - (both + (1 - is_fact) * _MASKED).amax(1, keepdim=True)) * is_fact
        scores = self.compete(torch.cat([hidden, behind], -1))
        fits = scores[..., 0] + 8 * (likeness[..., 0] + overall) - 6
        return Logits(kinds, handed_over[:, 0], parts, line_kinds, fits, scores[..., 1:])
