"""`demo`, `run` and `check`."""

import json
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.actor.advice import persona_note
from steerableplex.cli.options import (
    AgentFlags,
    AsJson,
    Count,
    DirectorFlags,
    ExportFlags,
    LineFlags,
    ModelFlags,
    PassRate,
    Port,
    ScenarioFlags,
    ScenarioPath,
    Seed,
)
from steerableplex.cli.signals import heed
from steerableplex.config import Settings
from steerableplex.core.agents import Agent
from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH, is_built_in
from steerableplex.core.private import sealed
from steerableplex.core.scenario.files import by_name

if TYPE_CHECKING:
    from steerableplex.runner.plan import Plan


@Parameter(name="*", group="Suite")
@dataclass(frozen=True)
class SuiteFlags:
    repeat: Count = 1
    """Calls for each scenario."""
    retries: Annotated[int, Parameter(validator=Number(gte=0, lte=10))] = 2
    """How often an invalid call is made again."""
    min_pass_rate: PassRate = 1.0
    """The share of each scenario's calls that must pass, such as 0.95. A broken `never_says` always fails."""
    resume: bool = False
    """Go on with the last run of the same command in --out, and make its `error` calls again."""
    seed: Seed | None = None
    """The first call's seed. By default a random one, which each result records."""

    def over(self, plan: "Plan") -> "Plan":
        return replace(plan, **{name: value for name, value in vars(self).items() if value is not None})


@Parameter(name="*", group="Where calls run")
@dataclass(frozen=True)
class HostFlags:
    concurrency: Annotated[int, Parameter(validator=Number(gte=1, lte=1024))] | None = None
    """Calls at once. By default as many as the machine and the agent keep up with, up to 12. With --ray, over
    the whole cluster."""
    ray: str | None = None
    """Spread the calls over the Ray cluster whose head is at this HOST:PORT."""
    port: Port | None = None
    """Take instructions for the live calls on this local port."""
    directing: DirectorFlags = field(default_factory=DirectorFlags)

    def settings(self, models: ModelFlags) -> Settings:
        director = self.directing.settings(self.port)
        return models.settings(concurrency=self.concurrency, ray=self.ray, director=director)


def demo(
    scenario: str = "book-cleaning",
    /,
    *,
    out: Path = Path("runs"),
    lockstep: bool = False,
    seed: Seed | None = None,
    port: Port | None = None,
    line: LineFlags = LineFlags(),
    models: ModelFlags = ModelFlags(),
    directing: DirectorFlags = DirectorFlags(),
) -> int:
    """Start a bundled agent, and make a call to it.

    Parameters
    ----------
    scenario
        A bundled scenario's name. It decides the agent: the clinic or the coffee shop.
    out
        Where the call folder goes.
    lockstep
        Stop call time while either side computes, for a machine too slow for real time.
    seed
        Seeds the line and the actor. By default a random one, which the result records.
    port
        Take instructions for the live call on this local port.
    """
    from steerableplex.cli.console import err
    from steerableplex.cli.terminal_run import run_in_terminal
    from steerableplex.demo.bundled import (
        AGENT_VOICE,
        agent_command,
        agent_process,
        bundled_scenario,
        verifying_at,
    )
    from steerableplex.runner.fetching import fetch_models
    from steerableplex.runner.plan import Plan
    from steerableplex.services.tts.piper import voice_file

    chosen = line.over(bundled_scenario(scenario))
    settings = models.settings(director=directing.settings(port))
    err.print("Starting the bundled agent. The first run downloads about 1.4 GB of models.", style="dim")
    fetch_models(settings.speech)
    if chosen.language == ENGLISH:
        voice_file(AGENT_VOICE)
    with agent_process(*agent_command(scenario)) as url:
        plan = Plan([verifying_at(url, chosen)], Agent(url, lockstep=lockstep, surface="cli"))
        return run_in_terminal(SuiteFlags(seed=seed).over(plan), out, settings).exit_code


def run(
    *scenarios: ScenarioPath,
    agent_flags: AgentFlags = AgentFlags(),
    out: Path = Path("runs"),
    replay: Path | None = None,
    as_json: AsJson = False,
    choice: ScenarioFlags = ScenarioFlags(),
    suite: SuiteFlags = SuiteFlags(),
    files: ExportFlags = ExportFlags(),
    hosting: HostFlags = HostFlags(),
    line: LineFlags = LineFlags(),
    models: ModelFlags = ModelFlags(),
) -> int:
    """Call an agent, and judge it. Exits 0 if all passed, 1 if any failed, and 3 if any gave no verdict.

    Parameters
    ----------
    scenarios
        Scenario files, folders of them, or a Full-Duplex-Bench v2 task file.
    out
        Where the call folders go.
    replay
        A call folder whose caller's lines are played again. A scenario given with it supplies the checks.
    as_json
        Print only the summary, as JSON.
    """
    if not scenarios and not replay:
        raise InputError("Give scenarios, or --replay CALL.")

    from steerableplex.evaluation.reports.exports import Exports
    from steerableplex.evaluation.reports.live_exports import LiveExports

    # Before anything that is slow or may fail, so that an earlier run's files never stand for this one.
    with LiveExports(Exports(**vars(files)), suite.min_pass_rate) as exports:
        agent, settings = agent_flags.chosen, hosting.settings(models)
        loaded = list(by_name(choice.load(scenarios)).values())
        line.require_unvaried([] if replay else loaded)
        exports.expect([] if replay else [each.name for each in loaded] * suite.repeat)
        heed()

        from steerableplex.cli.terminal_run import run_in_terminal
        from steerableplex.runner.plan import Plan
        from steerableplex.runner.replay import load_replay

        plan = load_replay(replay, loaded, choice.values).plan(agent) if replay else Plan(loaded, agent)
        sources = [str(path.resolve()) for path in scenarios] or plan.sources
        plan = replace(suite.over(plan), scenarios=list(map(line.over, plan.scenarios)), sources=sources)
        exports.expect([each.name for each in plan.scenarios] * suite.repeat)
        return run_in_terminal(plan, out, settings, exports.add, as_json).exit_code


def check(*scenarios: ScenarioPath, choice: ScenarioFlags = ScenarioFlags(), as_json: AsJson = False) -> None:
    """Validate scenarios, without a call.

    Parameters
    ----------
    scenarios
        Scenario files, folders of them, or a Full-Duplex-Bench v2 task file.
    as_json
        Print the scenarios as they were understood.
    """
    if not scenarios:
        raise InputError("Give at least one scenario file or folder.")
    from steerableplex.evaluation.scenario_language import require_its_language

    loaded = choice.load(scenarios)
    for scenario in loaded:
        require_its_language(scenario)
    if any(scenario.sound_files for scenario in loaded):
        from steerableplex.server.call.sounds import read_sound

        for path in {path for scenario in loaded for path in scenario.sound_files}:
            read_sound(path)
    for note in dict.fromkeys(filter(None, map(persona_note, loaded))):
        print(note, file=sys.stderr)
    if as_json:
        print(
            json.dumps([sealed(each).model_dump(mode="json", exclude_none=True) for each in loaded], indent=2)
        )
        return
    for scenario in loaded:
        needs_llm = (
            not all(goal.exact for goal in scenario.goals)
            or any(check.needs_judge for check in scenario.expect)
            or not is_built_in(scenario.language)
        )
        print(
            f"{scenario.name}: {len(scenario.goals)} goals, {len(scenario.expect)} checks"
            + ", needs an LLM" * needs_llm
        )
