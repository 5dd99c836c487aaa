"""The bundled scenarios, and the bundled agents as processes of their own."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

from steerableplex.core.errors import InputError, SteerablePlexError
from steerableplex.core.scenario.files import by_name, load_scenarios
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.validation import suggest
from steerableplex.demo.clinic.config import Habit

_SCENARIOS = Path(str(files("steerableplex.demo") / "scenarios"))
DEFECT_SCENARIOS = _SCENARIOS / "defects"
AGENT_VOICE = "linda"
LISTENING = "Listening on "
CLINIC_HABITS: dict[str, tuple[Habit, ...]] = {
    "book-cleaning": ("spelling", "wrong-read-back", "short-hold"),
    "keypad-booking": ("menu", "key-in", "two-times"),
    "referral": ("been-before", "code", "insurance", "upsell"),
    "transferred": ("late-greeting", "transfer", "day-again", "slow-sentences", "hangs-up"),
}
"""What each of the clinic's scenarios is written to meet."""
TRANSLATED_HABITS: dict[str, tuple[Habit, ...]] = {
    "cita-limpieza": ("been-before", "spelling", "wrong-read-back"),
    "cita-teclado": ("menu", "key-in", "two-times", "upsell"),
    "rdv-detartrage": ("been-before", "spelling", "wrong-read-back"),
    "rdv-clavier": ("menu", "key-in", "two-times", "upsell"),
}
"""The same for its scenarios in Spanish and French."""

_USUAL_AGENT = "http://127.0.0.1:8765"


def bundled_scenarios() -> dict[str, Scenario]:
    """Those of the coffee agent."""
    return by_name(load_scenarios([_SCENARIOS / "coffee"]))


def bundled_scenario(name: str) -> Scenario:
    scenarios = by_name(load_scenarios([*sorted(_SCENARIOS.glob("clinic*")), _SCENARIOS / "coffee"]))
    if name not in scenarios:
        raise InputError(f'No bundled scenario is called "{name}". {suggest(name, scenarios)}')
    return scenarios[name]


def clinic_command(habits: Iterable[Habit]) -> list[str]:
    return ["agent", "--clinic", *(word for habit in habits for word in ("--habit", habit))]


def agent_command(scenario: str) -> list[str]:
    """The command that serves a bundled scenario's agent."""
    if not (habits := (CLINIC_HABITS | TRANSLATED_HABITS).get(scenario)):
        return ["agent"]
    return [*clinic_command(habits), "--wording", "0", "--language", bundled_scenario(scenario).language]


def verifying_at(url: str, scenario: Scenario) -> Scenario:
    """The scenario, with `verify` asking the agent at this address and not the one on the usual port."""
    address = url.replace("ws://", "http://")
    expect = [
        check.with_address(check.secret_address.replace(_USUAL_AGENT, address))
        if check.secret_address
        else check
        for check in scenario.expect
    ]
    return scenario.model_copy(update={"expect": expect})


@contextlib.contextmanager
def agent_process(*command: str) -> Iterator[str]:
    """Run one of our commands that serves an agent on a free port, and give its address."""
    # Our flags' variables are not meant for it, but the folders of models are.
    flags = [key for key in os.environ if key.startswith("STEERABLEPLEX_") and not key.endswith("_DIR")]
    environment = {key: value for key, value in os.environ.items() if key not in flags}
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
