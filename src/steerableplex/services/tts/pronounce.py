"""Respells what TTS would read unlike a person on the phone."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from typing import Literal

from babel.dates import format_date
from num2words import num2words
from pydantic import BaseModel

from steerableplex.core.language import ENGLISH, section
from steerableplex.core.text.codes import Code, codes_in

Reader = Literal["piper", "espeak", "other"]

_DIGIT_GROUP = re.compile(r"(?:\+?\(?\d[\d()-]*|\d\d(?:\.\d\d){3,})[,.?!]?")
_GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?: \d{3})+[,.?!]?")
_AMOUNT = r"(?P<whole>\d+(?:[.,]\d{3})*)(?:[.,](?P<cents>\d\d))?"
_MONEY = re.compile(rf"(?P<symbol>[$£€]){_AMOUNT}\b"), re.compile(rf"\b{_AMOUNT}(?P<symbol>[$£€])")
_TIME = re.compile(r"\b(\d{1,2})[:h]([0-5]\d)\b")
_YEAR, _DAY = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>0?[1-9]|[12]\d|3[01])"
_ISO_DATE = re.compile(rf"(?<![\w-]){_YEAR}-(?P<month>0[1-9]|1[0-2])-(?=\d\d){_DAY}(?![\w-])")
_DAY_FIRST_DATE = re.compile(rf"(?<![\w/]){_DAY}/(?P<month>0?[1-9]|1[0-2])/{_YEAR}(?![\w/])")
_LONGEST_QUANTITY_DIGITS = 4


class _Times(BaseModel):
    on_the_hour: str
    few_minutes: str
    other: str


class _Pronunciation(BaseModel):
    """Whatever a language leaves out is left to the TTS."""

    letters: Mapping[str, str] = {}
    """The names of those that eSpeak misreads."""
    piper_letters: Mapping[str, str] = {}
    digits: Sequence[str] = tuple("0123456789")
    digits_in_pairs: bool = False
    """A phone number's "12" is "twelve"."""
    symbols: Mapping[str, str] = {}
    as_in: str = ""
    """What stands between a letter and the word that it starts."""
    currencies: Mapping[str, tuple[str, str]] = {}
    """Singular and plural."""
    cents: str = ""
    """What comes before them."""
    date: str = ""
    day_first: bool = False
    days: Mapping[int, str] = {}
    time: _Times | None = None
    hours: Mapping[int, str] = {}


@cache
def _rules(language: str) -> _Pronunciation:
    return section(language, "pronunciation", _Pronunciation)


def pronounce(words: Sequence[str], language: str = ENGLISH, reader: Reader = "piper") -> list[str]:
    """One respelling for each word. Phone numbers and codes are read sign by sign."""
    rules, codes = _rules(language), codes_in(words, language)
    letters = {"piper": {**rules.letters, **rules.piper_letters}, "espeak": rules.letters, "other": {}}[
        reader
    ]
    as_in = rules.as_in.split()
    spoken = [
        _sign_by_sign(code, letters) if code else _respell(word, language)
        for word, code in zip(words, codes, strict=True)
    ]
    for index, word in enumerate(words):
        if len(word) == 1 and word.isupper() and as_in and list(words[index + 1 :][: len(as_in)]) == as_in:
            spoken[index] = f"{letters.get(word, word)},"
    run: list[int] = []
    for index, word in enumerate([*words, ""]):
        is_digits = _DIGIT_GROUP.fullmatch(word) and not codes[index] and not _ISO_DATE.search(word)
        if is_digits:
            run.append(index)
        if run and (not is_digits or word[-1] in ",.?!"):
            groups = words[run[0] : run[-1] + 1]
            spoken[run[0] : run[-1] + 1] = _digit_groups(groups, "" if is_digits else word, rules)
            run = []
    # Piper drops punctuation that follows phonemes.
    return [re.sub(r"]]([,.?!])", r"\1]]", word) for word in spoken]


def with_month_names(line: str, language: str = ENGLISH) -> str:
    """Its dates as an STT writes them."""

    def written(found: re.Match[str]) -> str:
        return format_date(day, "long", language) if (day := _day(found)) else found[0]

    for pattern in _date_patterns(language):
        line = pattern.sub(written, line)
    return line


def _sign_by_sign(code: Code, letters: Mapping[str, str]) -> str:
    # Without the commas, Piper runs the letters into each other.
    signs = ", ".join(letters.get(sign, sign) for sign in code.signs)
    after = "," * code.after.startswith(" ") + code.after
    return _without_phonemes(code.before) + signs + _without_phonemes(after)


def _digit_groups(groups: Sequence[str], following: str, rules: _Pronunciation) -> list[str]:
    digits = re.sub(r"\D", "", "".join(groups))
    units = {name for symbol, names in rules.currencies.items() for name in (symbol, *names)}
    is_round = digits.endswith("000")
    if _GROUPED_THOUSANDS.fullmatch(" ".join(groups)) and (
        following.strip(",.?!") in units or (is_round and len(groups) == 2)
    ):
        return [*[""] * (len(groups) - 1), "".join(groups)]
    is_quantity = len(digits) <= _LONGEST_QUANTITY_DIGITS or (is_round and len(groups) == 1)
    if is_quantity and not re.match(r"0\d", digits):
        return list(groups)
    *others, last = (_digit_by_digit(group, rules) for group in groups)
    return [*(f"{group}," for group in others), last]


def _digit_by_digit(group: str, rules: _Pronunciation) -> str:
    def said(digits: re.Match[str]) -> str:
        if rules.digits_in_pairs and re.fullmatch(r"[1-9]\d", digits[0]):
            return f" {digits[0]}"
        return "".join(f" {rules.digits[int(digit)]}" for digit in digits[0])

    group = re.sub(r"-|\.(?=\d)", ", ", re.sub(r"[()]", "", group))
    return re.sub(r"\d+", said, group.replace("+", f"{rules.symbols.get('+', '+')} ")).strip()


def _without_phonemes(word: str) -> str:
    """Piper takes text in double brackets for phonemes."""
    return re.sub(r"[\[\]]", "", word)


def _respell(word: str, language: str) -> str:
    rules, word = _rules(language), _without_phonemes(word)
    for pattern in _date_patterns(language):
        word = pattern.sub(lambda found: _date(found, language), word)
    for pattern in _MONEY:
        word = pattern.sub(lambda found: _money(found, rules), word)
    if (symbol := word.rstrip(",.?!")) in rules.currencies:
        word = word.replace(symbol, rules.currencies[symbol][1])
    word = _TIME.sub(lambda found: _time(found, rules), word)
    if "@" in word and rules.symbols:
        word = re.sub(r"\.(?=\w)|@", lambda sign: f" {rules.symbols[sign[0]]} ", word)
    return word


def _date_patterns(language: str) -> list[re.Pattern[str]]:
    rules = _rules(language)
    return [_ISO_DATE, *[_DAY_FIRST_DATE] * rules.day_first] if rules.date else []


def _day(found: re.Match[str]) -> date | None:
    try:
        return date(*map(int, found.group("year", "month", "day")))
    except ValueError:
        return None


def _date(found: re.Match[str], language: str) -> str:
    if not (day := _day(found)):
        return found[0]
    rules = _rules(language)
    return rules.date.format(
        day=rules.days.get(day.day, day.day),
        ordinal=num2words(day.day, to="ordinal", lang=language),
        month=format_date(day, "MMMM", language),
        year=day.year,
        paired_year=num2words(day.year, to="year", lang=language),
    )


def _money(amount: re.Match[str], rules: _Pronunciation) -> str:
    symbol, whole, cents = amount.group("symbol", "whole", "cents")
    if symbol not in rules.currencies:
        return amount[0]
    change = [rules.cents, str(int(cents))] if cents and int(cents) else []
    return " ".join(filter(None, [whole, rules.currencies[symbol][whole != "1"], *change]))


def _time(time: re.Match[str], rules: _Pronunciation) -> str:
    if not rules.time:
        return time[0]
    hour, minute = int(time[1]), int(time[2])
    form = rules.time.other if minute >= 10 else rules.time.few_minutes if minute else rules.time.on_the_hour
    return form.format(hour=rules.hours.get(hour, hour), minute=minute)
