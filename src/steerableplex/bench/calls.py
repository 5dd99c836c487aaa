"""`bench calls`: our own caller, measured against the bundled clinic."""

import resource
import statistics
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from steerableplex.bench.clinic_cases import booking_scenario
from steerableplex.bench.simulator import BenchSimulator, Progress
from steerableplex.config import Settings
from steerableplex.core.agents import Agent
from steerableplex.core.call_folder import read_log
from steerableplex.core.speech import Utterance
from steerableplex.demo.bundled import agent_process, clinic_command
from steerableplex.demo.clinic.config import Habit
from steerableplex.evaluation.result import Result, Speech
from steerableplex.runner.plan import Plan

_HABITS: tuple[Habit, ...] = ("been-before", "spelling", "two-times", "read-back")
"""Several questions, and no hold."""


def measure(count: int, seed: int, out: Path, progress: Progress) -> dict[str, object]:
    with (
        agent_process(*clinic_command(_HABITS)) as url,
        BenchSimulator(out, Settings(concurrency=1), progress) as simulator,
    ):
        scenario = booking_scenario("booking", _HABITS, url)
        results = simulator.make_calls(Plan([scenario], Agent(url, "twilio"), seed, repeat=count, retries=0))
    return _figures(results)


def peak_memory_mb() -> int:
    # Linux counts kilobytes, and macOS bytes.
    return round(
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def _gaps_after_questions_ms(dialogue: Sequence[Utterance], speech: Speech) -> Iterator[float]:
    """The transcript tells which turns are questions, and the recording times the silence after each."""
    for asked, answer in pairwise(dialogue):
        if (asked.speaker, answer.speaker) == ("agent", "caller") and asked.text.endswith("?"):
            starts_s = [
                start for start, end in speech.caller if start < answer.end_s and answer.start_s < end
            ]
            ends_s = [end for start, end in speech.agent if start < asked.end_s and asked.start_s < end]
            if starts_s and ends_s and starts_s[0] >= ends_s[-1]:
                yield round((starts_s[0] - ends_s[-1]) * 1000, 1)


def _figures(results: Sequence[Result]) -> dict[str, object]:
    gaps_ms = [gap for result in results for gap in result.metrics.caller_gap_ms.values]
    logs = [read_log(call.folder) for call in results]
    after_questions_ms = [
        gap
        for log, result in zip(logs, results, strict=True)
        for gap in _gaps_after_questions_ms(log.dialogue, result.speech)
    ]
    instructions = [i for log in logs for i in log.instructions.values()]
    return {
        "calls": len(results),
        "calls_with_every_goal_in_order": sum(all(goal.done for goal in result.goals) for result in results),
        "outcomes": Counter(result.outcome for result in results),
        "lines_by_purpose": Counter(i.purpose for i in instructions if i.status == "performed"),
        "reply_gaps": len(gaps_ms),
        "median_reply_gap_ms": statistics.median(gaps_ms) if gaps_ms else None,
        "longest_reply_gap_ms": max(gaps_ms, default=None),
        "gaps_after_questions": len(after_questions_ms),
        "median_gap_after_question_ms": statistics.median(after_questions_ms) if after_questions_ms else None,
        "late_frames": sum(result.metrics.late_frames for result in results),
        "latest_frame_ms": max(result.metrics.max_late_ms for result in results),
        "peak_memory_mb": peak_memory_mb(),
    }
