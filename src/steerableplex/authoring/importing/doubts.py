"""Where two STT models differ on the words that a scenario uses."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from steerableplex.authoring.importing.exchanges import Words
from steerableplex.authoring.scenario_file import quoted
from steerableplex.authoring.vocabulary import Vocabulary, tokens
from steerableplex.core.text.words import words


def doubts(line: Words, used: str, vocabulary: Vocabulary) -> Iterator[str]:
    """Spelling and small words do not count, but a negation does."""
    if not (used and line.text):
        return
    if not line.other:
        yield "only one of two STT models heard words here"
        return
    ours, theirs = (tokens(text) for text in line.both)
    plain, other_plain = ([_plain(token, vocabulary) for token in side] for side in (ours, theirs))
    for _, start, end, other_start, other_end in SequenceMatcher(
        None, plain, other_plain, False
    ).get_opcodes():
        one, other = " ".join(ours[start:end]), " ".join(theirs[other_start:other_end])
        differ = "".join(plain[start:end]) != "".join(other_plain[other_start:other_end])
        tells = vocabulary.content(f"{one} {other}") or vocabulary.declines(f"{one} {other}")
        is_used = not one or any(each in _plain(used, vocabulary) for each in plain[start:end])
        if differ and tells and is_used:
            if one and other:
                yield f"{quoted(one)} may be {quoted(other)}"
            else:
                yield f"{quoted(one)} may not have been said" if one else f"{quoted(other)} may be missing"


def _plain(text: str, vocabulary: Vocabulary) -> str:
    return "".join(words(text, vocabulary.language)).replace("-", "")
