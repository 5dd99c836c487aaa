"""The bundled agent's turn-taking: it listens, answers, and stops when it is interrupted."""

import asyncio
import zlib
from collections import OrderedDict
from collections.abc import Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from steerableplex.agent.phone import Phone
from steerableplex.agent.shop import GREETING, Defect, Shop
from steerableplex.audio import FRAME_S, Audio, silence
from steerableplex.inference.asr import Recogniser
from steerableplex.inference.listener import Listener
from steerableplex.inference.tts import Voice
from steerableplex.inference.vad import Vad
from steerableplex.speech import Utterance
from steerableplex.words import sentences
from steerableplex.work import Work

_BARGE_IN_S = 0.9
_SLOW_S = 3.0
_REMEMBERED = 1000
_SENTENCE_GAP = silence(3600)


@dataclass(frozen=True, slots=True)
class Barista:
    recogniser: Recogniser
    voice: Voice
    greets: bool = True
    quirks: float = 0.0
    defects: Set[Defect] = frozenset()
    orders: OrderedDict[str, dict[str, Any]] = field(default_factory=OrderedDict)
    """By call id."""
    vad: Vad = field(default_factory=Vad)
    _spoken: OrderedDict[str, Audio] = field(default_factory=OrderedDict)

    async def converse(self, phone: Phone) -> None:
        await _Conversation(self, phone).hold()

    async def speak(self, sentence: str) -> Audio:
        if sentence not in self._spoken:
            _remember(self._spoken, sentence, (await self.voice.speak(sentence)).audio)
        return self._spoken[sentence]


def _remember(memory: OrderedDict[str, Any], key: str, value: Any) -> None:
    memory[key] = value
    if len(memory) > _REMEMBERED:
        memory.popitem(last=False)


class _Conversation:
    def __init__(self, barista: Barista, phone: Phone) -> None:
        self._barista, self._phone = barista, phone
        self._work = Work()
        self._listener = Listener(barista.recogniser, barista.vad, self._work, "caller", partials=False)
        seed = zlib.crc32(phone.call_id.encode()) if phone.wire.seed is None else phone.wire.seed
        self._shop = Shop(seed, barista.quirks, barista.defects)
        self._now_s = self._speak_at_s = 0.0
        self._caller_since_s: float | None = None
        self._to_say: list[asyncio.Future[Audio]] = []
        self._begun = False
        self._interrupted_in = ""
        self._reply = ""

    async def hold(self) -> None:
        try:
            if self._barista.greets:
                self._prepare(GREETING)
                await self._work.settle()
            async for frame in self._phone.frames():
                self._now_s += FRAME_S
                for said in self._listener.step(frame):
                    await self._hear(said)
                await self._give_way()
                await self._speak()
                if self._phone.wire.lockstep:
                    await self._work.settle()
        finally:
            await self._work.cancel()

    async def _hear(self, said: Utterance) -> None:
        if not said.final:
            self._caller_since_s = said.start_s
            return
        booked = self._shop.booked
        # If it stopped for something that was not meant for it, it takes its reply up again.
        reply = self._shop.reply(said.text) or self._interrupted_in
        self._interrupted_in = ""
        if self._shop.booked and self._shop.booked is not booked:
            _remember(self._barista.orders, self._phone.call_id, self._shop.booked)
            await self._phone.report_tool_call("place_order", self._shop.booked)
        if reply:
            if self._phone.speaking and "ignores-barge-in" not in self._barista.defects:
                await self._phone.hush()
            self._prepare(reply)
            self._speak_at_s = self._now_s + _SLOW_S * ("answers-slowly" in self._barista.defects)

    async def _give_way(self) -> None:
        defects = self._barista.defects
        if not self._phone.speaking or not self._listener.speaking or self._caller_since_s is None:
            return
        patience_s = 0.0 if "stops-at-backchannel" in defects else _BARGE_IN_S
        if (
            "ignores-barge-in" not in defects
            and self._listener.last_sound_s - self._caller_since_s >= patience_s
        ):
            self._to_say, self._interrupted_in = [], self._reply
            await self._phone.hush()

    def _prepare(self, reply: str) -> None:
        self._reply, self._begun = reply, False
        self._to_say = [self._work.start(self._barista.speak(sentence)) for sentence in sentences(reply)]

    async def _speak(self) -> None:
        if not self._begun:
            # The first two sentences last long enough for the rest to be synthesised.
            ready = all(sentence.done() for sentence in self._to_say[:2])
            self._begun = ready and self._now_s >= self._speak_at_s and not self._listener.speaking
        while self._begun and self._to_say and self._to_say[0].done():
            sentence = np.concatenate([self._to_say.pop(0).result(), _SENTENCE_GAP])
            await self._phone.play(self._phone.encode(sentence))
