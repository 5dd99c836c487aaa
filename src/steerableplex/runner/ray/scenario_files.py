"""The sound and voice files that scenarios name, on their way to a worker that shares no disk with us."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from steerableplex.core.call_folder import EVENTS
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.model import VOICE_FILE_SUFFIXES, Scenario

ScenarioFiles = Mapping[str, Mapping[str, bytes]]
"""For each path that a scenario gives, the files that it stands for, by name."""


def pack(scenarios: Iterable[Scenario]) -> ScenarioFiles:
    paths: set[str] = set()
    for scenario in scenarios:
        paths.update(scenario.sound_files)
        voice = scenario.voice or ""
        # A voice that is no file here may be one on the workers, which check it.
        if voice.lower().endswith(VOICE_FILE_SUFFIXES) and Path(voice).is_file():
            paths.add(voice)
    try:
        return {path: {file.name: file.read_bytes() for file in _files_of(path)} for path in sorted(paths)}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. A scenario needs that file.") from error


def _files_of(path: str) -> list[Path]:
    return [Path(path), Path(f"{path}.json")] if path.endswith(".onnx") else [Path(path)]


class Unpacked:
    def __init__(self, scenario_files: ScenarioFiles, folder: Path) -> None:
        self._copies: dict[str, str] = {}
        for number, (path, files) in enumerate(scenario_files.items()):
            (own := folder / str(number)).mkdir(parents=True)
            for name, content in files.items():
                (own / name).write_bytes(content)
            self._copies[path] = str(own / Path(path).name)

    def with_copies(self, scenario: Scenario) -> Scenario:
        values = scenario.model_dump()
        provocations = [(each, "clip") for goal in values["goals"] for each in goal["provoke"]]
        for holder, key in [(values, "voice"), (values["line"], "noise"), *provocations]:
            holder[key] = self._copies.get(holder[key], holder[key])
        if "max_seconds" not in scenario.model_fields_set:  # Its default depends on the actor.
            del values["max_seconds"]
        return Scenario.model_validate(
            {**values, "expect": scenario.expect, "parameters": scenario.parameters}
        )

    def with_originals(self, message: str) -> str:
        for path, copy in self._copies.items():
            message = message.replace(copy, path)
        return message

    def restore_log(self, call: Path) -> None:
        """Name the user's files again. Replays read them, and the scenario's digest covers their paths."""
        if self._copies:
            log = (call / EVENTS).read_bytes()
            for path, copy in self._copies.items():
                log = log.replace(_in_json(copy), _in_json(path))
            (call / EVENTS).write_bytes(log)


def _in_json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode()
