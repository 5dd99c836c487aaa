"""How terms sound."""

from collections.abc import Sequence
from functools import lru_cache

from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.numerals import CODE_DIGITS
from steerableplex.core.text.values import Time
from steerableplex.evaluation.matching.terms import Term
from steerableplex.services.tts.espeak import sounds_of


def phonemes(words: Sequence[Term], language: str) -> str:
    return "".join(_of_word(word, language) for term in words for word in _words(term, language))


def worded(time: Time, template: str, language: str) -> str:
    """By one of the language's templates."""
    hour, minute = divmod(time.minutes, 60)
    return template.format(
        hour=hour or 12,
        hour24=hour + 12 if time.pm else hour or 12 * (time.pm is None),
        colon=":" * bool(minute),
        minutes=f"{minute:02}" * bool(minute),
        half="" if time.pm is None else lexicon(language).times.halves[time.pm],
    ).strip()


def _words(term: Term, language: str) -> list[str]:
    own = lexicon(language)
    if term.kind == "ordinal":
        return [own.numbers.ordinal.format(term.text)]
    if isinstance(term.value, Time):
        words = worded(term.value, own.times.sounded, language).split()
        return [{"am": "A.M.", "pm": "P.M."}.get(word, word) for word in words]
    is_code = term.groups and (len(term.text) >= CODE_DIGITS - 1 or term.text[0] == "0")
    words = (
        list(term.text) if is_code else (term.spelt or term.text).replace(":00", "").replace(":", " ").split()
    )
    if isinstance(term.value, str):
        words.insert(1, own.numbers.currencies[term.value])
    return words


@lru_cache(8192)
def _of_word(word: str, language: str) -> str:
    return "".join(sounds_of(word[:100], language))
