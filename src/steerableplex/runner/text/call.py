"""One text call. The two sides take turns, and the director is the one that voice calls have."""

import itertools
from dataclasses import dataclass

from pydantic import BaseModel

from steerableplex.actor.wording import LineWriter
from steerableplex.core.call_log import CallLog
from steerableplex.core.errors import ProtocolError, WordingError
from steerableplex.core.events import (
    Cause,
    DirectorJoined,
    GoalChanged,
    Instructed,
    Status,
    Transcribed,
    Understanding,
    Understood,
)
from steerableplex.core.internal_api import Context, End, GoalChange, Replay, State, Steer
from steerableplex.core.redaction import Secrets
from steerableplex.core.speech import Direction, Instruction, Speaker
from steerableplex.director.service import DOWN_FOR_S, MAX_FAILURES, Director, Follower
from steerableplex.runner.text.peer import AgentBrokeError, Peer
from steerableplex.services.llm.chat import EndpointChat

MAX_TURN_CHARACTERS = 20_000
LONGEST_REASON = 1000
MAX_DETOURS = 50
"""The most lines of the caller's between two goals."""

# The director works in seconds, so a text call keeps nominal ones.
_WORD_S, _GAP_S = 0.3, 0.7


@dataclass(frozen=True, slots=True)
class TextParts:
    director: Director
    chat: EndpointChat | None
    """Words the goals that have no exact line."""

    async def close(self) -> None:
        await self.director.reader.close()
        if self.chat:
            await self.chat.close()


class TextCall:
    """To its director it stands in for the server's internal API."""

    def __init__(
        self, log: CallLog, peer: Peer, parts: TextParts, secrets: Secrets, credentials: Secrets
    ) -> None:
        """`secrets` stay out of its ending. Only `credentials` are hidden in the words that are checked."""
        self._secrets, self._credentials = secrets, credentials
        self.log, self._peer, self._parts = log, peer, parts
        self.now_s = self._last_word_s = 0.0
        self._follower = Follower(self, parts.director, log.start.call_id)
        self._ids = itertools.count(1)
        self._pending: Instruction | None = None
        self._ending: tuple[Cause, str] | None = None

    async def run(self) -> tuple[Cause, str]:
        reader = self._parts.director.reader
        self.log.add(DirectorJoined(at_s=0.0, model=reader.name, prompt=reader.prompt))
        await self._hear("")
        goals_done = detours = 0
        while not self._ending and (instruction := await self._next_instruction()):
            detours = 0 if len(self.log.done) > goals_done else detours + 1
            goals_done = len(self.log.done)
            if detours > MAX_DETOURS:
                return (
                    "agent_stuck",
                    f"The caller answered it {MAX_DETOURS} times in a row, and got no further.",
                )
            if line := await self._say(instruction):
                await self._hear(line)
        await self._poll()  # The agent may have left as soon as the caller had spoken its goal.
        assert self._ending
        return self._ending

    async def _poll(self) -> None:
        await self._follower.poll(await self.context(self.log.start.call_id))

    async def _next_instruction(self) -> Instruction | None:
        """The agent says nothing unasked, so whatever the caller would wait for, the wait runs out."""
        scenario = self.log.start.scenario
        longest_s = max(scenario.hold_seconds, scenario.patience_seconds, DOWN_FOR_S) + 2 * DOWN_FOR_S
        for wait_s in (_GAP_S, 2 * DOWN_FOR_S, *[longest_s] * MAX_FAILURES):
            self.now_s += wait_s
            await self._poll()
            if self._pending or self._ending:
                instruction, self._pending = self._pending, None
                return None if self._ending else instruction
        self._ending = "caller_stuck", "Our caller found nothing to say."
        return None

    async def _say(self, instruction: Instruction) -> str:
        try:
            line = instruction.keys or instruction.say or await self._word(instruction)
        except WordingError as error:
            self._record(instruction, "dropped", str(error))
            return ""
        self._record(instruction, "performed")
        self._add("caller", line, instruction.id)
        self.now_s += _GAP_S
        return line

    async def _word(self, instruction: Instruction) -> str:
        if not self._parts.chat:
            raise WordingError('It has no "say:", and there is no LLM to word it.')
        writer = LineWriter(self._parts.chat)
        return await writer.word(instruction.text, self.log.start.scenario, self.log.dialogue)

    async def _hear(self, line: str) -> None:
        try:
            turn = await self._peer.answer(line)
        except AgentBrokeError as error:
            self._ending = "disconnected", self._secrets.hide(str(error), LONGEST_REASON)
            return
        if turn is None:
            self._ending = "hung_up", "The agent hung up."
        elif len(turn) > MAX_TURN_CHARACTERS:
            raise ProtocolError(f"The agent's turn is over the limit of {MAX_TURN_CHARACTERS:,} characters.")
        elif turn := turn.encode(errors="replace").decode().strip():
            self._add("agent", self._credentials.hide(turn))

    def _add(self, speaker: Speaker, text: str, instruction_id: int | None = None) -> None:
        start_s = round(self.now_s, 2)
        self.now_s = self._last_word_s = end_s = round(start_s + _WORD_S * (len(text.split()) + 1), 2)
        self.log.add(
            Transcribed(
                at_s=end_s,
                speaker=speaker,
                text=text,
                start_s=start_s,
                end_s=end_s,
                instruction_id=instruction_id,
            )
        )

    def _record(self, instruction: Instruction, status: Status, reason: str = "") -> None:
        at_s = round(self.now_s, 2)
        self.log.add(Instructed(at_s=at_s, status=status, reason=reason, **instruction.model_dump()))

    async def context(self, call_id: str, after: int | None = None) -> Context:
        log = self.log
        return Context(
            call_id=call_id,
            cue=len(log.events),
            now_s=self.now_s,
            state=State(caller_lines=log.turns["caller"], agent_utterances=log.turns["agent"]),
            scenario=log.start.scenario,
            actor=log.start.actor,
            seed=log.start.seed,
            dialogue=log.recent().dialogue,
            instructions=list(log.instructions.values()),
            done=log.done,
            readings=list(log.readings),
            pending=None,
            caller_busy=False,
            silent_s=self.now_s - self._last_word_s,
            closing=self._ending is not None,
        )

    async def post(self, call_id: str, what: str, message: BaseModel) -> None:
        at_s = round(self.now_s, 2)
        match message:
            case Steer():
                self._pending = Instruction(
                    id=next(self._ids), **message.model_dump(include={*Direction.model_fields})
                )
                self._record(self._pending, "accepted")
            case GoalChange():
                self.log.add(GoalChanged(at_s=at_s, **message.model_dump()))
            case Understanding():
                self.log.add(Understood(at_s=at_s, **message.model_dump()))
            case End() if not self._ending or message.cause == "error":
                self._ending = message.cause, message.reason

    async def transcribe(self, call_id: str, replay: Replay) -> str:
        """Text cannot be misheard."""
        said = (line for line in self.log.recent().dialogue if replay.start_s <= line.start_s < replay.end_s)
        return " ".join(line.text for line in said)

    async def withdraw(self, call_id: str, instruction_id: int) -> None:
        """An instruction is spoken at once, so none is ever waiting."""
