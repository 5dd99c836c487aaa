"""From a scenario with a matrix to its variants: one scenario for each combination of values."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from pathlib import PurePath
from unicodedata import normalize

from steerableplex.core.errors import InputError
from steerableplex.core.scenario.keys import BadValueError, is_unset, places, short_key, value_of, with_keys
from steerableplex.core.scenario.model import LONGEST_NAME, Scenario, Variant
from steerableplex.core.scenario.variables import NAME, as_text
from steerableplex.core.validation import Location

_VARIABLE = re.compile(rf"\$\{{({NAME})\}}")
_LONGEST_NAME_BYTES = 200
"""A file system allows 255."""
_LONGEST_IN_NAME = 30

Reader = Callable[[Mapping[str, str]], Scenario]
"""Reads a scenario's file again, with these variables."""


class MatrixError(InputError):
    def __init__(self, problem: str, at: Location = ()) -> None:
        super().__init__(problem)
        self.at: Location = ("matrix", *at)


def variable_in(key: str) -> str | None:
    """The name in a matrix's key such as `${SIZE}`."""
    return found[1] if (found := _VARIABLE.fullmatch(key)) else None


def expanded(scenarios: Iterable[Scenario]) -> list[Scenario]:
    """Each scenario, or its variants if it has a matrix."""
    every = []
    for scenario in scenarios:
        try:
            every += variants(scenario)
        except MatrixError as error:
            raise InputError(f"{scenario.name}: in the matrix, {error}") from None
    return every


def variants(scenario: Scenario, read: Reader | None = None) -> list[Scenario]:
    """The last key varies fastest. Raises `MatrixError`."""
    if not (matrix := scenario.matrix):
        return [scenario]
    _require_keys(scenario, can_read=bool(read))
    made: dict[tuple[str, ...], Scenario] = {}
    as_read: dict[tuple[str, ...], Scenario] = {(): scenario}
    for indices in product(*(range(len(values)) for values in matrix.values())):
        index_of = dict(zip(matrix, indices, strict=True))
        chosen = {key: matrix[key][index] for key, index in index_of.items()}
        variables = {name: value for key, value in chosen.items() if (name := variable_in(key))}
        if read and (given := tuple(variables.values())) not in as_read:
            as_read[given] = read(variables)
        base = as_read[tuple(variables.values())].model_copy(update={"matrix": {}})
        try:
            one = with_keys(base, {key: value for key, value in chosen.items() if not variable_in(key)})
        except BadValueError as error:
            raise MatrixError(str(error), (error.key, index_of[error.key]) if error.key else ()) from None
        labels = {variable_in(key) or short_key(key): _label(one, key, chosen[key]) for key in matrix}
        if twin := made.get(tuple(labels.values())):
            raise _given_twice(twin, index_of, matrix)
        variant = Variant(of=scenario.name, values=labels)
        made[tuple(labels.values())] = one.model_copy(
            update={"name": _name(base.name, labels), "variant": variant}
        )
    return list(made.values())


def _require_keys(scenario: Scenario, can_read: bool) -> None:
    owners: dict[object, str] = {}
    for key in scenario.matrix:
        if (name := variable_in(key)) and not can_read:
            raise MatrixError(f'"{key}" is a variable, and only a file has those. Vary a key.', (key,))
        try:
            spots = [] if name else places(scenario, key)
        except BadValueError as error:
            raise MatrixError(str(error), (key,)) from None
        for spot in (*spots, name or short_key(key)):
            if owners.setdefault(spot, key) != key:
                raise MatrixError(f'"{key}" is given twice, also as "{owners[spot]}".', (key,))


def _given_twice(twin: Scenario, index_of: Mapping[str, int], matrix: Mapping[str, list[str]]) -> MatrixError:
    """The first repeated combination differs from the matrix's first in just the repeated value."""
    key = next(key for key, index in index_of.items() if index)
    assert twin.variant
    label = list(twin.variant.values.values())[list(matrix).index(key)]
    return MatrixError(
        f'"{key}" has "{label[:80]}" twice. For more calls, use --repeat.', (key, index_of[key])
    )


def _label(scenario: Scenario, key: str, typed: str) -> str:
    """The same for 10 and 10.0, and for a file wherever it lies."""
    typed = normalize("NFC", typed)
    if variable_in(key):
        return typed
    if is_unset(key, typed):
        return "none"
    value = value_of(scenario, key)
    if isinstance(value, float):
        return f"{value:.15g}"
    is_path = places(scenario, key)[0][-1] in ("voice", "noise", "clip") and PurePath(typed).is_absolute()
    return PurePath(typed).name if is_path else normalize("NFC", as_text(value))


def _name(base: str, labels: Mapping[str, str]) -> str:
    """Such as `order,voice=amy,snr_db=10`. Whatever had to be changed or cut adds a hash, to stay unique."""
    base = normalize("NFC", base)
    typed = ",".join([base, *(f"{key}={label}" for key, label in labels.items())])
    parts = (f"{_safe(key)}={_safe(label)[:_LONGEST_IN_NAME].rstrip('._')}" for key, label in labels.items())
    name = ",".join([re.sub(r"^\W+", "_", _safe(base)), *parts])
    if name == typed and len(name) <= LONGEST_NAME and len(name.encode()) <= _LONGEST_NAME_BYTES:
        return name
    digest = hashlib.sha256(json.dumps([base, labels]).encode()).hexdigest()[:6]
    cut = name[: LONGEST_NAME - len(digest) - 1].encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    return f"{cut}~{digest}"


def _safe(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text)
