import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.frames import Frame, Opcode

from steerableplex.bench.agents.load import lateness_ms, split_frames
from steerableplex.bench.server import frame_figures, ramp_up
from tests.programs import steerableplex


def test_a_frame_is_late_against_the_clock_of_the_earliest():
    assert lateness_ms([7.005, 7.02, 7.07, 7.071, 7.08]) == pytest.approx([5, 0, 30, 11, 0], abs=1e-3)


def test_the_figures_of_two_calls_of_ten_seconds():
    late_ms = np.array([1.0] * 980 + [25.0] * 19 + [90.0], np.float32)
    assert frame_figures(late_ms, {"front": 0.2, "worker_1": 0.03, "worker_2": 0.02}, calls=2) == {
        "median_late_ms": 1,
        "p99_late_ms": 25,
        "worst_late_ms": 90,
        "worker_us_a_frame": 500,
        "cores_front": 0.2,
        "cores_worker_1": 0.03,
        "cores_worker_2": 0.02,
    }


@given(st.lists(st.sampled_from([0, 5, 125, 126, 640, 70_000]), max_size=4), st.integers(0, 800))
def test_frames_are_split_wherever_the_stream_is_cut(sizes, cut):
    stream = b"".join(Frame(Opcode.BINARY, b"x" * size).serialize(mask=False) for size in sizes)
    first, rest = split_frames(stream[:cut])
    second, rest = split_frames(rest + stream[cut:])
    assert (first + second, rest) == ([(Opcode.BINARY, b"x" * size) for size in sizes], b"")


@pytest.mark.parametrize(
    ("p99_ms", "tried", "held"),
    [
        ({16: 2, 32: 19.9}, ["16 calls", "32 calls"], 32),
        ({16: 2, 32: 20, 64: 3}, ["16 calls", "32 calls"], 16),
        ({16: 45, 32: 3}, ["16 calls"], 0),
    ],
)
async def test_the_calls_held_are_the_last_count_before_one_that_is_late(p99_ms, tried, held):
    async def hold(count):
        return {"p99_late_ms": p99_ms[count]}

    *rows, last = (await ramp_up(list(p99_ms), hold)).items()
    assert ([name for name, _ in rows], last) == (tried, ("calls_held", held))


@pytest.mark.parametrize(
    "flags",
    [
        ["--protocol", "dial-in"],
        pytest.param(["--protocol", "twilio"], marks=pytest.mark.long),
        pytest.param(["--model", "tests/data/miniature"], marks=pytest.mark.long),
    ],
)
def test_the_server_benchmark_holds_steered_calls_and_stops_cleanly(flags):
    run = steerableplex("bench", "server", "--calls", "3", "--seconds", "8", "--json", *flags)
    assert run.returncode == 0, run.stderr
    assert "Traceback" not in run.stderr
    figures = json.loads(run.stdout)["3 calls"]
    assert figures["goals_done"] >= 3
    assert min(figures["cores_worker_1"], figures["cores_worker_2"]) > 0
