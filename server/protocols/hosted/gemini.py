"""The Gemini API's Live sessions. The agent is a model, a prompt and tools."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic.alias_generators import to_camel

from steerableplex.core.agents import Agent
from steerableplex.core.errors import InputError
from steerableplex.server.protocols.codec import BadMessageError, dig, read_base64, read_text, to_base64
from steerableplex.server.protocols.hosted.platform import Platform, listed, section, to_answer
from steerableplex.server.protocols.hosted.websocket import PlatformSocket
from steerableplex.server.protocols.signals import Clear, Note, Reply, Signal, Sound
from steerableplex.server.protocols.tools import declared, mocked
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Message, Socket

_PATH = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
"""Some models are only in v1beta."""
_PCM = re.compile(r"audio/pcm(?:;\s*rate=(\d{1,6}))?")
_OUTPUT_RATE = 24_000
_CUE = "(The call has connected.)"
"""The model speaks only in answer to something."""


class Gemini(Platform):
    title = "Gemini"
    schemes = ("gemini",)
    example = "gemini:MODEL"
    api = "https://generativelanguage.googleapis.com"
    key_variables = ("GOOGLE_API_KEY", "GEMINI_API_KEY")  # In the order of Google's SDK.
    id_name = "model's name"
    sends_scenario_parameters = False
    takes = (*Platform.takes, "instructions", "voice", "greets")

    _socket: PlatformSocket

    @classmethod
    def check(cls, agent: Agent) -> None:
        super().check(agent)
        setup = _camel_case(agent.session)
        section(setup, "generationConfig")
        if dig(_camel_case(section(setup, "realtimeInputConfig")), "automaticActivityDetection", "disabled"):
            raise InputError("its session turns off automaticActivityDetection, so no turn would ever end.")

    @property
    def key_header(self) -> dict[str, str]:
        return {"x-goog-api-key": self.key}

    async def start(self, dialler: Dialler) -> Socket:
        setup = json.dumps({"setup": self._setup()})
        self._socket = PlatformSocket(await self.websocket(dialler, _PATH), self)
        await self._socket.handshake(setup, lambda message: "setupComplete" in _read(message))
        return self._socket

    def _setup(self) -> dict[str, Any]:
        setup = _camel_case(self.agent.session)
        setup["model"] = self.id if "/" in self.id else f"models/{self.id}"
        generation = setup["generationConfig"] = _camel_case(section(setup, "generationConfig"))
        generation["responseModalities"] = ["AUDIO"]
        if self.agent.voice:
            speech = generation["speechConfig"] = _camel_case(section(generation, "speechConfig"))
            speech["voiceConfig"] = {"prebuiltVoiceConfig": {"voiceName": self.agent.voice}}
        if self.agent.instructions:
            setup["systemInstruction"] = {"parts": [{"text": self.agent.instructions}]}
        if functions := declared(self.call.scenario.tools):
            for function in functions:
                if not function["parameters"]["properties"]:  # Gemini refuses an object with none.
                    del function["parameters"]
            setup.setdefault("tools", [{"functionDeclarations": functions}])
        return setup

    def open(self) -> list[Message]:
        return [json.dumps({"realtimeInput": {"text": _CUE}})] if self.agent.greets else []

    def audio(self, pcm: bytes) -> list[Message]:
        audio = {"data": to_base64(pcm), "mimeType": f"audio/pcm;rate={self.rate}"}
        return [json.dumps({"realtimeInput": {"audio": audio}})]

    def decode(self, message: Message) -> list[Signal]:
        signals: list[Signal] = []
        for kind, body in _read(message).items():
            match kind:
                case "serverContent":
                    signals += _content(body)
                case "toolCall":
                    signals += self._answer(to_answer(body, "functionCalls"))
                case "goAway":
                    self._socket.will_expire = True
                    signals.append(Note(kind, body))
                case "error":
                    raise BadMessageError("an error", dig(body, "message") or body)
                case "sessionResumptionUpdate":  # Its handle lets anybody resume the session.
                    pass
                case _:
                    signals.append(Note(kind, body))
        return signals

    def _answer(self, calls: list[Any]) -> list[Signal]:
        signals: list[Signal] = []
        responses = []
        for call in calls:
            logged, _ = mocked(self.call.scenario.tools, read_text(call, "name"), call.get("args", {}))
            signals.append(logged)
            response = {"output": logged.result} if logged.mocked else logged.result
            responses.append({"id": read_text(call, "id"), "name": logged.name, "response": response})
        return (
            [*signals, Reply(json.dumps({"toolResponse": {"functionResponses": responses}}))] if calls else []
        )


def _content(content: Any) -> list[Signal]:
    if dig(content, "interrupted"):
        return [Clear()]
    signals: list[Signal] = []
    for part in listed(content, "modelTurn", "parts"):
        if (kind := str(dig(part, "inlineData", "mimeType"))).startswith("audio/"):
            if not (pcm := _PCM.fullmatch(kind)):
                raise BadMessageError("audio that is not PCM", kind)
            signals.append(Sound(read_base64(part, "inlineData", "data"), int(pcm[1] or _OUTPUT_RATE)))
    return signals


def _read(message: Message) -> dict[str, Any]:
    """Gemini sends its JSON in binary messages."""
    try:
        body = json.loads(message, parse_constant=str)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise BadMessageError("a message that is not a JSON object", message)
    return body


def _camel_case(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Gemini takes either spelling of a field, but not both at once."""
    return {to_camel(name) if "_" in name else name: value for name, value in fields.items()}
