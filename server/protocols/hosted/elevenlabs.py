"""ElevenLabs Agents, over a conversation's WebSocket."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from steerableplex.core.agents import Agent
from steerableplex.core.audio.g711 import from_mulaw, to_mulaw
from steerableplex.core.errors import InputError, ProtocolError
from steerableplex.core.redaction import HIDDEN
from steerableplex.server.protocols.codec import (
    BadMessageError,
    CallDetails,
    dig,
    read_base64,
    read_object,
    read_text,
    to_base64,
)
from steerableplex.server.protocols.hosted.platform import Platform, listed, observed, section
from steerableplex.server.protocols.hosted.websocket import PlatformSocket
from steerableplex.server.protocols.signals import Clear, Note, Reply, Signal, Sound, ToolCall
from steerableplex.server.protocols.tools import mocked
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Message, Socket

_MULAW = "ulaw_8000"
_RATES = {_MULAW: 8000} | {f"pcm_{rate}": rate for rate in (8000, 16000, 22050, 24000, 44100, 48000)}
_TOOL_RESPONSES = ("agent_tool_response", "agent_tool_response_full_payload")
_ERRORS = ("client_error", "error")
_CHATTER = ("vad_score", "agent_chat_response_part", "tentative_user_transcript", "internal_")


class ElevenLabs(Platform):
    title = "ElevenLabs"
    schemes = ("elevenlabs",)
    example = "elevenlabs:AGENT_ID"
    api = "https://api.elevenlabs.io"
    key_variables = ("ELEVENLABS_API_KEY",)

    def __init__(self, agent: Agent, call: CallDetails) -> None:
        super().__init__(agent, call)
        self._expected = [each for check in call.scenario.expect if (each := check.expected_tool_call)]
        self._input = self._output = "pcm_16000"
        self._interrupted_id = -1

    @classmethod
    def check(cls, agent: Agent) -> None:
        super().check(agent)
        section(agent.session, "dynamic_variables")

    @property
    def key_header(self) -> dict[str, str]:
        return {"xi-api-key": self.key}

    async def start(self, dialler: Dialler) -> Socket:
        if self._expected:
            await self._require_tool_events(dialler)
        signed = await self.request(
            dialler, "GET", "/v1/convai/conversation/get-signed-url", params={"agent_id": self.id}
        )
        socket = PlatformSocket(await self.signed_websocket(dialler, self.given(signed, "signed_url")), self)
        variables = self.variables(section(self.agent.session, "dynamic_variables"))
        first = {"type": "conversation_initiation_client_data", "dynamic_variables": variables}
        await socket.handshake(json.dumps({**self.agent.session, **first}), self._take_formats)
        return socket

    async def _require_tool_events(self, dialler: Dialler) -> None:
        """Without them, a tool that the platform runs would seem never to have been called."""
        config = await self.request(dialler, "GET", f"/v1/convai/agents/{quote(self.id, safe='')}")
        events = listed(config, "conversation_config", "conversation", "client_events")
        tools = listed(config, "conversation_config", "agent", "prompt", "tools")
        ours = [dig(tool, "name") for tool in tools if dig(tool, "type") == "client"]
        unseen = [name for name, _ in self._expected if name not in ours]
        if unseen and not any(event in events for event in _TOOL_RESPONSES):
            raise ProtocolError(
                f'"called: {unseen[0]}" cannot be checked, as this agent does not report the tools that '
                f"ElevenLabs runs. Turn on its client event {_TOOL_RESPONSES[0]}."
            )

    def _take_formats(self, message: Message) -> bool:
        """The agent's settings fix them, and a client cannot ask for others."""
        kind, body = read_object(message, "type")
        if kind in _ERRORS:
            raise self.refusal("an error", dig(body, "error_event", "message") or body.get("error_event"))
        if kind != "conversation_initiation_metadata":
            return False
        self._input, self._output = (
            str(dig(body, f"{kind}_event", f"{side}_audio_format") or "pcm_16000")
            for side in ("user_input", "agent_output")
        )
        for name in {self._input, self._output} - _RATES.keys():
            cause = self.cause("an unknown format", name)
            raise ProtocolError(f"The agent's audio is in {cause}. Set it to PCM or mu-law.")
        self.rate = _RATES[self._input]
        return True

    def audio(self, pcm: bytes) -> list[Message]:
        return [json.dumps({"user_audio_chunk": to_base64(to_mulaw(pcm) if self._input == _MULAW else pcm)})]

    def decode(self, message: Message) -> list[Signal]:
        kind, body = read_object(message, "type")
        match kind:
            case "audio":
                if _event_id(body, "audio_event") <= self._interrupted_id:  # It was already on its way.
                    return []
                data = read_base64(body, "audio_event", "audio_base_64")
                return [Sound(from_mulaw(data) if self._output == _MULAW else data, _RATES[self._output])]
            case "interruption":
                self._interrupted_id = _event_id(body, "interruption_event")
                return [Clear()]
            case "ping":
                return [Reply(json.dumps({"type": "pong", "event_id": _event_id(body, "ping_event")}))]
            case "client_tool_call":
                return self._client_tool(body.get(kind))
            case "mcp_tool_call":
                return self._mcp_tool(body.get(kind))
            case _ if kind in _TOOL_RESPONSES:
                return self._server_tool(body.get(kind))
            case _ if kind in _ERRORS:
                raise BadMessageError("an error", dig(body, "error_event", "message") or message)
        return [] if kind.startswith(_CHATTER) else [Note(kind, body)]

    def _client_tool(self, call: Any) -> list[Signal]:
        call_id, name = read_text(call, "tool_call_id"), read_text(call, "tool_name")
        self.is_new_tool_call(call_id)
        if call.get("expects_response") is False:
            return [observed(name, call.get("parameters", {}))]
        logged, result = mocked(self.call.scenario.tools, name, call.get("parameters", {}))
        answer = {"tool_call_id": call_id, "result": result, "is_error": not logged.mocked}
        return [logged, Reply(json.dumps({"type": "client_tool_result", **answer}))]

    def _mcp_tool(self, call: Any) -> list[Signal]:
        if dig(call, "state") == "awaiting_approval":
            raise InputError(
                "an MCP tool waits for a person's approval, which we do not give. Pre-approve it."
            )
        if not self.is_new_tool_call(read_text(call, "tool_call_id")):
            return []
        return [observed(read_text(call, "tool_name"), call.get("parameters", {}))]

    def _server_tool(self, response: Any) -> list[Signal]:
        name = read_text(response, "tool_name")
        if not _ran(response) or not self.is_new_tool_call(read_text(response, "tool_call_id")):
            return []
        for expected, arguments in self._expected:
            if expected == name and arguments:
                raise InputError(
                    f"ElevenLabs ran {expected} itself, and does not show its arguments. "
                    'Remove "arguments" from the check, or ask your own system with "verify:".'
                )
        return [ToolCall(name, HIDDEN)]


def _ran(response: Mapping[str, Any]) -> bool:
    return response.get("is_called") is not False and not response.get("is_blocked")


def _event_id(body: Mapping[str, Any], event: str) -> int:
    try:
        return int(dig(body, event, "event_id"))
    except (TypeError, ValueError, OverflowError):
        raise ProtocolError(f'a message without the number "{event}.event_id"') from None
