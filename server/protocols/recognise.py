"""Recognises a protocol from one of its messages, to tell the user which one they meant."""

import contextlib

from google.protobuf.message import DecodeError

from steerableplex.core.advice import Surface, named
from steerableplex.core.audio.frames import HIGHEST_RATE, LOWEST_RATE
from steerableplex.core.errors import ProtocolError
from steerableplex.server.protocols.codec import dig, read_object
from steerableplex.server.protocols.pipecat_frames import Frame
from steerableplex.server.transports.interface import Message

_REALTIME_EVENTS = ("session.created", "session.updated", "response.output_audio.delta")
_SHORTEST_RAW_AUDIO = 160
_TOLD_APART = ("native", "pcm", "pipecat", "openai-realtime", "moshi")
"""A plug-in's protocol may well look like one of ours. Twilio ends no call over a single message."""


def recognise(message: Message) -> str | None:
    if isinstance(message, bytes):
        return _recognise_binary(message)
    with contextlib.suppress(ProtocolError):
        event, body = read_object(message, "event")
        if dig(body, "media", "payload") or (event in ("mark", "clear") and "streamSid" in body):
            return "twilio"
    with contextlib.suppress(ProtocolError):
        kind, body = read_object(message, "type")
        if kind in _REALTIME_EVENTS and ("event_id" in body or "session" in body):
            return "openai-realtime"
    return None


def _recognise_binary(message: bytes) -> str | None:
    if message in (bytes(1), bytes(9)) or message.startswith(b"\x01OggS"):
        return "moshi"
    with contextlib.suppress(DecodeError):
        frame = Frame.FromString(message)
        if LOWEST_RATE <= frame.audio.sample_rate <= HIGHEST_RATE or "rtvi-ai" in frame.message.data:
            return "pipecat"
    return None


def hint_for(message: Message, protocol: str, surface: Surface = "python") -> str:
    """Advice, if the message clearly belongs to a protocol other than this one."""
    if protocol not in _TOLD_APART:
        return ""
    other = recognise(message) or (_raw_audio(message) if protocol == "openai-realtime" else "")
    advice = f"Its messages look like {other}: try {named(surface, 'protocol', other)}."
    return advice if other not in ("", protocol) else ""


def mistaken_for_twilio(message: Message) -> str:
    """The protocol that a message belongs to, if Twilio cannot read it."""
    return recognise(message) or _raw_audio(message)


def _raw_audio(message: Message) -> str:
    looks_raw = isinstance(message, bytes) and len(message) >= _SHORTEST_RAW_AUDIO and not len(message) % 2
    return "pcm" * looks_raw
