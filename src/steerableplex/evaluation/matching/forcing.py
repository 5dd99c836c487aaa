"""How well the audio bears out a phrase, when the STT model is made to write it in a given place."""

import math
import re
from dataclasses import dataclass
from itertools import takewhile

from num2words import num2words
from rapidfuzz import fuzz

from steerableplex.core.language import months
from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.values import Date, Time
from steerableplex.evaluation.matching.hearing import Excerpt
from steerableplex.evaluation.matching.phonetics import worded
from steerableplex.evaluation.matching.phrase_match import Match, find
from steerableplex.evaluation.matching.terms import Term, terms

_WORTH_FOLLOWING = math.log(0.002)


@dataclass(frozen=True, slots=True)
class Forced:
    chance: float
    """That the speech in this place starts with the phrase."""
    match: Match | None
    """None if it goes on to become something else, as "we can" does in "we can't"."""


async def force(phrase: str, excerpt: Excerpt, start: int, end: int) -> Forced:
    """In place of these characters of the transcript.

    The model is primed with the phrase, so a rare name or an odd way to write a value costs it little.
    What it still holds against the phrase comes from the sound.
    """
    model, speech, heard = excerpt.model, excerpt.speech, excerpt.transcript[start:end]
    language = excerpt.language
    phrase = _in_the_manner_of(heard, phrase, language)
    # Words that both have stay as they were transcribed, since a comma or a capital says nothing.
    ours, theirs = phrase.split(), excerpt.transcript[start:].split()
    shared = len(list(takewhile(bool, map(_is_same, ours[:-1], theirs))))
    lead_in = " ".join([*excerpt.transcript[:start].rstrip(" -").split(), *theirs[:shared]])
    words = " ".join(ours[shared:])
    log_prob = await model.log_prob(speech, lead_in, words, phrase, language)
    if not lead_in:  # Whisper takes its hint for the speech before the clip, and so expects no repeat.
        log_prob = max(log_prob, await model.log_prob(speech, "", words[0].upper() + words[1:], "", language))
    if log_prob < _WORTH_FOLLOWING:
        return Forced(math.exp(log_prob), None)
    sequel = await model.go_on(speech, f"{lead_in} {words}".strip(), phrase, language)
    text = f"{excerpt.transcript[:start]}{phrase}{sequel}"
    return Forced(
        math.exp(log_prob), next((each for each in find(text, phrase, language) if each.end > start), None)
    )


def _is_same(one: str, other: str) -> bool:
    return re.sub(r"\W+$", "", one).casefold() == re.sub(r"\W+$", "", other).casefold()


def _in_the_manner_of(heard: str, phrase: str, language: str) -> str:
    """Its values as the agent seems to have put them: "3/15" is spoken with the month first or last."""
    written = phrase = " ".join(phrase.split())
    for term in reversed(terms(written, True, language)):
        if forms := _spoken_forms(term, written[term.start : term.end], language):
            form = max(forms, key=lambda form: fuzz.ratio(form, heard))
            phrase = f"{phrase[: term.start]}{form}{phrase[term.end :]}"
    symbol = heard[:1] * (heard[:1] in lexicon(language).numbers.currencies and phrase[0].isdecimal())
    return symbol + phrase.strip(".,!?") if find(symbol + phrase, written, language) else written


def _spoken_forms(term: Term, written: str, language: str) -> list[str]:
    own = lexicon(language)
    match term.value:
        case Date(year=year, month=int(month), day=int(day)):
            name, nth = months(language)[month - 1], num2words(day, to="ordinal_num", lang=language)
            forms = (form + own.dates.spoken_year * bool(year) for form in own.dates.spoken)
            return [form.format(day=day, nth=nth, month=name, year=year) for form in forms]
        case Time() as time:
            return [written, *(worded(time, form, language) for form in own.times.spoken)]
    return []
