"""A call's language, as the director needs it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from steerableplex.core.language import section
from steerableplex.core.speech import Value
from steerableplex.core.text.phrasing import NEVER, Phrasebook, phrasebook
from steerableplex.core.text.values import Quantity, values
from steerableplex.core.text.words import contains, likeness, words
from steerableplex.director.menu import Keypad, keypad
from steerableplex.services.classifiers.dialogue_model import LineKind, dialogue_model


class Cues(Value):
    """The `cues` of a language's file: small words that give a turn its form. A reader finds the meaning."""

    alternative: re.Pattern[str] = NEVER
    sides: re.Pattern[str] = NEVER
    """The word on each side of an either-or question."""
    between_options: re.Pattern[str] = re.compile(r"[.;?]\s")
    interrogative: re.Pattern[str] = NEVER
    """Where a question starts within a sentence."""
    points_back: re.Pattern[str] = NEVER
    subject: re.Pattern[str] = NEVER
    """What a reply's `when` is about."""
    as_in: re.Pattern[str] = NEVER
    """A spelled letter with its word."""
    opener: re.Pattern[str] = re.compile(r"\W*(\w+)[,.!]")
    """The first word of a line, where it may be a yes or a no."""
    plural: re.Pattern[str] = NEVER
    """An ending that a menu's entry and a goal's name for it need not share."""
    yes_or_no: re.Pattern[str] = NEVER
    """A closing "Answer yes or no", whose "or" offers no choice."""
    day_and_time: str = " "

    # The rest are matched against plain words, as `words` gives them.
    which: re.Pattern[str] = NEVER
    open_question: re.Pattern[str] = NEVER
    what_day: re.Pattern[str] = NEVER
    what_time: re.Pattern[str] = NEVER
    first_name: re.Pattern[str] = NEVER
    last_name: re.Pattern[str] = NEVER
    """A question that names this part of a name, and not the other."""
    has_any: re.Pattern[str] = NEVER
    symbols: re.Pattern[str] = NEVER
    none: list[str] = []
    polite: frozenset[str] = frozenset()
    """The first four letters of words that say nothing of the caller's business."""
    date_parts: dict[str, str] = {"day": "", "month": "", "year": ""}
    """In the order in which a date is keyed in."""


@dataclass(frozen=True)
class Language:
    code: str
    phrases: Phrasebook
    cues: Cues
    keypad: Keypad
    line_kinds: Mapping[str, LineKind] = field(default_factory=dict)
    """What the scenario's lines do, where an LLM had to say."""

    def words(self, text: str) -> list[str]:
        return words(text, self.code)

    def values(self, text: str) -> list[Quantity]:
        return values(text, self.code)

    def contains(self, text: str, phrase: str) -> bool:
        return contains(text, phrase, self.code)

    def likeness(self, text: str, phrase: str) -> float:
        return likeness(text, phrase, self.code).score

    def has(self, cue: re.Pattern[str], text: str) -> bool:
        """Among the text's plain words."""
        return bool(cue.search(" ".join(self.words(text))))

    def has_alternative(self, text: str) -> bool:
        return bool(self.cues.alternative.search(text.lower()))

    def says_yes(self, line: str) -> bool:
        return self._opener(line) is True

    def kind_of(self, line: str) -> LineKind:
        """What a line of the caller's does."""
        known = (kind for said, kind in self.line_kinds.items() if line == said or line.endswith(f" {said}"))
        kind, opener = next(known, None) or dialogue_model(self.code).line_kind(line), self._opener(line)
        return (
            kind if opener is None or kind in ("farewell", "changes") else "agrees" if opener else "declines"
        )

    def _opener(self, line: str) -> bool | None:
        found = self.cues.opener.match(line)
        return self.phrases.truth(found[1]) if found else None


@cache
def built_in(code: str) -> Language:
    return Language(code, phrasebook(code), section(code, "cues", Cues), keypad(code))
