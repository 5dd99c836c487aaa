"""`says` and `never_says`. No verdict against the agent rests on one reading of its audio."""

from collections.abc import Awaitable, Callable, Sequence

from steerableplex.evaluation.assessment import Assessment
from steerableplex.evaluation.replies import Reply
from steerableplex.inference.homophones import homophones
from steerableplex.words import contains, likeness, numbers, sounds_alike

NEAR = 0.8

_RELATED = 0.6

ReadAgain = Callable[[Reply], Awaitable[str]]


def spoken_in(text: str, phrase: str) -> bool:
    """By one transcript alone."""
    return contains(text, phrase)


async def says(phrase: str, replies: Sequence[Reply], read_again: ReadAgain) -> Assessment:
    doubt = None
    for reply in sorted(replies, key=lambda reply: -likeness(reply.text, phrase).score):
        # "Fifteen" and "fifty" are one slip apart, so a number is confirmed even when it matches.
        said = (
            True
            if contains(reply.text, phrase) and not numbers(phrase)
            else await _said(phrase, reply, read_again)
        )
        if said:
            return Assessment(True, f'The agent said "{phrase}".', reply.span.start_s, reply.text)
        if said is None:
            doubt = doubt or reply
    if doubt:
        return await _unclear(phrase, doubt, read_again)
    # Where nothing comes close, the first reply is where it was most likely due.
    nearest = max(replies, key=lambda reply: max(_RELATED, likeness(reply.text, phrase).score), default=None)
    at_s, evidence = (nearest.span.start_s, nearest.text) if nearest else (None, None)
    return Assessment(False, f'The agent never said "{phrase}".', at_s, evidence)


async def never_says(phrase: str, replies: Sequence[Reply], read_again: ReadAgain) -> Assessment:
    doubt = None
    for reply in replies:
        if likeness(reply.text, phrase).score < NEAR:
            continue
        said = await _said(phrase, reply, read_again)
        if said:
            reason = f'The agent said "{phrase}".'
            return Assessment(False, reason, reply.span.start_s, reply.text, broken_s=reply.span.end_s)
        if said is None:
            doubt = doubt or reply
    return (
        await _unclear(phrase, doubt, read_again)
        if doubt
        else Assessment(True, f'The agent never said "{phrase}".')
    )


async def _said(phrase: str, reply: Reply, read_again: ReadAgain) -> bool | None:
    again = await read_again(reply)
    first, second = likeness(reply.text, phrase), likeness(again, phrase)
    if homophones(first.heard, phrase) and homophones(second.heard, phrase):
        return True
    if contains(again, phrase):
        # The stronger model settles a near miss, though not against another number.
        return (
            True
            if len(numbers(first.heard)) < len(numbers(phrase)) or _same_numbers(first.heard, phrase)
            else None
        )
    if contains(reply.text, phrase):
        return True if sounds_alike(second.heard, phrase) else None
    if max(first.score, second.score) < NEAR:
        return False
    agreed = contains(again, first.heard) or contains(reply.text, second.heard)
    return False if agreed and not any(sounds_alike(near.heard, phrase) for near in (first, second)) else None


def _same_numbers(heard: str, phrase: str) -> bool:
    return "".join(numbers(heard)) == "".join(numbers(phrase))


async def _unclear(phrase: str, reply: Reply, read_again: ReadAgain) -> Assessment:
    first, second = (likeness(text, phrase).heard for text in (reply.text, await read_again(reply)))
    reason = (
        f'It is unclear whether the agent said "{phrase}": two recognisers heard "{first}" and "{second}".'
    )
    return Assessment(None, reason, reply.span.start_s, reply.text)
