"""What a scenario's author may expect of the caller, and not get."""

from steerableplex.core.scenario.model import Scenario


def persona_note(scenario: Scenario) -> str | None:
    keys = [f'"{key}"' for key in ("persona", "style") if getattr(scenario, key)]
    if not keys or not any(goal.say for goal in scenario.goals):
        return None
    name = scenario.variant.of if scenario.variant else scenario.name
    return (
        f'{name}: {" and ".join(keys)} will not change the words or the sound of a "say" line, '
        'except with the duplex actor. For the sound, use "voice", "delivery" or "pace".'
    )
