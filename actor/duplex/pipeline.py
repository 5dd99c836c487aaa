"""Audio in, audio out: one step encodes, runs the model and decodes for every call that has a frame."""

import time
from collections import deque
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from steerableplex.actor.duplex.backend import Backend
from steerableplex.actor.duplex.cache import page_bytes
from steerableplex.actor.duplex.call import Call, Reply, Steer, awaited
from steerableplex.actor.duplex.codec import Codec
from steerableplex.actor.duplex.engine import Engine, Launched
from steerableplex.actor.duplex.mimi import Mimi
from steerableplex.actor.duplex.scheduler import Pool, pages_for
from steerableplex.actor.duplex.weights import Weights
from steerableplex.core.audio.frames import Audio
from steerableplex.core.errors import ModelError

GIB = 2**30
ENGINE_BYTES = 3 * GIB // 2
"""GPU memory that the cache leaves for the model's graphs and its embedding table."""
SPARE_BYTES = 5 * GIB // 2
"""What it leaves for speech recognition."""


class Pipeline:
    def __init__(
        self,
        weights: Weights,
        mimi: Mimi,
        backend: Backend,
        max_calls: int,
        spare_bytes: int = SPARE_BYTES,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """On a GPU, the cache takes what memory `max_calls` can use, and leaves `spare_bytes`."""
        weights = weights.to(backend.device, backend.dtype)
        self._backend, self._codec = backend, Codec(mimi, max_calls, backend)
        pages = max_calls * pages_for(weights.shape.context)
        if (free := backend.free_bytes()) is not None:
            each = page_bytes(weights.shape, backend.dtype, backend.cache_bits)
            pages = min(pages, (free - ENGINE_BYTES - spare_bytes) // each)
            if pages < 1:
                raise ModelError(
                    f"{backend.device} has {free / GIB:.1f} GiB free beside the model, too little for a "
                    "cache. Lower max_calls, free the GPU, or use one of 24 GB."
                )
        self.pool = Pool(max_calls, pages, clock)
        self._engine = Engine(weights, backend, self.pool)
        self.window = self._engine.window
        self._inboxes: dict[Call, deque[tuple[Audio, Steer]]] = {}

    @property
    def busy(self) -> bool:
        return any(inbox or call.waiting for call, inbox in self._inboxes.items())

    def join(self, call: Call) -> None:
        self._engine.join(call)
        self._inboxes[call] = deque()

    def leave(self, call: Call) -> None:
        self._engine.leave(call)
        self._inboxes.pop(call, None)

    def hear(self, call: Call, audio: Audio, steer: Steer) -> None:
        self._inboxes[call].append((audio, steer))

    def step(self) -> dict[Call, Reply | ModelError | None]:
        """For each call, in order: None for its prompt, then a reply for each frame, unless it fails."""
        places, failed = self._engine.places, dict[Call, ModelError]()
        heard = {call: inbox.popleft() for call, inbox in self._inboxes.items() if inbox and not call.waiting}
        encoded = None
        if heard:
            where = [(places[call].slot, call.frames) for call in heard]
            encoded = self._codec.encode(where, [audio for audio, _ in heard.values()]).clone()
        for row, (call, (_, steer)) in enumerate(heard.items()):
            try:
                call.hear(awaited(row), steer)
            except ModelError as error:
                failed[call] = error
                self._engine.leave(call)
        launched = self._engine.launch(encoded)
        failed |= launched.ended
        decoded = self._decode(launched)

        # Everything above was only queued, so this is the step's one wait for the device.
        self._backend.wait()
        sounds = iter(decoded.cpu().numpy())
        for call, codes in zip(heard, [] if encoded is None else encoded.tolist(), strict=True):
            if call not in failed:
                call.fill_in(tuple(codes))
        for call in failed:
            self.leave(call)
        replies = {
            call: Reply(next(sounds), spoken.frame.text, spoken.piece) if spoken else None
            for call, spoken in launched.finish().items()
        }
        return {**replies, **failed}

    def _decode(self, launched: Launched) -> Tensor:
        speaking = [call for call in launched.calls if call.frames]
        if not speaking:
            return torch.empty(0)
        semantic = launched.tokens.new_empty(len(speaking), 1)
        self._backend.upload(semantic, np.array([[call.open_semantic] for call in speaking], np.int64))
        codes = torch.cat([semantic, launched.tokens[: len(speaking), 2:]], dim=1)
        return self._codec.decode(
            [(self._engine.places[call].slot, call.frames - 1) for call in speaking], codes
        )
