"""Writing a scenario as a file that people will edit: with comments, and never over another file."""

import os
import re
import tempfile
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import yaml

from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import load_each, load_scenario, to_yaml
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.words import unaccented
from steerableplex.core.validation import Location

_WIDTH = 110
_LONGEST_FLOW = 400
_LONGEST_NAME = 50
_LONGEST_QUOTE = 240


@dataclass(frozen=True, slots=True)
class ScenarioFile:
    scenario: Scenario
    header: Sequence[str] = ()
    """Paragraphs of comment, as is the footer."""
    comments: Mapping[Location, Sequence[str]] = field(default_factory=dict)
    """What stands above each key or item, such as `("goals", 0)`."""
    footer: Sequence[str] = ()

    def text(self) -> str:
        root = _composed(to_yaml(self.scenario))
        for at, node in _places(root):
            _tidy(node, at)
        body = yaml.serialize(root, Dumper=_Indenting, allow_unicode=True, width=_WIDTH * 100)
        lines: list[list[str]] = [[line] for line in body.rstrip("\n").split("\n")]
        for at, number in _line_numbers(_composed(body)):
            indent = len(lines[number][-1]) - len(lines[number][-1].lstrip())
            lines[number][-1:-1] = _comment(self.comments.get(at, ()), indent)
        parts = _comment(self.header), [line for group in lines for line in group], _comment(self.footer)
        return "\n\n".join("\n".join(part) for part in parts if part) + "\n"

    def problem(self) -> str:
        """Why the text would not load, or nothing."""
        with tempfile.NamedTemporaryFile(suffix=".yaml") as draft:
            draft.write(self.text().encode())
            draft.flush()
            try:
                load_scenario(Path(draft.name))
            except InputError as error:
                return str(error).replace(draft.name, self.scenario.name)
        return ""

    def write(self, path: Path, mode: int = 0o666) -> None:
        """A write that is interrupted leaves no part behind."""
        content = self.text().encode()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                try:
                    file.write(content)
                    file.flush()
                except BaseException:
                    path.unlink()
                    raise
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def scenarios_in(folder: Path) -> list[Scenario]:
    """Those that load. A new one must not take the name of any, or they could not be run together."""
    return load_each([folder])[0] if folder.is_dir() else []


def free_path(folder: Path, title: str, taken: Collection[str] = ()) -> Path:
    """A new file, whose name without its suffix is safe anywhere and is not `taken`."""
    slug = "-".join(re.findall(r"[a-z0-9]+", unaccented(title.lower()).replace("'", ""))) or "call"
    stem = slug if len(slug) <= _LONGEST_NAME else slug[: _LONGEST_NAME + 1].rsplit("-", 1)[0]
    paths = (folder / f"{stem}{f'-{number}' * (number > 1)}.yaml" for number in count(1))
    return next(path for path in paths if path.stem not in taken and not os.path.lexists(path))


def quoted(text: str) -> str:
    return f'"{text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"}"'


class _Indenting(yaml.BaseDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _composed(text: str) -> yaml.Node:
    root = yaml.compose(text, yaml.BaseLoader)
    assert root
    return root


def _places(node: yaml.Node, at: Location = ()) -> Iterator[tuple[Location, yaml.Node]]:
    yield at, node
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _places(value, (*at, key.value))
    elif isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield from _places(item, (*at, index))


def _tidy(node: yaml.Node, at: Location) -> None:
    if isinstance(node, yaml.SequenceNode) and all(isinstance(item, yaml.ScalarNode) for item in node.value):
        node.flow_style = sum(len(item.value) for item in node.value) <= _LONGEST_FLOW
    elif isinstance(node, yaml.ScalarNode) and node.style:
        node.style = '"'  # Single quotes double each apostrophe, and break a line where the text does.
    elif isinstance(node, yaml.ScalarNode) and str(at[-1]).startswith(("max_", "min_", "hold_")):
        node.value = node.value.removesuffix(".0")
    elif isinstance(node, yaml.MappingNode) and at[:1] == ("goals",) and len(at) == 2:
        own = {key.value: value.value for key, value in node.value}
        if own.get("do") == f"Press {own.get('press')}":
            node.value = [(key, value) for key, value in node.value if key.value != "do"]


def _line_numbers(root: yaml.Node) -> Iterator[tuple[Location, int]]:
    """A list or a mapping starts on the line below its key."""
    for at, node in _places(root):
        is_block = isinstance(node, yaml.CollectionNode) and not node.flow_style
        if at:
            yield at, node.start_mark.line - (is_block and isinstance(at[-1], str))


def _comment(paragraphs: Sequence[str], indent: int = 0) -> list[str]:
    """Whatever the text holds, it stays a comment."""
    lead = " " * indent + "# "
    plain = ("".join(sign if sign.isprintable() else " " for sign in text) for text in paragraphs)
    return [
        line
        for text in plain
        for line in textwrap.wrap(
            text,
            _WIDTH,
            initial_indent=lead,
            subsequent_indent=lead + "  " * text.startswith("- "),
            break_on_hyphens=False,
        )
        or [lead.rstrip()]
    ]
