"""Running the server: it listens at once, loads its models, and drains when it is told to stop."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from steerableplex.core.errors import TooLongError
from steerableplex.core.scenario.model import Scenario
from steerableplex.evaluation.reports.call_view import view_of
from steerableplex.evaluation.reports.reading import read_call
from steerableplex.evaluation.reports.stale_exports import forget
from steerableplex.evaluation.result import Result
from steerableplex.runner.admission import admit
from steerableplex.runner.call_runner import CallRunner
from steerableplex.runner.engine import Engine, on_daemon_thread
from steerableplex.server import telemetry
from steerableplex.server.api.archive import ArchiveHooks
from steerableplex.server.api.guard import Access
from steerableplex.server.api.public import public_api
from steerableplex.server.api.state import ServerHooks, ServerState
from steerableplex.server.api.web import Adopt, serving
from steerableplex.services.llm.probe import probe_if_up

ARCHIVE = ArchiveHooks(lambda folder: view_of(read_call(folder)), forget)

logger = logging.getLogger(__name__)


def hooks_for(
    runner: CallRunner, scenarios: Mapping[str, Scenario], admits: Callable[[Scenario, str], None]
) -> ServerHooks:
    def admit_and_check(scenario: Scenario, protocol: str) -> None:
        admits(scenario, protocol)
        runner.registry.check(scenario)

    async def judge(folder: Path) -> Result:
        result = await runner.conclude(folder)
        telemetry.CALLS.labels(result.outcome).inc()
        fields = {"call_id": result.call_id, "outcome": result.outcome}
        logger.info("%s: %r", result.outcome, result.reason, extra=fields)
        return result

    return ServerHooks(scenarios, admit_and_check, judge)


@dataclass(frozen=True)
class Service:
    listening: socket.socket
    scenarios: Mapping[str, Scenario]
    state: ServerState
    access: Access
    drain_s: float
    shortens: bool = False
    """The operator did not choose the scenarios, so those that the actor cannot hold are cut to fit."""
    on_ready: Callable[[], None] = lambda: None

    async def run(self, engine: Engine) -> None:
        async with self.running(engine):
            self.on_ready()
            await asyncio.Event().wait()

    @contextlib.asynccontextmanager
    async def running(self, engine: Engine) -> AsyncIterator[CallRunner]:
        async with serving(public_api(self.state, self.access, ARCHIVE), self.listening) as adopt:
            self._listens(adopt)
            await probe_if_up(engine.settings.llm, engine.settings.judge)
            runner = await engine.runner()
            scenarios = await on_daemon_thread(partial(self._load, runner))
            engine.observer.status("Rehearsing the caller's lines. Later starts reuse them.")
            for scenario in scenarios.values():
                for unclear in await runner.registry.rehearse(scenario):
                    engine.observer.warning(str(unclear))
            admits = partial(admit, replace(engine.settings, surface="client"))
            hooks = hooks_for(runner, scenarios, admits)
            self.state.open(runner.registry, replace(hooks, get_ready=engine.get_director_ready))
            await engine.start_director()
            try:
                yield runner
            finally:
                logger.info("Draining %d calls.", len(runner.registry.calls))
                await self.state.drain(self.drain_s)

    def _listens(self, adopt: Adopt) -> None:
        """Before the models load."""

    def _checked(self, runner: CallRunner, scenario: Scenario) -> Scenario:
        try:
            runner.registry.check(scenario)
        except TooLongError as error:
            if not self.shortens or error.longest_s < 1:
                raise
            return scenario.model_copy(update={"max_seconds": float(error.longest_s)})
        return scenario

    def _load(self, runner: CallRunner) -> dict[str, Scenario]:
        """A model that loaded during a call would delay that call's frames."""
        runner.scorer.transcriber.second()
        scenarios = {name: self._checked(runner, each) for name, each in self.scenarios.items()}
        for voice in runner.registry.actor.voices:
            runner.registry.actor.check(Scenario(name="voices", goals=[], voice=voice, max_seconds=1))
        return scenarios
