"""The command line's `STEERABLEPLEX_*` variables, for a program that has no flags of ours, such as pytest."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cyclopts import App, CycloptsError
from cyclopts.config import Env

from steerableplex.cli.options import AgentFlags, ModelFlags, ScenarioFlags
from steerableplex.config import Settings
from steerableplex.core.agents import Agent
from steerableplex.core.errors import InputError

VARIABLES = Env("STEERABLEPLEX_", command=False)


def settings_from_environment() -> Settings:
    def read(models: ModelFlags = ModelFlags()) -> Settings:
        return models.settings()

    settings: Settings = _parsed(read, [])
    return settings


def agent_from_environment(url: str | None, protocol: str | None) -> Agent:
    """What is given takes the place of its variable."""

    def read(flags: AgentFlags = AgentFlags()) -> Agent:
        return flags.chosen

    agent: Agent = _parsed(read, [f"--agent={url}"] * bool(url) + [f"--protocol={protocol}"] * bool(protocol))
    return agent


def choice_from_environment(given: Mapping[str, Sequence[str]]) -> ScenarioFlags:
    """`given` has values by flag. Each flag takes the place of its variable."""

    def read(flags: ScenarioFlags = ScenarioFlags()) -> ScenarioFlags:
        return flags

    choice: ScenarioFlags = _parsed(read, [f"--{flag}={value}" for flag in given for value in given[flag]])
    return choice


def _parsed(read: Callable[..., Any], flags: list[str]) -> Any:
    app = App(default_command=read, config=VARIABLES, result_action="return_value")
    try:
        return app(flags, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise InputError(str(error)) from None
