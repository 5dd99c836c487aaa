"""YAML that people write. Values stay as typed, and a mistake is named with its file and line."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from steerableplex.core.errors import InputError
from steerableplex.core.net.addresses import without_addresses
from steerableplex.core.validation import Location, problems

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

_NO_BREAK_AS_SYNTAX = re.compile(rb"^[ -]*(\w+:)?\xc2\xa0", re.MULTILINE)
_SURROGATE = re.compile("[\ud800-\udfff]")

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Mistake:
    path: Path
    line: int
    column: int
    """Both count from 1."""
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.text}"


class YamlError(InputError):
    def __init__(self, *mistakes: Mistake) -> None:
        super().__init__(*mistakes)
        self.mistakes = mistakes

    def __str__(self) -> str:
        return "\n".join(map(str, self.mistakes))


def _at(path: Path, mark: Any, text: str) -> Mistake:
    return Mistake(path, mark.line + 1, mark.column + 1, text) if mark else Mistake(path, 1, 1, text)


def read_bounded(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def compose(path: Path, data: bytes) -> list[yaml.Node]:
    """The documents that are not empty."""
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: the file may hold at most {MAX_BYTES:,} bytes.")
    try:
        _check_size(path, data)
        return [root for root in yaml.compose_all(data, yaml.BaseLoader) if root.value]
    except yaml.MarkedYAMLError as error:
        raise YamlError(_syntax_error(path, data, error)) from error
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        raise YamlError(Mistake(path, line, 1, "this is not UTF-8 text. Save the file as UTF-8.")) from error
    except (ValueError, OverflowError) as error:  # The library's, for a version or an escape.
        raise InputError(f"{path}: a number after %YAML or \\U is too large. Remove it.") from error


def _check_size(path: Path, data: bytes) -> None:
    """Counts an alias as all that it stands for, without expanding it."""
    size = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(data, yaml.BaseLoader):
        match event:
            case yaml.AliasEvent():
                size += sizes.get(event.anchor, 0)
            case yaml.ScalarEvent():
                sizes[event.anchor] = len(event.value.encode(errors="replace")) or 1
                size += sizes[event.anchor]
            case yaml.CollectionStartEvent():
                opened.append((event.anchor, size))
                size += 1
            case yaml.CollectionEndEvent():
                anchor, size_before = opened.pop()
                sizes[anchor] = size - size_before
        if len(opened) > MAX_DEPTH:
            raise YamlError(_at(path, event.start_mark, f"nested more than {MAX_DEPTH} deep."))
        if size > MAX_BYTES:
            problem = f"the aliases expand to over {MAX_BYTES:,} bytes. Repeat less text."
            raise YamlError(_at(path, event.start_mark, problem))


def _syntax_error(path: Path, data: bytes, error: yaml.MarkedYAMLError) -> Mistake:
    problem = error.problem or ""
    unclosed = "end of stream" in problem or "could not find expected ':'" in problem
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    if pasted := _NO_BREAK_AS_SYNTAX.search(data):
        line = data[: pasted.end()].count(b"\n") + 1
        return Mistake(
            path, line, 1, "a no-break space, as copied from a web page. Type a plain space there."
        )
    pointer = (mark and mark.pointer) or 1
    if mark and "flow" in (error.context or "") and (mark.buffer or "")[pointer - 1 : pointer + 1] == "${":
        problem = 'within [ ] or { }, put a variable in quotes, as in "${NAME}"'
    elif "'`'" in problem:
        problem = "remove the ``` lines that fence the text"
    elif "'\\t'" in problem:
        problem = "a tab is not allowed here. Indent with spaces"
    elif "mapping values are not allowed" in problem:
        problem = 'a second ": " on one line, or wrong indentation. Put text that holds ": " in quotes'
    elif error.context:
        problem = f"{problem} ({error.context}). Check the indentation and the quotes"
    return _at(path, mark, f"{problem}.")


class Document:
    def __init__(self, path: Path, root: yaml.Node) -> None:
        self._path = path
        self._marks: dict[Location, object] = {}
        values = self._values(root, ())
        if not isinstance(values, dict):
            raise YamlError(self.problem((), 'expected "key: value" lines.'))
        self.values: dict[str, Any] = values

    def read(self, model: type[Model], context: object = None, values: dict[str, Any] | None = None) -> Model:
        """`values` take the place of its own."""
        try:
            return model.model_validate(values or self.values, context=context)
        except ValidationError as error:
            raise YamlError(*(self.problem(*each) for each in problems(error, model))) from None

    def _values(self, node: yaml.Node, at: Location) -> Any:
        self._marks.setdefault(at, node.start_mark)
        if len(self._marks) > MAX_VALUES or len(at) > MAX_DEPTH:
            raise YamlError(self.problem(at, "the aliases expand to too much."))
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
                raise YamlError(self.problem(at, "text that starts with { or [ needs quotes."))
            here = (*at, key.value)
            repeated = here in self._marks
            self._marks[here] = key.start_mark
            if repeated:
                raise YamlError(self.problem(here, f'"{key.value}" is given twice.'))
            if key.value == "<<" and isinstance(value, yaml.MappingNode):
                inherited = self._values(value, here)
            elif value.value != "" or at:  # A heading with nothing under it is as good as absent.
                own[key.value] = self._values(value, here)
        return inherited | own

    def _scalar(self, node: yaml.Node, at: Location) -> str:
        text: str = node.value
        if _SURROGATE.search(text):
            raise YamlError(self.problem(at, "a \\u escape is half a character. Type the character itself."))
        end = node.end_mark.pointer or 0
        rest = (node.end_mark.buffer or "")[end : end + 3]
        if getattr(node, "style", None) is None and rest[:2] == " #" and rest[2:].isalnum():
            # YAML would silently cut "order #12" down to "order".
            raise YamlError(
                self.problem(at, 'text with " #" in it needs quotes. For a comment, put a space after the #.')
            )
        return text

    def problem(self, at: Location, text: str) -> Mistake:
        while at not in self._marks:
            at = at[:-1]
        return _at(self._path, self._marks[at], without_addresses(text))
