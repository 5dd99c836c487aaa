"""Moshi's and PersonaPlex's `/api/chat`: one byte for the kind, then Ogg/Opus or text."""

from urllib.parse import urlsplit

import sphn

from steerableplex.core.advice import named
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import SAMPLE_RATE, from_pcm, to_pcm
from steerableplex.core.errors import ProtocolError
from steerableplex.core.events import Event, Transcribed
from steerableplex.server.protocols.codec import BadMessageError, CallDetails, Codec
from steerableplex.server.protocols.signals import Note, Ready, Signal, Sound
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Message, Socket

HANDSHAKE, AUDIO, TEXT, ERROR = b"\x00", b"\x01", b"\x02", b"\x05"

_PATH = "/api/chat"
_LAST_KIND = 15
_MAX_AUDIO_BYTES = 2**18
_MAX_AUDIO_S = 350
"""Opus packs silence hundreds to one. This is about what a message of PCM can hold."""
_BYTES_A_STEP = 4096


class _Moshi(Codec):
    rate = SAMPLE_RATE
    delay_ms = 16.5  # Opus looks 6.5 ms ahead, and every other frame waits for its packet's second half.

    def _begin(self) -> None:
        self._writer = sphn.OpusStreamWriter(SAMPLE_RATE)
        self._reader = sphn.OpusStreamReader(SAMPLE_RATE)

    def audio(self, pcm: bytes) -> list[Message]:
        pages: bytes = self._writer.append_pcm(from_pcm(pcm))
        return [AUDIO + pages] if pages else []

    def decode(self, message: Message) -> list[Signal]:
        if isinstance(message, str):
            raise BadMessageError("text, where a binary message belongs", message)
        kind, payload = message[:1], message[1:]
        if kind == HANDSHAKE and len(payload) <= 8:
            return [Ready()]
        if kind == AUDIO:
            return [Sound(self._read(payload), SAMPLE_RATE)]
        if kind == ERROR:
            raise BadMessageError("an error", payload.decode(errors="replace"))
        if kind == TEXT:  # What counts is what is heard.
            return []
        if not kind or kind == HANDSHAKE or kind[0] > _LAST_KIND:
            pcm = named(self.surface, "protocol", "pcm")
            raise ProtocolError(f"a message of no known kind. If that is raw audio, try {pcm}")
        return [Note(f"kind {kind[0]}", payload.decode(errors="replace"))]

    def _read(self, pages: bytes) -> bytes:
        if len(pages) > _MAX_AUDIO_BYTES:
            raise ProtocolError(f"more than {_MAX_AUDIO_BYTES:,} bytes of Opus in one message")
        pcm = bytearray()
        for start in range(0, len(pages), _BYTES_A_STEP):
            try:
                pcm += to_pcm(self._reader.append_bytes(pages[start : start + _BYTES_A_STEP]))
            except ValueError as error:
                raise BadMessageError("audio that is not Ogg/Opus", error) from error
            if len(pcm) > 2 * SAMPLE_RATE * _MAX_AUDIO_S:
                raise ProtocolError(f"more than {_MAX_AUDIO_S} s of Opus in one message")
        return bytes(pcm)


class MoshiClient(_Moshi):
    """We dial a Moshi server."""

    example = f"ws://localhost:8998{_PATH}"
    awaits = f"a byte 0 (a server sends it only at {_PATH}, and not while it is busy with another call)"
    handshake_s = 30.0  # PersonaPlex reads its whole prompt first.

    def __init__(self, agent: Agent, call: CallDetails) -> None:
        super().__init__(agent, call)
        self._begin()

    async def connect(self, dialler: Dialler) -> Socket:
        """An address with no path means the server's chat. Its root is a web page."""
        url = urlsplit(self.agent.url)
        return await dialler.websocket(url._replace(path=url.path if url.path.strip("/") else _PATH).geturl())


class MoshiHost(_Moshi):
    """A Moshi client has dialled us."""

    name = "moshi"

    def __init__(self) -> None:
        self._begin()
        self._words_sent = 0

    def open(self) -> list[Message]:
        return [HANDSHAKE]

    def event(self, event: Event) -> list[Message]:
        if not isinstance(event, Transcribed) or event.speaker != "caller":
            return []
        words = event.text.split()
        fresh = words[self._words_sent :]
        self._words_sent = 0 if event.final else max(self._words_sent, len(words))
        return [TEXT + f" {word}".encode() for word in fresh]
