"""Speech that the VAD missed. After words with long pauses between them, it can go deaf for seconds."""

from collections.abc import Iterator
from itertools import groupby

from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.services.vad.detector import WINDOW_S, voiced_windows

_REACH_S = 5.0
_WORD_S = 0.25


def overlooked_speech(reply: Span, agent: Channel, caller: Channel) -> list[Span]:
    """What a VAD that starts afresh hears in the reply's pauses, and before and after it."""
    others = [*agent.speech, *caller.speech]
    before = [span.end_s for span in others if span.start_s < reply.start_s]
    after = [span.start_s for span in others if span.end_s > reply.end_s]
    start_s, end_s = max(0, reply.start_s - _REACH_S, *before), min([reply.end_s + _REACH_S, *after])
    spoken = list(filter(reply.overlaps, agent.speech))
    ends_s, starts_s = [span.end_s for span in spoken], [span.start_s for span in spoken]
    pauses = map(Span, [start_s, *ends_s], [*starts_s, end_s])
    return [span for pause in pauses if pause.seconds >= _WORD_S for span in _voiced(pause, agent)]


def _voiced(pause: Span, channel: Channel) -> Iterator[Span]:
    clip, at_s = channel.clip(pause, 0), pause.start_s
    for is_voiced, windows in groupby(voiced_windows(clip) if clip.any() else []):
        run = Span(at_s, at_s + len(list(windows)) * WINDOW_S)
        if is_voiced and run.seconds >= _WORD_S:
            yield run
        at_s = run.end_s
