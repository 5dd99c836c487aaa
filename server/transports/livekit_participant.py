"""The caller as a participant in a LiveKit room. All of this runs on the room's own thread."""

import asyncio
import contextlib
import json
import logging
from collections.abc import AsyncIterator

from livekit import rtc

from steerableplex.core.errors import ProtocolError
from steerableplex.core.net.addresses import public_address
from steerableplex.core.redaction import Secrets
from steerableplex.server.transports.interface import Closed, Message
from steerableplex.server.transports.mixing import TrackMixer
from steerableplex.server.transports.threaded import Deliver

_PIECE_MS = 10
"""A source without a queue takes no other length."""
_STATS_EVERY_S = 0.2
_DTMF_CODES = "0123456789*#ABCD"
_HANG_UPS = (
    rtc.DisconnectReason.UNKNOWN_REASON,
    rtc.DisconnectReason.CLIENT_INITIATED,
    rtc.DisconnectReason.PARTICIPANT_REMOVED,
    rtc.DisconnectReason.ROOM_DELETED,
    rtc.DisconnectReason.ROOM_CLOSED,
)

# The SDK warns dozens of times in a good call, and its errors may quote the token.
logging.getLogger("livekit").setLevel(logging.CRITICAL)


class Participant:
    behind_s = 0.0
    """Its source has no queue."""

    def __init__(self, rate: int, deliver: Deliver) -> None:
        self._rate, self._deliver = rate, deliver
        self._room = rtc.Room()
        self._microphone = rtc.AudioSource(rate, 1, queue_size_ms=0)
        self._mixer = TrackMixer()
        self._listening: list[asyncio.Task[None]] = []
        self._buffers_ms: dict[rtc.Track, float] = {}
        self._speakers: set[str] = set()
        self._settled = asyncio.Event()
        self._closed: Closed | None = None
        self._room.on("participant_connected", self._on_joined)
        self._room.on("participant_disconnected", self._on_left)
        self._room.on("track_subscribed", self._on_track)
        self._room.on("data_received", self._on_data)
        self._room.on("disconnected", self._on_disconnected)

    async def join(self, url: str, token: str) -> None:
        self._connecting = asyncio.create_task(self._room.connect(url, token))
        try:
            # The SDK ends the whole process if a connection comes about that nobody waits for.
            await asyncio.shield(self._connecting)
        except rtc.ConnectError as error:
            cause = Secrets.of(url, values=[token]).hide(error.message, 300)
            raise ProtocolError(f"Cannot join the room at {public_address(url)}: {cause}") from None
        track = rtc.LocalAudioTrack.create_audio_track("caller", self._microphone)
        # Agents listen only to a microphone. With DTX, the silence that ends a turn would not be sent.
        options = rtc.TrackPublishOptions(source=rtc.TrackSource.SOURCE_MICROPHONE, dtx=False)
        await self._room.local_participant.publish_track(track, options)

    async def wait_for_audio(self) -> None:
        await self._settled.wait()
        if self._closed and not self._listening:
            raise self._closed

    async def send(self, message: Message) -> None:
        if self._closed:
            raise self._closed
        if isinstance(message, bytes):
            samples = self._rate * _PIECE_MS // 1000
            for start in range(0, len(message), 2 * samples):
                piece = rtc.AudioFrame(message[start : start + 2 * samples], self._rate, 1, samples)
                await self._microphone.capture_frame(piece)
            return
        match json.loads(message):
            case {"type": "dtmf", "digit": str(digit)}:
                await self._room.local_participant.publish_dtmf(code=_DTMF_CODES.index(digit), digit=digit)
            case {"type": "data", "topic": str(topic), "text": str(text)}:
                await self._room.local_participant.publish_data(text, topic=topic)
            case _:
                raise ValueError('A room takes only "dtmf" and "data" messages')

    async def leave(self) -> None:
        for task in self._listening:
            task.cancel()
        await asyncio.gather(self._connecting, *self._listening, return_exceptions=True)
        await self._room.disconnect()
        await self._microphone.aclose()

    def _tell(self, kind: str, sender: rtc.RemoteParticipant | None, **fields: str) -> None:
        self._deliver(json.dumps({"type": kind, "identity": sender.identity if sender else "", **fields}))

    def _on_joined(self, participant: rtc.RemoteParticipant) -> None:
        self._tell("participant_joined", participant)

    def _on_left(self, participant: rtc.RemoteParticipant) -> None:
        self._tell("participant_left", participant)
        if self._speakers == {participant.identity}:
            self._end(participant.disconnect_reason or rtc.DisconnectReason.UNKNOWN_REASON)
        self._speakers.discard(participant.identity)

    def _on_track(self, track: rtc.Track, _: object, participant: rtc.RemoteParticipant) -> None:
        if track.kind == rtc.TrackKind.KIND_AUDIO:
            self._tell("audio_track", participant)
            self._speakers.add(participant.identity)
            self._listening += map(asyncio.create_task, (self._listen(track), self._watch_buffer(track)))
            self._settled.set()

    def _on_data(self, packet: rtc.DataPacket) -> None:
        self._tell(
            "data", packet.participant, topic=packet.topic or "", text=packet.data.decode(errors="replace")
        )

    def _on_disconnected(self, reason: "rtc.DisconnectReason.ValueType") -> None:
        # The SDK gives no reason when it has lost the server and failed to reconnect.
        self._end(reason or rtc.DisconnectReason.SIGNAL_CLOSE)

    def _end(self, reason: "rtc.DisconnectReason.ValueType") -> None:
        self._closed = Closed() if reason in _HANG_UPS else Closed(1006, rtc.DisconnectReason.Name(reason))
        self._deliver(self._closed)
        self._settled.set()

    async def _listen(self, track: rtc.Track) -> None:
        try:
            stream = rtc.AudioStream(track, sample_rate=self._rate, frame_size_ms=_PIECE_MS)
            async with contextlib.aclosing(stream):
                async for event in stream:
                    for pcm in self._mixer.add(stream, event.frame.data.tobytes()):
                        self._deliver(pcm)
        except Exception as error:  # Or our own deafness would pass for the agent's silence.
            self._deliver(error)
        self._buffers_ms.pop(track, None)

    async def _watch_buffer(self, track: rtc.Track) -> None:
        """The SDK's jitter buffer grows after any stall, and takes many seconds to shrink again."""
        waited_s, samples = 0.0, 0
        while True:
            await asyncio.sleep(_STATS_EVERY_S)
            for stats in await track.get_stats():
                now = stats.inbound_rtp.inbound
                if (played := now.jitter_buffer_emitted_count - samples) > 0:
                    self._buffers_ms[track] = 1000 * (now.jitter_buffer_delay - waited_s) / played
                    waited_s, samples = now.jitter_buffer_delay, now.jitter_buffer_emitted_count
                    self._deliver(json.dumps({"type": "jitter_buffer", "ms": max(self._buffers_ms.values())}))


@contextlib.asynccontextmanager
async def joined(url: str, token: str, rate: int, deliver: Deliver) -> AsyncIterator[Participant]:
    participant = Participant(rate, deliver)
    try:
        await participant.join(url, token)
        yield participant
    finally:
        await participant.leave()
