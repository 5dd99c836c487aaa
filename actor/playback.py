"""An actor that plays a recording from the first frame, whatever it hears."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from steerableplex.actor.interface import ActorSession, Output, UnclearLine
from steerableplex.core.audio.frames import FRAME_SAMPLES, Audio, silence
from steerableplex.core.errors import WordingError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Instruction, Sampling, Utterance
from steerableplex.core.work import Work


class Playback:
    name = "playback"
    voices = ()
    cache_pages_in_use = 0
    failure = None

    def __init__(self, recording: Callable[[str], Audio]) -> None:
        """`recording` gives the audio for a scenario's name."""
        self._recording = recording

    def check(self, scenario: Scenario) -> None:
        pass

    def models(self, scenario: Scenario) -> Mapping[str, str]:
        return {}

    def prompts(self, scenario: Scenario) -> Mapping[str, str]:
        return {}

    async def rehearse(self, scenario: Scenario, real_time: bool = True) -> Sequence[UnclearLine]:
        return ()

    async def join(self, scenario: Scenario, seed: int, sampling: Sampling, work: Work) -> ActorSession:
        return _Playing(await asyncio.to_thread(self._recording, scenario.name))

    def close(self) -> None:
        pass


class _Playing:
    def __init__(self, audio: Audio) -> None:
        self._left = audio

    def step(self, now_s: float, heard: Audio, agent_speaking: bool) -> Output:
        frame, piece, self._left = silence(), self._left[:FRAME_SAMPLES], self._left[FRAME_SAMPLES:]
        frame[: len(piece)] = piece
        return Output(frame)

    def prepare(self, instruction: Instruction, dialogue: Sequence[Utterance]) -> None:
        pass

    def ready(self, instruction: Instruction) -> bool:
        raise WordingError("A recording takes no instructions.")

    def perform(self, instruction: Instruction, barge_in: bool) -> None:
        self.ready(instruction)

    def withdraw(self, instruction: Instruction) -> None:
        pass

    def close(self) -> None:
        pass
