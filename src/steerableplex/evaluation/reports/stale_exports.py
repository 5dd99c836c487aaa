"""Brings up to date the exports that show a call which has been scored again, or deleted."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from steerableplex.evaluation.reports import markdown
from steerableplex.evaluation.reports.exports import Exports
from steerableplex.evaluation.reports.reading import read_tries
from steerableplex.evaluation.reports.runs import runs
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import last_tries, suite_result

_OPENING_BYTES = 1000
_AUDIO_LIMIT = re.compile(rb'<meta name="max-audio-mb" content="([^"]+)">')


@dataclass(frozen=True, slots=True)
class _Kind:
    option: str
    opening: bytes
    """What tells our file from a user's own."""
    unfinished: bytes


_REPORT = _Kind("html", b"<title>SteerablePlex report</title>", b"<h1>This run is unfinished</h1>")
_SUMMARY = _Kind("markdown", markdown.OPENING.encode(), b" This run is unfinished\n")
_KINDS = {
    ".html": _REPORT,
    ".htm": _REPORT,
    ".md": _SUMMARY,
    ".xml": _Kind("junit", b'<testsuites name="steerableplex"', b'type="not_made"'),
    ".csv": _Kind("csv", b"outcome,reason,call_id,scenario,", b"\nnot_made,"),
}


@dataclass(frozen=True, slots=True)
class _Export:
    path: Path
    kind: _Kind
    content: bytes

    def rewrite(self, calls: Sequence[Result], min_pass_rate: float) -> None:
        options: dict[str, Any] = {self.kind.option: self.path}
        if self.kind is _REPORT and (limit := _AUDIO_LIMIT.search(self.content)):
            options["max_audio_mb"] = float(limit[1])
        unfinished = "The run did not come to its end." * (self.kind.unfinished in self.content)
        Exports(**options).show(suite_result(calls, min_pass_rate, unfinished=unfinished))


def refresh(changed: Sequence[Result], source: Path, written: Exports, min_pass_rate: float) -> list[Path]:
    """Rewrite each such file with the calls that it showed, unless it is being `written` anyway."""
    source, refreshed = source.resolve(), []
    skipped = {path.resolve() for path in written.paths.values() if path}
    for export in _exports_beside(changed, source):
        path = export.path
        if path.resolve() in skipped:
            continue
        root = path.parent if path.is_relative_to(source) or source.is_relative_to(path.parent) else source
        if export.kind is _SUMMARY:
            shown = _summarised(export, root, changed)
        else:
            is_stale = any(_shows(export, call, source) for call in changed)
            shown = _listed(export, root, source) if is_stale else []
        if shown:
            export.rewrite(shown, min_pass_rate)
            refreshed.append(path)
    return refreshed


def forget(call_id: str, out: Path) -> list[Path]:
    """Take a deleted call out of the exports beside it. One that is left with no call is removed."""
    touched = []
    for export in _exports_in(out := out.resolve()):
        # A summary may quote a call that it does not name.
        if export.kind is _SUMMARY:
            calls = last_tries(read_tries(out))
            was = [*(call.folder for call in calls), out / call_id]
            if markdown.fingerprint(was, out).encode() not in export.content:
                continue
        elif call_id.encode() in export.content:
            calls = _listed(export, out, out)
        else:
            continue
        if calls:
            export.rewrite(calls, 1.0)
        else:
            export.path.unlink()
        touched.append(export.path)
    return touched


def _listed(export: _Export, root: Path, source: Path) -> list[Result]:
    tries = read_tries(root)
    # Not every export names a call's earlier tries.
    parents = {call.folder.parent for call in tries if _shows(export, call, source)}
    calls = last_tries(call for call in tries if call.folder.parent in parents)
    return [call for call in calls if _shows(export, call, source)]


def _summarised(export: _Export, root: Path, changed: Sequence[Result]) -> Sequence[Result]:
    """A summary is of one run, or of all the calls under a folder."""
    calls, folders = last_tries(read_tries(root)), {call.folder.resolve() for call in changed}
    above = {each for folder in folders for each in folder.parents}
    candidates = [
        *(run.calls for run in runs(suite_result(calls))),
        *([call for call in calls if call.folder.is_relative_to(folder)] for folder in above),
    ]
    for shown in candidates:
        own = [call.folder for call in shown]
        if (
            folders.intersection(own)
            and markdown.fingerprint(own, export.path.parent).encode() in export.content
        ):
            return shown
    return []


def _exports_beside(changed: Sequence[Result], source: Path) -> Iterator[_Export]:
    """From each call's folder up to the source's parent, and on up to the working directory."""
    here = Path.cwd()
    above = {
        each for call in changed for each in (call.folder.resolve(), *call.folder.resolve().parents, here)
    }
    for folder in sorted(f for f in above if f.is_relative_to(source.parent) or f.is_relative_to(here)):
        yield from _exports_in(folder)


def _exports_in(folder: Path) -> Iterator[_Export]:
    for path in sorted(folder.glob("*.*")):
        if (kind := _KINDS.get(path.suffix.lower())) and (content := _if_ours(path, kind)):
            yield _Export(path, kind, content)


def _if_ours(path: Path, kind: _Kind) -> bytes:
    if path.is_file():
        with contextlib.suppress(PermissionError), path.open("rb") as file:
            if kind.opening in (opening := file.read(_OPENING_BYTES)):
                return opening + file.read()
    return b""


def _shows(export: _Export, call: Result, source: Path) -> bool:
    """A copy of a run has the same ids, so a file outside the source must also name the call's folder."""
    if call.call_id.encode() not in export.content:
        return False
    folder = call.folder.resolve()
    routes = (os.path.relpath(folder, export.path.parent), os.path.relpath(folder))
    forms = (form for route in routes for form in (route, quote(os.fsencode(route))))
    return export.path.is_relative_to(source) or any(os.fsencode(form) in export.content for form in forms)
