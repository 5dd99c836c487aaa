"""`bench suite`: how many real calls `run` makes at once, and how soon it finishes a suite."""

import asyncio
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from steerableplex.bench.agents.scripted import answer_calls
from steerableplex.bench.agents.spawning import spawned
from steerableplex.bench.calls import peak_memory_mb
from steerableplex.bench.simulator import BenchSimulator, Progress
from steerableplex.config import Settings
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import Audio
from steerableplex.core.errors import SteerablePlexError
from steerableplex.core.scenario.model import Scenario
from steerableplex.demo.bundled import AGENT_VOICE
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.metrics.interaction import caller_gaps
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.stored_call import load_call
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
_ALONE, _WAVES = 4, 3


def measure(count: int, at_once: Sequence[int], out: Path, progress: Progress) -> Iterator[tuple[str, Row]]:
    """The suite comes first, since a process knows only its highest use of memory so far."""
    with spawned(answer_calls, asyncio.run(_speech())) as (url, _):

        def run(calls: int, concurrency: int | None, waves: int = 1) -> Row:
            """In a wave every call is made at once, and only the replies beside all the others count."""
            scenarios, agent = [Scenario.model_validate(_SCENARIO)], Agent(url, "twilio")
            began_s, began_cpu_s = time.monotonic(), time.process_time()
            with BenchSimulator(out, Settings(concurrency=concurrency), progress) as simulator:
                plans = (
                    Plan(scenarios, agent, wave * calls, repeat=calls, retries=0) for wave in range(waves)
                )
                results = [result for plan in plans for result in simulator.make_calls(plan)]
            seconds, cpu_s = time.monotonic() - began_s, time.process_time() - began_cpu_s
            return _figures(results, seconds, cpu_s, least_live=calls if waves > 1 else 1)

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
            row = run(calls, calls, _WAVES)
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


def _figures(results: Sequence[Result], seconds: float, cpu_s: float, least_live: int) -> Row:
    """`seconds` holds the loading of the models, which `seconds_a_call` leaves out."""
    starts_s = [result.started_at.timestamp() for result in results]
    calls = [
        Span(start_s, start_s + result.metrics.seconds)
        for start_s, result in zip(starts_s, results, strict=True)
    ]
    replies = [
        (1000 * gap.seconds, sum(other.holds(call.start_s + gap.start_s) for other in calls))
        for call, result in zip(calls, results, strict=True)
        for gap in caller_gaps(load_call(result.folder).timeline)
    ]
    gaps_ms, live = [gap_ms for gap_ms, live in replies if live >= least_live], [live for _, live in replies]
    if not gaps_ms:
        raise SteerablePlexError(
            f"The caller never replied beside {least_live} live calls. {results[0].reason}"
        )
    return {
        "outcomes": Counter(result.outcome for result in results),
        "seconds": round(seconds),
        "seconds_a_call": round((max(starts_s) - min(starts_s)) / max(1, len(results) - 1), 1),
        "cpu_seconds_a_call": round(cpu_s / len(results), 1),
        "median_live_calls": statistics.median(live),
        "most_live_calls": max(live),
        "replies": len(gaps_ms),
        "gap_ms": round(statistics.median(gaps_ms)),
        "p90_gap_ms": round(float(np.percentile(gaps_ms, 90))),
        "late_frames": sum(result.metrics.late_frames for result in results),
        "latest_frame_ms": max(result.metrics.max_late_ms for result in results),
    }
