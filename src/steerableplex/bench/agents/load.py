"""An agent that costs almost nothing, for loading a server. It times our frames, and reads none of them."""

import json
import selectors
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from websockets import ClientProtocol, Request, ServerProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from steerableplex.core.audio.frames import FRAME_S
from steerableplex.core.audio.g711 import to_mulaw
from steerableplex.server.protocols.codec import to_base64

Way = Literal["pcm", "twilio", "dial-in"]

RATES: dict[Way, int] = {"pcm": 16_000, "twilio": 8000, "dial-in": 16_000}
SCENARIO = "load"

_POLL_S = 0.002
_SID = b"MZ" + b"0" * 32


@dataclass(frozen=True)
class Script:
    way: Way
    turn: Sequence[bytes]
    """Each frame is answered with the next of these, over and over."""


def lateness_ms(arrivals_s: Sequence[float]) -> NDArray[np.float32]:
    """How late each frame of a call came, taking the earliest as on time."""
    late_s = np.array(arrivals_s) - FRAME_S * np.arange(len(arrivals_s))
    return np.asarray(1000 * (late_s - late_s.min(initial=np.inf)), np.float32)


def split_frames(data: bytes) -> tuple[list[tuple[int, bytes]], bytes]:
    """Each whole WebSocket frame's opcode and the rest of it, and what is left.

    The library's parser would take a good part of the machine from the server.
    """
    frames = []
    while len(data) >= 2:
        size, start = data[1] & 127, 2 + {126: 2, 127: 8}.get(data[1] & 127, 0)
        end = start + 4 * (data[1] >> 7) + (size if start == 2 else int.from_bytes(data[2:start]))
        if len(data) < end:
            break
        frames.append((data[0] & 15, data[start:end]))
        data = data[end:]
    return frames, data


def _wire(script: Script, pcm: bytes) -> bytes:
    if script.way != "twilio":
        return Frame(Opcode.BINARY, pcm).serialize(mask=script.way == "dial-in")
    media = {"event": "media", "streamSid": _SID.decode(), "media": {"payload": to_base64(to_mulaw(pcm))}}
    return Frame(Opcode.TEXT, json.dumps(media).encode()).serialize(mask=False)


class _Call:
    def __init__(self, peer: socket.socket, way: Way, turn: Sequence[bytes]) -> None:
        self.arrivals_s: list[float] = []
        self.has_ended = False
        self._peer, self._way, self._turn = peer, way, turn
        self._unread, self._is_open = b"", False
        self._sid = b"" if way == "twilio" else _SID
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def read(self) -> None:
        data, now_s = self._peer.recv(65536), time.perf_counter()
        self.has_ended |= not data
        self._unread += data
        if not self._is_open and not self._shake_hands():
            return
        frames, self._unread = split_frames(self._unread)
        for opcode, rest in frames:
            self.has_ended |= opcode == Opcode.CLOSE
            if not self._sid:
                masks = np.resize(np.frombuffer(rest[:4], np.uint8), len(rest) - 4)
                message = json.loads((np.frombuffer(rest[4:], np.uint8) ^ masks).tobytes())
                self._sid = message.get("streamSid", "").encode()
            elif opcode == (Opcode.TEXT if self._way == "twilio" else Opcode.BINARY):
                reply = self._turn[len(self.arrivals_s) % len(self._turn)]
                self.arrivals_s.append(now_s)
                self._peer.sendall(reply.replace(_SID, self._sid, 1) if self._way == "twilio" else reply)

    def _shake_hands(self) -> bool:
        head, end, rest = self._unread.partition(b"\r\n\r\n")
        if not end:
            return False
        self._unread, self._is_open = rest, True
        if self._way == "dial-in":
            start = {"type": "start", "scenario": SCENARIO, "sample_rate": RATES[self._way]}
            self._peer.sendall(Frame(Opcode.TEXT, json.dumps(start).encode()).serialize(mask=True))
            return True
        protocol = ServerProtocol()
        protocol.receive_data(head + end)
        (request,) = protocol.events_received()
        assert isinstance(request, Request)
        self._peer.sendall(protocol.accept(request).serialize())
        return True


def answer_calls(listening: socket.socket, script: Script, parent: Connection) -> None:
    """It sends None when it is ready. Sent an address, it dials that. Sent None, it reports, and is done.

    The report has each call's lateness, or None for a call that has ended.
    """
    turn, calls = [_wire(script, pcm) for pcm in script.turn], []
    selector = selectors.DefaultSelector()

    def take(peer: socket.socket) -> None:
        calls.append(_Call(peer, script.way, turn))
        selector.register(peer, selectors.EVENT_READ, calls[-1])

    selector.register(listening, selectors.EVENT_READ)
    selector.register(parent, selectors.EVENT_READ)
    parent.send(None)
    while True:
        # If each frame woke this process, the sender would pay for that, as it does not for a remote agent.
        time.sleep(_POLL_S)
        for key, _ in selector.select(0):
            if call := key.data:
                call.read()
                if call.has_ended:
                    selector.unregister(key.fileobj)
            elif key.fileobj is listening:
                take(listening.accept()[0])
            elif url := parent.recv():
                uri = parse_uri(url)
                take(peer := socket.create_connection((uri.host, uri.port)))
                peer.sendall(ClientProtocol(uri).connect().serialize())
            else:
                parent.send([None if call.has_ended else lateness_ms(call.arrivals_s) for call in calls])
                return
