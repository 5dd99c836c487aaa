"""The executor that makes a plan's voice calls in this process."""

import asyncio
import shutil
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
from steerableplex.runner.agent_load import Crowding
from steerableplex.runner.call_runner import CallRunner
from steerableplex.runner.observer import Observer
from steerableplex.runner.pacer import Pacer
from steerableplex.server.dialling import dial_request
from steerableplex.server.registry import CallRequest

_PROGRESS_EVERY_S = 30
_CROWDINGS: dict[Crowding, str] = {
    "refused": "refused a call while it held others",
    "ignored": "did not answer a call while it held others",
    "dropped": "dropped a call when another came",
}


@dataclass(frozen=True)
class LocalExecutor:
    scenarios: Sequence[Scenario]
    agent: Agent
    sampling: Sampling
    runner: CallRunner
    pacer: Pacer
    observer: Observer

    async def prepare(self) -> None:
        """Load the voices and rehearse the lines, which takes as much of the machine as a call."""
        registry, observer = self.runner.registry, self.observer
        async with self.pacer.places:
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
        return await self.runner.registry.hold(self._request(trial, seed))

    async def call(self, trial: Trial, seed: int) -> Result:
        """A call that our other calls crowded out is made again, with fewer beside it."""
        while True:
            async with self.pacer.turn(self.agent) as place:
                request = self._request(trial, seed)
                placed = place(request.call_id, len(request.scenario.goals))
                result = await self.runner.conclude(await self.runner.registry.hold(request))
                if not placed.crowding or result.outcome == "passed" or result.said_forbidden:
                    return result
                await asyncio.to_thread(shutil.rmtree, result.folder)
            self.observer.notice(
                f"The agent {_CROWDINGS[placed.crowding]}. That call is made again, with at most "
                f"{self.pacer.limit_for(self.agent)} at once."
            )

    def _request(self, trial: Trial, seed: int) -> CallRequest:
        return dial_request(self.agent, self.scenarios[trial.position], seed, self.sampling, trial)

    async def conclude(self, folder: Path) -> Result:
        return await self.runner.conclude(folder, fresh=False)
