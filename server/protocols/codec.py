"""The base class of protocols. A codec translates messages, and owns no clock or task."""

import base64
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from steerableplex.core.advice import Surface
from steerableplex.core.agents import Agent, ProtocolRules
from steerableplex.core.errors import ProtocolError
from steerableplex.core.events import Event
from steerableplex.core.scenario.model import Scenario
from steerableplex.server.protocols.signals import Signal
from steerableplex.server.transports.interface import Message, Socket

if TYPE_CHECKING:
    from steerableplex.server.transports.dialler import Dialler


class BadMessageError(ProtocolError):
    """The agent's own words are kept apart from ours, since they may repeat a credential."""

    def __init__(self, what: str, quoted: object) -> None:
        super().__init__(what)
        self.quoted = str(quoted)


@dataclass(frozen=True, slots=True)
class CallDetails:
    """What a `Codec` knows of its call, as `self.call`."""

    id: str
    scenario: Scenario
    seed: int


class Codec(ProtocolRules):
    """One call's side of a protocol. A subclass needs only `audio` and `decode`.

    Register it under the entry point group `steerableplex.protocols`. Its methods run between frames, and
    must not block. Most return the messages to send. If one raises, the call is an `error`.
    """

    name: str
    """The name that it is registered under."""
    rate: int = 16_000
    """The sample rate of the audio that we send, unless the agent has a `sample_rate`."""
    connect_s: float = 60.0
    """How long `connect` may take."""
    awaits: str = ""
    """What the agent must send before the call starts, if there is a handshake. `Ready` completes it."""
    handshake_s: float = 10.0
    lockstep: bool = False
    """The agent sends `Next` for each frame."""
    delay_ms: ClassVar[float] = 0.0
    """The mean time by which our encoding holds the caller's audio back."""
    carries_keys: ClassVar[bool] = False
    """DTMF travels as messages, through `keypad`. Otherwise it is tones in the audio."""
    surface: Surface = "client"
    """The agent's. One that dialled in is a client."""

    def __init__(self, agent: Agent, call: CallDetails) -> None:
        """It must not connect: a codec is also built only to learn its rate."""
        self.agent, self.call, self.name, self.surface = agent, call, agent.protocol, agent.surface
        self.rate, self.lockstep = agent.sample_rate or self.rate, agent.lockstep

    async def connect(self, dialler: "Dialler") -> Socket:
        """Reach the agent, by way of the dialler. A `ProtocolError` is shown as the call's reason."""
        return await dialler.websocket(self.agent.url)

    def open(self) -> list[Message]:
        """The first messages."""
        return []

    def audio(self, pcm: bytes) -> list[Message]:
        """The caller's next 20 ms: 16-bit little-endian mono, at `rate`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method audio(pcm)")

    def decode(self, message: Message) -> list[Signal]:
        """What the agent's message means. Raises `ProtocolError`, whose text names what was received."""
        raise NotImplementedError(f"{type(self).__name__} needs a method decode(message)")

    def played(self, mark: str) -> list[Message]:
        """The audio before this `Mark` has been played, or cleared."""
        return []

    def cleared(self, item: str, played_ms: int) -> list[Message]:
        """Only the start of this reply was heard."""
        return []

    def keypad(self, digit: str) -> list[Message]:
        """The caller presses a DTMF key. It is called only with `carries_keys`."""
        raise NotImplementedError(f"{type(self).__name__} carries keys, and needs a method keypad(digit)")

    def event(self, event: Event) -> list[Message]:
        """The call's log has a new event."""
        return []

    def close(self) -> list[Message]:
        """The last messages."""
        return []


def read_object(message: Message, kind_key: str) -> tuple[str, dict[str, Any]]:
    """A JSON text message, and the kind that it names under this key."""
    if isinstance(message, bytes):
        raise ProtocolError("a binary message, where JSON text belongs")
    try:
        body = json.loads(message, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise BadMessageError("text that is not JSON", message) from error
    if not isinstance(body, dict) or not isinstance(kind := body.get(kind_key), str):
        raise BadMessageError(f'JSON without "{kind_key}"', message)
    return kind, body


def dig(body: Any, *path: str) -> Any:
    for key in path:
        body = body.get(key) if isinstance(body, dict) else None
    return body


def read_text(body: Any, *path: str) -> str:
    if not isinstance(text := dig(body, *path), str):
        raise ProtocolError(f'a message without the text field "{".".join(path)}"')
    return text


def read_base64(body: Any, *path: str) -> bytes:
    try:
        return base64.b64decode(read_text(body, *path), validate=True)
    except ValueError as error:
        raise ProtocolError(f'a message whose "{".".join(path)}" is not base64') from error


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
