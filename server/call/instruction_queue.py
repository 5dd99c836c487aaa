"""Holds instructions until their triggers fire, and hands them to the actor."""

import itertools
from collections import deque

from steerableplex.actor.interface import ActorSession
from steerableplex.core.audio.frames import FRAME_S
from steerableplex.core.call_log import CallLog
from steerableplex.core.errors import BusyError, InputError, WordingError
from steerableplex.core.events import LAPSES, Instructed, Lapse, Status
from steerableplex.core.speech import Direction, Instruction, Trigger, Utterance
from steerableplex.server.call.turn_detector import TurnDetector

DIRECTOR_WAIT_S = 5.0
MAX_QUEUED = 20
MAX_TYPED = 1000

_UNSPOKEN_S = 6.0
_PERSON_WAITS_S = 2.0


def _breaks_a_silence(line: Instruction) -> bool:
    return line.purpose == "check_in" or (line.purpose == "repeat" and line.trigger.seconds > 0)


class InstructionQueue:
    """A person's instructions go first, then the scenario's provocations, then the director's one."""

    def __init__(self, log: CallLog, turn_detector: TurnDetector, session: ActorSession) -> None:
        self._log, self._turn_detector, self._session = log, turn_detector, session
        self._ids = itertools.count(1)
        self._from_people: deque[Instruction] = deque()
        self._provocations: deque[Instruction] = deque()
        self._from_director: deque[Instruction] = deque()
        self._performing: Instruction | None = None
        self._performed_at_s = 0.0
        self._typed = 0
        self._prepared: set[int] = set()

    @property
    def pending(self) -> Instruction | None:
        return self._from_director[0] if self._from_director else None

    @property
    def busy(self) -> bool:
        return self._performing is not None or self._turn_detector.caller_speaking

    @property
    def taking_a_turn(self) -> bool:
        """A line has been handed to the actor, and may not be in the transcript yet."""
        return self._performing is not None and self._performing.purpose != "provocation"

    @property
    def owes_a_person(self) -> bool:
        return bool(self._from_people)

    def is_on_goal(self, goal: int) -> bool:
        """Its line is being spoken, or a person has asked for it."""
        return any(each and each.goal == goal for each in (self._performing, *self._from_people))

    def number(self, direction: Direction) -> Instruction:
        return Instruction(id=next(self._ids), **direction.model_dump(include=set(Direction.model_fields)))

    def accept(self, now_s: float, instruction: Instruction) -> None:
        queue = self._queue_of(instruction)
        if queue is self._from_people:
            if len(queue) >= MAX_QUEUED:
                raise BusyError(f"{MAX_QUEUED} instructions are already waiting to be spoken.")
            self._typed += 1
            if self._typed > MAX_TYPED:
                raise InputError(f"A call takes at most {MAX_TYPED} instructions from people.")
        if queue is self._from_director:
            self.cancel_pending(now_s, "replaced")
        queue.append(instruction)
        self._record(now_s, instruction, "accepted")
        # People's instructions are prepared one at a time, since all calls share the actor's models.
        if queue is not self._from_people:
            self._prepare(instruction)

    def cancel_pending(self, now_s: float, status: Status, reason: str = "") -> None:
        if self.pending:
            self._remove(now_s, self.pending, status, reason)

    def step(self, now_s: float, director_behind_s: float | None) -> None:
        """`director_behind_s` is the age of the latest words that the director has yet to deal with."""
        if (
            self._performing
            and not self._turn_detector.caller_speaking
            and now_s > self._performed_at_s + _UNSPOKEN_S
        ):
            self._session.withdraw(self._performing)
            self._record(now_s, self._performing, "dropped", "The actor did not speak.")
            self._performing = None
        # A provocation waits for a reply, so it must not hold up the line that would bring one.
        urgent = self.pending and _breaks_a_silence(self.pending)
        waiting = self._from_people or (not urgent and self._provocations) or self._from_director
        if waiting:
            self._prepare(waiting[0])
        if self.busy or not waiting:
            return
        instruction = waiting[0]
        if waiting is self._from_people and instruction.goal not in (None, len(self._log.done)):
            self._remove(now_s, instruction, "dropped", "Its goal is no longer the open one.")
            return
        try:
            if not self._session.ready(instruction):
                return
        except WordingError as error:
            self._remove(now_s, instruction, "dropped", str(error))
            return
        least_silence_s = instruction.trigger.seconds if instruction.trigger.when == "turn_end" else 0.0
        turn_over = self._turn_detector.turn_over(now_s, least_silence_s)
        if instruction.purpose == "person":
            turn_over = turn_over or self._turn_detector.turn_over(
                now_s, max(least_silence_s, _PERSON_WAITS_S)
            )
        # The agent may have ended on a question.
        behind = waiting is self._from_director and director_behind_s is not None
        if instruction.trigger.when == "now" or self._is_due_in_turn(now_s, instruction):
            self._perform(now_s, instruction, barge_in=True)
        elif turn_over and (not behind or (director_behind_s or 0) > DIRECTOR_WAIT_S):
            missed = instruction.trigger.when == "into_turn"
            if missed and waiting is self._provocations:
                self._remove(now_s, instruction, "dropped", lapse="missed_cue")
            else:
                lapse: Lapse | None = "missed_cue" if missed else "undirected" if behind else None
                self._perform(now_s, instruction, self._turn_detector.should_insist, lapse)

    def hear_caller(self, now_s: float, said: Utterance) -> None:
        for waiting in (*self._from_people, *self._provocations, *self._from_director):
            # A duplex actor that already has the instruction chooses its own moment.
            if waiting.id == said.instruction_id:
                self._begin(now_s, waiting)
        if self._performing and said.final and said.instruction_id == self._performing.id:
            finished, self._performing = self._performing, None
            if said.cut_off and finished.purpose == "person":  # The director repeats its own.
                again = self.number(finished.model_copy(update={"trigger": Trigger()}))
                self._from_people.appendleft(again)
                self._record(now_s, again, "accepted", "It was cut off.")

    def _prepare(self, instruction: Instruction) -> None:
        if instruction.id not in self._prepared:
            self._prepared.add(instruction.id)
            self._session.prepare(instruction, self._log.recent().dialogue)

    def _is_due_in_turn(self, now_s: float, instruction: Instruction) -> bool:
        start_s = self._turn_detector.turn_start_s
        if instruction.trigger.when != "into_turn" or start_s is None:
            return False
        at_nearest_frame = now_s + FRAME_S / 2 >= start_s + instruction.trigger.seconds
        return at_nearest_frame and self._turn_detector.silent_s(now_s) < self._turn_detector.patience_s

    def _perform(
        self, now_s: float, instruction: Instruction, barge_in: bool, lapse: Lapse | None = None
    ) -> None:
        self._begin(now_s, instruction, lapse)
        self._session.perform(instruction, barge_in)

    def _begin(self, now_s: float, instruction: Instruction, lapse: Lapse | None = None) -> None:
        self._queue_of(instruction).remove(instruction)
        self._performing, self._performed_at_s = instruction, now_s
        self._record(now_s, instruction, "performed", lapse=lapse)

    def _remove(
        self,
        now_s: float,
        instruction: Instruction,
        status: Status,
        reason: str = "",
        lapse: Lapse | None = None,
    ) -> None:
        self._queue_of(instruction).remove(instruction)
        self._session.withdraw(instruction)
        self._record(now_s, instruction, status, reason, lapse)

    def _queue_of(self, instruction: Instruction) -> deque[Instruction]:
        queues = {"person": self._from_people, "provocation": self._provocations}
        return queues.get(instruction.purpose, self._from_director)

    def _record(
        self,
        now_s: float,
        instruction: Instruction,
        status: Status,
        reason: str = "",
        lapse: Lapse | None = None,
    ) -> None:
        reason = LAPSES[lapse] if lapse else reason
        self._log.add(
            Instructed(at_s=now_s, status=status, reason=reason, lapse=lapse, **instruction.model_dump())
        )
