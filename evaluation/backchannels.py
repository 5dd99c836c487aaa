"""A listener's "mm-hm", which takes no turn."""

from steerableplex.words import words

_LONGEST_S = 1.0
_WORDS = {"mm", "hmm", "mhm", "uh", "huh", "yeah", "yes", "yep", "okay", "right", "sure", "i", "see"}


def is_backchannel(text: str, seconds: float) -> bool:
    return seconds <= _LONGEST_S and set(words(text)) <= _WORDS
