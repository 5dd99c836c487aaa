"""The part of a transcript that sounds most like a phrase."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.numerals import CODE_DIGITS
from steerableplex.core.text.rewriting import pattern
from steerableplex.core.text.words import negations
from steerableplex.evaluation.matching.phonetics import phonemes
from steerableplex.evaluation.matching.phrase_match import same
from steerableplex.evaluation.matching.terms import Term, terms

_DISTINCTIVE_SOUNDS = 6
_CLOSE_SOUNDS, _CLOSE_SHARE = 2, 0.3


@dataclass(frozen=True, slots=True)
class NearMiss:
    start: int
    end: int
    """In the transcript's characters."""
    starts: tuple[int, ...]
    """Where the phrase may start, as STT may have dropped, changed or split its first word."""
    likeness: float
    """By sound, from 0 to 1."""
    is_homophone: bool
    sounds_close: bool
    """Wherever they differ, it is by a sound or two, or a small share of a long word."""
    has_other_value: bool
    """Another number, or a negation more or less."""


def nearest(transcript: str, phrase: str, language: str) -> NearMiss | None:
    """The closest among the stretches about as long as the phrase."""
    misses = (
        _nearest(terms(transcript, each, language), terms(phrase, each, language), language)
        for each in (False, True)
    )
    return max(filter(None, misses), key=lambda miss: miss.likeness, default=None)


def _nearest(heard: Sequence[Term], wanted: Sequence[Term], language: str) -> NearMiss | None:
    if not heard or not wanted:
        return None
    # Terms that are the same sound the same, however they are written.
    sounds = [
        phonemes([next((ours for ours in wanted if same(ours, term, language)), term)], language)
        for term in heard
    ]
    target, edges, run = phonemes(wanted, language), [0, *accumulate(map(len, sounds))], "".join(sounds)
    likeness, _, start, end = max(
        (fuzz.ratio(target, run[edges[start] : edges[end]]) / 100, end - start, start, end)
        for start, end in _stretches(heard, len(wanted))
    )
    # A short phrase sounds like many a word by chance, as "4" does in "for you".
    is_homophone = likeness == 1 and (len(target) >= _DISTINCTIVE_SOUNDS or heard[start].capital)
    is_homophone = is_homophone and not _is_inflected_otherwise(wanted[0], heard[start], language)
    # The stretch may have left out the very word that stands for the phrase's first or last.
    edits = _edits(wanted, heard[start:end], language)
    starts = [start]
    for at in range(start - 1, max(-1, start - 3), -1) if edits[0][0] != edits[0][1] else []:
        if heard[at + 1].after_pause:
            break
        fits = edges[end] - edges[at] <= len(target) + _CLOSE_SOUNDS
        starts += [at] * (fits or (at == start - 1 and not edits[0][1]))
    # Or it may have taken in the word before, for a sound that the two share.
    starts += [start + 1] * (len(edits[0][1]) > len(edits[0][0]))
    start -= not edits[0][1] and start - 1 in starts
    end += not edits[-1][1] and end < len(heard) and not heard[end].after_pause
    edits = _edits(wanted, heard[start:end], language)
    return NearMiss(
        start=heard[start].start,
        end=heard[end - 1].end,
        starts=tuple(heard[at].start for at in starts),
        likeness=likeness,
        is_homophone=is_homophone,
        sounds_close=all(_sounds_close(*edit, language) for edit in edits),
        has_other_value=any(_is_other_value(*edit, language) for edit in edits),
    )


def _is_inflected_otherwise(wanted: Term, heard: Term, language: str) -> bool:
    """ "Confirmer" sounds like "confirmé", and confirms nothing. Later in a phrase, grammar settles it."""
    endings = [pattern(ending, language) for ending in lexicon(language).words.other_endings]
    ours, theirs = (
        {
            (at, term.text[: found.start()])
            for at, ending in enumerate(endings)
            if (found := ending.search(term.text))
        }
        for term in (wanted, heard)
    )
    return any(at != other and stem == other_stem for at, stem in ours for other, other_stem in theirs)


def _stretches(heard: Sequence[Term], wanted: int) -> Iterator[tuple[int, int]]:
    """STT may split or join a few words."""
    slack = min(6, 2 + wanted // 4)
    for start in range(len(heard)):
        shortest = start + max(1, min(len(heard) - start, wanted - slack))
        for end in range(shortest, min(len(heard), start + wanted + slack) + 1):
            yield start - heard[start].after_negation, end + heard[end - 1].negated * (end < len(heard))


def _edits(
    wanted: Sequence[Term], heard: Sequence[Term], language: str
) -> list[tuple[Sequence[Term], Sequence[Term]]]:
    """Each part of the phrase with what stands for it. A part that was heard stands for itself."""
    ours = [term.text for term in wanted]
    theirs = [
        next((each.text for each in wanted if same(each, term, language)), f"{term.text} ") for term in heard
    ]
    return [
        (wanted[start:end], wanted[start:end] if edit == "equal" else heard[other_start:other_end])
        for edit, start, end, other_start, other_end in SequenceMatcher(
            None, ours, theirs, False
        ).get_opcodes()
    ]


def _sounds_close(wanted: Sequence[Term], heard: Sequence[Term], language: str) -> bool:
    # eSpeak guesses at a rare or a wrong spelling, so the letters count too.
    letters = ["".join(term.text for term in side) for side in (wanted, heard)]
    is_respelt = not _digits(wanted) and Levenshtein.normalized_distance(*letters) <= _CLOSE_SHARE
    ours, theirs = phonemes(wanted, language), phonemes(heard, language)
    is_close = Levenshtein.distance(ours, theirs) <= max(_CLOSE_SOUNDS, _CLOSE_SHARE * len(ours))
    # Digits do not show how they were spoken, so nothing is known of "for 765" against 4765.
    is_unknown = all(map(_digits, (wanted, heard))) and not _is_other_value(wanted, heard, language)
    return is_close or is_respelt or is_unknown


def _is_other_value(wanted: Sequence[Term], heard: Sequence[Term], language: str) -> bool:
    if not wanted or not heard:
        return any(term.text in negations(language) for term in (*wanted, *heard))
    if wanted == heard or any(term.kind == "word" for term in (*wanted, *heard)):
        return False
    ours, theirs = _digits(wanted), _digits(heard)
    if ours == theirs:  # "Four fifty" may be written 450, but a.m. is not p.m.
        return bool(wanted[0].value and heard[0].value)
    is_code = wanted[0].groups and len(ours) >= CODE_DIGITS - 1
    return not is_code or len(ours) == len(theirs)  # STT loses count within a code.


def _digits(side: Sequence[Term]) -> str:
    return re.sub(r"\D", "", "".join(term.text for term in side))
