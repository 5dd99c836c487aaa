"""The call folder: its files, and reading them back."""

import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import soundfile
from pydantic import ValidationError

from steerableplex.core.audio.frames import Audio
from steerableplex.core.call_log import CallLog
from steerableplex.core.errors import InputError, SteerablePlexError
from steerableplex.core.events import EVENT, FORMAT, ChecksReplaced, Event, Started

RECORDING = "call.wav"
CLEAN_CALLER = "caller.wav"
EVENTS = "events.jsonl"
RESULT = "result.json"


@dataclass(frozen=True, slots=True)
class Recording:
    caller: Audio
    """As spoken, before any noise or loss that the line added."""
    agent: Audio


def new_call_id(scenario: str, replica: str | None = None) -> str:
    """Sorts by time, says what it was, and is safe as a folder's name. A proxy routes by its `replica`."""
    short = re.sub(r",[\w.]+=", "-", scenario)  # A matrix's values tell its calls apart, and its keys do not.
    name = re.sub(r"[^a-z0-9]+", "-", short.lower())[:40].strip("-") or "call"
    call_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{name}-{secrets.token_hex(5)}"
    return f"{call_id}--{replica}" if replica else call_id


def cannot_write(folder: Path, error: OSError) -> SteerablePlexError:
    return SteerablePlexError(f"Cannot write to {folder}: {error.strerror}.")


def read_log(folder: Path) -> CallLog:
    path = folder / EVENTS
    if not path.is_file():
        raise InputError(f"{folder} is not a call folder: it has no {EVENTS}.")
    # A line counts once its newline is written, so a crash leaves no half event.
    lines = path.read_bytes().split(b"\n")[:-1]
    log = None
    for number, line in enumerate(lines, 1):
        try:
            event = EVENT.validate_json(line)
        except ValidationError as error:
            raise InputError(
                f"{path}:{number}: not an event of format {FORMAT}: {error.errors()[0]['msg']}."
            ) from error
        if log:
            log.add(event)
        elif isinstance(event, Started):
            log = CallLog(event)
    if not log:
        raise InputError(f"{path}: the log has no start.")
    return log


def read_start(folder: Path) -> Started | None:
    """A call's first event with its latest checks, without parsing the rest. None if it was never written."""
    with (folder / EVENTS).open("rb") as file:
        try:
            start = Started.model_validate_json(file.readline())
            for line in file:
                if line.startswith(b'{"type":"checks"') and line.endswith(b"\n"):
                    start = start.with_checks(ChecksReplaced.model_validate_json(line).expect)
        except ValidationError:
            return None
    return start


def append_event(folder: Path, event: Event) -> None:
    """Add to the log of a call that is over, in place of any half line that a crash left."""
    try:
        with (folder / EVENTS).open("r+b") as file:
            file.seek(file.read().rfind(b"\n") + 1)
            file.write(f"{event.model_dump_json()}\n".encode())
            file.truncate()
    except OSError as error:
        raise cannot_write(folder, error) from error


def read_recording(folder: Path) -> Recording:
    channels, _ = soundfile.read(folder / RECORDING, dtype="float32", always_2d=True)
    caller = channels[:, 0]
    if (folder / CLEAN_CALLER).is_file():
        caller, _ = soundfile.read(folder / CLEAN_CALLER, dtype="float32")
    return Recording(caller, channels[:, 1])
