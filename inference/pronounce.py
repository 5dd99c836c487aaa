"""Respells what a synthesiser would read unlike a person on the phone."""

import re
from collections.abc import Sequence

from num2words import num2words

_DIGIT_GROUP = re.compile(r"\+?\(?\d[\d()-]*[,.?!]?")
_MONEY = re.compile(r"([$£€])(\d[\d,]*)(?:\.(\d\d))?\b")
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_TIME = re.compile(r"\b(\d{1,2}):(\d\d)\b")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d\W?")
_LONGEST_QUANTITY_DIGITS = 4


def pronounce(words: Sequence[str]) -> list[str]:
    """One respelling for each word. Phone numbers and codes are read digit by digit."""
    spoken = [_respell(word) for word in words]
    run: list[int] = []
    for index, word in enumerate([*words, ""]):
        is_digits = _DIGIT_GROUP.fullmatch(word) and not _ISO_DATE.fullmatch(word)
        if is_digits:
            run.append(index)
        if run and (not is_digits or word[-1] in ",.?!"):
            digits = re.sub(r"\D", "", "".join(words[i] for i in run))
            is_round = len(run) == 1 and digits.endswith("000")
            if (len(digits) > _LONGEST_QUANTITY_DIGITS and not is_round) or re.match(r"0\d", digits):
                for i in run:
                    spoken[i] = _digit_by_digit(words[i]) + ("," if i != run[-1] else "")
            run = []
    return spoken


def _digit_by_digit(group: str) -> str:
    group = re.sub(r"[()]", "", group).replace("-", ", ").replace("+", "plus ")
    return re.sub(r"\d", lambda digit: f" {num2words(digit[0])}", group).strip()


def _respell(word: str) -> str:
    # Piper takes text in double brackets for phonemes.
    word = re.sub(r"[\[\]]", "", word)
    word = _TIME.sub(_time, _MONEY.sub(_money, word))
    return re.sub(r"\.(?=\w)", " dot ", word).replace("@", " at ") if "@" in word else word


def _money(amount: re.Match[str]) -> str:
    symbol, whole, cents = amount.groups()
    unit = _CURRENCIES[symbol] + ("" if whole == "1" else "s")
    return f"{whole} {unit}" + (f" {int(cents)}" if cents and int(cents) else "")


def _time(time: re.Match[str]) -> str:
    hour, minute = int(time[1]), int(time[2])
    return f"{hour} " + ("o'clock" if minute == 0 else f"oh {minute}" if minute < 10 else str(minute))
