"""The bundled scenarios, and the bundled agents as processes of their own."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from steerableplex.errors import InputError, SteerablePlexError
from steerableplex.scenario import Scenario
from steerableplex.scenario_file import by_name, load_scenarios
from steerableplex.validation import suggest

_SCENARIOS = Path(str(files("steerableplex.cli") / "scenarios"))
DEFECT_SCENARIOS = _SCENARIOS / "defects"
AGENT_VOICE = "linda"
LISTENING = "Listening on "


def bundled_scenarios() -> dict[str, Scenario]:
    return by_name(load_scenarios([_SCENARIOS / "coffee"]))


def bundled_scenario(name: str) -> Scenario:
    scenarios = bundled_scenarios()
    if name not in scenarios:
        raise InputError(f'No bundled scenario is called "{name}". {suggest(name, scenarios)}')
    return scenarios[name]


@contextlib.contextmanager
def agent_process(*command: str) -> Iterator[str]:
    """Run one of our commands that serves an agent on a free port, and give its address."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("STEERABLEPLEX_")}
    arguments = [sys.executable, "-m", "steerableplex.cli.main", *command, "--port", "0", "--until-eof"]
    # Its own session keeps Ctrl-C from it; it ends when our end of its input closes, however we end.
    with subprocess.Popen(
        arguments,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment,
        start_new_session=True,
    ) as process:
        assert process.stdout
        try:
            line = process.stdout.readline()
            if not line.startswith(LISTENING):
                raise SteerablePlexError("The bundled agent did not start; its own message is above.")
            yield line.removeprefix(LISTENING).strip()
        finally:
            process.terminate()
