"""`steerableplex bench engine`."""

import json as json_format
import os
import platform
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter
from rich.console import Console
from rich.table import Table

from steerableplex.errors import InputError

if TYPE_CHECKING:
    from steerableplex.actor.duplex.bench import Timing


def engine(
    *,
    size: Literal["full", "tiny"] = "full",
    calls: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None,
    seconds: float | None = None,
    device: str | None = None,
    baseline: bool = True,
    json: bool = False,
) -> None:
    """Time the duplex engine on random weights while instructions arrive, beside moshi's batched loop.

    Parameters
    ----------
    size
        PersonaPlex's size, which needs a GPU, or a tiny model. Mimi is at full size in both.
    calls
        The numbers of simultaneous calls to try. By default 1 32 64 128 on a GPU, and 1 2 on a CPU.
    seconds
        The length of each call. By default 120 on a GPU, and 4 on a CPU.
    device
        cpu, cuda or cuda:N. By default the GPU, if there is one.
    baseline
        Also time moshi's own loop.
    json
        Print the figures as JSON.
    """
    if min(calls or [1]) < 1 or not (seconds is None or 0 < seconds < float("inf")):
        raise InputError("The calls and the seconds must be above 0.")
    try:
        import torch

        from steerableplex.actor.duplex.backend import choose_backend
        from steerableplex.actor.duplex.bench import TINY, Bench
        from steerableplex.actor.duplex.shape import Shape
    except ModuleNotFoundError as error:
        raise InputError(f"The duplex engine needs {error.name}. Install steerableplex[duplex].") from error

    backend = choose_backend(device)
    on_gpu = backend.device.type == "cuda"
    if size == "full" and not on_gpu:
        raise InputError("The full size needs a GPU. On a CPU, give --size tiny.")
    seconds = seconds or (120 if on_gpu else 4)
    processor = f"{platform.machine()} CPU, {torch.get_num_threads()} of {os.cpu_count()} threads"
    hardware = torch.cuda.get_device_name(backend.device) if on_gpu else processor

    timings = []
    bench = Bench(TINY if size == "tiny" else Shape(), backend, seconds)
    for timing in bench.run(calls or ([1, 32, 64, 128] if on_gpu else [1, 2]), baseline):
        print(f"Tried {timing.loop} with a batch of {timing.calls}.", file=sys.stderr)
        timings.append(timing)
    held = {
        loop: max((timing.calls for timing in timings if timing.loop == loop and timing.real_time), default=0)
        for loop in dict.fromkeys(timing.loop for timing in timings)
    }

    if json:
        setup = {"size": size, "seconds": seconds, "hardware": hardware, "torch": torch.__version__}
        figures = {"timings": [asdict(timing) for timing in timings], "calls_in_real_time": held}
        print(json_format.dumps(setup | figures, indent=2))
        return
    console = Console(highlight=False)
    console.print(f"{size.capitalize()} size, random weights, calls of {seconds:g} s, on {hardware}")
    console.print(_table(timings))
    counts = ", ".join(f"{loop} {count}" for loop, count in held.items())
    console.print(f"Most calls held in real time (p99 < 80 ms): {counts}")


def _table(timings: "list[Timing]") -> Table:
    table = Table("loop", "calls", "instructions", "median ms", "p99 ms", "cache GiB", "GPU GiB", box=None)
    for timing in timings:
        figures = (
            timing.instructions,
            timing.median_ms,
            timing.p99_ms,
            timing.cache_gib,
            timing.peak_gpu_gib,
        )
        cells = ["-" if figure is None else f"{figure:g}" for figure in figures]
        table.add_row(timing.loop, str(timing.calls), *(cells if timing.fits else ["out of memory"]))
    return table
