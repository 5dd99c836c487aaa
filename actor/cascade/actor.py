"""The cascade actor: a wording model and a synthesiser, which need no GPU."""

import asyncio
from collections.abc import Callable, Mapping

from steerableplex.actor.cascade.performance import CascadePerformance
from steerableplex.actor.interface import Performance, Wording
from steerableplex.inference.tts import DEFAULT_VOICE, VOICES, Voice
from steerableplex.scenario import Scenario
from steerableplex.speech import Sampling
from steerableplex.work import Work


class CascadeActor:
    name = "cascade"
    voices = tuple(VOICES)
    cache_pages_in_use = 0
    failure = None

    def __init__(self, load_voice: Callable[[str], Voice], wording: Wording | None) -> None:
        self._load_voice, self._wording = load_voice, wording
        self._voices: dict[str, Voice] = {}

    def check(self, scenario: Scenario) -> None:
        self._voice(scenario)

    def models(self, scenario: Scenario) -> Mapping[str, str]:
        return {"tts": self._voice(scenario).name} | (
            {"wording": self._wording.name} if self._wording else {}
        )

    def prompts(self, scenario: Scenario) -> Mapping[str, str]:
        return {"wording": self._wording.prompt} if self._wording else {}

    async def join(self, scenario: Scenario, seed: int, sampling: Sampling, work: Work) -> Performance:
        voice = await asyncio.to_thread(self._voice, scenario)
        performance = CascadePerformance(scenario, voice, self._wording, work)
        await performance.rehearse()
        return performance

    def close(self) -> None:
        self._voices.clear()

    def _voice(self, scenario: Scenario) -> Voice:
        name = scenario.voice or DEFAULT_VOICE
        if name not in self._voices:
            self._voices[name] = self._load_voice(name)
        return self._voices[name]
