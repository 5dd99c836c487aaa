"""Loading one pipeline with calls, and timing it."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from threading import Event

from steerableplex.actor.duplex.backend import Backend
from steerableplex.actor.duplex.call import Call, Reply, Steer
from steerableplex.actor.duplex.columns import MODEL_FRAME_S
from steerableplex.actor.duplex.mimi import Mimi
from steerableplex.actor.duplex.pipeline import Pipeline
from steerableplex.actor.duplex.scheduler import Place, Pool
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.actor.duplex.thread import EngineThread
from steerableplex.actor.duplex.weights import Weights
from steerableplex.bench.engine.timing import Stopwatch, Timing, summarise, time_frames
from steerableplex.bench.engine.workload import Workload
from steerableplex.core.audio.frames import FRAME_MS, Audio
from steerableplex.core.errors import BusyError, ModelError
from steerableplex.core.speech import Sampling

LONG_INSTRUCTION_TOKENS, LONG_PERSONA_TOKENS = 64, 200
FIRST_FRAME_MS = MODEL_FRAME_S * 1000 - FRAME_MS
"""How long after a call's clock starts the model's first frame has been heard."""
BUFFER_MS = DuplexSettings().buffer_ms

_ARRIVALS = 5
_START_FRAMES = 4
"""An allowance for the time between a call's admission and its first frame."""


@dataclass(frozen=True)
class Arrival:
    """The worst of several arrivals."""

    other_calls: int
    prompt_ms: float
    answer_ms: float
    """From the first frame being heard to its reply."""
    first_audio_ms: float
    """Until it plays, after the default buffer."""
    other_frames: int
    late_frames: int
    """Of the other calls: answered after that buffer."""


def most_staggered(slots: int, pages: int, positions: int, frames: int) -> int:
    """The most calls that the scheduler keeps admitting, if they arrive evenly and each lasts `frames`."""

    def admits(count: int) -> bool:
        now_s = 0.0
        pool, places = Pool(count, pages, lambda: now_s), list[Place]()
        for number in range(2 * count):
            now_s = number * frames / count * MODEL_FRAME_S
            if number >= count:
                pool.release(places[number - count])
            try:
                places.append(pool.admit(positions + _START_FRAMES, frames=frames))
            except BusyError:
                return False
            pool.start(places[-1])
        return True

    return bisect_left(range(1, slots + 1), True, key=lambda count: not admits(count))


class LoadTest:
    """Frames run back to back, on a clock that moves 80 ms for each."""

    def __init__(
        self, workload: Workload, weights: Weights, mimi: Mimi, backend: Backend, slots: int, spare_bytes: int
    ) -> None:
        self._workload, self._stopwatch, self._cache = workload, Stopwatch(backend.device), backend.cache_type
        self._tick, self._calls = 0, list[Call]()
        watched = replace(backend, watch=self._stopwatch)
        self._pipeline = Pipeline(weights, mimi, watched, slots, spare_bytes, self._now_s)
        self.pool = self._pipeline.pool

    def together(self, count: int) -> Timing:
        """The last frames of calls that started together, which are their dearest."""
        workload = self._workload
        age = workload.frames - workload.timed_frames - 1

        def frame() -> dict[Call, Steer]:
            return {call: workload.steer(seat, age + call.frames) for seat, call in enumerate(self._calls)}

        loop = f"engine, {self._cache}"
        try:
            with self._holding([workload.call(seat, age) for seat in range(count)]):
                return summarise(loop, count, self._time(frame), self._stopwatch.take_ms())
        except BusyError:
            return Timing(loop, count, fits=False)

    def staggered(self, count: int) -> Timing:
        """Calls of evenly spread ages. Each that ends is replaced, through the scheduler's own admission."""
        workload, loop = self._workload, f"engine, {self._cache}, staggered"
        ages = [seat * workload.frames // count for seat in reversed(range(count))]

        def frame() -> dict[Call, Steer]:
            steers = {}
            for seat, call in enumerate(self._calls):
                if call.frames == call.real_time_frames:
                    self._pipeline.leave(call)
                    self._calls[seat], ages[seat] = workload.call(seat, 0, real_time=True), 0
                    self._pipeline.join(self._calls[seat])
                else:
                    steers[call] = workload.steer(seat, ages[seat] + call.frames)
            return steers

        try:
            with self._holding([]):
                # Admission counts on the ends of earlier calls, which are known from their first frames.
                for seat, age in enumerate(ages):
                    self._calls.append(call := workload.call(seat, age, real_time=True))
                    self._pipeline.join(call)
                    self._pipeline.hear(call, workload.audio(1)[0], workload.steer(seat, age))
                    self._drain()
                return summarise(loop, count, self._time(frame), self._stopwatch.take_ms())
        except BusyError:
            return Timing(loop, count, fits=False)

    def instruction_ms(self, count: int) -> float:
        """The median of frames in which one call gets a long instruction, less that of the frames between."""
        workload, instruction = self._workload, self._workload.instruction(LONG_INSTRUCTION_TOKENS)
        pairs = min(count, workload.timed_frames // 2)
        to_come = 1 + 2 * pairs + len(instruction.span)
        past = max(0, workload.positions - len(workload.prefix().columns) - to_come)
        prefixes = [workload.prefix(past) for _ in range(count)]
        calls = [
            Call(each, len(each.columns) + to_come, seed, Sampling()) for seed, each in enumerate(prefixes)
        ]

        def frame() -> dict[Call, Steer]:
            turn, instructed = divmod(calls[0].frames, 2)
            return dict.fromkeys(calls, Steer()) | ({calls[turn]: instruction} if instructed else {})

        with self._holding(calls):
            times_ms = self._time(frame, 2 * pairs)
        return round(median(times_ms[::2]) - median(times_ms[1::2]), 2)

    def arrival(self, others: int) -> Arrival:
        """A call joins while the others near their end, in real time, on the engine's own thread."""
        workload, answers_ms, stop = self._workload, list[float](), Event()
        calls = [workload.call(seat, workload.frames - workload.timed_frames) for seat in range(others)]
        audio = workload.audio(others + 1)

        def note(heard_s: float, _: Future[Reply]) -> None:
            answers_ms.append((time.perf_counter() - heard_s) * 1000)

        def feed(engine: EngineThread) -> None:
            began_s, replies = time.perf_counter(), []
            for index in range(workload.timed_frames):
                due_s = began_s + index * MODEL_FRAME_S
                if stop.wait(due_s - time.perf_counter()):
                    break
                for seat, call in enumerate(calls):
                    steer = workload.steer(seat, workload.frames - workload.timed_frames + index)
                    replies.append(engine.hear(call, audio[seat], steer))
                    replies[-1].add_done_callback(partial(note, due_s))
            for reply in replies:
                reply.result()

        with closing(EngineThread(self._pipeline)) as engine, ThreadPoolExecutor() as pool:
            for joined in [engine.join(call) for call in calls]:
                joined.result()
            feeding, arrivals = pool.submit(feed, engine), list[tuple[float, float]]()
            while not arrivals or (len(arrivals) < _ARRIVALS and not feeding.done()):
                # Each arrives at another point in the others' frame.
                time.sleep(MODEL_FRAME_S * (1 + len(arrivals) / _ARRIVALS))
                arrivals.append(self._arrive(engine, audio[-1]))
            stop.set()
            feeding.result()
        prompt_ms, answer_ms = max(arrivals, key=lambda each: each[0] + max(BUFFER_MS, each[1]))
        first_audio_ms = prompt_ms + FIRST_FRAME_MS + max(BUFFER_MS, answer_ms)
        late = sum(each > BUFFER_MS for each in answers_ms)
        return Arrival(
            others, round(prompt_ms, 1), round(answer_ms, 1), round(first_audio_ms, 1), len(answers_ms), late
        )

    def _arrive(self, engine: EngineThread, audio: Audio) -> tuple[float, float]:
        connected_s = time.perf_counter()
        prefix = self._workload.prefix(persona_tokens=LONG_PERSONA_TOKENS)
        call = Call(prefix, max(self._workload.positions, len(prefix.columns) + 1), 0, Sampling())
        engine.join(call).result()
        joined_s = time.perf_counter()
        time.sleep(FIRST_FRAME_MS / 1000)
        engine.hear(call, audio, Steer()).result()
        answered_s = time.perf_counter()
        engine.leave(call)
        return (joined_s - connected_s) * 1000, (answered_s - joined_s) * 1000 - FIRST_FRAME_MS

    def _now_s(self) -> float:
        return (self._tick + 0.5) * MODEL_FRAME_S

    @contextmanager
    def _holding(self, calls: list[Call]) -> Iterator[None]:
        self._calls = calls
        try:
            for call in calls:
                self._pipeline.join(call)
            self._drain()
            yield
        finally:
            for call in self._calls:
                self._pipeline.leave(call)

    def _time(self, steers: Callable[[], Mapping[Call, Steer]], frames: int | None = None) -> list[float]:
        """One frame warms up. The stopwatch is left with the stages of the rest."""
        audio = self._workload.audio(len(self._calls))

        def frame() -> None:
            self._tick += 1
            for (call, steer), heard in zip(steers().items(), audio, strict=False):
                self._pipeline.hear(call, heard, steer)
            self._drain()

        frame()
        self._stopwatch.take_ms()
        return time_frames(frame, frames or self._workload.timed_frames)

    def _drain(self) -> None:
        while self._pipeline.busy:
            for result in self._pipeline.step().values():
                if isinstance(result, ModelError):
                    raise result
