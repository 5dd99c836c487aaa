"""`bench search`: do `sweep` and `shrink` find what was planted in an agent?"""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from steerableplex.authoring.search.shrinking import shrink
from steerableplex.authoring.search.sweeping import sweep
from steerableplex.bench.agents import planted
from steerableplex.config import Settings
from steerableplex.core.agents import Agent
from steerableplex.core.scenario.model import Scenario
from steerableplex.demo.agent_thread import agent_thread
from steerableplex.demo.bundled import AGENT_VOICE
from steerableplex.demo.phone import Phone
from steerableplex.runner.observer import Observer
from steerableplex.services.tts.piper import Piper
from steerableplex.simulator import Simulator

Target = Literal["end-of-turn", "noise", "shrink"]
Row = dict[str, object]

_ORDER = "I would like a large lemonade."
_REQUESTS = (
    _ORDER,
    "I would also like a cookie.",
    "What time do you close today?",
    "And where is the shop?",
    "Can I pay with a credit card?",
    "How long will that take?",
    "How much is that in total?",
)
_HARMLESS: tuple[dict[str, object], ...] = ({"tic": "cough"}, {"pause": 0.3}, {"silence": 1})
_SEEDS_A_RUN = 1000


def measure(runs: dict[Target, int], seed: int, out: Path, observer: Observer) -> Iterator[tuple[str, Row]]:
    """A row for each run, and after those of a target, one for them all. Calls are in lockstep."""
    speech = asyncio.run(_speech())
    with Simulator(out, Settings(), observer) as simulator:
        for target, count in runs.items():
            rows = []
            for run in range(count):
                # Each run's limit lies in its own part of the range, so that together they cover it.
                chance = random.Random(f"{seed} {target} {run}")
                share, first_seed = (run + chance.random()) / count, (seed + run * _SEEDS_A_RUN) % 2**31
                if target == "shrink":
                    rows.append(_shrink(simulator, speech, chance, first_seed))
                else:
                    rows.append(_SWEEPS[target](simulator, speech, share, first_seed))
                yield f"{target} {run + 1}", rows[-1]
            if rows:
                yield target, {"runs": count, "found": sum(row["found"] is True for row in rows)}


async def _speech() -> planted.Speech:
    voice = Piper(AGENT_VOICE)
    return {line: (await voice.speak(line)).audio for line in planted.LINES}


def _end_of_turn(simulator: Simulator, speech: planted.Speech, share: float, seed: int) -> Row:
    limit_s = round(0.4 + 1.4 * share, 2)
    scenario = Scenario(
        name="end-of-turn",
        goals=[{"say": _ORDER, "provoke": [{"pause": 1, "after_words": "like"}]}],
        expect=[{"max_agent_interruptions": 0}],
    )
    agent = planted.Impatient(speech, limit_s)
    return _sweep(simulator, scenario, agent.converse, "pause=0.1..2", limit_s, seed)


def _noise(simulator: Simulator, speech: planted.Speech, share: float, seed: int) -> Row:
    limit_db = round(3 + 24 * share, 1)
    scenario = Scenario(name="noise", goals=[{"say": _ORDER}], expect=[{"says": "order is confirmed"}])
    agent = planted.HardOfHearing(speech, limit_db)
    return _sweep(simulator, scenario, agent.converse, "snr_db=30..0", limit_db, seed)


_SWEEPS = {"end-of-turn": _end_of_turn, "noise": _noise}


def _sweep(
    simulator: Simulator,
    scenario: Scenario,
    converse: Callable[[Phone], Awaitable[None]],
    vary: str,
    limit: float,
    seed: int,
) -> Row:
    with agent_thread(converse) as url:
        found = sweep(simulator, scenario, Agent(url, lockstep=True), vary, seed=seed)
    ends = sorted(end for end in (found.passes_at, found.fails_at) if end is not None)
    return {
        "planted": limit,
        "passes_at": found.passes_at,
        "fails_at": found.fails_at,
        "calls": len(found.calls),
        "no_verdict": sum(not call.has_verdict for call in found.calls),
        "found": len(ends) == 2 and ends[0] <= limit <= ends[1],
    }


def _shrink(simulator: Simulator, speech: planted.Speech, chance: random.Random, seed: int) -> Row:
    """Eight goals and four provocations. Only the trap, the goal that holds it and the key matter."""
    confirming = chance.randrange(4, 8)
    trap = chance.randrange(1, confirming)
    goals: list[dict[str, object]] = [{"say": line} for line in chance.sample(_REQUESTS, len(_REQUESTS))]
    goals.insert(confirming, {"press": planted.CONFIRM_KEY})
    others: Sequence[int] = chance.sample([at for at in range(1, 8) if at not in (trap, confirming)], 3)
    for at, provocation in ((trap, {"keypad": planted.TRAP_KEY}), *zip(others, _HARMLESS, strict=True)):
        goals[at]["provoke"] = [provocation]
    scenario = Scenario(name="trap", goals=goals, expect=[{"says": "order is confirmed"}])
    with agent_thread(planted.Trapped(speech).converse) as url:
        agent = Agent(url, lockstep=True)
        if (first := simulator.call(scenario, agent, seed=seed)).outcome != "failed":
            return {"first_call": f"{first.outcome}: {first.reason}", "found": False}
        found = shrink(simulator, first, agent)
    left = found.scenario.goals if found.scenario else []
    return {
        "goals": len(left),
        "provocations": sum(len(goal.provoke) for goal in left),
        "calls": len(found.attempts),
        "fails": f"{found.failures} of {len(found.fresh_calls)}",
        "found": left == [scenario.goals[trap], scenario.goals[confirming]],
    }
