"""These need no download, and with --noconftest none of the speech libraries."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from steerableplex.actor.duplex.backend import Backend, choose_backend
from steerableplex.actor.duplex.call import Call, Reply, Steer
from steerableplex.actor.duplex.codec import Codec
from steerableplex.actor.duplex.mimi import Mimi
from steerableplex.actor.duplex.pipeline import Pipeline
from steerableplex.actor.duplex.settings import CacheBits
from steerableplex.cli.bench.engine import engine
from tests.actor.duplex.calls import CPU, GREEDY, agreement, new_engine, play, random_plan, span
from tests.actor.duplex.sounds import babble
from tests.actor.duplex.tiny import random_mimi, tiny_weights

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")

# Seven calls pass through six slots. They cross pages, and their number goes from one up and back again.
PLANS = [
    random_plan(
        seed, 20 + seed, joins_at=6 * seed, steers={4: span(40), 12: Steer(retract=True), 15: span(9)}
    )
    for seed in range(7)
]


@pytest.fixture(scope="module")
def mimi() -> Mimi:
    return random_mimi()


@pytest.mark.parametrize("bits", [16, 8])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 3e-2)])
def test_the_kernels_match_the_eager_path(dtype: torch.dtype, tolerance: float, bits: CacheBits) -> None:
    from tests.actor.duplex.ragged import cache_errors, row_errors

    errors = cache_errors(128, dtype, bits, "cuda") | row_errors(4096, dtype, "cuda")
    assert all(error < tolerance for error in errors.values()), errors


@pytest.mark.parametrize(
    ("dtype", "bits", "least"),
    [(torch.float32, 16, 1), (torch.float32, 8, 0.97), (torch.bfloat16, 16, 0.5), (torch.bfloat16, 8, 0.5)],
)
def test_graphs_draw_the_eager_tokens_as_calls_join_leave_and_are_instructed(
    dtype: torch.dtype, bits: CacheBits, least: float
) -> None:
    """Rounding can tip a close draw, so each call goes on from the eager tokens, and draws are counted."""
    gpu = replace(choose_backend("cuda", bits), dtype=dtype)
    eager = play(new_engine(tiny_weights(), Backend(gpu.device, dtype, cache_bits=bits), slots=6), PLANS)
    graphed = play(new_engine(tiny_weights(), gpu, slots=6), PLANS, leads=eager)
    assert agreement(graphed, eager) >= least


def test_the_graphed_codec_matches_the_cpus(mimi: Mimi, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    eager, graphed = Codec(mimi, 6, CPU), Codec(mimi, 6, choose_backend("cuda"))
    for frame in range(4):
        where, audio = [(slot, frame) for slot in range(1, 6)], list(babble(5, frame))
        codes = eager.encode(where, audio)
        assert graphed.encode(where, audio).tolist() == codes.tolist()
        np.testing.assert_allclose(graphed.decode(where, codes).cpu(), eager.decode(where, codes), atol=1e-3)


def test_a_step_waits_for_the_device_once_and_gives_the_cpus_audio(
    mimi: Mimi, monkeypatch: pytest.MonkeyPatch
) -> None:
    def run(backend: Backend) -> list[Reply]:
        pipeline, replies = Pipeline(tiny_weights(), mimi, backend, 2), []
        call = Call(PLANS[0].prefix, 200, 0, GREEDY)
        pipeline.join(call)
        for index, frame in enumerate(babble(4, seed=0)):
            pipeline.hear(call, frame, span(40) if index == 1 else Steer())
        while pipeline.busy:
            torch.cuda.set_sync_debug_mode("error")
            replies.append(pipeline.step()[call])
        return replies[1:]

    def allowed(backend: Backend) -> None:
        torch.cuda.set_sync_debug_mode("default")
        wait(backend)

    wait = Backend.wait
    monkeypatch.setattr(Backend, "wait", allowed)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    try:
        graphed, eager = run(replace(choose_backend("cuda"), dtype=torch.float32)), run(CPU)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert [reply.text for reply in graphed] == [reply.text for reply in eager]
    np.testing.assert_allclose(
        [reply.audio for reply in graphed], [reply.audio for reply in eager], atol=1e-3
    )


def test_the_whole_bench_runs_in_bfloat16(capsys: pytest.CaptureFixture[str]) -> None:
    engine(size="tiny", max_calls=5, seconds=2, as_json=True)
    report = json.loads(capsys.readouterr().out)
    assert all(row["fits"] for row in report["timings"])
    assert {row["loop"] for row in report["timings"]} >= {"engine, bfloat16", "engine, int8, staggered"}


def test_the_pure_read_misses_no_value() -> None:
    from steerableplex.bench.engine.read_kernel import read

    source = torch.arange(4 * 2048, device="cuda").float() % 7
    assert read(source, 2048).tolist() == source.view(4, -1).sum(1).tolist()
