"""Runs a language's rules of spelling, with a way back to the words as they were written."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import regex
from num2words import num2words
from text_to_num import Token, alpha2digit, find_numbers

from steerableplex.core.language import months, weekdays
from steerableplex.core.text.lexicon import NOTHING, Rule, Spelling, lexicon

Match = regex.Match[str]
Edit = tuple[int, int, str]
"""A part of a text, and what takes its place."""

_ORDINAL_MARKS = "ºª"
_PART = regex.compile(r"\{([a-z_]{2,})\}")
_TOKEN = regex.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|\d+|\S")


@dataclass(frozen=True, slots=True)
class Rewritten:
    text: str
    origins: list[tuple[int, int]]
    """For each character, the part of the written text that it came from."""

    def origin(self, start: int, end: int) -> tuple[int, int]:
        return self.origins[start][0], self.origins[end - 1][1]

    def by(self, rules: Sequence[Rule], language: str) -> "Rewritten":
        done = self
        for rule in rules:
            if rule == "number words":
                done = done._edited(_number_words(done.text, language))
            elif isinstance(rule, str):
                assert rule in Spelling.model_fields
                done = done.by(getattr(lexicon(language).spelling, rule), language)
            else:
                done = done._edited(_edits(done.text, *rule, language))
        return done

    def _edited(self, edits: Iterable[Edit]) -> "Rewritten":
        text, origins, at = [], [], 0
        for start, end, new in edits:
            text += [self.text[at:start], new]
            origins += self.origins[at:start] + [self.origin(start, end)] * len(new)
            at = end
        return Rewritten("".join(text) + self.text[at:], origins + self.origins[at:]) if text else self


def as_written(written: str) -> Rewritten:
    return Rewritten(written, [(at, at + 1) for at in range(len(written))])


def rewrite(text: str, rules: Sequence[Rule], language: str) -> str:
    return as_written(text).by(rules, language).text


def unaccented(text: str) -> str:
    """With a plain apostrophe too."""
    if text.isascii():
        return text
    signs = text.replace("\u2019", "'")
    parts = "".join(sign if sign in _ORDINAL_MARKS else unicodedata.normalize("NFKD", sign) for sign in signs)
    return "".join(part for part in parts if not unicodedata.combining(part))


@cache
def pattern(written: str, language: str) -> regex.Pattern[str]:
    """One of the language's, with its parts filled in."""
    return regex.compile(_filled(written, language), regex.IGNORECASE)


def _filled(written: str, language: str) -> str:
    def part(name: Match) -> str:
        own = lexicon(language).patterns.root.get(name[1])
        return f"(?-x:{_filled(own, language) if own else _any_of(_listed(name[1], language))})"

    return _PART.sub(part, written)


def _listed(name: str, language: str) -> Iterable[str]:
    own = lexicon(language)
    lists: dict[str, Callable[[], Iterable[str]]] = {
        "month": lambda: (*months(language), *own.dates.short_months),
        "weekday": lambda: weekdays(language),
        "days_ahead": lambda: own.dates.days_ahead,
        "cardinal": lambda: (num2words(n, lang=language) for n in (*range(1, 20), *range(20, 100, 10))),
        "ordinal": lambda: (num2words(n, True, language) for n in (*range(1, 20), *range(20, 100, 10))),
        "scale": lambda: own.numbers.scales,
        "currency": lambda: own.numbers.symbols,
        "symbol": lambda: own.numbers.currencies,
        "clitic": lambda: own.words.clitics,
    }
    return lists[name]()


def _any_of(words: Iterable[str]) -> str:
    longest_first = sorted(map(unaccented, words), key=len, reverse=True)
    return "|".join(map(regex.escape, longest_first)) or NOTHING


def _edits(text: str, wanted: str, new: str, language: str) -> Iterator[Edit]:
    for match in pattern(wanted, language).finditer(text):
        yield *match.span(), _FUNCTIONS[new[1:]](match, language) if new[:1] == "=" else match.expand(new)


class _Word(Token):  # type: ignore[misc]
    def __init__(self, word: str) -> None:
        self._word = word

    def text(self) -> str:
        return self._word


def _number_words(text: str, language: str) -> Iterator[Edit]:
    """In digits. An ordinal ends in "º", and a fraction follows a full stop."""
    tokens, accented = list(_TOKEN.finditer(text)), _accented(language)
    spelt = ["-".join(accented.get(part, part) for part in token[0].lower().split("-")) for token in tokens]
    try:
        numbers = find_numbers([*map(_Word, spelt)], language, threshold=0)
    except ValueError:  # It does not know the language.
        return
    no_number = pattern(lexicon(language).numbers.no_number, language)
    for number in numbers:
        start, end = tokens[number.start].start(), tokens[number.end - 1].end()
        if not (other := no_number.match(text, start)) or other.end() != end:
            yield start, end, f"{number.value:.0f}º" if number.is_ordinal else number.text.replace(",", ".")


@cache
def _accented(language: str) -> dict[str, str]:
    """text2num knows a word only with its accents, which people and rules leave out."""
    if not (known := [*lexicon(language).numbers.accented]):
        return {}
    known += [num2words(n, is_ordinal, language) for n in range(1, 101) for is_ordinal in (False, True)]
    return {unaccented(word): word for word in regex.findall(r"\w+", " ".join(known))}


def _digits(match: Match, language: str) -> str:
    return str(alpha2digit(match[0], language, threshold=0))


def _whole_number(match: Match, language: str) -> str:
    """The group `one` is an article that counts as that number."""
    spoken = match[0].lower()
    if article := match.groupdict().get("one"):
        spoken = num2words(1, lang=language) + spoken[len(article) :]
    digits: str = alpha2digit(spoken, language, threshold=0)
    # "Two sixteen" may be one number, which "two 16-ounce" is not.
    return digits + "," * bool(regex.match(r" [1-9]\d?[ -][a-z]", match.string[match.end() :]))


def _scaled(match: Match, language: str) -> str:
    return f"{(Decimal(match[1]) * lexicon(language).numbers.scales[match[2].lower()]).normalize():f}"


def _symbol(word: str, language: str) -> str:
    return lexicon(language).numbers.symbols.get(word.lower(), word)


def _price(match: Match, language: str) -> str:
    parts = match.groupdict("")
    cents = f".{int(parts['cents']):02}" if parts.get("cents") else ""
    return f"{_symbol(parts.get('unit', ''), language)}{parts.get('amount', '0')}{cents}"


def _range(match: Match, language: str) -> str:
    is_range = int(match[1]) < int(match[2]) <= 4 * int(match[1])
    return f"{match[1]} {lexicon(language).patterns.root['up_to']} {match[2]}" if is_range else match[0]


_FUNCTIONS: dict[str, Callable[[Match, str], str]] = {
    "unaccented": lambda match, _: unaccented(match[0].replace("\u2013", "-")),
    "joined": lambda match, _: regex.sub(r"\W", "", match[0]),
    "digits": _digits,
    "whole number": _whole_number,
    "scaled": _scaled,
    "padded": lambda match, _: f"{match[1]}{match[2]:0>2}",
    "fraction": lambda match, _: f"{match[1]}.{match[2].replace(' ', '')}",
    "repeated": lambda match, language: " ".join(
        match[2] * lexicon(language).numbers.repeats[match[1].lower()]
    ),
    "clock": lambda match, _: f"{int(match[1])}:{int(match[2]):02}",
    "price": _price,
    "range": _range,
}
