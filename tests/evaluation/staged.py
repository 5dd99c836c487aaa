"""Call folders with a given dialogue and findings, whose recording has a tone wherever a side speaks."""

import secrets
from datetime import UTC, datetime, timedelta

import numpy as np
import soundfile

from steerableplex.core.events import Ended, Transcribed, Trial
from steerableplex.core.scenario.model import LineConditions
from steerableplex.evaluation.ground import Ground
from steerableplex.evaluation.result import CheckResult, GoalResult, Metrics, Result, Speech
from steerableplex.evaluation.verdict.findings import CheckFailed
from tests.server.test_recorder import started

RATE, PITCHES = 8000, {"caller": 300, "agent": 900}
DIALOGUE = (("caller", 1, 3, "A tea, please."), ("agent", 4, 7, "Your order is one tea. Anything else?"))
NOON = datetime(2027, 3, 4, 12, tzinfo=UTC)


def staged(root, outcome, scenario="order", *, lines=DIALOGUE, events=(), found=(), seconds=10, **fields):
    """`place` is the position and the repeat in the suite, and `heard=False` leaves the recording out."""
    (position, repeat), attempt = fields.pop("place", (0, 0)), fields.pop("attempt", 0)
    trial = Trial(suite=fields.pop("suite", "s"), plan="p", position=position, repeat=repeat, attempt=attempt)
    folder = root / f"20270304-{secrets.token_hex(5)}"
    folder.mkdir(parents=True)
    start = started().model_copy(update={"call_id": folder.name, "trial": trial})
    own = start.scenario.model_copy(update={"name": scenario, **fields.pop("caller", {})})
    said = [
        Transcribed(at_s=b, speaker=who, text=text, start_s=a, end_s=b, instruction_id=int(a))
        for who, a, b, text in lines
    ]
    end = Ended(at_s=seconds, cause=fields.pop("cause", "finished"), reason="Over.")
    log = [start.model_copy(update={"scenario": own}), *events, *said, end]
    (folder / "events.jsonl").write_text("".join(f"{event.model_dump_json()}\n" for event in log))
    spans = {side: [(a, b) for who, a, b, _ in lines if who == side] for side in PITCHES}
    if fields.pop("heard", True):
        tones = [_tones(PITCHES[side], spans[side], seconds) for side in PITCHES]
        soundfile.write(folder / "call.wav", np.stack(tones, axis=1), RATE)
    result = Result(
        **{
            **{
                "actor": "cascade",
                "models": {"asr": "base"},
                "prompts": {},
                "version": "0",
                "seed": 100 + repeat,
            },
            **{"protocol": "native", "agent": "ws://shop:8765", "clock": "real-time", "scenario_digest": "d"},
            **{"line": LineConditions(), "reason": f"It {outcome}.", "checks": [], "trial": trial},
            "started_at": NOON + timedelta(seconds=repeat),
            "goals": [GoalResult(do="Order.", done=True, at_s=1)],
            "metrics": Metrics(seconds=seconds),
            **fields,
        },
        folder=folder,
        outcome=outcome,
        call_id=folder.name,
        scenario=scenario,
        grounds=[Ground.of(finding) for finding in found],
        speech=Speech(**spans),
    )
    result.write()
    return result


def failing(check, reason="It did not hold.", **fields):
    """The fields of a call that failed this one check."""
    result = CheckResult(check=check, passed=False, reason=reason, **fields)
    return {"checks": [result], "found": [CheckFailed(10, 0, reason)], "reason": reason}


def _tones(pitch, spans, seconds):
    times = np.arange(seconds * RATE) / RATE
    return sum(
        (0.4 * np.sin(2 * np.pi * pitch * times) * ((a <= times) & (times < b)) for a, b in spans), 0 * times
    )
