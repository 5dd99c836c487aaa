"""`bench server`: how many calls `serve` can carry, with every model's cost taken out."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import httpx2
import numpy as np
import psutil
import soxr

from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.bench.agents.load import RATES, SCENARIO, Script, Way, answer_calls
from steerableplex.bench.agents.spawning import spawned
from steerableplex.bench.recorded_models import LINE, REPLY, RecordedWorker
from steerableplex.config import CallerSettings, DirectorSettings, Settings
from steerableplex.core.audio.frames import FRAME_S, SAMPLE_RATE, Audio, frame_samples, to_pcm
from steerableplex.core.call_folder import read_log
from steerableplex.core.errors import InputError, SteerablePlexError
from steerableplex.core.events import Late
from steerableplex.core.net.listening import address_of, bind
from steerableplex.core.scenario.model import Goal, Scenario
from steerableplex.core.side_loop import side_loop
from steerableplex.demo.bundled import AGENT_VOICE
from steerableplex.runner.call_runner import internal_token
from steerableplex.runner.loading import duplex_client
from steerableplex.runner.workers.front import fronting
from steerableplex.runner.workers.job import ServerJob
from steerableplex.runner.workers.pool import Pool
from steerableplex.server.api.guard import Access
from steerableplex.services.tts.piper import Piper

Row = dict[str, float]

TARGET_MS = 20

_TURN_S = 8
"""The calls start over this long too, so that their turns are spread evenly."""


@dataclass(frozen=True)
class Load:
    way: Way
    seconds: float
    workers: int
    model: str | None
    """A duplex model, for its tokenizer and voices."""


async def measure(calls: Sequence[int], load: Load) -> dict[str, object]:
    counts = sorted(set(calls or [32, 64, 80, 96, 112, 128, 160]))
    if not 1 <= counts[0] <= counts[-1] <= 1024:
        raise InputError("Give numbers of calls from 1 to 1024.")
    rate = RATES[load.way]
    speech = soxr.resample((await Piper(AGENT_VOICE).speak(REPLY)).audio, SAMPLE_RATE, rate)
    turn = np.pad(speech, (0, _TURN_S * rate - len(speech))).reshape(-1, frame_samples(rate, 0))
    script = Script(load.way, [to_pcm(frame) for frame in turn])

    async def hold(count: int) -> Row:
        async with side_loop("front") as front:  # A front lowers its thread's priority for good.
            return await front.run(_hold(load, script, count))

    figures = await ramp_up(counts, hold)
    return {"cores": os.cpu_count(), "workers": load.workers, "protocol": load.way, **figures}


async def ramp_up(counts: Sequence[int], hold: Callable[[int], Awaitable[Row]]) -> Mapping[str, object]:
    """Hold each number of calls in turn, until one is too many."""
    rows, held = {}, 0
    for count in counts:
        row = rows[f"{count} calls"] = await hold(count)
        if row["p99_late_ms"] >= TARGET_MS:
            break
        held = count
    return {**rows, "calls_held": held}


def frame_figures(late_ms: Audio, cores: Mapping[str, float], calls: int) -> Row:
    """`late_ms` has every frame of all the calls. `cores` is what each process used while all were live."""
    median_ms, p99_ms, worst_ms = np.percentile(late_ms, [50, 99, 100]).round(1).tolist()
    workers = sum(used for name, used in cores.items() if name.startswith("worker"))
    return {
        "median_late_ms": median_ms,
        "p99_late_ms": p99_ms,
        "worst_late_ms": worst_ms,
        "worker_us_a_frame": round(1e6 * workers * FRAME_S / calls),
        **{f"cores_{name}": round(used, 2) for name, used in cores.items()},
    }


async def _hold(load: Load, script: Script, count: int) -> Row:
    duplex = DuplexSettings(model=load.model, device="cpu")
    settings = Settings(concurrency=count, caller=CallerSettings(duplex=duplex))
    goals = [Goal(do=LINE, say=LINE)] * int(load.seconds // _TURN_S + 4)
    scenario = Scenario(name=SCENARIO, goals=goals, max_seconds=load.seconds + 3 * _TURN_S)
    async with contextlib.AsyncExitStack() as stack:
        out = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        listening, pids, engine = stack.enter_context(bind("127.0.0.1", 0)), {"front": os.getpid()}, None
        if duplex.chosen:
            client = duplex_client()
            from steerableplex.bench.engine import recorded

            engine = stack.enter_context(contextlib.closing(client.EngineProcess(duplex, recorded.load)))
            pids["engine"] = engine.pid
        job = ServerJob(out, settings, {SCENARIO: scenario}, Access(rate_limited=False))
        pool = Pool(
            job, load.workers, internal_token(DirectorSettings()), engine and engine.connect, RecordedWorker
        )
        url, agent = stack.enter_context(spawned(answer_calls, script))
        await stack.enter_async_context(fronting(pool, listening))
        stack.callback(_kill, pool)
        pids |= {f"worker_{worker.number + 1}": worker.child.pid for worker in pool.workers}
        await _start_calls(count, load.way, address_of(listening), url, agent)
        cores = await _cores_used(pids, load.seconds)
        agent.send(None)
        calls = await asyncio.to_thread(agent.recv)
        _kill(pool)
        logs = await asyncio.to_thread(lambda: [read_log(folder) for folder in out.iterdir()])
    if held := count - sum(call is not None and len(call) > 0 for call in calls):
        reason = next((log.end.reason for log in logs if log.end), "")
        raise SteerablePlexError(f"Of {count} calls, {held} did not last. {reason}")
    fillers = sum(late.frames for log in logs for late in log.of_type(Late) if late.cause == "actor")
    done = {"goals_done": sum(len(log.done) for log in logs)} | ({"filler_frames": fillers} if engine else {})
    return frame_figures(np.concatenate(calls), cores, count) | done


def _kill(pool: Pool) -> None:
    """Draining would score the calls."""
    pool.drain()
    for worker in pool.workers:
        worker.child.kill()


async def _start_calls(count: int, way: Way, server: str, agent_url: str, agent: Connection) -> None:
    dial = {"scenario": SCENARIO, "agent": agent_url, "protocol": way}
    rate = {"sample_rate": RATES[way]} if way == "pcm" else {}

    async def start(http: httpx2.AsyncClient, number: int) -> None:
        await asyncio.sleep(min(_TURN_S, count / 2) * number / count)
        if way == "dial-in":
            agent.send(f"ws://{server}/v1/call")
        else:
            (await http.post(f"http://{server}/v1/calls", json=dial | rate)).raise_for_status()

    async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
        await asyncio.gather(*(start(http, number) for number in range(count)))


async def _cores_used(pids: Mapping[str, int], seconds: float) -> dict[str, float]:
    processes = {name: psutil.Process(pid) for name, pid in pids.items()}
    psutil.cpu_percent()
    for process in processes.values():
        process.cpu_percent()
    await asyncio.sleep(seconds)
    used = {name: process.cpu_percent() / 100 for name, process in processes.items()}
    return used | {"in_all": psutil.cpu_percent() / 100 * (os.cpu_count() or 1)}
