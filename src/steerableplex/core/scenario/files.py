"""Scenario files and folders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self, TypeVar

import yaml

from steerableplex.core.errors import InputError
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.model import BACKGROUNDS, VOICE_FILE_SUFFIXES, Scenario
from steerableplex.core.scenario.task_file import load_tasks
from steerableplex.core.scenario.yaml_file import Document, compose, read_bounded
from steerableplex.core.validation import Location

SUFFIXES = (".yaml", ".yml")

_MOST_GOALS = 200

T = TypeVar("T")
StrPath = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Checks:
    """Those of one scenario, for judging a call that has been made."""

    path: Path
    name: str
    expect: list[Check]
    for_any_call: bool = False
    """The file holds neither goals nor a name."""

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        return cls(Path(scenario.name), scenario.name, scenario.expect, for_any_call=not scenario.goals)


def load_scenarios(paths: Sequence[Path]) -> list[Scenario]:
    """Every scenario in these files and folders. One error lists the mistakes of them all."""
    return _load_all(paths, _load_file)


def load_checks(paths: Sequence[Path]) -> list[Checks]:
    """The same, where a file may also hold `expect:` with no goals, or just the list of checks."""
    return _load_all(paths, _load_checks)


def _load_all(paths: Sequence[Path], load: Callable[[Path], list[T]]) -> list[T]:
    loaded: list[T] = []
    problems: list[str] = []
    for path in paths:
        files = _files_in(path) if path.is_dir() else [path]
        if not files:
            problems.append(f"{path}: the folder holds no .yaml file.")
        for file in files:
            try:
                loaded += load(file)
            except InputError as error:
                problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return loaded


def by_name(scenarios: Sequence[Scenario]) -> dict[str, Scenario]:
    """Results are grouped by name, so two scenarios cannot share one."""
    named: dict[str, Scenario] = {}
    for scenario in scenarios:
        if named.setdefault(scenario.name, scenario) != scenario:
            raise InputError(
                f'Two different scenarios are called "{scenario.name}". Give each its own "name:".'
            )
    return named


def _files_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _load_file(path: Path) -> list[Scenario]:
    if path.suffix.lower() == ".json":
        return [task.scenario for task in load_tasks(path)]
    return _parse(path, read_bounded(path), path.parent)


def _load_checks(path: Path) -> list[Checks]:
    if path.suffix.lower() == ".json":
        return [Checks(path, scenario.name, scenario.expect) for scenario in _load_file(path)]
    if not (roots := compose(path, read_bounded(path))):
        raise InputError(f'{path}:1: the file is empty. List the checks under "expect:".')
    return [_checks_in(path, root) for root in roots]


def _checks_in(path: Path, root: yaml.Node) -> Checks:
    if isinstance(root, yaml.SequenceNode):
        heading = yaml.ScalarNode("", "expect", root.start_mark, root.start_mark)
        root = yaml.MappingNode("", [(heading, root)], root.start_mark, root.end_mark)
    document = _ScenarioDocument(path, root, path.parent)
    is_scenario, is_named = bool(document.values.get("goals")), "name" in document.values
    document.values.setdefault("name", path.stem)
    if is_scenario:
        scenario = document.read(Scenario)
        return Checks(path, scenario.name, scenario.expect)
    # Any goal that `after_goal` names is one of the stored call's.
    document.values["goals"] = ["Any goal."] * _MOST_GOALS
    scenario = document.read(Scenario)
    if not scenario.expect:
        raise InputError(document.problem(("expect",), 'there are no checks. List them under "expect:".'))
    return Checks(path, scenario.name, scenario.expect, for_any_call=not is_named)


def parse_scenario(text: str) -> Scenario:
    """One scenario from text that did not come from a file, and so can name none."""
    first, *rest = _parse(Path("scenario"), text.encode(errors="replace"), None)
    if rest:
        raise InputError("Give one scenario.")
    return first


def to_yaml(scenario: Scenario) -> str:
    values = scenario.model_dump(mode="json", exclude_defaults=True)
    for goal in values["goals"]:
        if goal["do"] == goal.get("say"):
            del goal["do"]
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, width=200)


def _parse(path: Path, data: bytes, folder: Path | None) -> list[Scenario]:
    if not (roots := compose(path, data)):
        raise InputError(f'{path}:1: the file is empty. A scenario needs at least "goals".')
    scenarios = []
    for root in roots:
        document = _ScenarioDocument(path, root, folder)
        document.values.setdefault("name", path.stem)
        scenarios.append(document.read(Scenario))
        if not scenarios[-1].goals:
            raise InputError(document.problem(("goals",), '"goals" is empty.'))
    return scenarios


class _ScenarioDocument(Document):
    def __init__(self, path: Path, root: yaml.Node, folder: Path | None) -> None:
        self._folder = folder
        super().__init__(path, root)

    def _scalar(self, node: yaml.Node, at: Location) -> str:
        text = super()._scalar(node, at)
        is_voice = at == ("voice",) and text.lower().endswith(VOICE_FILE_SUFFIXES)
        is_noise = at == ("line", "noise") and text not in BACKGROUNDS
        is_sound = is_noise or (at[:1] == ("goals",) and at[-1] == "clip")
        if self._folder and (is_voice or is_sound):
            beside = self._folder / text
            if beside.is_file():
                return str(beside.resolve())
            if is_sound:
                raise InputError(self.problem(at, f"no such file: {beside}. Paths start at the scenario."))
        return text
