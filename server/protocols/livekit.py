"""A LiveKit agent: we make a room, join it, have the agent dispatched to it, and delete it afterwards."""

import asyncio
import json
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from steerableplex.core.advice import named, parameter
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import FRAME_MS
from steerableplex.core.errors import InputError, ProtocolError
from steerableplex.core.validation import suggest
from steerableplex.server.protocols.codec import CallDetails, Codec, read_object
from steerableplex.server.protocols.pacing import MARGIN_MS, Pacer
from steerableplex.server.protocols.signals import Delayed, Note, Signal
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Closed, Message, Socket
from steerableplex.server.transports.livekit import DELAY_MS, JITTER_BUFFER_MS, RATE, RoomSocket, require_sdk

if TYPE_CHECKING:
    from steerableplex.server.transports.livekit_api import Room

AGENT_TIMEOUT_S = 40.0
"""An agent that was scaled to zero takes up to half of this to start."""

_PARAMETERS = ("agent_name", "metadata")


class InRoom(Codec):
    """The messages of a `RoomSocket`, however it came to be in the room."""

    rate = RATE
    delay_ms = DELAY_MS + MARGIN_MS
    carries_keys = True

    def __init__(self, agent: Agent, call: CallDetails) -> None:
        super().__init__(agent, call)
        self._pacer = Pacer(RATE)
        self._extra_ms = 0

    def audio(self, pcm: bytes) -> list[Message]:
        return [pcm]

    def keypad(self, digit: str) -> list[Message]:
        return [json.dumps({"type": "dtmf", "digit": digit})]

    def decode(self, message: Message) -> list[Signal]:
        if isinstance(message, bytes):
            return self._pacer.add(message)
        kind, body = read_object(message, "type")
        if kind != "jitter_buffer":
            return [Note(kind, body)]
        extra_ms = max(0, round(body["ms"] - JITTER_BUFFER_MS))
        if abs(extra_ms - self._extra_ms) < FRAME_MS / 2:
            return []
        self._extra_ms = extra_ms
        return [Delayed(extra_ms)]

    def played(self, mark: str) -> list[Message]:
        self._pacer.played()
        return []


class LiveKit(InRoom):
    schemes = ("ws", "wss", "http", "https")
    example = "wss://PROJECT.livekit.cloud"
    takes = ("parameters",)
    client_parameters = ("agent_name", "metadata")
    sends_scenario_parameters = True
    own_parameters = ("agent_name",)
    connect_s = AGENT_TIMEOUT_S + 40

    @classmethod
    def recognises(cls, url: str) -> bool:
        return (urlsplit(url).hostname or "").endswith(".livekit.cloud")

    @classmethod
    def check(cls, agent: Agent) -> None:
        require_sdk()
        if not all(_key_and_secret(agent)):
            token = named(agent.surface, "token", "KEY:SECRET")
            raise InputError(f"it needs the API key and secret, as {token}.")
        if agent.headers or urlsplit(agent.url).query or "@" in urlsplit(agent.url).netloc:
            metadata = parameter(agent.surface, "metadata", "TEXT")
            raise InputError(f"LiveKit's SDK sends no header, query or login. Use {metadata}.")
        for name in agent.parameters:
            if name not in _PARAMETERS:
                raise InputError(f'it has no parameter "{name[:100]}". {suggest(name, _PARAMETERS)}')
        if agent.scenario_parameters and "metadata" in agent.parameters:
            raise InputError("they go as the dispatch's metadata, and the agent is given that already.")
        if _metadata(agent) and not agent.parameters.get("agent_name"):
            agent_name = parameter(agent.surface, "agent_name", "NAME")
            raise InputError(f"metadata goes with a dispatch, which needs {agent_name}.")

    async def connect(self, dialler: Dialler) -> Socket:
        dialler.require_allowed(self.agent.url)
        socket, name = RoomSocket(), self.agent.parameters.get("agent_name")
        async with socket.opening("livekit"):
            room = await socket.enter(self._room)
            # We join first, or the start of a greeting could be lost.
            await socket.join(self.agent.url, room.token_for("steerableplex-caller"))
            if name:
                await socket.run(room.dispatch(name, _metadata(self.agent)))
            try:
                async with asyncio.timeout(AGENT_TIMEOUT_S):
                    await socket.wait_for_audio()
            except Closed:
                raise ProtocolError("The room ended before an agent had joined it with audio.") from None
            except TimeoutError:
                agent_name = parameter(self.surface, "agent_name", "NAME")
                advice = "under that name?" if name else f"and has it a name? Give {agent_name}."
                cause = f"No agent joined the room with audio within {AGENT_TIMEOUT_S:g} s."
                raise ProtocolError(f"{cause} Is it running, {advice}") from None
        return socket

    def _room(self) -> AbstractAsyncContextManager["Room"]:
        from steerableplex.server.transports.livekit_api import temporary_room

        return temporary_room(self.agent.url, *_key_and_secret(self.agent), self.call.id)


def _metadata(agent: Agent) -> str:
    """A scenario's parameters go as a JSON object, unless its only one is the metadata itself."""
    given = dict(agent.scenario_parameters)
    of_scenario = json.dumps(given) if given.keys() - {"metadata"} else given.get("metadata", "")
    return agent.parameters.get("metadata", str(of_scenario))


def _key_and_secret(agent: Agent) -> tuple[str, str]:
    key, _, secret = (agent.token or "").strip().partition(":")
    return key, secret
