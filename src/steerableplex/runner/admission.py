"""Refuses a scenario that could not get a verdict. Nothing is loaded or downloaded to tell."""

from collections.abc import Sequence

from steerableplex.config import WHISPER, Settings
from steerableplex.core.advice import Surface, add_an_llm, named
from steerableplex.core.agents import TEXT_PROTOCOLS, protocols_where, shows_tool_calls
from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH, built_in, is_built_in, name_of
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.check_kinds import UnavailableCheck
from steerableplex.core.scenario.model import Scenario
from steerableplex.director.service import unjudgeable_goal
from steerableplex.evaluation.checks.describe import asked
from steerableplex.evaluation.scenario_language import require_its_language
from steerableplex.services.stt.providers import stt_name, understands
from steerableplex.services.tts.providers import Voices


def admit(settings: Settings, scenario: Scenario, protocol: str) -> None:
    require_its_language(scenario)
    is_text, language = protocol in TEXT_PROTOCOLS, scenario.language
    without_llm = not settings.llm and (is_text or not settings.director.external)
    if without_llm and not is_built_in(language):
        known = ", ".join(map(name_of, built_in()))
        raise InputError(
            f"{scenario.name}: a call in {name_of(language)} needs an LLM to read the agent, as only {known} "
            f"are built in. Use one of those, or {add_an_llm(settings.surface)}."
        )
    if without_llm and (reason := unjudgeable_goal(scenario, settings.surface)):
        raise InputError(reason)
    if not is_text and language != ENGLISH:
        require_stt(settings, scenario.name, language)
        _require_voice(settings, scenario)
    require_checkable(
        scenario.name, scenario.expect, protocol, bool(settings.judge_endpoint), settings.surface
    )


def require_stt(settings: Settings, name: str, language: str) -> None:
    for setting, choice in (("stt", settings.speech.stt), ("second_stt", settings.speech.second_stt)):
        if not understands(choice, language):
            has_whisper = understands(WHISPER, language)
            example = f"such as {WHISPER}" if has_whisper else "such as an endpoint"
            way_out = f"Give {named(settings.surface, setting)} one that does, {example}."
            raise InputError(
                f"{name}: the STT {stt_name(choice)} does not know {name_of(language)}. "
                + ("Ask whoever runs this server for another." if settings.surface == "client" else way_out)
            )


def _require_voice(settings: Settings, scenario: Scenario) -> None:
    if settings.caller.duplex.chosen:
        raise InputError(
            f"{scenario.name}: the duplex actor speaks only English. Make calls in "
            f"{name_of(scenario.language)} without it."
        )
    try:
        Voices(settings.speech.tts, settings.speech.tts_voice).choose(scenario.voice, scenario.language)
    except InputError as error:
        raise InputError(f"{scenario.name}: {error}") from None


def require_checkable(
    name: str, checks: Sequence[Check], protocol: str, has_judge: bool, surface: Surface = "cli"
) -> None:
    """Refuse, before any call, a check that could never be decided."""
    for check in checks:
        shown = asked(check.as_stored)[:120]
        if isinstance(check, UnavailableCheck):
            raise InputError(
                f"{name}: {check.problem} Install the package that has it, or give the checks again."
            )
        if check.needs_judge and not has_judge:
            raise InputError(
                f'{name}: the check "{shown}" needs an LLM. Remove the check, or {add_an_llm(surface)}.'
            )
        if check.needs_tool_calls and not shows_tool_calls(protocol):
            others = ", ".join(protocols_where(lambda rules: rules.shows_tool_calls))
            raise InputError(
                f'{name}: "{shown}" cannot be checked, as {protocol} does not show tool calls. '
                f'These protocols do: {others}. Or ask your own system with "verify:".'
            )
