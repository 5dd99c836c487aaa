"""The duplex actor: one full-duplex speech model that holds many calls."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from steerableplex.actor.duplex.call import Call
from steerableplex.actor.duplex.columns import MODEL_FRAME_S, Column, prompt_prefix
from steerableplex.actor.duplex.guide import Guide
from steerableplex.actor.duplex.interface import Cast, Description, RunningEngine
from steerableplex.actor.duplex.manifest import Manifest
from steerableplex.actor.duplex.scheduler import OVERTIME_FRAMES
from steerableplex.actor.duplex.session import DuplexSession
from steerableplex.actor.duplex.splice import Splice
from steerableplex.actor.duplex.steering import Steering
from steerableplex.actor.duplex.text import Tokenizer, instruction_text, role_text
from steerableplex.actor.duplex.transcript import Transcript
from steerableplex.actor.interface import UnclearLine, Wording
from steerableplex.core.errors import InputError, TooLongError, WordingError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Sampling
from steerableplex.core.work import Work

_PERSONAPLEX_GAP = 6
_SPARE_SPAN_POSITIONS = 320
"""For spans beyond one a goal: repeats, answers, and what a person types."""


def _frames(scenario: Scenario) -> int:
    return math.ceil(round(scenario.max_seconds / MODEL_FRAME_S, 6))


@dataclass(frozen=True)
class DuplexActor:
    engine: RunningEngine
    cast: Cast
    model: Description
    wording: Wording | None
    """Used only for a model that needs its speech guided."""
    buffer_ms: int

    @property
    def tokenizer(self) -> Tokenizer:
        return self.model.tokenizer

    @property
    def manifest(self) -> Manifest | None:
        return self.model.manifest

    @property
    def name(self) -> str:
        return "duplex"

    @property
    def voices(self) -> Sequence[str]:
        return self.cast.names

    @property
    def cache_pages_in_use(self) -> int:
        return self.engine.pages_in_use

    @property
    def failure(self) -> str | None:
        return str(self.engine.stopped) if self.engine.stopped else None

    def check(self, scenario: Scenario) -> None:
        if not self.manifest and not self.wording and not all(goal.exact for goal in scenario.goals):
            raise InputError(
                f'{scenario.name}: this duplex model reads no instructions, so every goal needs "say", '
                "or an LLM endpoint must word them."
            )
        self._positions(scenario)

    def room_for(self, scenario: Scenario) -> int:
        """How many such calls it holds, if they start together. Raises `InputError` for none."""
        return self.engine.room_for(self._positions(scenario) - self._spare, self._spare)

    def models(self, scenario: Scenario) -> Mapping[str, str]:
        steering = {"steering": "splice" if self.manifest else "guided speech"}
        wording = {"wording": self.wording.name} if self.wording and not self.manifest else {}
        return {**self.model.sources, "voice": self.cast.name(scenario.voice), **steering, **wording}

    def prompts(self, scenario: Scenario) -> Mapping[str, str]:
        wording = {"wording": self.wording.prompt} if self.wording and not self.manifest else {}
        return {"duplex": role_text(scenario), **wording}

    async def rehearse(self, scenario: Scenario, real_time: bool = True) -> Sequence[UnclearLine]:
        return ()

    async def join(self, scenario: Scenario, seed: int, sampling: Sampling, work: Work) -> DuplexSession:
        call = await asyncio.to_thread(self._call, scenario, seed, sampling, work.real_time)
        try:
            await asyncio.wrap_future(self.engine.join(call))
        except asyncio.CancelledError:
            self.engine.leave(call)
            raise
        steering: Steering = (
            Splice(self._span, self.tokenizer, self._allowance(scenario))
            if not call.guided
            else Guide(scenario, self.tokenizer, self.wording, work)
        )
        return DuplexSession(call, self.engine, steering, Transcript(self.tokenizer), work, self.buffer_ms)

    def close(self) -> None:
        self.engine.close()

    @property
    def _gap(self) -> int:
        return self.manifest.prompt_gap if self.manifest else _PERSONAPLEX_GAP

    @property
    def _spare(self) -> int:
        return _SPARE_SPAN_POSITIONS if self.manifest else 0

    def _call(self, scenario: Scenario, seed: int, sampling: Sampling, real_time: bool) -> Call:
        positions = self._positions(scenario)
        role = self.tokenizer.encode_prompt(role_text(scenario))
        prefix = prompt_prefix(self.cast.prefix(scenario.voice), role, self._gap)
        # With no goals there are no lines to guide, and the model talks freely.
        guided = not self.manifest and bool(scenario.goals)
        frames = _frames(scenario) if real_time else None
        return Call(prefix, positions, seed, sampling, guided, frames, self._spare)

    def _span(self, text: str, say: str | None) -> tuple[Column, ...]:
        if not self.manifest:
            raise WordingError(
                "This model reads no instructions, and in a call without goals it is not guided."
            )
        return self.manifest.span(self.tokenizer.encode(instruction_text(text, say)))

    def _allowance(self, scenario: Scenario) -> int:
        if not self.manifest:
            return 0
        return sum(len(self._span(goal.do, goal.say)) for goal in scenario.goals) + _SPARE_SPAN_POSITIONS

    def _positions(self, scenario: Scenario) -> int:
        """The most that the call can take. Past its window the model forgets its voice, then its persona."""
        role = self.tokenizer.encode_prompt(role_text(scenario))
        prompt = self.cast.positions(scenario.voice) + len(role) + 2 * self._gap
        fixed = prompt + self._allowance(scenario) + OVERTIME_FRAMES
        positions = fixed + _frames(scenario)
        if positions <= self.engine.window:
            return positions
        longest_s = math.floor(round((self.engine.window - fixed) * MODEL_FRAME_S, 6))
        way_out = (
            f"The longest max_seconds that fits is {longest_s}."
            if longest_s >= 1
            else "No max_seconds fits: shorten the persona, the facts or the goals."
        )
        raise TooLongError(
            f"{scenario.name}: a call of {scenario.max_seconds:g} s could take {positions} positions, "
            f"{prompt} of them for the voice and persona, and the duplex model can hold "
            f"{self.engine.window}. {way_out}",
            longest_s,
        )
