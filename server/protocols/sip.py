"""SIP: a call to an agent's address or through a trunk, or from an agent that dials out."""

import asyncio
import json
import time
from typing import TYPE_CHECKING, Any

from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import FRAME_MS, FRAME_S
from steerableplex.core.errors import ProtocolError
from steerableplex.server.protocols.codec import Codec, read_object
from steerableplex.server.protocols.signals import Note, Signal, Transfer
from steerableplex.server.transports.interface import Closed, Message, Socket
from steerableplex.server.transports.sip import jitter_buffer, session
from steerableplex.server.transports.sip.incoming import Incoming
from steerableplex.server.transports.sip.media import Media
from steerableplex.server.transports.sip.outgoing import Outgoing
from steerableplex.server.transports.sip.sdp import RATE
from steerableplex.server.transports.sip.settings import PARAMETERS, SipSettings

if TYPE_CHECKING:
    from steerableplex.server.transports.dialler import Dialler


class Sip(Codec):
    schemes = ("sip", "sips")
    example = "sip:agent@localhost:5060"
    takes = ("parameters",)
    client_parameters = ("from",)
    sends_scenario_parameters = True
    own_parameters = PARAMETERS
    is_billed = True
    rate = RATE
    carries_keys = True
    # The jitter buffer places audio within a frame, so none of it waits the usual half frame for the next.
    delay_ms = jitter_buffer.DELAY_MS - FRAME_MS / 2
    # Each step has its own limit, and a call may first have to wait for its turn at the port.
    connect_s = 7 * 24 * 3600.0

    @classmethod
    def check(cls, agent: Agent) -> None:
        SipSettings.of(agent)

    @classmethod
    def destination(cls, agent: Agent) -> str:
        return SipSettings.of(agent).destination

    async def connect(self, dialler: "Dialler") -> Socket:
        """The call's clock starts at the answer, so ringing is nobody's silence."""
        settings, began_s = SipSettings.of(self.agent), time.monotonic()
        dialler.require_allowed(settings.destination)
        call = (Incoming if settings.listen else Outgoing)(settings, dialler.require_allowed, Media)
        try:
            if isinstance(call, Outgoing):
                await call.dial(self.call.id)
                detail: dict[str, Any] = {"rang_ms": round((time.monotonic() - began_s) * 1000)}
                if call.had_early_media:
                    detail["early_speech_ms"] = len(await call.rtp.end_early_media()) * 500 // RATE
            else:
                assert settings.listen
                await call.answer(settings.listen)
                detail = {}
        except BaseException:
            await call.close()
            raise
        return _SipSocket(call, detail)

    def audio(self, pcm: bytes) -> list[Message]:
        return [pcm]

    def keypad(self, digit: str) -> list[Message]:
        return [digit]

    def decode(self, message: Message) -> list[Signal]:
        name, body = read_object(message, "name")
        return [Transfer(body["detail"]) if name == "refer" else Note(name, body["detail"])]


def _news(name: str, detail: object = None) -> str:
    return json.dumps({"name": name, "detail": detail})


class _SipSocket:
    """It is sent frames as bytes and keys as text. The call takes the agent's audio with `pull`."""

    def __init__(self, call: session.Session[Media], answer: dict[str, Any]) -> None:
        self._call = call
        self._unread = [_news("answered", answer or None)]

    def pull(self) -> bytes:
        return self._call.rtp.pull()

    async def send(self, message: Message) -> None:
        if isinstance(message, str):
            self._call.rtp.press(message)
            return
        try:
            self._call.rtp.send(message)
        except OSError as error:
            raise ProtocolError(f"cannot send audio where the agent's SDP asks: {error.strerror}.") from None

    async def receive(self) -> Message:
        if self._unread:
            return self._unread.pop()
        match news := await self._call.news.get():
            case session.Held():
                return _news("hold" if news.is_held else "resume")
            case session.Broken():
                raise ProtocolError(news.reason)
        # The agent's last words are still on their way, or in the jitter buffer.
        await asyncio.sleep(jitter_buffer.DELAY_MS / 1000)
        self._call.rtp.close()
        while not self._call.rtp.is_played_out:  # noqa: ASYNC110 - It empties frame by frame.
            await asyncio.sleep(FRAME_S)
        if isinstance(news, session.Referred):
            return _news("refer", news.target)
        raise Closed(1000 if isinstance(news, session.HungUp) else 1006)

    async def close(self) -> None:
        await self._call.close()
