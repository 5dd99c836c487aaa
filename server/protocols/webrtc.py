"""Pipecat's SmallWebRTC transport: Opus over WebRTC, and RTVI messages on the data channel."""

from typing import Any
from urllib.parse import urlsplit

from steerableplex.core.agents import Agent
from steerableplex.core.errors import InputError, ProtocolError
from steerableplex.core.validation import suggest
from steerableplex.server.protocols import rtvi
from steerableplex.server.protocols.codec import CallDetails, Codec, dig, read_object
from steerableplex.server.protocols.pacing import MARGIN_MS, Pacer
from steerableplex.server.protocols.signals import HangUp, Note, Ready, Signal, ToolCall
from steerableplex.server.protocols.webrtc_offer import dial, named_ice_servers
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Message, Socket
from steerableplex.server.transports.webrtc import ENCODER_MS, JITTER_BUFFER_MS, RATE, require_aiortc

_PARAMETERS = ("ice_server", "ice_username", "ice_password")


class SmallWebRtc(Codec):
    schemes = ("http", "https")
    example = "http://localhost:7860"
    takes = ("parameters", "session")
    client_parameters = ("ice_server", "ice_username", "ice_password")
    sends_scenario_parameters = True
    own_parameters = _PARAMETERS
    shows_tool_calls = True
    rate = RATE
    delay_ms = ENCODER_MS + JITTER_BUFFER_MS + MARGIN_MS
    carries_keys = True
    handshake_s = 30.0

    @classmethod
    def recognises(cls, url: str) -> bool:
        return urlsplit(url).path.endswith("/api/offer")

    @classmethod
    def check(cls, agent: Agent) -> None:
        require_aiortc()
        for name in agent.parameters:
            if name not in _PARAMETERS:
                raise InputError(f'it has no parameter "{name[:100]}". {suggest(name, _PARAMETERS)}')
        for server in named_ice_servers(agent):
            if not server.is_usable:
                raise InputError("ice_server takes stun:HOST:PORT, turn:HOST:PORT or turns:HOST:PORT.")
            if server.url.startswith("turn") and not (server.username and server.password):
                raise InputError("a TURN server needs the parameters ice_username and ice_password.")

    def __init__(self, agent: Agent, call: CallDetails) -> None:
        super().__init__(agent, call)
        self._pacer = Pacer(RATE)
        self._tool_call_ids: set[str] = set()
        self._tool_checks = [check for check in call.scenario.expect if check.needs_tool_calls]
        # The connection is there before the bot's pipeline is, and until then the bot hears nothing.
        self.awaits = 'RTVI\'s "bot-ready"' + (
            ", as tool calls are checked" if self._tool_checks else " or audio"
        )

    async def connect(self, dialler: Dialler) -> Socket:
        return await dial(self.agent, dialler)

    def open(self) -> list[Message]:
        return [rtvi.client_ready(self.call.id)]

    def audio(self, pcm: bytes) -> list[Message]:
        return [pcm]

    def keypad(self, digit: str) -> list[Message]:
        return [rtvi.key(digit)]

    def played(self, mark: str) -> list[Message]:
        self._pacer.played()
        return []

    def decode(self, message: Message) -> list[Signal]:
        if isinstance(message, bytes):
            return self._pacer.add(message) + ([] if self._tool_checks else [Ready()])
        try:
            kind, body = read_object(message, "type")
        except ProtocolError:  # A bot may send its own app anything.
            return [Note("message", message)]
        rtvi.raise_if_key_refused(kind, body)
        match kind:
            case "bot-ready":
                return [Ready(), Note(kind, body)]
            case "signalling" if dig(body, "message", "type") == "peerLeft":
                return [HangUp()]
            case "llm-function-call-in-progress":
                return self._tool_call(body, dig(body, "data", "arguments"))
            case "llm-function-call":
                return self._tool_call(body, dig(body, "data", "args"))
        return [Note(kind, body)]

    def _tool_call(self, body: dict[str, Any], arguments: Any) -> list[Signal]:
        name, call_id = dig(body, "data", "function_name"), dig(body, "data", "tool_call_id")
        if self._withholds(name, arguments):
            raise ProtocolError(
                "a tool call without the name or arguments that the scenario checks. In the bot, set "
                'function_call_report_level of RTVIObserverParams to {"*": ARGUMENTS}'
            )
        if not isinstance(name, str):
            return [Note(body["type"], body)]
        if isinstance(call_id, str) and call_id:  # A bot may report one call in both forms.
            if call_id in self._tool_call_ids:
                return []
            self._tool_call_ids.add(call_id)
        return [ToolCall(name, arguments, mocked=False)]

    def _withholds(self, name: object, arguments: object) -> bool:
        """Pipecat does by default, and a check would then fail a bot that did call the tool."""
        if not isinstance(name, str):
            return bool(self._tool_checks)
        expected = filter(None, (check.expected_tool_call for check in self._tool_checks))
        return arguments is None and any(tool == name and wanted for tool, wanted in expected)
