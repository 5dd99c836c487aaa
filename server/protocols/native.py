"""Our own protocol: binary PCM both ways, and JSON events."""

from steerableplex.core.advice import named
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.errors import ProtocolError
from steerableplex.core.events import Ended, Event, GoalChanged, Instructed, Transcribed
from steerableplex.server.protocols.codec import CallDetails, Codec, read_object, read_text
from steerableplex.server.protocols.native_messages import Opening
from steerableplex.server.protocols.signals import Clear, HangUp, Next, Note, Ready, Signal, Sound, ToolCall
from steerableplex.server.transports.interface import Message


class _Native(Codec):
    def _begin(self, opening: Opening) -> None:
        self._opening = opening
        self.rate, self.lockstep = opening.sample_rate, opening.lockstep
        self.awaits = 'a "started" message' if opening.type == "start" else ""
        self._started = not self.awaits

    def open(self) -> list[Message]:
        return [self._opening.model_dump_json(exclude_none=True)]

    def audio(self, pcm: bytes) -> list[Message]:
        return [pcm]

    def decode(self, message: Message) -> list[Signal]:
        if isinstance(message, bytes):
            if not self._started:
                raise ProtocolError('a binary message before "started"')
            return [Sound(message, self.rate)]
        kind, body = read_object(message, "type")
        match kind:
            case "started":
                if body.get("sample_rate", self.rate) != self.rate:
                    ours = named(self.surface, "sample_rate")
                    raise ProtocolError(f"a sample_rate other than the call's {self.rate}; see {ours}")
                if self.lockstep and body.get("lockstep") is not True:
                    raise ProtocolError('"started" without "lockstep": true, so it cannot be run in lockstep')
                self._started = True
                return [Ready()]
            case "clear":
                return [Clear()]
            case "end":
                return [HangUp()]
            case "next":
                return [Next()]
            case "tool_call":
                return [ToolCall(read_text(body, "name"), body.get("arguments", {}), body.get("result"))]
        return [Note(kind, body)]

    def event(self, event: Event) -> list[Message]:
        shown = isinstance(event, Transcribed | Instructed | GoalChanged | Ended)
        return [event.model_dump_json()] if shown else []


class Native(_Native):
    """We dial an agent."""

    takes = ("sample_rate", "lockstep")
    sends_scenario_parameters = True
    shows_tool_calls = True
    rate = SAMPLE_RATE

    def __init__(self, agent: Agent, call: CallDetails) -> None:
        super().__init__(agent, call)
        opening = Opening(
            type="start",
            call_id=call.id,
            scenario=call.scenario.name,
            sample_rate=self.rate,
            lockstep=self.lockstep,
            seed=call.seed,
            parameters=dict(agent.scenario_parameters) or None,
        )
        self._begin(opening)


class NativeHost(_Native):
    """An agent has dialled us."""

    name = "native"

    def __init__(self, opening: Opening) -> None:
        self._begin(opening)
