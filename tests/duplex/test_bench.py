import json
import subprocess
import sys

import pytest
from cyclopts import App

from steerableplex.actor.duplex.bench import Timing
from steerableplex.cli.bench_engine import engine
from steerableplex.errors import InputError


def test_the_tiny_bench_times_both_loops_while_instructions_arrive(
    capsys: pytest.CaptureFixture[str],
) -> None:
    app = App(result_action="return_value")
    app.command(engine)
    app("engine --size tiny --device cpu --calls 2 1 --seconds 0.24 --json")
    report = json.loads(capsys.readouterr().out)
    rows = [(row["loop"], row["calls"], row["frames"], row["instructions"]) for row in report["timings"]]
    assert rows == [("engine", 1, 3, 1), ("engine", 2, 3, 2), ("moshi", 1, 3, 0), ("moshi", 2, 3, 0)]
    assert all(0 < row["median_ms"] <= row["p99_ms"] for row in report["timings"])
    assert report["calls_in_real_time"].keys() == {"engine", "moshi"}


def test_real_time_is_judged_on_the_slowest_frames() -> None:
    assert Timing("engine", 8, True, median_ms=30, p99_ms=79).real_time
    assert not Timing("engine", 8, True, median_ms=30, p99_ms=81).real_time
    assert not Timing("engine", 8, fits=False).real_time


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cpu"}, "needs a GPU"),
        ({"calls": [0]}, "above 0"),
        ({"size": "tiny", "seconds": 500}, "outgrow"),
        ({"device": "tpu"}, "cpu, cuda or cuda:N"),
    ],
)
def test_bad_options_are_refused(options: dict[str, object], message: str) -> None:
    with pytest.raises(InputError, match=message):
        engine(**options)


def test_the_command_and_the_settings_import_no_torch() -> None:
    modules = "steerableplex.cli.bench_engine, steerableplex.actor.duplex.settings"
    assert (
        subprocess.run(
            [sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"]
        ).returncode
        == 0
    )
