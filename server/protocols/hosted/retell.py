"""Retell's agents, over a web call: WebRTC to its gateway, and its monitor stream for the tool calls."""

import asyncio
import contextlib
from functools import partial
from typing import Any
from urllib.parse import quote

from steerableplex.core.agents import Agent
from steerableplex.core.errors import InputError, ProtocolError
from steerableplex.server.protocols.codec import BadMessageError, CallDetails, dig, read_object, read_text
from steerableplex.server.protocols.hosted.platform import Platform, listed, observed, section
from steerableplex.server.protocols.hosted.retell_socket import MONITOR_LOST, WebCall
from steerableplex.server.protocols.pacing import MARGIN_MS, Pacer
from steerableplex.server.protocols.signals import HangUp, Note, Ready, Signal
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Message, Socket
from steerableplex.server.transports.webrtc import (
    ENCODER_MS,
    JITTER_BUFFER_MS,
    RATE,
    IceServer,
    allowed_answer,
    require_aiortc,
)

_VARIABLES = "retell_llm_dynamic_variables"
_HANG_UPS = (
    *("agent_hangup", "call_transfer", "transfer_bridged", "inactivity", "max_duration_reached"),
    *("voicemail_reached", "ivr_reached"),
)
"""Each `disconnection_reason` with which the agent or its settings ended the call."""
_LEAVE_S = 5.0


class Retell(Platform):
    title = "Retell"
    schemes = ("retell",)
    example = "retell:AGENT_ID"
    api = "https://api.retellai.com"
    key_variables = ("RETELL_API_KEY",)
    rate = RATE
    delay_ms = ENCODER_MS + JITTER_BUFFER_MS + MARGIN_MS
    awaits = "audio, or the start of its transcript"  # We may be in the call before the agent is.
    handshake_s = 30.0

    def __init__(self, agent: Agent, call: CallDetails) -> None:
        super().__init__(agent, call)
        self._pacer = Pacer(RATE)
        self._session_path = ""

    @classmethod
    def check(cls, agent: Agent) -> None:
        require_aiortc()
        super().check(agent)
        section(agent.session, _VARIABLES)

    async def start(self, dialler: Dialler) -> Socket:
        variables = self.variables(section(self.agent.session, _VARIABLES))
        asked = {**self.agent.session, "agent_id": self.id, _VARIABLES: variables}
        created = await self.request(dialler, "POST", "/v3/create-web-call", json=asked)
        token = {"Authorization": f"Bearer {self.given(created, 'access_token')}"}
        call_id = quote(self.given(created, "call_id"), safe="")
        if created.get("transport") != "gateway":
            raise ProtocolError('Retell set the call up for a transport other than its "gateway".')
        ice_servers = _ice_servers(created)
        for server in ice_servers:
            dialler.require_allowed(server.address)
        call = WebCall(partial(self._leave, dialler, token))
        await call.join(ice_servers, partial(self._exchange, dialler, token, call_id))
        call.watch(partial(self.websocket, dialler, f"/v2/monitor-call/{call_id}"))
        return call

    async def _exchange(self, dialler: Dialler, token: dict[str, str], call_id: str, offer: str) -> str:
        path = f"/webrtc-proxy/{call_id}/v1/webrtc/sessions"
        answer = await self.request(dialler, "POST", path, token, json={"identity": "client", "sdp": offer})
        self._session_path = f"{path}/{quote(self.given(answer, 'session_id'), safe='')}"
        return allowed_answer(str(answer.get("sdp")), dialler)

    async def _leave(self, dialler: Dialler, token: dict[str, str]) -> None:
        """Without this, Retell would end the call only once it missed us."""
        if self._session_path:
            with contextlib.suppress(ProtocolError, TimeoutError):
                await asyncio.wait_for(self.request(dialler, "DELETE", self._session_path, token), _LEAVE_S)

    def audio(self, pcm: bytes) -> list[Message]:
        return [pcm]

    def played(self, mark: str) -> list[Message]:
        self._pacer.played()
        return []

    def decode(self, message: Message) -> list[Signal]:
        if isinstance(message, bytes):
            return [Ready(), *self._pacer.add(message)]
        try:
            kind, body = read_object(message, "type")
        except ProtocolError:  # The gateway may relay events of other shapes.
            return []
        if kind in ("transcript_snapshot", "transcript_updated"):
            items = [*listed(body, "pre_session_transcripts"), *listed(body, "transcripts")]
            return [Ready(), *self._tool_calls(items)]
        if kind == "call_ended":
            if (reason := body.get("disconnection_reason")) and reason not in _HANG_UPS:
                raise BadMessageError("an error that ended the call", reason)
            return [Note(kind, body), HangUp()]
        if kind == MONITOR_LOST:
            cause = self.cause("its monitor stream was lost", body.get("cause"))
            if any(check.needs_tool_calls for check in self.call.scenario.expect):
                raise InputError(
                    f"Retell's tool calls cannot be checked ({cause}). Check the key's permissions."
                )
            return [Ready(), Note(kind, cause)]
        return [Note(kind)]

    def _tool_calls(self, items: list[Any]) -> list[Signal]:
        return [
            observed(read_text(item, "name"), item.get("arguments"))
            for item in items
            if dig(item, "role") == "tool_call_invocation"
            and self.is_new_tool_call(read_text(item, "tool_call_id"))
        ]


def _ice_servers(created: Any) -> list[IceServer]:
    servers = [
        IceServer(str(url), dig(server, "username"), dig(server, "credential"))
        for server in listed(created, "ice_servers")
        for url in listed(server, "urls") or [dig(server, "urls")]
    ]
    return [server for server in servers if server.is_usable]
