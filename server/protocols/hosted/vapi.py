"""Vapi's assistants, over its WebSocket transport."""

import json
from typing import Any

from steerableplex.core.agents import Agent
from steerableplex.core.errors import ProtocolError
from steerableplex.server.protocols.codec import BadMessageError, dig, read_object, read_text
from steerableplex.server.protocols.hosted.platform import Platform, listed, observed, section
from steerableplex.server.protocols.hosted.websocket import PlatformSocket
from steerableplex.server.protocols.signals import Clear, HangUp, Note, Signal, Sound
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Message, Socket

_CLIENT_MESSAGES = (
    *("conversation-update", "hang", "status-update", "tool-calls"),
    *("transcript", "transfer-update", "user-interrupted"),
)
_HANG_UPS = (
    *("assistant-ended-call", "assistant-said-end-call-phrase", "assistant-forwarded-call"),
    *("silence-timed-out", "exceeded-max-duration", "voicemail", "call.ending.hook-executed"),
)
"""How the `endedReason` starts, where the assistant or its settings ended the call."""
_NOTED = ("status", "endedReason", "role", "transcript")
"""A message may also hold the assistant's credentials, and the addresses that control the call."""


class Vapi(Platform):
    title = "Vapi"
    schemes = ("vapi",)
    example = "vapi:ASSISTANT_ID"
    api = "https://api.vapi.ai"
    key_variables = ("VAPI_API_KEY", "VAPI_PRIVATE_KEY")
    id_name = "assistant's id"
    takes = (*Platform.takes, "sample_rate")

    @classmethod
    def check(cls, agent: Agent) -> None:
        super().check(agent)
        section(section(agent.session, "assistantOverrides"), "variableValues")

    async def start(self, dialler: Dialler) -> Socket:
        overrides = section(self.agent.session, "assistantOverrides")
        overrides["variableValues"] = self.variables(section(overrides, "variableValues"))
        overrides["clientMessages"] = _CLIENT_MESSAGES  # The assistant's own list may lack some.
        audio = {"format": "pcm_s16le", "container": "raw", "sampleRate": self.rate}
        call = {
            **self.agent.session,
            "assistantId": self.id,
            "assistantOverrides": overrides,
            "transport": {"provider": "vapi.websocket", "audioFormat": audio},
        }
        url = self.given(
            await self.request(dialler, "POST", "/call", json=call), "transport", "websocketCallUrl"
        )
        return PlatformSocket(await self.signed_websocket(dialler, url), self)

    def audio(self, pcm: bytes) -> list[Message]:
        return [pcm]

    def decode(self, message: Message) -> list[Signal]:
        if isinstance(message, bytes):
            return [Sound(message, self.rate)]
        try:
            kind, body = read_object(message, "type")
        except ProtocolError:  # Vapi does not list all that it sends here.
            return [Note("text")]
        note = Note(kind, {key: body[key] for key in _NOTED if key in body})
        match kind:
            case "user-interrupted":
                return [Clear()]
            case "tool-calls":
                return self._tool_calls(listed(body, "toolCallList"))
            case "conversation-update":
                entries = listed(body, "messages")
                return self._tool_calls([call for entry in entries for call in listed(entry, "toolCalls")])
            case "transcript" if body.get("transcriptType") == "partial":
                return []
            case "status-update" if body.get("status") == "ended":
                if (reason := body.get("endedReason")) and not str(reason).startswith(_HANG_UPS):
                    raise BadMessageError("an error that ended the call", reason)
                return [note, HangUp()]
        return [note]

    def close(self) -> list[Message]:
        return [json.dumps({"type": "end-call"})]

    def _tool_calls(self, calls: list[Any]) -> list[Signal]:
        """Vapi takes no result from a client, so there is nothing to mock."""
        return [
            observed(read_text(call, "function", "name"), dig(call, "function", "arguments"))
            for call in calls
            if self.is_new_tool_call(read_text(call, "id"))
        ]
