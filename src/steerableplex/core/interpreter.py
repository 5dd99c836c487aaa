"""Keeps Python itself from delaying a frame."""

import contextlib
import gc
import sys
from collections.abc import Iterator
from typing import Any

from threadpoolctl import ThreadpoolController

_SWITCH_INTERVAL_S = 0.001


def freeze_heap() -> None:
    """A full collection over the libraries' objects takes longer than a frame. Call while no call is live."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def protect_audio() -> None:
    """Call once the models are loaded."""
    freeze_heap()
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    _openblas().limit(limits=1)


@contextlib.contextmanager
def audio_protected() -> Iterator[None]:
    """The same for a while, since the process may be a user's."""
    interval_s, blas = sys.getswitchinterval(), _openblas().limit()
    protect_audio()
    try:
        yield
    finally:
        if interval_s > _SWITCH_INTERVAL_S:  # Or another simulator set it, and may still be running.
            sys.setswitchinterval(interval_s)
            blas.restore_original_limits()
            gc.unfreeze()


def _openblas() -> Any:
    """After each small product, NumPy's spare threads spin for longer than a frame."""
    return ThreadpoolController().select(internal_api="openblas")
