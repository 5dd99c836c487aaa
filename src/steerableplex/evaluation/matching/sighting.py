"""Whether the agent said a phrase in one reply. No answer rests on one transcript of its audio."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.rewriting import rewrite
from steerableplex.core.text.words import words
from steerableplex.evaluation.matching.forcing import Forced, force
from steerableplex.evaluation.matching.hearing import Hearing, Passage
from steerableplex.evaluation.matching.near_miss import NearMiss, nearest
from steerableplex.evaluation.matching.phrase_match import Match, find
from steerableplex.evaluation.replies import Reply

RELATED = 0.5
"""Words that are less like the phrase than this are not what STT made of it."""

_NEAR = 0.7
_LIKELY = 0.7
_RULED_OUT = (0.003, 0.02, 0.1)
"""The chance that rules a phrase out, by how many of these hold: the two transcripts agree on what stands in
its place, and that is clearly something else."""
_LONGEST_FORCED = 200
_RUN_DIGITS = 3
_DIGIT_RUN = re.compile(r"[$£€]?\d(?:\W{0,2}\d)+")
_ONE_VALUE = re.compile(r"[$£€][\d,.]+|\d{1,3}[.:,]\d\d")


@dataclass(frozen=True, slots=True)
class Sighting:
    phrase: str
    state: Literal["said", "denied", "unclear", "missed"]
    passages: Sequence[Passage]
    """Each match, or what the models heard in the phrase's place."""
    likeness: float = 1.0


@dataclass(frozen=True, slots=True)
class Search:
    """For a phrase in one transcript of a reply."""

    phrase: str
    reply: Reply
    text: str
    matches: Sequence[Match]
    miss: NearMiss | None
    """The nearest, if there is no match."""
    language: str

    @classmethod
    def of(cls, phrase: str, reply: Reply, text: str, language: str = ENGLISH) -> Self:
        matches = find(text, phrase, language)
        miss = None if matches else nearest(text, phrase, language)
        if miss and miss.is_homophone:
            matches = find(text, text[miss.start : miss.end], language)
        return cls(phrase, reply, text, matches, None if matches else miss, language)

    def again_in(self, text: str) -> Self:
        return self.of(self.phrase, self.reply, text, self.language)

    @property
    def likeness(self) -> float:
        return 1.0 if self.matches else self.miss.likeness if self.miss else 0.0

    @property
    def is_close(self) -> bool:
        return bool(self.matches or (self.miss and self.miss.sounds_close))

    @property
    def passages(self) -> list[Passage]:
        places = [self.miss] if self.miss else self.matches
        return [Passage(self.reply, self.text, place.start, place.end) for place in places]

    @property
    def words(self) -> str:
        return self.passages[0].words if self.passages else ""

    def sighting(self) -> Sighting:
        if not self.matches:
            return Sighting(self.phrase, "missed", self.passages, self.likeness)
        plain = [
            passage for passage, match in zip(self.passages, self.matches, strict=True) if not match.denied
        ]
        return Sighting(self.phrase, "said" if plain else "denied", plain or self.passages)


async def look(first: Search, hearing: Hearing) -> Sighting:
    """`first` searched the call's own transcript. The stronger model hears the reply too.

    That no transcript holds the phrase is not enough to rule it out. Where one has anything like it, the
    audio must speak against it.
    """
    second = first.again_in(await hearing.again(first.reply))
    if second.matches:
        return await _confirm(second, first, hearing)
    return await _in_a_run(second, hearing) or await _weigh(first, second, hearing)


async def _confirm(found: Search, first: Search, hearing: Hearing) -> Sighting:
    """Unless the audio bears out another value or a negation just as well."""
    # The "t" of "can't" is often not sounded, so both models may miss it.
    negated = rewrite(found.words, lexicon(found.language).words.unsounded, found.language)
    rivals = [negated] * (negated != found.words)
    if first.miss and first.miss.has_other_value and first.miss.sounds_close:
        rivals.append(first.words)
    for rival in rivals:
        forced = await _force(rival, found, hearing)
        if _if_likely(forced) if forced else rival == first.words:
            return Sighting(found.phrase, "unclear", [found.passages[0], _alone(rival, found)])
    return found.sighting()


async def _weigh(first: Search, second: Search, hearing: Hearing) -> Sighting:
    best, other = (second, first) if second.likeness >= first.likeness else (first, second)
    phrase, miss = best.phrase, best.miss
    agreed = not first.matches and bool(find(other.text, best.words, best.language))
    # Sound cannot tell "4" from "for".
    if best.likeness < RELATED or (agreed and best.likeness == 1):
        return best.sighting()
    # A primed model takes garbled speech for whatever is suggested, so an unprimed one must have come close.
    may_overrule = not agreed and any(each.is_close for each in (first, second))
    tries: list[Forced] = []
    for search in [best] if agreed else [second, first]:
        if search.likeness >= RELATED and (forced := await _force(phrase, search, hearing)):
            tries.append(forced)
            if may_overrule and (match := _if_likely(forced)):
                return Sighting(phrase, "denied" if match.denied else "said", best.passages[:1])
    against = agreed + bool(miss and (miss.has_other_value or not miss.sounds_close))
    if tries:
        is_ruled_out = all(each.chance < _RULED_OUT[against] or (agreed and not each.match) for each in tries)
    else:
        is_ruled_out = against == 2 or best.likeness < _NEAR
    spelt = None
    if is_ruled_out and _digits(phrase) and any(each.chance >= _RULED_OUT[0] for each in tries):
        # Both models may hear a number rightly and write it wrongly, out of the same habit.
        spelt = await _in_words(best, best.passages[0], hearing)
        is_ruled_out = not spelt.matches and bool(find(spelt.text, best.words, best.language))
    if is_ruled_out and not first.matches:
        return best.sighting()
    if _digits(phrase) and not (miss and miss.has_other_value):
        spelt = spelt or await _in_words(best, best.passages[0], hearing)
        if spelt.matches:
            return Sighting(phrase, spelt.sighting().state, best.passages[:1])
    return Sighting(phrase, "unclear", [*first.passages[:1], *second.passages[:1]])


async def _force(phrase: str, search: Search, hearing: Hearing) -> Forced | None:
    """In the place that the search found. None if it cannot be done."""
    excerpt = await hearing.excerpt(search.passages[0]) if len(phrase) <= _LONGEST_FORCED else None
    if not excerpt:
        return None
    if excerpt.transcript != search.text:
        search = search.again_in(excerpt.transcript)
    if search.likeness < RELATED:
        return None
    place = search.passages[0]
    starts = search.miss.starts if search.miss else [place.start]
    tries: list[Forced] = []
    for start in starts:
        tries.append(await force(phrase, excerpt, start, place.end))
        if _if_likely(tries[-1]):
            break
    return max(tries, key=lambda forced: forced.chance)


async def _in_a_run(search: Search, hearing: Hearing) -> Sighting | None:
    """Where one number ends is STT's guess: "577 at nine twenty" may come out as "577-920"."""
    phrase, wanted = search.phrase, _digits(search.phrase)
    for run in _DIGIT_RUN.finditer(search.text) if len(wanted) >= _RUN_DIGITS else []:
        if wanted not in _digits(run[0]) or wanted == _digits(run[0]) or _ONE_VALUE.fullmatch(run[0]):
            continue
        passage = Passage(search.reply, search.text, *run.span())
        spelt = await _in_words(search, passage, hearing)
        if spelt.matches:
            return Sighting(phrase, spelt.sighting().state, [passage])
        if _digits(run[0]) not in _digits(" ".join(words(spelt.text, search.language))):
            return Sighting(phrase, "unclear", [passage])
    return None


async def _in_words(search: Search, passage: Passage, hearing: Hearing) -> Search:
    excerpt = await hearing.excerpt(passage)
    return search.again_in(await excerpt.model.spell_out(excerpt.speech, search.language) if excerpt else "")


def _if_likely(forced: Forced) -> Match | None:
    return forced.match if forced.chance >= _LIKELY else None


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _alone(heard: str, search: Search) -> Passage:
    return Passage(search.reply, heard, 0, len(heard))
