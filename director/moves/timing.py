"""When a line is due."""

from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation
from steerableplex.speech import Direction, Trigger

STATEMENT_S = 2.5
"""The silence after which a turn that asked nothing is over."""
BEFORE_GOODBYE_S = 5.0
"""Longer, as a goodbye cannot be taken back."""

_PAUSE_MARGIN_S = 0.6


def after(direction: Direction, seconds: float) -> Direction:
    """Once the agent has been silent for this long."""
    return direction.model_copy(update={"trigger": Trigger(seconds=round(seconds, 1))})


def when_due(situation: Situation, reading: Reading, direction: Direction, least_s: float = 0.0) -> Direction:
    """At once after a question. After anything else, once the agent has paused for longer than it does."""
    if reading.handed_over or reading.kind == "goodbye":
        return after(direction, least_s)
    closes = direction.goal is not None and situation.goal_kind == "farewell"
    usual_s = BEFORE_GOODBYE_S if closes else STATEMENT_S
    return after(direction, max(usual_s, situation.longest_pause_s + _PAUSE_MARGIN_S))


def on_cue(situation: Situation, direction: Direction) -> Direction:
    """Into the agent's turn, if the open goal interrupts."""
    if (seconds := situation.interruption_s) is None:
        return direction
    return direction.model_copy(update={"trigger": Trigger(when="into_turn", seconds=seconds)})
