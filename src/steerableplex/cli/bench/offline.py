"""The benchmarks that make no voice call: `caller`, `verdicts` and `text`."""

import asyncio
import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.cli.bench.figures import publish
from steerableplex.cli.bench.flags import CallsOut, Json
from steerableplex.cli.options import Count, LlmFlags, ScoringFlags, Seed, SpeechFlags, VerdictFlags
from steerableplex.core.errors import InputError


def caller(
    turns: Path,
    /,
    *,
    limit: Count | None = None,
    misses: Path | None = None,
    seed: Seed = 0,
    llm: LlmFlags = LlmFlags(),
    as_json: Json = False,
) -> None:
    """Put labelled turns to the director, and count its right moves. With --llm-url, the LLM reads them.

    Parameters
    ----------
    turns
        A .jsonl or .jsonl.gz file. Each line has "agent", "kind", "facts", "slots" and "caller".
    limit
        Take only the first turns.
    misses
        Write each wrong move to this file, as JSON lines.
    seed
        Chooses the value that is made wrong in each read-back.
    """
    from steerableplex.bench.caller import measure
    from steerableplex.core.labelled_turns import read_turns

    figures, wrong = asyncio.run(measure(read_turns(turns)[:limit], llm.endpoint, seed))
    publish(figures, as_json)
    if misses:
        try:
            misses.write_text("".join(f"{move.model_dump_json()}\n" for move in wrong), encoding="utf-8")
        except OSError as error:
            raise InputError(f"--misses {misses}: {error.strerror}.") from error


def verdicts(
    *,
    only: Literal["phrases", "timing"] | None = None,
    checks: Annotated[int, Parameter(validator=Number(gte=1, lte=100_000))] = 1000,
    language: Literal["en", "es", "fr"] = "en",
    voice: list[str] | None = None,
    seed: Seed = 0,
    out: CallsOut = Path("runs"),
    verdict: VerdictFlags = VerdictFlags(),
    speech: SpeechFlags = SpeechFlags(),
    as_json: Json = False,
) -> None:
    """Score built recordings whose right answers are known, and count the wrong and undecided checks.

    Parameters
    ----------
    only
        One of the two parts.
    checks
        The least number of checks on phrases. Half are near misses.
    language
        Spanish and French have only phrases, in Debian's recorded prompts.
    voice
        recorded, flite:NAME or espeak-ng:NAME, for the phrases. Repeat for more.
    seed
        Another seed gives other sentences and calls. In Spanish and French, odd and even share no prompt.
    """
    try:
        from steerableplex.bench.verdicts.figures import measure
    except ModuleNotFoundError as error:
        raise InputError(f'This benchmark needs its extra ({error}): pip install ".[bench]"') from error
    from steerableplex.cli.process import run_until_stopped

    settings = ScoringFlags(verdict=verdict, speech=speech).settings()
    figures = run_until_stopped(measure(only, checks, voice or (), seed, out, settings, language))
    if as_json:
        print(json.dumps(asdict(figures), indent=2))
        return
    print(*figures.misses, sep="\n")
    for name, tally in figures.rows.items():
        print(f"{name:<24}", *(f"{count:>5} {what.replace('_', ' ', 1)}" for what, count in tally.items()))


def text(*, repeat: Count = 25, out: CallsOut = Path("runs"), as_json: Json = False) -> None:
    """Run the clinic's scenarios in text mode, one call at a time, and time them.

    Parameters
    ----------
    repeat
        Calls for each of the four scenarios.
    """
    from steerableplex.bench.text_mode import measure

    publish(measure(repeat, out), as_json)
