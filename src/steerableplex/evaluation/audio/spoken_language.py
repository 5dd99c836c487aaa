"""Whether speech is in the call's language. Its transcript cannot show that, as Whisper may translate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from steerableplex.core.audio.frames import Audio
from steerableplex.core.language import is_built_in
from steerableplex.core.text.identify import languages_of, other_language, plainly_not
from steerableplex.core.text.words import likeness
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.services.stt.interface import STT, STT_RATE
from steerableplex.services.stt.noises import without_noises

PHRASE_S = 2.0
"""In less, a name or a loan word decides the language."""

_SHORTEST_S = 1.0
_SAMPLE = 4 * STT_RATE
_LONGEST = 25 * STT_RATE
_PAUSE_S = 0.3
_NO_DOUBT = 0.7
_IN_THE_RUNNING = 0.25
"""A share of the likeliest language's chance. An accent takes the right one's down, but not this far."""
_OWN_SHARE = 0.25
_SURE = 0.7
_SAME_WORDS, _SAME_SPEECH = 0.8, 0.6


@runtime_checkable
class Identifying(Protocol):
    async def languages(self, speech: Audio) -> Mapping[str, float]:
        """The chance of each, by its code. Empty if the model cannot tell."""


@dataclass(frozen=True, slots=True)
class Stray:
    """Speech that does not seem to be in the call's language."""

    language: str
    """The likeliest."""
    seconds: float
    words: str = ""
    """In that language. Only if there is no doubt about it."""


async def stray(channel: Channel, spans: Sequence[Span], text: str, transcriber: Transcriber) -> Stray | None:
    """`text` is the call's transcript of the spans. A correct agent costs one look at a few seconds."""
    own = transcriber.language
    phrases = [_speech(channel, group) for group in _phrases(spans)]
    if (seconds := sum(span.seconds for span in spans)) < _SHORTEST_S:
        return None
    speech = np.concatenate(phrases)
    middle = speech[max(0, len(speech) - _SAMPLE) // 2 :][:_SAMPLE]
    glance = await _languages(transcriber.first, middle)
    if glance.get(own, 0) >= _NO_DOUBT:
        return None
    stronger = await transcriber.stronger()
    if not glance and (stronger is transcriber.first or not isinstance(stronger, Identifying)):
        other = other_language([text], own)
        return Stray(other, seconds, text) if other else None
    chances, own_samples = Counter[str](), 0
    for phrase in phrases:
        heard = await _languages(stronger, phrase)
        own_samples += len(phrase) * _may_be(own, heard)
        if own_samples >= _OWN_SHARE * len(speech):
            return None
        chances.update({language: chance * len(phrase) / len(speech) for language, chance in heard.items()})
    if len(phrases) > 1 and not plainly_not(own, chances, _SURE):  # The model is surer of more speech.
        chances = Counter(await _languages(stronger, speech))
    if seconds >= PHRASE_S and (other := plainly_not(own, chances, _SURE)):
        return Stray(other, seconds, await _words(speech[:_LONGEST], other, transcriber))
    # A poor voice is in no language that the model knows, and both models still make the same of it.
    again = await stronger.transcribe(speech[:_LONGEST], "", own)
    is_followed = max(chances.values(), default=0) < _SURE and likeness(text, again, own).score >= _SAME_WORDS
    return None if is_followed or _may_be(own, chances) else Stray(chances.most_common(1)[0][0], seconds)


def _may_be(language: str, chances: Mapping[str, float]) -> bool:
    """Two languages that are not built in may be too close to tell apart, as Hindi and Urdu are."""
    likeliest = max(chances, key=chances.__getitem__, default=language)
    share = _IN_THE_RUNNING if is_built_in(language) or is_built_in(likeliest) else _IN_THE_RUNNING**3
    return chances.get(language, 0) >= share * chances.get(likeliest, 0)


async def _words(speech: Audio, language: str, transcriber: Transcriber) -> str:
    """A model names a language for garbage and for a list of names too, but then writes no sentence in it."""
    stronger = await transcriber.stronger()
    text = without_noises(await stronger.transcribe(speech, "", language), language)
    written = languages_of(text)
    if not written or not _may_be(language, written) or _may_be(transcriber.language, written):
        return ""
    if stronger is transcriber.first or not isinstance(transcriber.first, Identifying):
        return text
    again = await transcriber.first.transcribe(speech, "", language)
    return text if likeness(again, text, language).score >= _SAME_SPEECH else ""


async def _languages(model: STT, speech: Audio) -> Mapping[str, float]:
    return await model.languages(speech[:_LONGEST]) if isinstance(model, Identifying) else {}


def _phrases(spans: Sequence[Span]) -> list[list[Span]]:
    groups: list[list[Span]] = []
    for span in joined(spans, _PAUSE_S):
        if not groups or sum(each.seconds for each in groups[-1]) >= PHRASE_S:
            groups.append([])
        groups[-1].append(span)
    if len(groups) > 1 and sum(each.seconds for each in groups[-1]) < _SHORTEST_S:
        groups[-2:] = [groups[-2] + groups[-1]]
    return groups


def _speech(channel: Channel, spans: Sequence[Span]) -> Audio:
    return np.concatenate([channel.clip(span) for span in spans])
