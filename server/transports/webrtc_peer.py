"""One end of a WebRTC call, through aiortc: Opus both ways, and a data channel of text."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Sequence
from fractions import Fraction

import av
import numpy as np
from aiortc import (
    MediaStreamTrack,
    RTCBundlePolicy,
    RTCConfiguration,
    RTCDataChannel,
    RTCIceServer,
    RTCPeerConnection,
    RTCRtpSender,
    RTCSessionDescription,
)
from aiortc.jitterbuffer import JitterBuffer
from aiortc.mediastreams import MediaStreamError

from steerableplex.core.audio.frames import FRAME_S
from steerableplex.core.errors import ProtocolError
from steerableplex.server.transports.interface import Closed, Message
from steerableplex.server.transports.threaded import Deliver
from steerableplex.server.transports.webrtc import RATE, IceServer

MEDIA_TIMEOUT_S = 15.0
LOST_AFTER_S = 10.0
"""aiortc reports a time-out as it does a hang-up. Only the silence before it tells them apart."""

_REORDERED_PACKETS = 4


class Microphone(MediaStreamTrack):
    """Each frame leaves as soon as it is given."""

    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self._frames: asyncio.Queue[av.AudioFrame] = asyncio.Queue()
        self._samples = 0

    @property
    def behind_s(self) -> float:
        """The newest frame may wait while the one before is encoded."""
        return max(0, self._frames.qsize() - 1) * FRAME_S

    def add(self, pcm: bytes) -> None:
        # In the encoder's own format, or its converter would hold a frame back.
        frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, np.int16).repeat(2)[None], "s16", "stereo")
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), self._samples
        self._samples += frame.samples
        self._frames.put_nowait(frame)

    async def recv(self) -> av.AudioFrame:
        return await self._frames.get()


async def listen(track: MediaStreamTrack) -> AsyncIterator[bytes]:
    """An Opus track as 16-bit mono PCM, until it ends."""
    with contextlib.suppress(MediaStreamError):
        while isinstance(frame := await track.recv(), av.AudioFrame):
            yield frame.to_ndarray().reshape(-1, 2).mean(axis=1).astype(np.int16).tobytes()


class Peer:
    """Binary messages are 16-bit mono PCM at `RATE`, and text is the data channel's."""

    def __init__(self, ice_servers: Sequence[IceServer], deliver: Deliver) -> None:
        # Given None, aiortc would ask Google's STUN server.
        servers = [RTCIceServer(server.url, server.username, server.password) for server in ice_servers]
        configuration = RTCConfiguration(servers, bundlePolicy=RTCBundlePolicy.MAX_BUNDLE)
        self._connection, self._deliver = RTCPeerConnection(configuration), deliver
        self._microphone = Microphone()
        self._channel: RTCDataChannel | None = None
        self._listening: list[asyncio.Task[None]] = []
        self._settled = asyncio.Event()
        self._heard_at = time.monotonic()
        audio = self._connection.addTransceiver(self._microphone)
        codecs = RTCRtpSender.getCapabilities("audio").codecs
        audio.setCodecPreferences([codec for codec in codecs if codec.mimeType == "audio/opus"])
        # aiortc has no setting for this. Its own buffer holds 80 ms back, and turns one lost packet into a
        # gap of 240 ms, for which the agent would be blamed.
        vars(audio.receiver)["_RTCRtpReceiver__jitter_buffer"] = JitterBuffer(_REORDERED_PACKETS)
        self._connection.on("track", self._on_track)
        self._connection.on("datachannel", self._use)
        self._connection.on("connectionstatechange", self._on_state)

    @property
    def behind_s(self) -> float:
        return self._microphone.behind_s

    async def offer(self, channel: str) -> str:
        self._use(self._connection.createDataChannel(channel))
        await self._connection.setLocalDescription()
        return self._connection.localDescription.sdp

    async def answer(self, offer: str) -> str:
        await self._connection.setRemoteDescription(RTCSessionDescription(offer, "offer"))
        await self._connection.setLocalDescription()
        return self._connection.localDescription.sdp

    async def accept(self, answer: str) -> None:
        try:
            await self._connection.setRemoteDescription(RTCSessionDescription(answer, "answer"))
        except Exception:  # The parser raises all kinds, and may quote the answer.
            raise ProtocolError("The agent's answer is not SDP with Opus audio and a data channel.") from None

    async def connected(self, advice: str = "") -> None:
        """Until the data channel is open."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), MEDIA_TIMEOUT_S)
        if not self._channel or self._channel.readyState != "open":
            raise ProtocolError(f"The agent answered, but no WebRTC connection came about. {advice}")

    async def send(self, message: Message) -> None:
        if not self._channel or self._channel.readyState != "open":
            raise Closed
        if isinstance(message, bytes):
            self._microphone.add(message)
        else:
            self._channel.send(message)

    async def aclose(self) -> None:
        await self._connection.close()
        for task in self._listening:
            task.cancel()
        await asyncio.gather(*self._listening, return_exceptions=True)

    def _use(self, channel: RTCDataChannel) -> None:
        self._channel = channel
        channel.on("open", self._settled.set)
        channel.on("message", self._on_message)
        if channel.readyState == "open":
            self._settled.set()

    def _on_message(self, message: Message) -> None:
        self._heard_at = time.monotonic()
        self._deliver(message.decode(errors="replace") if isinstance(message, bytes) else message)

    def _on_track(self, track: MediaStreamTrack) -> None:
        if track.kind == "audio":
            self._listening.append(asyncio.create_task(self._listen(track)))

    def _on_state(self) -> None:
        if (state := self._connection.connectionState) in ("closed", "failed"):
            is_lost = state == "failed" or time.monotonic() - self._heard_at > LOST_AFTER_S
            self._deliver(Closed(1006, "its packets stopped coming") if is_lost else Closed())
            self._settled.set()

    async def _listen(self, track: MediaStreamTrack) -> None:
        try:
            async for pcm in listen(track):
                self._heard_at = time.monotonic()
                self._deliver(pcm)
        except Exception as error:  # Or our own deafness would pass for the agent's silence.
            self._deliver(error)
