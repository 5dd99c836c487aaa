"""Words that no listener could tell apart."""

from steerableplex.inference.tts import sounds_of


def homophones(one: str, other: str) -> bool:
    """True for "Jon" and "John", and false for "with oat" and "without"."""
    return sounds_of(one) == sounds_of(other) != []
