"""What a language's file says about its words. Without a file, case and accents are all that is folded.

Patterns are regular expressions that ignore case. `{name}` in one stands for that entry of `patterns`, or
for a list that is drawn up in `rewriting.py`. Words are in lower case and have no accents, unless they are
spoken or shown.
"""

from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, RootModel

from steerableplex.core.language import section

NOTHING = "(?!)"
"""A pattern that never matches."""


def _listed(given: Any) -> Any:
    """A list is one string with commas, since YAML would read "no" and "on" as booleans."""
    return [item.strip() for item in given.split(",")] if isinstance(given, str) else given


WordSet = Annotated[frozenset[str], BeforeValidator(_listed)]
WordList = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Rule = tuple[str, str] | str
"""A pattern and its replacement, where "=name" is a function in `rewriting.py`. Or one of `spelling`'s keys,
for all its rules, or "number words"."""


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Spelling(_Part):
    """Rules that give the same speech the same spelling."""

    words: tuple[Rule, ...] = ()
    numbers: tuple[Rule, ...] = ("number words",)
    values: tuple[Rule, ...] = ()
    """The three above run in turn for the phrases of checks."""
    plain: tuple[Rule, ...] = ("numbers",)
    """For comparing lines word by word."""
    quantities: tuple[Rule, ...] = ("numbers",)
    """Before dates and times are looked for in a line."""
    other_numbers: tuple[Rule, ...] = ()
    """For what is left of it afterwards."""


class Words(_Part):
    negations: WordSet = frozenset()
    same: dict[str, str] = {}
    articles: WordSet = frozenset()
    """STT takes one for another, and drops them."""
    slight: WordSet = frozenset()
    """A phrase may have these or not, between its other words."""
    clitics: dict[str, WordList] = {}
    """What an ending with an apostrophe may stand for."""
    negating_clitic: str = NOTHING
    elisions: dict[str, WordList] = {}
    """What the letters before an apostrophe may stand for."""
    plurals: tuple[tuple[str, str], ...] = ()
    other_endings: tuple[str, ...] = ()
    """Endings that sound alike and mean different things."""
    unsounded: tuple[tuple[str, str], ...] = ()
    """A word that may be its own negation, with a sound too faint to hear."""
    sound_key: tuple[tuple[str, str], ...] | None = ()
    """Rules that spell alike what sounds alike. None is Metaphone."""
    abbreviations: WordList = ()
    """Each is a short form and the words that it may stand for."""


class Counting(_Part):
    """For reading number words one at a time. A language without it leaves them to "number words"."""

    hundred: str
    a: str
    joint: str
    point: str
    zeros: WordSet
    second: str
    """An ordinal that is mostly a unit of time."""
    cents: str


class Numbers(_Part):
    counting: Counting | None = None
    scales: dict[str, int] = {}
    repeats: dict[str, int] = {}
    homophones: dict[str, str] = {}
    """Words that STT may write for a digit."""
    ones: WordSet = frozenset()
    """Both an article and the number 1."""
    no_number: str = NOTHING
    """Where a number word on its own is another word."""
    accented: WordList = ()
    """Number words with accents, beyond those that num2words writes."""
    ordinal_suffix: str = "º"
    ordinal: str = "{}"
    """As eSpeak reads it."""
    currencies: dict[str, str] = {}
    """The word for each symbol."""
    symbols: dict[str, str] = {}
    """The symbol for each word."""
    either: str = ""
    """The currencies that "¤" may be."""
    in_words: str = ""
    """A hint that makes Whisper spell numbers out."""


class Dates(_Part):
    calendar: str = r"\d{4}-\d\d-\d\d"
    named: str = NOTHING
    """A weekday or one of `days_ahead`, in the group `name`, and what joins it to a date."""
    days_ahead: dict[str, int] = {}
    short_months: dict[str, int] = {}
    day_first: bool = True
    for_parsing: tuple[Rule, ...] = ()
    """From a date as it was found to one that dateutil reads."""
    article: str = ""
    spoken: tuple[str, ...] = ()
    """With {day}, {nth} and {month}."""
    spoken_year: str = ""


class Times(_Part):
    pattern: str = r"(?<![\w.,:-])(?P<hour>2[0-3]|[01]?\d)(?P<mark>:)(?P<minute>[0-5]\d)(?!\d)"
    """Its groups are noon, lead, offset, way, hour, mark, minute, sharp and half."""
    offsets: dict[str, int] = {}
    before: WordSet = frozenset()
    """The ways that take the offset off."""
    bare_leads: WordSet = frozenset()
    """The leads that do not give the half of the day."""
    morning: str = NOTHING
    midnight: str = NOTHING
    morning_from: int | None = None
    """With a 24-hour clock, the hours from this one to 11 are in the morning."""
    halves: tuple[str, str] = ("", "")
    spoken: tuple[str, ...] = ()
    """With {hour}, {hour24}, {minutes}, {colon} (only before minutes) and {half}."""
    sounded: str = "{hour} {minutes}"
    """The same, as eSpeak reads it."""


class Codes(_Part):
    symbols: dict[str, str] = {}
    ordinary: str = NOTHING
    """Letters and digits together that are no code."""
    units: WordList = ()
    sound_alike: WordList = ()


class Denial(_Part):
    of_a_noun: WordSet = frozenset()
    of_a_clause: WordSet = frozenset()
    after_a_subject: WordSet = frozenset()
    """Negations that deny the words just before them."""
    before_a_verb: WordSet = frozenset()
    """Negations that come straight before an auxiliary, and make another word of it."""
    unless: dict[str, str] = {}
    """A negation, and a later word that makes it mean "only"."""
    not_denying: WordSet = frozenset()
    lacking: WordSet = frozenset()
    """Predicates that deny their subject, of up to three words."""
    new_clause: WordSet = frozenset()
    after_a_noun: WordSet = frozenset()
    auxiliaries: WordSet = frozenset()
    adverb: str = NOTHING


class Hearing(_Part):
    """What STT makes of speech, and of noise."""

    of_noise: WordSet = frozenset()
    credits: str = NOTHING
    """Lines of the subtitles that Whisper learnt from, which nobody says on the phone."""
    also_heard_as: dict[str, str] = {}
    slight: WordSet = frozenset()
    """Words that a caller may lose without misleading anyone."""


class Talk(_Part):
    """Model-written examples of each meaning. A line is judged by where it lies between them."""

    listening: WordList = ()
    taking_the_turn: WordList = ()
    addresses_a_judge: str = NOTHING


class Lexicon(_Part):
    patterns: RootModel[dict[str, str]]
    spelling: Spelling
    words: Words
    numbers: Numbers
    dates: Dates
    times: Times
    codes: Codes
    denial: Denial
    hearing: Hearing
    talk: Talk


@cache
def lexicon(language: str) -> Lexicon:
    parts: dict[str, Any] = {name: field.annotation for name, field in Lexicon.model_fields.items()}
    return Lexicon(**{name: section(language, name, model) for name, model in parts.items()})
