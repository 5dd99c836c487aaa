"""Scenario files. Values stay as typed, and a mistake is named with its file and line."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from steerableplex.errors import InputError
from steerableplex.scenario import VOICE_FILE_SUFFIXES, Scenario
from steerableplex.task_file import load_tasks
from steerableplex.validation import describe

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000
SUFFIXES = (".yaml", ".yml")

_NO_BREAK_AS_SYNTAX = re.compile(rb"^[ -]*(\w+:)?\xc2\xa0", re.MULTILINE)

Location = tuple[str | int, ...]


def load_scenarios(paths: Sequence[Path]) -> list[Scenario]:
    """Every scenario in these files and folders. One error lists the mistakes of them all."""
    scenarios: list[Scenario] = []
    problems: list[str] = []
    for path in paths:
        files = _files_in(path) if path.is_dir() else [path]
        if not files:
            problems.append(f"{path}: the folder holds no .yaml file.")
        for file in files:
            try:
                is_tasks = file.suffix.lower() == ".json"
                scenarios += [task.scenario for task in load_tasks(file)] if is_tasks else _load_file(file)
            except InputError as error:
                problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return scenarios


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
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    return _parse(path, data, path.parent)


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
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: a scenario file may hold at most {MAX_BYTES:,} bytes.")
    try:
        _check_depth(path, data)
        roots = [root for root in yaml.compose_all(data, yaml.BaseLoader) if root.value]
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_error(path, data, error)) from error
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from error
    if not roots:
        raise InputError(f'{path}:1: the file is empty. A scenario needs at least "goals".')
    return [_Document(path, folder).read(root) for root in roots]


def _check_depth(path: Path, data: bytes) -> None:
    depth = 0
    for event in yaml.parse(data, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise InputError(f"{path}:{line}: nested more than {MAX_DEPTH} deep.")


def _syntax_error(path: Path, data: bytes, error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or ""
    unclosed = "end of stream" in problem or "could not find expected ':'" in problem
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    if pasted := _NO_BREAK_AS_SYNTAX.search(data):
        line = data[: pasted.end()].count(b"\n") + 1
        return f"{path}:{line}: a no-break space, as copied from a web page. Type a plain space there."
    if "'`'" in problem:
        problem = "remove the ``` lines that fence the scenario"
    elif "'\\t'" in problem:
        problem = "a tab is not allowed here. Indent with spaces"
    elif "mapping values are not allowed" in problem:
        problem = 'a second ": " on one line, or wrong indentation. Put text that holds ": " in quotes'
    elif error.context:
        problem = f"{problem} ({error.context}). Check the indentation and the quotes"
    return f"{path}:{mark.line + 1 if mark else 1}: {problem}."


class _Document:
    def __init__(self, path: Path, folder: Path | None) -> None:
        self._path, self._folder = path, folder
        self._lines: dict[Location, int] = {}

    def read(self, root: yaml.Node) -> Scenario:
        values = self._values(root, ())
        if not isinstance(values, dict):
            raise InputError(self._problem((), 'a scenario is made of "key: value" lines, such as "goals:".'))
        values.setdefault("name", self._path.stem)
        try:
            scenario = Scenario.model_validate(values)
        except ValidationError as error:
            raise InputError("\n".join(self._problems(error))) from error
        if not scenario.goals:
            raise InputError(self._problem(("goals",), '"goals" is empty.'))
        return scenario

    def _values(self, node: yaml.Node, at: Location) -> Any:
        self._lines.setdefault(at, node.start_mark.line + 1)
        if len(self._lines) > MAX_VALUES or len(at) > MAX_DEPTH:
            raise InputError(self._problem(at, "the aliases expand to too much."))
        if isinstance(node, yaml.SequenceNode):
            return [self._values(item, (*at, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, at)
        return self._scalar(node, at)

    def _mapping(self, node: yaml.MappingNode, at: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(self._problem(at, "text that starts with { or [ needs quotes."))
            here = (*at, key.value)
            repeated = here in self._lines
            self._lines[here] = key.start_mark.line + 1
            if repeated:
                raise InputError(self._problem(here, f'"{key.value}" is given twice.'))
            if key.value == "<<" and isinstance(value, yaml.MappingNode):
                inherited = self._values(value, here)
            elif value.value != "" or at:  # A heading with nothing under it is as good as absent.
                own[key.value] = self._values(value, here)
        return inherited | own

    def _scalar(self, node: yaml.Node, at: Location) -> str:
        text: str = node.value
        end = node.end_mark.pointer or 0
        rest = (node.end_mark.buffer or "")[end : end + 3]
        if getattr(node, "style", None) is None and rest[:2] == " #" and rest[2:].isalnum():
            # YAML would silently cut "order #12" down to "order".
            raise InputError(
                self._problem(
                    at, 'text with " #" in it needs quotes. For a comment, put a space after the #.'
                )
            )
        is_voice = at == ("voice",) and text.lower().endswith(VOICE_FILE_SUFFIXES)
        is_sound = at == ("line", "noise") or (at[:1] == ("goals",) and at[-1] == "clip")
        if self._folder and (is_voice or is_sound):
            beside = self._folder / text
            if beside.is_file():
                return str(beside.resolve())
            if is_sound:
                raise InputError(self._problem(at, f"no such file: {beside}. Paths start at the scenario."))
        return text

    def _problems(self, error: ValidationError) -> Iterator[str]:
        details = error.errors()
        unknown = {detail["loc"][:-1] for detail in details if detail["type"] == "extra_forbidden"}
        for detail in details[:20]:
            at = detail["loc"]
            if detail["type"] == "missing" and at[:-1] in unknown:
                continue  # The unknown key is most likely this one, misspelt.
            text = describe(detail, _keys_at(at[:-1]))
            if detail["type"] == "extra_forbidden" and " " in str(at[-1]):
                text = f'unknown key "{at[-1]}". If this is text that holds ": ", put it in quotes.'
            yield self._problem(at, text)

    def _problem(self, at: Location, text: str) -> str:
        while at not in self._lines:
            at = at[:-1]
        return f"{self._path}:{self._lines[at]}: {text}"


def _keys_at(at: Location) -> list[str]:
    model: type[BaseModel] = Scenario
    for part in at:
        if isinstance(part, str) and part in model.model_fields:
            annotation = model.model_fields[part].annotation
            inner = (annotation, *get_args(annotation))
            model = next((m for m in inner if isinstance(m, type) and issubclass(m, BaseModel)), model)
    return list(model.model_fields)
