"""The executor that makes a plan's voice calls in this process."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from steerableplex.core.agents import Agent
from steerableplex.core.events import Trial
from steerableplex.core.interpreter import freeze_heap
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Sampling
from steerableplex.evaluation.result import Result
from steerableplex.runner.call_runner import CallRunner
from steerableplex.runner.observer import Observer
from steerableplex.server.dialling import dial_request

_PROGRESS_EVERY_S = 30


@dataclass(frozen=True)
class LocalExecutor:
    scenarios: Sequence[Scenario]
    agent: Agent
    sampling: Sampling
    runner: CallRunner
    places: asyncio.Semaphore
    """Shared by all the runs of one simulator, so that a call waits its turn and is not refused."""

    async def prepare(self, observer: Observer) -> None:
        """Load the voices and rehearse the lines, which takes as much of the machine as a call."""
        registry = self.runner.registry
        async with self.places:
            for scenario in self.scenarios:
                await asyncio.to_thread(registry.check, scenario)
            observer.status("Rehearsing the caller's lines. Later runs reuse them.")
            told_s = time.monotonic()
            for done, scenario in enumerate(self.scenarios):
                if time.monotonic() - told_s > _PROGRESS_EVERY_S:
                    observer.status(f"Rehearsed {done} of {len(self.scenarios)} scenarios.")
                    told_s = time.monotonic()
                # A request dials nothing, and its codec knows the protocol's rate.
                rate = dial_request(self.agent, scenario, 0, self.sampling).codec.rate
                for unclear in await registry.rehearse(scenario, rate, not self.agent.lockstep):
                    observer.warning(str(unclear))
            if not registry.calls:
                freeze_heap()

    async def hold(self, trial: Trial, seed: int) -> Path:
        request = dial_request(self.agent, self.scenarios[trial.position], seed, self.sampling, trial)
        return await self.runner.registry.hold(request)

    async def call(self, trial: Trial, seed: int) -> Result:
        async with self.places:
            return await self.runner.conclude(await self.hold(trial, seed))

    async def conclude(self, folder: Path) -> Result:
        return await self.runner.conclude(folder, fresh=False)
