"""Timing the engine, and `moshi`'s own batched loop, on the same random weights."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from moshi.models import LMGen, LMModel
from moshi.models.loaders import get_mimi
from moshi.utils.compile import no_compile

from steerableplex.actor.duplex.backend import Backend, choose_backend
from steerableplex.actor.duplex.call import Call, Steer
from steerableplex.actor.duplex.columns import (
    CODEBOOK_SIZE,
    CODEBOOKS,
    MODEL_FRAME_S,
    MODEL_FRAME_SAMPLES,
    prompt_prefix,
    voice_prefix,
)
from steerableplex.actor.duplex.manifest import Manifest
from steerableplex.actor.duplex.mimi import Mimi
from steerableplex.actor.duplex.pipeline import RESERVED_BYTES, Pipeline
from steerableplex.actor.duplex.runner import page_bytes
from steerableplex.actor.duplex.scheduler import PAGE_POSITIONS, pages_for
from steerableplex.actor.duplex.shape import Shape
from steerableplex.actor.duplex.weights import Weights, random_weights
from steerableplex.errors import InputError, ModelError
from steerableplex.speech import Sampling

TINY = Shape(
    dim=64,
    num_heads=2,
    num_layers=2,
    text_card=512,
    depformer_dim=32,
    depformer_dim_feedforward=132,
    depformer_num_heads=2,
    depformer_num_layers=2,
)

_VOICE_FRAMES, _GAP_FRAMES, _PERSONA_TOKENS = 51, 6, 77
_INSTRUCTION_TOKENS, _INSTRUCTION_EVERY_FRAMES = 30, 300
_WARM_UP_FRAMES = 3
_MOSHI_FRAMES = 200
"""`moshi` reads its whole window at every step, so its first frames cost as much as its last."""
_GIB = 2**30


@dataclass(frozen=True)
class Timing:
    """A frame is timed from every call's audio going in to every call's audio being back on the host."""

    loop: str
    calls: int
    fits: bool
    frames: int = 0
    instructions: int = 0
    median_ms: float | None = None
    p99_ms: float | None = None
    cache_gib: float | None = None
    """What these calls hold of the attention cache."""
    peak_gpu_gib: float | None = None

    @property
    def real_time(self) -> bool:
        return self.p99_ms is not None and self.p99_ms < MODEL_FRAME_S * 1000


def moshi_model(weights: Weights) -> Any:
    """`moshi`'s model on the same tensors, without any adapter."""
    with torch.device("meta"):
        model = LMModel(**weights.shape.moshi_arguments(), device="meta")
    model.load_state_dict(dict(weights.tensors), assign=True)
    return model.eval().requires_grad_(False)


class Bench:
    """Calls start together, each with its own persona, and get an instruction every 24 s, out of phase."""

    def __init__(self, shape: Shape, backend: Backend, seconds: float) -> None:
        self._backend, self._frames = backend, max(1, round(seconds / MODEL_FRAME_S))
        self._random = np.random.default_rng(0)
        span = _INSTRUCTION_TOKENS + 2
        self._positions = _VOICE_FRAMES + 2 * _GAP_FRAMES + _PERSONA_TOKENS + _WARM_UP_FRAMES + self._frames
        self._positions += span * -(-self._frames // _INSTRUCTION_EVERY_FRAMES)
        if self._positions > shape.context:
            raise InputError(f"Calls of {seconds:g} s outgrow the model's window. Give at most 200 seconds.")
        self._page_gib = page_bytes(shape, backend.dtype) / _GIB
        try:
            self._weights = random_weights(shape, backend.device, backend.dtype)
        except torch.OutOfMemoryError as error:
            raise ModelError(
                f"The model does not fit on {backend.device}. It needs a GPU of 24 GB."
            ) from error
        self._mimi: Mimi = get_mimi(None, num_codebooks=CODEBOOKS).requires_grad_(False)

    def run(self, counts: Sequence[int], baseline: bool) -> Iterator[Timing]:
        """The first count that the GPU's memory refuses is lowered until it fits, and is the last."""
        for loop, measure in [("engine", self._engine), ("moshi", self._moshi)][: 1 + baseline]:
            held = 0
            for count in sorted(set(counts)):
                yield (timing := self._attempt(loop, measure, count))
                if timing.fits:
                    held = count
                    continue
                while (count := min(count - 1, self._most(loop))) > held:
                    if (timing := self._attempt(loop, measure, count)).fits:
                        yield timing
                        break
                break

    def _attempt(self, loop: str, measure: Callable[[int], Timing], count: int) -> Timing:
        self._release()
        try:
            with self._backend.current():
                return measure(count)
        except torch.OutOfMemoryError:
            return Timing(loop, count, fits=False)

    def _release(self) -> None:
        gc.collect()
        if self._backend.device.type == "cuda":
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats(self._backend.device)

    def _most(self, loop: str) -> int:
        """An upper bound on the calls whose cache fits in the GPU."""
        self._release()
        free, _ = torch.cuda.mem_get_info(self._backend.device)
        if loop == "engine":
            return int((free - RESERVED_BYTES) / _GIB / (pages_for(self._positions) * self._page_gib))
        return int(free / _GIB / (self._weights.shape.context / PAGE_POSITIONS * self._page_gib))

    def _engine(self, count: int) -> Timing:
        # A backend's memory pool does not outlive its graphs, so each pipeline gets its own.
        backend = choose_backend(str(self._backend.device))
        try:
            pipeline = Pipeline(self._weights, self._mimi, backend, count)
        except ModelError:
            return Timing("engine", count, fits=False)
        pages = count * pages_for(self._positions)
        if pages > pipeline.pages:
            return Timing("engine", count, fits=False)
        calls = [self._call(seed) for seed in range(count)]
        for call in calls:
            pipeline.join(call)
        while pipeline.busy:
            pipeline.step()
        period = min(self._frames, _INSTRUCTION_EVERY_FRAMES)
        instruction = Steer(Manifest(format=1).span(self._text(_INSTRUCTION_TOKENS)))
        instructions = 0

        def frame(index: int, audio: Any) -> None:
            nonlocal instructions
            for number, call in enumerate(calls):
                due = index >= 0 and index % period == number * period // count
                instructions += due
                pipeline.hear(call, audio[number], instruction if due else Steer())
            while pipeline.busy:
                for result in pipeline.step().values():
                    if isinstance(result, ModelError):
                        raise result

        times_ms = self._time(frame, count, self._frames)
        return self._timing("engine", count, times_ms, instructions, pages)

    def _moshi(self, count: int) -> Timing:
        """As shipped: graphed and compiled on a GPU. It takes no prompt and no instruction."""
        device = self._backend.device
        generator = LMGen(moshi_model(self._weights), support_out_of_sync=True)
        mimi = get_mimi(None, device=device, num_codebooks=CODEBOOKS)

        def frame(index: int, audio: Any) -> None:
            tokens = generator.step(mimi.encode(torch.from_numpy(audio).to(device)[:, None]))
            mimi.decode(tokens[:, 1:].clamp(min=0)).cpu()

        with ExitStack() as stack:
            if device.type == "cpu":
                stack.enter_context(no_compile())
            stack.enter_context(torch.no_grad())
            stack.enter_context(mimi.streaming(count))
            stack.enter_context(generator.streaming(count))
            times_ms = self._time(frame, count, min(self._frames, _MOSHI_FRAMES))
        return self._timing("moshi", count, times_ms, 0, count * pages_for(self._weights.shape.context))

    def _time(self, frame: Callable[[int, Any], None], count: int, frames: int) -> list[float]:
        times_ms = []
        for index in range(-_WARM_UP_FRAMES, frames):
            audio = self._random.standard_normal((count, MODEL_FRAME_SAMPLES), np.float32) / 10
            start = time.perf_counter()
            frame(index, audio)
            times_ms.append((time.perf_counter() - start) * 1000)
        return times_ms[_WARM_UP_FRAMES:]

    def _timing(self, loop: str, count: int, times_ms: list[float], instructions: int, pages: int) -> Timing:
        device = self._backend.device
        peak_gib = round(torch.cuda.max_memory_reserved(device) / _GIB, 2) if device.type == "cuda" else None
        median_ms, p99_ms = np.percentile(times_ms, [50, 99]).round(2).tolist()
        cache_gib = round(pages * self._page_gib, 4)
        return Timing(loop, count, True, len(times_ms), instructions, median_ms, p99_ms, cache_gib, peak_gib)

    def _call(self, seed: int) -> Call:
        clip = self._random.integers(CODEBOOK_SIZE, size=(_VOICE_FRAMES, CODEBOOKS)).tolist()
        voice = voice_prefix(clip, self._weights.shape.text_card)
        prefix = prompt_prefix(voice, self._text(_PERSONA_TOKENS), _GAP_FRAMES)
        return Call(prefix, self._positions, seed, Sampling())

    def _text(self, tokens: int) -> list[int]:
        return list(self._random.integers(260, self._weights.shape.text_card, tokens).tolist())
