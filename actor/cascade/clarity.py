"""What a listener lost of a line."""

import re

from rapidfuzz import fuzz

from steerableplex.codes import Code, codes_in
from steerableplex.inference.pronounce import with_month_names
from steerableplex.inference.tts import sounds_of
from steerableplex.numerals import is_number
from steerableplex.words import contains, likeness, words

_NEGATIONS = {"no", "not", "never", "none", "nothing", "neither", "nor", "without"}
_SAME_WORD = 0.75
_SHORTEST_WORD_LETTERS = 3
"""An STT drops and swaps shorter ones ("a", "to") in speech that anyone would understand."""
_SYMBOL = re.compile(r"\b(dot|dash|underscore|plus)\b")


def lost(line: str, heard: str) -> list[str]:
    """Codes, numbers and negations must be heard exactly. Names and other words need only sound right."""
    typed = with_month_names(line).split()
    codes = codes_in(typed)
    # The comma keeps apart the numbers on either side of a code.
    plain = words(
        " ".join(f",{code.after}" if code else word for word, code in zip(typed, codes, strict=True))
    )
    said = words(heard)
    return [
        *(word for word, code in zip(typed, codes, strict=True) if code and not _has_code(heard, code)),
        *(word for word in plain if word not in _NEGATIONS and not _has_word(heard, word)),
        *(word for word in sorted(_NEGATIONS) if plain.count(word) != said.count(word)),
    ]


def _has_code(heard: str, code: Code) -> bool:
    wanted = _signs(" ".join(code.signs))
    # `words` turns "seven" into 7, but takes the end of "7RD" for an ordinal's.
    return wanted in _signs(heard) or wanted in _signs(" ".join(words(heard)))


def _signs(text: str) -> str:
    """An STT writes symbols and spaces as it likes, and the letter O sounds like a zero."""
    return re.sub(r"[\W_]", "", _SYMBOL.sub("", text.casefold())).replace("o", "0")


def _has_word(heard: str, word: str) -> bool:
    if contains(heard, word.replace("-", " ")):
        return True
    if not is_number(word) and (
        len(word) < _SHORTEST_WORD_LETTERS or word == "dot" or likeness(heard, word).score >= _SAME_WORD
    ):
        return True
    # A number may only be taken for its homophone: "too", but not "sixty" for "sixteen".
    least, sounds = 1 if is_number(word) else _SAME_WORD, sounds_of(word)
    return any(fuzz.ratio(sounds, sounds_of(other)) / 100 >= least for other in words(heard))
