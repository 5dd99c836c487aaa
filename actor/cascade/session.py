"""One call on the cascade actor."""

import asyncio
from collections.abc import Sequence

from steerableplex.actor.cascade.player import LinePlayer
from steerableplex.actor.cascade.script import Script
from steerableplex.actor.interface import Output, Wording
from steerableplex.core.audio.frames import Audio, silence
from steerableplex.core.errors import WordingError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Instruction, Utterance
from steerableplex.core.turns import caller_lines
from steerableplex.core.work import Work
from steerableplex.services.tts.clip import Clip


class CascadeSession:
    def __init__(self, scenario: Scenario, script: Script, wording: Wording | None, work: Work) -> None:
        self._scenario, self._script, self._wording, self._work = scenario, script, wording, work
        self._clips: dict[int, asyncio.Future[Clip]] = {}
        self._player: LinePlayer | None = None

    def step(self, now_s: float, heard: Audio, agent_speaking: bool) -> Output:
        if not self._player:
            return Output(silence())
        output = self._player.step(now_s, agent_speaking)
        if self._player.over:
            self._player = None
        return output

    def prepare(self, instruction: Instruction, dialogue: Sequence[Utterance]) -> None:
        self._clips[instruction.id] = self._work.start(self._render(instruction, dialogue))

    def ready(self, instruction: Instruction) -> bool:
        clip = self._clips[instruction.id]
        return clip.done() and bool(clip.result())

    def perform(self, instruction: Instruction, barge_in: bool) -> None:
        self._player = LinePlayer(self._clips.pop(instruction.id).result(), instruction.id, not barge_in)

    def withdraw(self, instruction: Instruction) -> None:
        if clip := self._clips.pop(instruction.id, None):
            clip.cancel()

    def close(self) -> None:
        self._clips.clear()

    async def _render(self, instruction: Instruction, dialogue: Sequence[Utterance]) -> Clip:
        line = instruction.say
        if not line:
            if not self._wording:
                raise WordingError('There is no LLM to word it. Give the exact words in "say".')
            from_person = instruction.purpose == "person"
            line = await self._wording.word(instruction.text, self._scenario, dialogue, from_person)
        # The same audio would be misheard in the same way.
        said = [each.text for each in caller_lines(dialogue) if not each.cut_off]
        at_once = instruction.trigger.when != "turn_end" or instruction.purpose == "provocation"
        return await self._script.speak(line, self._work.real_time, said[-2:] == [line, line], at_once)
