"""The benchmark of `sweep` and `shrink`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.cli.bench.figures import publish_rows
from steerableplex.cli.bench.flags import CallsOut, FirstSeed, Json

Runs = Annotated[int, Parameter(validator=Number(gte=0, lte=1000))]


def search(
    *,
    end_of_turn: Runs = 10,
    noise: Runs = 10,
    shrink: Runs = 3,
    seed: FirstSeed = 0,
    out: CallsOut = Path("runs"),
    as_json: Json = False,
) -> None:
    """Sweep and shrink in lockstep against agents with a planted limit or fault, and count what is found.

    Parameters
    ----------
    end_of_turn
        Sweeps of a pause's length, each against another end-of-turn threshold.
    noise
        Sweeps of the signal-to-noise ratio, each against another noise limit.
    shrink
        Failed calls of eight goals and four provocations to shrink, each with its fault in another place.
    """
    from steerableplex.bench.search import Row, measure
    from steerableplex.cli.terminal_search import Notices

    def line(name: str, row: Row) -> str:
        return f"{name:<16} " + "  ".join(f"{key} {value}" for key, value in row.items())

    rows = measure({"end-of-turn": end_of_turn, "noise": noise, "shrink": shrink}, seed, out, Notices())
    publish_rows(rows, as_json, line)
