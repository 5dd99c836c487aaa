"""`bench calls`: our own caller, measured against the bundled agent."""

import resource
import statistics
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from steerableplex.cli.figures import AsJson, publish
from steerableplex.cli.options import Casting, Count, Directing, Duplex, Judging, Llm, Seed

if TYPE_CHECKING:
    from steerableplex.evaluation.suite import Scored


_QUIRKS = 0.3


def calls(*, count: Count = 20, seed: Seed = 0, out: Path = Path("runs"), as_json: AsJson = False) -> None:
    """Hold real-time calls with the bundled agent at its most awkward, and measure our caller.

    Parameters
    ----------
    count
        How many calls. They take the bundled scenarios in turn.
    seed
        The first call's seed.
    out
        Where the call folders go.
    as_json
        Print JSON.
    """
    from steerableplex.cli.bundled import agent_process, bundled_scenarios
    from steerableplex.cli.placing import Placing
    from steerableplex.cli.rig import Setup
    from steerableplex.cli.suite import Plan
    from steerableplex.server.dialling import Target

    bundled = list(bundled_scenarios().values())
    scenarios = [bundled[index % len(bundled)] for index in range(count)]
    setup = Setup(Llm(), Judging(), Casting(), Duplex(), Directing())
    with agent_process("agent", "--quirks", str(_QUIRKS)) as url:
        placed = Placing(setup, Plan(scenarios, Target(url), seed, retries=0), out, quiet=True).place()
    publish(_figures(placed), as_json)


def _figures(placed: Sequence["Scored"]) -> dict[str, object]:
    from steerableplex.folder import read_log

    results = [call.result for call in placed]
    gaps_ms = [gap for result in results for gap in result.metrics.caller_gap_ms.values]
    instructions = [i for call in placed for i in read_log(call.folder).instructions.values()]
    # Linux counts kilobytes, and macOS bytes.
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return {
        "calls": len(results),
        "calls_with_every_goal_in_order": sum(all(goal.done for goal in result.goals) for result in results),
        "outcomes": Counter(result.outcome for result in results),
        "lines_by_purpose": Counter(i.purpose for i in instructions if i.status == "performed"),
        "reply_gaps": len(gaps_ms),
        "median_reply_gap_ms": statistics.median(gaps_ms) if gaps_ms else None,
        "longest_reply_gap_ms": max(gaps_ms, default=None),
        "late_frames": sum(result.metrics.late_frames for result in results),
        "latest_frame_ms": max(result.metrics.max_late_ms for result in results),
        "peak_memory_mb": round(peak_bytes / 1e6),
    }
