"""The benchmarks of the server and of a suite under load: `suite`, `server`, `soak` and `long`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.cli.bench.figures import as_line, publish, publish_rows
from steerableplex.cli.bench.flags import Json
from steerableplex.cli.options import Count, DuplexFlags


def suite(
    *,
    count: Annotated[int, Parameter(validator=Number(gte=0))] = 48,
    at_once: Annotated[list[Count] | None, Parameter(consume_multiple=True)] = None,
    out: Path = Path("runs"),
    as_json: Json = False,
) -> None:
    """Time a suite of real-time Twilio calls with the real models, and the caller's gap with many at once.

    Parameters
    ----------
    count
        The calls of the suite, which has default settings. 0 leaves it out.
    at_once
        The values of --concurrency to try. By default 12.
    out
        Where the call folders go.
    """
    from steerableplex.bench.suite import measure
    from steerableplex.cli.bench.progress import TerminalProgress

    publish_rows(measure(count, at_once or [12], out, TerminalProgress()), as_json, as_line)


def server(
    *,
    calls: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None,
    seconds: Annotated[float, Parameter(validator=Number(gte=1, lte=600))] = 30,
    workers: Annotated[int, Parameter(validator=Number(gte=1, lte=64))] = 2,
    protocol: Literal["pcm", "twilio", "dial-in"] = "pcm",
    model: str | None = None,
    as_json: Json = False,
) -> None:
    """Hold many calls at once in a server whose models cost nothing, and time their frames' arrival.

    Parameters
    ----------
    calls
        The numbers of simultaneous calls to try, until one is too many. By default 32 64 80 96 112 128 160.
    seconds
        For how long all of them are held.
    workers
        As for `serve`.
    protocol
        Twilio wraps its audio in JSON. With dial-in, the agent dials the server over `native`.
    model
        A duplex model that reads instructions. Its engine then runs too, with a recording for its network.
    """
    from steerableplex.bench.server import Load, measure
    from steerableplex.cli.process import run_until_stopped

    publish(run_until_stopped(measure(calls or (), Load(protocol, seconds, workers, model))), as_json)


def soak(*, count: Count = 500, duplex: DuplexFlags = DuplexFlags(), as_json: Json = False) -> None:
    """Dial a server again and again, cutting each connection without warning, and count what is left.

    Parameters
    ----------
    count
        How many calls, after a few that warm the server up.
    """
    from steerableplex.bench import endurance

    publish(endurance.soak(count, duplex), as_json)


def long(
    *,
    minutes: Annotated[int, Parameter(validator=Number(gte=3, lte=25))] = 20,
    out: Path = Path("runs"),
    as_json: Json = False,
) -> None:
    """Hold one long call with the bundled agent in real time, and compare its last minute with its second.

    Parameters
    ----------
    minutes
        Its length.
    out
        Where the call folder goes.
    """
    from steerableplex.bench import endurance

    publish(endurance.long_call(minutes, out), as_json)
