"""How much of the machine the live calls take, and whether there is enough left for one more."""

import contextlib
import os
import sys
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import psutil

from steerableplex.services.worker import BEHIND_LIVE_CALLS

_USABLE = 0.8
"""Turns end at random, so on a fuller machine they queue for STT."""
_OTHERS_WEIGHT = 3
"""Another process may be the agent. Its latency is what we measure, so it gets more room than we do."""
_SHORTEST_S, _LONGEST_S = 1.5, 12.0


@dataclass(frozen=True, slots=True)
class Usage:
    """Seconds, each counted from some earlier moment."""

    at_s: float
    call_s: float
    """For which calls were live."""
    ours_s: float
    """The CPU time of this process, without the models that run behind the live calls."""
    others_s: float


class Headroom:
    def __init__(self, cores: float) -> None:
        self._cores = cores
        self._samples: deque[Usage] = deque()

    def add(self, usage: Usage) -> None:
        self._samples.append(usage)
        while len(self._samples) > 2 and usage.at_s - self._samples[1].at_s >= _LONGEST_S:
            self._samples.popleft()

    def holds(self, calls: int) -> bool:
        """If each costs what those of the last seconds did."""
        first, last = self._samples[0], self._samples[-1]
        if (call_s := last.call_s - first.call_s) < _SHORTEST_S:
            return False
        spent_s = last.ours_s - first.ours_s + _OTHERS_WEIGHT * max(0, last.others_s - first.others_s)
        return calls * spent_s / call_s <= _USABLE * self._cores


class Machine:
    def __init__(self) -> None:
        self._process = psutil.Process()
        count = psutil.cpu_count() or 1
        self._cpus = os.sched_getaffinity(0) if sys.platform == "linux" else set(range(count))
        self.cores = min(len(self._cpus), _quota())
        self._lowest = self._process.nice() + BEHIND_LIVE_CALLS
        self._background_s: dict[int, float] = {}

    def usage(self, call_s: float) -> Usage:
        """It reads files, so it is for a thread."""
        own_s, times = time.process_time(), psutil.cpu_times(percpu=True)
        busy_s = sum(
            each.user + each.nice + each.system for cpu, each in enumerate(times) if cpu in self._cpus
        )
        if self.cores < len(self._cpus):  # A quota is spent at any priority, and by this container alone.
            return Usage(time.monotonic(), call_s, own_s, (busy_s - own_s) * self.cores / len(self._cpus))
        for thread in self._process.threads() if sys.platform == "linux" else ():
            with contextlib.suppress(ProcessLookupError):
                if os.getpriority(os.PRIO_PROCESS, thread.id) >= self._lowest:
                    self._background_s[thread.id] = thread.user_time + thread.system_time
        return Usage(time.monotonic(), call_s, own_s - sum(self._background_s.values()), busy_s - own_s)


def _quota() -> float:
    """In cores, for a container that has one."""
    try:
        allowed, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return int(allowed) / int(period)
    except (OSError, ValueError):  # Its word for no limit is "max".
        return float("inf")
