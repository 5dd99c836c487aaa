"""Sets each goal's provocations going, and logs each at its measured onset."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from steerableplex.core.audio.frames import SAMPLE_RATE, Audio, silence
from steerableplex.core.call_log import CallLog
from steerableplex.core.events import Event, Instructed, Provoked, Transcribed
from steerableplex.core.scenario.model import Provocation
from steerableplex.core.speech import Direction, Trigger
from steerableplex.server.call.connection import Connection
from steerableplex.server.call.instruction_queue import InstructionQueue
from steerableplex.server.call.mixer import Mixer
from steerableplex.server.call.sounds import cough, first_sound
from steerableplex.server.call.turn_detector import TurnDetector
from steerableplex.services.tts.hesitation import tic_in


@dataclass(slots=True)
class _Measuring:
    instruction_id: int
    event: Provoked
    """With the onset still unknown."""
    onset_s: float | None = None


class ProvocationScheduler:
    def __init__(
        self,
        log: CallLog,
        turn_detector: TurnDetector,
        instruction_queue: InstructionQueue,
        mixer: Mixer,
        connection: Connection,
        clips: Mapping[str, Audio],
    ) -> None:
        self._log, self._turn_detector, self._instruction_queue, self._mixer, self._connection = (
            log,
            turn_detector,
            instruction_queue,
            mixer,
            connection,
        )
        self._clips, self._um = clips, tic_in(log.start.scenario.language)
        self._random = np.random.default_rng(log.start.seed)
        self._next_goal = 0
        self._armed: dict[int, tuple[int, Provocation]] = {}
        self._measuring: _Measuring | None = None
        self._news: deque[Event] = deque()
        log.watch(self._news.append)

    def arm(self, now_s: float) -> None:
        goals = self._log.start.scenario.goals
        if self._next_goal <= len(self._log.done) < len(goals):
            goal = len(self._log.done)
            self._next_goal = goal + 1
            for provocation in goals[goal].provoke:
                if provocation.kind != "pause":
                    self._arm(now_s, goal, provocation)

    def measure(self, now_s: float, frame: Audio) -> None:
        """Call with each frame of the caller, once its utterances are in the log."""
        if not self._news and not self._measuring:
            return
        news = list(self._news)
        self._news.clear()
        for event in news:
            if isinstance(event, Instructed) and event.status != "accepted":
                self._follow(now_s, event)
        if not (measuring := self._measuring):
            return
        if measuring.onset_s is None and (sample := first_sound(frame)) is not None:
            measuring.onset_s = round(now_s + sample / SAMPLE_RATE, 3)
        for said in news:
            if (
                isinstance(said, Transcribed)
                and said.final
                and said.instruction_id == measuring.instruction_id
            ):
                # A silence, or a key sent as a message, has no sound to measure.
                onset_s = said.start_s if measuring.onset_s is None else measuring.onset_s
                self._finish(now_s, measuring.event, onset_s=onset_s, end_s=said.end_s)

    def _arm(self, now_s: float, goal: int, provocation: Provocation) -> None:
        tic = self._um if provocation.tic == "um" else None
        words = provocation.backchannel or provocation.aside or tic
        trigger = (
            Trigger() if provocation.after is None else Trigger(when="into_turn", seconds=provocation.after)
        )
        text = f'Say "{words}"' if words else f"({provocation.kind}: {_detail(provocation)})"
        keys = provocation.keypad and provocation.keypad.replace(" ", "")
        direction = Direction(text=text[:1000], say=words, keys=keys, trigger=trigger, purpose="provocation")
        instruction = self._instruction_queue.number(direction)
        if not words and not keys:
            self._mixer.give_sound(instruction, self._sound(provocation))
        self._armed[instruction.id] = goal, provocation
        self._instruction_queue.accept(now_s, instruction)

    def _sound(self, provocation: Provocation) -> Audio:
        if provocation.clip:
            return self._clips[provocation.clip]
        if provocation.silence:
            return silence(round(provocation.silence * SAMPLE_RATE))
        return cough(self._random)

    def _follow(self, now_s: float, instruction: Instructed) -> None:
        goal, provocation = self._armed.get(instruction.id, (instruction.goal, None))
        timed = instruction.trigger.when == "into_turn"
        if not provocation and not timed:
            return
        event = Provoked(
            at_s=now_s,
            kind=provocation.kind if provocation else "interruption",
            goal=goal,
            detail=_detail(provocation) if provocation else instruction.say or instruction.text,
            asked_s=self._asked_s(instruction) if timed else instruction.at_s,
            queued_s=round(self._connection.queued_s, 3),
        )
        if instruction.status == "performed" and instruction.lapse != "missed_cue":
            self._measuring = _Measuring(instruction.id, event)
        elif provocation or instruction.status == "performed":
            self._finish(now_s, event)

    def _asked_s(self, instruction: Instructed) -> float | None:
        start_s = self._turn_detector.turn_start_s
        return None if start_s is None else round(start_s + instruction.trigger.seconds, 3)

    def _finish(self, now_s: float, event: Provoked, **measured: float) -> None:
        self._measuring = None
        self._log.add(event.model_copy(update={"at_s": now_s, **measured}))
        if measured and event.kind not in ("silence", "interruption"):
            self._turn_detector.await_reaction(now_s)


def _detail(provocation: Provocation) -> str:
    return str(getattr(provocation, provocation.kind))
