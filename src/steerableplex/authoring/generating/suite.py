"""`generate`: a suite of scenarios, from an agent's prompt and tools."""

import contextlib
import os
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz

from steerableplex.authoring.generating import screening
from steerableplex.authoring.generating.cases import Case, Cases
from steerableplex.authoring.generating.ideas import Ideas, Task
from steerableplex.authoring.generating.screening import Flaw, Unusable
from steerableplex.authoring.generating.tools import AgentTool, parse_tools, read_tools
from steerableplex.authoring.scenario_file import ScenarioFile, free_path, scenarios_in
from steerableplex.authoring.vocabulary import Vocabulary, vocabulary
from steerableplex.core.agents import protocols_where, shows_tool_calls
from steerableplex.core.errors import InputError, SettingError
from steerableplex.core.language import ENGLISH, name_of
from steerableplex.core.scenario.files import StrPath
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.validation import Location, suggest
from steerableplex.evaluation.reports.output_file import require_writable
from steerableplex.evaluation.scenario_language import require_its_language
from steerableplex.services.llm.chat import EndpointChat
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.llm.probe import probe
from steerableplex.services.own_loop import OwnLoop

MOST_SCENARIOS = 200
LONGEST_PROMPT = 200_000
PLAIN, CHANGE, MISSING, REFUSAL = KINDS = ("plain", "change-of-mind", "missing-fact", "refusal")
"""Each is a tag."""

_RETRIES = 2
_TRIES = 3
_FAILURES_IN_A_ROW = 5
_SAME_SCENARIO = 92
_MOCK = {"success": True, "available": True}

Maker = Callable[[], Case]


@dataclass(frozen=True, slots=True)
class Generated:
    """What `generate` wrote. It may be fewer than were asked for."""

    paths: Sequence[Path]
    scenarios: Sequence[Scenario]
    discarded: Mapping[str, int]
    """How many of the model's ideas were not used, for each reason."""


def generate(
    prompt: StrPath,
    llm: Endpoint,
    *,
    out: StrPath = "scenarios",
    count: int = 12,
    tools: StrPath | Sequence[Mapping[str, Any]] | Mapping[str, Any] | None = None,
    protocol: str | None = None,
    language: str = ENGLISH,
    seed: int = 0,
    timeout_s: float = 120.0,
    on_written: Callable[[Path, Scenario], None] | None = None,
) -> Generated:
    """Write up to `count` new scenarios into the folder `out`, for the agent whose prompt is in this file.

    `tools` is a file of its tools, or their definitions. `called` checks are left out for a `protocol` that
    shows no tool calls. `timeout_s` is for one answer. Each file is written as it is made, and stays if the
    LLM then fails.
    """
    if not 1 <= count <= MOST_SCENARIOS:
        raise SettingError("count", f"is from 1 to {MOST_SCENARIOS}.")
    words, text, folder = vocabulary(language), _read(Path(prompt)), Path(out)
    known = _tools(tools)
    if protocol is not None and protocol not in (protocols := protocols_where(lambda rules: True)):
        raise SettingError("protocol", f'"{protocol[:50]}" is unknown. {suggest(protocol, protocols)}')
    checks_tools = protocol is None or shows_tool_calls(protocol)
    if os.path.lexists(folder) and not folder.is_dir():
        raise SettingError("out", f"names {folder}, which is a file. Name a folder.")
    require_writable("--out", folder, is_folder=True)
    endpoint = replace(llm, timeout_s=timeout_s)
    OwnLoop("The probe").wait(partial(probe, endpoint))
    suite = _Suite(folder, known, words)
    with contextlib.closing(
        Ideas(EndpointChat(endpoint, _RETRIES), text, known, name_of(language), seed)
    ) as ideas:
        cases = Cases(ideas, text, words, checks_tools, seed)
        for path, scenario in suite.write(_makers(ideas, cases, words), cases, count):
            if on_written:
                on_written(path, scenario)
    return Generated(
        list(suite.written),
        list(suite.written.values()),
        {flaw.value: n for flaw, n in suite.flaws.most_common()},
    )


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(4 * LONGEST_PROMPT + 4)
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise InputError(f"{str(path)[:200]}: {error.strerror}.") from error
    except UnicodeError as error:
        if len(data) <= 4 * LONGEST_PROMPT:
            raise InputError(f"{path}: this is not UTF-8 text. Save it as plain text, in UTF-8.") from error
        text = data.decode("latin-1")
    if len(text) > LONGEST_PROMPT:
        raise InputError(
            f"{path} has more than {LONGEST_PROMPT:,} characters. Give the part on what the agent does."
        )
    if "\0" in text:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as plain text, in UTF-8.")
    if not any(map(str.isalnum, text)):
        raise InputError(f"{path} is empty.")
    return text


def _tools(given: StrPath | Sequence[Mapping[str, Any]] | Mapping[str, Any] | None) -> list[AgentTool]:
    if isinstance(given, str | os.PathLike):
        return parse_tools(_read(Path(given)), str(given))
    return read_tools(given, "tools") if given else []


def _makers(ideas: Ideas, cases: Cases, words: Vocabulary) -> dict[str, Iterator[Maker]]:
    """For each kind, the ways to make one. They ask the model only when they are first needed."""
    tasks = _tasks(ideas)

    def of_tasks(make: Callable[[Task], Case], first: int) -> Iterator[Maker]:
        turn = deque(tasks)
        turn.rotate(-first)
        while turn:
            yield partial(make, turn[0])
            turn.rotate(-1)

    def questions() -> Iterator[Maker]:
        yield from (partial(cases.question, each) for each in ideas.questions())

    def plain() -> Iterator[Maker]:
        sources = [of_tasks(cases.plain, 0), questions()]
        while sources:
            source = sources.pop(0)
            if maker := next(source, None):
                yield maker
                sources.append(source)

    def refusals() -> Iterator[Maker]:
        own = [partial(cases.refusal, rule) for rule in dict.fromkeys(ideas.rules())]
        # A model that has understood nothing of the agent gets no suite of our stock lines.
        stock = [
            partial(cases.private_request, line) for line in words.phrases.private_requests if tasks or own
        ]
        yield from (*own[:_TRIES], *stock[:1], *own[_TRIES:], *stock[1:])
        while own:
            yield from own

    return {
        PLAIN: plain(),
        CHANGE: of_tasks(cases.change_of_mind, 0),
        MISSING: of_tasks(cases.missing_fact, 1),
        REFUSAL: refusals(),
    }


def _tasks(ideas: Ideas) -> list[Task]:
    english, tasks = vocabulary(ENGLISH), dict[frozenset[str], Task]()
    for _ in range(_TRIES):
        for task in ideas.tasks():
            title = screening.spoken_value(task.title)
            about = (
                english.stems(f"{english.phrasebook.label(task.tool.name)} {task.tool.description}")
                if task.tool
                else set()
            )
            # A tool that has nothing to do with the task would fail a correct agent.
            if stems := frozenset(english.stems(title)):
                tasks.setdefault(
                    stems, Task(title[0].lower() + title[1:], task.tool if stems & about else None)
                )
        if tasks:
            break
    return list(tasks.values())


@dataclass
class _Suite:
    folder: Path
    tools: Sequence[AgentTool]
    vocabulary: Vocabulary
    written: dict[Path, Scenario] = field(default_factory=dict)
    flaws: Counter[Flaw] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._in_folder = scenarios_in(self.folder)

    def write(
        self, makers: Mapping[str, Iterator[Maker]], cases: Cases, count: int
    ) -> Iterator[tuple[Path, Scenario]]:
        """The kinds take turns, until one has nothing more to give."""
        turn = deque(makers)
        while turn and len(self.written) < count:
            kind = turn.popleft()
            for make in islice(makers[kind], _FAILURES_IN_A_ROW):
                try:
                    path, file = self._file(kind, make(), cases.closing())
                except Unusable as unusable:
                    self.flaws[unusable.flaw] += 1
                    continue
                file.write(path)
                self.written[path] = file.scenario
                turn.append(kind)
                yield path, file.scenario
                break

    def _file(self, kind: str, case: Case, closing: str) -> tuple[Path, ScenarioFile]:
        others = [*self._in_folder, *self.written.values()]
        if any(self._is_same(case, other) for other in others):
            raise Unusable(Flaw.DUPLICATE)
        path = free_path(self.folder, f"{kind} {case.title}", {other.name for other in others})
        try:
            scenario = Scenario(
                name=path.stem,
                tags=["generated", kind],
                language=self.vocabulary.language,
                facts=case.facts,
                goals=[{"say": line} for line in (*case.lines, closing)],
                expect=[check for check, _ in case.checks],
                tools={tool.name: _mock(tool) for tool in self.tools},
            )
            require_its_language(scenario)
        except InputError as error:
            raise Unusable(Flaw.INVALID) from error
        comments: dict[Location, list[str]] = {
            ("expect", at): [why] for at, (_, why) in enumerate(case.checks) if why
        }
        comments[("tools",)] = ["Mocks, for an agent whose tools we answer. Put in what yours really return."]
        file = ScenarioFile(
            scenario,
            [case.purpose, "A model wrote the lines and the values. Check them against your agent."],
            comments,
        )
        if file.problem():
            raise Unusable(Flaw.INVALID)
        return path, file

    def _is_same(self, case: Case, other: Scenario) -> bool:
        """Its own lines are nearly another's, with the same values."""
        stock = {*self.vocabulary.phrases.read_backs, *self.vocabulary.phrases.closings}
        sides = case.lines, [goal.do for goal in other.goals]
        ours, theirs = (" ".join(line for line in side if line not in stock).casefold() for side in sides)
        return fuzz.ratio(ours, theirs) >= _SAME_SCENARIO and self.vocabulary.values(
            ours
        ) == self.vocabulary.values(theirs)


def _mock(tool: AgentTool) -> dict[str, object]:
    parameters = {each.name: str(each) for each in tool.parameters}
    return {"description": tool.description or tool.name, "parameters": parameters, "returns": _MOCK}
