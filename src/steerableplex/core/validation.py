"""Pydantic's errors, in words that a user can act on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, Protocol, get_args

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import ErrorDetails

Location = tuple[str | int, ...]

_EXPECTED = {
    "string_type": "text on one line, or in quotes",
    "list_type": 'a list, with "- " before each item',
    "dict_type": '"key: value" lines',
    "model_type": '"key: value" lines',
    "float_parsing": "a plain number, such as 1.5",
    "float_type": "a plain number, such as 1.5",
    "finite_number": "a plain number, such as 1.5",
    "int_parsing": "a whole number",
    "bool_parsing": "true or false",
}
IN_PYTHON = _EXPECTED | {
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "a dict",
    "model_type": "a dict",
}
"""The same, without YAML's syntax."""


class Within(ValueError):
    """A validator's complaint about one part of what it was given."""

    def __init__(self, at: Location, text: str) -> None:
        super().__init__(text)
        self.at = at


def suggest(word: str, known: Iterable[str]) -> str:
    options = list(known)
    close = get_close_matches(word.lower(), options, n=1)
    return f'Did you mean "{close[0]}"?' if close else f"The choices are {', '.join(options) or 'none'}."


def describe(error: ErrorDetails, keys: Sequence[str] = (), expected: Mapping[str, str] = _EXPECTED) -> str:
    """One problem. `keys` are those allowed where it lies."""
    names = [part for part in error["loc"] if isinstance(part, str) and part != "[key]"]
    name = names[-1][:80] if names else ""
    subject = f'"{name}"' if name else "it"
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {subject}. {suggest(name, keys) if keys else ''}".strip()
        case "missing":
            return f"{subject} is missing."
        case "string_too_short" | "too_short":
            return f"{subject} is empty."
        case kind if kind in expected:
            found = f', not "{error["input"][:80]}"' if isinstance(error["input"], str) else ""
            return f"{subject} needs {expected[kind]}{found}."
    message = error["msg"].removeprefix("Value error, ")
    return f"{subject}: {message[:1].lower()}{message[1:]}."


def problems(
    error: ValidationError, model: type[BaseModel], expected: Mapping[str, str] = _EXPECTED
) -> Iterator[tuple[Location, str]]:
    details = error.errors()
    unknown = {detail["loc"][:-1] for detail in details if detail["type"] == "extra_forbidden"}
    for detail in details[:20]:
        at = detail["loc"]
        if detail["type"] == "missing" and at[:-1] in unknown:
            continue  # The unknown key is most likely this one, misspelt.
        text = describe(detail, detail.get("ctx", {}).get("keys") or _keys_at(model, at[:-1]), expected)
        if detail["type"] == "extra_forbidden" and " " in str(at[-1]):
            text = f'unknown key "{at[-1]}". If this is text that holds ": ", put it in quotes.'
        cause = detail.get("ctx", {}).get("error")
        yield (*at, *cause.at) if isinstance(cause, Within) else at, text


def _keys_at(model: type[BaseModel], at: Location) -> list[str]:
    for part in at:
        if isinstance(part, str) and part in model.model_fields:
            model = _model_in(model.model_fields[part].annotation) or model
    return [key for key, field in model.model_fields.items() if not _is_internal(field)]


def _is_internal(field: FieldInfo) -> bool:
    return any(isinstance(note, SkipJsonSchema) for note in field.metadata)  # type: ignore[misc]


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


class _Errors(Protocol):
    def errors(self) -> Sequence[Any]: ...


def first_problem(error: _Errors) -> str:
    """For a JSON message, where YAML's advice would mislead."""
    problem = error.errors()[0]
    place = ".".join(str(part)[:80] for part in problem["loc"])
    return f"{place}: {problem['msg']}" if place else str(problem["msg"])
