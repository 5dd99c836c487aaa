"""Comparing the values in the agent's turn with the caller's own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from steerableplex.core.text.values import Date, Number, Quantity, agree
from steerableplex.core.text.words import sentences
from steerableplex.director.language import Language

_LONG_NUMBER_DIGITS = 5
_SAME_NAME = 0.72
_NEAR_NAME = 0.6
_NEAR_CODE = 60
_LONGEST_OPTION_WORDS = 6
_STEM_LETTERS = 4
_PROPER_NOUN = re.compile(r"(?<=[\w,:] )[A-ZÀ-ÖØ-Þ][a-zß-öø-ÿ]{2,}")


@dataclass(frozen=True, slots=True)
class Known:
    """What the caller can check a turn against."""

    language: Language
    facts: Mapping[str, str]
    lines: Sequence[str]
    """Its own, oldest first."""
    accepted: Sequence[str] = ()
    """The agent's offers that it has taken."""


@dataclass(slots=True)
class Comparison:
    right: list[str] = field(default_factory=list)
    """The names of facts."""
    wrong: dict[str, list[Quantity]] = field(default_factory=dict)
    """For each fact, the values that stand in its place. A wrong name or code has none."""
    unverified: list[str] = field(default_factory=list)
    """Read back in a form that cannot be compared, such as a date for "tomorrow"."""
    wrong_lines: list[str] = field(default_factory=list)


def is_code(value: str, language: Language) -> bool:
    """Whether it is given letter by letter."""
    signs = re.sub(r"[\s-]", "", value)
    in_capitals = signs.isalnum() and signs.isupper() and (" " not in value or not signs.isalpha())
    mixed = bool(re.fullmatch(r"(?=.*\d[a-z]+\d|.*[a-z]\d)\w+", value, re.IGNORECASE))
    return "@" in value or (
        (in_capitals or mixed) and all(isinstance(v, Number) for v in language.values(value))
    )


def is_given_in_groups(value: str, language: Language) -> bool:
    long = (
        isinstance(each, Number) and len(each.digits) >= _LONG_NUMBER_DIGITS
        for each in language.values(value)
    )
    return is_code(value, language) or any(long)


def compare(turn: str, known: Known, about: Sequence[str]) -> Comparison:
    """`about` names the facts that the reader takes the turn to be about."""
    language = known.language
    found, facts = (
        Comparison(),
        {k: v for k, v in known.facts.items() if not language.phrases.is_yes_or_no(v)},
    )
    ordered = sorted(facts, key=lambda key: key not in about)
    rest = turn
    for key in ordered:  # The number in an address or a title must not run into its neighbour.
        if _is_text_with_number(facts[key], language):
            rest, count = re.subn(
                rf"\b{re.escape(facts[key])}(?!\w)", ";", rest, count=1, flags=re.IGNORECASE
            )
            found.right += [key] * count
    ordered, heard = [key for key in ordered if key not in found.right], language.values(rest)
    missing = {
        key: _take(language.values(facts[key]), heard) for key in ordered if not is_code(facts[key], language)
    }
    changes = [line for line in known.lines[1:] if language.kind_of(line) == "changes"]
    # In a summary the facts have the last word. A lone value may be one that a goal brought up.
    for line in [*known.accepted, *(changes if len(about) > 1 else known.lines)]:
        _take(language.values(line), heard)
    for key in ordered:
        value = facts[key]
        if is_code(value, language) or not language.values(value):
            verdict = (_compare_code if is_code(value, language) else _compare_name)(turn, value, known)
            found.right += [key] * (verdict is True)
            found.wrong |= {key: []} if verdict is False and key in about else {}
        elif not missing[key]:
            found.right.append(key)
        elif rivals := [new for new in heard if any(_mistaken(v, new, key in about) for v in missing[key])]:
            found.wrong[key] = rivals
        elif key in about and any(isinstance(v, Date) for v in missing[key]) and Date in map(type, heard):
            found.unverified.append(key)
    # One "2" for two facts that are both 2 does not show which of them was lost.
    for lost, rivals in list(found.wrong.items()):
        found.wrong |= {key: rivals for key in found.right if key in about and facts[key] == facts[lost]}
    if not found.wrong:
        found.wrong_lines = list(_misquoted(turn, known, changes, heard))[-1:]
    return found


def offered(turn: str, value: str, language: Language) -> bool | None:
    """Whether one of the turn's options is this value. None if they cannot be compared with it."""
    if not (wanted := language.values(value)):
        return language.contains(turn, value) or language.likeness(turn, value) >= 0.9 or None
    verdicts = []
    for option in language.cues.between_options.split(turn):
        there = language.values(option)
        parts = [{agree(ours, theirs) for theirs in there} - {None} for ours in wanted]
        if any(parts):
            verdicts.append(all(True in part for part in parts if part))
    return any(verdicts) if verdicts else None


def is_choice(turn: str, language: Language) -> bool:
    """Whether the turn lists options. A flight's two times are one offer, and "10, 11 and 2" are three."""
    items = [
        item
        for option in language.cues.between_options.split(turn)
        for item in option.split(", ")
        if item.strip()
    ]
    kinds = [{type(value) for value in language.values(item)} - {Number} for item in items]
    listed = any(
        kinds[at - 1] & kinds[at] and len(items[at].split()) <= _LONGEST_OPTION_WORDS
        for at in range(1, len(items))
    )
    asks_which = any(language.has(language.cues.which, said) for said in sentences(turn))
    return listed or language.has_alternative(turn) or asks_which


def has_rival(turn: str, value: str, language: Language) -> bool:
    """Whether the turn also holds another day or time. That shows even where STT dropped the punctuation."""
    wanted = [ours for ours in language.values(value) if not isinstance(ours, Number)]
    return any(agree(ours, theirs) is False for ours in wanted for theirs in language.values(turn))


def _is_text_with_number(value: str, language: Language) -> bool:
    return bool(re.search("[A-Za-z]{3}", value)) and {type(each) for each in language.values(value)} == {
        Number
    }


def _take(wanted: list[Quantity], heard: list[Quantity]) -> list[Quantity]:
    """Remove from `heard` one match for each wanted value, and give those that had none."""
    missing = []
    for ours in wanted:
        matches = [theirs for theirs in heard if agree(ours, theirs) or _ends_it(ours, theirs)]
        if matches:
            heard.remove(next((match for match in matches if type(match) is type(ours)), matches[0]))
        else:
            missing.append(ours)
    return missing


def _ends_it(ours: Quantity, theirs: Quantity) -> bool:
    """ "The number ending in 0134", or a number with its country's code."""
    if not isinstance(ours, Number) or not isinstance(theirs, Number):
        return False
    short, long = sorted([ours.digits, theirs.digits], key=len)
    is_tail = len(long) >= _LONG_NUMBER_DIGITS + 2 and len(short) in (3, 4) and short == theirs.digits
    has_prefix = len(short) >= 2 * _LONG_NUMBER_DIGITS and short == ours.digits
    return (is_tail or has_prefix) and long.endswith(short.lstrip("0") if has_prefix else short)


def _mistaken(ours: Quantity, theirs: Quantity, about: bool) -> bool:
    if isinstance(ours, Number) and isinstance(theirs, Number):
        if len(ours.digits) >= _LONG_NUMBER_DIGITS:
            slips = Levenshtein.distance(ours.digits, theirs.digits)
            return 0 < slips <= len(ours.digits) // 4 or (about and slips > 0 and len(theirs.digits) > 2)
        return about and ours != theirs and abs(len(ours.digits) - len(theirs.digits)) <= 1
    return about and agree(ours, theirs) is False


def _compare_code(turn: str, value: str, known: Known) -> bool | None:
    cues = known.language.cues
    joined = ("".join(known.language.words(cues.as_in.sub(r"\1", text))) for text in (turn, value))
    heard, wanted = (re.sub(rf"\W|{cues.symbols.pattern}", "", text).replace("0", "o") for text in joined)
    if wanted in heard:
        return True
    return False if fuzz.partial_ratio(wanted, heard) >= _NEAR_CODE else None


def _compare_name(turn: str, value: str, known: Known) -> bool | None:
    """Other text may be put in other words, so only a name can be wrong: when another stands in its place."""
    language = known.language
    scores = [language.likeness(turn, part) for part in value.split()]
    parts = [score >= _SAME_NAME for score in scores]
    # STT cannot spell a rare name, so one that is right vouches for a near miss beside it.
    if all(parts) or (max(scores) == 1 and min(scores) >= _NEAR_NAME):
        return True
    ours = " ".join([*known.facts.values(), *known.lines, *known.accepted])
    strangers = [name for name in _PROPER_NOUN.findall(turn) if _is_name(name, language)]
    other = any(language.likeness(ours, name) < _SAME_NAME for name in strangers)
    return False if value.istitle() and other else any(parts) or None


def _is_name(word: str, language: Language) -> bool:
    return not any(isinstance(value, Date) for value in language.values(f"{word} 9"))


def _misquoted(turn: str, known: Known, changes: list[str], unexplained: list[Quantity]) -> Iterator[str]:
    """The caller's lines that the turn gets a value of wrong, or whose change of mind it ignores."""
    language = known.language
    said = language.values(turn)
    for index, line in enumerate(known.lines):
        later = [
            value
            for change in changes
            if change in known.lines[index + 1 :]
            for value in language.values(change)
        ]
        stale = [v for before in known.lines[:index] for v in language.values(before) if v in said] * (
            line in changes
        )
        for ours in _take(language.values(line), list(said)):
            rivals = [theirs for theirs in (*unexplained, *stale) if agree(ours, theirs) is False]
            current = not any(type(new) is type(ours) for new in later)
            if current and any(
                _same_subject(line, ours, turn, rival, language) or rival in stale for rival in rivals
            ):
                yield line


def _same_subject(line: str, ours: Quantity, turn: str, theirs: Quantity, language: Language) -> bool:
    """A turn holds numbers of all kinds, so two are of one thing only if the same word is beside them."""
    if isinstance(ours, Number) and isinstance(theirs, Number):
        return _mistaken(ours, theirs, False) or bool(
            _beside(line, ours, language) & _beside(turn, theirs, language)
        )
    return language.kind_of(line) != "request" or share_a_word(line, turn, language)


def share_a_word(one: str, other: str, language: Language) -> bool:
    """One that tells: "reserve" and "reservation" are the same, and "like" does not count."""
    ours, theirs = (
        {word[:_STEM_LETTERS] for word in language.words(text) if len(word) >= _STEM_LETTERS}
        for text in (one, other)
    )
    return bool((ours & theirs) - language.cues.polite)


def _beside(text: str, number: Number, language: Language) -> set[tuple[int, str]]:
    said = ["", *language.words(text), ""]
    places = [at for at, word in enumerate(said) if word == number.digits]
    return {(side, said[at + side].rstrip("s")) for at in places for side in (-1, 1) if said[at + side]}
