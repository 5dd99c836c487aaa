"""What one group of rollouts adds to the gradient. It needs no STT, VAD or judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch

from steerableplex.training.data.dialogue import frame_at
from steerableplex.training.data.examples import MOST_SPAN_POSITIONS, Example
from steerableplex.training.engine.processes import Processes
from steerableplex.training.engine.trainable import Adapter
from steerableplex.training.recipe import Gdpo, GdpoStage
from steerableplex.training.rl.advantages import advantages
from steerableplex.training.rl.packing import pack
from steerableplex.training.rl.policy import group_loss, log_probabilities
from steerableplex.training.rl.rollouts import Rollout, RolloutSampler

GROUPS_AT_ONCE = 4
"""At full size, the cache of each takes 3.5 GiB."""


@dataclass(frozen=True)
class Group:
    example: Example
    rollouts: Sequence[Rollout]
    scores: Sequence[Mapping[str, float | None]]


def new_sampler(settings: Gdpo, trainable: Adapter, processes: Processes) -> RolloutSampler:
    groups = min(GROUPS_AT_ONCE, -(-settings.groups // processes.size))
    window = frame_at(settings.window_seconds) + MOST_SPAN_POSITIONS
    return RolloutSampler(trainable.weights(), processes.backend, settings.group, groups, window)


def learn(settings: Gdpo, stage: GdpoStage, trainable: Adapter, group: Group, beta: float) -> float:
    """Add one group's share of the gradient, and give its KL."""
    weights, example = trainable.weights(), group.example
    packed = pack(example.prefix, group.rollouts, example.spans, weights.tensors["out_norm.alpha"].device)
    with torch.no_grad():
        reference = log_probabilities(trainable.start, packed, settings.sampling)
    policy = log_probabilities(weights, packed, settings.sampling)
    ranked = advantages(group.scores, stage.rewards.model_dump())
    loss, kl = group_loss(policy, reference, packed, ranked, beta, stage.policy_loss == "text")
    (loss / settings.groups).backward()
    return kl
