"""`bench gdpo`: the time and memory of one group, on random weights and random context."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from moshi.models.loaders import get_mimi

from steerableplex.actor.duplex.clips import Clips
from steerableplex.actor.duplex.columns import (
    CODEBOOK_SIZE,
    CODEBOOKS,
    PAD,
    Frame,
    prompt_prefix,
    voice_prefix,
)
from steerableplex.actor.duplex.manifest import Manifest
from steerableplex.actor.duplex.shape import Shape
from steerableplex.actor.duplex.weights import random_weights
from steerableplex.bench.engine import shape_of
from steerableplex.core.speech import Utterance
from steerableplex.training.data.dialogue import frame_at
from steerableplex.training.data.examples import Example
from steerableplex.training.engine.processes import Processes
from steerableplex.training.engine.train_state import RunInfo, TrainState
from steerableplex.training.engine.trainable import Adapter
from steerableplex.training.recipe import Gdpo, GdpoStage, LoraRanks
from steerableplex.training.rl.update import Group, learn, new_sampler

PAPER_EXAMPLES = 9417

_VOICE_FRAMES, _ROLE_TOKENS, _INSTRUCTION_TOKENS = 51, 20, 16
_GIB = 2**30


def _example(settings: Gdpo, shape: Shape) -> Example:
    random = np.random.default_rng(0)

    def frames(seconds: float) -> list[Frame]:
        codes = random.integers(CODEBOOK_SIZE, size=(frame_at(seconds), 2, CODEBOOKS)).tolist()
        return [Frame(PAD, tuple(caller), tuple(agent)) for caller, agent in codes]

    def text(tokens: int) -> list[int]:
        return list(random.integers(260, shape.text_card, tokens).tolist())

    manifest = Manifest(format=1)
    voice = voice_prefix(
        random.integers(CODEBOOK_SIZE, size=(_VOICE_FRAMES, CODEBOOKS)).tolist(), shape.text_card
    )
    prefix = prompt_prefix(voice, text(_ROLE_TOKENS), manifest.prompt_gap).followed_by(
        frames(settings.context_seconds)
    )
    target = Utterance(speaker="caller", text="", start_s=0, end_s=0)
    spans = {0: manifest.span(text(_INSTRUCTION_TOKENS))}
    return Example(prefix, frames(settings.window_seconds), spans, "", 0, target, [], [], [])


def measure(size: Literal["full", "tiny"], processes: Processes, window_seconds: float) -> dict[str, object]:
    """The second of two steps, since the first sets up the optimiser and the libraries."""
    backend, stage = processes.backend, GdpoStage(steps=1)
    on_gpu = backend.device.type == "cuda"
    shape = shape_of(size, on_gpu)
    settings = Gdpo(out=Path(), data={Path(): 1}, stages=[stage], groups=1)
    settings = settings.model_copy(update={"window_seconds": window_seconds})
    trainable = Adapter(random_weights(shape, backend.device, backend.dtype), LoraRanks(), 0, backend)
    sampler, example = new_sampler(settings, trainable, processes), _example(settings, shape)
    train_state = TrainState(trainable.parameters, RunInfo(settings={}), processes, 0.0)
    clips = Clips(get_mimi(None, num_codebooks=CODEBOOKS).requires_grad_(False), backend.device)
    seconds = {}

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        started_s = time.perf_counter()
        yield
        if on_gpu:
            torch.cuda.synchronize()
        seconds[f"{name}_seconds"] = time.perf_counter() - started_s

    for _ in range(2):
        with timed("rollout"):
            sampler.adopt(trainable.weights())
            (rollouts,) = sampler.roll([example], [range(settings.group)], settings.sampling)
        with timed("decode"):
            for rollout in rollouts:
                clips.decode([frame.caller for frame in rollout])
        with timed("update"):
            scores = [{"goal": float(index % 2)} for index in range(settings.group)]
            learn(settings, stage, trainable, Group(example, rollouts, scores), settings.beta)
            train_state.advance(stage.learning_rate, settings.max_gradient_norm)
    step_s = sum(seconds.values())
    return {
        "size": size,
        "hardware": torch.cuda.get_device_name() if on_gpu else "CPU",
        **{name: round(value, 2) for name, value in seconds.items()},
        "step_seconds": round(step_s, 2),
        "peak_gpu_gib": round(torch.cuda.max_memory_reserved() / _GIB, 1) if on_gpu else None,
        "adapter_parameters": sum(map(torch.numel, trainable.parameters.values())),
        "hours_for_the_papers_examples": round(step_s * PAPER_EXAMPLES / 3600, 1),
    }
