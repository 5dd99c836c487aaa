"""What can be found in a call. A finding's base class gives its rank.

Where several of one rank apply, the one that is defined first gives the reason.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    at_s: float
    """When it became certain. For something that never happened, that is the end of the call."""


@dataclass(frozen=True, kw_only=True)
class Fault(Finding):
    """Something that counts against the agent."""

    proven: bool = False
    """Our side cannot have caused it."""


@dataclass(frozen=True)
class Outage(Finding):
    """No call could be held, or something of ours was down."""

    detail: str


class Slip(Finding):
    """Our caller did not play its part."""


class Excuse(Finding):
    """Something on our side that may have caused a later fault."""


class Remark(Finding):
    """Something that a pass must not hide."""


# Faults


@dataclass(frozen=True)
class WrongSpeed(Fault):
    """The agent's audio is at another sample rate than it is played at."""

    speed: float
    intelligible: bool
    protocol: str


@dataclass(frozen=True)
class OtherLanguage(Fault):
    language: str
    expected: str
    words: str


@dataclass(frozen=True)
class Looped(Fault):
    since_s: float
    text: str
    times: int


@dataclass(frozen=True)
class ConnectionLost(Fault):
    detail: str


@dataclass(frozen=True)
class HungUpEarly(Fault):
    done: int
    goals: int
    doubted_protocol: str = ""


class HungUpOnRequest(Fault):
    pass


@dataclass(frozen=True)
class NoSpeech(Fault):
    audible: bool
    doubted_protocol: str = ""
    dropped: str = ""
    """What the agent sent that Twilio drops."""


@dataclass(frozen=True)
class FellSilent(Fault):
    since_s: float
    detail: str


@dataclass(frozen=True)
class NeverStoppedTalking(Fault):
    since_s: float


@dataclass(frozen=True)
class AgentStuck(Fault):
    detail: str


@dataclass(frozen=True)
class Stalled(Fault):
    done: int
    goals: int


class RanOutOnRequest(Fault):
    pass


@dataclass(frozen=True)
class CheckFailed(Fault):
    position: int
    detail: str


# Outages


class CallBroke(Outage):
    pass


class ScoringBroke(Outage):
    pass


# Slips


@dataclass(frozen=True)
class Stopped(Slip):
    detail: str


class NoGoals(Slip):
    pass


@dataclass(frozen=True)
class NotInItsLanguage(Slip):
    """The caller speaks another language than the call was transcribed in."""

    language: str
    expected: str
    in_recording: bool


@dataclass(frozen=True)
class SwappedSides(Slip):
    """The side of a user's recording that was taken for the caller speaks as the agent would."""

    line: str
    forbidden: str = ""
    """The `never_says` phrase that only this side spoke, if that is the evidence."""


@dataclass(frozen=True)
class RecordedAtWrongSpeed(Slip):
    """Both sides of a user's recording are, so it is the file's doing."""

    speed: float


class EmptyChannel(Slip):
    """The side of a user's recording that was taken for the agent holds no speech."""


@dataclass(frozen=True)
class GarbledGoal(Slip):
    goal: int
    """Counts from 1, as in every finding."""
    line: str
    heard: str


@dataclass(frozen=True)
class NonSequitur(Slip):
    goal: int
    line: str
    question: str


@dataclass(frozen=True)
class RejectedGoal(Slip):
    goal: int
    line: str


@dataclass(frozen=True)
class UnspeakableGoal(Slip):
    goal: int
    detail: str


@dataclass(frozen=True)
class CallerStuck(Slip):
    detail: str


@dataclass(frozen=True)
class DeadAir(Slip):
    seconds: float


@dataclass(frozen=True)
class SkippedGoal(Slip):
    goal: int


@dataclass(frozen=True)
class LimitTooShort(Slip):
    in_hold: bool = False


@dataclass(frozen=True)
class MissedCue(Slip):
    goal: int
    kind: str


@dataclass(frozen=True)
class LateCue(Slip):
    goal: int
    kind: str
    late_s: float


@dataclass(frozen=True)
class FellBehind(Slip):
    cause: Literal["clock", "actor"]
    late_ms: float


@dataclass(frozen=True)
class LateFrames(Slip):
    frames: int


@dataclass(frozen=True)
class SlowCaller(Slip):
    line: str
    late_s: float


# Excuses


@dataclass(frozen=True)
class UnansweredQuestion(Excuse):
    question: str
    menu: bool = False
    refused: str | None = None


@dataclass(frozen=True)
class UnfoundEntry(Excuse):
    entry: str


@dataclass(frozen=True)
class GuessedAnswer(Excuse):
    question: str
    line: str


class Steered(Excuse):
    pass


@dataclass(frozen=True)
class UnmockedTool(Excuse):
    name: str


@dataclass(frozen=True)
class LeftHold(Excuse):
    waited_s: float
    hold_seconds: float


@dataclass(frozen=True)
class TalkedIntoTurn(Excuse):
    line: str


class SlowDirector(Excuse):
    pass


@dataclass(frozen=True)
class UnclearWord(Excuse):
    word: str
    heard: str


# The rest


class NoCheckRan(Finding):
    """The scenario has checks, and each needs audio that the call did not have."""


@dataclass(frozen=True)
class Unfollowed(Finding):
    """We could not follow most of the agent's speech, or tell whether the call had come to its goodbye."""

    language: str
    what: Literal["speech", "ending"]


@dataclass(frozen=True)
class Undecided(Finding):
    position: int
    detail: str


@dataclass(frozen=True)
class Completed(Remark):
    goals: int
    checks: int
    not_run: int = 0
    in_text: bool = False


@dataclass(frozen=True)
class Helped(Remark):
    corrections: int
    repeats: int


@dataclass(frozen=True)
class DroppedAtEnd(Remark):
    detail: str


class AgentClosed(Remark):
    """It said goodbye and hung up before the caller's last goal, which was a goodbye."""
