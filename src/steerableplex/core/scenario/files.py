"""Scenario files and folders."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any, Self, TypeVar

import yaml

from steerableplex.core.errors import InputError
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.document import ScenarioDocument
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.scenario.tags import TagFilter
from steerableplex.core.scenario.task_file import load_tasks
from steerableplex.core.scenario.variables import FromEnvironment, Values, Variables, escape
from steerableplex.core.scenario.yaml_file import Mistake, YamlError, compose, read_bounded
from steerableplex.core.validation import Location

SUFFIXES = (".yaml", ".yml")

_MOST_GOALS = 200

T = TypeVar("T")
StrPath = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Checks:
    """Those of one scenario, for judging a call that has been made."""

    path: Path
    name: str
    expect: list[Check]
    for_any_call: bool = False
    """The file holds neither goals nor a name."""
    language: str | None = None
    """If the file states one."""

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        return cls(
            Path(scenario.name),
            scenario.name,
            scenario.expect,
            not scenario.goals,
            _stated_language(scenario),
        )


def _stated_language(*variants: Scenario) -> str | None:
    stated = {each.language for each in variants if "language" in each.model_fields_set}
    return stated.pop() if len(stated) == 1 else None


def load_scenarios(
    paths: Sequence[Path], variables: Values | None = None, tags: TagFilter | None = None
) -> list[Scenario]:
    """Every scenario in these files and folders, and for a matrix its variants. One error lists all mistakes.

    `${NAME}` comes from `variables`, or else from the environment.
    """
    scenarios, tagged = load_tagged(paths, variables, tags := tags or TagFilter())
    tags.require_use(tagged)
    return scenarios


def load_tagged(
    paths: Sequence[Path], variables: Values | None, tags: TagFilter
) -> tuple[list[Scenario], list[list[str]]]:
    """Those that the filter admits, and the tags of them all. The others may lack their variables."""
    known = _with_environment(variables)
    tagged: list[list[str]] = []

    def load(path: Path) -> list[Scenario]:
        if _is_task_file(path):
            tagged.append([])
            return [task.scenario for task in load_tasks(path) if tags.admits([])]
        documents = _documents(path, read_bounded(path), path.parent, known)
        tagged.extend(document.tags for document in documents)
        return [each for document in documents if tags.admits(document.tags) for each in document.variants()]

    return _load_all(paths, load), tagged


def load_each(paths: Sequence[Path], variables: Values | None = None) -> tuple[list[Scenario], list[str]]:
    """The scenarios of the files that can be read, and what is wrong with the others."""
    loaded, problems = [], []
    for file in (file for path in paths for file in (_files_in(path) if path.is_dir() else [path])):
        try:
            loaded += load_scenarios([file], variables)
        except InputError as error:
            problems.append(str(error))
    return loaded, problems


def load_scenario(path: Path, variables: Values | None = None) -> Scenario:
    """A file's one scenario, which keeps its matrix."""
    first, *rest = every = load_scenarios([path], variables)
    if not first.variant and not rest:
        return first
    if first.variant and path.is_file():
        document, *others = _documents(path, read_bounded(path), path.parent, _with_environment(variables))
        if not others and not document.varied_variables:
            return document.scenario()
    if rest:
        raise InputError(f"{path} holds {len(every)} scenarios. Give the path itself to run().")
    return first


def load_checks(paths: Sequence[Path], variables: Values | None = None) -> list[Checks]:
    """As `load_scenarios`, where a file may also hold `expect:` with no goals, or just the list of checks."""
    return _load_all(paths, partial(_load_checks, variables=_with_environment(variables)))


def _with_environment(variables: Values | None) -> Variables:
    return Variables(variables or {}, os.environ)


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


def _is_task_file(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _load_checks(path: Path, variables: Variables) -> list[Checks]:
    if _is_task_file(path):
        return [Checks(path, task.scenario.name, task.scenario.expect) for task in load_tasks(path)]
    if not (roots := compose(path, read_bounded(path))):
        raise InputError(f'{path}:1: the file is empty. List the checks under "expect:".')
    return [checks for root in roots for checks in _checks_in(path, root, variables)]


def _checks_in(path: Path, root: yaml.Node, variables: Variables) -> list[Checks]:
    if isinstance(root, yaml.SequenceNode):
        heading = yaml.ScalarNode("", "expect", root.start_mark, root.start_mark)
        root = yaml.MappingNode("", [(heading, root)], root.start_mark, root.end_mark)
    document = ScenarioDocument(path, root, path.parent, variables)
    if document.values.get("goals"):
        every = document.variants()
        if (variant := every[0].variant) and all(each.expect == every[0].expect for each in every):
            return [Checks(path, variant.of, every[0].expect, language=_stated_language(*every))]
        return [Checks(path, each.name, each.expect, language=_stated_language(each)) for each in every]
    # Any goal that `after_goal` names is one of the stored call's.
    document.values["goals"] = ["Any goal."] * _MOST_GOALS
    scenario = document.scenario()
    if not scenario.expect:
        raise YamlError(document.problem(("expect",), 'there are no checks. List them under "expect:".'))
    return [
        Checks(
            path, scenario.name, scenario.expect, "name" not in document.values, _stated_language(scenario)
        )
    ]


def parse_scenario(text: str) -> Scenario:
    """One scenario from a client's text, which keeps its matrix. It can name no file and no variable."""
    (document := _from_client(text)).variants()
    return document.scenario()


def parse_scenarios(text: str) -> list[Scenario]:
    """The same, or its variants."""
    return _from_client(text).variants()


def _from_client(text: str) -> ScenarioDocument:
    first, *rest = _documents(Path("scenario"), text.encode(errors="replace"), None, None)
    if rest:
        raise YamlError(rest[0].problem((), "a second scenario starts here. Give one scenario."))
    return first


def variables_in(path: Path) -> set[str]:
    """The names that a file uses, whether or not they are set."""
    documents = [] if _is_task_file(path) else _documents(path, read_bounded(path), None, Variables())
    return {name for document in documents for name in document.used_variables}


def to_yaml(scenario: Scenario, written: Mapping[Location, str] | None = None) -> str:
    """Text that loads as this scenario. A secret from the environment is `${NAME}` again.

    `written` has other values to write as they are, by their place.
    """
    values = _escaped(scenario.model_dump(mode="json", exclude_defaults=True, exclude={"variant"}))
    for goal, own in zip(values["goals"], scenario.goals, strict=True):
        if own.do in (own.say, f"Press {own.press}"):
            del goal["do"]
    for at, text in {**_secrets_as_written(scenario), **(written or {})}.items():
        with contextlib.suppress(LookupError, TypeError):  # A place in the file that holds a default.
            reduce(getitem, at[:-1], values)[at[-1]] = text
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, width=200)


def _secrets_as_written(scenario: Scenario) -> dict[Location, str]:
    secrets: dict[Location, object] = {
        ("parameters", name): text for name, text in scenario.parameters.items()
    }
    for index, check in enumerate(scenario.expect):
        secrets |= {("expect", index, key): value for key, value in check}
    return {at: text.written for at, text in secrets.items() if isinstance(text, FromEnvironment)}


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return escape(value) if isinstance(value, str) else value


def _documents(
    path: Path, data: bytes, folder: Path | None, variables: Variables | None
) -> list[ScenarioDocument]:
    if not (roots := compose(path, data)):
        raise YamlError(Mistake(path, 1, 1, 'the file is empty. A scenario needs at least "goals".'))
    return [ScenarioDocument(path, root, folder, variables) for root in roots]
