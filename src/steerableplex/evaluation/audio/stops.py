"""Where the agent's sound was cut off, as against dying away at the end of a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from steerableplex.core.turns import YIELD_S
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.services.stt.interface import STT_RATE

_BEFORE_MS, _FALL_MS, _AFTER_MS = 10, 2, 20
_ENDING_MS, _TAIL_MS = 300, 200
_FALL_DB = 24.0
_FAINT_DB = -40.0
_OVER_ITS_ENDINGS_DB = 14.0
_NEVER_AN_ENDING_DB = -4.0
_FADE_DB = (-6.0, -30.0)
_SHARE_OF_ITS_FADES = 0.3
_LONGEST_FADE_MS = 70


@dataclass(frozen=True, slots=True)
class _Shape:
    """Levels are against that of the speech."""

    within_db: float = _FAINT_DB
    """The loudest sound that stops dead before the end."""
    ending_db: float = _FAINT_DB
    """The loudest that stops dead at the end."""
    fade_ms: float = _LONGEST_FADE_MS
    """From its last loud sound to near silence."""


def cut_off(agent: Channel, caller: Sequence[Span]) -> list[Span]:
    """The speech that ended under the caller's, and more abruptly than this voice does by itself.

    No fixed threshold will do: synthetic voices clip their own words, and some agents trim their sentences.
    """
    shapes = {span: _shape(agent, span) for span in agent.speech}
    exposed = [span for span in shapes if any(map(Span(span.end_s - YIELD_S, span.end_s).overlaps, caller))]
    own = [shape for span, shape in shapes.items() if span not in exposed] or [_Shape()]
    within_db = _high([shape.within_db for shape in (*shapes.values(), *own)])
    endings_db = _high([shape.ending_db for shape in own])
    least_db = min(_NEVER_AN_ENDING_DB, max(within_db, endings_db + _OVER_ITS_ENDINGS_DB))
    quickest_ms = -_high([-shape.fade_ms for shape in own]) if within_db == _FAINT_DB else 0.0
    most_ms = min(_LONGEST_FADE_MS, _SHARE_OF_ITS_FADES * quickest_ms)
    return [span for span in exposed if shapes[span].ending_db > least_db or shapes[span].fade_ms < most_ms]


def _shape(agent: Channel, span: Span) -> _Shape:
    clip = agent.clip(Span(span.start_s, span.end_s + _TAIL_MS / 1000), 0)
    each_ms = STT_RATE // 1000
    power = np.square(clip[: len(clip) // each_ms * each_ms]).reshape(-1, each_ms).mean(axis=1) + 1e-11
    if len(power) < _TAIL_MS:
        return _Shape()
    before, after = (
        10 * np.log10(sliding_window_view(power, ms).mean(axis=1)) for ms in (_BEFORE_MS, _AFTER_MS)
    )
    after = after[_BEFORE_MS + _FALL_MS :]
    before = before[: len(after)]
    levels = before - np.percentile(before, 90)
    for_a_moment = before > after + _FALL_DB
    for_a_moment[-_ENDING_MS:] = False
    for_good = before > np.maximum.accumulate(after[::-1])[::-1] + _FALL_DB
    loud_ms, audible_ms = (np.flatnonzero(levels > db)[-1] for db in _FADE_DB)
    return _Shape(
        float(levels[for_a_moment].max(initial=_FAINT_DB)),
        float(levels[for_good].max(initial=_FAINT_DB)),
        float(audible_ms - loud_ms),
    )


def _high(values: list[float]) -> float:
    """The highest of a few, and not the freak among many."""
    return float(np.percentile(values, 90, method="higher"))
