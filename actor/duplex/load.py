"""From settings to a running duplex actor."""

import torch

from steerableplex.actor.duplex.actor import DuplexActor
from steerableplex.actor.duplex.backend import choose_backend
from steerableplex.actor.duplex.checkpoint import read_checkpoint
from steerableplex.actor.duplex.interface import Cast, Description
from steerableplex.actor.duplex.pipeline import Pipeline
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.actor.duplex.thread import EngineThread
from steerableplex.actor.interface import Wording
from steerableplex.core.errors import ModelError


def load_actor(settings: DuplexSettings, wording: Wording | None) -> DuplexActor:
    """With its engine in this process."""
    return DuplexActor(*load_engine(settings), wording, settings.buffer_ms)


def load_engine(settings: DuplexSettings) -> tuple[EngineThread, Cast, Description]:
    backend = choose_backend(settings.device, settings.cache_bits)
    read = read_checkpoint(settings, backend.device)
    try:
        on_gpu = 128 if settings.cache_bits == 8 else 64
        max_calls = settings.max_calls or (4 if backend.device.type == "cpu" else on_gpu)
        pipeline = Pipeline(read.weights, read.mimi, backend, max_calls)
    except torch.OutOfMemoryError as error:
        raise ModelError(
            f"{read.sources['duplex']} does not fit on {backend.device}. Lower max_calls, free the GPU, or "
            "use one of 24 GB."
        ) from error
    except RuntimeError as error:
        raise ModelError(f"The duplex engine cannot start on {backend.device}: {error}") from error
    sources = {**read.sources, "cache": backend.cache_type}
    return EngineThread(pipeline), read.voices, Description(read.tokenizer, read.manifest, sources)
