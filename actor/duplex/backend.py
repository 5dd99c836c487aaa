"""How tensor code runs on a device: as CUDA graphs over padded batches, or eagerly. The code is the same."""

import gc
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from steerableplex.actor.duplex.attention import Attend, attend_eagerly
from steerableplex.errors import InputError, ModelError

Job = Callable[[], Tensor]


@dataclass(frozen=True)
class Backend:
    device: torch.device
    dtype: torch.dtype = torch.float32
    attend: Attend = attend_eagerly
    capture: Callable[[Job], Job] | None = None
    """Records a job, and gives a job that repeats its operations on the same memory."""

    def current(self) -> AbstractContextManager[Any]:
        """Graphs and Triton launch on the thread's current device, wherever their tensors are."""
        return torch.cuda.device(self.device) if self.device.type == "cuda" else nullcontext()


def choose_backend(name: str | None) -> Backend:
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cpu":
        return Backend(torch.device("cpu"))
    kind, colon, index = name.partition(":")
    if kind != "cuda" or (colon and not index.isdecimal()):
        raise InputError(f'The duplex actor cannot run on "{name}". Give cpu, cuda or cuda:N.')
    if int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"The device is {name}, and PyTorch sees {torch.cuda.device_count()} GPUs here.")
    device = torch.device("cuda", int(index or 0))
    if torch.cuda.get_device_capability(device) < (8, 0):
        raise ModelError(f"{torch.cuda.get_device_name(device)} has no bfloat16. Use an Ampere or newer GPU.")
    try:
        from steerableplex.actor.duplex.kernel import attend_with_kernel
    except ImportError as error:
        raise ModelError(f"The duplex actor needs Triton on a GPU, which needs Linux: {error}") from error
    capture = partial(_capture_graph, pool=torch.cuda.graph_pool_handle(), stream=torch.cuda.Stream(device))
    return Backend(device, torch.bfloat16, attend_with_kernel, capture)


def _capture_graph(job: Job, pool: Any, stream: torch.cuda.Stream) -> Job:
    # Compiling kernels and setting up libraries cannot be captured, so a first run gets them done.
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        job()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    # Other threads may be loading their own models onto the GPU meanwhile.
    with torch.cuda.graph(graph, pool=pool, stream=stream, capture_error_mode="thread_local"):
        result = job()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay


def batch_sizes(largest: int) -> list[int]:
    """Sizes to capture, close enough that padding is under a third of a batch."""
    sizes = {size << power for power in range(largest.bit_length()) for size in (1, 3)}
    return [*sorted(size for size in sizes if size < largest), largest]


class Stage:
    """A function of `[rows, width]` tensors, called with arrays of up to `largest` rows.

    Rows of zeros pad a batch, so the function must do no harm with them. Graphs share their memory: a result
    is good only until any stage runs again.
    """

    def __init__(
        self,
        function: Callable[..., Tensor],
        inputs: Sequence[tuple[int, torch.dtype]],
        largest: int,
        backend: Backend,
    ) -> None:
        self._function, self._backend = function, backend
        self._buffers = [
            torch.zeros(largest, width, dtype=kind, device=backend.device) for width, kind in inputs
        ]
        self._graphs: dict[int, Job] = {}
        if backend.capture:
            # Freeing an abandoned graph in the middle of a capture would spoil the capture.
            gc.collect()
            with backend.current(), torch.inference_mode():
                # The largest goes first, so that the others fit in the memory it leaves.
                for size in reversed(batch_sizes(largest)):
                    self._graphs[size] = backend.capture(partial(self._run, size))

    def __call__(self, *arrays: NDArray[Any]) -> Tensor:
        rows = len(arrays[0])
        size = min((size for size in self._graphs if size >= rows), default=rows)
        with self._backend.current(), torch.inference_mode():
            for buffer, array in zip(self._buffers, arrays, strict=True):
                padded = np.zeros((size, array.shape[1]), array.dtype)
                padded[:rows] = array
                buffer[:size].copy_(torch.from_numpy(padded))
            return (self._graphs[size]() if self._graphs else self._run(size))[:rows]

    def _run(self, size: int) -> Tensor:
        return self._function(*(buffer[:size] for buffer in self._buffers))
