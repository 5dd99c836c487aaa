"""Words that a person gives sign by sign: codes, spellings, and the start of an e-mail address."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.lexicon import lexicon

_PUNCTUATED = re.compile(r"(\W*)(\w(?:.*\w)?)(\W*)")
_EMAIL = re.compile(r"(\w[\w.+-]*)@([\w-]+(?:\.[\w-]+)+)")
_SPELLING = re.compile(r"[^\W_](?:-[^\W_])+")
_RANGE = re.compile(r"\d-\d")
_MIXED = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d]+(?:[-/_][A-Za-z\d]+)*")
_LABEL = re.compile(r"[A-Z][1-9]\d?|[1-9]\d?[A-Z]")
"""A seat, a gate or a flat: people say "twelve B"."""
_WORD = r"[A-Za-z][a-z]+|[A-Z]{5,}"


@dataclass(frozen=True, slots=True)
class Code:
    before: str
    signs: Sequence[str]
    """Capital letters, digits, and the names of symbols."""
    after: str
    """Punctuation, and the rest of an e-mail address in words."""

    def __str__(self) -> str:
        return f"{self.before}{' '.join(self.signs)}{self.after}"


def codes_in(words: Sequence[str], language: str = ENGLISH) -> list[Code | None]:
    """For each word of a line, its code, or None if it is said as it stands."""
    return [_code(word, following, language) for word, following in pairwise([*words, ""])]


def spell_out(line: str, language: str = ENGLISH) -> str:
    """ "It's 7RADOP." gives "It's 7 R A D O P.", and a line with no code stays as it is."""
    words = line.split()
    codes = codes_in(words, language)
    if not any(codes):
        return line
    return " ".join(str(code or word) for word, code in zip(words, codes, strict=True))


def signs(text: str, by_sound: bool = False, language: str = ENGLISH) -> str:
    """The letters and digits alone. `by_sound` writes alike those that a listener easily confuses."""
    bare = "".join(filter(str.isalnum, text.upper()))
    groups = lexicon(language).codes.sound_alike if by_sound else ()
    return bare.translate({ord(sign): alike[0] for alike in groups for sign in alike})


@cache
def _ordinary(language: str) -> re.Pattern[str]:
    """Quantities and compounds: "5th", "9am-5pm", "12-inch", "omega-3"."""
    codes = lexicon(language).codes
    unit = f"(?i:{'|'.join(codes.units)})"
    return re.compile(rf"{codes.ordinary}|(?:\d+{unit}?|{_WORD})(?:[-/](?:\d\d?|\d*{unit}|{_WORD}))*")


def _code(word: str, following: str, language: str) -> Code | None:
    if not (parts := _PUNCTUATED.fullmatch(word)):
        return None
    before, bare, after = parts.groups()
    if email := _EMAIL.fullmatch(bare):
        symbols = lexicon(language).codes.symbols
        spelt = [symbols.get(sign, sign) for sign in email[1].upper()]
        domain = email[2].replace(".", f" {symbols.get('.', '.')} ")
        return Code(before, spelt, f" {symbols.get('@', '@')} {domain}{after}")
    if _RANGE.fullmatch(bare) and following and not after:  # "2-3 days"
        return None
    is_code = _MIXED.fullmatch(bare) and not (_LABEL.fullmatch(bare) or _ordinary(language).fullmatch(bare))
    if is_code or _SPELLING.fullmatch(bare):
        return Code(before, [sign for sign in bare.upper() if sign.isalnum()], after)
    return None
