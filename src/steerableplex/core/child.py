"""Starting a process of our own, which ends with us."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence

_START = "import pickle, sys; sys.path[:], job = pickle.load(sys.stdin.buffer); pickle.loads(job)()"


def start_child(
    job: Callable[[], None], descriptors: Sequence[int], variables: Mapping[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    """The job must exit when our end of one of the `descriptors` closes. Ctrl-C reaches only us.

    `multiprocessing` will not do: it would run a user's script again.
    """
    child = subprocess.Popen(
        [sys.executable, "-P", "-c", _START],
        stdin=subprocess.PIPE,
        pass_fds=descriptors,
        env={**os.environ, **(variables or {})},
        process_group=0,
    )
    assert child.stdin
    with child.stdin:
        pickle.dump((sys.path, pickle.dumps(job)), child.stdin)
    return child


def how_it_ended(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
