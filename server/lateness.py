"""Counts the frames that we sent late, in runs."""

from typing import Literal

from steerableplex.audio import FRAME_MS
from steerableplex.events import Late
from steerableplex.log import CallLog
from steerableplex.server import telemetry

LATE_MS = 40


class Lateness:
    def __init__(self, log: CallLog) -> None:
        self._log = log
        self._runs: dict[str, Late] = {}
        self.max_ms = 0.0

    def add(self, now_s: float, late_ms: float, filler: bool) -> None:
        if late_ms > self.max_ms:
            self.max_ms = round(late_ms, 1)
        if late_ms <= LATE_MS and not filler and not self._runs:
            return
        self._extend("clock", now_s, late_ms if late_ms > LATE_MS else 0)
        starved = self._runs.get("actor")
        self._extend("actor", now_s, filler * FRAME_MS * (starved.frames + 1 if starved else 1))

    def close(self) -> None:
        self.add(0.0, 0.0, False)

    def _extend(self, cause: Literal["clock", "actor"], now_s: float, late_ms: float) -> None:
        run = self._runs.pop(cause, None)
        if late_ms:
            telemetry.LATE_FRAMES.labels(cause).inc()
            run = run or Late(at_s=now_s, cause=cause, frames=0, late_ms=0)
            worst_ms = max(run.late_ms, round(late_ms, 1))
            self._runs[cause] = run.model_copy(update={"frames": run.frames + 1, "late_ms": worst_ms})
        elif run:
            self._log.add(run)
