"""What stands behind a simulator: the models, each loaded once when it is first needed, and runs on them."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from steerableplex.actor.interface import Actor
from steerableplex.config import Settings
from steerableplex.core.agents import TEXT_PROTOCOLS, Agent, TextAgent
from steerableplex.core.call_folder import RESULT
from steerableplex.core.errors import SettingError
from steerableplex.core.language import ENGLISH
from steerableplex.core.scenario.keys import SOUND_KEYS
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.side_loop import SideLoop, side_loop
from steerableplex.director.service import Director, get_ready
from steerableplex.evaluation.reports.output_file import require_writable
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.scorer import Scorer
from steerableplex.evaluation.suite import SuiteResult, suite_result
from steerableplex.runner import loading
from steerableplex.runner.admission import admit
from steerableplex.runner.call_runner import CallRunner
from steerableplex.runner.local import LocalExecutor
from steerableplex.runner.observer import Observer
from steerableplex.runner.pacer import Pacer
from steerableplex.runner.plan import Plan
from steerableplex.runner.suite import Executor, Suite, stored_run
from steerableplex.runner.text.executor import TextExecutor, TextRunner
from steerableplex.server.places import Places
from steerableplex.server.registry import CallRegistry
from steerableplex.services.llm.probe import probe
from steerableplex.services.stt.interface import STT
from steerableplex.services.stt.providers import for_live_calls

T = TypeVar("T")


class Engine:
    """All its methods run on one event loop."""

    def __init__(self, out: Path, settings: Settings, observer: Observer) -> None:
        self.out, self.settings, self.observer = out, settings, observer
        self._stack = contextlib.AsyncExitStack()
        self._parts: dict[str, asyncio.Future[Any]] = {}
        self._pacer = Pacer(settings)

    async def close(self) -> None:
        for part in self._parts.values():
            part.cancel()
        await asyncio.gather(*self._parts.values(), return_exceptions=True)
        await self._stack.aclose()

    async def run(self, plan: Plan) -> SuiteResult:
        for scenario in plan.scenarios:
            admit(self.settings, scenario, plan.agent.protocol)
            plan.agent.for_scenario(scenario)
        require_writable("--out", self.out, is_folder=True)
        digest = plan.digest(self.settings.models)
        stored = stored_run(self.out, digest) if plan.resume else []
        for folder, _ in stored:
            if (folder / RESULT).is_file():
                self.observer.resumed(Result.read(folder))
        if plan.agent.is_billed and (notice := _billing_notice(plan, resumes=bool(stored))):
            self.observer.notice(notice)
        async with self._executor(plan) as (executor, concurrency):
            suite = Suite(plan, executor, self.observer.finished, digest)
            await suite.resume(stored)
            for call in suite.tries:
                self.observer.resumed(call)
            await suite.run(concurrency)
        return suite_result(suite.calls, plan.min_pass_rate)

    @contextlib.asynccontextmanager
    async def _executor(self, plan: Plan) -> AsyncIterator[tuple[Executor, int]]:
        """Where the plan's calls are made, and how many at once."""
        if plan.agent.protocol in TEXT_PROTOCOLS:
            if keys := sorted({key for each in plan.scenarios for key in _varied_sound(each)}):
                self.observer.warning(
                    f"A text call has no audio, so varying {', '.join(keys)} changes nothing."
                )
            await self._probe_for(plan)
            self.make_out()
            concurrency = 1 if isinstance(plan.agent, TextAgent) else self.settings.concurrency or 1
            yield TextExecutor(plan.scenarios, plan.agent, await self.text_runner()), concurrency
        elif self.settings.ray:
            from steerableplex.runner.ray.cluster import on_cluster
            from steerableplex.runner.ray.worker import Job

            async with on_cluster(Job(self.settings, plan), self) as pool:
                yield pool, self.settings.concurrency or (1 if plan.agent.is_billed else pool.places)
        else:
            async with self.local(plan) as executor:
                yield executor, self.settings.most_calls_to(executor.agent)

    @contextlib.asynccontextmanager
    async def local(self, plan: Plan) -> AsyncIterator[LocalExecutor]:
        assert isinstance(plan.agent, Agent)
        await self._probe_for(plan)
        by_tts = not (plan.actor or self.settings.caller.duplex.chosen)
        scorer = await self.scorer([scenario.voice for scenario in plan.scenarios if by_tts])
        at_once = min(len(plan.scenarios) * plan.repeat, self.settings.most_calls_to(plan.agent))
        if (
            at_once > 1 and not plan.agent.lockstep
        ):  # Loaded for one call's verdict, it would delay the others.
            await on_daemon_thread(scorer.transcriber.second)
        is_usual = not (plan.actor or plan.director)
        async with contextlib.AsyncExitStack() as stack:
            runner = await (self.runner() if is_usual else self._new_runner(stack, plan.actor))
            sampling = self.settings.caller.sampling
            executor = LocalExecutor(plan.scenarios, plan.agent, sampling, runner, self._pacer, self.observer)
            await executor.prepare()
            await (self.start_director() if is_usual else self._direct(stack, runner, plan.director))
            yield executor

    async def _probe_for(self, plan: Plan) -> None:
        """Before the models load, so that a wrong key is told at once."""
        judges = any(check.needs_judge for each in plan.scenarios for check in each.expect)
        for role, endpoint in {"llm": self.settings.llm, "judge": judges and self.settings.judge}.items():
            if endpoint:
                await self._once(role, partial(probe, endpoint))
        is_ours = plan.agent.protocol in TEXT_PROTOCOLS or not (
            self.settings.director.external or plan.director
        )
        await get_director_ready(self.settings, plan.scenarios if is_ours else [])

    async def get_director_ready(self, scenario: Scenario) -> None:
        await get_director_ready(self.settings, [] if self.settings.director.external else [scenario])

    async def scoring(self) -> SideLoop:
        """The loop on which every scorer and every text call runs."""
        return await self._once("scoring", lambda: self._stack.enter_async_context(side_loop("scoring")))

    async def scorer(self, voices: Iterable[str | None] = ()) -> Scorer:
        async def load() -> Scorer:
            self.observer.status("Loading models. The first run downloads them.")
            scorer = await on_daemon_thread(partial(self._load_scorer, voices))
            scoring = await self.scoring()
            self._stack.push_async_callback(lambda: scoring.start(scorer.close()))
            return scorer

        return await self._once("scorer", load)

    async def text_runner(self) -> TextRunner:
        async def load() -> TextRunner:
            loop = await self.scoring()
            runner = await on_daemon_thread(
                partial(TextRunner.load, self.out, self.settings, self.observer, loop)
            )
            self._stack.push_async_callback(lambda: loop.start(runner.close()))
            return runner

        return await self._once("text", load)

    async def runner(self) -> CallRunner:
        """It can hold a call once `start_director` has returned."""
        return await self._once("runner", lambda: self._new_runner(self._stack, None))

    async def start_director(self) -> None:
        runner = await self.runner()
        await self._once("director", lambda: self._direct(self._stack, runner))

    async def _new_runner(self, stack: contextlib.AsyncExitStack, given: Actor | None) -> CallRunner:
        self.make_out()
        settings, scorer = self.settings, await self.scorer()
        stt = await on_daemon_thread(partial(for_live_calls, scorer.transcriber.first))
        actor = given or await on_daemon_thread(partial(self._load_actor, stt))
        stack.callback(actor.close)
        registry = CallRegistry(actor, stt, self.out, self._places(), settings.secrets)
        registry.watchers += [self._pacer.note, self.observer.event]
        return CallRunner(registry, scorer, await self.scoring())

    async def _direct(
        self,
        stack: contextlib.AsyncExitStack,
        runner: CallRunner,
        given: Callable[[], Director] | None = None,
    ) -> None:
        director = given or partial(loading.new_director, self.settings.llm)
        await stack.enter_async_context(runner.directed(self.settings.director, director, self.observer))

    def _load_scorer(self, voices: Iterable[str | None]) -> Scorer:
        return loading.load_scorer(self.settings, voices)

    def _load_actor(self, stt: STT) -> Actor:
        return loading.load_actor(self.settings, stt=stt)

    def _places(self) -> Places:
        return Places(self.settings.most_calls)

    def make_out(self) -> None:
        try:
            self.out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SettingError("out", f"{self.out}: {error.strerror}.") from error

    async def _once(self, name: str, make: Callable[[], Awaitable[T]]) -> T:
        """A part goes on loading if its first user is cancelled, and one that failed is tried again."""
        part = self._parts.get(name)
        if not part or (part.done() and part.exception()):
            part = self._parts[name] = asyncio.ensure_future(make())
        made: T = await asyncio.shield(part)
        return made


async def get_director_ready(settings: Settings, scenarios: Iterable[Scenario]) -> None:
    """Any director of this process then has what their languages need, so that no call waits for it."""
    if abroad := [each for each in scenarios if each.language != ENGLISH]:
        await get_ready(await on_daemon_thread(partial(loading.new_director, settings.llm)), abroad)


def _varied_sound(scenario: Scenario) -> set[str]:
    return SOUND_KEYS.intersection(scenario.variant.values if scenario.variant else ())


def _billing_notice(plan: Plan, resumes: bool) -> str:
    if plan.billing_notice is not None:
        return plan.billing_notice
    calls = len(plan.scenarios) * plan.repeat
    count = f"{'up to ' * resumes}{calls:,} call{'s' * (calls > 1)}"
    most = f", and at most {calls * (1 + plan.retries):,} with retries" * bool(plan.retries)
    return f"This run makes {count} over {plan.agent.protocol}{most}. Each may cost money."


def on_daemon_thread(job: Callable[[], T]) -> Awaitable[T]:
    """Unlike with `asyncio.to_thread`, stopping does not wait for a download."""
    done: Future[T] = Future()

    def work() -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(job())
            except Exception as error:
                done.set_exception(error)

    threading.Thread(target=work, name="loading", daemon=True).start()
    return asyncio.wrap_future(done)
