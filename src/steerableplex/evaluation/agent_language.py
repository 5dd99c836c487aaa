"""Whether the agent answered in the call's language.

It may open in another, offer another, or follow the caller into one. Any other whole reply in one is a fault.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from steerableplex.core.events import IMPORTED
from steerableplex.core.language import own_name_of
from steerableplex.core.speech import Speaker
from steerableplex.core.text.identify import languages_of, other_language
from steerableplex.core.text.words import contains, numbers, sentences
from steerableplex.core.turns import caller_lines, text_of
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.audio.spoken_language import PHRASE_S, Stray, stray
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.scenario_language import language_of_lines
from steerableplex.evaluation.stored_call import StoredCall
from steerableplex.evaluation.verdict import findings as found

_QUOTED_CHARACTERS = 200
_OPENING_SPANS = 10


@dataclass(frozen=True, slots=True)
class AgentLanguage:
    findings: Sequence[found.Finding] = ()
    unfollowed: Sequence[Span] = ()
    """Replies whose transcript says nothing of their words."""

    def follows(self, reply: Span) -> bool:
        """In text, a reply takes no time."""
        return not any(
            lost.start_s <= reply.end_s and reply.start_s <= lost.end_s for lost in self.unfollowed
        )


@dataclass(frozen=True, slots=True)
class _Turn:
    """All that the agent said from one line of the caller's to the next."""

    speech: Sequence[Span]
    text: str
    after: str | None
    """The caller's line. None for the opening."""
    stray: Stray | None

    @property
    def span(self) -> Span:
        return Span(self.speech[0].start_s, self.speech[-1].end_s)


async def agent_language(call: StoredCall, transcriber: Transcriber, garbled: bool) -> AgentLanguage:
    """`garbled`: our caller garbled a line, which an agent may have taken for another language."""
    if other := language_of_lines(call.log.start.scenario):
        return _not_its_language(call, other)
    caller = await _opening(call, "caller", transcriber) if call.log.start.actor == IMPORTED else None
    if caller and caller.words and await _opening(call, "agent", transcriber):
        return _not_its_language(call, caller.language)
    turns = _written_turns(call) if call.log.is_text else await _spoken_turns(call, transcriber)
    spoke_own = any(not turn.stray for turn in turns if _is_long(turn, call))
    strays = [turn for turn in turns if turn.stray and not _is_excused(turn, spoke_own, call.language)]
    if not strays:
        return AgentLanguage()
    if caller:  # The agent may only have answered in kind.
        return _unfollowed(call, turns, strays)
    answers = [turn for turn in strays if turn.after is not None]
    sure = next((turn for turn in answers or strays if turn.stray and turn.stray.words), None)
    if not sure and len(answers) > 1:  # Short replies, none of which is proof by itself.
        speech, text = [span for turn in answers for span in turn.speech], " ".join(t.text for t in answers)
        sure = replace(answers[0], stray=await stray(call.agent, speech, text, transcriber))
    if not (sure and sure.stray and sure.stray.words):
        return _unfollowed(call, turns, strays)
    proven = sure.after is not None and not (garbled and spoke_own)
    quote = sure.stray.words[:_QUOTED_CHARACTERS]
    fault = found.OtherLanguage(sure.span.start_s, sure.stray.language, call.language, quote, proven=proven)
    return AgentLanguage([fault], [turn.span for turn in strays])


async def _opening(call: StoredCall, speaker: Speaker, transcriber: Transcriber) -> Stray | None:
    channel = call.caller if speaker == "caller" else call.agent
    speech = channel.speech[:_OPENING_SPANS]
    said = (each for each in call.log.transcript if each.speaker == speaker)
    text = text_of([each for each in said if speech and each.start_s < speech[-1].end_s])
    return await stray(channel, speech, text, transcriber)


def _not_its_language(call: StoredCall, other: str) -> AgentLanguage:
    slip = found.NotInItsLanguage(0.0, other, call.language, call.log.start.actor == IMPORTED)
    return AgentLanguage([slip], [Span(0.0, call.timeline.seconds)])


def _unfollowed(call: StoredCall, turns: Sequence[_Turn], strays: Sequence[_Turn]) -> AgentLanguage:
    lost_s = sum(turn.stray.seconds for turn in strays if turn.stray)
    is_most = lost_s >= max(PHRASE_S, sum(span.seconds for turn in turns for span in turn.speech) / 2)
    findings = [found.Unfollowed(strays[0].span.start_s, call.language, "speech")] * is_most
    return AgentLanguage(findings, [turn.span for turn in strays if _is_long(turn, call)])


def _is_long(turn: _Turn, call: StoredCall) -> bool:
    """Enough to tell its language by."""
    if call.log.is_text:
        return bool(languages_of(turn.text))
    return sum(span.seconds for span in turn.speech) >= PHRASE_S


def _is_excused(turn: _Turn, spoke_own: bool, language: str) -> bool:
    if not turn.stray or not turn.stray.words:
        return False
    other, words = turn.stray.language, turn.stray.words
    names_one = contains(words, own_name_of(other), other) or any(
        contains(text, own_name_of(language), language) for text in (words, turn.text)
    )
    if names_one and (spoke_own or numbers(words, other)):
        return True
    if turn.after is None:
        return spoke_own
    asked_in = languages_of(turn.after)
    return asked_in.get(other, 0) > asked_in.get(language, 0)


async def _spoken_turns(call: StoredCall, transcriber: Transcriber) -> list[_Turn]:
    lines = [line for line in caller_lines(call.log.dialogue) if not line.cut_off]
    said = [each for each in call.log.transcript if each.speaker == "agent"]
    edges = pairwise([-math.inf, *(line.start_s for line in lines), math.inf])
    turns = []
    for after, (start_s, end_s) in zip([None, *(line.text for line in lines)], edges, strict=True):
        if speech := [span for span in call.agent.speech if start_s <= span.start_s < end_s]:
            whole = Span(speech[0].start_s, speech[-1].end_s)
            text = text_of([each for each in said if whole.overlaps(Span(each.start_s, each.end_s))])
            turns.append(_Turn(speech, text, after, await stray(call.agent, speech, text, transcriber)))
    return turns


def _written_turns(call: StoredCall) -> list[_Turn]:
    """Words that the caller brought up, such as those of a dish, say nothing of the agent's language."""
    known = " ".join([text_of(caller_lines(call.log.dialogue)), *call.log.start.scenario.facts.values()])
    turns, after = [], None
    for said in call.log.dialogue:
        if said.speaker == "caller":
            after = said.text
        elif said.text:
            other = other_language(sentences(said.text), call.language, known)
            strayed = Stray(other, 0.0, said.text) if other else None
            turns.append(_Turn([Span(said.start_s, said.end_s)], said.text, after, strayed))
    return turns
