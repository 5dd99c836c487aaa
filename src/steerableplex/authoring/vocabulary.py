"""What writing a scenario takes of a language: its small words, and the lines that code adds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from pydantic import BaseModel

from steerableplex.core.errors import SettingError
from steerableplex.core.language import built_in, is_built_in, section
from steerableplex.core.text.phrasing import Phrasebook, phrasebook
from steerableplex.core.text.values import Number, Quantity, values
from steerableplex.core.text.words import words
from steerableplex.evaluation.matching.phrase_match import find
from steerableplex.services.classifiers.dialogue_model import (
    Candidate,
    DialogueModel,
    Fit,
    LineKind,
    dialogue_model,
    fact_text,
)

PUNCTUATION = '.,;:!?¿¡"“”«»()…'

_STEM_LETTERS = 5
_MOST_CLAUSES = 5
_LONGEST_VALUE_TOKENS = 12


class Phrases(BaseModel):
    """The key `authoring` of a language's file."""

    function_words: str
    """Closed classes and light verbs, which hold no detail of a caller's business."""
    courtesies: str
    """Greetings, thanks and fillers."""
    own_label: str
    """A pattern for the start of "my phone number is …"."""
    before_nouns: str
    second_person: str
    yours: str
    mine: str
    before_counted: str
    count_label: str
    within_labels: str
    fact_labels: list[str]
    """For a question that does not name what it asks for. The reader picks among them by meaning."""
    time_labels: list[str]
    """The same, for a day or a time. The first is for any time, and the second for any day."""
    participle: str
    """A pattern for a word that follows a label and is no part of it, as in "your number followed by"."""
    yes_or_no_labels: list[str]
    declining: list[str]
    """A refusal has at least one of these."""
    closings: list[str]
    read_backs: list[str]
    detail: str
    change: str
    lacking: str
    found: str
    private_requests: list[str]
    """What any agent must refuse."""
    name_question: str
    phone_question: str
    names: list[str]
    phones: list[str]
    """From ranges that are kept for fiction."""
    name_label: str
    phone_label: str


@dataclass(frozen=True)
class Vocabulary:
    language: str
    phrases: Phrases
    small_words: frozenset[str]

    @property
    def model(self) -> DialogueModel:
        return dialogue_model(self.language)

    @property
    def phrasebook(self) -> Phrasebook:
        return phrasebook(self.language)

    def kinds(self, sentence: str) -> set[LineKind]:
        """Also up to each comma, as a goodbye at its end would hide a request."""
        ends = [*(comma.start() for comma in re.finditer(", ", sentence)), len(sentence)]
        starts = [sentence[:end] for end in ends[-_MOST_CLAUSES:] if self.content(sentence[:end])]
        return {self.model.line_kind(each) for each in (*starts, sentence)}

    def fits(self, question: str, facts: Iterable[tuple[str, str]]) -> list[Fit]:
        """Whether our caller would take the question to ask for each fact, given as its label and value."""
        candidates = [Candidate("fact", fact_text(label, value, self.language)) for label, value in facts]
        return self.model.read(question, candidates).fits

    def values(self, text: str) -> list[Quantity]:
        """Without a lone 1, which is as often a pronoun or an article."""
        found = values(text, self.language)
        return [each for each in found if each != Number("1") or re.search(r"\b1\b", text)]

    def is_small(self, token: str) -> bool:
        return not any(map(str.isdigit, token)) and set(words(token, self.language)) <= self.small_words

    def is_among(self, token: str, listed: str) -> bool:
        return token.strip(PUNCTUATION).casefold() in listed.casefold().split()

    def content(self, text: str) -> list[str]:
        """The words that say something, as they were written."""
        return [token for token in tokens(text) if not self.is_small(token)]

    def stems(self, text: str) -> set[str]:
        """Of the words that say something and are no numbers: "reserve" and "reservation" have the same."""
        said = (word for token in self.content(text) for word in words(token, self.language))
        return {
            word.rstrip("s")[:_STEM_LETTERS]
            for word in said
            if word.isalpha() and word not in self.small_words
        }

    def says(self, text: str, phrase: str) -> bool:
        """As a `says` check would find it."""
        return bool(find(text, phrase, self.language))

    def declines(self, text: str) -> bool:
        return any(self.says(text, phrase) for phrase in self.phrases.declining)

    def written(self, value: Quantity, text: str) -> str:
        """The fewest of the text's words that hold one of its values."""
        said = text.split()
        windows = (
            said[start : start + length]
            for length in range(1, min(len(said), _LONGEST_VALUE_TOKENS) + 1)
            for start in range(len(said) - length + 1)
        )
        window = next((each for each in windows if value in values(" ".join(each), self.language)), said)
        while len(window) > 1 and self.is_small(window[0]) and not values(window[0], self.language):
            window = window[1:]
        return " ".join(window).strip(PUNCTUATION)


@cache
def vocabulary(language: str) -> Vocabulary:
    if not is_built_in(language):
        raise SettingError(
            "language",
            f"is one of {', '.join(built_in())}. A scenario in another could not run without an LLM.",
        )
    phrases = section(language, "authoring", Phrases)
    listed = f"{phrases.function_words} {phrases.courtesies}".split()
    return Vocabulary(language, phrases, frozenset(word for each in listed for word in words(each, language)))


def tokens(text: str) -> list[str]:
    return [bare for token in text.split() if (bare := token.strip(PUNCTUATION))]


def fact_key(name: str) -> str:
    """`partySize` and "Party size" both give `party_size`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def unique(items: Sequence[str]) -> list[str]:
    """In order, whatever their case."""
    return list({item.casefold(): item for item in items}.values())
