"""The bundled agents' turn-taking: they listen, answer, and stop when they are interrupted."""

import asyncio
import math
from abc import ABC, abstractmethod
from collections import OrderedDict, deque
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import numpy as np

from steerableplex.core.audio.dtmf import DtmfDecoder
from steerableplex.core.audio.frames import FRAME_S, SAMPLE_RATE, Audio, silence
from steerableplex.core.language import ENGLISH
from steerableplex.core.text.words import sentences
from steerableplex.core.work import Work
from steerableplex.demo.dialogue import Dialogue, Heard, Key, Speech, Timeout, Turn
from steerableplex.demo.phone import Phone
from steerableplex.services.stt.interface import STT
from steerableplex.services.stt.streaming import StreamingSTT
from steerableplex.services.tts.interface import TTS
from steerableplex.services.vad.detector import Vad

BARGE_IN_S = 0.9

_REMEMBERED = 1000
_SENTENCE_GAP_S = 0.15
_LONGEST_MESSAGE_S = 8


@dataclass(frozen=True, slots=True)
class Timing:
    barge_in_s: float = BARGE_IN_S
    """How long the caller must talk over the agent to stop it."""
    reply_delay_s: float = 0.0


@dataclass(frozen=True)
class VoiceAgent(ABC):
    """STT, a dialogue and TTS."""

    booking_tool: ClassVar[str] = "book"

    stt: STT
    voice: TTS
    _: KW_ONLY
    language: str = ENGLISH
    orders: OrderedDict[str, dict[str, Any]] = field(default_factory=OrderedDict)
    """By call id."""
    vad: Vad = field(default_factory=Vad)
    _spoken: OrderedDict[str, Audio] = field(default_factory=OrderedDict)

    @abstractmethod
    def dialogue(self, phone: Phone) -> Dialogue: ...

    @property
    def timing(self) -> Timing:
        return Timing()

    async def converse(self, phone: Phone) -> None:
        await _Conversation(self, phone).hold()

    async def speak(self, sentence: str) -> Audio:
        if sentence not in self._spoken:
            speech = (await self.voice.speak(sentence)).audio
            gap = silence(round(_SENTENCE_GAP_S * SAMPLE_RATE))
            _remember(self._spoken, sentence, np.concatenate([speech, gap]))
        return self._spoken[sentence]


def _remember(memory: OrderedDict[str, Any], key: str, value: Any) -> None:
    memory[key] = value
    if len(memory) > _REMEMBERED:
        memory.popitem(last=False)


class _Conversation:
    def __init__(self, agent: VoiceAgent, phone: Phone) -> None:
        self._agent, self._phone = agent, phone
        self._dialogue, self._timing = agent.dialogue(phone), agent.timing
        self._work, self._dtmf = Work(), DtmfDecoder()
        self._streaming_stt = StreamingSTT(
            agent.stt, agent.vad, self._work, "caller", partials=False, language=agent.language
        )
        self._now_s = self._speak_at_s = 0.0
        self._unread_since_s: list[float] = []
        """The start of each of the caller's utterances whose words are still to come."""
        self._words: list[str] = []
        self._unanswered: deque[Heard] = deque()
        self._response: asyncio.Future[Turn | None] | None = None
        self._recorded: dict[str, Any] | None = None
        self._turn = Turn()
        self._to_play: list[asyncio.Future[Audio]] = []
        self._begun = self._interrupted = False
        self._played_at_s: float | None = None

    async def hold(self) -> None:
        try:
            self._prepare(await self._dialogue.open())
            await self._work.settle()
            async for frame in self._phone.frames():
                self._now_s += FRAME_S
                self._listen(frame)
                if self._has_timed_out():
                    if self._turn.hangs_up:
                        return
                    self._unanswered.append(Timeout())
                await self._respond()
                await self._give_way()
                await self._speak()
                if self._phone.codec.lockstep:
                    await self._work.settle()
        finally:
            await self._work.cancel()

    def _listen(self, frame: Audio) -> None:
        keys = self._phone.codec.take_keys() + (self._dtmf.step(frame) or "")
        if not self._turn.deaf:
            self._unanswered.extend(map(Key, keys))
        # Whisper finds words in a tone.
        for said in self._streaming_stt.step(
            silence(len(frame)) if self._turn.deaf or self._dtmf.held else frame
        ):
            if said.final:
                self._unread_since_s.remove(said.start_s)
                self._words.append(said.text)
            elif said.start_s not in self._unread_since_s:
                self._unread_since_s.append(said.start_s)
        if self._words and not self._unread_since_s:
            self._unanswered.append(Speech(" ".join(self._words).strip()))
            self._words = []

    def _has_timed_out(self) -> bool:
        if self._to_play or self._phone.speaking or self._interrupted:
            return False
        if self._played_at_s is None:
            self._played_at_s = self._now_s - _SENTENCE_GAP_S * bool(self._turn.text)
        if self._turn.waits_s is None or self._unread_since_s or self._unanswered or self._response:
            return False
        return self._now_s >= self._played_at_s + self._turn.waits_s

    async def _respond(self) -> None:
        if self._response and self._response.done():
            turn, self._response = self._response.result(), None
            await self._record_booking()
            # If it stopped for something that was not meant for it, it takes its turn up again.
            if turn := turn or (self._turn if self._interrupted else None):
                if self._phone.speaking and math.isfinite(self._timing.barge_in_s):
                    await self._phone.hush()
                self._prepare(turn)
                self._speak_at_s = self._now_s + self._timing.reply_delay_s
        if self._unanswered and not self._response:
            self._response = self._work.start(self._dialogue.respond(self._unanswered.popleft()))

    async def _record_booking(self) -> None:
        if (booked := self._dialogue.booked) and booked is not self._recorded:
            self._recorded = booked
            _remember(self._agent.orders, self._phone.call_id, booked)
            await self._phone.report_tool_call(self._agent.booking_tool, booked)

    async def _give_way(self) -> None:
        if not self._phone.speaking or not self._streaming_stt.speaking or not self._unread_since_s:
            return
        if self._streaming_stt.last_sound_s - self._unread_since_s[-1] >= self._timing.barge_in_s:
            self._to_play, self._interrupted = [], True
            await self._phone.hush()

    def _prepare(self, turn: Turn) -> None:
        self._turn, self._played_at_s = turn, None
        self._begun = self._interrupted = False
        self._to_play = [self._work.start(self._agent.speak(sentence)) for sentence in sentences(turn.text)]
        if turn.sound is not None:
            size = _LONGEST_MESSAGE_S * SAMPLE_RATE
            for piece in np.split(turn.sound, range(size, len(turn.sound), size)):
                self._to_play.append(asyncio.Future())
                self._to_play[-1].set_result(piece)

    async def _speak(self) -> None:
        if not self._begun:
            # The first two sentences last long enough for the rest to be synthesised.
            ready = all(sentence.done() for sentence in self._to_play[:2])
            self._begun = ready and self._now_s >= self._speak_at_s and not self._streaming_stt.speaking
        while self._begun and self._to_play and self._to_play[0].done():
            await self._phone.play(self._phone.encode(self._to_play.pop(0).result()))
