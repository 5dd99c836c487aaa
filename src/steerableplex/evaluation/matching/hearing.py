"""Going back to the audio of the agent's replies: to transcribe it again, and to time its words."""

from copy import copy
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
from rapidfuzz.distance import Levenshtein

from steerableplex.core.audio.frames import Audio
from steerableplex.core.language import ENGLISH
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.evaluation.audio.transcriber import MARGIN_S, Transcriber
from steerableplex.evaluation.matching.overlooked import overlooked_speech
from steerableplex.evaluation.replies import Reply
from steerableplex.evaluation.stored_call import StoredCall

_DIGIT_LETTERS = 5
"""A digit takes about as long to say as this many letters."""
_CONTEXT_S = 2.0
_LONGEST_CLIP_S = 25.0
_LONGEST_PAUSE_S = 0.4


@runtime_checkable
class Primable(Protocol):
    async def scrutinise(self, speech: Audio, expected: str, language: str) -> str:
        """Its most careful transcript of up to 30 s at 16 kHz, leaning toward these words."""

    async def log_prob(self, speech: Audio, lead_in: str, words: str, expected: str, language: str) -> float:
        """That the speech goes on with these words after its `lead_in`."""

    async def go_on(self, speech: Audio, lead_in: str, expected: str, language: str) -> str:
        """The word or two of the speech that follow its `lead_in`, with any space before them."""

    async def spell_out(self, speech: Audio, language: str) -> str:
        """A transcript with no digits, which shows how each number was spoken."""


@dataclass(frozen=True, slots=True)
class Passage:
    """A part of one transcript of a reply."""

    reply: Reply
    transcript: str
    start: int
    end: int

    @property
    def words(self) -> str:
        return self.transcript[self.start : self.end]

    def with_context(self, characters: int = 60) -> str:
        before, after = self.transcript[: self.start], self.transcript[self.end :]
        if len(before) > characters:
            before = f"… {before[-characters:].partition(' ')[2]}"
        if len(after) > characters:
            after = f"{after[:characters].rpartition(' ')[0]} …"
        return f"{before}{self.words}{after}"


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Speech that the stronger model can take at once."""

    model: Primable
    speech: Audio
    transcript: str
    language: str = ENGLISH


@dataclass(frozen=True, slots=True)
class Hearing:
    call: StoredCall
    transcriber: Transcriber
    _heard: dict[Span, tuple[Reply, Channel]] = field(default_factory=dict)

    async def again(self, reply: Reply) -> str:
        """By the stronger model."""
        whole, channel = self._whole(reply)
        return await whole.read_again(channel, self.transcriber)

    async def primed(self, passage: Passage, expected: str) -> str | None:
        """The passage and the speech around it, by the stronger model when it expects these words.

        None if that model cannot be primed.
        """
        if not (model := await self._primable(passage.reply)):
            return None
        return await model.scrutinise(
            self.call.agent.clip(self._around(passage)), expected, self.call.language
        )

    async def excerpt(self, passage: Passage) -> Excerpt | None:
        """The reply, or of a long one the part around the passage. None if the model cannot be primed."""
        if not (model := await self._primable(passage.reply)):
            return None
        whole, channel = self._whole(passage.reply)
        if sum(span.seconds + 2 * MARGIN_S for span in _speech_in(whole.span, channel)) > _LONGEST_CLIP_S:
            whole, channel = self._whole(Reply(self._around(passage), ""), widen=False)
            transcript = await whole.read_again(channel, self.transcriber)
        else:
            transcript = passage.transcript
        speech = np.concatenate([channel.clip(span) for span in _speech_in(whole.span, channel)])
        return Excerpt(model, speech, transcript, self.call.language)

    async def _primable(self, reply: Reply) -> Primable | None:
        await self.again(reply)  # Which loads the model.
        return model if isinstance(model := self.transcriber.second(), Primable) else None

    def _whole(self, reply: Reply, widen: bool = True) -> tuple[Reply, Channel]:
        """With the speech in and beside it that the VAD overlooked."""
        if reply.span not in self._heard:
            found = overlooked_speech(reply.span, self.call.agent, self.call.caller) if widen else []
            channel, spans = copy(self.call.agent), [reply.span, *found]
            channel.speech = sorted([*channel.speech, *found], key=lambda span: span.start_s)
            span = Span(min(each.start_s for each in spans), max(each.end_s for each in spans))
            self._heard[reply.span] = Reply(span, reply.text) if found else reply, channel
        return self._heard[reply.span]

    def _around(self, passage: Passage) -> Span:
        when = self.when(passage)
        around = Span(when.start_s - _CONTEXT_S, when.end_s + _CONTEXT_S)
        speech = joined(filter(passage.reply.span.overlaps, self.call.agent.speech), 0.3)
        whole = [span for span in speech if span.overlaps(around)] or [around]
        span = Span(whole[0].start_s, whole[-1].end_s)
        if span.seconds > _LONGEST_CLIP_S:
            return Span(around.start_s, min(around.end_s, around.start_s + _LONGEST_CLIP_S))
        return span

    def when(self, passage: Passage) -> Span:
        """Within an utterance, words are taken to come at an even pace."""
        reply = passage.reply
        spoken: list[tuple[int, str, Span]] = []
        for said in self.call.log.transcript:
            at = reply.text.find(said.text, spoken[-1][0] + len(spoken[-1][1]) if spoken else 0)
            if said.speaker == "agent" and said.text and at >= 0 and reply.span.holds(said.start_s):
                spoken.append((at, said.text, Span(said.start_s, said.end_s)))

        def time_of(place: int, is_end: bool) -> float:
            place = _same_place(passage.transcript, place, reply.text)
            earlier = [utterance for utterance in spoken if utterance[0] + is_end <= place]
            at, text, span = earlier[-1] if earlier else (0, reply.text, reply.span)
            return self._into(span, _length(text[: place - at]) / max(1, _length(text)))

        return Span(round(time_of(passage.start, False), 2), round(time_of(passage.end, True), 2))

    def _into(self, span: Span, share: float) -> float:
        """When this share of the span's speech is over."""
        parts = _parts(span, self.call.agent)
        left_s = share * sum(part.seconds for part in parts)
        for part in parts:
            if left_s < part.seconds:
                return part.start_s + left_s
            left_s -= part.seconds
        return parts[-1].end_s


def _parts(span: Span, channel: Channel) -> list[Span]:
    """That hold speech."""
    return [
        Span(max(part.start_s, span.start_s), min(part.end_s, span.end_s))
        for part in filter(span.overlaps, channel.speech)
    ] or [span]


def _speech_in(span: Span, channel: Channel) -> list[Span]:
    return joined(_parts(span, channel), _LONGEST_PAUSE_S)


def _same_place(text: str, place: int, other: str) -> int:
    for edit in Levenshtein.opcodes(text.lower(), other.lower()):
        if place < edit.src_end:
            return min(edit.dest_start + place - edit.src_start, edit.dest_end)
    return len(other)


def _length(text: str) -> int:
    return sum(_DIGIT_LETTERS if sign.isdecimal() else sign.isalpha() for sign in text)
