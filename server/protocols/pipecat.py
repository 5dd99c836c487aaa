"""Pipecat's protobuf frames, with RTVI messages inside them."""

import io
import wave

import numpy as np
from google.protobuf.message import DecodeError

from steerableplex.core.advice import named
from steerableplex.core.audio.frames import from_pcm, to_pcm
from steerableplex.core.errors import ProtocolError
from steerableplex.server.protocols import rtvi
from steerableplex.server.protocols.codec import BadMessageError, Codec, read_object
from steerableplex.server.protocols.pipecat_frames import Frame
from steerableplex.server.protocols.signals import Clear, Note, Signal, Sound
from steerableplex.server.transports.interface import Message

_MAX_CHANNELS = 2


class Pipecat(Codec):
    takes = ("sample_rate",)
    example = "ws://localhost:7860/ws-client"
    carries_keys = True

    def open(self) -> list[Message]:
        return _framed(rtvi.client_ready(self.call.id))

    def keypad(self, digit: str) -> list[Message]:
        return _framed(rtvi.key(digit))

    def audio(self, pcm: bytes) -> list[Message]:
        audio = {"audio": pcm, "sample_rate": self.rate, "num_channels": 1}
        return [Frame(audio=audio).SerializeToString()]

    def decode(self, message: Message) -> list[Signal]:
        if isinstance(message, str):
            raise BadMessageError("text, where a protobuf frame belongs", message)
        try:
            frame = Frame.FromString(message)
        except DecodeError as error:
            pcm = named(self.surface, "protocol", "pcm")
            raise ProtocolError(
                f"{len(message)} bytes that are no protobuf frame. If that is raw audio, try {pcm}"
            ) from error
        match kind := frame.WhichOneof("frame"):
            case "audio":
                return [_sound(frame.audio.audio, frame.audio.sample_rate, frame.audio.num_channels or 1)]
            case "interruption":
                return [Clear()]
            case "message":
                return [_note(frame.message.data)]
            case "text" | "transcription":
                return [Note(kind, getattr(frame, kind).text)]
        return [Note("unknown frame")]


def _framed(text: str) -> list[Message]:
    return [Frame(message={"data": text}).SerializeToString()]


def _note(text: str) -> Note:
    try:
        kind, body = read_object(text, "type")
    except ProtocolError:
        return Note("message", text)
    rtvi.raise_if_key_refused(kind, body)
    return Note(kind, body)


def _sound(pcm: bytes, rate: int, channels: int) -> Sound:
    if pcm[:4] == b"RIFF" and pcm[8:12] == b"WAVE":  # The transport's `add_wav_header`.
        try:
            with wave.open(io.BytesIO(pcm)) as file:
                pcm = file.readframes(file.getnframes())
        except (wave.Error, EOFError, RuntimeError) as error:
            raise ProtocolError("audio with a broken WAV header") from error
    if channels > _MAX_CHANNELS or (channels > 1 and len(pcm) % (2 * channels)):
        raise ProtocolError(f"{len(pcm)} bytes of audio in {channels} channels")
    if channels > 1:
        pcm = to_pcm(from_pcm(pcm).reshape(-1, channels).mean(axis=1, dtype=np.float32))
    return Sound(pcm, rate)
