"""Audio in, audio out: one step encodes, runs the model and decodes for every call that has a frame."""

from collections import deque
from typing import NamedTuple

import torch

from steerableplex.actor.duplex.backend import Backend
from steerableplex.actor.duplex.call import Call, Piece, Steer
from steerableplex.actor.duplex.codec import Codec
from steerableplex.actor.duplex.engine import Engine
from steerableplex.actor.duplex.mimi import Mimi
from steerableplex.actor.duplex.runner import page_bytes
from steerableplex.actor.duplex.scheduler import Pool, pages_for
from steerableplex.actor.duplex.weights import Weights
from steerableplex.audio import Audio
from steerableplex.errors import ModelError

_GIB = 2**30
RESERVED_BYTES = 4 * _GIB
"""GPU memory that the cache leaves for the graphs, the embedding table and speech recognition."""


class Reply(NamedTuple):
    """One 80 ms frame of the caller."""

    audio: Audio
    text: int
    piece: Piece | None


class Pipeline:
    def __init__(self, weights: Weights, mimi: Mimi, backend: Backend, max_calls: int) -> None:
        weights = weights.to(backend.device, backend.dtype)
        self._codec = Codec(mimi, max_calls, backend)
        self.pages = max_calls * pages_for(weights.shape.context)
        if backend.device.type == "cuda":
            torch.cuda.empty_cache()
            free, _ = torch.cuda.mem_get_info(backend.device)
            self.pages = min(self.pages, (free - RESERVED_BYTES) // page_bytes(weights.shape, backend.dtype))
            if self.pages < 1:
                raise ModelError(
                    f"{backend.device} has {free / _GIB:.1f} GiB free beside the model, too little for a "
                    "cache. Lower max_calls, free the GPU, or use one of 24 GB."
                )
        self.pool = Pool(max_calls, self.pages)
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
        results: dict[Call, Reply | ModelError | None] = {}
        places = self._engine.places
        heard = {call: inbox.popleft() for call, inbox in self._inboxes.items() if inbox and not call.waiting}
        if heard:
            where = [(places[call].slot, call.frames) for call in heard]
            encoded = self._codec.encode(where, [audio for audio, _ in heard.values()])
            for (call, (_, steer)), codes in zip(heard.items(), encoded, strict=True):
                try:
                    call.hear(codes, steer)
                except ModelError as error:
                    results[call] = error
                    self.leave(call)

        stepped = self._engine.step()
        results |= dict.fromkeys(stepped)
        if spoken := {call: frame for call, frame in stepped.items() if frame}:
            where = [(places[call].slot, call.frames - 1) for call in spoken]
            decoded = self._codec.decode(where, [frame.caller for frame, _ in spoken.values()])
            for (call, (frame, piece)), audio in zip(spoken.items(), decoded, strict=True):
                results[call] = Reply(audio, frame.text, piece)
        return results
