"""From `--ray ADDRESS` to a pool of loaded workers."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from steerableplex.config import Settings
from steerableplex.core.agents import Agent
from steerableplex.core.errors import InputError, SteerablePlexError
from steerableplex.core.net.addresses import is_loopback
from steerableplex.evaluation.result import Result
from steerableplex.runner.engine import Engine
from steerableplex.runner.ray.connection import connected
from steerableplex.runner.ray.layout import Post, lay_out, share
from steerableplex.runner.ray.pool import Pool
from steerableplex.runner.ray.remote import RemoteWorker
from steerableplex.runner.ray.scenario_files import ScenarioFiles, pack
from steerableplex.runner.ray.worker import Job
from steerableplex.services.llm.endpoint import Endpoint

_CORES_A_CALL, _MOST_CALLS = 2, 8
"""Fewer than a node could hold, since nothing here watches whether the agent keeps up."""


@contextlib.asynccontextmanager
async def on_cluster(job: Job, engine: Engine) -> AsyncIterator[Pool]:
    settings, announce = job.settings, engine.observer.notice
    assert settings.ray
    _refuse_settings(settings)
    scenario_files = pack(job.plan.scenarios)
    async with connected(settings.ray) as connection:
        posts = lay_out(connection.nodes, _is_duplex(job) and settings.caller.duplex.device != "cpu")
        if not posts:
            raise SteerablePlexError(f"The Ray cluster at {settings.ray} has no CPUs. Add a node with some.")
        refuse_loopback(job, posts)
        engine.make_out()
        announce(f"Workers: {len(posts)}. Each loads its models, and the first run downloads them.")
        workers = [RemoteWorker(connection, post, engine.out) for post in posts]
        workers = await _start(workers, job, scenario_files, announce)
        places = share(settings.concurrency, [_holds(job, worker.post) for worker in workers])

        async def conclude(folder: Path) -> Result:
            """Only a run without Ray leaves a call unjudged, so the scorer seldom loads."""
            scorer, scoring = await engine.scorer(), await engine.scoring()
            return await scoring.start(scorer.conclude(folder, fresh=False))

        yield Pool(dict(zip(workers, places, strict=True)), conclude, announce)


async def _start(
    workers: Sequence[RemoteWorker],
    job: Job,
    scenario_files: ScenarioFiles,
    announce: Callable[[str], None],
) -> list[RemoteWorker]:
    """Those that could load."""
    failures: dict[RemoteWorker, SteerablePlexError] = {}

    async def start(worker: RemoteWorker) -> None:
        try:
            await worker.start(job, scenario_files, job.settings.concurrency or _holds(job, worker.post))
        except SteerablePlexError as error:
            failures[worker] = error
            await worker.dismiss()

    await asyncio.gather(*map(start, workers))
    by_cause: dict[str, list[str]] = defaultdict(list)
    for worker in filter(failures.__contains__, workers):
        by_cause[str(failures[worker])].append(worker.name)
    causes = [f"{', '.join(names)}: {cause}" for cause, names in by_cause.items()]
    if len(failures) == len(workers):
        by_input = all(isinstance(error, InputError) for error in failures.values())
        raise (InputError if by_input else SteerablePlexError)("\n".join(["No worker could start.", *causes]))
    for cause in causes:
        announce(f"Going on without {cause}")
    return [worker for worker in workers if worker not in failures]


def refuse_loopback(job: Job, posts: Sequence[Post]) -> None:
    """On another node, such an address would reach nothing, or something else."""
    remote = next((post.node for post in posts if not post.node.is_here), None)
    reached = {"--agent": job.plan.agent, "--llm-url": job.settings.llm, "--judge-url": job.settings.judge}
    urls = [
        *((setting, each.url) for setting, each in reached.items() if isinstance(each, Agent | Endpoint)),
        *(
            (f'{each.name}: "{check.yaml_key}"', check.secret_address)
            for each in job.plan.scenarios
            for check in each.expect
        ),
    ]
    for setting, url in urls:
        host = urlsplit(url or "").hostname or ""
        if remote and (is_loopback(host) or host in ("0.0.0.0", "::")):
            raise InputError(
                f"{setting} names {host}, which is this machine only, and the node {remote.address} would "
                "have to reach it. Give an address that every node can reach."
            )


def _refuse_settings(settings: Settings) -> None:
    if settings.director.external or settings.director.port:
        raise InputError(
            "With --ray each worker has its own director. Leave out --director external and --internal-port."
        )
    if settings.caller.duplex.device not in (None, "cpu", "cuda"):
        raise InputError(
            "With --ray each worker is given its GPU. Set --device to cpu or cuda, or leave it out."
        )


def _is_duplex(job: Job) -> bool:
    return job.settings.caller.duplex.chosen and not job.plan.actor


def _holds(job: Job, post: Post) -> int:
    return (_is_duplex(job) and job.settings.caller.duplex.max_calls) or max(
        1, min(_MOST_CALLS, post.cpus // _CORES_A_CALL)
    )
