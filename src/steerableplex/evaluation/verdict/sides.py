"""Whether the right side of a user's recording was taken for the agent."""

from collections.abc import Sequence

from steerableplex.core.events import IMPORTED
from steerableplex.core.language import ENGLISH, is_built_in
from steerableplex.core.speech import Utterance
from steerableplex.core.text.words import sentences
from steerableplex.evaluation.matching.phrase_match import find
from steerableplex.evaluation.taken_side import taken_side
from steerableplex.evaluation.verdict.evidence import Evidence
from steerableplex.evaluation.verdict.findings import SwappedSides
from steerableplex.services.classifiers.dialogue_model import DialogueModel, TurnKind, dialogue_model

_SURE = 0.9
_OPENING_LINES = 3
_ONLY_AGENTS: tuple[TurnKind, ...] = ("opens", "menu")


def swapped_sides(call: Evidence) -> SwappedSides | None:
    """Either side may speak first. If the user named the side, it takes both kinds of evidence."""
    if call.log.start.actor != IMPORTED:
        return None
    caller, agent = ([u for u in call.log.transcript if u.speaker == who] for who in ("caller", "agent"))
    of_role, of_phrase = by_role(caller, agent, call.language), _by_phrase(call, caller)
    side = taken_side(call.log)
    if side and side.stated and not (of_role and of_phrase):
        return None
    return of_phrase or of_role


def _by_phrase(call: Evidence, caller: Sequence[Utterance]) -> SwappedSides | None:
    checks = list(zip(call.log.start.scenario.expect, call.checks, strict=True))
    whole = " ".join(said.text for said in caller)
    for phrase in (p for check, result in checks if result.passed for p in check.forbidden_phrases):
        if find(whole, phrase, call.language):
            line = next((said for said in caller if find(said.text, phrase, call.language)), caller[0])
            return SwappedSides(line.start_s, line.text, phrase)
    return None


def by_role(
    caller: Sequence[Utterance], agent: Sequence[Utterance], language: str = ENGLISH
) -> SwappedSides | None:
    """The caller's side opens by offering help or a menu, and the agent's side only asks for something."""
    if not is_built_in(language):
        return None
    model = dialogue_model(language)
    opening = next(
        (said for said in caller[:_OPENING_LINES] if _chance(model, said.text, _ONLY_AGENTS) > _SURE), None
    )
    if not opening or any(
        _chance(model, said.text, (*_ONLY_AGENTS, "hold", "transfer")) > 0.5 for said in agent
    ):
        return None
    reply = next((said for said in agent if said.start_s > opening.start_s), None)
    if not reply or _chance(model, reply.text, ("asks",)) > 0.5 or model.line_kind(reply.text) != "request":
        return None
    return SwappedSides(opening.start_s, opening.text)


def _chance(model: DialogueModel, text: str, kinds: Sequence[TurnKind]) -> float:
    readings = (model.read(part).kinds for part in {text, *sentences(text)[-1:]})
    return max(sum(reading[kind] for kind in kinds) for reading in readings)
