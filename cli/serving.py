"""Running the server: it listens at once, loads its models, and drains when it is told to stop."""

import asyncio
import contextlib
import logging
import socket
import threading
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from steerableplex.cli.rig import Rig, Setup, load_rig, new_policy, running
from steerableplex.evaluation.report import view_of
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import Scored
from steerableplex.scenario import Scenario
from steerableplex.server import telemetry
from steerableplex.server.front import Desk, Front
from steerableplex.server.guard import Access
from steerableplex.server.public_api import public_api
from steerableplex.server.web import serving

logger = logging.getLogger(__name__)


def desk_for(rig: Rig, scenarios: Mapping[str, Scenario], admit: Callable[[Scenario, str], None]) -> Desk:
    def admit_and_check(scenario: Scenario, protocol: str) -> None:
        admit(scenario, protocol)
        rig.switchboard.check(scenario)

    async def judge(folder: Path) -> Result:
        result = await rig.conclude(folder)
        telemetry.CALLS.labels(result.outcome).inc()
        fields = {"call_id": result.call_id, "outcome": result.outcome}
        logger.info("%s: %r", result.outcome, result.reason, extra=fields)
        return result

    return Desk(
        scenarios, admit_and_check, judge, lambda folder: view_of(Scored(folder, Result.read(folder)))
    )


@dataclass(frozen=True)
class Service:
    setup: Setup
    scenarios: Mapping[str, Scenario]
    front: Front
    access: Access
    max_calls: int
    drain_s: float

    @contextlib.asynccontextmanager
    async def running(self, listening: socket.socket) -> AsyncIterator[Rig]:
        async with serving(public_api(self.front, self.access), listening):
            logger.info("Loading models. The first start downloads them.")
            rig = await self._load()
            self.front.open(rig.switchboard, desk_for(rig, self.scenarios, self.setup.admit))
            async with running(rig, self.setup.directing, partial(new_policy, self.setup.llm), logger.info):
                try:
                    yield rig
                finally:
                    logger.info("Draining %d calls.", len(rig.switchboard.calls))
                    await self.front.drain(self.drain_s)

    async def _load(self) -> Rig:
        loaded: Future[Rig] = Future()

        def load() -> None:
            loaded.set_running_or_notify_cancel()
            try:
                rig = load_rig(self.setup, self.front.out, self.max_calls, people_steer=True)
                # A model that loaded during a call would delay that call's frames.
                rig.scorer.ears.second()
                first, actor = next(iter(self.scenarios.values())), rig.switchboard.actor
                for scenario in (
                    *self.scenarios.values(),
                    *(first.model_copy(update={"voice": v}) for v in actor.voices),
                ):
                    rig.switchboard.check(scenario)
                loaded.set_result(rig)
            except Exception as error:
                loaded.set_exception(error)

        # A daemon, so that stopping the server does not wait for a download.
        threading.Thread(target=load, name="loading", daemon=True).start()
        return await asyncio.wrap_future(loaded)
