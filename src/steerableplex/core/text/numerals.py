"""Numbers in one form, whether they were spoken or written."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from num2words import num2words

from steerableplex.core.language import months
from steerableplex.core.text.lexicon import Counting, lexicon

CODE_DIGITS = 5
"""A number this long is a code, which STT groups as it likes."""


def is_number(token: str) -> bool:
    return token[:1].isdigit()


def to_digits(tokens: Sequence[str], language: str) -> list[str]:
    """Lower-case words and punctuation become words, with each number as one token.

    Numbers in a row have "-" between them, as they may be one ("two fourteen") or not ("two 14-inch").
    A time or a price is `4:50`, which keeps it apart from 450.
    """
    counter = _counter(language)
    text = counter.read(tokens) if counter else " ".join(tokens)
    text = re.sub(r"(?<![\d.:])\d+(?:\.\d+){2,}", lambda code: code[0].replace(".", "-"), text)
    text = re.sub(r"(?<![\d.:-])\d+(?: (?:, )?\d+)+(?![\d.:-])", _group, text)
    text = re.sub(r"(?<=\d)\.(?=\d\d\b)", ":", text)
    return [token for token in text.split() if token[0].isalnum()]


def _fraction(number: re.Match[str]) -> str:
    return f"{number[1]}.{number[2].replace(' ', '')}"


def _price(price: re.Match[str]) -> str:
    return f"{price[1]}:{int(price[3]):02} {price[2]}"


def _group(run: re.Match[str]) -> str:
    groups = re.findall(r"\d+", run[0])
    digits = "".join(groups)
    is_code = len(digits) >= CODE_DIGITS or len(digits) == len(groups) >= 3
    return "-".join(groups) if is_code or "," not in run[0] else run[0]


@cache
def _counter(language: str) -> "_Counter | None":
    counting = lexicon(language).numbers.counting
    return _Counter(counting, language) if counting else None


class _Counter:
    """Reads numbers that are built of tens, units and scales, with a word for each."""

    def __init__(self, counting: Counting, language: str) -> None:
        own, self._words = lexicon(language), counting
        self._scales, self._repeats = own.numbers.scales, own.numbers.repeats
        self._units = "|".join(own.numbers.currencies.values())
        self._values = {num2words(value, lang=language): value for value in (*range(20), *range(20, 100, 10))}
        self._zero = num2words(0, lang=language)
        self._ordinals = {num2words(n, True, language): word for word, n in self._values.items() if n}
        self._before_a_day = (own.dates.article, *map(str.lower, months(language)))

    def read(self, tokens: Sequence[str]) -> str:
        words, units = self._words, self._units
        text = " ".join(self._cardinals(self._spell_zeros(self._without_ordinals(tokens))))
        text = re.sub(rf"\b(\d+) {words.point} ((?:\d+ )*\d+)\b", _fraction, text)
        text = re.sub(rf"\b(\d+) ({units}) (?:{words.joint} )?(\d\d?) {words.cents}\b", _price, text)
        return re.sub(rf"\b(\d+) ({units}) (\d\d)\b", _price, text)

    def _without_ordinals(self, tokens: Sequence[str]) -> list[str]:
        """ "March fifteenth" is "March 15"."""
        return [
            token
            if token == self._words.second
            and self._values.get(before, 0) < 20
            and before not in self._before_a_day
            else self._ordinals.get(token, token)
            for before, token in pairwise(["", *tokens])
        ]

    def _spell_zeros(self, tokens: Sequence[str]) -> list[str]:
        """Read "oh" as zero and "double" as a repeat, beside other digits."""

        def is_digit_at(index: int) -> bool:
            return 0 <= index < len(tokens) and (tokens[index] in self._values or is_number(tokens[index]))

        spelt: list[str] = []
        repeat, zeros = 1, self._words.zeros
        for index, token in enumerate(tokens):
            if token in self._repeats and (
                is_digit_at(index + 1) or zeros & {*tokens[index + 1 : index + 2]}
            ):
                repeat = self._repeats[token]
                continue
            is_zero = token in zeros and (repeat > 1 or is_digit_at(index - 1) or is_digit_at(index + 1))
            spelt += [self._zero if is_zero else token] * repeat
            repeat = 1
        return spelt

    def _cardinals(self, tokens: Sequence[str]) -> list[str]:
        read: list[str] = []
        at = 0
        while at < len(tokens):
            value, after = self._cardinal(tokens, at)
            read.append(str(value) if after > at else tokens[at])
            at = max(after, at + 1)
        return read

    def _cardinal(self, tokens: Sequence[str], at: int) -> tuple[int, int]:
        """The longest number that starts here, and the index after it."""
        words, values = self._words, self._values
        total = part = 0
        room = 100  # The next word must be worth less: "twenty five" goes on, "five twenty" does not.
        end = at
        while end < len(tokens):
            token, following = tokens[end], tokens[end + 1] if end + 1 < len(tokens) else ""
            starts_scale = end == at and following in self._scales
            if starts_scale and (token == words.a or (token.isdecimal() and len(token) <= 3)):
                part = 1 if token == words.a else int(token)
            elif values.get(token, 100) < room and (end == at or token != self._zero):
                part += values[token]
                room = 10 if values[token] >= 20 else 0
            elif token == words.hundred and 0 < part < 100:
                part, room = part * 100, 100
            elif token in self._scales and token != words.hundred and part:
                total, part, room = total + part * self._scales[token], 0, 100
            elif not (token == words.joint and end > at and room == 100 and following in values) or (
                not total and words.hundred in tokens[end + 2 : end + 3]
            ):
                break
            end += 1
        return total + part, end
