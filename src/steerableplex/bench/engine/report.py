"""Running the survey on this machine, and setting its findings beside their targets."""

import os
import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import torch

from steerableplex.actor.duplex.backend import choose_backend
from steerableplex.bench.engine import shape_of
from steerableplex.bench.engine.survey import Findings, Survey
from steerableplex.bench.engine.targets import TARGET_SECONDS, Row, rows
from steerableplex.bench.engine.workload import Workload
from steerableplex.core.errors import InputError, ModelError
from steerableplex.core.interpreter import protect_audio

_MOST_CALLS = 1024


@dataclass(frozen=True)
class Report:
    seconds: float
    hardware: str
    found: Findings
    targets_apply: bool
    """The size and the length are those that the targets are for."""
    torch_version: str = torch.__version__

    @property
    def table(self) -> list[Row]:
        return rows(self.found)


def measure(
    size: Literal["full", "tiny"],
    max_calls: int | None,
    seconds: float | None,
    device: str | None,
    baseline: bool,
    progress: Callable[[Report, object], None],
) -> Report:
    """`progress` gets the report so far, with each new measurement."""
    if max_calls is not None and not 1 <= max_calls <= _MOST_CALLS:
        raise InputError(f"--max-calls is {max_calls}. Give a number from 1 to {_MOST_CALLS}.")
    if seconds is not None and not 0 < seconds < float("inf"):
        raise InputError(f"--seconds is {seconds:g}. Give a number above 0.")
    backend = choose_backend(device)
    on_gpu = backend.device.type == "cuda"
    seconds = seconds or (TARGET_SECONDS if on_gpu else 1)
    workload = Workload(shape_of(size, on_gpu), seconds)
    processor = f"{platform.machine()} CPU, {torch.get_num_threads()} of {os.cpu_count()} threads"
    hardware = torch.cuda.get_device_name(backend.device) if on_gpu else processor
    protect_audio()
    report = Report(seconds, hardware, Findings(), size == "full" and seconds == TARGET_SECONDS)
    most = max_calls or (_MOST_CALLS if on_gpu else 2)
    try:
        Survey(workload, backend, most, report.found, partial(progress, report)).run(baseline)
    except torch.OutOfMemoryError as error:
        raise ModelError(f"{hardware} ran out of memory. Free it, or lower --max-calls.") from error
    return report
