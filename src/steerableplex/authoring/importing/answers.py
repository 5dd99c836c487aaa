"""The facts in a caller's answer, each under a name by which the reader will find it again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from steerableplex.authoring.vocabulary import PUNCTUATION, Vocabulary, tokens, unique
from steerableplex.core.text.values import Number, Quantity, values
from steerableplex.core.text.words import sentences

_FITS = 0.5
_SURE = 0.85
_PLAIN_VALUE_WORDS = 3
_LONGEST_VALUE_WORDS = 16
_LONGEST_LABEL_WORDS = 4
_LONGEST_LABEL = 60
_MOST_LABELS = 12
_SIGNS = re.compile(r"[^\W_](?:[ ,.-]+[^\W_]){2,}")
_ABBREVIATION = re.compile(r"[A-Z][a-z]{1,2}\.")


@dataclass(frozen=True, slots=True)
class Detail:
    value: str
    label: str = ""
    """What the caller itself called it."""

    @property
    def is_spelling(self) -> bool:
        return bool(_SIGNS.fullmatch(self.value)) and not any(map(str.isdigit, self.value))


def clauses(line: str, vocabulary: Vocabulary) -> list[str]:
    """Its sentences, cut again before each "my number is". A stop within a number or a title ends none."""
    whole: list[str] = []
    for sentence in sentences(line):
        last, first = whole[-1].split()[-1] if whole else "", sentence.split()[0]
        is_title = _ABBREVIATION.fullmatch(last) and not vocabulary.is_small(last)
        if is_title or (_is_sign(last) and _is_sign(first)):
            whole[-1] = f"{whole[-1] if is_title else whole[-1].rstrip('.')} {sentence}"
        else:
            whole.append(sentence)
    found = []
    for sentence in whole:
        starts = [
            match.start() for match in re.finditer(vocabulary.phrases.own_label, sentence, re.IGNORECASE)
        ]
        cuts = [
            at
            for at in starts
            if vocabulary.content(sentence[:at]) and re.search(",|\\band\\b", sentence[:at])
        ]
        found += [sentence[start:end].strip() for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return found


def detail_in(clause: str, vocabulary: Vocabulary) -> Detail | None:
    """The value without the words around it. None if it cannot stand without them."""
    own = re.search(vocabulary.phrases.own_label, clause, re.IGNORECASE)
    if own and not vocabulary.content(own["label"]):
        own = None
    said = clause[own.end() if own else 0 :].split()
    marked = [at for at, token in enumerate(said) if _stands_out(token, bool(at or own), vocabulary)]
    kept = [at for at, token in enumerate(said) if at in marked or not vocabulary.is_small(token)]
    if not kept:
        return None
    start, end = kept[0], kept[-1] + 1
    if end - start > _PLAIN_VALUE_WORDS and marked:
        start, end = _around(marked, said, vocabulary)
    elif not marked and not own:
        tail = [token for token in said[end:] if not _is_filler(token, vocabulary)]
        if len(kept) != end - start or end - start > _PLAIN_VALUE_WORDS or len(tail) > 1:
            return None
    start, end = _whole_values(start, end, said, vocabulary)
    lead = " ".join(said[:start]).rpartition(",")[2]
    if end - start > _LONGEST_VALUE_WORDS or vocabulary.declines(lead):
        return None
    inner = [token for token in said[start:end] if not _is_filler(token, vocabulary)]
    value = " ".join(inner).strip(PUNCTUATION)
    if _SIGNS.fullmatch(value) and re.search(r"\d", value) and re.search(r"[^\W\d]", value):
        value = re.sub(r"[\W_]", "", value).upper()  # A code, which the caller spells by itself.
    is_usable = any(map(str.isalnum, value)) and len(value) <= 300
    return Detail(value, own["label"].lower() if own else "") if is_usable else None


def labels_for(question: str, value: str, vocabulary: Vocabulary) -> list[str]:
    """Those that the reader takes the question to ask for, the best first. Its own nouns come before ours."""
    nouns, others = _phrases(question, vocabulary)
    ranked, phrases = [], vocabulary.phrases
    is_time = any(not isinstance(each, Number) for each in vocabulary.values(value))
    usual = phrases.time_labels if is_time else phrases.fact_labels
    for group, least in ((nouns, _FITS), (usual, _FITS), (others, _SURE)):
        fits = dict(zip(group, vocabulary.fits(question, [(label, value) for label in group]), strict=True))
        ranked += sorted(
            (each for each in group if fits[each].chance >= least), key=lambda each: -fits[each].chance
        )
    return unique(ranked or usual[:is_time])


def yes_or_no_fact(question: str, says_yes: bool, vocabulary: Vocabulary) -> tuple[str, bool] | None:
    """Its label, and whether it holds: a no to "Is this your first visit?" makes an existing patient."""
    labels = vocabulary.phrases.yes_or_no_labels
    label, fit = max(
        zip(labels, vocabulary.fits(question, [(label, "yes") for label in labels]), strict=True),
        key=lambda pair: pair[1].chance,
    )
    if min(fit.chance, fit.polarity_chance) < _SURE or fit.polarity == "either":
        return None
    return label, says_yes == (fit.polarity == "same")


def _phrases(question: str, vocabulary: Vocabulary) -> tuple[list[str], list[str]]:
    """Each run of words that say something: those that follow a determiner, and the rest."""
    nouns, others, phrases = [], [], vocabulary.phrases
    for before, run in _runs(question, vocabulary):
        label = " ".join(run[:-1] if run[1:] and re.search(phrases.participle, run[-1]) else run).lower()
        if len(run) > _LONGEST_LABEL_WORDS or len(label) > _LONGEST_LABEL:
            continue
        if vocabulary.is_among(before, phrases.before_counted):
            nouns.append(phrases.count_label.format(label=label))
        elif vocabulary.is_among(before, phrases.before_nouns):
            nouns.append(label)
        else:
            others.append(label)
    return nouns[-_MOST_LABELS:], others[-_MOST_LABELS:]


def _runs(question: str, vocabulary: Vocabulary) -> Iterator[tuple[str, list[str]]]:
    """Each with the word before it."""
    for part in re.split(f"[{re.escape(PUNCTUATION)}]", question):
        said, before, run = part.split(), "", list[str]()
        for token, following in zip([*said, ""], [*said[1:], "", ""], strict=False):
            is_link = vocabulary.is_among(
                token, vocabulary.phrases.within_labels
            ) and not vocabulary.is_small(following)
            if not vocabulary.is_small(token) or (run and is_link):
                run.append(token)
            elif not is_link:
                yield from [(before, run)] * bool(run)
                before, run = token, []


def _stands_out(token: str, is_within: bool, vocabulary: Vocabulary) -> bool:
    """A number, a day, an address or a proper noun."""
    bare = token.strip(PUNCTUATION)
    is_name = is_within and bare[:1].isupper() and (not vocabulary.is_small(bare) or bare[1:].isalpha())
    return bool(re.search(r"[\d@]", bare) or vocabulary.values(bare)) or (
        is_name and not _is_filler(bare, vocabulary)
    )


def _around(marked: Sequence[int], said: Sequence[str], vocabulary: Vocabulary) -> tuple[int, int]:
    """From the first marked word to the last, with the words that belong to them."""
    start, end = marked[0], marked[-1] + 1
    while start and not vocabulary.is_small(said[start - 1]) and said[start - 1][-1].isalnum():
        start -= 1
    while end < len(said) and not vocabulary.is_small(said[end]) and said[end - 1][-1].isalnum():
        end += 1
    return start, end


def _whole_values(start: int, end: int, said: Sequence[str], vocabulary: Vocabulary) -> tuple[int, int]:
    """Small words are part of "one thousand", "ten in the morning" and "the 4th of this month"."""

    def held(start: int, end: int) -> list[Quantity]:
        return vocabulary.values(" ".join(said[start:end]))

    if start and values(said[start - 1], vocabulary.language) and values(said[start], vocabulary.language):
        start -= 1
    whole, longer = held(start, len(said)), end
    while longer < len(said) and held(start, longer) != whole:
        longer += 1
    if longer > end and vocabulary.is_among(said[longer - 1], vocabulary.phrases.within_labels):
        longer = next(
            (at + 1 for at in range(longer, len(said)) if not vocabulary.is_small(said[at])), longer
        )
    return start, longer


def _is_filler(token: str, vocabulary: Vocabulary) -> bool:
    return (
        vocabulary.is_among(token, vocabulary.phrases.courtesies) and token.lower().strip(PUNCTUATION) != "oh"
    )


def _is_sign(token: str) -> bool:
    bare = "".join(tokens(token))
    return bare.replace("-", "").isdecimal() or (len(bare) == 1 and token.endswith("."))
