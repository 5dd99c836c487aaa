"""The part of a transcript that sounds most like a phrase, and whether STT may have made the difference."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from rapidfuzz import fuzz
from rapidfuzz.distance import DamerauLevenshtein

from steerableplex.evaluation.normalising import currency_word
from steerableplex.evaluation.phrase_match import same
from steerableplex.evaluation.terms import CODE_DIGITS, Term, terms
from steerableplex.inference.tts import sounds_of
from steerableplex.values import Time

_DISTINCTIVE_SOUNDS = 6
_NEGATIONS = {"no", "not", "never"}
_EASILY_CONFUSED = (
    "aeiouæɐɑɒɔəɚɛɜɪʊʌᵻj",  # noqa: RUF001
    *("pb", "tdɾʔ", "kɡ", "ptk", "bdɡ", "bv", "fv", "fθs", "θðd", "vð", "sz", "ʃʒs", "mnŋ", "lɹw"),  # noqa: RUF001
)
"""Phonemes in eSpeak's letters: the vowels, and consonants that differ in one feature."""


@dataclass(frozen=True, slots=True)
class NearMiss:
    start: int
    end: int
    """In the transcript's characters."""
    likeness: float
    """Of the whole by sound, from 0 to 1."""
    rivals: tuple[str, ...]
    """For each place where they differ, the words that stand there. Empty if something is left out."""
    changed_sounds: float
    """How many phonemes differ where most do. One that is easily confused counts half."""
    changed_share: float
    """The same, as a share of those words, by their sound or their spelling."""
    other_meaning: bool
    """A number or a negation differs, however little that changes the sound."""
    omits: bool
    """Words of the phrase have next to nothing in their place. STT sometimes skips a word."""
    is_distinctive: bool
    """The phrase is a name or is long enough not to turn up by chance, as "4" does in "for you"."""

    @property
    def is_homophone(self) -> bool:
        """As "Jon" is of "John"."""
        return self.is_distinctive and not self.changed_sounds and not self.other_meaning


def nearest(transcript: str, phrase: str) -> NearMiss | None:
    """The closest among the stretches about as long as the phrase."""
    misses = [
        _nearest(transcript, terms(transcript, values), terms(phrase, values)) for values in (False, True)
    ]
    return max(filter(None, misses), key=lambda miss: miss.likeness, default=None)


def _nearest(transcript: str, heard: Sequence[Term], wanted: Sequence[Term]) -> NearMiss | None:
    if not heard or not wanted:
        return None
    # Terms that are the same sound the same, however they are written.
    sounds = [_sounds(next((ours for ours in wanted if same(ours, term)), term)) for term in heard]
    target, edges, run = _run(wanted), [0, *accumulate(map(len, sounds))], "".join(sounds)
    likeness, _, start, end = max(
        (fuzz.ratio(target, run[edges[start] : edges[end]]) / 100, end - start, start, end)
        for start, end in _stretches(heard, len(wanted))
    )
    # The stretch may have left out the very word that stands for the phrase's first or last.
    changes = list(_changes(wanted, heard[start:end]))
    if changes and changes[0][2] == "start" and not changes[0][1] and start:
        start -= not heard[start].after_pause
    if changes and changes[-1][2] == "end" and not changes[-1][1] and end < len(heard):
        end += not heard[end].after_pause
    changes = list(_changes(wanted, heard[start:end]))
    costs = [_cost(ours, theirs) for ours, theirs, _ in changes]
    return NearMiss(
        heard[start].start,
        heard[end - 1].end,
        likeness,
        tuple(transcript[theirs[0].start : theirs[-1].end] if theirs else "" for _, theirs, _ in changes),
        max((cost for cost, _ in costs), default=0.0),
        max((share for _, share in costs), default=0.0),
        any(_means_otherwise(ours, theirs) for ours, theirs, _ in changes),
        any(2 * len(_run(theirs)) < len(_run(ours)) for ours, theirs, _ in changes),
        len(target) >= _DISTINCTIVE_SOUNDS or heard[start].capital,
    )


def _stretches(heard: Sequence[Term], wanted: int) -> Iterator[tuple[int, int]]:
    """STT may split or join a few words."""
    slack = min(6, 2 + wanted // 4)
    for start in range(len(heard)):
        shortest = start + max(1, min(len(heard) - start, wanted - slack))
        for end in range(shortest, min(len(heard), start + wanted + slack) + 1):
            yield start, end + heard[end - 1].negated * (end < len(heard))


def _changes(
    wanted: Sequence[Term], heard: Sequence[Term]
) -> Iterator[tuple[Sequence[Term], Sequence[Term], str]]:
    ours = [term.text for term in wanted]
    theirs = [next((each.text for each in wanted if same(each, term)), f"{term.text} ") for term in heard]
    for change, start, end, other_start, other_end in SequenceMatcher(
        None, ours, theirs, False
    ).get_opcodes():
        if change != "equal":
            place = "start" if start == 0 else "end" if end == len(wanted) else "middle"
            yield wanted[start:end], heard[other_start:other_end], place


def _means_otherwise(wanted: Sequence[Term], heard: Sequence[Term]) -> bool:
    if not _cost(wanted, heard)[0]:
        return False
    if sum(term.text in _NEGATIONS for term in wanted) != sum(term.text in _NEGATIONS for term in heard):
        return True
    ours, theirs = ([term for term in side if term.kind != "word"] for side in (wanted, heard))
    if not ours or not theirs:
        return False
    one, other = (re.sub(r"\D", "", "".join(term.text for term in side)) for side in (ours, theirs))
    if one == other:  # "Four fifty" may be written 450, but a.m. is not p.m.
        return any(a.value and b.value and a.value != b.value for a, b in zip(ours, theirs, strict=False))
    # STT loses count of a digit that comes several times in a row.
    return len(one) < CODE_DIGITS - 1 or re.sub(r"(.)\1+", r"\1\1", one) != re.sub(r"(.)\1+", r"\1\1", other)


def _cost(wanted: Sequence[Term], heard: Sequence[Term]) -> tuple[float, float]:
    ours, theirs = _run(wanted), _run(heard)
    row = [_gap(theirs[:at]) for at in range(len(theirs) + 1)]
    for sound in ours:
        above, row = row, [row[0] + _gap(sound)]
        for at, other in enumerate(theirs):
            row.append(
                min(above[at] + _swap(sound, other), above[at + 1] + _gap(sound), row[at] + _gap(other))
            )
    share = row[-1] / max(1, len(ours), len(theirs))
    # eSpeak guesses at a rare spelling of a name.
    spellings = ("".join(term.text for term in side) for side in (wanted, heard))
    is_words = all(term.kind == "word" for term in (*wanted, *heard))
    return row[-1], min(share, DamerauLevenshtein.normalized_distance(*spellings)) if is_words else share


def _gap(sounds: str) -> float:
    return sum(0.5 if sound in _EASILY_CONFUSED[0] + "h" else 1.0 for sound in sounds)


@lru_cache(4096)
def _swap(one: str, other: str) -> float:
    return (
        0.0
        if one == other
        else 0.5
        if any(one in alike and other in alike for alike in _EASILY_CONFUSED)
        else 1.0
    )


def _run(words: Sequence[Term]) -> str:
    return "".join(map(_sounds, words))


def _sounds(term: Term) -> str:
    is_code = term.groups and (len(term.text) >= CODE_DIGITS - 1 or term.text[0] == "0")
    words = list(term.text) if is_code else term.text.replace(":00", "").replace(":", " ").split()
    if term.kind == "ordinal":
        words = [f"{term.text}th"]
    elif isinstance(term.value, str):
        words.insert(1, currency_word(term.value))
    elif isinstance(term.value, Time) and term.value.pm is not None:
        words.append("P.M." if term.value.pm else "A.M.")
    return "".join(map(_phonemes, words))


@lru_cache(8192)
def _phonemes(word: str) -> str:
    return "".join(sounds_of(word[:100]))
