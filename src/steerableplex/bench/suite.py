"""`bench suite`: how many real calls `run` makes at once, and how soon it finishes a suite."""

import asyncio
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from steerableplex.bench.agents.scripted import answer_calls
from steerableplex.bench.agents.spawning import spawned
from steerableplex.bench.calls import peak_memory_mb
from steerableplex.bench.simulator import BenchSimulator, Progress
from steerableplex.config import Settings
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import Audio
from steerableplex.core.call_folder import read_log
from steerableplex.core.scenario.model import Scenario
from steerableplex.demo.bundled import AGENT_VOICE
from steerableplex.evaluation.result import Result
from steerableplex.runner.plan import Plan
from steerableplex.services.tts.piper import Piper

Row = dict[str, object]

_AGENT = (
    "Thank you for calling Riverside Travel. How can I help you today?",
    "The next bus to Fresno leaves at nine fifteen. Is there anything else I can do for you?",
    "A ticket costs thirty two dollars, and you can pay on board. Can I help with anything else?",
    "You are welcome. Have a good trip. Goodbye.",
)
_SCENARIO = {
    "name": "bus",
    "goals": [
        {"say": "When is the next bus to Fresno?"},
        {"say": "How much does a ticket cost?"},
        {"say": "That's all, thank you. Goodbye."},
    ],
    "expect": [{"says": "pay on board"}, {"max_response_ms": 3000}],
}
_ALONE = 3


def measure(count: int, at_once: Sequence[int], out: Path, progress: Progress) -> Iterator[tuple[str, Row]]:
    """The suite comes first, since a process knows only its highest use of memory so far."""
    with spawned(answer_calls, asyncio.run(_speech())) as (url, _):

        def run(calls: int, concurrency: int | None) -> Row:
            plan = Plan(
                [Scenario.model_validate(_SCENARIO)], Agent(url, "twilio"), 0, repeat=calls, retries=0
            )
            began_s, began_cpu_s = time.monotonic(), time.process_time()
            with BenchSimulator(out, Settings(concurrency=concurrency), progress) as simulator:
                results = simulator.make_calls(plan)
            return _figures(results, time.monotonic() - began_s, time.process_time() - began_cpu_s)

        suite = run(count, None) | {"peak_memory_mb": peak_memory_mb()} if count else {}
        alone = run(_ALONE, 1)
        yield "one at a time", alone
        if suite:
            in_turn_s = _number(alone, "seconds_a_call") * count
            yield (
                "default settings",
                suite | {"times_as_fast": round(in_turn_s / _number(suite, "seconds"), 1)},
            )
        for calls in at_once:
            row = run(3 * calls, calls)
            yield (
                f"{calls} at once",
                row | {"gap_ratio": round(_number(row, "gap_ms") / _number(alone, "gap_ms"), 2)},
            )


async def _speech() -> list[Audio]:
    voice = Piper(AGENT_VOICE)
    return [(await voice.speak(turn)).audio for turn in _AGENT]


def _number(row: Row, name: str) -> float:
    value = row[name]
    assert isinstance(value, int | float)
    return value


def _figures(results: Sequence[Result], seconds: float, cpu_s: float) -> Row:
    """`seconds` holds the loading of the models, which `seconds_a_call` leaves out."""
    starts_s = [result.started_at.timestamp() for result in results]
    ends_s = [
        start_s + read_log(each.folder).events[-1].at_s
        for start_s, each in zip(starts_s, results, strict=True)
    ]
    live = [
        sum(start_s <= at_s < end_s for start_s, end_s in zip(starts_s, ends_s, strict=True))
        for at_s in starts_s
    ]
    gaps_ms = [gap for result in results for gap in result.metrics.caller_gap_ms.values]
    return {
        "outcomes": Counter(result.outcome for result in results),
        "seconds": round(seconds),
        "seconds_a_call": round((max(starts_s) - min(starts_s)) / max(1, len(results) - 1), 1),
        "cpu_seconds_a_call": round(cpu_s / len(results), 1),
        "median_live_calls": statistics.median(live),
        "most_live_calls": max(live),
        "gap_ms": round(statistics.median(gaps_ms)),
        "p90_gap_ms": round(statistics.quantiles(gaps_ms, n=10)[-1]),
        "late_frames": sum(result.metrics.late_frames for result in results),
        "latest_frame_ms": max(result.metrics.max_late_ms for result in results),
    }
