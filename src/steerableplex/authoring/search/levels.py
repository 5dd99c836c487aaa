"""The scenario at each value of a sweep. All are made, and so checked, before the first call."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from steerableplex.authoring.search.axis import Range, plain
from steerableplex.core.errors import InputError, SettingError
from steerableplex.core.scenario.document import ScenarioDocument
from steerableplex.core.scenario.files import SUFFIXES, variables_in
from steerableplex.core.scenario.keys import BadValueError, places, short_key, value_of, with_keys
from steerableplex.core.scenario.matrix import variable_in, variants
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.scenario.variables import Values, Variables
from steerableplex.core.scenario.yaml_file import compose, read_bounded

_FREE_TEXT = ("facts.", "parameters.")
_ONLY_IN_AUDIO = {"line", "pace", "voice", "delivery", "patience_seconds"}


@dataclass(frozen=True)
class Levels:
    source: Scenario | Path
    range: Range
    variables: Values
    keys: Mapping[str, object]
    """Set for every call."""

    def __post_init__(self) -> None:
        name = self.range.name
        if isinstance(self.source, Path) and (self.source.is_dir() or self.source.suffix == ".json"):
            raise InputError(f"{self.source}: a sweep takes one scenario. Name its {SUFFIXES[0]} file.")
        if name in self.variables or name in map(short_key, self.keys):
            raise SettingError("vary", f'varies "{name}", which is also given one value. Leave that out.')

    @cached_property
    def used_variables(self) -> set[str]:
        return variables_in(self.source) if isinstance(self.source, Path) else set()

    @property
    def is_variable(self) -> bool:
        return self.range.name in self.used_variables

    @property
    def is_whole(self) -> bool:
        """Text may be a quantity, which has no fractions unless the range shows one."""
        return self.range.is_written_whole and (self.is_variable or self.range.name.startswith(_FREE_TEXT))

    def at(self, value: Decimal) -> Scenario:
        """It is a variant, as those of a matrix are, so that a report groups the calls by value."""
        name, text = self.range.name, plain(value)
        if self.is_variable:
            key, scenario = f"${{{name}}}", with_keys(self._read({name: text}), self.keys)
        else:
            key, scenario = name, self._with_key(self._read({}), text)
        one = _without_matrix(scenario)
        return variants(one.model_copy(update={"matrix": {key: [text]}}), lambda given: one)[0]

    def _read(self, varied: Values) -> Scenario:
        if isinstance(path := self.source, Scenario):
            return path
        if len(roots := compose(path, read_bounded(path))) != 1:
            raise InputError(f"{path} holds {len(roots)} scenarios, and a sweep takes one.")
        known = Variables({**self.variables, **varied}, os.environ)
        document = ScenarioDocument(path, roots[0], path.parent, known)
        if self.range.name == "snr_db" and isinstance(line := document.values.get("line"), dict):
            line.setdefault("snr_db", "0")  # A `noise` needs a level, and the sweep gives it.
        return document.scenario()

    def _with_key(self, scenario: Scenario, text: str) -> Scenario:
        name = self.range.name
        try:
            places(scenario, name)
        except BadValueError as error:
            others = ", ".join(f"${{{each}}}" for each in sorted(self.used_variables)) or "none"
            raise SettingError("vary", f"names nothing to vary: {error} Its variables: {others}.") from None
        try:
            changed = with_keys(scenario, {**self.keys, name: text})
        except BadValueError as error:
            if error.key != name:
                raise
            raise SettingError("vary", f"cannot set {name} to {text}: {error}") from None
        if not name.startswith(_FREE_TEXT) and not isinstance(value_of(changed, name), float):
            raise SettingError("vary", f'names "{name}", which is no number. For other values, use a matrix.')
        return changed


def _without_matrix(scenario: Scenario) -> Scenario:
    """Each variable of the matrix has been given a value, or the file would not have loaded."""
    keys = {key: values for key, values in scenario.matrix.items() if not variable_in(key)}
    if key := next((key for key, values in keys.items() if len(values) > 1), None):
        raise InputError(
            f'{scenario.name}: its matrix varies "{key}", and each value would have its own limit. '
            f"Choose one, as with --set {key}=VALUE."
        )
    plain_one = scenario.model_copy(update={"matrix": {}})
    return with_keys(plain_one, {key: values[0] for key, values in keys.items()})


def substance(scenario: Scenario, in_text: bool) -> object:
    """What of a scenario bears on its call."""
    values = scenario.model_dump(exclude={"name", "tags", "variant", *(_ONLY_IN_AUDIO if in_text else ())})
    if in_text:
        values["goals"] = [(goal.do, goal.say, goal.press) for goal in scenario.goals]
        values["expect"] = [check for check in scenario.expect if not check.needs_audio]
    return values
