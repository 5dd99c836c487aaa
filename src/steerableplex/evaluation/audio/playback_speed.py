"""Speech that is played at the wrong sample rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import soxr

from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.replies import letters_a_second, reads_as_words
from steerableplex.services.classifiers import speed
from steerableplex.services.stt.interface import STT_RATE

_SAME_TURN_S = 1.0
_LONGEST_S = 20.0
_HEARD_S = 8.0
_SHORTEST_S = 1.0
_SLOW_MARGIN, _FAST_MARGIN = -0.5, 1.0
"""By which a wrong speed's mean log probability must beat the right one's. High voices come closest."""
_SUSPECTS_TRIED = 3
_SLOW_LETTERS_A_S, _FAST_LETTERS_A_S = 11.5, 16.0


@dataclass(frozen=True, slots=True)
class OffSpeed:
    at_s: float
    speed: float


@dataclass(frozen=True, slots=True)
class _Suspect(OffSpeed):
    margin: float
    audio: Audio


async def off_speed(channel: Channel, transcriber: Transcriber, intelligible: bool) -> OffSpeed | None:
    """The voice must be shifted as no throat is, its tempo with it, and it must be words once put right."""
    suspects = sorted(_suspects(channel, intelligible), key=lambda suspect: -suspect.margin)
    for suspect in suspects[:_SUSPECTS_TRIED]:
        if await _confirmed(suspect, transcriber):
            return OffSpeed(min(s.at_s for s in suspects if s.speed == suspect.speed), suspect.speed)
    return None


def _suspects(channel: Channel, intelligible: bool) -> Iterator[_Suspect]:
    """Each turn by itself, since a recorded greeting may be right and the synthesised speech wrong."""
    turns = joined(channel.speech, _SAME_TURN_S)
    groups: list[Sequence[Span]] = [[turn] for turn in turns]
    groups += [turns] * (len(turns) > 1)
    if not intelligible:  # A VAD misses speech that is far enough off.
        groups.append(_sounds(channel))
    for group in filter(None, groups):
        audio = np.concatenate([channel.clip(span) for span in group])[: round(_LONGEST_S * STT_RATE)]
        if not len(scores := speed.scores(audio)):
            continue
        natural, *wrong, no_speech = scores.mean(axis=0).tolist()
        margin, likeliest = max(wrong) - max(natural, no_speech), speed.SPEEDS[1 + int(np.argmax(wrong))]
        long_enough = len(scores) * speed.FRAME_S * max(1, likeliest) >= _SHORTEST_S
        if long_enough and margin >= (_FAST_MARGIN if likeliest > 1 else _SLOW_MARGIN):
            yield _Suspect(group[0].start_s, likeliest, margin, audio)


def _sounds(channel: Channel) -> list[Span]:
    levels = speed.mel_powers(channel.clip(Span(0, channel.seconds)), STT_RATE // 10).sum(axis=1)
    loud = np.flatnonzero(levels > levels.max() / 1000).tolist()
    return joined((Span(tenth / 10, (tenth + 1) / 10) for tenth in loud), _SAME_TURN_S)


async def _confirmed(suspect: _Suspect, transcriber: Transcriber) -> bool:
    audio = soxr.resample(suspect.audio, STT_RATE / suspect.speed, SAMPLE_RATE)
    put_right = Channel(audio[: round(_HEARD_S * SAMPLE_RATE)])
    whole = Span(0, put_right.seconds)
    text = await transcriber.read(put_right, whole)
    tempo = letters_a_second(text, put_right, whole) * suspect.speed
    agrees = tempo < _SLOW_LETTERS_A_S if suspect.speed < 1 else tempo > _FAST_LETTERS_A_S
    return agrees and await reads_as_words(text, put_right, whole, transcriber)
