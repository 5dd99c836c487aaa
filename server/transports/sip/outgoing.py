"""Making a SIP call."""

import asyncio
import contextlib
from dataclasses import replace
from functools import partial

from aiosipua import Dialog, DialogState, SipRequest, SipResponse, generate_tag

from steerableplex.core.agents import CALL_ID_HEADER
from steerableplex.core.audio.frames import FRAME_S
from steerableplex.core.errors import ProtocolError, refused
from steerableplex.server.transports.sip.media import FRAME, Media
from steerableplex.server.transports.sip.session import Session, uri_in
from steerableplex.server.transports.sip.statuses import refusal
from steerableplex.server.transports.sip.transactions import follow_up

FIRST_RESPONSE_S = 8.0

_MOST_CHALLENGES = 3
"""A proxy's, the agent's, and one for a stale nonce."""
_MOST_FORKS = 8


class Outgoing(Session[Media]):
    had_early_media = False
    _invite: SipRequest | None = None
    """The one that has no final response yet."""
    _has_responded = _is_leaving = False
    _final: asyncio.Future[SipResponse]
    _credentials: dict[str, str]
    _acks: dict[str, bytes]

    async def dial(self, call_id: str) -> None:
        """Returns once the agent has answered. Raises `ProtocolError`."""
        settings, self._credentials, self._acks = self.settings, {}, {}
        self.set_up(await self.transactions.network.dial(settings))
        self.dialog = Dialog(generate_tag() * 2, generate_tag(), "", settings.caller, settings.uri)
        try:
            async with asyncio.timeout(settings.wait_s):
                response = await self._authenticated(call_id)
        except TimeoutError:
            spoke = " Its early media is not taken for an answer." * self.had_early_media
            advice = f"it rang for {settings.wait_s} s, and nobody answered.{spoke}"
            raise self._failure(advice if self._has_responded else self._no_response()) from None
        if response.status_code >= 300:
            raise self._failure(refusal(response.status_code, bool(settings.login)), response.status_code)
        if response.body or not self.rtp.stream:
            self.agree(response.text)

    def _failure(self, cause: str, status: int = 0) -> ProtocolError:
        return refused(f"Cannot call {self.settings.destination}: {cause}", status)

    def _no_response(self) -> str:
        return f"nothing responded over {self.flow.transport}. Check the host, the port and the transport."

    async def _authenticated(self, call_id: str) -> SipResponse:
        for _ in range(_MOST_CHALLENGES + 1):
            invite = self.new_request("INVITE")
            for name, value in {
                CALL_ID_HEADER: call_id,
                **self.settings.headers,
                **self._credentials,
            }.items():
                invite.set_header(name, value)
            invite.content_type, invite.text = "application/sdp", self.description.offer()
            response = await self._ring(invite)
            header = self.credentials_for(response, invite)
            # A wrong password is not tried twice, as that locks accounts.
            if not header or (header[0] in self._credentials and not _is_stale(response)):
                break
            self._credentials[header[0]] = header[1]
        return response

    async def _ring(self, invite: SipRequest) -> SipResponse:
        loop = asyncio.get_running_loop()
        self._invite, self._has_responded, self._final = invite, False, loop.create_future()
        self.transactions.request(invite, self.flow, partial(self._on_response, invite))
        given_up_s = loop.time() + FIRST_RESPONSE_S
        while not self._final.done():
            if not self._has_responded and loop.time() > given_up_s:
                raise self._failure(self._no_response())
            self.rtp.send(bytes(2 * FRAME))  # Early media gets through NAT only once we have sent some.
            await asyncio.wait([self._final], timeout=FRAME_S)
        return self._final.result()

    def _on_response(self, invite: SipRequest, response: SipResponse) -> None:
        is_awaited = invite is self._invite
        if response.status_code >= 300:
            self.flow.write(bytes(follow_up(invite, "ACK", response.get_header("To"))))
        elif response.status_code >= 200:
            self._acknowledge(invite, response, is_awaited)
        elif is_awaited:
            self._on_progress(response)
        if is_awaited and response.status_code >= 200:
            self._invite = None
            if not self._final.done():
                self._final.set_result(response)

    def _on_progress(self, response: SipResponse) -> None:
        if self._is_leaving and not self._has_responded:
            self._cancel()
        self._has_responded = True
        if response.body and not self._is_leaving:
            self.had_early_media = True
            with contextlib.suppress(ProtocolError):  # It is the answer's SDP that counts.
                self.agree(response.text)

    def _acknowledge(self, invite: SipRequest, response: SipResponse, is_first: bool) -> None:
        tag = (response.to_addr and response.to_addr.tag) or ""
        if tag in self._acks:
            self.flow.write(self._acks[tag])
            return
        if len(self._acks) >= _MOST_FORKS:
            return
        assert invite.cseq
        dialog = replace(
            self.dialog,
            remote_tag=tag,
            remote_target=uri_in(response.get_header("Contact")),
            route_set=response.get_header_values("Record-Route")[::-1],
            local_cseq=invite.cseq.seq - 1,  # An ACK has its INVITE's number.
        )
        ack = self.new_request("ACK", dialog)
        for name, value in self._credentials.items():
            ack.set_header(name, value)
        self._acks[tag] = bytes(ack)
        self.flow.write(self._acks[tag])
        if is_first:
            self.dialog = dialog
            self.confirm()
        else:  # A proxy rang several phones, and another has answered too.
            self.transactions.request(self.new_request("BYE", dialog), self.flow, lambda response: None)

    def _cancel(self) -> None:
        assert self._invite
        self.transactions.request(follow_up(self._invite, "CANCEL"), self.flow, lambda response: None)

    def connection_lost(self) -> None:
        if self._invite and not self._final.done() and not self._is_leaving:
            self._invite = None
            hint = " If it has TLS, use a sips: address." * (self.flow.transport == "TCP")
            self._final.set_exception(self._failure(f"it closed the connection before answering.{hint}"))
        super().connection_lost()

    async def hang_up(self) -> None:
        """A phone that still rings must stop, and one that answers meanwhile is hung up on."""
        self._is_leaving = True
        if self._invite and self.dialog.state is DialogState.EARLY:
            if self._has_responded:
                self._cancel()
            await asyncio.wait([self._final], timeout=None if self._has_responded else 1)
        await super().hang_up()


def _is_stale(response: SipResponse) -> bool:
    challenges = response.get_header_values("WWW-Authenticate") + response.get_header_values(
        "Proxy-Authenticate"
    )
    return any("stale=true" in challenge.lower().replace('"', "") for challenge in challenges)
