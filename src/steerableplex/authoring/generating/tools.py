"""An agent's tools, from a file in the format of any of the usual APIs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from steerableplex.core.errors import InputError

MOST_TOOLS = 128

_MOST_PARAMETERS = 50
_LONGEST_NAME, _LONGEST_DESCRIPTION = 100, 2000
_DEEPEST = 6
# Where a request, a session, an assistant or an MCP answer keeps its list.
_HOLDERS = (
    "tools",
    "functions",
    "function",
    "functionDeclarations",
    "function_declarations",
    "result",
    "session",
    "model",
)
_SCHEMAS = ("parameters", "input_schema", "inputSchema")


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    description: str = ""
    choices: Sequence[str] = ()
    is_count: bool = False
    is_required: bool = False
    is_spoken: bool = True
    """False for a list or an object, which no caller gives as one value."""

    def __str__(self) -> str:
        return (
            f"{self.description} ({' | '.join(self.choices)})".strip() if self.choices else self.description
        )


@dataclass(frozen=True, slots=True)
class AgentTool:
    name: str
    description: str
    parameters: Sequence[Parameter]


def parse_tools(text: str, source: str) -> list[AgentTool]:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        if not source.lower().endswith((".yaml", ".yml")):
            raise InputError(f"{source}: this is not JSON: {error}.") from error
        try:
            given = yaml.safe_load(text)
        except (yaml.YAMLError, ValueError, RecursionError) as problem:
            raise InputError(
                f"{source}: this is not YAML: {' '.join(str(problem).split())[:300]}."
            ) from problem
    return read_tools(given, source)


def read_tools(given: object, source: str) -> list[AgentTool]:
    tools: dict[str, AgentTool] = {}
    for definition in _definitions(given, _DEEPEST):
        tool = _tool(definition)
        if not 0 < len(tool.name) <= _LONGEST_NAME or not tool.name.isprintable():
            raise InputError(f"{source}: a tool's name has 1 to {_LONGEST_NAME} printable characters.")
        tools[tool.name] = tool
        if len(tools) > MOST_TOOLS:
            raise InputError(f"{source} has more than {MOST_TOOLS} tools. Give those that callers need.")
    if not tools:
        raise InputError(
            f"{source} has no tools. Give a list of them as OpenAI, Anthropic or MCP has it, each with a "
            '"name", or an object that has such a list under "tools".'
        )
    return list(tools.values())


def _definitions(given: object, depth: int) -> Iterator[Mapping[str, Any]]:
    if depth and isinstance(given, list | tuple):
        for item in given[: MOST_TOOLS + 1]:
            yield from _definitions(item, depth - 1)
    elif depth and isinstance(given, Mapping):
        inner = [given[key] for key in _HOLDERS if isinstance(given.get(key), Mapping | list | tuple)]
        for each in inner:
            yield from _definitions(each, depth - 1)
        if (
            not inner
            and isinstance(given.get("name"), str)
            and given.keys() & {*_SCHEMAS, "description", "type"}
        ):
            yield given


def _tool(definition: Mapping[str, Any]) -> AgentTool:
    schema: Mapping[str, Any] = next(
        (definition[key] for key in _SCHEMAS if isinstance(definition.get(key), Mapping)), {}
    )
    properties, required = schema.get("properties"), schema.get("required")
    parameters = [
        _parameter(name.strip(), _resolved(each, schema), isinstance(required, list) and name in required)
        for name, each in (properties.items() if isinstance(properties, Mapping) else ())
        if isinstance(name, str) and 0 < len(name.strip()) <= _LONGEST_NAME and name.isprintable()
    ]
    return AgentTool(
        definition["name"].strip(), _text(definition.get("description")), parameters[:_MOST_PARAMETERS]
    )


def _resolved(schema: object, root: Mapping[str, Any]) -> Mapping[str, Any]:
    """Pydantic, which writes most MCP schemas, puts an enum under `$defs` and an optional under `anyOf`."""
    own = dict(schema) if isinstance(schema, Mapping) else {}
    options = own.get("anyOf")
    if isinstance(options, list):
        own = (
            next(
                (dict(each) for each in options if isinstance(each, Mapping) and each.get("type") != "null"),
                {},
            )
            | own
        )
    definitions = root.get("$defs")
    named = (
        definitions.get(str(own.get("$ref")).rpartition("/")[2]) if isinstance(definitions, Mapping) else None
    )
    return dict(named) | own if isinstance(named, Mapping) else own


def _parameter(name: str, schema: Mapping[str, Any], is_required: bool) -> Parameter:
    kind, listed = schema.get("type"), schema.get("enum")
    kinds = {each.lower() for each in (kind if isinstance(kind, list) else [kind]) if isinstance(each, str)}
    choices = [_text(each)[:80] for each in listed[:50]] if isinstance(listed, list) else []
    return Parameter(
        name,
        _text(schema.get("description")),
        choices=[each for each in choices if each],
        is_count="integer" in kinds,
        is_required=is_required,
        is_spoken=not kinds & {"array", "object"},
    )


def _text(value: object) -> str:
    said = str(value) if isinstance(value, str | int) else ""
    return " ".join("".join(sign if sign.isprintable() else " " for sign in said).split())[
        :_LONGEST_DESCRIPTION
    ]
