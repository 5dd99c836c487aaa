import contextlib
import os
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

STEERABLEPLEX = [sys.executable, "-m", "steerableplex.cli.main"]


def require(found, reason):
    """An outside program may be missing on a laptop, but never in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def steerableplex(*arguments, env=None):
    command = [*STEERABLEPLEX, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until_up(url, process):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while process.poll() is None:
        with contextlib.suppress(OSError), opener.open(url, timeout=5):
            return
        time.sleep(0.2)
    pytest.fail(f"{process.args} ended with status {process.returncode}")
