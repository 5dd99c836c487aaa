"""How our side was set up, for a call or for a run."""

from collections.abc import Sequence

from steerableplex.core.events import IMPORTED
from steerableplex.core.language import ENGLISH
from steerableplex.evaluation.reports.figures import some_of
from steerableplex.evaluation.reports.reading import start_if_whole
from steerableplex.evaluation.result import Result

MAIN = ("Protocol", "Actor", "Language", "Delivery", "Line", "Clock")

_OF_ONE_CALL = ("Call", "Seed")


def of_call(call: Result) -> dict[str, str]:
    conditions = call.line.model_dump(exclude_defaults=True)
    line = " ".join(
        name if value is True else f"{name}={_plain(value)}" for name, value in conditions.items()
    )
    is_ours = call.mode == "voice" and call.actor not in (IMPORTED, "")
    settings = {
        "Call": call.call_id,
        "Agent": call.agent,
        "Protocol": call.protocol,
        "Actor": call.actor,
        **_of_caller(call),
        "Line": (line or "clean") if is_ours else "",
        "Clock": call.clock if is_ours else "",
        "Tags": ", ".join(call.tags),
        **{f"Matrix: {key}": value for key, value in call.matrix.items()},
        "Seed": str(call.seed),
        **{f"Model: {role}": model for role, model in call.models.items()},
        "SteerablePlex": call.version,
    }
    return {name: value for name, value in settings.items() if value}


def of_run(calls: Sequence[Result]) -> dict[str, str]:
    every = [of_call(call) for call in calls]
    names = dict.fromkeys(name for settings in every for name in settings if name not in _OF_ONE_CALL)
    pooled = {name: some_of(settings.get(name, "") for settings in every) for name in names}
    if tags := sorted({tag for call in calls for tag in call.tags}):
        pooled["Tags"] = ", ".join(tags)
    if "Delivery" in pooled:
        pooled["Delivery"] = some_of(settings.get("Delivery", "plain") for settings in every)
    return pooled


def labels(call: Result) -> list[str]:
    """What tells a call from others in a list. Its name has its values of a matrix."""
    caller = _of_caller(call)
    language = caller.get("Language", ENGLISH)
    delivery = "" if "delivery" in call.matrix else caller.get("Delivery", "")
    return list(filter(None, [f"seed {call.seed}", language * (language != ENGLISH), delivery, *call.tags]))


def _of_caller(call: Result) -> dict[str, str]:
    start = start_if_whole(call.folder)
    return {"Language": start.scenario.language, "Delivery": start.scenario.delivery or ""} if start else {}


def _plain(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
