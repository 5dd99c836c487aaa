"""Whether the agent said a phrase in one reply. No answer rests on one transcript of its audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from steerableplex.evaluation.denial import NEGATORS
from steerableplex.evaluation.hearing import Hearing, Passage
from steerableplex.evaluation.near_miss import NearMiss, nearest
from steerableplex.evaluation.phrase_match import Match, find
from steerableplex.evaluation.replies import Reply

RELATED = 0.5
"""Words that are less like the phrase than this are not what STT made of it."""

_NEAR = 0.7
_ALL_BUT_ONE_SOUND = 0.88
_SLIP_SOUNDS = 1.5
_SLIP_SHARE = 0.3
_SLIGHT_LETTERS = 3
_TELLING_DIGITS = 3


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

    @classmethod
    def of(cls, phrase: str, reply: Reply, text: str) -> Self:
        matches = find(text, phrase)
        miss = None if matches else nearest(text, phrase)
        if miss and miss.is_homophone:
            matches = find(text, text[miss.start : miss.end])
        return cls(phrase, reply, text, matches, None if matches else miss)

    @property
    def likeness(self) -> float:
        return 1.0 if self.matches else self.miss.likeness if self.miss else 0.0

    @property
    def passages(self) -> list[Passage]:
        places = [self.miss] if self.miss else self.matches
        return [Passage(self.reply, self.text, place.start, place.end) for place in places]

    @property
    def words(self) -> str:
        return self.passages[0].words if self.passages else ""

    @property
    def is_close(self) -> bool:
        """Whether a miss sounds so like the phrase that even a good listener might mix them up."""
        miss = self.miss
        if not miss or miss.likeness < _NEAR or not miss.is_distinctive:
            return False
        return miss.omits or miss.changed_sounds <= _SLIP_SOUNDS or miss.changed_share <= _SLIP_SHARE

    @property
    def is_plain_slip(self) -> bool:
        """One sound of an ordinary word differs, as in "that bin is invalid", and no meaning hangs on it."""
        miss = self.miss
        if not miss or miss.omits or miss.changed_sounds > 1 or miss.likeness < _ALL_BUT_ONE_SOUND:
            return False
        rivals = " ".join(miss.rivals)
        return rivals.islower() and not NEGATORS & set(rivals.split())

    @property
    def contradicts(self) -> bool:
        return bool(self.miss and self.miss.other_meaning)

    def is_backed_by(self, other: "Search") -> bool:
        """Whether the other transcript has the same words in the phrase's place."""
        if not self.miss or other.matches:
            return False
        rivals = self.miss.rivals
        telling = all(len(rival) > _SLIGHT_LETTERS or _digits(rival) for rival in rivals)
        parts = rivals if rivals and telling and self.likeness >= _NEAR else [self.words]
        return all(Search.of(part, other.reply, other.text).matches for part in parts)

    def shares_a_name_with(self, other: "Search") -> bool:
        ours, theirs = (" ".join(each.miss.rivals if each.miss else []).split() for each in (self, other))
        return any(word.istitle() and word.isalpha() for word in {*ours} & {*theirs})

    @property
    def has_the_digits(self) -> bool:
        """STT may run two numbers into one."""
        wanted = _digits(self.phrase)
        return len(wanted) >= _TELLING_DIGITS and wanted in _digits(self.words)

    def sighting(self) -> Sighting:
        if not self.matches:
            return Sighting(self.phrase, "missed", self.passages, self.likeness)
        plain = [
            passage for passage, match in zip(self.passages, self.matches, strict=True) if not match.denied
        ]
        return Sighting(self.phrase, "said" if plain else "denied", plain or self.passages)


async def look(first: Search, hearing: Hearing) -> Sighting:
    """`first` searched the call's own transcript. The stronger model hears the reply too.

    If that leaves doubt, it is primed with the phrase. It then writes the phrase for speech that it had
    garbled, and seldom for other speech, unless that sounds almost the same.
    """
    phrase, reply = first.phrase, first.reply
    second = Search.of(phrase, reply, await hearing.again(reply))
    best, other = (second, first) if second.likeness >= first.likeness else (first, second)
    has_rival = first.contradicts and first.is_close and len(_digits(first.words)) == len(_digits(phrase))
    if second.matches and not has_rival:
        return second.sighting()
    agreed = best.is_backed_by(other)
    if best.likeness < RELATED or (agreed and (best.contradicts or not best.is_close)):
        return best.sighting()
    unclear = Sighting(phrase, "unclear", [*first.passages[:1], *second.passages[:1]])
    # Primed with the weaker model's number, the stronger one is right if it holds to its own.
    primed = await hearing.primed(best.passages[0], first.words if second.matches else phrase)
    if primed is None:
        return unclear if best.likeness >= _NEAR else best.sighting()
    third = Search.of(phrase, reply, primed)
    if not third.matches:
        is_possible = best.matches or (
            not agreed and any(each.has_the_digits for each in (first, second, third))
        )
        return unclear if is_possible else best.sighting()
    if best.matches:
        return best.sighting()
    if (agreed and not best.is_plain_slip) or (best.shares_a_name_with(other) and best.is_close):
        return unclear
    return Sighting(phrase, third.sighting().state, best.passages)


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))
