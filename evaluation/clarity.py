"""Whether what an STT heard of our caller is what the caller meant to say."""

import re
from collections import Counter
from collections.abc import Iterable

from steerableplex.inference.homophones import homophones
from steerableplex.numerals import is_number
from steerableplex.words import contains, likeness, sounds_alike, words

_SAME_WORD = 0.75
_NEGATIONS = {
    *("no", "nope", "not", "never", "without", "none"),
    *("nothing", "nobody", "nowhere", "neither", "nor"),
}
_ALSO_HEARD_AS = {
    **{"1": ("won", "a", "an"), "2": ("to", "too"), "4": ("for",), "8": ("ate",)},
    **{"no": ("know", "number"), "not": ("knot",), "none": ("nun",)},
}
_SLIGHT = {
    *("the", "and", "that", "this", "would", "could", "can", "will"),
    *("please", "just", "have", "are", "for", "with"),
}
_WRITTEN_AS = {"dot": ".", "dash": "-", "underscore": "_", "plus": "+", "slash": "/"}
_SPELLED = re.compile(r"(?<![\w'\u2019])[^\W\d_](?:[-., ]+[^\W\d_](?![\w'\u2019]))+")
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+|\S+@\S+")
_MOST_WORDS_FOR_A_NAME = 3


def fidelity(heard: str, written: str, spoken: str = "") -> float:
    """From 0 to 1. Another number, or a negation more or less, makes it 0: the agent would rightly act on it.

    `spoken` is the whole line, if more was said than the words that count.
    """
    heard, written = _joined_up(heard), _joined_up(written)
    if not all(_has_number(heard, number) for number in filter(is_number, words(written))):
        return 0.0
    closest = likeness(heard, written)
    lost = _more_negations(written, closest.heard)
    added = _more_negations(closest.heard, written) or _more_negations(heard, spoken or written)
    return 0.0 if lost or added else closest.score


def lost_words(heard: str, written: str, facts: Iterable[str] = ()) -> list[str]:
    """The words that matter and were not heard. A name need only sound right."""
    heard, written = _joined_up(heard), _joined_up(written)
    names = {word for name in (*_NAME.findall(written), *facts) for word in words(name)}
    negation_lost = _more_negations(written, heard)
    lost = []
    for word in words(written):
        if word in _NEGATIONS:
            clear = not negation_lost
        elif is_number(word):
            clear = _has_number(heard, word)
        else:
            clear = _has_word(heard, word) or (word in names and _has_name(heard, word))
        lost += [word] * (not clear)
    return lost


def _joined_up(text: str) -> str:
    """Spelled letters as one word, which is how an STT may write them."""
    return _SPELLED.sub(lambda letters: re.sub(r"\W", "", letters[0]), text)


def _has_number(heard: str, number: str) -> bool:
    return any(contains(heard, form) for form in (number.replace("-", " "), *_ALSO_HEARD_AS.get(number, ())))


def _has_word(heard: str, word: str) -> bool:
    if len(word) <= 2 or word in _SLIGHT or (word in _WRITTEN_AS and _WRITTEN_AS[word] in heard.rstrip(".")):
        return True
    return contains(heard, word) or likeness(heard, word).score >= _SAME_WORD


def _has_name(heard: str, name: str) -> bool:
    tokens = words(heard)
    if any(name in token for token in tokens):  # The pieces of an address may be written as one word.
        return True
    stretches = (
        " ".join(tokens[start : start + length])
        for length in range(1, _MOST_WORDS_FOR_A_NAME + 1)
        for start in range(len(tokens) - length + 1)
    )
    return any(sounds_alike(stretch, name) or homophones(stretch, name) for stretch in stretches)


def _more_negations(text: str, other: str) -> bool:
    """One that the other text writes as another word for the same sound is still there."""
    ours, theirs = Counter(words(text)), Counter(words(other))
    respelt = sum(
        max(0, theirs[form] - ours[form])
        for word in _NEGATIONS
        if ours[word] > theirs[word]
        for form in _ALSO_HEARD_AS.get(word, ())
    )
    return sum(ours[word] - theirs[word] for word in _NEGATIONS) > respelt
