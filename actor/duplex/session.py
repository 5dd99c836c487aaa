"""One call on the duplex actor: 20 ms frames to and from an engine that works in 80 ms frames."""

import asyncio
from collections import deque
from collections.abc import Sequence

import numpy as np

from steerableplex.actor.duplex.call import Call, Reply
from steerableplex.actor.duplex.columns import MODEL_FRAME_SAMPLES, Column
from steerableplex.actor.duplex.interface import RunningEngine
from steerableplex.actor.duplex.steering import Note, Steering
from steerableplex.actor.duplex.transcript import Transcript, is_audible
from steerableplex.actor.interface import Output
from steerableplex.core.audio.frames import FRAME_MS, FRAME_SAMPLES, Audio, silence
from steerableplex.core.speech import Instruction, Utterance
from steerableplex.core.work import Work

_PARTS = MODEL_FRAME_SAMPLES // FRAME_SAMPLES


class DuplexSession:
    def __init__(
        self,
        call: Call,
        engine: RunningEngine,
        steering: Steering,
        transcript: Transcript,
        work: Work,
        buffer_ms: int,
    ) -> None:
        self._call, self._engine, self._work = call, engine, work
        self._steering, self._transcript = steering, transcript
        self._heard: list[Audio] = []
        self._replies: deque[tuple[asyncio.Future[Reply], bool]] = deque()
        # The first reply is due one buffer after the first model frame has been heard.
        lead_in = _PARTS - 1 + -(-buffer_ms // FRAME_MS)
        self._playing: deque[tuple[Audio, Note | None]] = deque((silence(), None) for _ in range(lead_in))
        self._behind = 0
        """Frames of filler whose time has not been made up."""

    @property
    def columns(self) -> Sequence[Column]:
        """What the model has been given for this call: its prompt, its frames and its spans."""
        return tuple(self._call.columns)

    def step(self, now_s: float, heard: Audio, agent_speaking: bool) -> Output:
        self._collect()
        self._heard.append(heard)
        if len(self._heard) == _PARTS:
            reply = self._engine.hear(
                self._call, np.concatenate(self._heard), self._steering.steer(agent_speaking)
            )
            self._replies.append((self._work.start(asyncio.wrap_future(reply)), agent_speaking))
            self._heard = []

        if not self._playing:
            self._behind += 1
            return Output(silence(), late=True)
        self._catch_up()
        audio, note = self._playing.popleft()
        return Output(audio, self._transcript.play(now_s, audio, note))

    def prepare(self, instruction: Instruction, dialogue: Sequence[Utterance]) -> None:
        self._transcript.expect(instruction.say or "")
        self._steering.prepare(instruction, dialogue)

    def ready(self, instruction: Instruction) -> bool:
        return self._steering.ready(instruction)

    def perform(self, instruction: Instruction, barge_in: bool) -> None:
        self._steering.perform(instruction, barge_in)

    def withdraw(self, instruction: Instruction) -> None:
        self._steering.withdraw(instruction)

    def close(self) -> None:
        self._engine.leave(self._call)

    def _collect(self) -> None:
        while self._replies and self._replies[0][0].done():
            audio, text, piece = self._replies[0][0].result()
            _, agent_speaking = self._replies.popleft()
            note = self._steering.observe(text, piece, agent_speaking)
            for index, part in enumerate(audio.reshape(_PARTS, FRAME_SAMPLES)):
                self._playing.append((part, None if index else note))

    def _catch_up(self) -> None:
        """Skip silence between utterances, or one stall would delay the caller for the rest of the call."""
        while self._behind and len(self._playing) > 1 and not self._transcript.speaking:
            audio, note = self._playing[0]
            if is_audible(audio) or (note and note.token is not None):
                return
            self._playing.popleft()
            self._behind -= 1
