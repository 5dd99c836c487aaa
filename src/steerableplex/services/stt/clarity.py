"""Whether what an STT heard of our caller is what the caller meant to say."""

import calendar
import re
from collections import Counter

from rapidfuzz import fuzz

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.codes import Code, codes_in
from steerableplex.core.text.numerals import DIGIT_HOMOPHONES, is_number
from steerableplex.core.text.words import NEGATIONS, contains, likeness, words
from steerableplex.services.tts.espeak import sounds_of
from steerableplex.services.tts.pronounce import with_month_names

_SAME_WORD = 0.75
_ALSO_HEARD_AS = {
    **DIGIT_HOMOPHONES,
    **{"a": "1", "an": "1", "know": "no", "number": "no", "knot": "not", "nun": "none"},
}
_SLIGHT = {
    *("the", "and", "that", "this", "would", "could", "can", "will"),
    *("please", "just", "have", "are", "for", "with"),
}
_WEEKDAYS = {day.lower() for day in calendar.day_name}
_SYMBOL = re.compile(r"\b(dot|dash|underscore|plus|slash)\b")
_SPELLED = re.compile(r"(?<![\w'\u2019])[^\W\d_](?:[-., ]+[^\W\d_](?![\w'\u2019]))+")


def fidelity(heard: str, written: str, spoken: str = "", language: str = ENGLISH) -> float:
    """From 0 to 1. Another number, or a negation more or less, makes it 0: the agent would rightly act on it.

    `spoken` is the whole line, if more was said than the words that count.
    """
    heard, written = _joined_up(heard), _joined_up(with_month_names(written))
    if not all(_has_number(heard, number) for number in filter(is_number, words(written))):
        return 0.0
    closest = likeness(heard, written)
    lost = _more_negations(written, closest.heard)
    added = _more_negations(closest.heard, written) or _more_negations(heard, spoken or written)
    return 0.0 if lost or added else closest.score


def lost_words(heard: str, written: str, language: str = ENGLISH) -> list[str]:
    """Codes, numbers, weekdays and negations must be heard exactly. Other words need only sound right."""
    typed = with_month_names(written).split()
    codes = codes_in(typed)
    # The comma keeps apart the numbers on either side of a code.
    plain = " ".join(f",{code.after}" if code else word for word, code in zip(typed, codes, strict=True))
    lost = [word for word, code in zip(typed, codes, strict=True) if code and not _has_code(heard, code)]
    lost += [word for word in words(plain) if word not in NEGATIONS and not _has_word(heard, word)]
    if _more_negations(written, heard) or _more_negations(heard, written):
        lost += sorted(word for word in NEGATIONS if words(written).count(word) != words(heard).count(word))
    return lost


def _joined_up(text: str) -> str:
    """Spelled letters as one word, which is how an STT may write them."""
    return _SPELLED.sub(lambda letters: re.sub(r"\W", "", letters[0]), text)


def _other_spellings(word: str) -> list[str]:
    return [spelling for spelling, meant in _ALSO_HEARD_AS.items() if meant == word]


def _has_number(heard: str, number: str) -> bool:
    return any(contains(heard, form) for form in (number.replace("-", " "), *_other_spellings(number)))


def _has_code(heard: str, code: Code) -> bool:
    wanted = _signs(" ".join(code.signs))
    # `words` turns "seven" into 7, but takes the end of "7RD" for an ordinal's.
    return wanted in _signs(heard) or wanted in _signs(" ".join(words(heard)))


def _signs(text: str) -> str:
    """An STT writes symbols and spaces as it likes, and the letter O sounds like a zero."""
    return re.sub(r"[\W_]", "", _SYMBOL.sub("", text.casefold())).replace("o", "0")


def _has_word(heard: str, word: str) -> bool:
    if is_number(word):
        return _has_number(heard, word)
    if word in _WEEKDAYS:  # "First day" sounds like Thursday, and no agent takes it for that.
        return word in " ".join(words(heard))
    if (
        len(word) <= 2
        or word in _SLIGHT
        or _SYMBOL.fullmatch(word)
        or likeness(heard, word).score >= _SAME_WORD
    ):
        return True
    sounds = sounds_of(word)
    return any(fuzz.ratio(sounds, sounds_of(other)) / 100 >= _SAME_WORD for other in words(heard))


def _more_negations(text: str, other: str) -> bool:
    """One that the other text writes as another word for the same sound is still there."""
    ours, theirs = Counter(words(text)), Counter(words(other))
    respelt = sum(
        max(0, theirs[form] - ours[form])
        for word in NEGATIONS
        if ours[word] > theirs[word]
        for form in _other_spellings(word)
    )
    return sum(ours[word] - theirs[word] for word in NEGATIONS) > respelt
