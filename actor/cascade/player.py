"""Playing one line, and giving way if the agent talks over it."""

import numpy as np

from steerableplex.actor.interface import Output
from steerableplex.core.audio.frames import FRAME_S, FRAME_SAMPLES, SAMPLE_RATE, silence
from steerableplex.core.speech import Utterance
from steerableplex.services.tts.clip import Clip

_YIELD_AFTER_FRAMES = round(0.7 / FRAME_S)
"""Longer than the agent's "mm-hm" with the detector's hangover."""
_NEARLY_DONE_SAMPLES = SAMPLE_RATE // 4
_REPORT_EVERY_FRAMES = round(1.0 / FRAME_S)
_FADE = np.linspace(1, 0, FRAME_SAMPLES, dtype=np.float32)


class LinePlayer:
    def __init__(self, clip: Clip, instruction_id: int, yields: bool) -> None:
        self._clip, self._instruction_id, self._yields = clip, instruction_id, yields
        self._start_s = 0.0
        self._frames = self._talked_over_frames = 0
        self.over = False

    def step(self, now_s: float, agent_speaking: bool) -> Output:
        at = self._frames * FRAME_SAMPLES
        if not self._frames:
            self._start_s = now_s
        piece = self._clip.audio[at : at + FRAME_SAMPLES]
        audio = silence()
        audio[: len(piece)] = piece
        played = at + len(piece)
        left = len(self._clip.audio) - played
        self._talked_over_frames = self._talked_over_frames + 1 if agent_speaking else 0
        cut_off = (
            self._yields and self._talked_over_frames >= _YIELD_AFTER_FRAMES and left > _NEARLY_DONE_SAMPLES
        )
        self.over = cut_off or not left
        report = self.over or self._frames % _REPORT_EVERY_FRAMES == 0
        self._frames += 1
        if not report:
            return Output(audio)
        said = Utterance(
            speaker="caller",
            text=self._clip.played(at if cut_off else played),
            start_s=self._start_s,
            end_s=round(self._start_s + played / SAMPLE_RATE, 3),
            final=self.over,
            cut_off=cut_off,
            instruction_id=self._instruction_id,
        )
        return Output(audio * _FADE if cut_off else audio, [said])
