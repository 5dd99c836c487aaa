"""What the agent said, in whole replies."""

import re
from dataclasses import dataclass, field

import soxr

from steerableplex.evaluation.ears import Ears
from steerableplex.evaluation.speech import Channel, Span, joined
from steerableplex.events import Transcribed
from steerableplex.inference.asr import ASR_RATE
from steerableplex.inference.listener import END_SILENCE_S
from steerableplex.log import CallLog
from steerableplex.speech import Utterance
from steerableplex.turns import text_of
from steerableplex.words import likeness, words

_SOUND_EFFECT = re.compile(r"\[[^]]*]|\([^)]*\)|\*[^*]*\*")
_SAID_OF_NOISE = {
    "you",
    "thank you",
    "thanks for watching",
    "thank you for watching",
    "bye",
    "oh",
    "so",
    "the",
}
_WORD_S = 0.6
_PHRASE_S = 2.0
_STABLE = 0.8
_OTHER_SPEED = 1.07
_UTTERANCES_TRIED = 3


@dataclass(slots=True)
class Reply:
    span: Span
    text: str
    _second_reading: str | None = field(default=None, repr=False)

    async def read_again(self, channel: Channel, ears: Ears) -> str:
        if self._second_reading is None:
            self._second_reading = await ears.read_again(channel, self.span)
        return self._second_reading


async def fill_gaps(log: CallLog, channel: Channel, ears: Ears) -> Span | None:
    """Add to the log the agent's speech that the live recogniser gave up on. Gives a stretch still unread."""
    read = [
        Span(said.start_s, said.end_s) for said in log.transcript if said.speaker == "agent" and said.text
    ]
    missed = joined((span for span in channel.speech if not any(map(span.overlaps, read))), END_SILENCE_S)
    unread = None
    for span in (span for span in missed if span.seconds >= _WORD_S):
        if text := await ears.read_again(channel, span):
            log.add(
                Transcribed(
                    at_s=span.end_s, speaker="agent", text=text, start_s=span.start_s, end_s=span.end_s
                )
            )
        elif span.seconds >= _PHRASE_S:
            unread = unread or span
    return unread


def replies(log: CallLog) -> list[Reply]:
    """Everything from one whole line of the caller's to the next is one reply, however it paused."""
    groups: list[list[Utterance]] = [[]]
    for said in log.dialogue:
        if said.speaker == "agent":
            groups[-1] += [said] * bool(said.text)
        elif not said.cut_off:
            groups.append([])
    return [Reply(Span(group[0].start_s, group[-1].end_s), text_of(group)) for group in groups if group]


async def intelligible(log: CallLog, channel: Channel, ears: Ears) -> bool:
    """Whether the agent spoke real words.

    A recogniser finds words in garbled audio too, but different ones when it is played a little faster.
    """
    spoken = [said for said in log.transcript if said.speaker == "agent" and has_words(said.text)]
    for said in sorted(spoken, key=lambda said: -len(said.text))[:_UTTERANCES_TRIED]:
        faster = soxr.resample(
            channel.clip(Span(said.start_s, said.end_s)), ASR_RATE * _OTHER_SPEED, ASR_RATE
        )
        if likeness(await ears.first.transcribe(faster), said.text).score >= _STABLE:
            return True
    return False


def has_words(text: str) -> bool:
    """Other than those that a recogniser makes of noise."""
    spoken = words(_SOUND_EFFECT.sub("", text))
    return bool(spoken) and " ".join(spoken) not in _SAID_OF_NOISE
