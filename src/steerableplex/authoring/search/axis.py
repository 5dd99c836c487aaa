"""What a sweep varies, and the values that it may try."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import count

from steerableplex.core.errors import SettingError
from steerableplex.core.scenario.keys import short_key
from steerableplex.core.scenario.matrix import variable_in

_NUMBER = r"[-+]?(?:\d{1,12}(?:\.\d{1,9})?|\.\d{1,9})"
_RANGE = re.compile(rf"([^=]+?)\s*=\s*({_NUMBER})\s*\.\.(?!\.)\s*({_NUMBER})", re.ASCII)
_USUAL_STEPS = 20
"""With both ends of the answer confirmed, this many fit the default budget, with calls to spare."""
_WHOLE_STEPS = 50
"""This many still fit it. For a quantity, the exact number is worth those calls."""
_MOST_STEPS = 200
_UNITS = {"snr_db": " dB", "loss_percent": "%", "delay_ms": " ms", "jitter_ms": " ms"}


@dataclass(frozen=True, slots=True)
class Range:
    name: str
    easy: Decimal
    hard: Decimal
    is_written_whole: bool

    @classmethod
    def parse(cls, text: str) -> "Range":
        if not (found := _RANGE.fullmatch(text.strip())):
            raise SettingError("vary", f'is "{text[:100]}". Give NAME=EASY..HARD, such as snr_db=30..0.')
        name, easy, hard = found.groups()
        if Decimal(easy) == Decimal(hard):
            raise SettingError("vary", f"starts and ends at {easy}. Give two different numbers.")
        return cls(variable_in(name) or short_key(name), Decimal(easy), Decimal(hard), "." not in easy + hard)

    def values(self, whole: bool, step: float | None = None, required: float | None = None) -> list[Decimal]:
        """From easy to hard: both ends, the required value, and the multiples of the step between."""
        low, high = sorted((self.easy, self.hard))
        size = _round_step(high - low, whole) if step is None else _decimal("step", step)
        if size <= 0 or (high - low) / size > _MOST_STEPS:
            raise SettingError("step", f"is {step:g}. Give {plain((high - low) / _MOST_STEPS)} or more.")
        values = {low, high, *(size * at for at in range(math.ceil(low / size), math.floor(high / size) + 1))}
        if required is not None:
            if not low <= (value := _decimal("require", required)) <= high:
                raise SettingError("require", f"is {required:g}. Give {plain(low)} to {plain(high)}.")
            values.add(value)
        return sorted(values, reverse=self.easy > self.hard)


def plain(value: Decimal) -> str:
    """As somebody would type it: no exponent, and no zeros after the last decimal."""
    return f"{value.normalize() + 0:f}"


def as_number(value: Decimal) -> float:
    return int(value) if value == int(value) else float(value)


def with_unit(name: str, value: Decimal) -> str:
    return f"{plain(value)}{_UNITS[name]}" if name in _UNITS else f"{name}={plain(value)}"


def _decimal(setting: str, number: float) -> Decimal:
    if not math.isfinite(number):
        raise SettingError(setting, f"is {number}. Give a plain number.")
    return Decimal(str(number))


def _round_step(width: Decimal, whole: bool) -> Decimal:
    if whole and width <= _WHOLE_STEPS:
        return Decimal(1)
    powers = count(width.adjusted() - 2)
    steps = (Decimal(digit).scaleb(power) for power in powers for digit in (1, 2, 5))
    return next(step for step in steps if width / step <= _USUAL_STEPS)
