"""The dates, times and numbers in a text, as values that can be compared however they were worded."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from functools import lru_cache

from dateutil import parser
from text_to_num import alpha2digit

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.words import numbers

_NAMES = parser.parserinfo()
_MONTH = rf"(?:{'|'.join(name for names in _NAMES.MONTHS for name in names[::-1])})\b\.?"
_WEEKDAY = "|".join(names[-1] for names in _NAMES.WEEKDAYS)
_DAYS_AHEAD = {"day after tomorrow": 2, "tomorrow": 1, "today": 0, "tonight": 0}
_DAY = r"\d\d?(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b)"
_YEAR = r"(?:,? (?:of )?(?:19|20) ?(?:\d\d|oh \d)\b)?"
_CALENDAR = (
    r"\d{4}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-](?:\d\d){1,2}\b(?![.-]\d)|\d\d?/\d\d?\b"
    rf"|{_MONTH} (?:the )?{_DAY}{_YEAR}|{_DAY} (?:of )?{_MONTH}(?! {_DAY}){_YEAR}"
    r"|(?<=the )\d\d?(?:st|nd|rd|th)\b(?! (?!at|of|and|or|to|in|for)\w)|\d\d?(?:st|nd|rd|th)(?= of)"
)
_DATE = re.compile(
    rf"(?<![\w/.-])(?:(?P<name>{_WEEKDAY}|{'|'.join(_DAYS_AHEAD)})s?\b(?:,? (?:the )?)?)?"
    rf"(?P<calendar>{_CALENDAR})?",
    re.IGNORECASE,
)
_HALF_DAY = r"[ap]\.? ?m\b\.?|(?:in the|at|this) (?:morning|afternoon|evening|night)\b"
_TIME = re.compile(
    r"(?P<noon>\b(?:12 )?(?:noon|midday|midnight)\b)|"
    r"(?:(?P<lead>\b(?:at|morning|afternoon|evening)) )?"
    r"(?:\b(?P<offset>half|quarter|[12]?[05]) (?P<way>past|after|(?<=quarter )to) )?"
    r"(?<![\w$£€.,:-])(?P<hour>2[0-3]|[01]?\d)(?:(?P<mark>[:. -]?)(?P<minute>[0-5]\d|oh \d))?"
    r"(?!\d|[.,-]\d|(?:,? \d+){2}|st|nd|rd|th)"
    rf"(?P<sharp> ?o.?clock)? ?(?P<half>{_HALF_DAY})?",
    re.IGNORECASE,
)
_OFFSET_MINUTES = {"half": 30, "quarter": 15}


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
    return list(_values(text))


@lru_cache(1024)
def _values(text: str) -> list[Quantity]:
    found: list[Quantity] = []

    def take(value: Quantity | None, match: re.Match[str]) -> str:
        found.extend([value] if value else [])
        return " ; " if value else match[0]

    rest = _DATE.sub(lambda match: take(_date(match), match), alpha2digit(text, "en", threshold=0))
    rest = _TIME.sub(lambda match: take(_time(match), match), rest)
    # A full stop between digits is only a pause in a long number, and a second is no number.
    rest = re.sub(r"(?<=\d)[.?]+ (?=\d|[Oo]h? \d)", ", ", re.sub(r"\b(\d+ )?2nd\b|(?<=\d)\.00\b", "", rest))
    return [*found, *map(Number, numbers(rest))]


def dates_in(text: str, language: str = ENGLISH) -> Iterator[tuple[int, int, Date]]:
    """Where each day of a month stands in a text whose numbers are in digits."""
    for match in _DATE.finditer(text):
        if match["calendar"] and (date := _date(match)) and date.day:
            yield *match.span("calendar"), Date(date.year, date.month, date.day)


def times_in(text: str, language: str = ENGLISH) -> Iterator[tuple[int, int, Time]]:
    """Where each time of day stands in a text whose numbers are in digits."""
    for match in _TIME.finditer(text):
        if time := _time(match):
            start = match.end("lead") + 1 if match["lead"] else match.start()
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


def _date(match: re.Match[str]) -> Date | None:
    name, parts = (match["name"] or "").lower(), {}
    if written := re.sub(
        r"\b(19|20) (?:oh (?=\d))?(\d\d?)$", lambda m: f"{m[1]}{m[2]:0>2}", match["calendar"] or ""
    ):
        with contextlib.suppress(ValueError, OverflowError):
            # A part that the text leaves out follows the default.
            one, other = (
                parser.parse(written.replace(" the ", " "), default=datetime(*day))
                for day in ((2000, 1, 1), (2004, 3, 3))
            )
            parts = {
                p: getattr(one, p) for p in ("year", "month", "day") if getattr(one, p) == getattr(other, p)
            }
    if not name and not parts:
        return None
    return Date(**parts, weekday=_NAMES.weekday(name), days_ahead=_DAYS_AHEAD.get(name))


def _time(match: re.Match[str]) -> Time | None:
    if match["noon"]:
        return Time(0, pm="night" not in match["noon"].lower())
    marked = match["half"] or match["sharp"] or match["offset"] or match["mark"] == ":"
    # After a bare "at", 115 and "12 Main Street" are houses.
    is_house = (match["minute"] and not match["mark"]) or re.match("[A-Z][a-z]", match.string[match.end() :])
    if not marked and (not match["lead"] or is_house):
        return None
    hour, minutes = int(match["hour"]), int((match["minute"] or "0").lower().removeprefix("oh "))
    if offset := (match["offset"] or "").lower():
        minutes += (_OFFSET_MINUTES.get(offset) or int(offset)) * (-1 if match["way"].lower() == "to" else 1)
    half = (match["half"] or match["lead"] or "at").lower()
    pm = None if half == "at" else not re.match(r"a\.? ?m|.*morning", half)
    return Time((hour * 60 + minutes) % 720, True if hour > 12 else pm)
