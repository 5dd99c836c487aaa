"""Whether what an STT heard of our caller is what the caller meant to say."""

import re
from collections import Counter

from rapidfuzz import fuzz

from steerableplex.core.language import ENGLISH, weekdays
from steerableplex.core.text.codes import Code, codes_in
from steerableplex.core.text.lexicon import NOTHING, lexicon
from steerableplex.core.text.numerals import is_number
from steerableplex.core.text.rewriting import unaccented
from steerableplex.core.text.words import contains, likeness, negations, words
from steerableplex.services.tts.espeak import sounds_of
from steerableplex.services.tts.pronounce import with_month_names

_SAME_WORD = 0.75
_SPELLED = re.compile(r"(?<![\w'\u2019])[^\W\d_](?:[-., ]+[^\W\d_](?![\w'\u2019]))+")


def fidelity(heard: str, written: str, spoken: str = "", language: str = ENGLISH) -> float:
    """From 0 to 1. Another number, or a negation more or less, makes it 0: the agent would rightly act on it.

    `spoken` is the whole line, if more was said than the words that count.
    """
    heard, written = _joined_up(heard), _joined_up(with_month_names(written, language))
    if not all(
        _has_number(heard, number, language) for number in filter(is_number, words(written, language))
    ):
        return 0.0
    closest = likeness(heard, written, language)
    pairs = (written, closest.heard), (closest.heard, written), (heard, spoken or written)
    return 0.0 if any(_more_negations(*pair, language) for pair in pairs) else closest.score


def lost_words(heard: str, written: str, language: str = ENGLISH) -> list[str]:
    """Codes, numbers, weekdays and negations must be heard exactly. Other words need only sound right."""
    typed, negating = with_month_names(written, language).split(), negations(language)
    codes = list(zip(typed, codes_in(typed, language), strict=True))
    # The comma keeps apart the numbers on either side of a code.
    plain = words(" ".join(f",{code.after}" if code else word for word, code in codes), language)
    lost = [word for word, code in codes if code and not _has_code(heard, code, language)]
    lost += [word for word in plain if word not in negating and not _has_word(heard, word, language)]
    if _more_negations(written, heard, language) or _more_negations(heard, written, language):
        ours, theirs = words(written, language), words(heard, language)
        lost += sorted(word for word in negating if ours.count(word) != theirs.count(word))
    return lost


def _joined_up(text: str) -> str:
    """Spelled letters as one word, which is how an STT may write them."""
    return _SPELLED.sub(lambda letters: re.sub(r"\W", "", letters[0]), text)


def _other_spellings(word: str, language: str) -> list[str]:
    own = lexicon(language)
    alike = {**own.numbers.homophones, **own.hearing.also_heard_as}
    return [spelling for spelling, meant in alike.items() if meant == word]


def _has_number(heard: str, number: str, language: str) -> bool:
    forms = number.replace("-", " "), *_other_spellings(number, language)
    return any(contains(heard, form, language) for form in forms)


def _has_code(heard: str, code: Code, language: str) -> bool:
    wanted = _signs(" ".join(code.signs), language)
    # `words` turns "seven" into 7, but takes the end of "7RD" for an ordinal's.
    return any(wanted in _signs(text, language) for text in (heard, " ".join(words(heard, language))))


def _signs(text: str, language: str) -> str:
    """An STT writes symbols and spaces as it likes, and the letter O sounds like a zero."""
    bare = re.sub(_symbols(language), "", unaccented(text.casefold()))
    return re.sub(r"[\W_]", "", bare).replace("o", "0")


def _symbols(language: str) -> str:
    """A pattern for the words in the names of those that a code may hold."""
    names = " ".join(name for sign, name in lexicon(language).codes.symbols.items() if sign != "@")
    return rf"\b(?:{'|'.join(unaccented(names).split()) or NOTHING})\b"


def _has_word(heard: str, word: str, language: str) -> bool:
    if is_number(word):
        return _has_number(heard, word, language)
    # "First day" sounds like Thursday, and no agent takes it for that.
    if any(word == unaccented(day).lower() for day in weekdays(language)):
        return word in " ".join(words(heard, language))
    if (
        len(word) <= 2
        or word in lexicon(language).hearing.slight
        or re.fullmatch(_symbols(language), word)
        or likeness(heard, word, language).score >= _SAME_WORD
    ):
        return True
    sounds, others = sounds_of(word, language), words(heard, language)
    return any(fuzz.ratio(sounds, sounds_of(other, language)) / 100 >= _SAME_WORD for other in others)


def _more_negations(text: str, other: str, language: str) -> bool:
    """One that the other text writes as another word for the same sound is still there."""
    ours, theirs = Counter(words(text, language)), Counter(words(other, language))
    respelt = sum(
        max(0, theirs[form] - ours[form])
        for word in negations(language)
        if ours[word] > theirs[word]
        for form in _other_spellings(word, language)
    )
    return sum(ours[word] - theirs[word] for word in negations(language)) > respelt
