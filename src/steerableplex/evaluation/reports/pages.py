"""Fills in the templates of `client/report/`, as one file with its styles and scripts."""

import base64
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2

from steerableplex.core.version import VERSION
from steerableplex.evaluation.reports import figures, settings
from steerableplex.evaluation.reports.causes import WORST_FIRST
from steerableplex.evaluation.suite import percent

_CLIENT = Path(str(files("steerableplex.client")))
_IMPORT = re.compile(r'^(?:import \{[^}]*\} from|@import) "([^"]+)";\n', re.MULTILINE)
_FIRST_SCRIPT = 'document.documentElement.className = "scripted"'
"""Runs before the transcripts are parsed, which saves laying them all out."""


def render(template: str, **values: object) -> Iterator[bytes]:
    """It comes in pieces, so that no step holds up a live call's frames, and no recording waits in memory."""
    pieces = _environment().get_template(template).generate(**values)
    return (piece.encode(errors="replace") for piece in pieces)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_CLIENT / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    script = "".join(_modules(_CLIENT / "report/main.js", set()))
    environment.globals.update(
        version=VERSION,
        style="".join(_modules(_CLIENT / "report/report.css", set())),
        first_script=_FIRST_SCRIPT,
        script=script,
        script_hashes=[_hash(each) for each in (_FIRST_SCRIPT, script)],
        figures=figures,
        settings=settings,
        percent=percent,
        worst_first=WORST_FIRST,
    )
    return environment


def _modules(path: Path, seen: set[Path]) -> Iterator[str]:
    """Each after those that it imports. Scripts end up in one scope, so their top-level names must differ."""
    if (path := path.resolve()) not in seen:
        seen.add(path)
        source = path.read_text(encoding="utf-8")
        for imported in _IMPORT.findall(source):
            yield from _modules(path.parent / imported, seen)
        yield _IMPORT.sub("", source)


def _hash(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
