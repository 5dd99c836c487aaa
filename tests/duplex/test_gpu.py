from dataclasses import replace

import numpy as np
import pytest
import torch

from steerableplex.actor.duplex.backend import choose_backend
from steerableplex.actor.duplex.bench import TINY, Bench
from steerableplex.actor.duplex.call import Steer
from steerableplex.actor.duplex.codec import Codec
from steerableplex.actor.duplex.mimi import Mimi
from tests.duplex.calls import CPU, new_engine, play, random_plan, span
from tests.duplex.sounds import babble
from tests.duplex.tiny import tiny_weights

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 3e-2)])
def test_the_kernel_matches_the_eager_path(dtype: torch.dtype, tolerance: float) -> None:
    from tests.duplex.ragged import kernel_error

    assert kernel_error(128, dtype, "cuda") < tolerance


def test_graphs_give_the_cpus_tokens_as_calls_join_leave_and_are_instructed() -> None:
    steers = {4: span(30), 12: Steer(retract=True)}
    plans = [random_plan(seed, 20 + seed, joins_at=6 * seed, steers=steers) for seed in range(7)]
    gpu = replace(choose_backend("cuda"), dtype=torch.float32)
    graphed, eager = (play(new_engine(tiny_weights(), backend, slots=6), plans) for backend in (gpu, CPU))
    assert [played.frames for played in graphed] == [played.frames for played in eager]


def test_the_graphed_codec_matches_the_cpus(mimi: Mimi, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    eager, graphed = Codec(mimi, 6, CPU), Codec(mimi, 6, choose_backend("cuda"))
    for frame in range(4):
        where, audio = [(slot, frame) for slot in range(1, 6)], list(babble(5, frame))
        codes = eager.encode(where, audio)
        assert graphed.encode(where, audio) == codes
        np.testing.assert_allclose(graphed.decode(where, codes), eager.decode(where, codes), atol=1e-3)


def test_the_whole_pipeline_runs_in_bfloat16() -> None:
    (timing,) = Bench(TINY, choose_backend("cuda"), seconds=2).run([5], baseline=False)
    assert (timing.fits, timing.frames, timing.instructions) == (True, 25, 5)
