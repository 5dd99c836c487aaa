"""The calls of a page, each with a name, an address, and its audio or the reason that it has none."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from steerableplex.core.call_folder import RECORDING
from steerableplex.evaluation.reports import audio
from steerableplex.evaluation.reports.call_view import spoken, transcript, view_of
from steerableplex.evaluation.reports.causes import WORST_FIRST, Cause
from steerableplex.evaluation.reports.junit import case_name
from steerableplex.evaluation.reports.marks import Mark, mark_of
from steerableplex.evaluation.reports.reading import log_if_whole
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import by_scenario

Sound = Literal["embedded", "left_out", "missing", "text"]

_MOST_EXAMPLES, _MOST_QUOTED_LINES = 8, 6
_PAGE_IDS = ("overview", "calls", "call", "filter", "transcripts", "audio")


@dataclass(eq=False)
class Entry:
    call: Result
    name: str
    """As JUnit has it."""
    anchor: str
    run: str
    sound: Sound = "text"
    earlier: list["Entry"] = field(default_factory=list)
    replaced_by: "Entry | None" = None
    row: int = 0
    causes: list[str] = field(default_factory=list)


class Listing:
    def __init__(self, folder: Path, under_way: bool = False) -> None:
        """While a run is `under_way`, the processor belongs to its calls, so no recording is read."""
        self._folder, self.under_way = folder, under_way
        self._entries: dict[int, Entry] = {}
        self._anchors = Counter(_PAGE_IDS)
        self.rows: list[Entry] = []
        """The last tries, the worst first."""
        self.examples: list[Entry] = []
        """Those of the first causes."""

    def __getitem__(self, call: Result) -> Entry:
        return self._entries[id(call)]

    def of(self, calls: Iterable[Result]) -> list[Entry]:
        return [self[call] for call in calls]

    def add(self, calls: Sequence[Result], runs: Iterable[tuple[str, Sequence[Result]]]) -> None:
        """The calls of one JUnit file, and the name and the calls of each run among them."""
        run_of = {id(call): name for name, own in runs for call in own}
        for scenario, group in by_scenario(calls).items():
            for number, call in enumerate(group, 1):
                entry = self._entry(call, case_name(scenario, number, len(group)), run_of[id(call)])
                entry.earlier = [self._entry(other, entry.name, entry.run) for other in call.earlier]
                for earlier in entry.earlier:
                    earlier.replaced_by = entry
                self.rows.append(entry)
        self.rows.sort(key=lambda entry: WORST_FIRST.index(entry.call.outcome))
        for row, entry in enumerate(self.rows):
            entry.row = row

    def finish(self, causes: Sequence[Cause], max_audio_mb: float, first: Sequence[Result] = ()) -> None:
        """Share out the room for audio. Each cause gets its first call in before any gets its second."""
        self.examples = self.of(cause.example for cause in causes[:_MOST_EXAMPLES])
        for cause in causes:
            for call in cause.calls:
                self[call].causes.append(cause.title)
        sizes = {
            each: audio.embedded_size(each.call.folder) for each in self.every if each.call.mode == "voice"
        }
        failures = [cause for cause in causes if cause.outcome == "failed"]
        ranks = [
            [*self.of(first), *self._in_turn(failures)],
            list(self._in_turn(causes)),
            self.rows,
            self.every,
        ]
        sized = ([(each.call.folder, size) for each in rank if (size := sizes.get(each))] for rank in ranks)
        chosen = audio.fitting(sized, 0 if self.under_way else max_audio_mb)
        for entry, size in sizes.items():
            entry.sound = "embedded" if entry.call.folder in chosen else "left_out" if size else "missing"

    @property
    def every(self) -> list[Entry]:
        return [each for entry in self.rows for each in (entry, *entry.earlier)]

    def having(self, sound: Sound) -> list[Entry]:
        return [entry for entry in self.every if entry.sound == sound]

    def view(self, entry: Entry) -> dict[str, Any]:
        return view_of(entry.call, with_waveform=not self.under_way)

    def source(self, entry: Entry) -> str:
        return audio.data_url(entry.call.folder)

    def beside(self, entry: Entry) -> str:
        """Where the recording is, for as long as the page stays where it was written."""
        route = Path(os.path.relpath(entry.call.folder / RECORDING, self._folder)).as_posix()
        return "./" + quote(os.fsencode(route))

    def excerpt(self, cause: Cause) -> tuple[Mark, list[list[dict[str, Any]]]]:
        """The mark of the cause's example, and the lines of the two turns that lead up to it."""
        log = log_if_whole(cause.example.folder)
        mark = mark_of(cause.ground, cause.example, spoken(log))
        lines = [] if mark.line is None else list(transcript(log, [mark]))[: mark.line + 1]
        turns = groupby(lines[-_MOST_QUOTED_LINES:], key=lambda line: line["speaker"])
        return mark, [list(turn) for _, turn in turns][-2:]

    def _entry(self, call: Result, name: str, run: str) -> Entry:
        # A copied folder has the same id.
        self._anchors[call.call_id] += 1
        copy = self._anchors[call.call_id]
        entry = Entry(call, name, call.call_id if copy == 1 else f"{call.call_id}~{copy}", run)
        self._entries[id(call)] = entry
        return entry

    def _in_turn(self, causes: Sequence[Cause]) -> Iterator[Entry]:
        for calls in zip_longest(*([cause.example, *cause.calls] for cause in causes)):
            yield from (self[call] for call in calls if call)
