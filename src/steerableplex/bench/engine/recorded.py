"""The duplex engine without its network, for `bench server`: one recording answers each instruction."""

import time
from collections import deque
from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from steerableplex.actor.duplex.call import Call, Reply, Steer
from steerableplex.actor.duplex.checkpoint import read_checkpoint
from steerableplex.actor.duplex.columns import MODEL_FRAME_SAMPLES, PAD
from steerableplex.actor.duplex.interface import Description
from steerableplex.actor.duplex.pipeline import Pipeline
from steerableplex.actor.duplex.process.host import Loaded
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.actor.duplex.thread import EngineThread
from steerableplex.bench.recorded_models import LINE, recorded_line
from steerableplex.core.audio.frames import Audio, silence
from steerableplex.core.errors import InputError

_STEP_S = 0.04
"""In which the GPU would be at work."""
_QUIET = silence(MODEL_FRAME_SAMPLES), PAD


class _RecordedPipeline:
    pool = None

    def __init__(self, window: int, line: Sequence[tuple[Audio, int]]) -> None:
        self.window, self._line = window, line
        self._inboxes: dict[Call, deque[tuple[Audio, Steer]]] = {}
        self._unsaid: dict[Call, deque[tuple[Audio, int]]] = {}

    @property
    def busy(self) -> bool:
        return any(inbox or call not in self._unsaid for call, inbox in self._inboxes.items())

    def join(self, call: Call) -> None:
        self._inboxes[call] = deque()

    def leave(self, call: Call) -> None:
        self._inboxes.pop(call, None)
        self._unsaid.pop(call, None)

    def hear(self, call: Call, audio: Audio, steer: Steer) -> None:
        self._inboxes[call].append((audio, steer))

    def step(self) -> dict[Call, Reply | None]:
        time.sleep(_STEP_S)
        replies: dict[Call, Reply | None] = {}
        for call, inbox in self._inboxes.items():
            if call not in self._unsaid:
                self._unsaid[call], replies[call] = deque(), None
            elif inbox:
                if inbox.popleft()[1].span:
                    self._unsaid[call] = deque(self._line)
                replies[call] = Reply(*(self._unsaid[call].popleft() if self._unsaid[call] else _QUIET), None)
        return replies


def load(settings: DuplexSettings) -> Loaded:
    read, audio = read_checkpoint(settings, torch.device("cpu")), recorded_line().audio
    if not read.manifest:
        raise InputError(f"{settings.model} reads no instructions. Give a model that does.")
    tokens = read.tokenizer.encode(LINE)
    frames = np.resize(audio, (max(len(tokens), len(audio) // MODEL_FRAME_SAMPLES), MODEL_FRAME_SAMPLES))
    line = list(zip(frames, tokens + [PAD] * len(frames), strict=False))
    pipeline = cast(Pipeline, _RecordedPipeline(read.weights.shape.context, line))
    return EngineThread(pipeline), read.voices, Description(read.tokenizer, read.manifest, read.sources)
