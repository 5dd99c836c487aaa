"""The keys of the caller and the line, as a matrix or a search names them, and setting them."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from steerableplex.core.errors import InputError
from steerableplex.core.net.addresses import without_addresses
from steerableplex.core.scenario.model import Goal, LineConditions, Provocation, Scenario
from steerableplex.core.validation import Location, problems, suggest

SOUND_KEYS = {"voice", "delivery", "pace", *LineConditions.model_fields}

_CALLER = (
    *("voice", "delivery", "pace", "language", "persona", "style"),
    *("patience_seconds", "hold_seconds", "max_seconds"),
)
_BY_NAME = ("facts", "parameters")
_IN_GOALS = ("interrupt_after", "pause", "silence")
"""Each stands for itself in every goal that has it."""
_NULL = (None, "", "~", "null")
_UNSET = (*_NULL, "none", "default")


class BadValueError(InputError):
    def __init__(self, problem: str, key: str = "") -> None:
        super().__init__(problem)
        self.key = key


def short_key(key: str) -> str:
    """The one spelling of a key that has two, as `line.snr_db` and `snr_db` are."""
    short = key.removeprefix("line.")
    return short if short in LineConditions.model_fields else key


def is_unset(key: str, value: object) -> bool:
    """Whether the value says to leave the key out. A fact such as `allergies` may well be "none"."""
    word = value.lower() if isinstance(value, str) else value
    return word in (_NULL if key.startswith(_BY_NAME) else _UNSET)


def places(scenario: Scenario, key: str) -> list[Location]:
    """Where the key lies in the scenario. Raises `InputError` if it is no key of the caller or the line."""
    key = short_key(key)
    heading, _, rest = key.partition(".")
    if key in _CALLER:
        return [(key,)]
    if key in LineConditions.model_fields:
        return [("line", key)]
    if heading in _BY_NAME and rest:
        return [(heading, rest)]
    in_goals = _in_goals(scenario)
    if key in in_goals:
        return [in_goals[key]]
    if key in _IN_GOALS:
        if found := [at for at in in_goals.values() if at[-1] == key and _value_at(scenario, at) is not None]:
            return found
        raise BadValueError(f'no goal has "{key}". Give it to those that should vary.', key)
    named = [f"{heading}.{name}" for heading in _BY_NAME for name in getattr(scenario, heading) or ["NAME"]]
    known = [*_CALLER, *LineConditions.model_fields, *_IN_GOALS, *named]
    if heading == "goals":
        known = list(in_goals)[:30]
    advice = (
        f'Did you mean "facts.{key}"?' if key in scenario.facts else suggest(key.removeprefix("line."), known)
    )
    raise BadValueError(f'"{key[:80]}" is no key of the caller or the line. {advice}', key)


def value_of(scenario: Scenario, key: str) -> object:
    """None if it is not set. For a key that several goals have, the first one's."""
    return _value_at(scenario, places(scenario, key)[0])


def with_keys(scenario: Scenario, values: Mapping[str, object]) -> Scenario:
    """The scenario with these keys set, and no longer varied by its matrix. None leaves a key out.

    A key is one of the caller (`pace`, `facts.name`), of the line (`snr_db` or `line.snr_db`), or of a goal
    (`goals.2.interrupt_after`, counted from 1). Raises `InputError` for a wrong key or value.
    """
    changed: Any = scenario
    owners: dict[Location, str] = {}
    for key, value in values.items():
        for at in places(scenario, key):
            owners[at] = key
            changed = _set(changed, at, None if is_unset(key, value) else value)
    settled = set(map(short_key, values))
    if ("line", "snr_db") in owners and "noise" not in settled and "snr_db" not in changed["line"]:
        changed = _set(changed, ("line", "noise"), None)  # With no level, there is no noise.
    matrix = {key: each for key, each in scenario.matrix.items() if short_key(key) not in settled}
    if scenario.variant:  # Its calls must not count for a value that they no longer have.
        labels = {key: label for key, label in scenario.variant.values.items() if key not in settled}
        changed = _set(changed, ("variant", "values"), labels)
    try:
        made = Scenario.model_validate(_set(changed, ("matrix",), matrix or None))
    except ValidationError as error:
        at, problem = next(problems(error, Scenario))
        owner = owners.get(at) or next((key for place, key in owners.items() if place[0] == at[0]), "")
        raise BadValueError(without_addresses(problem).removeprefix("it: "), owner) from None
    return made.noting_environment(
        {at: text for at, text in scenario.from_environment.items() if at not in owners}
    )


def _in_goals(scenario: Scenario) -> dict[str, Location]:
    found: dict[str, Location] = {}
    for index, goal in enumerate(scenario.goals):
        name, at = f"goals.{index + 1}", ("goals", index)
        found |= {f"{name}.{key}": (*at, key) for key in Goal.model_fields if key != "provoke"}
        for number in range(len(goal.provoke)):
            found |= {
                f"{name}.provoke.{number + 1}.{key}": (*at, "provoke", number, key)
                for key in Provocation.model_fields
            }
    return found


def _value_at(holder: Any, at: Location) -> object:
    for step in at:
        holder = dict(holder).get(step) if isinstance(holder, BaseModel | dict) else holder[step]
    return holder


def _set(holder: Any, at: Location, value: object) -> Any:
    """Only the parts on the way become plain values, so only they are validated again."""
    if not at:
        return value
    step, rest = at[0], at[1:]
    if isinstance(holder, list):
        return [_set(item, rest, value) if index == step else item for index, item in enumerate(holder)]
    if isinstance(holder, BaseModel):
        holder = {name: each for name, each in holder if name in holder.model_fields_set}
    if step == "say" and holder.get("do") == holder.get("say") and value is not None:
        holder = {**holder, "do": value}
    if (inner := _set(holder.get(step, {}), rest, value)) is None:
        return {name: each for name, each in holder.items() if name != step}
    return {**holder, step: inner}
