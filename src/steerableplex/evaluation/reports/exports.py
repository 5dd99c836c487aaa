"""Results as files: JUnit XML, CSV, the Markdown summary and the report."""

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from steerableplex.core.call_folder import cannot_write
from steerableplex.core.errors import InputError, SteerablePlexError
from steerableplex.evaluation.reports import output_file
from steerableplex.evaluation.reports.audio import MAX_AUDIO_MB
from steerableplex.evaluation.reports.html_report import report_html
from steerableplex.evaluation.reports.junit import junit_xml
from steerableplex.evaluation.reports.markdown import summary
from steerableplex.evaluation.reports.reading import shareable
from steerableplex.evaluation.reports.spreadsheet import csv_table
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import SuiteResult, suite_result

Render = Callable[[Path], Iterable[bytes]]
"""Given the folder that the file goes into."""


@dataclass(frozen=True)
class Exports:
    junit: Path | None = None
    csv: Path | None = None
    html: Path | None = None
    markdown: Path | None = None
    max_audio_mb: float = field(default=MAX_AUDIO_MB, kw_only=True)

    def __post_init__(self) -> None:
        require_writable(self.paths)
        if not self.max_audio_mb >= 0:
            raise InputError(f"max_audio_mb is {self.max_audio_mb:g}. Give 0 or more.")

    @property
    def paths(self) -> dict[str, Path | None]:
        return {"--junit": self.junit, "--csv": self.csv, "--html": self.html, "--markdown": self.markdown}

    def write(self, calls: Sequence[Result], min_pass_rate: float = 1.0) -> None:
        self.show(suite_result(calls, min_pass_rate))

    def show(self, verdict: SuiteResult, is_last: bool = True) -> None:
        not_made = {name: scenario.not_made for name, scenario in verdict.scenarios.items()}
        calls = [shareable(call) for call in verdict.calls]
        shown = suite_result(calls, verdict.min_pass_rate, not_made, verdict.unfinished)
        # The report takes longest, and a job that is being cancelled has only seconds.
        files: list[tuple[Path | None, Render]] = [
            (self.junit, lambda folder: [junit_xml(shown)]),
            (self.csv, lambda folder: [csv_table(shown)]),
            (self.markdown, lambda folder: [summary(shown, folder)]),
            (self.html, lambda folder: report_html(shown, folder, self.max_audio_mb, not is_last)),
        ]
        write_files(each for each in files if each[0] and (is_last or not output_file.is_stream(each[0])))


def require_writable(paths: Mapping[str, Path | None]) -> None:
    """By their flags."""
    flags: dict[str, str] = {}
    for flag, path in paths.items():
        if path:
            output_file.require_writable(flag, path)
            first = flags.setdefault(os.path.realpath(path), flag)
            if first != flag and not output_file.is_stream(path):
                raise InputError(f"{first} and {flag} both name {path}. Give each a file of its own.")


def write_files(files: Iterable[tuple[Path | None, Render]]) -> None:
    """A file that cannot be brought up to date is removed, and does not keep the others from it."""
    failures: list[SteerablePlexError] = []
    for path, render in files:
        if not path:
            continue
        try:
            output_file.replace(path, render(path.parent))
        except BrokenPipeError:
            failures.append(SteerablePlexError(f"The reader of {path} went away."))
        except (OSError, SteerablePlexError) as error:
            failures.append(cannot_write(path, error) if isinstance(error, OSError) else error)
            with contextlib.suppress(OSError):
                if not output_file.is_stream(path):
                    path.resolve().unlink()
    if failures:
        raise failures[0]
