"""Comparing what was said with what was written, however either is spelt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from jellyfish import metaphone
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.numerals import is_number, to_digits
from steerableplex.core.text.rewriting import pattern, rewrite
from steerableplex.core.text.rewriting import unaccented as unaccented

_MONEY = r"({symbol}) ?(\d+(?:\.\d+)?(?: {scale})?)"
_SPOKEN_TIME = re.compile(r"(\d\d?)-(\d\d|0-\d)")
_UNGROUPED_DIGITS = 9
_TOKEN = re.compile(r"\d+(?:[.:]\d+)*|[^\W\d_]+|[.,!?;]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def words(text: str, language: str = ENGLISH) -> list[str]:
    """The text's words in one spelling: "Twenty-five dollars" and "$25" both give `25 dollars`."""
    return list(_words(text, language))


@lru_cache(512)
def _words(text: str, language: str) -> list[str]:
    own = lexicon(language)
    text = rewrite(unaccented(text), own.spelling.plain, language).casefold()
    text = pattern(_MONEY, language).sub(
        lambda money: f" {money[2]} {own.numbers.currencies[money[1]]} ", text
    )
    return to_digits([own.words.same.get(token, token) for token in _TOKEN.findall(text)], language)


def negations(language: str) -> frozenset[str]:
    return lexicon(language).words.negations


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


def numbers(text: str, language: str = ENGLISH) -> list[str]:
    """The digits of each number in the text."""
    return [re.sub(r"\D", "", word) for word in words(text, language) if is_number(word)]


def contains(text: str, phrase: str, language: str = ENGLISH) -> bool:
    """Whether the phrase's words are in the text, whole and in a row.

    Spaces do not count, so "pick up" is "pickup". A long number may be matched in part, by whole groups.
    """
    sides = words(text, language), words(phrase, language)
    ones = lexicon(language).numbers.ones
    return _holds(*sides) or _holds(*(["1" if w in ones else _as_time(w) for w in side] for side in sides))


def _holds(text: Sequence[str], phrase: Sequence[str]) -> bool:
    (heard, edges), (wanted, _) = _run_together(text), _run_together(phrase)
    at = heard.find(wanted) if wanted else -1
    while at >= 0 and not {at, at + len(wanted)} <= edges:
        at = heard.find(wanted, at + 1)
    return at >= 0


def _as_time(word: str) -> str:
    """The other reading of "four thirty" or "four oh five"."""
    spoken = _SPOKEN_TIME.fullmatch(word)
    return f"{spoken[1]}:{spoken[2].replace('-', '')}" if spoken else word


def word_error_rate(heard: str, written: str, language: str = ENGLISH) -> float:
    wanted = words(written, language)
    return Levenshtein.distance(words(heard, language), wanted) / max(1, len(wanted))


@dataclass(frozen=True, slots=True)
class Likeness:
    score: float
    """From 0 to 1, by spelling or by sound, whichever is closer."""
    heard: str = ""


def likeness(text: str, phrase: str, language: str = ENGLISH) -> Likeness:
    """The stretch of the text that is most like the phrase."""
    wanted, heard = ([re.sub("[-:]", "", word) for word in words(side, language)] for side in (phrase, text))
    spelling, sound = "".join(wanted), "".join(_sound(word, language) for word in wanted)
    sounds = [_sound(word, language) for word in heard]
    best = Likeness(0.0)
    for start, end in _windows(wanted, heard):
        by_spelling = fuzz.ratio(spelling, "".join(heard[start:end]))
        by_sound = fuzz.ratio(sound, "".join(sounds[start:end]))
        # A sound key has no vowels, so alone it would take "cat" for "kite".
        score = max(by_spelling, (by_spelling + 2 * by_sound) / 3) / 100
        if score > best.score:
            best = Likeness(score, " ".join(heard[start:end]))
    return best


def _windows(wanted: Sequence[str], heard: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Stretches about as long as the phrase: STT may split or join a few words."""
    slack = min(6, 2 + len(wanted) // 4)
    for start in range(len(heard)):
        longest = min(len(heard) - start, len(wanted) + slack)
        for length in range(max(1, min(len(heard), len(wanted) - slack)), longest + 1):
            yield start, start + length


def _run_together(tokens: Sequence[str]) -> tuple[str, set[int]]:
    """The words as one string, and the places in it where a match may start or end."""
    text, edges = "", {0}
    for before, token in pairwise(["", *tokens]):
        text += "#" * (is_number(before) and is_number(token))  # 2, 3 is not 23.
        for group in token.split("-"):
            # STT often writes a phone number with no groups at all.
            inner = range(len(group)) if is_number(group) and len(group) >= _UNGROUPED_DIGITS else [0]
            edges |= {len(text) + index for index in (*inner, len(group))}
            text += group
    return text, edges


@lru_cache(8192)
def _sound(word: str, language: str) -> str:
    if is_number(word):
        return word
    rules = lexicon(language).words.sound_key
    return (metaphone(word) if rules is None else rewrite(word, rules, language)) or word
