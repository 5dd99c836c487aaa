"""Searching the agent's replies for a regular expression, by two STT models."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import regex

from steerableplex.core.errors import InputError
from steerableplex.core.text.rewriting import Rewritten, as_written
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.matching.hearing import Hearing, Passage
from steerableplex.evaluation.matching.normalising import with_codes_joined
from steerableplex.evaluation.replies import Reply

_TIMEOUT_S = 2.0
_NO_PAUSES = r"[,:;](?= )", ""
_NO_ACCENTS = r"[^\x00-\x7f]", "=unaccented"


@dataclass(frozen=True, slots=True)
class _Found:
    passage: Passage
    groups: dict[str, str]

    def agrees(self, other: "_Found | None") -> bool:
        return other is not None and _bare(self.groups) == _bare(other.groups)


async def matches(pattern: str, replies: Sequence[Reply], hearing: Hearing) -> Assessment:
    """With the groups of the last match, since an agent that corrects itself means what it said last."""
    language = hearing.call.language
    for reply in reversed(replies):
        first, second = (
            _search(pattern, reply, text, language) for text in (reply.text, await hearing.again(reply))
        )
        if not (found := second or first):
            continue
        if not (first and first.agrees(second)):
            # The stronger model is right if it holds to its own words when it expects the other's.
            primed = await hearing.primed(found.passage, (first or found).passage.words)
            third = _search(pattern, reply, primed or "", language)
            if not (found.agrees(third) and (second or not found.groups)):
                return _unclear(pattern, found, first, second, hearing)
        at_s, words = hearing.when(found.passage).start_s, found.passage.words
        groups = "".join(f' {name} is "{value}".' for name, value in found.groups.items())
        reason = f'The agent said "{words}", which matches.{groups}'
        return Assessment(
            True, reason, at_s, found.passage.with_context(), captured=found.groups, words=words
        )
    return Assessment(False, f'Nothing that the agent said matches "{pattern}".')


def _unclear(
    pattern: str, found: _Found, first: _Found | None, second: _Found | None, hearing: Hearing
) -> Assessment:
    one, other = (f'"{each.passage.words}"' if each else "no match" for each in (first, second))
    reason = f'It is unclear what the agent said for "{pattern}": two STT models heard {one} and {other}.'
    return Assessment(None, reason, hearing.when(found.passage).start_s, found.passage.with_context())


def _search(pattern: str, reply: Reply, transcript: str, language: str) -> _Found | None:
    for spelling in _spellings(transcript, language):
        try:
            found = [*regex.finditer(pattern, spelling.text, regex.IGNORECASE, timeout=_TIMEOUT_S)]
        except TimeoutError as error:
            raise InputError(
                f'The pattern "{pattern}" ran for over {_TIMEOUT_S:g} s. Simplify it.'
            ) from error
        if match := next((match for match in reversed(found) if match[0]), None):
            groups = {name: value for name, value in match.groupdict().items() if value is not None}
            return _Found(Passage(reply, transcript, *spelling.origin(*match.span())), groups)
    return None


def _spellings(transcript: str, language: str) -> Iterator[Rewritten]:
    """A code in one piece comes first, or `\\d+` would capture only its first group of digits."""
    for spelling in (with_codes_joined(transcript, language), as_written(transcript)):
        yield spelling
        yield spelling.by([_NO_PAUSES], language)
        yield spelling.by([_NO_PAUSES, _NO_ACCENTS], language)


def _bare(groups: Mapping[str, str]) -> dict[str, str]:
    return {name: re.sub(r"[\s,-]|\.$", "", value.casefold()) for name, value in groups.items()}
