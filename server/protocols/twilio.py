"""Twilio Media Streams, with us as Twilio."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from steerableplex.core.advice import named
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import FRAME_MS
from steerableplex.core.audio.g711 import from_mulaw, to_mulaw
from steerableplex.core.errors import ProtocolError
from steerableplex.core.events import DROPPED
from steerableplex.server.protocols.codec import (
    BadMessageError,
    CallDetails,
    Codec,
    read_base64,
    read_object,
    read_text,
    to_base64,
)
from steerableplex.server.protocols.recognise import mistaken_for_twilio
from steerableplex.server.protocols.signals import Clear, Mark, Note, Signal, Sound
from steerableplex.server.protocols.twilio_webhook import Webhook, signed_headers
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Message, Socket

_CALLER, _CALLED = "+12025550123", "+12025550199"
"""Numbers that are reserved for fiction, in case the agent calls back or sends a text."""
_FOREIGN_BYTES = 8000
"""A stray message is only dropped. This much, with none of Twilio's, means that the protocol is wrong."""


class Twilio(Codec):
    schemes = ("ws", "wss", "http", "https")
    example = "http://localhost:5050/incoming-call"
    takes = ("parameters", "twilio_auth_token")
    client_parameters = None
    sends_scenario_parameters = True
    own_parameters = ("call_id", "AccountSid", "CallSid")
    rate = 8000
    carries_keys = True

    def __init__(self, agent: Agent, call: CallDetails) -> None:
        super().__init__(agent, call)
        sid = hashlib.sha256(call.id.encode()).hexdigest()[:32]
        self._stream_sid = f"MZ{sid}"
        self._sids = {"accountSid": f"AC{'0' * 32}", "callSid": f"CA{sid}"}
        self._given = {**agent.scenario_parameters, **agent.parameters}
        self._parameters = {"call_id": call.id, **self._given}
        self._sequence = self._chunks = self._foreign_bytes = 0
        self._speaks_twilio, self._other_protocol = False, ""
        self._notes: list[Note] = []

    async def connect(self, dialler: Dialler) -> Socket:
        url, given = self.agent.url, self._given
        if urlsplit(url).scheme in ("ws", "wss"):
            return await dialler.websocket(
                url, dialler.headers_for(url) | signed_headers(self.agent, url, {})
            )
        usual = self._call_fields()
        form = {**usual, **given}
        webhook = Webhook(self.agent, dialler, form)
        socket, from_twiml = await webhook.connect()
        custom = {name: value for name, value in given.items() if name not in usual}
        # The TwiML's may be the stream's credentials, which a scenario does not replace.
        kept = {name: value for name, value in from_twiml.items() if name not in self.agent.parameters}
        self._parameters = {"call_id": self.call.id, **from_twiml, **custom, **kept}
        self._sids = {"accountSid": form["AccountSid"], "callSid": form["CallSid"]}
        self._notes, self._speaks_twilio = webhook.notes, True
        return socket

    def _call_fields(self) -> dict[str, str]:
        """What Twilio posts for an incoming call. It leaves a place empty if it does not know it."""
        fields = {
            "AccountSid": self._sids["accountSid"],
            "ApiVersion": "2010-04-01",
            "CallSid": self._sids["callSid"],
            "CallStatus": "ringing",
            "Direction": "inbound",
        }
        for name, twin, number in (("From", "Caller", _CALLER), ("To", "Called", _CALLED)):
            for side in (name, twin):
                fields[side] = self._given.get(name, number)
                fields |= {f"{side}{place}": "" for place in ("City", "State", "Zip")}
                fields[f"{side}Country"] = "US" if fields[side] == number else ""
        return fields

    def open(self) -> list[Message]:
        start = {
            **self._sids,
            "streamSid": self._stream_sid,
            "tracks": ["inbound"],
            "customParameters": self._parameters,
            "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": self.rate, "channels": 1},
        }
        connected = json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        return [connected, *self._message("start", start)]

    def audio(self, pcm: bytes) -> list[Message]:
        self._chunks += 1
        media = {
            "track": "inbound",
            "chunk": str(self._chunks),
            "timestamp": str((self._chunks - 1) * FRAME_MS),
            "payload": to_base64(to_mulaw(pcm)),
        }
        return self._message("media", media)

    def decode(self, message: Message) -> list[Signal]:
        notes, self._notes = self._notes, []
        try:
            return [*notes, self._read(message)]
        except ProtocolError as error:
            self._require_twilio(message)
            said = {"said": error.quoted} if isinstance(error, BadMessageError) else {}
            return [*notes, Note(DROPPED, {"sent": str(error), **said})]

    def _read(self, message: Message) -> Signal:
        event, body = read_object(message, "event")
        if event not in ("media", "mark", "clear"):
            return Note(event, body)
        self._speaks_twilio = True
        if body.get("streamSid") != self._stream_sid:
            fault = 'another stream\'s "streamSid"' if body.get("streamSid") else 'no "streamSid"'
            raise ProtocolError(f'a "{event}" message with {fault}')
        if event == "media":
            return Sound(from_mulaw(read_base64(body, "media", "payload")), self.rate)
        return Mark(read_text(body, "mark", "name")) if event == "mark" else Clear()

    def _require_twilio(self, unread: Message) -> None:
        if self._speaks_twilio:
            return
        self._foreign_bytes += len(unread)
        self._other_protocol = other = self._other_protocol or mistaken_for_twilio(unread)
        if other and self._foreign_bytes >= _FOREIGN_BYTES:
            theirs = named(self.surface, "protocol", other)
            raise ProtocolError(f"only messages that look like {other}, so try {theirs}")

    def played(self, mark: str) -> list[Message]:
        return self._message("mark", {"name": mark})

    def keypad(self, digit: str) -> list[Message]:
        return self._message("dtmf", {"track": "inbound_track", "digit": digit})

    def close(self) -> list[Message]:
        return self._message("stop", self._sids)

    def _message(self, event: str, body: Mapping[str, Any]) -> list[Message]:
        self._sequence += 1
        envelope = {"event": event, "sequenceNumber": str(self._sequence), "streamSid": self._stream_sid}
        return [json.dumps({**envelope, event: body})]
