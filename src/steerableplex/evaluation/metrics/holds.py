"""When the agent had the caller on hold."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from steerableplex.core.call_log import CallLog
from steerableplex.core.events import HoldTone, Understood
from steerableplex.core.speech import Utterance
from steerableplex.evaluation.audio.span import Span
from steerableplex.services.classifiers.dialogue_model import HOLDS
from steerableplex.services.stt.noises import has_words

_EDGE_S = 0.4
"""How far apart the live STT and the recording may put the edge of one sound."""


@dataclass(frozen=True, slots=True)
class Hold(Span):
    """It has no end if the agent never came back."""

    allowed: Span
    """The part of it that the caller must wait through."""
    tone: bool = False


def holds(log: CallLog) -> list[Hold]:
    """Each runs from a request to hold, a transfer or a tone, until words that are not again a hold."""
    readings, tones_s = log.of_type(Understood), [tone.at_s for tone in log.of_type(HoldTone)]
    starts_s, returns_s = list(tones_s), []
    for said in _spoken(log):
        if _asks_to_hold(said, readings):
            starts_s.append(said.end_s)
        else:
            returns_s.append(said.start_s)
    found: list[Hold] = []
    for start_s in sorted(starts_s):
        if not found or start_s >= found[-1].end_s:
            end_s = next((at_s for at_s in returns_s if at_s > start_s), math.inf)
            allowed = Span(start_s, min(end_s, start_s + log.start.scenario.hold_seconds - _EDGE_S))
            found.append(Hold(start_s, end_s, allowed, any(start_s <= at_s < end_s for at_s in tones_s)))
    return found


def without_music(speech: Iterable[Span], log: CallLog) -> list[Span]:
    """A VAD takes bits of music for speech. While a tone plays, speech is where the live STT found words."""
    kept, spoken = list(speech), _spoken(log)
    either_side_s = [said.end_s for said in log.dialogue if said.speaker == "caller" or said in spoken]
    for hold in (hold for hold in holds(log) if hold.tone):
        # A tone is recognised only once it has played for a while.
        from_s = max((end_s for end_s in either_side_s if end_s <= hold.start_s), default=0.0)
        music = [Span(from_s, hold.end_s)]
        for said in spoken:
            music = _without(music, Span(said.start_s - _EDGE_S, said.end_s + _EDGE_S))
        for stretch in music:
            kept = _without(kept, stretch)
        said_spans = [Span(said.start_s, said.end_s) for said in spoken]
        during = Span(from_s, hold.end_s)
        kept = [span for span in kept if not span.overlaps(during) or any(map(span.overlaps, said_spans))]
    return kept


def _spoken(log: CallLog) -> list[Utterance]:
    language = log.start.scenario.language
    return [said for said in log.transcript if said.speaker == "agent" and has_words(said.text, language)]


def _asks_to_hold(said: Utterance, readings: Sequence[Understood]) -> bool:
    """A turn is read again as it grows, so the reading that counts is the last to end with these words."""
    covering = [r for r in readings if r.start_s < said.end_s and said.start_s < r.end_s]
    own = [reading for reading in covering if reading.end_s <= said.end_s + _EDGE_S]
    return any(reading.kind in HOLDS for reading in own[-1:] or covering[:1])


def _without(spans: Iterable[Span], cut: Span) -> list[Span]:
    parts = (
        part
        for span in spans
        for part in (
            Span(span.start_s, min(span.end_s, cut.start_s)),
            Span(max(span.start_s, cut.end_s), span.end_s),
        )
    )
    return [part for part in parts if part.start_s < part.end_s]
