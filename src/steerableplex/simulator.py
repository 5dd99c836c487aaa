"""`Simulator` and `AsyncSimulator`: making calls from Python."""

import asyncio
import inspect
import queue
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

from steerableplex.config import Settings
from steerableplex.core.agents import Agent, TextAgent
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import Checks, StrPath, by_name, load_checks, load_tagged
from steerableplex.core.scenario.matrix import expanded
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.scenario.tags import TagFilter, Tags
from steerableplex.core.scenario.variables import Values
from steerableplex.core.side_loop import Job
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import SuiteResult
from steerableplex.runner.engine import Engine
from steerableplex.runner.engine_thread import EngineThread
from steerableplex.runner.observer import Observer
from steerableplex.runner.plan import Plan
from steerableplex.runner.scoring import Channel, Scoring, score
from steerableplex.runner.serving import Service

T = TypeVar("T")
Scenarios = Scenario | StrPath | Iterable[Scenario | StrPath]
"""Scenarios, or files and folders of them."""


class _Base:
    def __init__(
        self, out: StrPath = "runs", settings: Settings | None = None, observer: Observer | None = None
    ) -> None:
        self._new_engine = partial(Engine, Path(out), settings or Settings(), observer or Observer())
        self._thread: EngineThread | None = None
        self._lock = threading.Lock()

    def _start(self, work: Callable[[Engine], Coroutine[Any, Any, T]]) -> Job[T]:
        with self._lock:
            self._thread = self._thread or EngineThread(self._new_engine())
            return self._thread.start(work)

    def _close(self) -> None:
        with self._lock:
            thread, self._thread = self._thread, None
        if thread:
            thread.close()


class Simulator(_Base):
    """Calls an agent, and judges it. Each call leaves a folder in `out`.

    The models load on the first call that needs them, and stay until `close`. Calls run on a thread of
    their own, so it also works in a notebook. It prints nothing: pass an `observer`, or read its log.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop any live calls, and release the models."""
        self._close()

    def call(
        self,
        scenario: Scenario | StrPath,
        agent: Agent | TextAgent,
        *,
        retries: int = 2,
        seed: int | None = None,
        variables: Values | None = None,
    ) -> Result:
        """Make one call. It is made again, up to `retries` times, while it is invalid by chance."""
        return self.submit(_one_call(_plan(scenario, agent, seed, variables, TagFilter(), retries=retries)))[
            0
        ]

    def run(
        self,
        scenarios: Scenarios,
        agent: Agent | TextAgent,
        *,
        repeat: int = 1,
        retries: int = 2,
        min_pass_rate: float = 1.0,
        seed: int | None = None,
        resume: bool = False,
        variables: Values | None = None,
        tags: Tags = (),
        exclude_tags: Tags = (),
    ) -> SuiteResult:
        """Call each scenario `repeat` times. With `resume`, go on with the last such run in `out`.

        `${NAME}` in a file comes from `variables`, or else from the environment. With `tags`, only the
        scenarios that have one of them are called.
        """
        options = {"repeat": repeat, "retries": retries, "min_pass_rate": min_pass_rate, "resume": resume}
        return self.submit(
            _plan(scenarios, agent, seed, variables, TagFilter.of(tags, exclude_tags), **options)
        )

    def score(
        self,
        path: StrPath,
        agent_side: StrPath | None = None,
        *,
        scenario: Scenarios = (),
        agent_channel: Channel | None = None,
        min_pass_rate: float = 1.0,
        variables: Values | None = None,
    ) -> SuiteResult:
        """Judge a recording, a call folder or a folder of them, with the checks of `scenario` if given.

        A recording has the agent on the right, or on `agent_channel`, or in the file `agent_side`.
        """
        return self.submit(_scoring(path, agent_side, scenario, agent_channel, min_pass_rate, variables))

    def submit(self, work: Plan | Scoring) -> SuiteResult:
        """For our own commands, which have more to say than the methods above take."""
        requests: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()

        async def on_this_thread(reply: Callable[[], Any]) -> Any:
            """So that the function can use what belongs to its thread, such as a database connection."""
            answer: Future[Any] = Future()
            requests.put(partial(_fulfil, answer, reply))
            given = await asyncio.wrap_future(answer)
            return await given if inspect.isawaitable(given) else given

        job = self._start(partial(_perform, _relayed(work, on_this_thread)))
        job.done.add_done_callback(lambda done: requests.put(None))
        return self._wait(job, iter(requests.get, None))

    def serve(self, service: Service) -> None:
        """For `steerableplex serve`: take calls through the HTTP API, until interrupted."""
        self._wait(self._start(service.run))

    def _wait(self, job: Job[T], requests: Iterable[Callable[[], None]] = ()) -> T:
        try:
            for request in requests:
                request()
            return job.done.result()
        finally:
            job.stop()
            job.done.exception()


class AsyncSimulator(_Base):
    """`Simulator` with `await`. Calls that are awaited together share the models, and wait their turn."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Stop any live calls, and release the models."""
        await asyncio.to_thread(self._close)

    async def call(
        self,
        scenario: Scenario | StrPath,
        agent: Agent | TextAgent,
        *,
        retries: int = 2,
        seed: int | None = None,
        variables: Values | None = None,
    ) -> Result:
        """As `Simulator.call`."""
        return (
            await self.submit(
                _one_call(_plan(scenario, agent, seed, variables, TagFilter(), retries=retries))
            )
        )[0]

    async def run(
        self,
        scenarios: Scenarios,
        agent: Agent | TextAgent,
        *,
        repeat: int = 1,
        retries: int = 2,
        min_pass_rate: float = 1.0,
        seed: int | None = None,
        resume: bool = False,
        variables: Values | None = None,
        tags: Tags = (),
        exclude_tags: Tags = (),
    ) -> SuiteResult:
        """As `Simulator.run`."""
        options = {"repeat": repeat, "retries": retries, "min_pass_rate": min_pass_rate, "resume": resume}
        return await self.submit(
            _plan(scenarios, agent, seed, variables, TagFilter.of(tags, exclude_tags), **options)
        )

    async def score(
        self,
        path: StrPath,
        agent_side: StrPath | None = None,
        *,
        scenario: Scenarios = (),
        agent_channel: Channel | None = None,
        min_pass_rate: float = 1.0,
        variables: Values | None = None,
    ) -> SuiteResult:
        """As `Simulator.score`."""
        return await self.submit(
            _scoring(path, agent_side, scenario, agent_channel, min_pass_rate, variables)
        )

    async def submit(self, work: Plan | Scoring) -> SuiteResult:
        """As `Simulator.submit`."""
        loop = asyncio.get_running_loop()

        async def answer(reply: Callable[[], Any]) -> Any:
            given = await asyncio.to_thread(reply)  # An async function does no more than make its coroutine.
            return await given if inspect.isawaitable(given) else given

        def on_this_loop(reply: Callable[[], Any]) -> Awaitable[Any]:
            return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(answer(reply), loop))

        return await self._start(partial(_perform, _relayed(work, on_this_loop))).finish()


async def _perform(work: Plan | Scoring, engine: Engine) -> SuiteResult:
    results = await (engine.run(work) if isinstance(work, Plan) else score(work, engine))
    # Read now, since the folder may be a temporary one.
    await asyncio.to_thread(lambda: [result.transcript for result in results])
    return results


def _relayed(work: Plan | Scoring, relay: Callable[[Callable[[], Any]], Awaitable[Any]]) -> Plan | Scoring:
    """A text agent's function must not run on the thread that moves the audio."""
    if isinstance(work, Plan) and isinstance(agent := work.agent, TextAgent):

        def relayed(function: Callable[[str], Any]) -> Callable[[str], Awaitable[Any]]:
            return lambda text: relay(partial(function, text))

        on_start = relayed(agent.on_start) if agent.on_start else None
        return replace(work, agent=TextAgent(relayed(agent.reply), agent.address, on_start))
    return work


def _fulfil(answer: Future[Any], reply: Callable[[], Any]) -> None:
    if answer.set_running_or_notify_cancel():
        try:
            answer.set_result(reply())
        except Exception as error:
            answer.set_exception(error)


def _listed(scenarios: Scenarios) -> list[Scenario | Path]:
    given = [scenarios] if isinstance(scenarios, Scenario | str | PathLike) else scenarios
    return [each if isinstance(each, Scenario) else Path(each) for each in given]


def _plan(
    scenarios: Scenarios,
    agent: Agent | TextAgent,
    seed: int | None,
    variables: Values | None,
    tags: TagFilter,
    **options: Any,
) -> Plan:
    given = _listed(scenarios)
    loaded, tagged = [], []
    for each in given:
        if isinstance(each, Path):
            admitted, own_tags = load_tagged([each], variables, tags)
        else:
            admitted, own_tags = expanded([each] * tags.admits(each.tags)), [each.tags]
        loaded += admitted
        tagged += own_tags
    tags.require_use(tagged)
    if idle := next((scenario for scenario in loaded if not scenario.goals), None):
        raise InputError(f'{idle.name}: "goals" is empty.')
    sources = [str(each.resolve()) for each in given if isinstance(each, Path)]
    plan = Plan(list(by_name(loaded).values()), agent, sources=sources, **options)
    return plan if seed is None else replace(plan, seed=seed)


def _one_call(plan: Plan) -> Plan:
    if len(plan.scenarios) > 1:
        raise InputError(f"call() takes one scenario, and got {len(plan.scenarios)}. Use run().")
    return plan


def _scoring(
    path: StrPath,
    agent_side: StrPath | None,
    scenarios: Scenarios,
    channel: Channel | None,
    rate: float,
    variables: Values | None,
) -> Scoring:
    checks = [
        one
        for each in _listed(scenarios)
        for one in (load_checks([each], variables) if isinstance(each, Path) else [Checks.of(each)])
    ]
    second = Path(agent_side) if agent_side else None
    return Scoring(Path(path), second, checks=checks, agent_channel=channel, min_pass_rate=rate)
