"""What a model's words must be like to go into a scenario, and which of them a check may rest on."""

import re
from collections.abc import Mapping
from enum import Enum

from rapidfuzz import fuzz

from steerableplex.authoring.generating.ideas import LONGEST_LINE, LONGEST_VALUE
from steerableplex.authoring.generating.speaker import is_the_agents
from steerableplex.authoring.vocabulary import Vocabulary, fact_key, tokens, unique
from steerableplex.core.text.identify import other_language
from steerableplex.core.text.values import Date, Number, Time, agree
from steerableplex.core.text.words import sentences, words

_UNSPOKEN = re.compile(r"[\[\]{}<>`*|\\=~^]|__|\b[xX]{3,}\b|\b[XYZ]{3}\b|://|\.\.\.|…")
"""Placeholders, markup and code."""
_SPEAKER = re.compile(r"^\w+( \w+)?: ")
_FEWEST_WORDS = 3
_LONGEST_LABEL_WORDS = 5
_LONG_NUMBER_DIGITS = 7
_QUOTED = 90


class Flaw(Enum):
    NO_ANSWER = "no usable answer"
    UNSPEAKABLE = "a placeholder, markup or a line that breaks off"
    AGENTS_LINE = "the agent's line in place of the caller's"
    OTHER_LANGUAGE = "another language"
    DUPLICATE = "the same as an earlier scenario"
    UNCHECKABLE = "nothing that a check could rest on"
    UNFOUNDED = "not borne out by the prompt"
    INVALID = "no valid scenario"


class Unusable(Exception):
    def __init__(self, flaw: Flaw) -> None:
        self.flaw = flaw


def callers_line(line: str, vocabulary: Vocabulary, may_ask: bool = False) -> str:
    line = _SPEAKER.sub("", line.strip("\"'“” ")).strip("\"'“” ")
    if len(words(line, vocabulary.language)) < _FEWEST_WORDS or not vocabulary.content(line):
        raise Unusable(Flaw.NO_ANSWER)
    # An endpoint that enforces our bound on the length cuts the line there.
    if (
        len(line) >= LONGEST_LINE - 2
        or _UNSPOKEN.search(line)
        or re.search(r"(?<![\w.@])\w+_\w+(?![\w.]*@)", line)
    ):
        raise Unusable(Flaw.UNSPEAKABLE)
    if other_language([line], vocabulary.language):
        raise Unusable(Flaw.OTHER_LANGUAGE)
    if is_the_agents(line, vocabulary, may_ask):
        raise Unusable(Flaw.AGENTS_LINE)
    return line if line[-1] in ".?!" else f"{line.rstrip(',;:')}."


def spoken_value(value: str) -> str:
    """Nothing if it cannot be spoken. An enum's `oil_change` can."""
    value = (value if "@" in value else value.replace("_", " ")).strip("\"' .")
    is_usable = (
        any(map(str.isalnum, value)) and len(value) < LONGEST_VALUE - 2 and not _UNSPOKEN.search(value)
    )
    return value if is_usable and not value.endswith("?") else ""


def facts_of(details: Mapping[str, str], line: str, vocabulary: Vocabulary) -> dict[str, str]:
    """Without one that the line contradicts, since the caller would then correct an agent that is right."""
    facts, in_line = {}, vocabulary.values(line)
    known = [
        value for each in details.values() if vocabulary.says(line, each) for value in vocabulary.values(each)
    ]
    unexplained = [value for value in in_line if not any(agree(value, each) for each in known)]
    for name, given in details.items():
        key, value = fact_key(name), spoken_value(given)
        own = vocabulary.values(value)
        is_echo = (
            not own
            and not vocabulary.phrasebook.is_yes_or_no(value)
            and vocabulary.stems(value) <= vocabulary.stems(key.replace("_", " "))
        )
        missing = [
            ours for ours in own if not any(agree(ours, theirs) for theirs in in_line) and not _is_long(ours)
        ]
        contradicted = any(agree(ours, theirs) is False for ours in missing for theirs in unexplained)
        if (
            key
            and value
            and key.count("_") < _LONGEST_LABEL_WORDS
            and len(key) < LONGEST_VALUE - 2
            and not is_echo
            and not contradicted
        ):
            facts[key] = value
    # A small model puts a day or a time into the line and forgets to list it.
    kept = [value for each in facts.values() for value in vocabulary.values(each)]
    for unlisted in (each for each in in_line if not any(agree(each, other) for other in kept)):
        if isinstance(unlisted, Time | Date):
            name = vocabulary.phrases.time_labels[isinstance(unlisted, Date)]
            facts.setdefault(fact_key(name), vocabulary.written(unlisted, line))
    return facts


def wordings(value: str, vocabulary: Vocabulary) -> list[str]:
    """An agent that names the value says one of these, whatever its other words."""
    for each in vocabulary.values(value):
        written = vocabulary.written(each, value)
        match each:
            case Date(weekday=int(weekday)):
                return [
                    token for token in tokens(written) if vocabulary.values(token) == [Date(weekday=weekday)]
                ] or [written]
            case Date(day=int(day), days_ahead=None):
                return [written, str(day)]
            case Time(minutes=minutes):
                hour, minute = divmod(minutes, 60)
                return unique([written, f"{hour or 12}:{minute:02}" if minute else str(hour or 12)])
            case Number(digits=digits) if _is_long(each):
                return [written, digits[-4:]]  # Many an agent reads only the end back.
            case Number(digits=digits) if digits != "1":
                return unique([written, written.strip("$£€ ")])
        return []  # "Tomorrow" may come back as a date, and 1 as "a".
    return (
        []
        if vocabulary.phrasebook.is_yes_or_no(value)
        else unique([token for token in vocabulary.content(value) if len(token) > 2])
    )


def sentence_of(prompt: str, quote: str) -> str:
    """The prompt's own words for what a model says that it copied, or nothing if it made them up."""
    if len(quote.split()) < _FEWEST_WORDS:
        return ""
    found = fuzz.partial_ratio_alignment(quote.casefold(), prompt.casefold(), score_cutoff=_QUOTED)
    if not found:
        return ""
    parts = (each.strip("-*#• ") for line in prompt.splitlines() for each in sentences(line))
    return max(parts, key=lambda each: fuzz.ratio(each.casefold(), quote.casefold()))


def _is_long(value: object) -> bool:
    return isinstance(value, Number) and len(value.digits) >= _LONG_NUMBER_DIGITS
