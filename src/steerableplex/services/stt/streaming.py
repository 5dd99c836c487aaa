"""Streaming recognition of one speaker: a VAD cuts the utterances, and STT reads them."""

import asyncio
from collections import deque
from collections.abc import Awaitable
from dataclasses import dataclass, field

import numpy as np

from steerableplex.core.audio.frames import FRAME_MS, SAMPLE_RATE, Audio
from steerableplex.core.audio.resample import resampler
from steerableplex.core.errors import ModelError
from steerableplex.core.language import ENGLISH
from steerableplex.core.speech import Speaker, Utterance
from steerableplex.core.work import Work
from steerableplex.services.deadline import in_time
from steerableplex.services.stt.interface import STT, STT_RATE, is_crowded, is_remote
from steerableplex.services.stt.noises import without_noises
from steerableplex.services.vad.detector import Vad, VadStream
from steerableplex.services.vad.edges import offset, onset
from steerableplex.services.vad.silero import WINDOW_SAMPLES

END_SILENCE_S = 0.6

_FRAME = STT_RATE * FRAME_MS // 1000
_ONSET_WINDOWS = 3
_PAUSE_S = 0.2
_LONG_PAUSE_S = 0.4
"""Longer than most pauses within a sentence, each of which would cost a request."""
_CROWDED_PAUSE_S = 0.3
_LEFT_WAITING_S = 2.0
"""An agent that hangs up after this much silence may have given up on the caller."""
_PARTIAL_EVERY_S = 2.0
_CUT_AT_A_PAUSE_S = 10.0
_CUT_ANYWHERE_S = 14.0
_MARGIN = STT_RATE // 4
_KEPT_FRAMES = 32_000 // FRAME_MS
_LONGEST_CLIP_S = 28.0


@dataclass(slots=True)
class _Stretch:
    """An utterance in the making. Positions are in samples."""

    start: int
    end: int
    read_to: int = 0
    """Where the speech had got to when the newest reading began."""
    text: str = ""
    readings: list[asyncio.Future[str]] = field(default_factory=list)


class StreamingSTT:
    """Reads an utterance at every pause, so that its text is mostly ready when the turn ends."""

    def __init__(
        self, stt: STT, vad: Vad, work: Work, speaker: Speaker, partials: bool = True, language: str = ENGLISH
    ) -> None:
        self._language = language
        self._stt, self._work, self._speaker, self._remote = stt, work, speaker, is_remote(stt)
        self._partials = partials and not self._remote
        self._read_after_s = _LONG_PAUSE_S if self._remote else _PAUSE_S
        self._resample = resampler(SAMPLE_RATE, STT_RATE)
        self._vad = VadStream(vad)
        self._frames: deque[Audio] = deque(maxlen=_KEPT_FRAMES)
        self._heard = self._judged = self._voiced_windows = self._last_sound = 0
        self._open: _Stretch | None = None
        self._closed: deque[_Stretch] = deque()

    @property
    def speaking(self) -> bool:
        return self._open is not None and self._heard - self._open.end < _PAUSE_S * STT_RATE

    @property
    def in_utterance(self) -> bool:
        """Speech, or a pause too short to end it."""
        return self._open is not None

    @property
    def stirring(self) -> bool:
        """Speech may be starting: it is too soon to be sure, and a bad moment to speak."""
        return self._voiced_windows > 0

    @property
    def last_sound_s(self) -> float:
        return self._last_sound / STT_RATE

    def step(self, frame: Audio) -> list[Utterance]:
        """Take the next frame. An utterance is announced, with no text yet, as soon as it starts."""
        audio = self._resample(frame)
        self._frames.append(audio)
        self._heard += len(audio)
        opened = None if (voiced := self._vad(audio)) is None else self._judge(voiced)
        news = [self._utterance(opened, final=False)] if opened else []
        if self._open:
            self._follow(self._open)
        return news + self._collect() if self._closed or (self._open and self._open.readings) else news

    async def finish(self) -> list[Utterance]:
        """The audio is over: read what is left."""
        silent_s = (self._heard - self._last_sound) / STT_RATE
        if self._remote and self._work.real_time and self._closed and silent_s >= _LEFT_WAITING_S:
            raise ModelError(
                f"The STT {self._stt.name} was too slow for a live call, which ended while the caller had "
                f"waited {silent_s:.1f} s for it."
            )
        if self._open:
            self._close(self._open)
        for stretch in self._closed:
            await asyncio.gather(*stretch.readings)
        return self._collect()

    async def transcribe_again(self, start_s: float, end_s: float, expected: str) -> str:
        """Recent speech in one piece, with the STT primed for the expected words. Nothing if too old."""
        start, end = (round(at_s * STT_RATE) for at_s in (max(start_s, end_s - _LONGEST_CLIP_S), end_s))
        if not self._heard - len(self._frames) * _FRAME < end <= self._heard or start >= end:
            return ""
        speech = self._audio(start - 2 * _MARGIN, end + 2 * _MARGIN)
        return await self._limited(self._stt.transcribe(speech, expected, self._language))

    def _judge(self, voiced: bool) -> _Stretch | None:
        """Take one window's verdict, and return the stretch that it opens."""
        self._judged += WINDOW_SAMPLES
        was_voiced, self._voiced_windows = self._voiced_windows, self._voiced_windows + 1 if voiced else 0
        opened = None
        if not self._open and self._voiced_windows >= _ONSET_WINDOWS:
            early = max(self._last_sound, self._judged - _ONSET_WINDOWS * WINDOW_SAMPLES - _MARGIN)
            start = early if was_voiced >= _ONSET_WINDOWS else early + onset(self._audio(early, self._heard))
            opened = self._open = _Stretch(start, self._judged)
        if self._open and voiced:
            self._last_sound = self._open.end = self._judged
        elif self._open and was_voiced:
            early = max(self._open.start, self._judged - 2 * _MARGIN)
            self._last_sound = self._open.end = early + offset(self._audio(early, self._heard))
        return opened

    def _follow(self, stretch: _Stretch) -> None:
        silent_s = (self._heard - stretch.end) / STT_RATE
        length_s = (self._heard - stretch.start) / STT_RATE
        unread_s = (stretch.end - max(stretch.start, stretch.read_to)) / STT_RATE
        too_long = length_s >= (_CUT_ANYWHERE_S if self._voiced_windows else _CUT_AT_A_PAUSE_S)
        if silent_s >= END_SILENCE_S or too_long:
            self._close(stretch)
        elif silent_s >= self._read_after_s:
            if unread_s > 0 and (silent_s >= _CROWDED_PAUSE_S or not self._is_crowded):
                self._read(stretch, urgent=False)
        elif stretch.readings:
            if unread_s > 0 and self._is_crowded:  # The speech has gone on, so all of it will be read again.
                stretch.readings.pop().cancel()
        elif self._partials and unread_s >= _PARTIAL_EVERY_S and not self._is_crowded:
            self._read(stretch, urgent=False)

    @property
    def _is_crowded(self) -> bool:
        """In lockstep nothing is late, and a call must not depend on the others."""
        return self._work.real_time and is_crowded(self._stt)

    def _close(self, stretch: _Stretch) -> None:
        self._read(stretch, urgent=True)
        self._closed.append(stretch)
        self._open = None

    def _read(self, stretch: _Stretch, urgent: bool) -> None:
        # A slow STT model gets fewer partials, never a longer queue.
        busy = len(stretch.readings) >= (1 if self.speaking else 2)
        if stretch.read_to == stretch.end or (busy and not urgent):
            return
        stretch.read_to = stretch.end
        speech = self._audio(stretch.start - _MARGIN, stretch.end + _MARGIN)
        stretch.readings.append(
            self._work.start(self._limited(self._stt.transcribe(speech, "", self._language)))
        )

    def _limited(self, reading: Awaitable[str]) -> Awaitable[str]:
        is_limited = self._remote and self._work.real_time
        return in_time(reading, f"The STT {self._stt.name}") if is_limited else reading

    def _collect(self) -> list[Utterance]:
        news = []
        for stretch in (*self._closed, *filter(None, [self._open])):
            before = stretch.text
            while stretch.readings and stretch.readings[0].done():
                text = without_noises(stretch.readings.pop(0).result(), self._language)
                stretch.text = text if any(character.isalnum() for character in text) else ""
            if self._closed and stretch is self._closed[0] and not stretch.readings:
                news.append(self._utterance(self._closed.popleft(), final=True))
            elif stretch.text != before:
                news.append(self._utterance(stretch, final=False))
        return news

    def _audio(self, start: int, end: int) -> Audio:
        frames = min(len(self._frames), -((start - self._heard) // _FRAME))
        first = self._heard - frames * _FRAME
        recent = np.concatenate([self._frames[index] for index in range(-frames, 0)])
        return recent[max(0, start - first) : end - first]

    def _utterance(self, stretch: _Stretch, final: bool) -> Utterance:
        start_s, end_s = round(stretch.start / STT_RATE, 3), round(stretch.end / STT_RATE, 3)
        return Utterance(speaker=self._speaker, text=stretch.text, start_s=start_s, end_s=end_s, final=final)
