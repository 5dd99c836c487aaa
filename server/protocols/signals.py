"""What a protocol can make of the agent's messages."""

from dataclasses import dataclass

from pydantic import JsonValue

from steerableplex.core.audio.frames import HIGHEST_RATE, LOWEST_RATE
from steerableplex.core.errors import ProtocolError
from steerableplex.server.transports.interface import Message


@dataclass(slots=True)
class Sound:
    """The agent's audio: 16-bit little-endian mono, in pieces of any length."""

    pcm: bytes
    rate: int
    item: str = ""
    """The reply that this belongs to, where the protocol names replies."""

    def __post_init__(self) -> None:
        if not LOWEST_RATE <= self.rate <= HIGHEST_RATE:
            raise ProtocolError(f"audio at {self.rate} Hz; {LOWEST_RATE} to {HIGHEST_RATE} are supported")


@dataclass(frozen=True, slots=True)
class Mark:
    """Tell the agent when the audio before this has been played."""

    name: str


@dataclass(frozen=True, slots=True)
class Clear:
    """Drop the audio that has not been played."""


@dataclass(frozen=True, slots=True)
class HangUp:
    """The agent has ended the call. Its queued audio is still played."""


@dataclass(frozen=True, slots=True)
class Transfer:
    """The agent has handed the call on, which ends it. `ends: transfer` reads this."""

    to: str
    """A number or a name. It is never dialled."""


@dataclass(frozen=True, slots=True)
class Ready:
    """The handshake is complete."""


@dataclass(frozen=True, slots=True)
class Next:
    """In lockstep, the agent has dealt with one more frame."""


@dataclass(frozen=True, slots=True)
class Note:
    """A well-formed message that asks nothing of us."""

    name: str
    detail: JsonValue = None


@dataclass(frozen=True, slots=True)
class ToolCall:
    """The agent used a tool. `called` checks read these."""

    name: str
    arguments: JsonValue
    result: JsonValue = None
    mocked: bool = True


@dataclass(frozen=True, slots=True)
class Reply:
    """A message that the protocol owes at once."""

    message: Message


@dataclass(frozen=True, slots=True)
class Delayed:
    """From now on, our side holds the agent's audio back this much longer than `Codec.delay_ms` says."""

    extra_ms: float


Signal = Sound | Mark | Clear | Delayed | HangUp | Transfer | Ready | Next | Note | ToolCall | Reply
