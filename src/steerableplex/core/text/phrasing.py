"""The caller's own words, for what a scenario gives no line for. Values come only from the scenario.

The director builds its lines from a language's phrasebook, and the actor rehearses them before a call.
"""

import re
from functools import cache

from steerableplex.core.language import ENGLISH, section
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Value
from steerableplex.core.text.values import Date, Time, values
from steerableplex.core.text.words import unaccented

NEVER = re.compile("(?!)")

_LONGEST_NAME_WORDS = 4


class Stock(Value):
    """Whole sentences."""

    yes: str = ""
    no: str = ""
    yes_please: str = ""
    no_thanks: str = ""
    correct: str = ""
    wrong: str = ""
    once_more: str = ""
    suits: str = ""
    unsuitable: str = ""
    not_sure: str = ""
    do_not_know: str = ""
    still_there: str = ""
    still_here: str = ""
    will_hold: str = ""
    never_mind: str = ""
    hello: str = ""
    steer_back: str = ""


class Phrasebook(Value):
    """The `phrases` of a language's file. The defaults hold no word, so they suit any language."""

    stock: Stock = Stock()
    truths: dict[str, bool] = {}
    """The values of a yes-or-no fact, without accents."""
    labels: dict[str, str] = {}
    """Patterns in a key, each with its words in full."""
    article: re.Pattern[str] = NEVER
    own_sentence: re.Pattern[str] = NEVER
    """The start of a value that is a sentence already."""
    facts: dict[str, str] = {".*": "{value}."}
    """Patterns of labels without accents, each with its sentence. The first that matches is taken."""
    denial: str = ""
    """A yes-or-no fact's label, denied. Only where keys are sure to be in the language."""
    first_option: str = ""
    second_option: str = ""
    """Without a `denial`, these answer an either-or question."""
    choice: str = "{value}."
    proviso: str = "{value}."
    conjunction: str = "+"
    spelling: str = "{value}."
    as_in: str = ""
    alphabet: list[str] = []
    always_as_in: bool = False
    """Bare letters are too often misheard in this language."""
    symbols: dict[str, str] = {}
    has_two_surnames: bool = False
    usual: str = ""

    def label(self, key: str) -> str:
        """A fact's key as words: `dateOfBirth` and `date_of_birth` both give "date of birth"."""
        spaced = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", key).lower().split())
        for pattern, in_full in self.labels.items():
            spaced = re.sub(pattern, in_full, spaced)
        return spaced or key

    def truth(self, value: str) -> bool | None:
        """What a yes-or-no fact says, or None for any other."""
        return self.truths.get(unaccented(value.lower().rstrip(".")))

    def is_yes_or_no(self, value: str) -> bool:
        return self.truth(value) is not None

    def fact(self, key: str, value: str, as_typed: bool = False, by_name: bool = False) -> str:
        """`by_name` says that the label is in the language, and is needed to tell this fact from others."""
        label = self.article.sub("", self.label(key))
        if (
            value.isalpha() and value.isupper() and not as_typed
        ):  # A code, which a voice would read as a word.
            value = "-".join(value)
        value = value.rstrip(".")
        if self.own_sentence.match(value):
            return f"{value}."
        pattern = next(pattern for pattern in self.facts if re.fullmatch(pattern, unaccented(label)))
        if by_name and pattern == ".*" and "{label}" not in self.facts[pattern]:
            return f"{label.capitalize()}, {value}."
        return _filled(self.facts[pattern], label=label, value=value)

    def chosen(self, options: list[str]) -> str:
        return _filled(self.choice, value=", ".join(value.rstrip(".") for value in options))

    def provided(self, values: list[str]) -> str:
        """A yes to a read-back that the caller cannot check."""
        return _filled(
            self.proviso, value=f" {self.conjunction} ".join(value.rstrip(".") for value in values)
        )

    def spelled(self, value: str, as_in: bool = False) -> str:
        return _filled(self.spelling, value=self.letters(value, as_in))

    def letters(self, value: str, as_in: bool = False) -> str:
        """The domain of an e-mail address stays a word."""
        local, at, domain = value.rstrip(".").partition("@")
        alphabet, groups = {word[0]: word for word in self.alphabet}, []
        for piece in re.findall(r"[^\W_]+|\S", local.replace("'", "").upper()):
            # An accent is not spelled, unless it makes a letter of its own.
            signs = [sign if sign in alphabet or not alphabet else unaccented(sign) for sign in piece]
            if not piece.isalnum():
                groups += [self.symbols[piece]] if piece in self.symbols else []
            elif as_in:
                groups += [
                    _filled(self.as_in, letter=sign, word=alphabet[sign]) if sign in alphabet else sign
                    for sign in signs
                ]
            else:
                groups.append("-".join(signs))
        return ", ".join(groups + [f"{self.symbols.get(at, at)} {domain}"] * bool(at))

    def usual_questions(self, scenario: Scenario) -> str:
        """What an agent is likely to say, to prime an STT with."""
        wanted = (self.label(key) for key, value in scenario.facts.items() if not self.is_yes_or_no(value))
        return _filled(self.usual, label=", ".join(wanted) or "name")


@cache
def phrasebook(language: str) -> Phrasebook:
    """A scenario in any language may have English keys, and YAML's `yes` and `no`."""
    own, english = (section(code, "phrases", Phrasebook) for code in (language, ENGLISH))
    return own.model_copy(
        update={"truths": english.truths | own.truths, "labels": english.labels | own.labels}
    )


def _filled(template: str, **fields: str) -> str:
    """Not `format`, since an LLM may have written the template."""
    return re.sub(r"\{(\w+)\}", lambda field: fields.get(field[1], ""), template)


def _is_a_slot(value: str, language: str) -> bool:
    """A day or a time, which an agent is likely to offer among others."""
    parts = values(value, language)
    return any(isinstance(part, Time) or (isinstance(part, Date) and not part.year) for part in parts)


def lines_of(scenario: Scenario) -> list[str]:
    """What the caller is likely to say. Any line that it speaks is one or more of these, or is rare."""
    phrases = phrasebook(scenario.language)
    facts = {key: value for key, value in scenario.facts.items() if not phrases.is_yes_or_no(value)}
    names = [
        value for value in facts.values() if value.istitle() and len(value.split()) <= _LONGEST_NAME_WORDS
    ]
    return [
        *(goal.say for goal in scenario.goals if goal.say),
        *(reply.say for reply in scenario.replies),
        *(phrases.fact(key, value) for key, value in facts.items()),
        *(phrases.chosen([value]) for value in facts.values() if _is_a_slot(value, scenario.language)),
        *(phrases.spelled(word, phrases.always_as_in) for name in names for word in name.split()[-1:]),
        *filter(None, phrases.stock.model_dump().values()),
    ]
