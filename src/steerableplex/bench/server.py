"""`bench server`: how many calls the server itself can carry, with every model's cost taken out.

A simulator would load the models and score each call, so this puts the server's parts together itself.
"""

import asyncio
import logging
import multiprocessing
import os
import secrets
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

import numpy as np
import soxr
import uvloop

from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.bench.agents.load import answer_calls
from steerableplex.config import DirectorSettings
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import FRAME_S, SAMPLE_RATE, Audio, frame_samples, to_pcm
from steerableplex.core.call_folder import read_log
from steerableplex.core.errors import InputError, SteerablePlexError
from steerableplex.core.net.listening import address_of, bind
from steerableplex.core.scenario.model import Goal, Scenario
from steerableplex.core.side_loop import side_loop
from steerableplex.core.speech import Sampling
from steerableplex.demo.bundled import AGENT_VOICE
from steerableplex.director.client import Server
from steerableplex.director.service import direct
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.scorer import Scorer
from steerableplex.runner.call_runner import CallRunner
from steerableplex.runner.loading import new_director
from steerableplex.runner.observer import Observer
from steerableplex.server.dialling import dial_request
from steerableplex.server.registry import CallRegistry
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.piper import DEFAULT_VOICE, Piper

Row = dict[str, float]

TARGET_MS = 20

_LINE = "When will my order be ready?"
_REPLY = "It will be ready in about ten minutes, at the counter."
_RATE = 16_000
_TURN_S = 7
_READING_S = 0.1
_RAMP_S = 2.0


@dataclass(frozen=True, eq=False)
class _RecordedModels:
    """TTS and STT whose answers were made beforehand."""

    clip: Clip
    name = "recorded"

    async def speak(self, text: str, pace: float = 1.0) -> Clip:
        return self.clip

    async def transcribe(self, speech: Audio, expected: str = "", language: str = "") -> str:
        await asyncio.sleep(_READING_S)
        return _REPLY


async def measure(
    calls: Sequence[int], seconds: float, director: Literal["external", "embedded"]
) -> dict[str, object]:
    counts = sorted(set(calls or [16, 32, 64, 80, 96, 112, 128]))
    if not 1 <= counts[0] <= counts[-1] <= 1024:
        raise InputError("Give numbers of calls from 1 to 1024.")
    models = _RecordedModels(await Piper(DEFAULT_VOICE).speak(_LINE))
    scorer = Scorer(Transcriber(models, models.name, lambda name: models), None)
    with (
        _agent((await Piper(AGENT_VOICE).speak(_REPLY)).audio) as (url, reports),
        _director_service() if director == "external" else nullcontext(DirectorSettings()) as directing,
        tempfile.TemporaryDirectory() as out,
    ):
        registry = CallRegistry(CascadeActor(lambda name: models, None), models, Path(out), counts[-1])
        async with (
            side_loop("scoring") as scoring,
            CallRunner(registry, scorer, scoring).directed(directing, new_director, Observer()),
        ):
            figures = await ramp_up(counts, partial(_hold, registry, seconds, url, reports))
    return {"cores": os.cpu_count(), "director": director, **figures}


async def ramp_up(counts: Sequence[int], hold: Callable[[int], Awaitable[Row]]) -> Mapping[str, object]:
    """Hold each number of calls in turn, until one is too many."""
    rows, held = {}, 0
    for count in counts:
        row = rows[f"{count} calls"] = await hold(count)
        if row["p99_late_ms"] >= TARGET_MS:
            break
        held = count
    return {**rows, "calls_held": held}


def frame_figures(late_ms: Audio, cpu_s: float, calls: int) -> Row:
    """`late_ms` has every frame of all the calls, on which the server spent `cpu_s`."""
    median_ms, p99_ms, worst_ms = np.percentile(late_ms, [50, 99, 100]).round(1).tolist()
    return {
        "median_late_ms": median_ms,
        "p99_late_ms": p99_ms,
        "worst_late_ms": worst_ms,
        "cpu_us_a_frame": round(1e6 * cpu_s / len(late_ms)),
        "cores_used": round(cpu_s / len(late_ms) / FRAME_S * calls, 2),
    }


@contextmanager
def _agent(reply: Audio) -> Iterator[tuple[str, Connection]]:
    speech = soxr.resample(reply, SAMPLE_RATE, _RATE)
    turn = np.pad(speech, (0, _TURN_S * _RATE - len(speech))).reshape(-1, frame_samples(_RATE, 0))
    spawning = multiprocessing.get_context("spawn")
    ours, theirs = spawning.Pipe()
    with bind("127.0.0.1", 0) as listening, ours:
        arguments = listening, [to_pcm(frame) for frame in turn], theirs
        spawning.Process(target=answer_calls, args=arguments, daemon=True).start()
        theirs.close()
        ours.recv()
        yield f"ws://{address_of(listening)}", ours


def _direct(url: str, token: str) -> None:
    logging.disable(logging.WARNING)  # It starts before the server does.
    with suppress(KeyboardInterrupt):
        uvloop.run(direct(Server(url, token), new_director()))


@contextmanager
def _director_service() -> Iterator[DirectorSettings]:
    with bind("127.0.0.1", 0) as free:
        url, port, token = f"http://{address_of(free)}", free.getsockname()[1], secrets.token_urlsafe()
    service = multiprocessing.get_context("spawn").Process(target=_direct, args=(url, token), daemon=True)
    service.start()
    try:
        yield DirectorSettings(external=True, port=port, token=token)
    finally:
        service.terminate()
        service.join()


async def _hold(registry: CallRegistry, seconds: float, url: str, reports: Connection, count: int) -> Row:
    scenario = Scenario(
        name="load", goals=[Goal(do=_LINE, say=_LINE)] * 4 * int(seconds // 20 + 1), max_seconds=seconds
    )

    async def call(number: int) -> Path:
        await asyncio.sleep(min(_RAMP_S, seconds / 2) * number / count)
        return await registry.hold(
            dial_request(Agent(url, "pcm", sample_rate=_RATE), scenario, number, Sampling())
        )

    # Read meanwhile, or the agent would wait on a full pipe.
    received: list[Audio] = []

    async def receive() -> None:
        while len(received) < count:
            await asyncio.sleep(0.1)
            while reports.poll():
                received.append(reports.recv())

    reading, began_s = asyncio.create_task(receive()), time.process_time()
    try:
        folders = await asyncio.gather(*map(call, range(count)))
        spent_s, logs = time.process_time() - began_s, [read_log(folder) for folder in folders]
        if broken := next((log.end for log in logs if log.end and log.end.cause == "error"), None):
            raise SteerablePlexError(f"With {count} calls, one ended early: {broken.reason}")
        await reading
    finally:
        reading.cancel()
    goals_done = sum(len(log.done) for log in logs)
    return frame_figures(np.concatenate(received), spent_s, count) | {"goals_done": goals_done}
