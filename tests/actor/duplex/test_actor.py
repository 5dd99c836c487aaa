"""The actor through its interface, on tiny weights and the real Mimi."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile

from steerableplex.actor.duplex.actor import DuplexActor
from steerableplex.actor.duplex.load import load_actor
from steerableplex.actor.duplex.pipeline import Pipeline
from steerableplex.actor.duplex.scheduler import pages_for
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.actor.interface import ActorSession, Output
from steerableplex.bench.doctor import duplex_room
from steerableplex.core.audio.frames import FRAME_SAMPLES, call_time
from steerableplex.core.errors import BusyError, InputError, ModelError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Instruction, Sampling
from steerableplex.core.work import Work
from tests.actor.duplex.sounds import babble
from tests.actor.duplex.tiny import MIMI, REPLY, spliced_instructions, write_model

HEARD = babble(45, seed=0).reshape(-1, FRAME_SAMPLES)


def scenario(**changes: object) -> Scenario:
    return Scenario(**{"name": "coffee", "persona": "A commuter.", "goals": [{"say": "A latte."}], **changes})


def load(folder: Path) -> DuplexActor:
    return load_actor(DuplexSettings(model=str(folder), mimi=MIMI, device="cpu", max_calls=2), None)


@pytest.fixture(scope="module")
def actor(folder: Path) -> Iterator[DuplexActor]:
    with closing(load(folder)) as actor:
        yield actor


async def lockstep(
    caller: ActorSession, work: Work, frames: range, agent_speaking: bool = False
) -> list[Output]:
    outputs = []
    for frame in frames:
        outputs.append(caller.step(call_time(frame), HEARD[frame], agent_speaking))
        await work.settle()
    return outputs


async def test_a_spliced_instruction_is_in_the_columns_and_leaves_no_gap(
    actor: DuplexActor, folder: Path
) -> None:
    work, instruction = Work(), Instruction(id=7, text="Change the milk\tto oat.", say="Oat milk.")
    with closing(await actor.join(scenario(), 1, Sampling(), work)) as caller:
        prompt = len(caller.columns)
        outputs = await lockstep(caller, work, range(20))
        caller.prepare(instruction, [])
        assert caller.ready(instruction)
        caller.perform(instruction, barge_in=True)
        outputs += await lockstep(caller, work, range(20, 160))

    text = 'Change the milk to oat. Say: "Oat milk."'
    assert spliced_instructions(caller.columns, folder) == [text]
    assert len(caller.columns) == prompt + 40 + len(actor.tokenizer.encode(text)) + 2
    assert not any(output.late for output in outputs)
    assert [bool(output.audio.any()) for output in outputs] == [False] * 11 + [True] * 149
    assert {(output.audio.shape, output.audio.dtype.name) for output in outputs} == {
        ((FRAME_SAMPLES,), "float32")
    }
    finals = [(said.text, said.instruction_id) for output in outputs for said in output.said if said.final]
    assert finals == [(REPLY, 7)]
    assert actor.models(scenario()).items() >= {"steering": "splice", "cache": "float32"}.items()


async def test_a_call_sounds_the_same_beside_another(actor: DuplexActor) -> None:
    async def call(seed: int, voice: str, frames: int = 28) -> np.ndarray:
        work = Work()
        with closing(await actor.join(scenario(voice=voice), seed, Sampling(), work)) as caller:
            return np.concatenate([output.audio for output in await lockstep(caller, work, range(frames))])

    alone = await call(1, "NATF0")
    other, together = await asyncio.gather(call(2, "NATM0", 20), call(1, "NATF0"))
    np.testing.assert_allclose(together, alone, atol=1e-4)
    assert not np.allclose(other, alone[: len(other)], atol=1e-2)


async def test_a_model_with_no_manifest_is_guided(tmp_path: Path) -> None:
    settings = DuplexSettings(model=str(write_model(tmp_path, manifest=False)), device="cpu", cache_bits=8)
    work, instruction = Work(), Instruction(id=1, text="Order.", say="A latte, please.")
    with closing(load_actor(settings, None)) as actor:
        assert actor.models(scenario()).items() >= {"steering": "guided speech", "cache": "int8"}.items()
        with pytest.raises(InputError, match='every goal needs "say"'):
            actor.check(scenario(goals=["Order a latte."]))
        caller = await actor.join(scenario(), 1, Sampling(), work)
        caller.prepare(instruction, [])
        caller.perform(instruction, barge_in=False)
        outputs = await lockstep(caller, work, range(140))
    finals = [(said.text, said.instruction_id) for output in outputs for said in output.said if said.final]
    assert finals == [("A latte, please.", 1)]
    assert spliced_instructions(caller.columns, tmp_path) == []


async def test_a_full_actor_is_busy_until_a_call_ends_or_gives_up_joining(actor: DuplexActor) -> None:
    def join() -> asyncio.Task[ActorSession]:
        return asyncio.ensure_future(actor.join(scenario(persona="A commuter. " * 60), 0, Sampling(), Work()))

    first, second = await join(), await join()
    with pytest.raises(BusyError, match="max_calls at 2"):
        await join()
    first.close()
    for delay_s in (0, 0.002, 0.005, 0.01):
        impatient = join()
        await asyncio.sleep(delay_s)
        if not impatient.cancel():
            impatient.result().close()
        await asyncio.wait([impatient])
    (await join()).close()
    second.close()


def test_a_call_too_long_for_the_window_is_told_the_longest_that_fits(actor: DuplexActor) -> None:
    with pytest.raises(InputError, match="can hold 3000") as refusal:
        actor.check(scenario(max_seconds=240))
    longest_s = int(re.search(r"longest max_seconds that fits is (\d+)", str(refusal.value))[1])
    actor.check(scenario(max_seconds=longest_s))
    with pytest.raises(InputError, match=f"fits is {longest_s}"):
        actor.check(scenario(max_seconds=longest_s + 1))
    with pytest.raises(InputError, match="shorten the persona"):
        actor.check(scenario(persona="zq " * 2000))


async def test_only_a_real_time_call_takes_its_pages_as_it_grows(actor: DuplexActor) -> None:
    pages = []
    for real_time in (True, False):
        with closing(await actor.join(scenario(max_seconds=120), 0, Sampling(), Work(real_time))) as caller:
            pages.append(actor.cache_pages_in_use)
    assert pages[0] == pages_for(len(caller.columns))
    assert pages[1] > pages_for(1500)


def test_doctor_says_how_many_long_calls_fit(actor: DuplexActor, monkeypatch: pytest.MonkeyPatch) -> None:
    assert duplex_room(actor).endswith("120 s that its cache and --max-calls allow at once: 2.")
    monkeypatch.setattr(actor.engine, "window", 1000)
    assert duplex_room(actor).endswith(": 0.")


async def test_a_wav_voice_is_levelled_and_resampled(actor: DuplexActor, tmp_path: Path) -> None:
    sound = babble(8, seed=3).flatten()
    prompts = []
    for name, gain in (("loud.wav", 2), ("soft.WAV", 0.125)):
        soundfile.write(
            tmp_path / name, np.stack([sound, sound], axis=1) * gain, 16_000, "FLOAT", format="WAV"
        )
        with closing(await actor.join(scenario(voice=str(tmp_path / name)), 0, Sampling(), Work())) as caller:
            prompts.append(caller.columns)
    assert prompts[0] == prompts[1]
    assert (
        actor.cast.positions(str(tmp_path / name))
        == len(actor.cast.prefix(str(tmp_path / name)).columns)
        == 12
    )


def test_bad_voices_are_named(actor: DuplexActor, tmp_path: Path) -> None:
    soundfile.write(tmp_path / "silent.wav", np.zeros(24_000), 24_000)
    soundfile.write(tmp_path / "short.wav", np.ones(2400), 24_000)
    (tmp_path / "text.wav").write_text("hello")
    for voice, message in {
        "john": 'no voice "john".*NATF0, NATM0',
        str(tmp_path / "absent.wav"): "does not exist",
        str(tmp_path / "silent.wav"): "is silent",
        str(tmp_path / "short.wav"): "lasts 0.1 s",
        str(tmp_path / "text.wav"): "cannot be read as audio",
    }.items():
        with pytest.raises(InputError, match=message):
            actor.check(scenario(voice=voice))


async def test_a_failed_engine_fails_its_calls_and_hangs_none(
    folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def fail(self: Pipeline) -> None:
        raise RuntimeError("the card fell out")

    work = Work()
    with closing(load(folder)) as actor:
        caller = await actor.join(scenario(), 0, Sampling(), work)
        monkeypatch.setattr(Pipeline, "step", fail)
        with pytest.raises(ModelError, match="the card fell out"):
            await lockstep(caller, work, range(8))
        with pytest.raises(ModelError, match="the card fell out"):
            await actor.join(scenario(), 0, Sampling(), work)


async def test_a_clock_that_outruns_the_engine_gets_late_frames_and_loses_none(actor: DuplexActor) -> None:
    work = Work()
    with closing(await actor.join(scenario(), 5, Sampling(), work)) as patient:
        await lockstep(patient, work, range(24))
    with closing(await actor.join(scenario(), 5, Sampling(), work)) as hasty:
        outputs = [hasty.step(call_time(frame), HEARD[frame], False) for frame in range(24)]
        await work.settle()
    assert [output.late for output in outputs] == [False] * 11 + [True] * 13
    assert hasty.columns == patient.columns


async def test_hanging_up_with_frames_in_flight_leaves_the_engine_serving(actor: DuplexActor) -> None:
    for end in (Work.cancel, Work.settle):
        work = Work()
        with closing(await actor.join(scenario(), 0, Sampling(), work)) as caller:
            for frame in range(40):
                caller.step(call_time(frame), HEARD[frame], False)
        await end(work)
    with closing(await actor.join(scenario(), 0, Sampling(), work)) as caller:
        assert (await lockstep(caller, work, range(12)))[-1].audio.any()
