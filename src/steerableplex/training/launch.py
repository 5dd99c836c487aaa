"""What each training command starts with. Importing this needs no torch, and is quick."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from steerableplex.core.errors import InputError, ModelError
from steerableplex.services.llm.endpoint import Endpoint

if TYPE_CHECKING:
    from steerableplex.services.llm.chat import EndpointChat
    from steerableplex.training.engine.processes import Processes

_LLM_RETRIES = 5
_LLM_TIMEOUT_S = 300


@contextmanager
def training_processes(device: str | None, needs: Sequence[str] = ("tensorboard",)) -> Iterator["Processes"]:
    """`needs` are the modules besides torch that are best missed before any model has loaded."""
    try:
        for module in needs:
            import_module(module)
        import torch

        from steerableplex.training.engine.processes import init_processes
    except ModuleNotFoundError as error:
        raise InputError(f'Training needs its extra ({error}). Install it: pip install ".[train]"') from error
    logging.getLogger("steerableplex.training").setLevel(logging.INFO)
    try:
        with init_processes(device) as processes:
            yield processes
    except torch.OutOfMemoryError as error:
        raise ModelError(
            "The GPU is out of memory. Free it, or lower micro_batch or seconds (sft), or groups (gdpo)."
        ) from error


def patient_chat(llm: Endpoint | None) -> "EndpointChat | None":
    """Nothing waits on these answers in real time."""
    from steerableplex.services.llm.chat import EndpointChat

    return EndpointChat(replace(llm, timeout_s=_LLM_TIMEOUT_S), _LLM_RETRIES) if llm else None
