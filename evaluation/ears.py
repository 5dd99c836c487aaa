"""Reading a stretch of a recording, with a stronger recogniser for a second opinion."""

import asyncio
from collections.abc import Callable

import numpy as np

from steerableplex.evaluation.speech import Channel, Span
from steerableplex.inference.asr import Recogniser

_LONGEST_CLIP_S = 14.0
_LONGEST_PAUSE_S = 0.4


class Ears:
    def __init__(self, first: Recogniser, second_name: str, load: Callable[[str], Recogniser]) -> None:
        """The second recogniser is loaded when a verdict first depends on it."""
        self.first, self.second_name, self._load = first, second_name, load
        self._second: Recogniser | None = first if second_name == first.name else None
        self._loading = asyncio.Lock()

    async def read(self, channel: Channel, span: Span) -> str:
        return await _read(self.first, channel, span)

    async def read_again(self, channel: Channel, span: Span) -> str:
        async with self._loading:
            second = await asyncio.to_thread(self.second)
        return await _read(second, channel, span)

    def second(self) -> Recogniser:
        self._second = self._second or self._load(self.second_name)
        return self._second


async def _read(recogniser: Recogniser, channel: Channel, span: Span) -> str:
    """Only speech is read, as Whisper invents words for silence."""
    clips: list[list[Span]] = []
    for piece in _pieces(channel, span):
        if (
            not clips
            or sum(part.seconds + _LONGEST_PAUSE_S for part in (*clips[-1], piece)) > _LONGEST_CLIP_S
        ):
            clips.append([])
        clips[-1].append(piece)
    texts = []
    for clip in clips:
        texts.append(await recogniser.transcribe(np.concatenate([channel.clip(piece) for piece in clip])))
    return " ".join(filter(None, texts))


def _pieces(channel: Channel, span: Span) -> list[Span]:
    pieces: list[Span] = []
    for speech in filter(span.overlaps, channel.speech):
        start_s, end_s = max(speech.start_s, span.start_s - 0.3), min(speech.end_s, span.end_s + 0.3)
        if (
            pieces
            and start_s - pieces[-1].end_s < _LONGEST_PAUSE_S
            and end_s - pieces[-1].start_s < _LONGEST_CLIP_S
        ):
            start_s = pieces.pop().start_s
        cuts = np.linspace(start_s, end_s, int((end_s - start_s) // (2 * _LONGEST_CLIP_S)) + 2).tolist()
        pieces += map(Span, cuts, cuts[1:])
    return pieces
