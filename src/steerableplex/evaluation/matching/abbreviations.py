"""Short forms that are read aloud as whole words. One may stand for several, as "Dr." does."""

from functools import cache

from steerableplex.core.language import months, weekdays
from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.rewriting import unaccented


def expansions(word: str, language: str) -> list[str]:
    """A day or a month needs its capital, since "sat" and "sun" are words."""
    listed, calendar = _known(language)
    short = word.casefold()
    if plural := short not in listed and short.removesuffix("s") in listed:
        short = short.removesuffix("s")
    named = [
        name.lower() for name in calendar if 3 <= len(word) <= 5 and name.startswith(word) and name != word
    ]
    return [whole + "s" * plural for whole in listed.get(short, [])] or named


@cache
def _known(language: str) -> tuple[dict[str, list[str]], list[str]]:
    listed = {short: whole for short, *whole in map(str.split, lexicon(language).words.abbreviations)}
    return listed, [unaccented(name).title() for name in (*months(language), *weekdays(language))]
