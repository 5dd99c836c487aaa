"""What the agent said, in whole replies."""

from dataclasses import dataclass, field

import soxr

from steerableplex.core.audio.frames import Audio
from steerableplex.core.call_log import CallLog
from steerableplex.core.events import Transcribed
from steerableplex.core.speech import Utterance
from steerableplex.core.text.numerals import is_number
from steerableplex.core.text.words import likeness, words
from steerableplex.core.turns import text_of
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.repetition import cycles_of_words
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.stt.noises import has_words
from steerableplex.services.stt.streaming import END_SILENCE_S

_WORD_S = 0.6
_PHRASE_S = 2.0
_STABLE = 0.8
_OTHER_SPEED = 1.07
_UTTERANCES_TRIED = 3
_LONGEST_S = 20.0
_PART_S, _PARTS_TRIED = 6.0, 2
_SENTENCE_WORDS = 4
_LETTERS_A_DIGIT = 4


@dataclass(slots=True)
class Reply:
    span: Span
    text: str
    _second_reading: str | None = field(default=None, repr=False)

    async def read_again(self, channel: Channel, transcriber: Transcriber) -> str:
        if self._second_reading is None:
            self._second_reading = await transcriber.read_again(channel, self.span)
        return self._second_reading


async def fill_gaps(log: CallLog, channel: Channel, transcriber: Transcriber) -> Span | None:
    """Add to the log the agent's speech that the live STT model gave up on. Gives a stretch still unread."""
    unread = None
    for span in (span for span in _untranscribed(log, channel) if span.seconds >= _WORD_S):
        if text := await transcriber.read_again(channel, span):
            log.add(
                Transcribed(
                    at_s=span.end_s, speaker="agent", text=text, start_s=span.start_s, end_s=span.end_s
                )
            )
        elif span.seconds >= _PHRASE_S:
            unread = unread or span
    return unread


def _untranscribed(log: CallLog, channel: Channel) -> list[Span]:
    read = [
        Span(said.start_s, said.end_s) for said in log.transcript if said.speaker == "agent" and said.text
    ]
    return joined((span for span in channel.speech if not any(map(span.overlaps, read))), END_SILENCE_S)


def replies(log: CallLog) -> list[Reply]:
    """Everything from one whole line of the caller's to the next is one reply, however it paused."""
    groups: list[list[Utterance]] = [[]]
    for said in log.dialogue:
        if said.speaker == "agent":
            groups[-1] += [said] * bool(said.text)
        elif not said.cut_off:
            groups.append([])
    spans = [(Span(group[0].start_s, group[-1].end_s), text_of(group)) for group in groups if group]
    return [Reply(span, text, text if log.is_text else None) for span, text in spans]


async def intelligible(log: CallLog, channel: Channel, transcriber: Transcriber) -> bool:
    """Whether the agent spoke real words."""
    language = transcriber.language
    spoken = [said for said in log.transcript if said.speaker == "agent" and has_words(said.text, language)]
    longest_first = sorted(spoken, key=lambda said: -len(said.text))[:_UTTERANCES_TRIED]
    for said in longest_first:
        if await reads_as_words(said.text, channel, Span(said.start_s, said.end_s), transcriber):
            return True
    # A poor voice may be beyond the first model. On noise, a stronger one would not make up the same words.
    for said in longest_first:
        again = await transcriber.read_again(channel, Span(said.start_s, said.end_s))
        if (
            len(set(words(again, language))) >= _SENTENCE_WORDS
            and likeness(again, said.text, language).score >= _STABLE
        ):
            return True
    # STT writes nothing for a turn in which it lost its place.
    longest = max(_untranscribed(log, channel), key=lambda span: span.seconds, default=Span(0, 0))
    return longest.seconds >= _PHRASE_S and await _reads_in_parts(channel, longest, transcriber)


async def reads_as_words(text: str, channel: Channel, span: Span, transcriber: Transcriber) -> bool:
    """Whether STT's text for the span is of real words. What is too much for STT is tried in parts."""
    if span.seconds <= _LONGEST_S and await same_when_faster(text, channel.clip(span), transcriber):
        return True
    # STT may give up on a run of one digit, or of one word.
    spoken = words(text, transcriber.language)
    too_much = span.seconds > _LONGEST_S or any(map(is_number, spoken)) or any(cycles_of_words(spoken))
    return too_much and await _reads_in_parts(channel, span, transcriber)


async def _reads_in_parts(channel: Channel, span: Span, transcriber: Transcriber) -> bool:
    part_s = min(_PART_S, span.seconds / 2)
    for start_s in [span.start_s + part * part_s for part in range(_PARTS_TRIED)]:
        clip = channel.clip(Span(start_s, start_s + part_s))
        part = await transcriber.hear(clip)
        if len(set(words(part, transcriber.language))) >= _SENTENCE_WORDS and await same_when_faster(
            part, clip, transcriber
        ):
            return True
    return False


async def same_when_faster(text: str, clip: Audio, transcriber: Transcriber) -> bool:
    """STT finds words in garbled audio too, but different ones when it is played a little faster."""
    language = transcriber.language
    if not has_words(text, language):
        return False
    faster = soxr.resample(clip, STT_RATE * _OTHER_SPEED, STT_RATE)
    again = await transcriber.hear(faster)
    if likeness(again, text, language).score >= _STABLE:
        return True
    # It never writes a long number, or something that is said twice, in the same way.
    ours, theirs = (
        list(dict.fromkeys(w for w in words(t, language) if not is_number(w))) for t in (text, again)
    )
    return (
        len(ours) >= _SENTENCE_WORDS and likeness(" ".join(theirs), " ".join(ours), language).score >= _STABLE
    )


def letters(text: str) -> int:
    """As spoken, where a digit is a word."""
    return sum(character.isalpha() + _LETTERS_A_DIGIT * character.isdigit() for character in text)


def letters_a_second(text: str, channel: Channel, span: Span) -> float:
    """The tempo, without the pauses."""
    parts = filter(span.overlaps, channel.speech)
    seconds = sum(min(part.end_s, span.end_s) - max(part.start_s, span.start_s) for part in parts)
    return letters(text) / seconds if seconds else 0.0
