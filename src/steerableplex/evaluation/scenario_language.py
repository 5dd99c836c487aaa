"""Whether a scenario fits its `language`. It needs no settings, so `check` can tell too."""

from collections.abc import Sequence

from steerableplex.core.errors import InputError
from steerableplex.core.language import is_built_in, is_known, name_of
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.identify import other_language
from steerableplex.evaluation.checks.describe import asked
from steerableplex.evaluation.checks.never_says import NeverSays
from steerableplex.evaluation.checks.says import Says


def language_of_lines(scenario: Scenario) -> str | None:
    """The language that the caller's lines are plainly in, if that is not the scenario's."""
    lines = [*filter(None, (goal.say for goal in scenario.goals)), *(reply.say for reply in scenario.replies)]
    return other_language(lines, scenario.language, known=" ".join(scenario.facts.values()))


def require_its_language(scenario: Scenario) -> None:
    require_decidable(scenario.name, scenario.expect, scenario.language)
    is_stated, other = "language" in scenario.model_fields_set, language_of_lines(scenario)
    # An instruction may be in any language, but if nothing else gives the call's, it does.
    if not is_stated and not any(goal.say for goal in scenario.goals):
        other = other or other_language(
            [goal.do for goal in scenario.goals if not goal.exact], scenario.language
        )
    if other:
        own = name_of(scenario.language)
        cause = f"its language is {own}" if is_stated else f'without "language:" a call is in {own}'
        raise InputError(
            f"{scenario.name}: its lines seem to be in {name_of(other)}, but {cause}. "
            f'{"Write" if is_stated else "Add"} "language: {other}", or put the lines in {own}.'
        )


def require_decidable(name: str, checks: Sequence[Check], language: str) -> None:
    """Phrases and transfers hang on a language's numbers and grammar."""
    if is_built_in(language):
        return
    if not is_known(language):
        raise InputError(f'{name}: "{language}" is no language\'s code. Give one such as en, es or fr.')
    for check in checks:
        if isinstance(check, Says | NeverSays) or check.expected_ending == "transfer":
            raise InputError(
                f'{name}: "{asked(check.as_stored)[:120]}" cannot be checked in {name_of(language)}, whose '
                'numbers and grammar are not built in. Use "judge:", "matches:" or "verify:" in its place.'
            )
