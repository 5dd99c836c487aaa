"""Writes docs/reference/ from the code. `make docs` runs it."""

import ast
import inspect
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from cyclopts import App, Argument

import steerableplex
from steerableplex.cli.app import app
from steerableplex.core.scenario.schema import scenario_schema

FOLDER = Path(__file__).parents[1] / "docs" / "reference"

Row = tuple[str, ...]
Schema = dict[str, Any]

_NOTICE = "<!-- Written by scripts/reference.py. Edit the docstrings in the code, and run `make docs`. -->"


def pages() -> dict[Path, str]:
    parts = {"cli.md": _command_line(), "scenario.md": _scenario_keys(), "api.md": _python_api()}
    return {
        FOLDER / name: "\n\n".join(filter(None, [_NOTICE, *paragraphs])) + "\n"
        for name, paragraphs in parts.items()
    }


def _table(heading: Row, rows: Iterable[Row]) -> str:
    lines = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    whole = [heading, ["---"] * len(heading), *lines] if lines else []
    return "\n".join(f"| {' | '.join(cells)} |" for cells in whole)


def _code(*values: object) -> str:
    return ", ".join(f"`{value}`" for value in values)


def _link(heading: str) -> str:
    return f"[{heading}](#{heading.lower().replace(' ', '-')})"


# The command line

_OWN_GROUPS = ("Arguments", "Parameters")
_FLAG_COLUMNS = ("Flag", "Meaning", "Default")


def _command_line() -> Iterator[str]:
    commands = dict(_commands(app))
    flags = {name: _flags(command) for name, command in commands.items()}
    users = Counter(group for groups in flags.values() for group in groups)
    shared: dict[str, dict[Row, None]] = defaultdict(dict)
    for groups in flags.values():
        for group, rows in groups.items():
            if group not in _OWN_GROUPS and users[group] > 1:
                shared[group] |= dict.fromkeys(rows)

    yield "# Command line"
    yield (
        "`steerableplex --help` lists the commands, and each has a `--help` of its own. "
        f"{app.help_epilogue} The flags that several commands share are [at the end](#shared-flags)."
    )
    yield " · ".join(map(_link, commands))
    for name, command in commands.items():
        rows = [row for group, rows in flags[name].items() if group not in shared for row in rows]
        links = [_share(group, rows, shared[group]) for group, rows in flags[name].items() if group in shared]
        yield f"## {name}"
        yield inspect.cleandoc(command.help).partition("\nParameters\n---")[0].strip()
        yield _table(_FLAG_COLUMNS, rows)
        yield f"It also takes: {'; '.join(links)}." if links else ""
    yield "## Shared flags"
    for group, rows in shared.items():
        yield f"### {group} flags"
        yield _table(_FLAG_COLUMNS, rows)


def _commands(parent: App, prefix: str = "") -> Iterator[tuple[str, App]]:
    for name in parent:
        if not name.startswith("-") and (command := parent[name]).show:
            if command.default_command:
                yield prefix + name, command
            else:
                yield from _commands(command, f"{prefix}{name} ")


def _flags(command: App) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    arguments = command.assemble_argument_collection(
        default_parameter=app.default_parameter, parse_docstring=True
    )
    for flag in arguments:
        if flag.show and not flag.children:
            choices = f" One of {_code(*choices)}." if (choices := flag.get_choices()) else ""
            row = _code(*flag.names), (flag.parameter.help or "") + choices, _default(flag)
            groups[flag.parameter.group[0].name].append(row)
    return groups


def _default(flag: Argument) -> str:
    if flag.required:
        return "required"
    default = flag.field_info.default
    is_unset = default is False or default in (None, "", [], (), inspect.Parameter.empty)
    return "" if is_unset else _code(default)


def _share(group: str, taken: Sequence[Row], every: Iterable[Row]) -> str:
    """A link to the group, with the shorter way to say which of its flags the command takes."""
    link, lacking = _link(f"{group} flags"), [row for row in every if row not in taken]
    word, rows = ("without", lacking) if len(lacking) <= len(taken) else ("only", taken)
    return f"{link} ({word} {', '.join(row[0] for row in rows)})" if lacking else link


# Scenario keys

_KEY_COLUMNS = ("Key", "Value", "Meaning", "Default")
_PARTS = {
    "Goal": "Goal",
    "Provocation": "Provocation",
    "Reply": "Reply",
    "LineConditions": "Line",
    "Tool": "Tool",
}
_TYPES = {"string": "text", "number": "number", "integer": "whole number", "boolean": "`true` or `false`"}


def _scenario_keys() -> Iterator[str]:
    schema = scenario_schema()
    checks = schema["properties"]["expect"]["items"]["anyOf"]
    schema["properties"]["expect"]["items"] = {"$ref": "Check"}
    yield "# Scenario keys"
    yield (
        "Every key of a scenario file. [Write a scenario](../scenarios.md) shows how to use them. "
        "`Scenario(...)` takes the same keys in Python."
    )
    yield _keys(schema)
    for name, part in schema["$defs"].items():
        if "properties" in part:
            yield from (f"## {_PARTS[name]}", part["description"], _keys(part))
    yield "## Check"
    yield "Each item of `expect` is one check. [Checks](../checks.md) says how each is decided."
    rows, options = [], defaultdict(list)
    for check in checks:
        (name, field), *others = check["properties"].items()
        rows.append((_code(name), _value(field), field.get("description", "")))
        for other, field in others:
            options[_key(other, field, check)].append(name)
    yield _table(("Check", "Value", "Meaning"), rows)
    yield "These keys go beside a check's name, in the same item:"
    yield _table((*_KEY_COLUMNS, "Goes with"), [(*row, _code(*names)) for row, names in options.items()])


def _keys(part: Schema) -> str:
    return _table(_KEY_COLUMNS, (_key(name, field, part) for name, field in part["properties"].items()))


def _key(name: str, field: Schema, part: Schema) -> Row:
    default = _code(str(field["default"]).lower().removesuffix(".0")) if "default" in field else ""
    is_required = name in part.get("required", ())
    return _code(name), _value(field), field.get("description", ""), "required" if is_required else default


def _value(field: Schema) -> str:
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        return "any JSON" if name == "JsonValue" else _link(_PARTS.get(name, name))
    if "anyOf" in field:
        return " or ".join(_value(each) for each in field["anyOf"] if each.keys() - {"type", "pattern"})
    if "enum" in field:
        return _code(*field["enum"])
    # The further types of a list are only what an editor must tolerate.
    kind = field["type"] if isinstance(field["type"], str) else field["type"][0]
    if kind == "array":
        return f"a list of up to {field['maxItems']}, each {_value(field['items'])}"
    if kind == "object":
        count = f"up to {field['maxProperties']} " if "maxProperties" in field else ""
        return f"{count}names, each with {_value(field['additionalProperties'])}"
    return _TYPES[kind] + ("" if kind == "boolean" else _bounds(field))


def _bounds(field: Schema) -> str:
    phrases = {
        "minimum": "from {:,}",
        "exclusiveMinimum": "over {:,}",
        "maximum": "up to {:,}",
        "maxLength": "of up to {:,} characters",
    }
    return "".join(f" {phrase.format(field[key])}" for key, phrase in phrases.items() if key in field)


# The Python API

_FOR_OUR_OWN_USE = {
    "Simulator": ("submit", "serve"),
    "AsyncSimulator": ("submit",),
    "Agent": ("for_scenario", "destination", "credentials", "address", "identity"),
    "TextAgent": ("protocol", "for_scenario"),
    "Scenario": ("from_environment", "noting_environment"),
    "Result": ("may_have_said_forbidden",),
    "Settings": ("models",),
    "Endpoint": ("base_url",),
    "Dialler": ("__init__",),
    "DuplexSettings": ("chosen",),
    "Check": (
        *("needs_judge", "proves_fault", "as_stored", "since_goal", "lacking_in_recordings"),
        *("expected_tool_call", "secret_address", "with_address"),
    ),
}
"""Left out, as is any method with no docstring."""


def _python_api() -> Iterator[str]:
    yield "# Python API"
    yield (
        "Import each of these from `steerableplex`. [Make calls from Python](../python.md) and "
        "[Plug-ins](../plugins.md) show how to use them."
    )
    yield " · ".join(map(_link, steerableplex.__all__))
    for name in steerableplex.__all__:
        yield f"## {name}"
        exported = getattr(steerableplex, name)
        if inspect.ismodule(exported):
            yield from (inspect.getdoc(exported) or "", _classes_of(exported))
        elif inspect.isclass(exported):
            yield from _class(exported)
        elif inspect.isfunction(exported):
            yield _function(exported)
        else:
            yield _alias(name)


def _tree(defined: Any) -> Any:
    """The source keeps what the objects lose: docstrings of fields, and types as they were written."""
    return ast.parse(textwrap.dedent(inspect.getsource(defined)))


def _documented(body: Sequence[ast.stmt]) -> Iterator[tuple[ast.stmt, str]]:
    """Each statement, with the docstring that follows it."""
    for node, following in pairwise([*body, None]):
        match following:
            case ast.Expr(ast.Constant(str(text))):
                yield node, inspect.cleandoc(text)
            case _:
                yield node, ""


def _function(exported: Any) -> str:
    (node,) = _tree(exported).body
    signature = f"{node.name}({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
    return f"`{signature}`\n\n{ast.get_docstring(node)}"


def _alias(name: str) -> str:
    """An alias does not know where it was defined."""
    module = inspect.getmodule(steerableplex.Check)
    return next(
        text
        for node, text in _documented(_tree(module).body)
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name
    )


def _classes_of(module: Any) -> str:
    rows = []
    for node in _tree(module).body:
        if isinstance(node, ast.ClassDef):
            fields = [ast.unparse(each) for each in node.body if isinstance(each, ast.AnnAssign)]
            rows.append((_code(f"{node.name}({', '.join(fields)})"), ast.get_docstring(node) or ""))
    return _table(("Class", "Meaning"), rows)


def _class(exported: type) -> Iterator[str]:
    yield inspect.cleandoc(exported.__doc__ or "")
    if issubclass(exported, Exception):
        base = exported.__base__.__name__
        yield f"It is a kind of {_link(base) if base in steerableplex.__all__ else _code(base)}."
        return
    fields, methods = {}, {}
    for owner in reversed(exported.__mro__):
        if owner.__module__.startswith("steerableplex."):
            for node, text in _documented(_tree(owner).body[0].body):
                match node:
                    case ast.AnnAssign(ast.Name(name), annotation, value):
                        kind = ast.unparse(annotation).strip("'")
                        fields[name] = _code(name), _code(kind), _field_default(value, owner), text
                    case ast.Assign([ast.Name(name)], ast.Constant(value)):
                        fields[name] = _code(name), _code(type(value).__name__), _code(repr(value)), text
                    case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                        if ast.get_docstring(node) or name == "__init__":
                            methods[name] = _method(exported.__name__, node)

    def is_public(name: str) -> bool:
        is_private = name.startswith("_") and name != "__init__"
        return not is_private and name not in _FOR_OUR_OWN_USE.get(exported.__name__, ())

    if exported is steerableplex.Scenario:
        yield "Its fields are the [scenario keys](scenario.md)."
    else:
        rows = [row for name, row in fields.items() if is_public(name)]
        yield _table(("Field", "Type", "Default", "Meaning"), rows)
    yield "\n".join(text for name, text in methods.items() if is_public(name))


def _field_default(value: ast.expr | None, owner: type) -> str:
    match value:
        case ast.Name(constant):
            return _code(repr(vars(inspect.getmodule(owner))[constant]))
        case ast.Call(ast.Name("field" | "Field"), keywords=keywords):
            given = {each.arg: each.value for each in keywords}
            if "default_factory" in given:
                return _code(f"{ast.unparse(given['default_factory'])}()")
            return _field_default(given.get("default"), owner)
    return _code(ast.unparse(value)) if value else ""


def _method(owner: str, node: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    node.args.args = node.args.args[1:]
    arguments, returns = ast.unparse(node.args), ast.unparse(node.returns).strip("'")
    if node.name == "__init__":
        signature = f"{owner}({arguments})"
    elif any(ast.unparse(each).endswith("property") for each in node.decorator_list):
        signature = f"{node.name}: {returns}"
    else:
        is_of_class = any(ast.unparse(each) == "classmethod" for each in node.decorator_list)
        prefix = "async " * isinstance(node, ast.AsyncFunctionDef) + f"{owner}." * is_of_class
        signature = f"{prefix}{node.name}({arguments}) -> {returns}"
    text = " ".join((ast.get_docstring(node) or "").split())
    return f"- `{signature}`" + f"\\\n  {text}" * bool(text)


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, encoding="utf-8")
