"""The dates, times and numbers in a text, as values that can be compared however they were worded."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from dateutil import parser

from steerableplex.core.language import ENGLISH, months, weekdays
from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.rewriting import Match, pattern, rewrite, unaccented
from steerableplex.core.text.words import numbers


@dataclass(frozen=True, slots=True)
class Date:
    """Only the parts that were said."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    days_ahead: int | None = None


@dataclass(frozen=True, slots=True)
class Time:
    minutes: int
    """Since 12 o'clock."""
    pm: bool | None = None


@dataclass(frozen=True, slots=True)
class Number:
    digits: str


Quantity = Date | Time | Number


def values(text: str, language: str = ENGLISH) -> list[Quantity]:
    return list(_values(text, language))


@lru_cache(1024)
def _values(text: str, language: str) -> list[Quantity]:
    own, found = lexicon(language), list[Quantity]()

    def take(value: Quantity | None, match: Match) -> str:
        found.extend([value] if value else [])
        return " ; " if value else match[0]

    rest = rewrite(text, own.spelling.quantities, language)
    rest = pattern(_dates(language), language).sub(lambda match: take(_date(match, language), match), rest)
    rest = pattern(own.times.pattern, language).sub(lambda match: take(_time(match, language), match), rest)
    return [*found, *map(Number, numbers(rewrite(rest, own.spelling.other_numbers, language), language))]


def dates_in(text: str, language: str = ENGLISH) -> Iterator[tuple[int, int, Date]]:
    """Where each day of a month stands in a text whose numbers are in digits."""
    for match in pattern(_dates(language), language).finditer(text):
        if match["calendar"] and (date := _date(match, language)) and date.day:
            yield *match.span("calendar"), Date(date.year, date.month, date.day)


def times_in(text: str, language: str = ENGLISH) -> Iterator[tuple[int, int, Time]]:
    """Where each time of day stands in a text whose numbers are in digits."""
    for match in pattern(lexicon(language).times.pattern, language).finditer(text):
        if time := _time(match, language):
            is_led = match.groupdict().get("lead") and match.start("lead") == match.start()
            start = match.end("lead") + 1 if is_led else match.start()
            yield start, match.start() + len(match[0].rstrip()), time


def agree(one: Quantity, other: Quantity) -> bool | None:
    """Whether they can be the same. None if they have nothing in common, as "Friday" and "the 5th"."""
    match one, other:
        case Date(), Date():
            parts = [(getattr(one, part.name), getattr(other, part.name)) for part in fields(Date)]
            shared = [ours == theirs for ours, theirs in parts if None not in (ours, theirs)]
            return all(shared) if shared else None
        case Time(), Time():
            return one.minutes == other.minutes and (one.pm == other.pm or None in (one.pm, other.pm))
        case Number(), Number():
            return one.digits == other.digits
        case (Time() as time, Number() as number) | (Number() as number, Time() as time):
            hour, minute = divmod(time.minutes, 60)
            bare = number.digits.lstrip("0") == f"{hour or 12}{f'{minute:02}' if minute else ''}"
            return True if bare else None
    return None


def _dates(language: str) -> str:
    dates = lexicon(language).dates
    return rf"(?<![\w/.-])(?:{dates.named})?(?P<calendar>{dates.calendar})?"


@cache
def _parser(language: str) -> parser.parser:
    short = lexicon(language).dates.short_months
    names: list[Any] = [
        (unaccented(name), *(form for form in short if short[form] == number))
        for number, name in enumerate(months(language), 1)
    ]

    class Names(parser.parserinfo):
        MONTHS, WEEKDAYS = names, []

    return parser.parser(Names())


def _date(match: Match, language: str) -> Date | None:
    dates = lexicon(language).dates
    name, parts = (match.groupdict().get("name") or "").lower(), {}
    if written := match["calendar"] and rewrite(match["calendar"], dates.for_parsing, language):
        day_first = dates.day_first and not written[:4].isdecimal()
        with contextlib.suppress(ValueError, OverflowError):
            # A part that the text leaves out follows the default.
            one, other = (
                _parser(language).parse(written, datetime(*day), dayfirst=day_first)
                for day in ((2000, 1, 1), (2004, 3, 3))
            )
            parts = {
                p: getattr(one, p) for p in ("year", "month", "day") if getattr(one, p) == getattr(other, p)
            }
    if not name and not parts:
        return None
    weekday = next((n for n, day in enumerate(weekdays(language)) if unaccented(day).lower() == name), None)
    return Date(**parts, weekday=weekday, days_ahead=dates.days_ahead.get(name))


def _time(match: Match, language: str) -> Time | None:
    times = lexicon(language).times
    said = defaultdict(str, {name: part.lower() for name, part in match.groupdict("").items()})
    if said["noon"]:
        return Time(0, pm=not pattern(times.midnight, language).search(said["noon"]))
    marked = said["half"] or said["sharp"] or said["offset"] or said["mark"] == ":"
    # After a bare "at", 115 and "12 Main Street" are houses.
    is_house = (said["minute"] and not said["mark"]) or re.match("[A-Z][a-z]", match.string[match.end() :])
    if not marked and (not said["lead"] or is_house):
        return None
    hour, minutes = int(said["hour"]), int(re.sub(r"\D", "", said["minute"]) or 0)
    if offset := said["offset"]:
        minutes += (times.offsets.get(offset) or int(offset)) * (-1 if said["way"] in times.before else 1)
    pm = None
    if half := said["half"] or said["lead"] * (said["lead"] not in times.bare_leads):
        pm = not pattern(times.morning, language).search(half)
    elif times.morning_from and (not hour or hour >= times.morning_from):
        pm = hour * 60 + minutes >= 720 or hour * 60 + minutes < 0
    return Time((hour * 60 + minutes) % 720, True if hour > 12 else pm)
