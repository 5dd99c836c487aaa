"""Makes a suite's calls: side by side, again when invalid by chance, and on from where a run stopped."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from steerableplex.core.call_folder import EVENTS, RESULT, read_log, read_start
from steerableplex.core.errors import BusyError, InputError
from steerableplex.core.events import Started, Trial
from steerableplex.core.private import has_secrets
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import last_tries, try_number
from steerableplex.runner.plan import Plan

_BUSY_RETRY_S = 1.0
_ANOTHER_SEED = 1_000_003


class Executor(Protocol):
    """Where a plan's calls are made."""

    async def call(self, trial: Trial, seed: int) -> Result:
        """Hold one call and judge it. Raises `BusyError`, and leaves no folder, if there is no room."""

    async def conclude(self, folder: Path) -> Result:
        """Judge a call that an earlier run left without a result."""


class Suite:
    def __init__(
        self, plan: Plan, executor: Executor, finished: Callable[[Result, bool], None], digest: str = ""
    ) -> None:
        """`finished` gets each try, and whether it is the last of its call."""
        self._plan, self._executor, self._finished, self._digest = plan, executor, finished, digest
        self._id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        self._tries: dict[tuple[int, int], list[Result]] = {}
        self._void: set[Path] = set()
        """The earlier run's tries that settle nothing, and use no retry."""
        self._live = 0

    @property
    def tries(self) -> list[Result]:
        return [call for tries in self._tries.values() for call in tries]

    @property
    def calls(self) -> list[Result]:
        return last_tries(self.tries)

    async def resume(self, stored: Sequence[tuple[Path, Started]]) -> None:
        """Take over the calls of an earlier run. The call folders are its only record."""
        for folder, start in stored:
            assert start.trial
            self._id = start.trial.suite
            has_result = (folder / RESULT).is_file()
            call = Result.read(folder) if has_result else await self._executor.conclude(folder)
            end = read_log(folder).end
            # Cutting a call off may break a limit on timing, but cannot put words in the agent's mouth.
            cut_off = not end or end.cancelled
            if call.outcome == "error" or (cut_off and not call.said_forbidden):
                self._void.add(folder)
            self._tries.setdefault((start.trial.position, start.trial.repeat), []).append(call)

    async def run(self, concurrency: int = 1) -> None:
        plan = self._plan
        # Each scenario is called once before any is called twice, so that a stopped run is still broad.
        waiting = iter(
            [(position, repeat) for repeat in range(plan.repeat) for position in range(len(plan.scenarios))]
        )

        async def take_calls() -> None:
            for position, repeat in waiting:
                await self._settle(position, repeat)

        try:
            async with asyncio.TaskGroup() as callers:
                for _ in range(concurrency):
                    callers.create_task(take_calls())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _settle(self, position: int, repeat: int) -> None:
        tries = self._tries.setdefault((position, repeat), [])
        while not self._is_settled(tries):
            attempt = try_number(tries[-1].trial) + 1 if tries else 0
            tries.append(await self._call(position, repeat, attempt))
            if not self._is_settled(tries):
                self._finished(tries[-1], False)
        self._finished(tries[-1], True)

    def _is_settled(self, tries: Sequence[Result]) -> bool:
        if not tries or tries[-1].folder in self._void:
            return False
        last, used = tries[-1], sum(call.folder not in self._void for call in tries)
        return last.outcome != "invalid" or last.will_recur or used > self._plan.retries

    async def _call(self, position: int, repeat: int, attempt: int) -> Result:
        plan = self._plan
        trial = Trial(
            suite=self._id,
            plan=self._digest,
            position=position,
            repeat=repeat,
            attempt=attempt,
            sources=tuple(plan.sources) if has_secrets(plan.scenarios[position]) else (),
        )
        seed = (plan.seed + repeat * len(plan.scenarios) + position + attempt * _ANOTHER_SEED) % 2**31
        while True:
            self._live += 1
            try:
                return await self._executor.call(trial, seed)
            except BusyError:
                if self._live == 1:  # No call of ours will make room.
                    raise
            finally:
                self._live -= 1
            await asyncio.sleep(_BUSY_RETRY_S)


def stored_run(out: Path, digest: str) -> list[tuple[Path, Started]]:
    """The calls of the latest run of this plan under the folder, with each call's tries in order."""
    starts = [(path.parent, start) for path in out.glob(f"*/{EVENTS}") if (start := read_start(path.parent))]
    ours = sorted(
        ((folder, start) for folder, start in starts if start.trial and start.trial.plan == digest),
        key=lambda stored: stored[1].started_at,
    )
    if starts and not ours:
        raise InputError(
            f"--resume: the calls in {out} had other scenarios, another agent or other models. "
            "Leave --resume out to start afresh."
        )
    latest = ours[-1][1].trial if ours else None
    run = [
        (folder, start)
        for folder, start in ours
        if start.trial and latest and start.trial.suite == latest.suite
    ]
    return sorted(run, key=lambda stored: try_number(stored[1].trial))
