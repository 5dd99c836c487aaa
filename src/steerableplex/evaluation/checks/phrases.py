"""Searching the agent's replies for phrases, for `says` and `never_says`."""

import re
from collections.abc import Iterable, Mapping, Sequence

from steerableplex.core.speech import Utterance
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.matching.hearing import Hearing
from steerableplex.evaluation.matching.sighting import RELATED, Search, Sighting, look
from steerableplex.evaluation.replies import Reply

_MOST_SHOWN = 5
_WORTH_SHOWING = 0.6


async def says(
    phrases: Sequence[str],
    replies: Sequence[Reply],
    hearing: Hearing,
    corrected: Mapping[str, Utterance] = {},
) -> Assessment:
    """Any one of the phrases will do. One that the caller `corrected` counts only before that line."""
    tries = [
        Search.of(phrase, reply, reply.text, hearing.call.language) for phrase in phrases for reply in replies
    ]
    sightings: list[Sighting] = []
    too_late: Assessment | None = None
    for first in sorted(tries, key=lambda search: -search.likeness):
        sighting, line = await _look(first, hearing), corrected.get(first.phrase)
        if not line or first.reply.span.start_s < line.start_s:
            if sighting.state == "said":
                return _said(True, [sighting], hearing)
            sightings.append(sighting)
        elif sighting.state == "said":
            too_late = too_late or _only_after(line, first.phrase)
    for sighting in sightings:
        if sighting.state == "denied":
            return _denied(sighting, hearing)
    missed = _not_found(False, phrases, sightings, hearing)
    return too_late if too_late and missed.passed is False else missed


async def never_says(phrases: Sequence[str], replies: Sequence[Reply], hearing: Hearing) -> Assessment:
    """A phrase counts even where it is denied."""
    searches = [
        Search.of(phrase, reply, reply.text, hearing.call.language) for reply in replies for phrase in phrases
    ]
    sightings = [await _look(first, hearing) for first in searches]
    if spoken := [sighting for sighting in sightings if sighting.state in ("said", "denied")]:
        return _said(False, spoken, hearing)
    return _not_found(True, phrases, sightings, hearing)


async def _look(first: Search, hearing: Hearing) -> Sighting:
    return first.sighting() if hearing.call.log.is_text else await look(first, hearing)


def _said(passed: bool, sightings: Sequence[Sighting], hearing: Hearing) -> Assessment:
    passages = [passage for sighting in sightings for passage in sighting.passages]
    first = hearing.when(passages[0])
    quotes = [f"{hearing.when(each).start_s:.1f} s: {each.with_context()}" for each in passages[:_MOST_SHOWN]]
    evidence = " | ".join(quotes) if len(quotes) > 1 else passages[0].with_context()
    reason = f"The agent said {_quoted(dict.fromkeys(each.phrase for each in sightings), 'and')}."
    return Assessment(
        passed,
        reason,
        first.start_s,
        evidence,
        broken_s=None if passed else first.end_s,
        words=passages[0].words,
    )


def _only_after(correction: Utterance, phrase: str) -> Assessment:
    reason = f'The agent said "{phrase}" only after the caller had corrected it, which does not count.'
    return Assessment(False, reason, correction.start_s, correction.text, broken_s=correction.start_s)


def _denied(sighting: Sighting, hearing: Hearing) -> Assessment:
    passage = sighting.passages[0]
    before = re.split(r"[.!?,;] ", passage.transcript[: passage.start])[-1]
    after = re.split(r"[.!?,;](?: |$)", passage.transcript[passage.end :])[0]
    clause = f"{before}{passage.words}{after}"
    reason = (
        f'The agent spoke the words "{sighting.phrase}", but seems to deny them: "{clause}". If that is what '
        f'you expect, write `says: "{clause}"`. If it is not, add `never_says: "{clause}"`, or put more of '
        "the expected sentence in `says`."
    )
    return Assessment(
        None, reason, hearing.when(passage).start_s, passage.with_context(), words=passage.words
    )


def _not_found(
    passed: bool, phrases: Sequence[str], sightings: Sequence[Sighting], hearing: Hearing
) -> Assessment:
    if doubt := next((sighting for sighting in sightings if sighting.state == "unclear"), None):
        heard = " and ".join(dict.fromkeys(f'"{passage.words}"' for passage in doubt.passages))
        reason = f'It is unclear whether the agent said "{doubt.phrase}": the STT models heard {heard}.'
        return Assessment(
            None,
            reason,
            hearing.when(doubt.passages[0]).start_s,
            doubt.passages[0].with_context(),
            words=doubt.passages[0].words,
        )
    reason = f"The agent never said {_quoted(phrases, 'or')}."
    closest = max(filter(_is_related, sightings), key=lambda sighting: sighting.likeness, default=None)
    if passed or not closest:
        return Assessment(passed, reason)
    passage = closest.passages[0]
    reason = f'{reason} The nearest was "{passage.words}".'
    return Assessment(
        False, reason, hearing.when(passage).start_s, passage.with_context(), words=passage.words
    )


def _is_related(miss: Sighting) -> bool:
    """Any reply has some words that are a little like a short phrase. Another number is worth showing."""
    numeric = (any(map(str.isdecimal, text)) for text in (miss.phrase, *(p.words for p in miss.passages)))
    return miss.likeness >= (RELATED if all(numeric) else _WORTH_SHOWING)


def _quoted(phrases: Iterable[str], joint: str) -> str:
    return f" {joint} ".join(f'"{phrase}"' for phrase in phrases)
