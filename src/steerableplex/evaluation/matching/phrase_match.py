"""Where a transcript holds a phrase: the same words and values, however either is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.numerals import CODE_DIGITS
from steerableplex.core.text.rewriting import pattern
from steerableplex.core.text.values import Date, Time, agree
from steerableplex.evaluation.matching.denial import is_denied
from steerableplex.evaluation.matching.terms import LONG_CODE_DIGITS, Term, terms

_PART_DIGITS = 3
"""A part of a code has at least this many, and leaves as many out. One digit more makes another code."""
_MOST_JOINED = 40


@dataclass(frozen=True, slots=True)
class Match:
    start: int
    end: int
    """In the transcript's characters."""
    denied: bool = False


def find(transcript: str, phrase: str, language: str = ENGLISH) -> list[Match]:
    """In order. Articles, plurals and spaces do not count, as STT slips on them."""
    found: dict[int, Match] = {}
    for as_values in (True, False):
        heard, wanted = terms(transcript, as_values, language), terms(phrase, as_values, language)
        for start in range(len(heard) if wanted else 0):
            end = None if heard[start].after_negation else _end_of_match(wanted, heard, start, language)
            if end and not heard[end - 1].negated and _keeps_numbers_whole(heard, start, end):
                match = Match(heard[start].start, heard[end - 1].end, is_denied(heard, start, end, language))
                found.setdefault(match.start, match)
    return sorted(found.values(), key=lambda match: match.start)


def same(wanted: Term, heard: Term, language: str) -> bool:
    if isinstance(wanted.value, Date):
        ours, theirs = wanted.value, heard.value
        return isinstance(theirs, Date) and all(
            getattr(ours, part) in (None, getattr(theirs, part)) for part in ("year", "month", "day")
        )
    if isinstance(wanted.value, Time) and isinstance(heard.value, Time):
        return bool(agree(wanted.value, heard.value))
    if wanted.kind == heard.kind == "word":
        if wanted.forms & heard.forms or (wanted.is_article and heard.is_article):
            return True
        # "Williams" is another name than "William".
        is_name = wanted.capital and heard.capital
        return not is_name and bool(_singulars(wanted, language) & _singulars(heard, language))
    shared = wanted.forms & heard.forms
    if wanted.kind == heard.kind:
        units, either = {wanted.value, heard.value}, lexicon(language).numbers.either
        return bool(shared) and (len(units) == 1 or any(units == {"¤", symbol} for symbol in either))
    if heard.kind == "number" and wanted.kind in ("money", "time"):
        return any(not form.isdecimal() for form in shared)  # 4.50 can only be the price, and 5 anything.
    return wanted.kind == "number" and heard.kind in ("money", "time") and bool(shared)


def _singulars(word: Term, language: str) -> set[str]:
    plurals = lexicon(language).words.plurals
    stems = (pattern(ending, language).sub(stem, form) for form in word.forms for ending, stem in plurals)
    return {*word.forms, *stems}


def _end_of_match(wanted: Sequence[Term], heard: Sequence[Term], start: int, language: str) -> int | None:
    to_try, tried = [(0, start)], set()
    while to_try:
        ours, theirs = to_try.pop()
        if ours == len(wanted):
            return theirs
        if theirs < len(heard) and (ours, theirs) not in tried:
            tried.add((ours, theirs))
            to_try += reversed(list(_steps(wanted, heard, ours, theirs, language)))
    return None


def _steps(
    wanted: Sequence[Term], heard: Sequence[Term], ours: int, theirs: int, language: str
) -> Iterator[tuple[int, int]]:
    """The places that the match can go on to."""
    is_first, is_last = ours == 0, ours == len(wanted) - 1
    if same(wanted[ours], heard[theirs], language) or _is_part(
        wanted[ours], heard[theirs], is_first, is_last
    ):
        yield ours + 1, theirs + 1
    # "Un café" is "1 café", but a phrase that is only a number is not in every article.
    pair, ones = {wanted[ours].text, heard[theirs].text}, lexicon(language).numbers.ones
    if "1" in pair and pair & ones and len(wanted) > 1:
        yield ours + 1, theirs + 1
    if joined := _joined(wanted[ours:][:_MOST_JOINED], heard[theirs : theirs + _MOST_JOINED]):
        yield ours + joined[0], theirs + joined[1]
    if wanted[ours].groups and (
        joined := _joined(
            wanted[ours : ours + 1], _in_digits(heard[theirs : theirs + _MOST_JOINED], language)
        )
    ):
        yield ours + 1, theirs + joined[1]
    if not is_first and _is_slight(heard[theirs], language):
        yield ours, theirs + 1
    # Without its first word, "a refund" would be found in "no refund".
    if not is_first and not is_last and _is_slight(wanted[ours], language):
        yield ours + 1, theirs


def _in_digits(heard: Sequence[Term], language: str) -> list[Term]:
    """Within a code, STT may write a digit as a word of the same sound."""
    digits = (lexicon(language).numbers.homophones.get(term.text) for term in heard)
    return [
        replace(term, text=digit, groups=(digit,)) if digit else term
        for term, digit in zip(heard, digits, strict=False)
    ]


def _is_slight(term: Term, language: str) -> bool:
    """A letter that stands alone is spelt, and only a clitic of that letter is slight."""
    is_letter = len(term.text) == 1 and len(term.forms) == 1
    return term.is_article or (term.text in lexicon(language).words.slight and not is_letter)


def _joined(wanted: Sequence[Term], heard: Sequence[Term]) -> tuple[int, int] | None:
    """How many terms of each side spell the same thing, as "pick up" and "pickup" or "415, 555" do."""
    ours, theirs = [wanted[0]], [heard[0]]
    while (one := _spelling(ours)) != (other := _spelling(theirs)):
        short, source = (ours, wanted) if len(one) < len(other) else (theirs, heard)
        if len(short) == len(source) or not (one.startswith(other) or other.startswith(one)):
            return None
        short.append(source[len(short)])
    every = (*ours, *theirs)
    is_short_number = all(term.groups for term in every) and len(one) < CODE_DIGITS
    if len(every) == 2 or is_short_number or not all(term.groups or term.kind == "word" for term in every):
        return None
    return len(ours), len(theirs)


def _spelling(parts: Sequence[Term]) -> str:
    return "".join(part.text for part in parts).replace("0", "o")


def _is_part(wanted: Term, heard: Term, may_start_within: bool, may_end_within: bool) -> bool:
    """Whether it is a part of a code, such as a card's last four digits."""
    part, code = wanted.text, heard.text
    if not (wanted.groups and heard.groups) or len(part) < _PART_DIGITS or len(code) < CODE_DIGITS:
        return False
    edges = {0, *accumulate(map(len, heard.groups))}
    # 1000 is no part of a million.
    any_edge = len(code) >= LONG_CODE_DIGITS and len(part) > _PART_DIGITS and not _is_round(heard)
    for start in range(len(code) - len(part) + 1 if may_start_within else 1):
        end = start + len(part)
        if code[start:end] == part and (may_end_within or end == len(code)):
            has_prefix = end == len(code) and len(part) >= LONG_CODE_DIGITS and start in edges
            if has_prefix or (len(code) - len(part) >= _PART_DIGITS and (any_edge or {start, end} <= edges)):
                return True
    return False


def _is_round(number: Term) -> bool:
    return len(number.groups) == 1 and number.text.endswith("000") and len(number.text) < 2 * CODE_DIGITS


def _keeps_numbers_whole(heard: Sequence[Term], start: int, end: int) -> bool:
    """A lone digit after a comma may be the end of a code that STT cut in two."""
    last, following = heard[end - 1], heard[end : end + 2]
    is_lone = bool(following) and len(following[0].text) == 1 and bool(following[0].groups)
    ends_clause = len(following) < 2 or following[1].after_pause
    return not (last.groups and len(last.text) > _PART_DIGITS and is_lone and ends_clause)
