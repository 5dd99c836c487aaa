"""What a turn's words do to the floor, by the embedded reader: whose move is it now?

In a language that is not built in, only punctuation counts, and each line of the caller's is owed an answer.
"""

from typing import Literal

from steerableplex.core.language import ENGLISH, is_built_in
from steerableplex.core.speech import CLOSING_PHRASE
from steerableplex.core.text.words import likeness, sentences
from steerableplex.evaluation.metrics.backchannels import is_backchannel
from steerableplex.services.classifiers.dialogue_model import TurnKind, dialogue_model

TurnRole = Literal["asks", "prompts", "tells", "filler", "holds", "asks_to_hold", "closes"]
"""`prompts` is what an agent says when it has been waiting, such as "Are you still there?"."""
LineRole = Literal["request", "answer", "nudge", "courtesy", "holds", "farewell"]

_TURN_ROLES: dict[TurnKind, TurnRole] = {
    "informs": "tells",
    "digresses": "tells",
    "proceeds": "tells",
    "offers": "tells",
    "hold": "holds",
    "transfer": "holds",
    "goodbye": "closes",
    "still_there": "prompts",
    "repeat": "prompts",
    "anything_else": "prompts",
}
_LIKELY = 0.5
_PLAIN_GOODBYE = 0.9
"""A mere "thank you" is less."""
_SHORT_ANSWER_S = 1.0
_FILLER_WORDS = 3
_SAME_LINE = 0.75


def turn_role(text: str, seconds: float, language: str = ENGLISH) -> TurnRole:
    if not is_built_in(language):
        return "asks" if text.endswith("?") else "tells"
    read, is_question = dialogue_model(language).read(text), text.endswith("?")
    role = _TURN_ROLES.get(max(read.kinds, key=read.kinds.__getitem__), "asks")
    if role == "holds":
        return "asks_to_hold" if is_question else role
    if is_question:
        return role if role == "prompts" else "asks"
    is_brief = len(text.split()) <= _FILLER_WORDS and read.kinds["goodbye"] < _PLAIN_GOODBYE
    if is_brief and is_backchannel(text, seconds, language):
        return "filler"
    if read.handed_over > _LIKELY:
        return role if role == "prompts" else "asks"
    return "tells" if role == "asks" and trails_off(text) else role


def line_role(text: str, seconds: float, after: TurnRole | None, language: str = ENGLISH) -> LineRole:
    """`after` is the role of the agent's last turn."""
    if not is_built_in(language):
        return "request"
    model = dialogue_model(language)
    kind, read = model.line_kind(text), model.read(text).kinds
    opening = next(iter(sentences(text)), text)
    greets = kind == "greeting" and read["goodbye"] < _LIKELY
    is_mere_call = seconds < _SHORT_ANSWER_S or text.endswith("?")
    calls_out = opening.endswith("?") and model.read(opening).kinds["still_there"] > _LIKELY
    if calls_out or read["still_there"] > _LIKELY or (greets and is_mere_call):
        return "nudge"
    # A request may come with a goodbye.
    if greets or {kind, *map(model.line_kind, sentences(text))} & {"request", "changes"}:
        return "request"
    if read["hold"] > _LIKELY:
        return "holds"
    if read["goodbye"] > _PLAIN_GOODBYE or text.endswith(CLOSING_PHRASE):
        return "farewell"
    # A lone word that answers no question may be a farewell that STT misspelt.
    is_slight = kind == "agrees" or seconds < _SHORT_ANSWER_S
    unasked = is_slight and after not in ("asks", None)
    return "courtesy" if kind == "farewell" or read["goodbye"] > _LIKELY or unasked else "answer"


def repeats(text: str, earlier: str, language: str) -> bool:
    return not trails_off(earlier) and likeness(text, earlier, language).score >= _SAME_LINE


def trails_off(text: str) -> bool:
    """STT left the sentence open. Where it writes no capitals it writes no stops either."""
    text = text.rstrip("\"')» ").lstrip("¿¡")
    return text.endswith(("...", "…", ",", "-", "—")) or (text[:1].isupper() and text[-1].isalnum())


def breaks_off(text: str, language: str) -> bool:
    """An agent's turn trails off, and is no question that merely lacks its mark."""
    return trails_off(text) and (
        not text[-1].isalnum() or dialogue_model(language).read(text).handed_over < _LIKELY
    )
