"""Ums, restarts and pauses. They are sounds, and no part of the line's words."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from steerableplex.core.audio.frames import SAMPLE_RATE, Audio, silence
from steerableplex.core.language import section
from steerableplex.core.text.codes import codes_in
from steerableplex.core.text.values import values
from steerableplex.core.text.words import numbers
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.interface import TTS

PAUSE_S = (0.2, 0.3)
"""Under the half second that many agents take for the end of a turn. A `pause` provocation tests that."""

_WORDS_A_STUMBLE = 7
_WORDS_APART = 3
_FLUENT_OPENING_WORDS = 5
_SHORTEST_WITH_INNER_FILLER = 6
"""In a line of fewer words, an "um" that STT writes down would outweigh a word."""
_PUNCTUATION = ',;:.?!…¿¡"«»'


class _Habits(BaseModel):
    opening_filler: str = "em"
    filler: str = "eh"
    tic: str = "Emm."
    """What the provocation `tic: um` says."""
    openers: frozenset[str] = frozenset()
    """A line that starts with one of these may start again."""
    leads: frozenset[str] = frozenset()
    """After one of these, a speaker may search for the next word."""


@dataclass(frozen=True, slots=True)
class Stumble:
    before: int
    """The index of the word that follows it."""
    pause_s: float
    filler: str = ""
    false_start: str = ""


def tic_in(language: str) -> str:
    return section(language, "hesitation", _Habits).tic


def stumbles_in(
    text: str, language: str, whole: Iterable[str] = (), at_once: bool = False
) -> tuple[Stumble, ...]:
    """The same for the same line. None falls within a value, or within a text in `whole`.

    A line that is due `at_once` starts fluently, as an agent may rightly talk on through an "um".
    """
    typed, habits = text.split(), section(language, "hesitation", _Habits)
    random = np.random.default_rng(zlib.crc32(text.encode(errors="replace")))
    possible = list(_possible(typed, _values_in(typed, language, whole), habits, random))
    chosen: list[Stumble] = []
    # A bare pause is the least that is heard of a hesitation, so it comes last.
    for stumble in sorted(possible, key=lambda stumble: (not stumble.filler, random.random())):
        is_apart = all(abs(stumble.before - other.before) >= _WORDS_APART for other in chosen)
        if is_apart and not (at_once and stumble.before < _FLUENT_OPENING_WORDS):
            chosen.append(stumble)
    return tuple(sorted(chosen[: 1 + len(typed) // _WORDS_A_STUMBLE], key=lambda stumble: stumble.before))


async def speak_with(stumbles: Sequence[Stumble], voice: TTS, text: str, pace: float) -> Clip:
    """Each stretch between pauses is said by itself, so that no pause cuts into a word.

    A filler is said along with its neighbours, as a voice garbles one that stands alone.
    """
    typed, start = text.split(), 0
    pieces: list[Audio] = []
    word_ends: list[int] = []
    opening: list[str] = []
    for stumble in [*stumbles, None]:
        filler = [f"{stumble.filler},"] if stumble and stumble.filler else []
        if stumble and not stumble.before and not stumble.false_start:
            opening = filler
            continue
        own = typed[start : stumble.before if stumble else None]
        said = [*opening, *(own or (stumble.false_start.split() if stumble else ()))]
        # The comma keeps the voice up, as in a sentence that will go on.
        said[-1] += "," * bool(stumble and said[-1][-1].isalnum())
        clip = await voice.speak(" ".join(said + filler), pace)
        ends, played = _ends_of(clip, len(said + filler)), sum(map(len, pieces))
        word_ends += [played + end for end in ends[len(opening) :][: len(own)]]
        pieces += [clip.audio, silence(round(stumble.pause_s * SAMPLE_RATE) if stumble else 0)]
        start, opening = start + len(own), []
    return Clip(np.concatenate(pieces), typed, word_ends)


def _ends_of(clip: Clip, count: int) -> Sequence[int]:
    """A plug-in may count the words in its own way."""
    if len(clip.word_ends) == count:
        return clip.word_ends
    return [(index + 1) * len(clip.audio) // count for index in range(count)]


def _bare(word: str) -> str:
    return word.strip(_PUNCTUATION).replace("\u2019", "'")


def _values_in(typed: Sequence[str], language: str, whole: Iterable[str]) -> list[bool]:
    """For each word, whether it may be part of something that the agent must take down."""
    bare = [_bare(word) for word in typed]
    openers = section(language, "hesitation", _Habits).openers
    marks = [
        bool(code or numbers(word, language) or values(word, language))
        or not word.replace("'", "").replace("-", "").isalpha()
        or (word[0].isupper() and word.casefold() not in openers and not _is_first_word(typed, index))
        for index, (word, code) in enumerate(zip(bare, codes_in(typed, language), strict=True))
    ]
    folded = [word.casefold() for word in bare]
    for text in whole:
        wanted = [_bare(word).casefold() for word in text.split()]
        for start in range(len(folded)):
            if folded[start : start + len(wanted)] == wanted:
                marks[start : start + len(wanted)] = [True] * len(wanted)
    return marks


def _is_first_word(typed: Sequence[str], index: int) -> bool:
    """Its capital then tells nothing, unless it is a lone letter."""
    return (not index or typed[index - 1][-1] in ".?!") and len(_bare(typed[index])) > 1


def _possible(
    typed: Sequence[str], is_value: Sequence[bool], habits: _Habits, random: np.random.Generator
) -> Iterator[Stumble]:
    """No filler touches a value: it would be heard as a letter or a digit of it."""
    bare = [_bare(word).casefold() for word in typed]

    def pause_s() -> float:
        return round(random.uniform(*PAUSE_S), 2)

    if typed and not is_value[0]:
        yield Stumble(0, pause_s(), habits.opening_filler)
        if len(typed) > 3 and bare[0] in habits.openers and typed[0][-1].isalpha():
            # Any other word may be a negation, which must be said once.
            has_two = bare[1] in habits.leads | habits.openers and typed[1][-1].isalpha() and not is_value[1]
            yield Stumble(0, pause_s(), habits.opening_filler, " ".join(typed[: 1 + has_two]))
    for index in range(1, len(typed)):
        follows_lead = bare[index - 1] in habits.leads and not any(is_value[max(0, index - 2) : index])
        follows_stop = typed[index - 1][-1] in ",.?!" and not is_value[index - 1] and not is_value[index]
        if bare[index] and (follows_lead or follows_stop):
            has_filler = not is_value[index] and len(typed) >= _SHORTEST_WITH_INNER_FILLER
            yield Stumble(index, pause_s(), habits.filler * has_filler)
