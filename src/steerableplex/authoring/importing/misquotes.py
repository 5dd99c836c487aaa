"""Where the agent got wrong what the caller had told it. The right words are always the caller's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from steerableplex.authoring.importing.exchanges import Exchange
from steerableplex.authoring.vocabulary import Vocabulary, tokens, unique
from steerableplex.core.text.values import Number, Quantity, agree
from steerableplex.core.text.words import likeness, sentences, words

_LONG_NUMBER_DIGITS = 5
_NEIGHBOURS = 3
_SAME_SENTENCE = 0.9
_MISHEARD = 0.8
_LIKELY = 0.5
_MOST_WORDS = 3


@dataclass(frozen=True, slots=True)
class Misquote:
    line: int
    """The exchange in which the caller said it."""
    turn: int
    """The one whose prompt got it wrong."""
    right: Sequence[str]
    """Any one of these shows that the agent has it right."""
    is_long_number: bool = False
    """An agent need not read such a one back, and our caller corrects it by itself."""


def wrong_values(call: Sequence[Exchange], vocabulary: Vocabulary) -> Iterator[Misquote]:
    """The agent stated another number, day or time for the same thing, by both STT models."""
    for index, exchange in enumerate(call):
        for ours in [] if exchange.keys else vocabulary.values(exchange.line.text):
            for turn in range(index + 1, len(call)):
                said = [each.line.text for each in call[:turn]]
                hearings = call[turn].prompt.both
                if all(_misquotes(text, ours, exchange, said, index, vocabulary) for text in hearings):
                    yield Misquote(
                        index, turn, [vocabulary.written(ours, exchange.line.text)], _is_long(ours)
                    )
                    break
                # It is settled once the agent has it, or the caller has moved on to another.
                has_it = any(agree(ours, theirs) for text in hearings for theirs in vocabulary.values(text))
                if has_it or any(
                    _rivals(ours, new, about=True) for new in vocabulary.values(call[turn].line.text)
                ):
                    break


def ignored_changes(call: Sequence[Exchange], vocabulary: Vocabulary) -> Iterator[Misquote]:
    """After a change of mind, the agent read the same thing back as before, with nothing of the change."""
    for index, exchange in enumerate(call[1:-1], 1):
        before = " ".join(each.line.text for each in call[:index])
        changes = [each for each in sentences(exchange.line.text) if "changes" in vocabulary.kinds(each)]
        new = [token for token in vocabulary.content(" ".join(changes)) if not vocabulary.says(before, token)]
        after = " ".join(text for each in call[index:] for text in each.reply.both)
        if not new or any(likeness(after, token, vocabulary.language).score >= _MISHEARD for token in new):
            continue
        earlier = " ".join(each.prompt.text for each in call[: index + 1])
        for turn in range(index + 1, len(call)):
            statements = [each for each in sentences(call[turn].prompt.text) if not vocabulary.declines(each)]
            if stale := [each for each in statements if _restates(each, before, earlier, vocabulary)]:
                if not vocabulary.declines(exchange.reply.text):
                    yield Misquote(index, turn, _nearest(new, stale[0], vocabulary))
                break


def corrected(call: Sequence[Exchange], index: int, vocabulary: Vocabulary) -> Misquote | None:
    """The line says again what the caller had said, and the agent's read-back has just left out."""
    exchange, lines = call[index], " ".join(each.line.text for each in call[:index])
    for source in reversed(range(index)):
        line = call[source].line.text
        again = [
            token
            for token in vocabulary.content(exchange.line.text)
            if vocabulary.says(line, token)
            and not any(vocabulary.says(each, token) for each in exchange.prompt.both)
        ]
        if again and vocabulary.stems(lines) & vocabulary.stems(exchange.prompt.text):
            is_long = any(map(_is_long, vocabulary.values(exchange.line.text)))
            return Misquote(source, index, _nearest(again, exchange.prompt.text, vocabulary), is_long)
    return None


def _misquotes(
    turn: str, ours: Quantity, source: Exchange, lines: Sequence[str], index: int, vocabulary: Vocabulary
) -> bool:
    heard = vocabulary.values(turn)
    if any(agree(ours, theirs) for theirs in heard):
        return False
    if _is_long(ours):
        return any(_rivals(ours, theirs, about=False) for theirs in heard)
    # A value from before the line is a stale one. One from the line itself, or since, is something else.
    explained = [value for line in lines[index:] for value in vocabulary.values(line)]
    if not any(_rivals(ours, theirs, about=True) for theirs in heard):
        return False
    kinds = vocabulary.model.read(turn).kinds
    if vocabulary.declines(turn) or kinds["offers"] > _LIKELY:  # It has offered what it can do instead.
        return False

    def is_of_the_same_thing(theirs: Quantity, sentence: str) -> bool:
        if isinstance(ours, Number) and isinstance(theirs, Number):
            return bool(_counted(ours, source, vocabulary) & _beside(theirs, sentence, vocabulary))
        echo = vocabulary.stems(sentence) & vocabulary.stems(" ".join(lines))
        return bool(echo) or kinds["confirms"] > _LIKELY

    return any(
        _rivals(ours, theirs, about=True) and is_of_the_same_thing(theirs, sentence)
        for sentence in sentences(turn)
        for theirs in vocabulary.values(sentence)
        if not any(agree(theirs, value) for value in explained)
    )


def _rivals(ours: Quantity, theirs: Quantity, about: bool) -> bool:
    if isinstance(ours, Number) and isinstance(theirs, Number):
        slips = Levenshtein.distance(ours.digits, theirs.digits)
        if _is_long(ours):
            return 0 < slips <= max(2, len(ours.digits) // 4)
        return about and slips > 0 and not _is_long(theirs)
    return agree(ours, theirs) is False


def _is_long(value: Quantity) -> bool:
    return isinstance(value, Number) and len(value.digits) >= _LONG_NUMBER_DIGITS


def _counted(number: Number, source: Exchange, vocabulary: Vocabulary) -> set[str]:
    """What it is a number of. A bare one counts what the question named."""
    return _beside(number, source.line.text, vocabulary) or vocabulary.stems(
        " ".join(sentences(source.prompt.text)[-1:])
    )


def _beside(number: Number, text: str, vocabulary: Vocabulary) -> set[str]:
    """The words of its own phrase, as in "seven hot chocolates" or "a table for two"."""
    said, found = words(text, vocabulary.language), set[str]()
    for at in (at for at, word in enumerate(said) if word == number.digits):
        following = said[at + 1 : at + 1 + _NEIGHBOURS]
        end = next((n for n, word in enumerate(following) if vocabulary.is_small(word)), len(following))
        found |= vocabulary.stems(" ".join([*following[:end], *said[max(0, at - 2) : at]]))
    return found


def _restates(sentence: str, lines: str, earlier: str, vocabulary: Vocabulary) -> bool:
    """It holds some of the caller's earlier words, and says nothing new of them."""
    said = tokens(sentence)
    own = [
        at
        for at, token in enumerate(said)
        if not vocabulary.is_small(token) and vocabulary.says(lines, token)
    ]
    phrase = " ".join(said[own[0] : own[-1] + 1]) if len(own) > 1 else ""
    is_verbatim = bool(phrase) and likeness(earlier, phrase, vocabulary.language).score >= _SAME_SENTENCE
    # The change may have cut the first read-back off.
    adds_nothing = vocabulary.stems(sentence) <= vocabulary.stems(f"{lines} {earlier}")
    return is_verbatim or (bool(own) and adds_nothing and not sentence.endswith("?"))


def _nearest(candidates: Sequence[str], read_back: str, vocabulary: Vocabulary) -> list[str]:
    """The words that are most like those of the read-back, as "small" is like "large"."""
    model = vocabulary.model
    theirs = [model.embed(token) for token in tokens(read_back)]
    ranked = sorted(unique(candidates), key=lambda word: -max(model.embed(word) @ other for other in theirs))
    return [word for word in unique(candidates) if word in ranked[:_MOST_WORDS]]
