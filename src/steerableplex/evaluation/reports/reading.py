"""Call folders as results. One that was cut off or is damaged becomes an `error`, and blocks no other."""

import contextlib
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from steerableplex.core.call_folder import EVENTS, RESULT, read_log, read_start
from steerableplex.core.call_log import CallLog
from steerableplex.core.errors import InputError
from steerableplex.core.events import TEXT, Started
from steerableplex.core.net.addresses import is_url, public_address
from steerableplex.core.redaction import HIDDEN
from steerableplex.core.scenario.model import LineConditions
from steerableplex.evaluation.ground import Ground
from steerableplex.evaluation.result import CheckResult, GoalResult, Metrics, Result, Speech
from steerableplex.evaluation.suite import last_tries

_Unread = Literal["cut_off", "not_scored", "damaged"]
_ADDRESS = re.compile(r'(https?|wss?)://[^\s"]*[^\s".,:;]')
_OF_START = {
    "call_id",
    "actor",
    "models",
    "seed",
    "version",
    "protocol",
    "agent",
    "clock",
    "started_at",
    "trial",
}


def read_calls(root: Path) -> list[Result]:
    """The last try of every call under the folder."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder.")
    if not (tries := read_tries(root)):
        raise InputError(f"{root} holds no call folders.")
    return last_tries(tries)


def read_tries(root: Path) -> list[Result]:
    # A full disk can leave a log in which no call began.
    logged = {path.parent for path in root.rglob(EVENTS) if path.is_file() and path.stat().st_size}
    tries = [read_call(folder) for folder in sorted(logged)]
    for folder in sorted({path.parent for path in root.rglob(RESULT)} - logged):
        with contextlib.suppress(InputError, OSError):  # Another program's file of that name.
            tries.append(Result.read(folder))
    return tries


def read_call(folder: Path) -> Result:
    try:
        return Result.read(folder)
    except FileNotFoundError:
        log = log_if_whole(folder)
    except (InputError, OSError):
        return _stand_in(
            folder, "damaged", f"Its {RESULT} cannot be read. `steerableplex score` writes it anew."
        )
    if not log:
        return _stand_in(folder, "damaged", f"It has no {RESULT}, and its {EVENTS} cannot be read.")
    if not log.end:
        return _stand_in(folder, "cut_off", "The call was cut off before its end, or is still going.")
    return _stand_in(folder, "not_scored", "The call was never scored. `steerableplex score` does that.")


def is_stand_in(call: Result) -> bool:
    return any(ground.kind in get_args(_Unread) for ground in call.grounds)


def log_if_whole(folder: Path) -> CallLog | None:
    try:
        return read_log(folder)
    except (InputError, OSError):
        return None


def start_if_whole(folder: Path) -> Started | None:
    try:
        return read_start(folder)
    except OSError:
        return None


def shareable(call: Result) -> Result:
    """Format 1 kept whole addresses, with any credentials in them."""
    if call.format > 1:
        return call
    shown = {
        "agent": _public(call.agent),
        "reason": _public(call.reason),
        "checks": [_with_public_address(check) for check in call.checks],
        "earlier": tuple(map(shareable, call.earlier)),
    }
    return call.model_copy(update=shown)


def _with_public_address(result: CheckResult) -> CheckResult:
    check = {key: _public(str(value)) if key == "verify" else value for key, value in result.check.items()}
    return result.model_copy(update={"check": check, "reason": _public(result.reason)})


def _public(text: str) -> str:
    return _ADDRESS.sub(lambda url: public_address(url[0]) if is_url(url[0], (url[1],)) else HIDDEN, text)


def _stand_in(folder: Path, kind: _Unread, reason: str) -> Result:
    log = log_if_whole(folder)
    seconds = max(event.at_s for event in log.events) if log else 0.0
    spans = {
        side: [(said.start_s, said.end_s) for said in (log.transcript if log else ()) if said.speaker == side]
        for side in ("caller", "agent")
    }
    return Result.model_validate(
        {
            **_particulars(folder, start_if_whole(folder)),
            **{"folder": folder, "outcome": "error", "reason": reason, "checks": [], "prompts": {}},
            "grounds": [Ground(kind=kind, at_s=seconds)],
            "metrics": Metrics(seconds=seconds),
            "speech": Speech(**spans),
        }
    )


def _particulars(folder: Path, start: Started | None) -> dict[str, object]:
    if not start:
        name = folder.resolve().name.encode(errors="replace").decode()
        unknown = dict.fromkeys(("scenario_digest", "actor", "version", "protocol", "agent", "clock"), "")
        return {
            **unknown,
            **{"call_id": name, "scenario": name, "goals": [], "models": {}, "seed": 0},
            "line": LineConditions(),
            "started_at": datetime.fromtimestamp(folder.stat().st_mtime, UTC),
        }
    return {
        **start.model_dump(include={"format", *_OF_START}),
        "mode": "text" if start.actor == TEXT else "voice",
        "scenario": start.scenario.name,
        "scenario_digest": start.scenario.digest,
        "goals": [GoalResult(do=goal.do, done=None) for goal in start.scenario.goals],
        **{name: getattr(start.scenario, name) for name in ("line", "tags", "variant")},
    }
