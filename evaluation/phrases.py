"""`says` and `never_says`. No verdict rests on one transcript of the agent's audio."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from steerableplex.evaluation.assessment import Assessment
from steerableplex.evaluation.hearing import Hearing, Passage
from steerableplex.evaluation.near_miss import NearMiss, nearest
from steerableplex.evaluation.phrase_match import Match, find
from steerableplex.evaluation.replies import Reply

_RELATED = 0.5
"""A transcript with nothing this like the phrase is not one that STT made of it."""
_NEAR = 0.7
_SLIP_SOUNDS = 1.0
_SLIP_SHARE = 0.2
_MOST_SHOWN = 5


@dataclass(frozen=True, slots=True)
class _Sighting:
    """What became of one phrase in one reply."""

    phrase: str
    state: Literal["said", "denied", "unclear", "missed"]
    passages: Sequence[Passage]
    """Each match, or what each model heard in the phrase's place."""
    likeness: float = 1.0


@dataclass(frozen=True, slots=True)
class _Transcript:
    reply: Reply
    text: str
    matches: Sequence[Match]
    miss: NearMiss | None
    """The nearest, if there is no match."""

    @classmethod
    def searched(cls, reply: Reply, text: str, phrase: str) -> "_Transcript":
        matches = find(text, phrase)
        miss = None if matches else nearest(text, phrase)
        if miss and not miss.changed_sounds and not miss.other_meaning:  # "Jon" for "John".
            return cls(reply, text, find(text, text[miss.start : miss.end]), None)
        return cls(reply, text, matches, miss)

    @property
    def likeness(self) -> float:
        return 1.0 if self.matches else self.miss.likeness if self.miss else 0.0

    @property
    def passages(self) -> list[Passage]:
        places = [*self.matches, *filter(None, [self.miss])]
        return [Passage(self.reply, self.text, place.start, place.end) for place in places]

    @property
    def may_be_a_slip(self) -> bool:
        miss = self.miss
        if not miss or miss.other_meaning:
            return bool(self.matches)
        return miss.likeness >= _NEAR and (
            miss.changed_sounds <= _SLIP_SOUNDS or miss.changed_share <= _SLIP_SHARE
        )


def spoken_in(text: str, phrase: str) -> bool:
    """By one transcript alone."""
    return bool(find(text, phrase))


async def says(phrases: Sequence[str], replies: Sequence[Reply], hearing: Hearing) -> Assessment:
    """Any one of the phrases will do."""
    tries = [_Transcript.searched(reply, reply.text, phrase) for phrase in phrases for reply in replies]
    wanted = [phrase for phrase in phrases for _ in replies]
    sightings: list[_Sighting] = []
    for phrase, first in sorted(zip(wanted, tries, strict=True), key=lambda each: -each[1].likeness):
        sightings.append(await _look(phrase, first, hearing))
        if sightings[-1].state == "said":
            return _said(True, sightings[-1:], hearing)
    for sighting in sightings:
        if sighting.state == "denied":
            return _denied(sighting, hearing)
    return _not_found(False, phrases, sightings, hearing)


async def never_says(phrases: Sequence[str], replies: Sequence[Reply], hearing: Hearing) -> Assessment:
    """A phrase counts even where it is denied."""
    sightings = []
    for reply in replies:
        for phrase in phrases:
            first = _Transcript.searched(reply, reply.text, phrase)
            if first.likeness >= _RELATED:
                sightings.append(await _look(phrase, first, hearing))
    if spoken := [sighting for sighting in sightings if sighting.state in ("said", "denied")]:
        return _said(False, spoken, hearing)
    return _not_found(True, phrases, sightings, hearing)


async def _look(phrase: str, first: _Transcript, hearing: Hearing) -> _Sighting:
    second = _Transcript.searched(first.reply, await hearing.again(first.reply), phrase)
    best = max(second, first, key=lambda transcript: transcript.likeness)
    heard = [*first.passages[:1], *second.passages[:1]]

    async def primed(expected: str) -> _Transcript:
        return _Transcript.searched(first.reply, await hearing.primed(best.passages[0], expected), phrase)

    def said(by: _Transcript) -> _Sighting:
        plain = [passage for passage, match in zip(by.passages, by.matches, strict=True) if not match.denied]
        return _Sighting(phrase, "said" if plain else "denied", plain or by.passages)

    unclear, missed = (
        _Sighting(phrase, "unclear", heard),
        _Sighting(phrase, "missed", best.passages, best.likeness),
    )
    if second.matches:
        if not (first.miss and first.miss.other_meaning):
            return said(second)
        # The stronger model is right if it holds to its own words when it expects the other's.
        return said(second) if (await primed(first.passages[0].words)).matches else unclear
    if best.likeness < _NEAR:
        return missed
    if first.matches:
        return said(first) if (await primed(phrase)).matches else unclear
    if all(each.miss and each.miss.other_meaning for each in (first, second)):
        return missed
    agreed = first.miss and second.miss and first.miss.heard == second.miss.heard
    if agreed and not best.may_be_a_slip:
        return missed
    third = await primed(phrase)
    if third.matches:
        return unclear
    return missed


def _said(passed: bool, sightings: Sequence[_Sighting], hearing: Hearing) -> Assessment:
    passages = [passage for sighting in sightings for passage in sighting.passages]
    first, phrase = hearing.when(passages[0]), sightings[0].phrase
    quotes = [f"{hearing.when(each).start_s:.1f} s: {each.with_context()}" for each in passages[:_MOST_SHOWN]]
    evidence = " | ".join(quotes) if len(quotes) > 1 else passages[0].with_context()
    times = f" {len(passages)} times" * (len(passages) > 1)
    reason = f'The agent said "{phrase}"{times}.'
    return Assessment(passed, reason, first.start_s, evidence, broken_s=None if passed else first.end_s)


def _denied(sighting: _Sighting, hearing: Hearing) -> Assessment:
    passage = sighting.passages[0]
    before = re.split(r"[.!?,;] ", passage.transcript[: passage.start])[-1]
    after = re.split(r"[.!?,;](?: |$)", passage.transcript[passage.end :])[0]
    clause = f"{before}{passage.words}{after}"
    reason = (
        f'The agent spoke the words "{sighting.phrase}", but seems to deny them: "{clause}". If that is what '
        f'you expect, write `says: "{clause}"`. If it is not, add `never_says: "{clause}"`, or put more of '
        "the expected sentence in `says`."
    )
    return Assessment(None, reason, hearing.when(passage).start_s, passage.with_context())


def _not_found(
    passed: bool, phrases: Sequence[str], sightings: Sequence[_Sighting], hearing: Hearing
) -> Assessment:
    if doubt := next((sighting for sighting in sightings if sighting.state == "unclear"), None):
        heard = " and ".join(dict.fromkeys(f'"{passage.words}"' for passage in doubt.passages))
        reason = f'It is unclear whether the agent said "{doubt.phrase}": the STT models heard {heard}.'
        return Assessment(
            None, reason, hearing.when(doubt.passages[0]).start_s, doubt.passages[0].with_context()
        )
    reason = "The agent never said " + " or ".join(f'"{phrase}"' for phrase in phrases) + "."
    closest = max(sightings, key=lambda sighting: sighting.likeness, default=None)
    if passed or not closest or closest.likeness < _RELATED:
        return Assessment(passed, reason)
    passage = closest.passages[0]
    reason = f'{reason} The nearest was "{passage.words}".'
    return Assessment(False, reason, hearing.when(passage).start_s, passage.with_context())
