"""The cascade actor: TTS, and an LLM for free-text instructions. It needs no GPU."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from functools import cached_property

from steerableplex.actor.cascade.script import Script
from steerableplex.actor.cascade.session import CascadeSession
from steerableplex.actor.cascade.sound_check import SoundCheck
from steerableplex.actor.cascade.takes import Takes
from steerableplex.actor.interface import ActorSession, UnclearLine, Wording
from steerableplex.core.scenario.model import Delivery, Scenario
from steerableplex.core.speech import Sampling
from steerableplex.core.work import Work
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.interface import TTS, speaking
from steerableplex.services.tts.providers import Voices

JOIN_REHEARSAL_S = 3.0
"""The longest that a call waits for lines that were not rehearsed ahead. An agent may be on the line."""

_REPORTED_LINES = 10_000

logger = logging.getLogger(__name__)


class CascadeActor:
    name = "cascade"
    cache_pages_in_use = 0
    failure = None

    def __init__(
        self,
        load_voice: Callable[[str], TTS],
        wording: Wording | None,
        sound_check: SoundCheck | None = None,
        catalogue: Voices | None = None,
        recorded: Mapping[str, Clip] | None = None,
    ) -> None:
        """Without a sound check, nothing is listened to and nothing is kept on disk.

        The `catalogue` names the voice for a scenario. By default it is that of the embedded models.
        A line in `recorded` is played as it is.
        """
        self._load_voice, self._wording, self._catalogue = load_voice, wording, catalogue
        self._recorded = recorded or {}
        self._loaded: dict[str, TTS] = {}
        self._voices: dict[tuple[str, str, Delivery | None], TTS] = {}
        self._takes = Takes(sound_check)
        self._reported: deque[tuple[str, str]] = deque(maxlen=_REPORTED_LINES)

    @cached_property
    def voices(self) -> Sequence[str]:
        """The first use may download them."""
        return self._catalogue.offered() if self._catalogue else Voices("piper").names

    def check(self, scenario: Scenario) -> None:
        self._voice(scenario)

    def models(self, scenario: Scenario) -> Mapping[str, str]:
        tts = "replay, or " * bool(self._recorded) + self._voice(scenario).name
        return {"tts": tts} | ({"wording": self._wording.name} if self._wording else {})

    def prompts(self, scenario: Scenario) -> Mapping[str, str]:
        return {"wording": self._wording.prompt} if self._wording else {}

    async def rehearse(self, scenario: Scenario, real_time: bool = True) -> Sequence[UnclearLine]:
        return [line async for line in self._newly_unclear(await self._script(scenario), real_time)]

    async def join(self, scenario: Scenario, seed: int, sampling: Sampling, work: Work) -> ActorSession:
        script = await self._script(scenario)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(JOIN_REHEARSAL_S):
                async for line in self._newly_unclear(script, work.real_time):
                    logger.warning("%r", str(line))
        return CascadeSession(scenario, script, self._wording, work)

    def close(self) -> None:
        self._takes.close()
        self._loaded.clear()
        self._voices.clear()

    async def _script(self, scenario: Scenario) -> Script:
        return Script(scenario, await asyncio.to_thread(self._voice, scenario), self._takes, self._recorded)

    async def _newly_unclear(self, script: Script, real_time: bool) -> AsyncIterator[UnclearLine]:
        async for line in script.rehearse(real_time):
            if (line.text, line.heard) not in self._reported:
                self._reported.append((line.text, line.heard))
                yield line

    def _voice(self, scenario: Scenario) -> TTS:
        name = (self._catalogue or Voices("piper")).choose(scenario.voice, scenario.language)
        if name not in self._loaded:
            self._loaded[name] = self._load_voice(name)
        if (key := (name, scenario.language, scenario.delivery)) not in self._voices:
            self._voices[key] = speaking(self._loaded[name], scenario.language, scenario.delivery)
        return self._voices[key]
