"""Words that a person gives sign by sign: codes, spellings, and the start of an e-mail address."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from steerableplex.core.language import ENGLISH

_SYMBOLS = {".": "dot", "_": "underscore", "-": "dash", "+": "plus"}
_UNITS = (
    "st nd rd th s am pm h hr hrs min mins sec secs yr yrs g kg mg mcg lb lbs oz l ml cl cc mm cm m km ft in "
    "mi mph kph k kb mb gb tb mbps hz khz mhz ghz kw kwh mah"
)
_SOUND_ALIKE = {
    ord(sign): alike[0] for alike in ("BCDEGPTVZ", "MN", "FSX", "AHJK8", "O0", "IY", "QU") for sign in alike
}
_PUNCTUATED = re.compile(r"(\W*)(\w(?:.*\w)?)(\W*)")
_EMAIL = re.compile(r"(\w[\w.+-]*)@([\w-]+(?:\.[\w-]+)+)")
_SPELLING = re.compile(r"[^\W_](?:-[^\W_])+")
_RANGE = re.compile(r"\d-\d")
_MIXED = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d]+(?:[-/_][A-Za-z\d]+)*")
_LABEL = re.compile(r"[A-Z][1-9]\d?|[1-9]\d?[A-Z]")
"""A seat, a gate or a flat: people say "twelve B"."""
_UNIT = f"(?i:{'|'.join(_UNITS.split())})"
_WORD = r"[A-Za-z][a-z]+|[A-Z]{5,}"
_ORDINARY = re.compile(rf"(?:\d+{_UNIT}?|{_WORD})(?:[-/](?:\d\d?|\d*{_UNIT}|{_WORD}))*")
"""Quantities and compounds: "5th", "9am-5pm", "12-inch", "omega-3"."""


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
    return [_code(word, following) for word, following in pairwise([*words, ""])]


def spell_out(line: str, language: str = ENGLISH) -> str:
    """ "It's 7RADOP." gives "It's 7 R A D O P.", and a line with no code stays as it is."""
    words = line.split()
    codes = codes_in(words, language)
    if not any(codes):
        return line
    return " ".join(str(code or word) for word, code in zip(words, codes, strict=True))


def signs(text: str, by_sound: bool = False) -> str:
    """The letters and digits alone. `by_sound` writes alike those that a listener easily confuses."""
    bare = "".join(filter(str.isalnum, text.upper()))
    return bare.translate(_SOUND_ALIKE) if by_sound else bare


def _code(word: str, following: str) -> Code | None:
    if not (parts := _PUNCTUATED.fullmatch(word)):
        return None
    before, bare, after = parts.groups()
    if email := _EMAIL.fullmatch(bare):
        spelt = [_SYMBOLS.get(sign, sign) for sign in email[1].upper()]
        return Code(before, spelt, f" at {email[2].replace('.', ' dot ')}{after}")
    if _RANGE.fullmatch(bare) and following and not after:  # "2-3 days"
        return None
    is_code = _MIXED.fullmatch(bare) and not (_LABEL.fullmatch(bare) or _ORDINARY.fullmatch(bare))
    if is_code or _SPELLING.fullmatch(bare):
        return Code(before, [sign for sign in bare.upper() if sign.isalnum()], after)
    return None
