"""Steering a model that reads instructions as delimited spans in its text stream."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from steerableplex.actor.duplex.call import Piece, Steer
from steerableplex.actor.duplex.columns import Column
from steerableplex.actor.duplex.steering import Note
from steerableplex.actor.duplex.text import Tokenizer
from steerableplex.errors import WordingError
from steerableplex.speech import Instruction, Utterance

_PAUSE_FRAMES = 8
"""With no word for this long, the caller has stopped speaking."""
_PATIENCE_FRAMES = 25
"""A caller that has had the floor for this long and not begun is urged, once."""
_BACKCHANNEL_WORDS = 2
_NATURAL_GAP_S = 1.0
"""A trigger that asks for a longer silence cannot be left to the model's own timing."""

Speller = Callable[[str, str | None], tuple[Column, ...]]
"""The span for an instruction's text and exact words."""


@dataclass
class _Order:
    id: int
    span: tuple[Column, ...]
    barge_in: bool = False
    spliced_at: int = 0
    kept: bool = False
    """It has been performed or spoken, so its span stays in the model's memory."""
    voiced: bool = False
    waited: int | None = None
    """Frames of shared silence since it was performed."""


class Splice:
    """An instruction for the end of the agent's turn goes in during it, and the model times the answer.

    If it is replaced or withdrawn unspoken, it is retracted: the model forgets it, and its room is free.
    """

    def __init__(self, speller: Speller, tokenizer: Tokenizer, allowance: int) -> None:
        """`allowance` is the number of positions that spans may take."""
        self._spell, self._tokenizer, self._room = speller, tokenizer, allowance
        self._prepared: _Order | None = None
        """May go in before its trigger."""
        self._due: deque[_Order] = deque()
        self._current: _Order | None = None
        """The latest span, for as long as the caller's speech answers to it."""
        self._retract = False
        self._sent = self._seen = self._words = 0
        self._quiet = _PAUSE_FRAMES

    def prepare(self, instruction: Instruction, dialogue: Sequence[Utterance]) -> None:
        if self._prepared and self._prepared.id == instruction.id:
            return
        self._take_back()
        early = instruction.trigger.when == "turn_end" and instruction.trigger.seconds <= _NATURAL_GAP_S
        self._prepared = self._order(instruction) if early else None

    def ready(self, instruction: Instruction) -> bool:
        order = self._order(instruction)
        if not order.kept and len(order.span) > self._room:
            raise WordingError(
                f"The instruction takes {len(order.span)} positions of the model's window, and this call has "
                f"{self._room} left for instructions. Send fewer or shorter ones."
            )
        return True

    def perform(self, instruction: Instruction, barge_in: bool) -> None:
        self.ready(instruction)
        order = self._order(instruction)
        if not order.kept and order is not self._current:
            self._take_back()
            self._due.append(order)
        self._keep(order)
        order.barge_in, order.waited = barge_in, 0
        if order is self._prepared:
            self._prepared = None

    def withdraw(self, instruction: Instruction) -> None:
        if self._prepared and self._prepared.id == instruction.id:
            self._take_back()
            self._prepared = None

    def steer(self, agent_speaking: bool) -> Steer:
        retract, self._retract = self._retract, False
        self._sent += 1
        quiet = self._quiet >= _PAUSE_FRAMES
        span: tuple[Column, ...] = ()
        if order := self._due.popleft() if self._due else self._early(agent_speaking and quiet):
            span, self._current = order.span, order
            order.spliced_at, order.voiced = self._sent, False

        urge = False
        if (order := self._current) and order.waited is not None and not order.voiced:
            order.waited += quiet and not agent_speaking
            if order.barge_in or order.waited >= _PATIENCE_FRAMES:
                urge, order.waited = True, None
        return Steer(span, retract, urge=urge)

    def observe(self, text: int, piece: Piece | None, agent_speaking: bool) -> Note:
        self._seen += 1
        order = self._current if self._current and self._seen > self._current.spliced_at else None
        if not self._tokenizer.is_speech(text):
            self._quiet += 1
            if self._quiet >= _PAUSE_FRAMES:
                self._words = 0
                if order and order.voiced and agent_speaking:
                    # Either the agent has answered, or a word in one of its pauses was only a backchannel.
                    order.voiced, self._current = False, None if order.kept else order
            return Note(None, None)

        self._quiet = 0
        self._words += self._tokenizer.starts_word(text)
        if not order:
            return Note(text, None)
        if self._words > _BACKCHANNEL_WORDS:
            self._keep(order)
        order.voiced |= order.kept or not agent_speaking
        return Note(text, order.id if order.voiced else None)

    def _order(self, instruction: Instruction) -> _Order:
        if self._prepared and self._prepared.id == instruction.id:
            return self._prepared
        return _Order(instruction.id, self._spell(instruction.text, instruction.say))

    def _early(self, listening: bool) -> _Order | None:
        """Outside the agent's turn, or ahead of an instruction not yet spoken, it would be said too soon."""
        order, current = self._prepared, self._current
        if not listening or not order or order.kept or order is current or len(order.span) > self._room:
            return None
        return None if current and not current.voiced else order

    def _keep(self, order: _Order) -> None:
        if not order.kept:
            order.kept = True
            self._room -= len(order.span)

    def _take_back(self) -> None:
        if self._current and not self._current.kept:
            self._current, self._retract = None, True
