"""An agent that says the same thing again and again without a break.

STT writes a repeated sentence once, or not at all, so each time is transcribed by itself.
"""

import math
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from steerableplex.core.audio.frames import Audio
from steerableplex.core.language import ENGLISH, is_built_in
from steerableplex.core.speech import Utterance
from steerableplex.core.text.numerals import is_number
from steerableplex.core.text.words import numbers, words
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.repetition import FEWEST_TIMES, cycles_of_sound, cycles_of_words, is_exact
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.evaluation.audio.transcriber import LONGEST_CLIP_S, MARGIN_S, Transcriber, quietest_s
from steerableplex.evaluation.replies import (
    letters,
    letters_a_second,
    reads_as_words,
    same_when_faster,
)
from steerableplex.services.classifiers import speed
from steerableplex.services.classifiers.dialogue_model import dialogue_model
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.stt.noises import has_words
from steerableplex.services.stt.streaming import END_SILENCE_S
from steerableplex.services.tts.espeak import sounds_of

WAIT_S = 1.8
"""An agent that leaves this long before it repeats itself has waited for an answer."""

_SHORTEST_S = 0.25
_SHORTEST_STUTTER_S = 1.0
_SENTENCE_WORDS = 3
_TIMES_OF_LESS = 5
"""People say "no, no, no", and a menu may be played a few times with no pause."""
_TIMES_OF_A_DIGIT = 17
"""More than a card number has."""
_SPARSE_LETTERS_A_S, _SLOWEST_LETTERS_A_S, _FASTEST_LETTERS_A_S = 7.0, 4.0, 25.0


@dataclass(frozen=True, slots=True)
class Repeat(Span):
    text: str
    """Of one time. Empty if that is too short to make out."""
    times: int
    pause_s: float
    """The longest stretch in it with no speech."""
    dictated: bool = False
    """It is digits or letters, as in a card number."""
    language: str = ENGLISH


def is_loop(repeat: Repeat, on_hold: bool = False) -> bool:
    if repeat.pause_s >= WAIT_S:
        return False
    if repeat.dictated:
        return repeat.times >= _TIMES_OF_A_DIGIT
    if len(set(words(repeat.text, repeat.language))) < _SENTENCE_WORDS:
        return repeat.times >= _TIMES_OF_LESS and not (_announces(repeat, on_hold) and _rests(repeat))
    return not _announces(repeat, on_hold) or (repeat.times >= _TIMES_OF_LESS and not _rests(repeat))


def _announces(repeat: Repeat, on_hold: bool) -> bool:
    if not is_built_in(repeat.language):  # We cannot tell, so it may.
        return True
    kinds = dialogue_model(repeat.language).read(repeat.text).kinds
    return on_hold or kinds["hold"] + kinds["transfer"] + kinds["menu"] > 0.5


def _rests(repeat: Repeat) -> bool:
    return repeat.pause_s >= END_SILENCE_S


async def with_repeats(
    said: Sequence[Utterance], channel: Channel, caller: Sequence[Span], transcriber: Transcriber
) -> tuple[list[Utterance], list[Repeat]]:
    """The agent's utterances with every repeat written out, and the repeats."""
    transcript, repeats = list(said), []
    for run in _runs(channel.speech, caller):
        own = [each for each in transcript if run.overlaps(_span(each))]
        again, found = await _by_sound(run, own, channel, transcriber) or await _by_words(
            run, own, channel, transcriber
        )
        if any(not repeat.dictated or is_loop(repeat) or _lost_digits(repeat, own) for repeat in found):
            transcript = [each for each in transcript if each not in own] + again
        repeats += found
    return sorted(transcript, key=lambda each: each.start_s), repeats


def _lost_digits(repeat: Repeat, said: Sequence[Utterance]) -> bool:
    """STT is the better judge of a short run of one digit, but loses count in a long one."""
    heard = "".join(numbers(" ".join(each.text for each in said), repeat.language))
    return repeat.text.isdigit() and repeat.text * repeat.times not in heard


def _runs(speech: Sequence[Span], caller: Sequence[Span]) -> list[Span]:
    """What the agent says with no wait, and no turn of the caller's, in between."""
    runs: list[Span] = []
    for turn in joined(speech, END_SILENCE_S):
        since_s = runs[-1].end_s if runs else -math.inf
        # A quick answer may come over the last words of the question.
        answered = any(map(Span(since_s - END_SILENCE_S, turn.start_s).overlaps, caller))
        goes_on = turn.start_s - since_s < WAIT_S and not answered
        runs.append(Span(runs.pop().start_s, turn.end_s) if goes_on else turn)
    return runs


async def _by_sound(
    run: Span, said: Sequence[Utterance], channel: Channel, transcriber: Transcriber
) -> tuple[list[Utterance], list[Repeat]] | None:
    """For audio that is played again, even from the middle of a word."""
    origin_s = max(0.0, run.start_s - MARGIN_S)
    found: list[tuple[Repeat, list[Span]]] = []
    for cycle in cycles_of_sound(channel.clip(run)):
        span = Span(origin_s + cycle.start, origin_s + cycle.end)
        plays = _plays(span, cycle.period, channel)
        if plays and (repeat := await _replayed(span, plays[0], cycle.times, said, channel, transcriber)):
            found.append((repeat, plays))
    if not found:
        return None
    transcript: list[Utterance] = []
    done_s = run.start_s
    for repeat, plays in found:
        transcript += await _read(Span(done_s, plays[0].start_s), channel, transcriber)
        spoken = filter(None, (_speech_in(play, channel) for play in plays))
        transcript += [_utterance(speech, repeat.text) for speech in spoken if repeat.text]
        done_s = plays[-1].end_s
    transcript += await _read(Span(done_s, run.end_s), channel, transcriber)
    return transcript, [_counted_in(transcript, repeat) for repeat, _ in found]


def _plays(span: Span, period_s: float, channel: Channel) -> list[Span]:
    """The whole ones, cut in a pause if there is one."""
    start_s = quietest_s(channel, Span(max(0.0, span.start_s - _SHORTEST_S), span.start_s + period_s))
    if not (speech := _speech_in(Span(start_s, start_s + period_s), channel)):
        return []
    count = 1 + int((span.end_s + min(_SHORTEST_S, period_s / 4) - speech.end_s) // period_s)
    return [Span(start_s + period_s * number, start_s + period_s * (number + 1)) for number in range(count)]


async def _replayed(
    span: Span, play: Span, times: int, said: Sequence[Utterance], channel: Channel, transcriber: Transcriber
) -> Repeat | None:
    """The repeat, if it is of speech, and not of music or a tone."""
    is_syllable = play.seconds < 2 * _SHORTEST_S
    stutters = times >= _TIMES_OF_LESS and span.seconds >= _SHORTEST_STUTTER_S
    if is_syllable and not (stutters and is_exact(channel.clip(span, 0), play.seconds)):
        return None
    natural, *wrong_speeds, no_speech = speed.scores(channel.clip(span)).mean(axis=0).tolist()
    if no_speech >= max(natural, *wrong_speeds):
        return None
    once, language = _alone(play, channel), transcriber.language
    text = await transcriber.hear(once)
    if play.seconds > WAIT_S and not await same_when_faster(text, once, transcriber):
        return None
    dictated, spoken = _is_dictation(text, language), words(text, language)
    if not dictated and len({word for word in spoken if not _is_sign(word, language)}) < _SENTENCE_WORDS:
        # STT makes anything of a few syllables, and knows them for digits only among others.
        heard = " ".join(each.text for each in said if span.overlaps(_span(each)))
        around = Span(span.start_s - WAIT_S, span.start_s + _TIMES_OF_LESS * play.seconds)
        dictated = _holds_a_run(heard, language) or _holds_a_run(
            await transcriber.read_again(channel, around), language
        )
    if is_syllable:
        text = ""
    elif all(map(is_number, spoken)):
        text = " ".join(spoken)  # A full stop after each would part a number's digits.
    unspoken_s = play.seconds - letters(text) / _SLOWEST_LETTERS_A_S
    pause_s = max(_longest_pause_s(span, channel), unspoken_s)
    return Repeat(span.start_s, span.end_s, text, times, pause_s, dictated, language)


def _counted_in(transcript: Sequence[Utterance], repeat: Repeat) -> Repeat:
    """A voice gives the first and the last time another tune, so only their words match."""
    spoken, once = _bare_words(" ".join(each.text for each in transcript)), _bare_words(repeat.text)
    times = [cycle.times for cycle in cycles_of_words(spoken) if cycle.period == len(once)]
    return replace(repeat, times=max([repeat.times, *times]))


async def _by_words(
    run: Span, said: Sequence[Utterance], channel: Channel, transcriber: Transcriber
) -> tuple[list[Utterance], list[Repeat]]:
    """For a sentence that is synthesised anew each time, or that comes at uneven intervals."""
    transcript: list[Utterance] = []
    for turn in joined(filter(run.overlaps, channel.speech), END_SILENCE_S):
        own = [each for each in said if turn.overlaps(_span(each))]
        phrases = list(filter(turn.overlaps, channel.speech))
        if len(phrases) >= FEWEST_TIMES and _may_hide_repeats(own, turn, channel):
            own = [each for phrase in phrases for each in await _read(phrase, channel, transcriber)]
        transcript += [each for each in own if each not in transcript]
    spoken = [(word, each) for each in transcript for word in each.text.split() if _bare_words(word)]
    repeats, language = [], transcriber.language
    for cycle in cycles_of_words([_bare_words(word)[0] for word, _ in spoken]):
        start, period, end = int(cycle.start), int(cycle.period), int(cycle.end)
        first, text = spoken[start][1], " ".join(word for word, _ in spoken[start : start + period])
        span = Span(first.start_s, spoken[end - 1][1].end_s)
        repeat = Repeat(
            span.start_s,
            span.end_s,
            text,
            cycle.times,
            _longest_pause_s(span, channel),
            _is_dictation(text, language),
            language,
        )
        # STT has loops of its own, and makes the same words of each bar of music.
        fits = letters_a_second(text, channel, span) * cycle.times < _FASTEST_LETTERS_A_S
        if period == 1 or repeat.dictated or not fits or not has_words(text, language):
            continue
        if await reads_as_words(first.text, channel, _span(first), transcriber):
            repeats.append(repeat)
    return transcript, repeats


def _may_hide_repeats(said: Sequence[Utterance], turn: Span, channel: Channel) -> bool:
    """There are too few words for so much speech, or some words come twice in a row."""
    text = " ".join(each.text for each in said)
    twice = re.search(r"\b((?:[^\W\d]+ ){2,60})\1", " ".join(_bare_words(text)) + " ")
    return bool(twice) or letters_a_second(text, channel, turn) < _SPARSE_LETTERS_A_S


def _bare_words(text: str) -> list[str]:
    return [bare for word in text.split() if (bare := re.sub(r"\W", "", word.casefold()))]


def _is_dictation(text: str, language: str) -> bool:
    spoken = words(text, language)
    return bool(spoken) and all(_is_sign(word, language) for word in spoken)


def _is_sign(word: str, language: str) -> bool:
    """A number or a letter, or what STT may write for one, such as "too" or "bee"."""
    return is_number(word) or len(set(word)) == 1 or sounds_of(word, language) in _sounds_of_signs(language)


@cache
def _sounds_of_signs(language: str) -> list[list[str]]:
    return [sounds_of(sign, language) for sign in string.digits + string.ascii_uppercase]


def _holds_a_run(text: str, language: str) -> bool:
    """Of one digit or letter, or of one group of them."""
    signs = "".join(word if is_number(word) or len(set(word)) == 1 else " " for word in words(text, language))
    return bool(re.search(r"(\w{1,4})\1\1", re.sub(r"[^\w ]", "", signs)))


def _longest_pause_s(span: Span, channel: Channel) -> float:
    pauses = (after.start_s - one.end_s for one, after in pairwise(filter(span.overlaps, channel.speech)))
    return max(pauses, default=0.0)


def _speech_in(span: Span, channel: Channel) -> Span | None:
    parts = list(_within(span, channel))
    return Span(parts[0].start_s, parts[-1].end_s) if parts else None


def _within(span: Span, channel: Channel) -> Iterator[Span]:
    for speech in channel.speech:
        part = Span(max(speech.start_s, span.start_s), min(speech.end_s, span.end_s))
        if part.seconds >= min(_SHORTEST_S, span.seconds / 2) > 0:
            yield part


async def _read(span: Span, channel: Channel, transcriber: Transcriber) -> list[Utterance]:
    said = []
    for part in joined(_within(span, channel), END_SILENCE_S) if span.seconds >= _SHORTEST_S else ():
        if part.seconds > LONGEST_CLIP_S:
            text = await transcriber.read(channel, part)
        else:  # With none of the repeat beside it.
            wider = Span(max(span.start_s, part.start_s - MARGIN_S), min(span.end_s, part.end_s + MARGIN_S))
            text = await transcriber.hear(_alone(wider, channel))
        said += [_utterance(part, text)] * bool(text)
    return said


def _alone(span: Span, channel: Channel) -> Audio:
    return np.pad(channel.clip(span, 0), round(MARGIN_S * STT_RATE))


def _utterance(span: Span, text: str) -> Utterance:
    return Utterance(speaker="agent", text=text, start_s=round(span.start_s, 3), end_s=round(span.end_s, 3))


def _span(said: Utterance) -> Span:
    return Span(said.start_s, said.end_s)
