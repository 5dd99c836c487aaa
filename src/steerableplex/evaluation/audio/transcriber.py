"""Reading a stretch of a recording, with a stronger STT model for a second opinion."""

import asyncio
from collections.abc import Callable, Iterator
from copy import copy
from functools import cache
from typing import Self

import numpy as np
import soxr
from scipy import ndimage

from steerableplex.core.audio.frames import Audio
from steerableplex.core.language import ENGLISH
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.services.stt.interface import STT, STT_RATE, is_remote
from steerableplex.services.stt.noises import without_credits

MARGIN_S = 0.15
"""What a clip has on either side of its span."""
LONGEST_CLIP_S = 14.0

_SHORTEST_CLIP_S = 4.0
_LONGEST_PAUSE_S = 0.4
_OTHER_SPEED = 0.95


class Transcriber:
    def __init__(self, first: STT, second_name: str, load: Callable[[str], STT]) -> None:
        """The second STT model is loaded when a verdict first depends on it."""
        self.first, self.second_name, self.language = first, second_name, ENGLISH
        self.second = cache(lambda: first if second_name == first.name else load(second_name))
        self._loading = asyncio.Lock()

    def in_language(self, language: str) -> Self:
        """With the same models."""
        other = copy(self)
        other.language = language
        return other

    async def hear(self, clip: Audio) -> str:
        return await self.first.transcribe(clip, "", self.language)

    async def read(self, channel: Channel, span: Span) -> str:
        return await self._read(self.first, channel, span)

    async def read_again(self, channel: Channel, span: Span) -> str:
        second = await self.stronger()
        # Given the same audio, the same endpoint would confirm any slip of its own, and charge for it.
        return await self._read(second, channel, span, slowed=second is self.first and is_remote(second))

    async def stronger(self) -> STT:
        async with self._loading:
            return await asyncio.to_thread(self.second)

    async def _read(self, stt: STT, channel: Channel, span: Span, slowed: bool = False) -> str:
        speech = clips(channel, span)
        if slowed:
            speech = (soxr.resample(clip, STT_RATE * _OTHER_SPEED, STT_RATE) for clip in speech)
        texts = [await stt.transcribe(clip, "", self.language) for clip in speech]
        return " ".join(filter(None, (without_credits(text, self.language) for text in texts)))


def clips(channel: Channel, span: Span) -> Iterator[Audio]:
    """The span in clips that STT can take. Only speech is in them, as Whisper invents words for silence."""
    groups: list[list[Span]] = []
    for piece in _pieces(channel, span):
        if (
            not groups
            or sum(part.seconds + _LONGEST_PAUSE_S for part in (*groups[-1], piece)) > LONGEST_CLIP_S
        ):
            groups.append([])
        groups[-1].append(piece)
    return (np.concatenate([channel.clip(piece) for piece in group]) for group in groups)


def _pieces(channel: Channel, span: Span) -> list[Span]:
    pieces: list[Span] = []
    for speech in filter(span.overlaps, channel.speech):
        start_s, end_s = max(speech.start_s, span.start_s - 0.3), min(speech.end_s, span.end_s + 0.3)
        if (
            pieces
            and start_s - pieces[-1].end_s < _LONGEST_PAUSE_S
            and end_s - pieces[-1].start_s < LONGEST_CLIP_S
        ):
            start_s = pieces.pop().start_s
        while end_s - start_s > LONGEST_CLIP_S:
            latest_s = min(start_s + LONGEST_CLIP_S, end_s - _SHORTEST_CLIP_S)
            cut_s = quietest_s(channel, Span(start_s + _SHORTEST_CLIP_S, latest_s))
            # A clip has margins, which must not hold a word twice.
            pieces.append(Span(start_s, cut_s - MARGIN_S))
            start_s = cut_s + MARGIN_S
        pieces.append(Span(start_s, end_s))
    return pieces


def quietest_s(channel: Channel, span: Span) -> float:
    """The first pause, or failing that the quietest moment."""
    power = ndimage.uniform_filter1d(np.square(channel.clip(span, 0)), STT_RATE // 8)
    return span.start_s + int(np.argmax(power <= power.min() + power.mean() / 1000)) / STT_RATE
