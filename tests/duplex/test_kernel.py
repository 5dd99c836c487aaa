import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

triton = pytest.importorskip("triton", reason="Triton is published for Linux only")


def test_the_kernel_matches_the_eager_path_in_the_interpreter() -> None:
    process = subprocess.run(
        [sys.executable, "-m", "tests.duplex.ragged"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TRITON_INTERPRET": "1", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    results = json.loads(process.stdout)
    assert all(error < 1e-5 for error in results["float32"])
    assert results["float16"] < 5e-3
    assert results["same_tokens"]


@pytest.mark.parametrize("capability", [80, 90])
def test_the_kernel_compiles_at_full_size(
    capability: int, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    from triton.backends.compiler import GPUTarget

    from steerableplex.actor.duplex.kernel import LAUNCH_OPTIONS, constants, paged_attention

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    fixed = constants(heads=32, dim=128)
    kinds = [*["*bf16"] * 4, *["*i64"] * 4, "i32", "i32", "fp32", *["constexpr"] * len(fixed)]
    # At a launch Triton sees for itself that these are multiples of 16.
    aligned = {(index,): [["tt.divisibility", 16]] for index in (0, 1, 2, 3, 8)}
    signature = dict(zip(paged_attention.arg_names, kinds, strict=True))
    source = triton.compiler.ASTSource(paged_attention, signature, fixed, aligned)
    compiled = triton.compile(source, target=GPUTarget("cuda", capability, 32), options=LAUNCH_OPTIONS)
    assert compiled.asm["cubin"]
    assert f".target sm_{capability}" in compiled.asm["ptx"]
    assert "mma" in compiled.asm["ptx"]
    # The least that any Ampere or newer card gives a block.
    assert compiled.metadata.shared <= 99 * 1024
