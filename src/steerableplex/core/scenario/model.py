"""A scenario: who the caller is, what it must do, and what is expected of the agent."""

import hashlib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args
from unicodedata import normalize

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH
from steerableplex.core.net.addresses import without_addresses
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.check_kinds import AnyCheck
from steerableplex.core.scenario.part import Part, require_words
from steerableplex.core.scenario.variables import FromEnvironment, Origins, as_text
from steerableplex.core.speech import Line
from steerableplex.core.validation import IN_PYTHON, Location, Within, problems


def _as_typed(value: object) -> object:
    """What somebody would have typed in YAML for a Python value that is not text or a number."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, date | time | PathLike) else value


def _keep_origin(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    text = validate(as_text(value) if isinstance(value, bool) else value)
    return value if isinstance(value, FromEnvironment) else text


def _one_word(tag: str) -> str:
    if re.search(r"[\s,]", tag):
        raise ValueError("a tag holds no space or comma. Write several as [booking, smoke]")
    return normalize("NFC", tag)


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


LONGEST_NAME = 100
MOST_VARIANTS = 1000
_QUIETEST_DB = 60

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NAME)]
Tag = Annotated[Name, AfterValidator(_one_word)]
ParameterValue = Annotated[str, StringConstraints(max_length=8000), WrapValidator(_keep_origin)]
MatrixValue = Annotated[
    str,
    StringConstraints(max_length=8000),
    BeforeValidator(lambda value: "null" if value is None else _as_typed(value)),
]
MatrixValues = Annotated[
    list[MatrixValue], Field(min_length=1, max_length=MOST_VARIANTS), BeforeValidator(_listed)
]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=8000)]
Fact = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300), BeforeValidator(_as_typed)
]
FileName = Annotated[Line, BeforeValidator(_as_typed)]
ProvocationKind = Literal["backchannel", "tic", "aside", "keypad", "clip", "pause", "silence"]
Delivery = Literal["hurried", "slow", "hesitant", "quiet", "loud", "speakerphone"]

BACKGROUNDS = ("babble", "car", "street", "talker")
VOICE_FILE_SUFFIXES = (".wav", ".pt", ".onnx", ".bin")


class Provocation(Part):
    """Something the caller does on the way to a goal's line, or in the middle of it."""

    backchannel: Line | None = None
    """Words such as "Okay" that the caller speaks without taking a turn."""
    tic: Literal["cough", "um"] | None = None
    """A cough, or a spoken "um"."""
    aside: Line | None = None
    """Words that the caller speaks to somebody else."""
    keypad: str | None = Field(default=None, pattern=r"^[0-9*#A-D][0-9*#A-D ]{0,39}$")
    """DTMF keys to press, one every 200 ms."""
    clip: FileName | None = None
    """A sound file to play. Its path starts at the scenario's folder."""
    pause: float | None = Field(default=None, ge=0.1, le=60)
    """Seconds of silence within the goal's `say` line."""
    silence: float | None = Field(default=None, ge=0.1, le=600)
    """Seconds that the caller lets pass after the agent's turn."""
    after: float | None = Field(default=None, ge=0, le=600)
    """Seconds into the agent's turn. Without it, once that turn has ended."""
    after_words: Line | None = None
    """Where a pause falls. Without it, in the middle of the line."""

    _has_words = field_validator("backchannel", "aside", "after_words")(require_words)

    @property
    def kind(self) -> ProvocationKind:
        kinds: tuple[ProvocationKind, ...] = get_args(ProvocationKind)
        given = [kind for kind in kinds if getattr(self, kind) is not None]
        if len(given) != 1:
            raise ValueError(f'give exactly one of {", ".join(kinds)}; each item starts with its own "-"')
        return given[0]

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind in ("pause", "silence") and self.after is not None:
            raise Within(("after",), f'a {self.kind} takes no "after"')
        if self.kind != "pause" and self.after_words:
            raise Within(("after_words",), 'only a pause takes "after_words"')
        return self

    def split(self, line: str) -> tuple[str, str]:
        """The line before this pause, and after it."""
        parts = line.split()
        cut = len(parts) // 2
        if self.after_words:
            bare = [part.strip(",.!?;:").casefold() for part in parts]
            lead = [part.strip(",.!?;:").casefold() for part in self.after_words.split()]
            cut = next((end for end in range(len(parts)) if bare[:end][-len(lead) :] == lead), 0)
        return " ".join(parts[:cut]), " ".join(parts[cut:])


class Goal(Part):
    """One thing that the caller does."""

    do: Line
    """The instruction. A goal that is only text is short for this."""
    say: Line | None = None
    """The exact words. Without them or `press`, an LLM words the goal."""
    press: Name | None = None
    """DTMF keys such as `1234#`, or the entry of a keypad menu whose key the caller must find."""
    interrupt_after: float | None = Field(default=None, ge=0, le=600)
    """Barge in this many seconds into the agent's turn."""
    provoke: list[Provocation] = Field(default=[], max_length=20)
    """What the caller does first, in order."""

    _has_words = field_validator("do", "say")(require_words)

    @property
    def exact(self) -> bool:
        """Whether it can be carried out, and checked, with no LLM."""
        return bool(self.say or self.press)

    @property
    def pause(self) -> Provocation | None:
        return next((provocation for provocation in self.provoke if provocation.pause), None)

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, goal: Any) -> Any:
        if isinstance(goal, str):
            return {"do": goal}
        if isinstance(goal, dict) and "do" not in goal and "say" in goal:
            return {"do": goal["say"], **goal}
        if isinstance(goal, dict) and "do" not in goal and "press" in goal:
            return {"do": f"Press {goal['press']}", **goal}
        return goal

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.say and self.press:
            raise ValueError('a goal takes "say" or "press"; each goal starts with its own "-"')
        lead_up = [provocation.after for provocation in self.provoke if not provocation.pause]
        if len(self.provoke) - len(lead_up) > 1:
            raise Within(("provoke",), "a line takes one pause")
        if self.pause and not all(self.pause.split(self.say or "")):
            at = ("provoke", self.provoke.index(self.pause))
            raise Within(at, 'a pause needs a "say" line with words on both sides of it')
        times = [float("inf") if at_s is None else at_s for at_s in (*lead_up, self.interrupt_after)]
        if times != sorted(times):
            raise Within(
                ("provoke",),
                'list provocations in the order they happen. Each must come before "interrupt_after", and '
                'one without "after" waits for the end of the turn',
            )
        return self


class Reply(Part):
    """A line for whenever the agent's turn means what `when` describes."""

    when: Line
    """What the agent does, such as "asks about insurance". It is matched by meaning."""
    say: Line
    """The caller's exact words."""

    _has_words = field_validator("when", "say")(require_words)


class LineConditions(Part):
    """What the phone line does to the audio."""

    telephone: bool = False
    """Limit both directions to 300 to 3,400 Hz, and mu-law."""
    snr_db: float | None = Field(default=None, ge=-10, le=_QUIETEST_DB)
    """Add noise this far below the caller's speech."""
    noise: FileName | None = None
    """`babble`, `car`, `street`, `talker` or a sound file, in place of pink noise. It needs `snr_db`."""
    loss_percent: float = Field(default=0, ge=0, le=50)
    """The share of the caller's 20 ms frames that are lost, in bursts."""
    delay_ms: float = Field(default=0, ge=0, le=2000)
    """The delay in each direction."""
    jitter_ms: float = Field(default=0, ge=0, le=1000)
    """Hold each of the caller's frames back by up to this much more."""

    @model_validator(mode="after")
    def _noise_has_a_level(self) -> Self:
        if self.noise and self.snr_db is None:
            raise Within(("noise",), '"noise" needs "snr_db", its level')
        return self

    @property
    def noise_file(self) -> str | None:
        return None if self.noise in BACKGROUNDS else self.noise

    @property
    def degrades(self) -> bool:
        return self.telephone or self.snr_db is not None or self.loss_percent > 0


class Tool(Part):
    """A function that an agent may call on the caller's side of the socket, and its mocked answer."""

    returns: JsonValue
    """The answer that the agent gets."""
    description: Prose = ""
    """What the agent is told that the tool does."""
    parameters: dict[Name, Prose] = Field(default={}, max_length=50)
    """Each argument's name and description. All are strings."""


class Variant(Part):
    """Which of a matrix's combinations a scenario is."""

    of: str
    """The name of the scenario that has the matrix."""
    values: dict[str, str]
    """The value of each of its keys, as results show it."""


class _FromPython(type(Part)):  # type: ignore[misc]
    """Pydantic would also call an `__init__` of ours for a scenario within a message or a file."""

    def __call__(cls, **given: object) -> "Scenario":
        values = {key: value for key, value in given.items() if value is not None}
        try:
            scenario: Scenario = cls.model_validate({"name": "unnamed", **values})
        except ValidationError as error:
            lines = (f"Scenario{_path(at)}: {text}" for at, text in problems(error, Scenario, IN_PYTHON))
            raise InputError(without_addresses("\n".join(lines))) from None
        if scenario.matrix:
            from steerableplex.core.scenario.matrix import expanded

            expanded([scenario.model_copy(update={"name": "Scenario"})])
        if "name" in values:
            return scenario
        opening = re.findall(
            r"\w+", " ".join(goal.do for goal in scenario.goals[:1]).lower().replace("'", "")
        )
        digest = scenario.model_copy(update={"matrix": {}}).digest  # A new value renames no other variant.
        name = f"{'-'.join(opening[:4])[:30] or scenario.name}-{digest[:8]}"
        return scenario.model_copy(update={"name": name})


def _path(at: Location) -> str:
    """Such as `.goals[0]`, up to the key that the message itself names."""
    parts = at[:-1] if at and isinstance(at[-1], str) else at
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in parts)


class Scenario(Part, metaclass=_FromPython):
    """Who the caller is, what it must do, and what is expected of the agent.

    In Python it takes the YAML's keys, and raises `InputError` for a mistake. Without a `name`, it is named
    after its first goal and its digest.
    """

    name: Name
    """Groups the results. The default is the file's name."""
    tags: Annotated[list[Tag], BeforeValidator(_listed)] = Field(default=[], max_length=100)
    """Words by which `--tag` chooses scenarios."""
    language: str = Field(default=ENGLISH, pattern=r"^[a-z]{2,3}$")
    """The language of the call, as a code such as `es`."""
    persona: Prose = ""
    """Who the caller is. It shapes an LLM's wording and the duplex actor's prompt."""
    voice: FileName | None = None
    """The caller's voice: a name, or a voice file."""
    delivery: Delivery | None = None
    """How the caller sounds. It changes the sound, and not what is said."""
    pace: float = Field(default=1.0, ge=0.5, le=2)
    """How fast the caller speaks."""
    style: Prose = ""
    """How the caller talks. It is used as `persona` is."""
    parameters: dict[Name, ParameterValue] = Field(default={}, max_length=100)
    """Values that the agent gets as the call starts, by name."""
    facts: dict[Name, Fact] = Field(default={}, max_length=100)
    """Details that the caller gives only when asked, by name."""
    replies: list[Reply] = Field(default=[], max_length=100)
    """Lines for whatever else the agent may say, in any order and as often as needed."""
    goals: list[Goal] = Field(max_length=200)
    """What the caller does, in order."""
    expect: list[AnyCheck] = Field(default=[], max_length=200)
    """The checks that must hold for the call to pass."""
    line: LineConditions = LineConditions()
    """The conditions of the phone line. The default is a clean one."""
    tools: dict[Name, Tool] = Field(default={}, max_length=128)
    """Mocks for the tools of a Realtime or chat agent, by name."""
    patience_seconds: float = Field(default=0.6, ge=0.6, le=10)
    """The least silence that ends the agent's turn. Raise it if the agent talks on after a question."""
    hold_seconds: float = Field(default=60, ge=1, le=3600)
    """How long the caller waits on hold before it asks whether anybody is there."""
    max_seconds: float = Field(default=120, ge=1, le=3600)
    """The call's time limit. The default is 300, or 120 with the duplex actor."""
    matrix: dict[Name, MatrixValues] = Field(default={}, max_length=20)
    """Values for keys of the caller or the line, or for `${NAME}`. Each combination becomes a scenario."""
    variant: SkipJsonSchema[Variant | None] = None
    _origins: Origins = Origins()

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            goals: Sequence[str | Mapping[str, object] | Goal],
            name: str | None = ...,
            tags: Sequence[str] | None = ...,
            language: str | None = ...,
            persona: str | None = ...,
            voice: str | PathLike[str] | None = ...,
            delivery: Delivery | None = ...,
            pace: float | None = ...,
            style: str | None = ...,
            parameters: Mapping[str, object] | None = ...,
            facts: Mapping[str, object] | None = ...,
            replies: Sequence[Mapping[str, object] | Reply] | None = ...,
            expect: Sequence[Mapping[str, object] | Check] | None = ...,
            line: Mapping[str, object] | LineConditions | None = ...,
            tools: Mapping[str, Mapping[str, object] | Tool] | None = ...,
            patience_seconds: float | None = ...,
            hold_seconds: float | None = ...,
            max_seconds: float | None = ...,
            matrix: Mapping[str, Iterable[object]] | None = ...,
        ) -> None: ...

    @classmethod
    def load(cls, path: str | PathLike[str], variables: Mapping[str, object] | None = None) -> "Scenario":
        """Read a file that holds one scenario. A mistake is named with its file and line.

        `${NAME}` comes from `variables`, or else from the environment.
        """
        from steerableplex.core.scenario.files import load_scenario

        return load_scenario(Path(path), variables)

    @model_validator(mode="before")
    @classmethod
    def _level_from_matrix(cls, given: Any) -> Any:
        """A `noise` needs a level, which the matrix may give."""
        line, matrix = (given.get(key) if isinstance(given, dict) else None for key in ("line", "matrix"))
        if isinstance(line, dict) and isinstance(matrix, dict) and "noise" in line and "snr_db" not in line:
            varied = {"snr_db", "line.snr_db"} & matrix.keys()
            return {**given, "line": {**line, "snr_db": _QUIETEST_DB}} if varied else given
        return given

    @field_validator("matrix", mode="before")
    @classmethod
    def _is_flat(cls, matrix: object) -> object:
        for key, values in matrix.items() if isinstance(matrix, Mapping) else ():
            inner = next(iter(values), None) if isinstance(values, list) else values
            if isinstance(inner, Mapping) and inner:
                raise Within((key,), f'give each key its own list, as in "{key}.{next(iter(inner))}: [a, b]"')
        return matrix

    @field_validator("matrix")
    @classmethod
    def _is_within_limit(cls, matrix: dict[str, list[str]]) -> dict[str, list[str]]:
        if (size := math.prod(map(len, matrix.values()))) > MOST_VARIANTS:
            raise ValueError(
                f"it has {size:,} combinations, and may have {MOST_VARIANTS:,}. Vary fewer keys at once"
            )
        return matrix

    @field_validator("expect")
    @classmethod
    def _names_real_goals(cls, checks: list[Check], info: ValidationInfo) -> list[Check]:
        for index, check in enumerate(checks if "goals" in info.data else ()):
            if check.since_goal > (last := len(info.data["goals"])):
                problem = f"after_goal is {check.since_goal}, and the last goal is {last}"
                raise Within((index, "after_goal"), problem)
        return checks

    @field_validator("expect")
    @classmethod
    def _names_real_groups(cls, checks: list[Check]) -> list[Check]:
        groups = {"call_id"}
        for index, check in enumerate(checks):
            if taken := sorted(groups.intersection(check.captured_groups)):
                problem = f'the group name "{taken[0]}" is taken; give each group of "matches" its own'
                raise Within((index,), problem)
            groups.update(check.captured_groups)
        for index, check in enumerate(checks if any(each.yaml_key == "matches" for each in checks) else ()):
            if unknown := sorted(set(check.needed_groups) - groups):
                problem = f'"verify" uses {{{unknown[0]}}}, and no "matches" has a group of that name'
                raise Within((index,), problem)
        return checks

    @property
    def from_environment(self) -> Mapping[Location, str]:
        """How its file has each value that came from the environment, by its place."""
        return self._origins.written

    def noting_environment(self, written: Mapping[Location, str]) -> Self:
        noted = self.model_copy()
        noted._origins = Origins(written)
        return noted

    @property
    def digest(self) -> str:
        """A hash of what shapes its calls. Defaults are left out, so a new key changes nothing."""
        content = self.model_dump_json(exclude_defaults=True, exclude={"tags", "variant"})
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    @property
    def sound_files(self) -> list[str]:
        clips = [provocation.clip for goal in self.goals for provocation in goal.provoke]
        return [path for path in (*clips, self.line.noise_file) if path]
