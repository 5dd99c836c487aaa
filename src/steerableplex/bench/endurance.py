"""`bench soak` and `bench long`: does a server that is left running stay as it was?"""

import asyncio
import json
import random
import tempfile
import threading
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from prometheus_client import REGISTRY
from websockets.asyncio.client import connect

from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.config import CallerSettings, Settings
from steerableplex.core.agents import Agent
from steerableplex.core.call_folder import read_log
from steerableplex.core.events import Ended, Event, Started
from steerableplex.core.net.listening import address_of, bind
from steerableplex.core.scenario.model import Goal, Scenario
from steerableplex.demo.bundled import agent_process
from steerableplex.runner.engine import Engine
from steerableplex.runner.observer import Observer
from steerableplex.runner.serving import Service
from steerableplex.server.api.guard import Access
from steerableplex.server.api.state import ServerState
from steerableplex.simulator import Simulator

_QUESTIONS = ("When will it be ready?", "How much is that in total?", "What time do you close today?")
_WARM_UP_CALLS = 25
_WINDOW_S = 60
_GREETING = Scenario(name="soak", goals=[Goal(do="Greet them.", say="Hello.")], max_seconds=30)


def soak(count: int, duplex: DuplexSettings) -> dict[str, object]:
    settings = Settings(concurrency=4, caller=CallerSettings(duplex=duplex))
    with (
        tempfile.TemporaryDirectory() as out,
        bind("127.0.0.1", 0) as listening,
        Simulator(out, settings) as simulator,
    ):
        service = _SoakedService(
            listening, {_GREETING.name: _GREETING}, ServerState(Path(out)), Access(), 0, count=count
        )
        simulator.serve(service)
    return service.figures


@dataclass(frozen=True, kw_only=True)
class _SoakedService(Service):
    """It dials itself, and then stops."""

    count: int
    figures: dict[str, object] = field(default_factory=dict)

    async def run(self, engine: Engine) -> None:
        url, chance = f"ws://{address_of(self.listening)}/v1/call", random.Random(0)
        answers = self.figures["calls"] = Counter[str]()
        rounds = {"before": _WARM_UP_CALLS, "halfway": self.count // 2, "after": self.count - self.count // 2}
        async with self.running(engine):
            for label, calls in rounds.items():
                for _ in range(calls):
                    answers[await _dial_and_cut(url, chance.randrange(-2, 12))] += 1
                    await self.state.idle(at_most=2)
                await asyncio.sleep(1)
                await self.state.idle()
                await asyncio.sleep(6)  # The director's idle connections expire.
                pages = self.state.registry.actor.cache_pages_in_use
                self.figures[label] = _footprint() | {"cache_pages": pages}


async def _dial_and_cut(url: str, frames: int) -> str:
    """The call is cut before its start (-2), during its set-up (-1), or after that many frames."""
    socket = await connect(url, proxy=None)
    if frames > -2:
        await socket.send(json.dumps({"type": "start", "scenario": _GREETING.name}))
    answer: str = json.loads(await socket.recv())["type"] if frames >= 0 else "cut early"
    for _ in range(frames):
        await socket.send(bytes(960))
        await socket.recv()
    socket.transport.abort()
    return answer


def long_call(minutes: int, out: Path) -> dict[str, object]:
    lines = [_QUESTIONS[index % len(_QUESTIONS)] for index in range(200)]
    scenario = Scenario(
        name="long", goals=[Goal(do=line, say=line) for line in lines], max_seconds=60 * minutes + 5
    )
    meter = _MinuteMeter(minutes)
    with agent_process("agent") as url, Simulator(out, Settings(concurrency=1), meter) as simulator:
        log = read_log(simulator.call(scenario, Agent(url), retries=0, seed=0).folder)
    ending = log.end.model_dump(include={"at_s", "reason", "max_late_ms"}) if log.end else None
    return {**meter.figures, "goals_done": len(log.done), "end": ending}


class _MinuteMeter(Observer):
    """Measures a call's second minute and its last, on the loop that holds it."""

    def __init__(self, minutes: int) -> None:
        self._minutes, self.figures = minutes, dict[str, object]()

    def event(self, call_id: str, event: Event) -> None:
        if isinstance(event, Started):
            self._measuring = asyncio.create_task(self._measure())
        elif isinstance(event, Ended):
            self._measuring.cancel()

    async def _measure(self) -> None:
        for minute in range(1, self._minutes + 1):
            seconds, frames = _frame_totals()
            await asyncio.sleep(_WINDOW_S)
            now_seconds, now_frames = _frame_totals()
            if minute in (2, self._minutes):
                mean_ms = round(1000 * (now_seconds - seconds) / (now_frames - frames), 3)
                self.figures[f"minute {minute}"] = {"frame_ms": mean_ms, **_footprint()}


def _frame_totals() -> list[float]:
    return [
        REGISTRY.get_sample_value(f"steerableplex_frame_seconds_{part}") or 0.0 for part in ("sum", "count")
    ]


def _footprint() -> dict[str, float]:
    process = psutil.Process()
    return {
        "memory_mb": round(process.memory_info().rss / 1e6),
        "tasks": len(asyncio.all_tasks()),
        "open_files": process.num_fds(),
        "threads": threading.active_count(),
    }
