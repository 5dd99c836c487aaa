"""Choosing scenarios by their tags."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self
from unicodedata import normalize

from steerableplex.core.errors import InputError
from steerableplex.core.validation import suggest

Tags = str | Iterable[str]


@dataclass(frozen=True, slots=True)
class TagFilter:
    wanted: frozenset[str] = frozenset()
    """A scenario needs one of these, unless there are none."""
    excluded: frozenset[str] = frozenset()

    @classmethod
    def of(cls, wanted: Tags = (), excluded: Tags = ()) -> Self:
        """A tag holds no comma, so "a,b" gives two."""
        return cls(_each(wanted), _each(excluded))

    def admits(self, tags: Iterable[str]) -> bool:
        own = set(tags)
        return self.excluded.isdisjoint(own) and bool(not self.wanted or self.wanted & own)

    def require_use(self, tagged: Collection[Collection[str]]) -> None:
        """`tagged` has each scenario's tags. A misspelt tag must not pass as a smaller or a larger run."""
        known = {tag for tags in tagged for tag in tags}
        if unknown := sorted((self.wanted | self.excluded) - known):
            advice = suggest(unknown[0], sorted(known)) if known else 'Give them some with "tags:".'
            raise InputError(f'No scenario has the tag "{unknown[0][:100]}". {advice}')
        if tagged and not any(map(self.admits, tagged)):
            excluded = " or ".join(f'"{tag}"' for tag in sorted(self.excluded))
            raise InputError(f"No scenario is left without those that have the tag {excluded}.")


def _each(tags: Tags) -> frozenset[str]:
    listed = [tags] if isinstance(tags, str) else tags
    return frozenset(normalize("NFC", tag.strip()) for given in listed for tag in given.split(","))
