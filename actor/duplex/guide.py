"""Steering a model that reads no instructions, by giving it the words to say."""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from steerableplex.actor.duplex.call import Piece, Steer
from steerableplex.actor.duplex.steering import LineState, Note
from steerableplex.actor.duplex.text import Tokenizer
from steerableplex.actor.interface import Wording
from steerableplex.core.errors import WordingError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Instruction, Utterance
from steerableplex.core.text.codes import spell_out
from steerableplex.core.work import Work

_PATIENCE_FRAMES = 10
"""After this long without a word, the caller is urged on, or has yielded if the agent is speaking."""
_BARGING_PATIENCE_FRAMES = 6
_FRAMES_BETWEEN_LINES = 5


@dataclass
class _Line:
    script: tuple[Piece, ...]
    barge_in: bool
    spoken: int = 0
    withdrawn: bool = False
    stopped_at: int | None = None
    """The frame that took away its script. A word that was already drawn still comes."""
    dropped: bool = False

    @property
    def state(self) -> LineState:
        if self.spoken == len(self.script):
            return "finished"
        return "dropped" if self.dropped else "unfinished"


class Guide:
    """The model chooses when to speak and at what pace. Between lines it says nothing."""

    def __init__(self, scenario: Scenario, tokenizer: Tokenizer, wording: Wording | None, work: Work) -> None:
        self._scenario, self._tokenizer, self._wording, self._work = scenario, tokenizer, wording, work
        self._wordings: dict[int, asyncio.Future[str]] = {}
        self._due: deque[_Line] = deque()
        self._line: _Line | None = None
        self._quiet = self._sent = self._seen = 0

    def prepare(self, instruction: Instruction, dialogue: Sequence[Utterance]) -> None:
        if not instruction.say and self._wording:
            job = self._wording.word(
                instruction.text, self._scenario, dialogue, instruction.purpose == "person"
            )
            self._wordings[instruction.id] = self._work.start(job)

    def ready(self, instruction: Instruction) -> bool:
        wording = self._wordings.get(instruction.id)
        return (wording is None or wording.done()) and bool(self._script(instruction))

    def perform(self, instruction: Instruction, barge_in: bool) -> None:
        self._due.append(_Line(self._script(instruction), barge_in))
        self._wordings.pop(instruction.id, None)

    def withdraw(self, instruction: Instruction) -> None:
        if wording := self._wordings.pop(instruction.id, None):
            wording.cancel()
        for line in (*self._due, self._line):
            if line and line.script[0].instruction_id == instruction.id:
                line.withdrawn = True

    def steer(self, agent_speaking: bool) -> Steer:
        line = self._line
        self._sent += 1
        while self._due and self._due[0].withdrawn:
            self._due.popleft()
        if line is None or line.state != "unfinished":
            if not self._due or (line and self._quiet < _FRAMES_BETWEEN_LINES):
                return Steer()
            self._line, self._quiet = self._due.popleft(), 0
            return Steer(script=self._line.script, urge=self._line.barge_in)
        if line.stopped_at:
            return Steer()
        if line.withdrawn:
            return self._stop(line)
        if self._quiet < (_BARGING_PATIENCE_FRAMES if line.barge_in else _PATIENCE_FRAMES):
            return Steer()
        if line.barge_in or not agent_speaking:
            self._quiet = 0
            return Steer(urge=True)
        return self._stop(line) if line.spoken else Steer()

    def observe(self, text: int, piece: Piece | None, agent_speaking: bool) -> Note:
        line = self._line
        self._quiet = 0 if piece else self._quiet + 1
        self._seen += 1
        if line and piece:
            line.spoken += 1
        elif line and line.stopped_at and self._seen >= line.stopped_at:
            line.dropped = True
        state = line.state if line and line.spoken else "unknown"
        return Note(piece.token, piece.instruction_id, state) if piece else Note(None, None, state)

    def _stop(self, line: _Line) -> Steer:
        line.stopped_at, self._quiet = self._sent, 0
        return Steer(script=())

    def _script(self, instruction: Instruction) -> tuple[Piece, ...]:
        wording = self._wordings.get(instruction.id)
        words = wording.result() if wording else instruction.say
        if words is None:
            raise WordingError('There is no LLM to word it. Give the exact words in "say".')
        if not (ids := self._tokenizer.encode(spell_out(words, self._scenario.language))):
            raise WordingError(f"The line {words!r} holds nothing to say.")
        return tuple(Piece(token, self._tokenizer.starts_word(token), instruction.id) for token in ids)
