"""Whether the agent transferred the call."""

from steerableplex.core.call_log import CallLog
from steerableplex.core.events import IMPORTED, AgentSignalled, HoldTone, ToolCalled
from steerableplex.core.speech import Utterance
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.services.classifiers.dialogue_model import dialogue_model
from steerableplex.services.stt.noises import has_words

_SURE = 0.5


def transfer(log: CallLog) -> Assessment:
    """Words alone are no transfer: the line must then close, ring or be answered by somebody else."""
    for signal in log.of_type(AgentSignalled):
        if signal.name == "transferred":
            return Assessment(True, "The agent transferred the call.", signal.at_s)
    for tool in log.of_type(ToolCalled):
        if "transfer" in tool.name.casefold():
            return Assessment(True, f"The agent called {tool.name}.", tool.at_s)
    language = log.start.scenario.language
    spoken = [said for said in log.transcript if said.speaker == "agent" and has_words(said.text, language)]
    promises = [said for said in spoken if _is(said, language, "transfer")]
    if not promises:
        return Assessment(False, "The agent never transferred the call.")
    promise = promises[-1]
    later = [
        said
        for said in spoken
        if said.start_s > promise.start_s and not _is(said, language, "hold", "goodbye")
    ]
    if any(tone.at_s > promise.start_s for tone in log.of_type(HoldTone)):
        sequel = "the line rang or played music"
    elif any(_is(said, language, "greets", "opens") for said in later[:2]):
        sequel = "the caller was greeted anew"
    elif not later and log.end and (log.end.cause == "hung_up" or log.start.actor == IMPORTED):
        sequel = "left the call"
    else:
        reason = "The agent announced a transfer, but nothing shows that it made one."
        return Assessment(None if later else False, reason, promise.start_s, promise.text)
    return Assessment(True, f"The agent announced a transfer, and {sequel}.", promise.start_s, promise.text)


def _is(said: Utterance, language: str, *kinds: str) -> bool:
    return (
        sum(
            chance for kind, chance in dialogue_model(language).read(said.text).kinds.items() if kind in kinds
        )
        > _SURE
    )
