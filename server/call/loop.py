"""The call loop. It owns the clock, and no frame waits on a model, the disk or the socket."""

import itertools
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from steerableplex.actor.interface import ActorSession, Output
from steerableplex.core.audio.frames import FRAME_S, Audio, call_time, silence
from steerableplex.core.call_log import CallLog
from steerableplex.core.clock import Clock
from steerableplex.core.errors import SteerablePlexError
from steerableplex.core.events import Cause, HoldTone, Provoked, Transcribed
from steerableplex.core.speech import Utterance
from steerableplex.core.work import Work
from steerableplex.server import telemetry
from steerableplex.server.call.connection import Connection
from steerableplex.server.call.director_sync import DirectorSync
from steerableplex.server.call.feed import Feed
from steerableplex.server.call.instruction_queue import InstructionQueue
from steerableplex.server.call.lateness import Lateness
from steerableplex.server.call.line import PhoneLine
from steerableplex.server.call.mixer import Mixer
from steerableplex.server.call.provocations import ProvocationScheduler
from steerableplex.server.call.recorder import Recorder
from steerableplex.server.call.turn_detector import TurnDetector
from steerableplex.services.classifiers.hold_tone import HoldToneDetector
from steerableplex.services.stt.streaming import StreamingSTT

DIRECTOR_JOINS_WITHIN_S = 10.0
DIRECTOR_RETURNS_WITHIN_S = 60.0

_LAST_WORD_S = 20.0
_NO_DIRECTOR = (
    "No director is attending the call. Is `steerableplex director` running, and pointed at this server?"
)


@dataclass(frozen=True, slots=True)
class Parts:
    log: CallLog
    clock: Clock
    connection: Connection
    line: PhoneLine
    streaming_stt: StreamingSTT
    session: ActorSession
    recorder: Recorder
    feed: Feed
    work: Work
    clips: Mapping[str, Audio]


class Call:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.log, self.streaming_stt = parts.log, parts.streaming_stt
        self.now_s = 0.0
        self.director_sync = DirectorSync()
        self.turn_detector = TurnDetector(parts.log, parts.streaming_stt)
        self._mixer = Mixer(parts.session, parts.connection, parts.log.start.scenario.goals, self._log_pause)
        self.instruction_queue = InstructionQueue(parts.log, self.turn_detector, self._mixer)
        self._provocations = ProvocationScheduler(
            parts.log, self.turn_detector, self.instruction_queue, self._mixer, parts.connection, parts.clips
        )
        self.lateness = Lateness(parts.log)
        self.ending: tuple[Cause, str] | None = None
        self.posted_bytes = 0
        """What a director and people have added to the log."""
        self._hold_tone = HoldToneDetector()
        self._agent_text: dict[float, str] = {}
        self._news_cue, self._news_at_s = 0, 0.0
        self._heard_out_s = 0.0

    def end(self, cause: Cause, reason: str) -> None:
        if not self.ending or (cause == "error" and self.ending[0] != "error"):
            self.ending = cause, reason
        self._parts.connection.stop_listening()

    async def run(self) -> tuple[Cause, str]:
        try:
            await self._parts.clock.run(self._frames, self._settle)
        finally:
            self._parts.connection.stop_listening()
            self.lateness.close()
            self._cut_caller_off()
        self._hear(await self._parts.streaming_stt.finish())
        assert self.ending
        if self.ending[0] in ("hung_up", "disconnected", "max_seconds") and self.director_sync.taken.value:
            self.director_sync.give(self.now_s)
            await self.director_sync.all_taken(_LAST_WORD_S)
        return self.ending

    async def _settle(self) -> None:
        await self._parts.connection.answered()
        if not self.ending and not await self.director_sync.all_taken(self._director_patience_s):
            raise SteerablePlexError(_NO_DIRECTOR)
        await self._parts.work.settle()

    @property
    def _director_patience_s(self) -> float:
        return DIRECTOR_RETURNS_WITHIN_S if self.director_sync.taken.value else DIRECTOR_JOINS_WITHIN_S

    def _check_limits(self) -> None:
        connection, scenario = self._parts.connection, self.log.start.scenario
        out_of_time = self.now_s >= self.log.limit_s
        if connection.queued_s:
            self._heard_out_s = self.now_s + scenario.line.delay_ms / 1000
        # What the agent said before it left is still heard.
        if connection.loss and (
            connection.loss.cause == "error" or out_of_time or self.now_s > self._heard_out_s
        ):
            self.end(connection.loss.cause, connection.loss.reason)
        elif self.director_sync.neglected_s(self.now_s) > self._director_patience_s:
            self.end("error", _NO_DIRECTOR)
        elif out_of_time:
            self.end("max_seconds", f"The call reached its limit of {self.log.limit_s:g} s.")

    def _frames(self, late_s: Callable[[int], float]) -> Iterator[bool]:
        """Move frames each way. Only other calls' stages come between those of a frame."""
        parts = self._parts
        for frame in itertools.count():
            now_s = self.now_s = call_time(frame)
            self._check_limits()
            if self.ending:
                return
            began_s = time.perf_counter()
            heard = parts.line.bring(parts.connection.hear(now_s, catching_up=late_s(frame) > FRAME_S / 2))
            yield False
            self._hear(parts.streaming_stt.step(heard))
            if self._hold_tone.step(heard, parts.streaming_stt.in_utterance):
                self.log.add(HoldTone(at_s=now_s))
                self._tell_director()
            yield False
            output = self._speak(heard)
            yield False
            sent = parts.line.degrade(output.audio)
            messages = parts.connection.encode(parts.line.carry(sent))
            yield False
            parts.connection.send(messages)
            behind_s = parts.connection.behind_s if parts.clock.name == "real-time" else 0.0
            late_ms = max(late_s(frame), behind_s) * 1000
            yield False
            parts.recorder.add_frame(sent, heard, output.audio)
            parts.feed.add_frame(sent, heard)
            self.director_sync.keep_time(now_s)
            self.lateness.add(now_s, late_ms, output.late)
            telemetry.FRAME_SECONDS.observe(time.perf_counter() - began_s)
            yield True

    def _speak(self, heard: Audio) -> Output:
        if self._parts.connection.loss:
            self._cut_caller_off()
            return Output(silence())
        behind_s = None if self.director_sync.taken.value >= self._news_cue else self.now_s - self._news_at_s
        self._provocations.arm(self.now_s)
        self.instruction_queue.step(self.now_s, behind_s)
        output = self._mixer.step(self.now_s, heard, self._parts.streaming_stt.speaking)
        for said in output.said:
            self._note_caller(said)
        self._provocations.measure(self.now_s, output.audio)
        return output

    def _note_caller(self, said: Utterance) -> None:
        self.instruction_queue.hear_caller(self.now_s, said)
        self._transcribe(said)
        if said.final:
            self._tell_director()

    def _hear(self, utterances: list[Utterance]) -> None:
        for said in utterances:
            self._transcribe(said)
            if said.text != self._agent_text.get(said.start_s, ""):
                self._agent_text[said.start_s] = said.text
                self._tell_director()
            elif said.final:
                self.director_sync.give(self.now_s)

    def _tell_director(self) -> None:
        """The director's instruction then waits until it has seen this."""
        self._news_cue, self._news_at_s = self.director_sync.give(self.now_s), self.now_s

    def _transcribe(self, said: Utterance) -> None:
        self.log.add(Transcribed(at_s=self.now_s, **said.model_dump(include=set(Utterance.model_fields))))
        self.turn_detector.update()

    def _cut_caller_off(self) -> None:
        if self.turn_detector.caller_speaking:
            for said in self.log.recent().transcript:
                if said.speaker == "caller" and not said.final:
                    self._transcribe(
                        said.model_copy(update={"final": True, "cut_off": True, "end_s": self.now_s})
                    )

    def _log_pause(self, goal: int, onset_s: float, end_s: float) -> None:
        self.log.add(Provoked(at_s=self.now_s, kind="pause", goal=goal, onset_s=onset_s, end_s=end_s))
