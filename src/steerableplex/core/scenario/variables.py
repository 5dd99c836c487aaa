"""`${NAME}` in a scenario file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from steerableplex.core.errors import SettingError
from steerableplex.core.validation import Location

NAME = r"[A-Za-z_][A-Za-z0-9_]*"

# A regular expression's "\${2}" is no variable.
_REFERENCE = re.compile(rf"(?P<escape>\$\$\{{)|\$\{{(?:(?P<name>{NAME})\}}|(?![\d,]+\}}))")

Values = Mapping[str, object]
"""What --var gives, by name."""


class FromEnvironment(str):
    """Text with a value of the environment in it. It knows how it was written, which is safe to show."""

    written: str
    values: Mapping[str, str]
    """Those that it has from the environment, by name."""

    @classmethod
    def of(cls, text: str, written: str, values: Mapping[str, str]) -> Self:
        made = cls(text)
        made.written, made.values = written, values
        return made

    def __repr__(self) -> str:
        return repr(self.written)


@dataclass(frozen=True, repr=False)
class Origins:
    """Where a scenario has values of the environment, and how each was written."""

    written: Mapping[Location, str] = field(default_factory=dict, compare=False)
    """Two scenarios with the same values are equal, wherever those came from."""


def escape(text: str) -> str:
    """What a file must hold to give this text."""
    return text.written if isinstance(text, FromEnvironment) else text.replace("${", "$${")


def names_in(written: str) -> list[str]:
    return [found["name"] for found in _REFERENCE.finditer(written) if found["name"]]


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True, repr=False)
class Variables:
    given: Values = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # What stands where a name should may be a secret, and stays out of the message.
        if not all(isinstance(name, str) and re.fullmatch(NAME, name) for name in self.given):
            raise SettingError("variables", 'needs names of letters, digits and "_", such as BACKEND.')
        if unset := [name for name, value in self.given.items() if value is None]:
            raise SettingError("variables", f"has no value for {unset[0]}.")

    def __contains__(self, name: str) -> bool:
        return name in self.given or name in self.environment

    def expand(self, written: str) -> str:
        """In one pass, so that a value is never read again. A missing variable stays as it was written."""

        def value(found: re.Match[str]) -> str:
            if found["escape"]:
                return "${"
            if not (name := found["name"]):
                raise ValueError('a variable is written "${NAME}". For the text "${" itself, write "$${".')
            return as_text(self.given[name]) if name in self.given else self.environment.get(name, found[0])

        def given_value(found: re.Match[str]) -> str:
            return escape(as_text(self.given[found["name"]])) if found["name"] in self.given else found[0]

        text = _REFERENCE.sub(value, written)
        names = [name for name in names_in(written) if name not in self.given]
        secret = {name: self.environment[name] for name in names if name in self.environment}
        return FromEnvironment.of(text, _REFERENCE.sub(given_value, written), secret) if secret else text
