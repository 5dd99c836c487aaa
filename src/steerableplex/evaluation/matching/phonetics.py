"""How terms sound."""

from collections.abc import Sequence
from functools import lru_cache

from steerableplex.core.text.numerals import CODE_DIGITS, CURRENCIES
from steerableplex.core.text.values import Time
from steerableplex.evaluation.matching.terms import Term
from steerableplex.services.tts.espeak import sounds_of


def phonemes(words: Sequence[Term]) -> str:
    return "".join(map(_sounds, words))


def _sounds(term: Term) -> str:
    is_code = term.groups and (len(term.text) >= CODE_DIGITS - 1 or term.text[0] == "0")
    words = list(term.text) if is_code else term.text.replace(":00", "").replace(":", " ").split()
    if term.kind == "ordinal":
        words = [f"{term.text}th"]
    elif isinstance(term.value, str):
        words.insert(1, CURRENCIES[term.value])
    elif isinstance(term.value, Time) and term.value.pm is not None:
        words.append("P.M." if term.value.pm else "A.M.")
    return "".join(map(_of_word, words))


@lru_cache(8192)
def _of_word(word: str) -> str:
    return "".join(sounds_of(word[:100]))
