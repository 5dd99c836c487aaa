"""Deepgram's Voice Agent API. The agent is a stored configuration, or settings that come with the call."""

import json
from typing import Any

from steerableplex.core.advice import named
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.errors import InputError
from steerableplex.server.protocols.codec import BadMessageError, read_object, read_text
from steerableplex.server.protocols.hosted.platform import Platform, id_of, observed, section, to_answer
from steerableplex.server.protocols.hosted.websocket import PlatformSocket
from steerableplex.server.protocols.signals import Clear, Note, Reply, Signal, Sound
from steerableplex.server.protocols.tools import declared, mocked
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Message, Socket

_INLINE = "inline"


class Deepgram(Platform):
    title = "Deepgram"
    schemes = ("deepgram",)
    example = "deepgram:CONFIGURATION_ID"
    api = "https://agent.deepgram.com"
    key_variables = ("DEEPGRAM_API_KEY",)
    id_name = "configuration's id"
    sends_scenario_parameters = False
    rate = SAMPLE_RATE

    @classmethod
    def check(cls, agent: Agent) -> None:
        super().check(agent)
        if (id_of(agent) == _INLINE) != bool(section(agent.session, "agent")):
            session = named(agent.surface, "session")
            raise InputError(f'give {cls.example}, or deepgram:{_INLINE} with an "agent" in {session}.')
        if not all(isinstance(model, dict) for model in _models(section(agent.session, "agent"))):
            raise InputError('"think" in its session must be a JSON object, or a list of them.')

    @property
    def key_header(self) -> dict[str, str]:
        return {"Authorization": f"Token {self.key}"}

    async def start(self, dialler: Dialler) -> Socket:
        pcm = {"encoding": "linear16", "sample_rate": self.rate}
        audio = {"input": pcm, "output": {**pcm, "container": "none"}}
        settings = json.dumps(
            {**self.agent.session, "type": "Settings", "audio": audio, "agent": self._agent()}
        )
        socket = PlatformSocket(await self.websocket(dialler, "/v1/agent/converse"), self)
        await socket.handshake(None, lambda message: self._is(message, "Welcome"))
        await socket.handshake(settings, lambda message: self._is(message, "SettingsApplied"))
        return socket

    def _agent(self) -> str | dict[str, Any]:
        if not (agent := section(self.agent.session, "agent")):
            return self.id
        if (functions := declared(self.call.scenario.tools)) and "think" in agent:
            models = [{"functions": functions, **model} for model in _models(agent)]
            agent["think"] = models if isinstance(agent["think"], list) else models[0]
        return agent

    def _is(self, message: Message, wanted: str) -> bool:
        if isinstance(message, bytes):
            return False
        kind, body = read_object(message, "type")
        if kind == "Error":
            raise self.refusal("an error", f"{body.get('code')}: {body.get('description')}")
        return kind == wanted

    def audio(self, pcm: bytes) -> list[Message]:
        return [pcm]

    def decode(self, message: Message) -> list[Signal]:
        if isinstance(message, bytes):
            return [Sound(message, self.rate)]
        kind, body = read_object(message, "type")
        match kind:
            case "UserStartedSpeaking":
                return [Clear()]
            case "FunctionCallRequest":
                return [signal for call in to_answer(body, "functions") for signal in self._answer(call)]
            case "Error":
                raise BadMessageError("an error", f"{body.get('code')}: {body.get('description')}")
            case "History":  # It repeats other messages.
                return []
        return [Note(kind, body)]

    def _answer(self, call: Any) -> list[Signal]:
        name = read_text(call, "name")
        if call.get("client_side") is False:
            return [observed(name, call.get("arguments"))]
        logged, content = mocked(self.call.scenario.tools, name, call.get("arguments"))
        answer = {
            "type": "FunctionCallResponse",
            "id": read_text(call, "id"),
            "name": name,
            "content": content,
        }
        return [logged, Reply(json.dumps(answer))]


def _models(agent: dict[str, Any]) -> list[Any]:
    """Its LLM, and any that it falls back on."""
    return think if isinstance(think := agent.get("think", []), list) else [think]
