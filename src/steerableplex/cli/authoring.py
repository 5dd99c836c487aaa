"""`init`, `schema`, `generate` and `import`: the commands that help to write scenarios."""

import json
import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.cli.options import LlmFlags, Seed, SpeechFlags, VariableFlags
from steerableplex.config import Settings
from steerableplex.core.errors import InputError, ModelError
from steerableplex.core.language import ENGLISH
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.printable import printable

_FIRST_WORDS = 12


@Parameter(name="*", group="LLM")
@dataclass(frozen=True)
class WriterFlags(LlmFlags):
    llm_url: str | None = None
    """The OpenAI-compatible endpoint that writes the scenarios. They then run without it."""
    llm_timeout: Annotated[float, Parameter(validator=Number(gt=0, lte=3600))] = 120.0
    """Seconds to wait for one answer."""
    llm_reasoning_effort: str | None = None
    """Such as "low". By default a reasoning model keeps its own."""


def init(folder: Path = Path(), /) -> None:
    """Write a first scenario, and a pytest file that calls an agent with it. No file is overwritten.

    Parameters
    ----------
    folder
        Where they go.
    """
    from steerableplex.authoring.project import TEST, start_project

    for path, is_new in start_project(folder):
        print(f"Wrote {path}" if is_new else f"Kept {path}, which exists")
    print(
        f"\nPut your agent's address in {folder / TEST}, or start ours with `steerableplex agent`. Then:\n"
        f"  pytest {shlex.quote(str(folder / TEST))}"
    )


def schema() -> None:
    """Print the JSON Schema of a scenario file, with every installed check, for an editor."""
    from steerableplex.core.scenario.schema import scenario_schema

    print(json.dumps(scenario_schema(), indent=2))


def generate(
    prompt_file: Path,
    /,
    *,
    out: Path = Path("scenarios"),
    count: int = 12,
    tools: Path | None = None,
    protocol: str | None = None,
    language: str = ENGLISH,
    seed: Seed = 0,
    llm: WriterFlags = WriterFlags(),
) -> None:
    """Write a suite from an agent's prompt, through an LLM. No file is overwritten.

    It has plain calls, changes of mind, missing facts, and requests that must be refused.

    Parameters
    ----------
    prompt_file
        The agent's system prompt, as text.
    out
        The folder that the scenarios go into.
    count
        How many to write, up to 200.
    tools
        A JSON or YAML file of the agent's tools, as OpenAI, Anthropic or MCP has them.
    protocol
        The one that the suite will run on. If it shows no tool calls, no `called` check is written.
    language
        The caller's: en, es or fr.
    seed
        Another gives other scenarios.
    """
    from steerableplex.authoring.generating import suite

    if not (endpoint := llm.endpoint):
        raise InputError(
            "generate needs an LLM. Name an OpenAI-compatible endpoint with --llm-url and --llm-model."
        )
    written: list[Scenario] = []

    def show(path: Path, scenario: Scenario) -> None:
        written.append(scenario)
        print(printable(f"Wrote {path}: {scenario.goals[0].say}"), flush=True)

    try:
        made = suite.generate(
            prompt_file,
            endpoint,
            count=count,
            out=out,
            tools=tools,
            protocol=protocol,
            language=language,
            seed=seed,
            timeout_s=llm.llm_timeout,
            on_written=show,
        )
    except (ModelError, KeyboardInterrupt):
        if written:
            print(
                f"\nStopped after {len(written)} of {count} scenarios. They are kept, and another run adds "
                "to them."
            )
        raise
    discarded = (
        "; ".join(f"{reason} ({times})" for reason, times in made.discarded.items()) or "no usable answer"
    )
    way_out = (
        f"What the model gave: {discarded}. Try another --seed, a larger model, or a prompt that says more."
    )
    if not written:
        raise ModelError(f"The LLM {endpoint.model} gave no scenario that could be used. {way_out}")
    kinds = Counter(tag for scenario in written for tag in scenario.tags)
    tally = ", ".join(f"{kinds[kind]} {kind}" for kind in suite.KINDS)
    if len(written) < count:
        print(f"\nWrote only {len(written)} of the {count} scenarios asked for: {tally}. {way_out}")
    else:
        print(f"\nWrote {count} scenario{'s' * (count > 1)}: {tally}.")
    if not protocol and any(check.needs_tool_calls for scenario in written for check in scenario.expect):
        print(
            "Some check tool calls. For a protocol that shows none, such as twilio or sip, generate with "
            "--protocol."
        )
    print(
        f"Read them, since a model wrote the values. Then:\n  steerableplex run {shlex.quote(str(out))} "
        "--agent ADDRESS"
    )


def import_(
    recording: Path,
    second: Path | None = None,
    /,
    *,
    out: Path = Path(),
    agent_channel: Literal["left", "right"] | None = None,
    language: str | None = None,
    checks: Annotated[list[Path] | None, Parameter(alias="--scenario")] = None,
    variables: VariableFlags = VariableFlags(),
    speech: SpeechFlags = SpeechFlags(),
) -> None:
    """Turn a recorded call into a scenario, with a check on each fault that can be heard. It needs no LLM.

    Parameters
    ----------
    recording
        A stereo recording, the caller's side of one, or a call folder.
    second
        The agent's side, if each side has a file of its own.
    out
        A new .yaml file, or the folder for one. No file is overwritten.
    agent_channel
        Where the agent is in a recording. By default on the right, or in the second file.
    language
        That of a recording: en, es or fr. By default en.
    checks
        A file of further checks, such as a `verify` of what was booked.
    """
    from steerableplex.authoring.importing.draft import PERSONAL
    from steerableplex.authoring.importing.recording import import_call

    made = import_call(
        recording,
        second,
        out=out,
        agent_channel=agent_channel,
        language=language,
        checks=checks or (),
        variables=variables.values,
        settings=Settings(speech=speech.settings),
    )
    scenario, spoken = made.scenario, made.agent_opening.split()
    opening = " ".join(spoken[:_FIRST_WORDS]) + " …" * (len(spoken) > _FIRST_WORDS)
    parts = {"goal": scenario.goals, "fact": scenario.facts, "check": scenario.expect}
    counts = ", ".join(f"{len(part)} {name}{'s' * (len(part) != 1)}" for name, part in parts.items())
    lines = [
        f'The side taken for the agent begins "{opening}"'
        if spoken
        else "No words were heard from the agent.",
        f"Wrote {made.path}: {counts}.",
        *(f"Fault: {fault}" for fault in made.faults),
        *(f"Note: {unknown}" for unknown in made.unknowns),
        *[f'Note: lines with doubtful words: {made.doubtful_lines}. Look for "Doubtful" in the file.']
        * bool(made.doubtful_lines),
        PERSONAL,
    ]
    print("\n".join(map(printable, lines)))
