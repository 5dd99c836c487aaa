"""A WebRTC call as a socket. Importing this needs no extra: aiortc is loaded on the call's own thread."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING

from steerableplex.core.errors import InputError
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Socket
from steerableplex.server.transports.threaded import ThreadedSocket

if TYPE_CHECKING:
    from steerableplex.server.transports.webrtc_peer import Peer

RATE = 48_000
ENCODER_MS = 6.5
"""How far Opus looks ahead."""
JITTER_BUFFER_MS = 20.0
"""aiortc passes a packet on once the next has come."""

_NO_UDP = (
    "UDP must pass both ways, and not only on loopback. Behind NAT, name a STUN or TURN server in the "
    "parameter ice_server."
)
_ICE_URL = re.compile(r"stun:[\w.-]+(:\d{1,5})?|turns?:[\w.-]+(:\d{1,5})?(\?transport=(udp|tcp))?", re.ASCII)


@dataclass(frozen=True)
class IceServer:
    url: str
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)

    @property
    def is_usable(self) -> bool:
        return bool(_ICE_URL.fullmatch(self.url))

    @property
    def address(self) -> str:
        """In the form that --allow-agent is compared with."""
        return self.url.partition("?")[0].replace(":", "://", 1)


def allowed_answer(sdp: str, dialler: Dialler) -> str:
    """Without the ICE candidates that may not be dialled. Raises `ProtocolError` if that leaves none."""
    lines = sdp.splitlines()
    places = {line: _place(line) for line in lines if line.startswith("a=candidate")}
    refused = {line: place for line, place in places.items() if not dialler.allows(place)}
    if refused and len(refused) == len(places):
        dialler.require_allowed(next(iter(refused.values())))
    return "".join(f"{line}\r\n" for line in lines if line not in refused)


def _place(candidate: str) -> str:
    host, port, *_ = *candidate.split()[4:6], "", ""
    return f"udp://[{host}]:{port}" if ":" in host else f"udp://{host}:{port}"


def require_aiortc() -> None:
    if not find_spec("aiortc"):
        raise InputError('WebRTC needs its extra. Install it: pip install ".[webrtc]"')


async def call(ice_servers: Sequence[IceServer], exchange: Callable[[str], Awaitable[str]]) -> Socket:
    """`exchange` trades our SDP offer for the answer. Raises `ProtocolError` with the cause."""
    socket = ThreadedSocket()

    def build() -> AbstractAsyncContextManager["Peer"]:
        from steerableplex.server.transports.webrtc_peer import Peer

        return contextlib.aclosing(Peer(ice_servers, socket.deliver))

    async with socket.opening("webrtc"):
        socket.sender = peer = await socket.enter(build)
        answer = await exchange(await socket.run(peer.offer("chat")))
        await socket.run(peer.accept(answer))
        await socket.run(peer.connected(_NO_UDP))
    return socket
