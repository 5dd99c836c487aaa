"""A text as the words and values that a listener would hear."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import Literal

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.rewriting import Match, pattern, unaccented
from steerableplex.core.text.values import Date, Time, dates_in, times_in
from steerableplex.evaluation.matching.abbreviations import expansions
from steerableplex.evaluation.matching.normalising import normalise

LONG_CODE_DIGITS = 7

Kind = Literal["word", "number", "ordinal", "money", "time", "date"]

_TERM = (
    r"(?P<currency>{symbol})(?P<amount>\d+(?:\.\d+)?)"
    r"|(?P<ordinal>\d+)(?:%(suffix)s)\b"
    r"|(?P<groups>\d+(?:\.\d+){2,}|\d(?:[,.]? \d(?![\d:]|\.\d)|,\d\b){2,}"
    r"|(?:\(\d+\) ?)?\d+(?:[ -]\d+(?![\d:]|\.\d|%(suffix)s))+)"
    r"|(?P<number>\d+(?:[.:]\d+)?)"
    r"|(?P<clitic>{clitic}\b)|(?P<word>(?:(?!{clitic}\b)[^\W\d_]|(?<=\bo)'(?=\w))+)"
)
_PUNCTUATION = re.compile(r"[,.!?;:\u2014]| - ")


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    """A word in lower case, or a number's digits."""
    forms: frozenset[str]
    """All that it may stand for."""
    kind: Kind = "word"
    groups: tuple[str, ...] = ()
    """Of a whole number."""
    value: Date | Time | str | None = None
    """A price has its currency."""
    start: int = 0
    end: int = 0
    after_pause: bool = False
    """Punctuation comes before it."""
    negated: bool = False
    """The "can" of "can't", which is no word by itself."""
    capital: bool = False
    """It has a capital that the start of a sentence does not explain."""
    after_negation: bool = False
    """The "está" of "no está", which is no word by itself either."""
    is_article: bool = False
    spelt: str = ""
    """A word with its accents, which its sound depends on."""


@lru_cache(2048)
def terms(written: str, as_values: bool = True, language: str = ENGLISH) -> tuple[Term, ...]:
    """`as_values` makes one term of each date, time and price. Without it their words can be matched."""
    own, normalised = lexicon(language), normalise(written, language)
    text, found = normalised.text, list(_values(normalised.text, language)) if as_values else []
    rest = list(text)
    for value in found:
        rest[value.start : value.end] = "_" * (value.end - value.start)
    matches = pattern(_TERM % {"suffix": own.numbers.ordinal_suffix}, language).finditer("".join(rest))
    found += [term for match in matches for term in _terms_of(match, as_values, language)]
    placed: list[Term] = []
    at = 0
    for term in sorted(found, key=lambda term: term.start):
        gap, at, last = text[at : term.start], term.end, placed[-1] if placed else None
        if last and len(last.forms) > 1 and expansions(last.text.title(), language):
            gap = gap.removeprefix(".")
        start, end = normalised.origin(term.start, term.end)
        capital = text[term.start].isupper() and bool(placed) and not re.search("[.!?]", gap)
        after_pause, spelt = bool(_PUNCTUATION.search(gap)), written[start:end].casefold()
        follows_no = last is not None and last.text in own.denial.before_a_verb and not after_pause
        placed.append(
            replace(
                term,
                start=start,
                end=end,
                after_pause=after_pause,
                capital=capital,
                after_negation=follows_no and term.text in own.denial.auxiliaries,
                is_article=term.text in own.words.articles and not (capital and len(term.text) == 1),
                spelt=spelt if unaccented(spelt) == term.text else term.text,
            )
        )
    return tuple(placed if as_values else _with_codes_joined(placed))


def _with_codes_joined(found: list[Term]) -> Iterator[Term]:
    """STT puts a comma or a full stop where a speaker pauses within a long number."""
    for is_whole_number, adjacent in groupby(found, lambda term: bool(term.groups)):
        run = list(adjacent)
        digits = "".join(term.text for term in run)
        if is_whole_number and len(digits) >= LONG_CODE_DIGITS:
            groups = tuple(group for term in run for group in term.groups)
            run = [
                replace(
                    run[0],
                    text=digits,
                    spelt=digits,
                    forms=frozenset([digits]),
                    groups=groups,
                    end=run[-1].end,
                )
            ]
        yield from run


def _values(text: str, language: str) -> Iterator[Term]:
    rest, article = text, f"{lexicon(language).dates.article} "
    for start, end, date in dates_in(text, language):
        rest = rest[:start] + "_" * (end - start) + rest[end:]
        start -= len(article) * f" {text[:start].lower()}".endswith(f" {article}")
        yield Term(text[start:end].lower(), frozenset(), "date", value=date, start=start, end=end)
    for start, end, time in times_in(rest, language):
        hour, minute = divmod(time.minutes, 60)
        hours = [hour or 12, *[hour + 12] * bool(time.pm)]
        forms = [f"{each}:{minute:02}" for each in hours] + [str(hours[0])] * (not minute)
        yield Term(forms[0], frozenset(forms), "time", value=time, start=start, end=end)


def _terms_of(match: Match, as_values: bool, language: str) -> Iterator[Term]:
    def term(text: str, *forms: str, kind: Kind = "word") -> Term:
        return Term(text, frozenset((text, *forms)), kind, start=match.start(), end=match.end())

    own = lexicon(language)
    if amount := match["amount"]:
        yield replace(term(*_decimal(amount), kind="money"), value=match["currency"])
        if not as_values and (unit := own.numbers.currencies[match["currency"]]):
            yield term(unit)
    elif match["ordinal"]:
        yield term(match["ordinal"], kind="ordinal")
    elif (number := match["number"]) and not number.isdecimal():
        yield term(*_decimal(number), kind="number")
    elif digits := match["groups"] or match["number"]:
        groups = tuple(re.findall(r"\d+", digits))
        # "Four thirty" and "four oh five" may be a time or a price.
        is_pair = len(groups) == 2 and len(groups[0]) <= 3 and len(groups[1]) == 2
        pair = _decimal(".".join(groups)) if is_pair else []
        yield replace(term("".join(groups), *pair, kind="number"), groups=groups)
    elif clitic := match["clitic"]:
        yield term(*own.words.clitics[clitic.lower()])
    else:
        word = match["word"].casefold().replace("'", "")
        elided = own.words.elisions.get(word) if match.string[match.end() :][:1] == "'" else None
        forms = elided or (word, *expansions(match["word"], language))
        negated = pattern(own.words.negating_clitic, language).match(match.string, match.end())
        yield replace(term(*forms), negated=bool(negated))


def _decimal(written: str) -> list[str]:
    """4.50 is 4.5, and it sounds like 4:50."""
    whole, mark, fraction = re.split(r"([.:]|$)", written, maxsplit=1)
    if not fraction.strip("0"):
        return [whole.lstrip("0") or "0"]
    paired = [f"{whole.lstrip('0') or '0'}:{fraction}"] * (len(fraction) == 2)
    return paired if mark == ":" and paired else [*paired, f"{Decimal(f'{whole}.{fraction}').normalize():f}"]
