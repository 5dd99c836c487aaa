"""The checks behind `doctor`. Each runs the real part."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import psutil
import soxr

from steerableplex.actor.interface import Actor
from steerableplex.bench.published import simif
from steerableplex.bench.worked_cases import CASES, wrong_moves
from steerableplex.config import Settings, calls_in_real_time
from steerableplex.core.audio.frames import FRAME_S, SAMPLE_RATE, call_time, silence
from steerableplex.core.clock import RealTime
from steerableplex.core.errors import InputError, SteerablePlexError
from steerableplex.core.scenario.model import Goal, Scenario
from steerableplex.core.speech import Instruction, Sampling, Trigger
from steerableplex.core.text.words import likeness
from steerableplex.core.work import Work
from steerableplex.runner.loading import load_actor, new_director, new_judge
from steerableplex.server.call.instruction_queue import DIRECTOR_WAIT_S
from steerableplex.server.call.lateness import LATE_MS
from steerableplex.services.llm.probe import probe
from steerableplex.services.stt.interface import STT_RATE
from steerableplex.services.stt.providers import fetch_stt, load_stt, stt_name
from steerableplex.services.tts.piper import DEFAULT_VOICE, Piper

Health = Literal["ok", "weak", "bad"]
Diagnosis = tuple[Health, str]

_LINE = "I would like a large hot chocolate, please."
_SCENARIO = Scenario(name="doctor", goals=[Goal(do=_LINE, say=_LINE)], max_seconds=10)
_GB = 10**9
_SLOW_STT_S = 1.0
_ACTOR_FRAMES = 200
_LONG_CALL_S = 120


@dataclass(frozen=True)
class Doctor:
    settings: Settings
    out: Path

    async def run(self) -> AsyncIterator[tuple[str, Health, str]]:
        for check in (
            self.machine,
            self.clock,
            self.disk,
            self.stt,
            self.second_stt,
            self.actor,
            self.director,
            self.judge,
        ):
            try:
                health, said = await check()
            except (SteerablePlexError, OSError) as error:
                health, said = "bad", str(error)
            yield check.__name__, health, said

    async def machine(self) -> Diagnosis:
        free_gb, cores = psutil.virtual_memory().available / _GB, psutil.cpu_count() or 1
        said = (
            f"{cores} cores and {free_gb:.1f} GB of free memory. Calls at once: about {calls_in_real_time()}."
        )
        return (
            ("ok", said)
            if cores >= 2 and free_gb >= 2
            else ("weak", f"{said} A call wants 2 cores and 2 GB.")
        )

    async def clock(self) -> Diagnosis:
        late_ms = 0.0

        def frames(late_s: Callable[[int], float]) -> Iterator[bool]:
            nonlocal late_ms
            for frame in range(round(2 / FRAME_S)):
                late_ms = max(late_ms, late_s(frame) * 1000)
                yield True

        await RealTime().run(frames, Work().settle)
        said = f"The latest frame in 2 s was {late_ms:.1f} ms late."
        return (
            ("ok", said)
            if late_ms <= LATE_MS
            else ("weak", f"{said} Calls may be invalid; free the machine.")
        )

    async def disk(self) -> Diagnosis:
        return await asyncio.to_thread(_disk, self.out)

    async def stt(self) -> Diagnosis:
        speech = (await Piper(DEFAULT_VOICE).speak(_LINE)).audio
        stt = load_stt(self.settings.speech.stt)
        began = time.perf_counter()
        heard = await stt.transcribe(soxr.resample(speech, SAMPLE_RATE, STT_RATE))
        took_s = time.perf_counter() - began
        said = f'{stt.name} heard "{heard}" in {took_s:.2f} s.'
        if likeness(heard, _LINE).score < 0.9:
            return "bad", f'{said} The line was "{_LINE}"'
        return (
            ("ok", said) if took_s <= _SLOW_STT_S else ("weak", f"{said} The caller will be slow to answer.")
        )

    async def second_stt(self) -> Diagnosis:
        fetch_stt(choice := self.settings.speech.second_stt)
        return "ok", f"{stt_name(choice)} is at hand, for doubtful readings."

    async def actor(self) -> Diagnosis:
        """Have it say one line, and listen."""
        actor, work = load_actor(self.settings), Work()
        instruction = Instruction(id=1, text=_LINE, say=_LINE, trigger=Trigger(when="now"))
        try:
            session = await actor.join(_SCENARIO, 0, Sampling(), work)
            frames, began = [], time.perf_counter()
            session.prepare(instruction, [])
            await work.settle()
            session.perform(instruction, barge_in=True)
            for frame in range(_ACTOR_FRAMES):
                frames.append(session.step(call_time(frame), silence(), False).audio)
                await work.settle()
            share = (time.perf_counter() - began) / call_time(_ACTOR_FRAMES)
            session.close()
            room = duplex_room(actor) if self.settings.caller.duplex.chosen else ""
        finally:
            actor.close()
        speech = soxr.resample(np.concatenate(frames), SAMPLE_RATE, STT_RATE)
        heard = await load_stt(self.settings.speech.stt).transcribe(speech)
        said = f'The {actor.name} actor said "{heard}", in {share:.0%} of real time.'
        if likeness(heard, _LINE).score < 0.8:
            return "bad", f'{said} It was told to say "{_LINE}"{room}'
        return ("ok", said + room) if share < 1 else ("weak", f"{said} It needs --lockstep.{room}")

    async def director(self) -> Diagnosis:
        if self.settings.llm:  # Or the first case would be timed with it.
            await probe(self.settings.llm)
        reader, began = new_director(self.settings.llm).reader, time.perf_counter()
        try:
            wrong = await wrong_moves(reader)
        finally:
            await reader.close()
        each_s = (time.perf_counter() - began) / len(CASES)
        right = len(CASES) - len(wrong)
        said = f"With {reader.name}, {right} of {len(CASES)} worked cases were right, in {each_s:.1f} s each."
        if wrong:
            return "weak", f"{said} Wrong: {'; '.join(wrong)}."
        return (
            ("ok", said)
            if each_s < DIRECTOR_WAIT_S
            else ("weak", f"{said} The caller cannot wait that long.")
        )

    async def judge(self) -> Diagnosis:
        if not (judge := new_judge(self.settings)):
            return "ok", "None is configured, so `judge:` checks will be refused."
        try:
            qualified = await simif.qualifies(judge)
        finally:
            await judge.close()
        return (
            ("ok", f"{judge.name} judged the worked calls rightly.")
            if qualified
            else ("weak", f"{judge.name} misjudged the worked calls. Do not trust its verdicts.")
        )


def duplex_room(actor: Actor) -> str:
    from steerableplex.actor.duplex.actor import DuplexActor

    assert isinstance(actor, DuplexActor)
    try:
        calls = actor.room_for(_SCENARIO.model_copy(update={"max_seconds": _LONG_CALL_S}))
    except InputError:
        calls = 0
    return f" Calls of {_LONG_CALL_S} s that its cache and --max-calls allow at once: {calls}."


def _disk(out: Path) -> Diagnosis:
    nearest = next(path for path in (out.resolve(), *out.resolve().parents) if path.exists())
    with tempfile.TemporaryFile(dir=nearest):
        free_gb = shutil.disk_usage(nearest).free / _GB
    said = f"{nearest} is writable, with {free_gb:.1f} GB free. A minute of call takes 6 MB."
    return "ok" if free_gb >= 1 else "weak", said
