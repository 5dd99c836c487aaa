"""The events of a call's log. Each `at_s` is call time."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, TypeAdapter, model_validator

from steerableplex.core.clock import ClockName
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.check_kinds import AnyCheck
from steerableplex.core.scenario.model import ProvocationKind, Scenario
from steerableplex.core.speech import MAX_LINE_CHARACTERS, Instruction, Sampling, Utterance, Value

FORMAT = 2
IMPORTED = "recording"
"""The actor and the protocol of a call that we did not place."""
TEXT = "text"
"""The actor of a call in text mode."""
DROPPED = "dropped by Twilio"
"""The name under which the log has a message that Twilio would only have warned of."""
_CANCELLED = "The call was stopped before it ended."

Status = Literal["accepted", "performed", "replaced", "dropped"]
Lapse = Literal["undirected", "missed_cue"]
"""How an instruction did not go as it was meant to."""
LAPSES: dict[Lapse, str] = {
    "undirected": "The director had not seen the agent's last words.",
    "missed_cue": "The agent's turn ended first.",
}
Cause = Literal[
    "finished",
    "agent_silent",
    "agent_stuck",
    "caller_stuck",
    "stopped",
    "hung_up",
    "disconnected",
    "max_seconds",
    "error",
]


class Trial(Value):
    """A call's place in a suite. An invalid call is tried again, and the last try counts."""

    suite: str
    plan: str
    """A digest of the suite's scenarios and settings."""
    position: int
    repeat: int
    attempt: int
    sources: tuple[str, ...] = ()
    """Where the suite's scenarios were read from, so that a replay can find their secrets again."""


class Started(Value):
    type: Literal["call"] = "call"
    at_s: float = 0.0
    format: int = FORMAT
    call_id: str
    started_at: datetime
    version: str
    scenario: Scenario
    """With its `verify` addresses sealed, and without the parameters that came from the environment."""
    limit_s: float | None = None
    """The call's time limit, if that is not the scenario's `max_seconds`."""
    seed: int
    sampling: Sampling = Sampling()
    clock: ClockName
    protocol: str
    agent: str
    """The agent's address, without credentials, path or query."""
    transport_ms: float = 0.0
    """The mean time by which our framing and encoding hold a reply up. Latencies leave it out."""
    trial: Trial | None = None
    actor: str
    models: dict[str, str] = {}
    prompts: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, start: Any) -> Any:
        """Its `max_agent_interruptions` was a rate. A rate of 0 is a count of 0, and keeps its digest."""
        if isinstance(start, dict) and start.get("format") == 1 and isinstance(start.get("scenario"), dict):
            for check in start["scenario"].get("expect", []):
                if isinstance(check, dict) and check.get("max_agent_interruptions"):
                    check["max_agent_interruption_rate"] = check.pop("max_agent_interruptions")
        return start

    def with_checks(self, expect: Sequence[Check]) -> Self:
        return self.model_copy(update={"scenario": self.scenario.model_copy(update={"expect": list(expect)})})


class Buffered(Value):
    """From now on, our jitter buffer holds the agent's audio this much longer than `transport_ms` says."""

    type: Literal["buffered"] = "buffered"
    at_s: float
    extra_ms: float


class Transcribed(Utterance):
    type: Literal["transcript"] = "transcript"
    at_s: float


class Instructed(Instruction):
    """An instruction, logged again at each change of its status."""

    type: Literal["instruction"] = "instruction"
    at_s: float
    status: Status
    reason: str = ""
    lapse: Lapse | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, event: Any) -> Any:
        """It told a lapse only by its reason."""
        for lapse, reason in LAPSES.items():
            if isinstance(event, dict) and event.get("reason") == reason:
                return {"lapse": lapse, **event}
        return event


class GoalChanged(Value):
    type: Literal["goal"] = "goal"
    at_s: float
    goal: int
    done: bool
    evidence: str = ""


class Provoked(Value):
    """A provocation, logged once it is over. Without an onset, it was missed."""

    type: Literal["provocation"] = "provocation"
    at_s: float
    kind: ProvocationKind | Literal["interruption"]
    goal: int | None
    detail: str = ""
    asked_s: float | None = None
    onset_s: float | None = None
    end_s: float | None = None
    queued_s: float = 0.0
    """How much of the agent's audio had arrived and not yet been played at the onset."""


class DirectorJoined(Value):
    type: Literal["director"] = "director"
    at_s: float
    model: str
    prompt: str = ""


class Understanding(Value):
    """What a director made of the agent's turn, which runs from `start_s` to `end_s` so far."""

    start_s: float
    end_s: float
    kind: str = Field(max_length=40)
    """Such as `asks`, `confirms`, `hold` or `transfer`."""
    facts: list[str] = Field(default=[], max_length=100)
    """Those that it asks for or reads back."""
    open_question: str = Field(default="", max_length=MAX_LINE_CHARACTERS)
    """Its question, if the open goal's line would be no answer to it."""


class Understood(Understanding):
    type: Literal["reading"] = "reading"
    at_s: float


class HoldTone(Value):
    """The agent's side began to play music or ringback."""

    type: Literal["hold_tone"] = "hold_tone"
    at_s: float


class Late(Value):
    """Frames that we did not deliver on time."""

    type: Literal["late"] = "late"
    at_s: float
    cause: Literal["clock", "actor"]
    frames: int
    late_ms: float


class AgentSignalled(Value):
    """Something the agent sent that is not audio, such as `clear`."""

    type: Literal["agent"] = "agent"
    at_s: float
    name: str
    detail: JsonValue = None


class ToolCalled(Value):
    type: Literal["tool_call"] = "tool_call"
    at_s: float
    name: str
    arguments: JsonValue
    result: JsonValue = None
    mocked: bool = True
    """False if the agent needed an answer from us, and the scenario had none."""
    decided: dict[str, bool] = {}
    """If anything was hidden: whether the whole call met each of the `called` checks, by their key."""


class Ended(Value):
    type: Literal["end"] = "end"
    at_s: float
    cause: Cause
    reason: str
    max_late_ms: float = 0.0
    cancelled: bool = False
    """The run was stopped while the call was live."""
    busy: bool = False
    """The agent refused the call for want of room."""

    @classmethod
    def cut_off(cls, at_s: float, max_late_ms: float = 0.0) -> Self:
        return cls(at_s=at_s, cause="error", reason=_CANCELLED, max_late_ms=max_late_ms, cancelled=True)

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, end: Any) -> Any:
        """It told a cancelled call only by its reason."""
        return (
            {"cancelled": True, **end} if isinstance(end, dict) and end.get("reason") == _CANCELLED else end
        )


class Verified(Value):
    """What a `verify:` endpoint answered after the call. It is kept because it may not hold for long."""

    type: Literal["verified"] = "verified"
    at_s: float
    url: str
    captured: dict[str, str] = {}
    """The text that went into the address for each named group."""
    status: int | None
    answer: JsonValue
    decided: dict[str, bool] = {}
    """Whether the answer, before anything in it was hidden, met the `equals` of this key."""
    error: str = ""
    """Why there is no answer."""


class ChecksReplaced(Value):
    """The call was scored again, and these have been its checks since."""

    type: Literal["checks"] = "checks"
    at_s: float
    expect: list[AnyCheck]


Event = Annotated[
    Started
    | Transcribed
    | Instructed
    | GoalChanged
    | Provoked
    | DirectorJoined
    | Understood
    | HoldTone
    | Late
    | Buffered
    | AgentSignalled
    | ToolCalled
    | Ended
    | Verified
    | ChecksReplaced,
    Field(discriminator="type"),
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)
