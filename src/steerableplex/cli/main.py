"""The `steerableplex` process: how it starts, and the status that it ends with."""

import logging
import os
import sys

from steerableplex.cli.pipes import READER_LEFT, guard_output
from steerableplex.cli.signals import defer, interruptible, leave, stop_status
from steerableplex.core.advice import named
from steerableplex.core.errors import InputError, SettingError, SteerablePlexError


def flag_of(setting: str) -> str:
    return named("cli", setting) if setting.isidentifier() else setting


def _run_command() -> int:
    # These take a second to import, in which a signal must already be handled.
    from cyclopts import CycloptsError

    from steerableplex.cli.app import app

    try:
        return app(exit_on_error=False) or 0
    except CycloptsError:  # It has printed the mistake.
        return 2


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0")  # The library alone hides them.
    pipes = guard_output()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("steerableplex.services").setLevel(logging.INFO)
    if sys.argv[1:2] in (["run"], ["score"]):
        defer()  # However early it is stopped, it must first replace the last run's exports.
    try:
        with interruptible():
            status = _run_command()
    except KeyboardInterrupt:
        status = 130
    except SettingError as error:
        print(flag_of(error.setting), error.problem, file=sys.stderr)
        status = 2
    except SteerablePlexError as error:
        print(error, file=sys.stderr)
        status = 2 if isinstance(error, InputError) else 3
    except Exception:
        if not stop_status():  # A library may turn the interruption into an error of its own.
            logging.exception("SteerablePlex failed")
        status = 3  # Python's own status for a crash is 1, which here would say that the agent failed.
    # A service ends well by being stopped, and keeps its 0.
    status = (stop_status() or status) if status else READER_LEFT * any(pipe.reader_left for pipe in pipes)
    if stop_status():
        leave(status)
    sys.exit(status)


if __name__ == "__main__":
    main()
