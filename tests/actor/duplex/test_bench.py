import json
import subprocess
import sys

import pytest
import torch
from cyclopts import App

from steerableplex.actor.duplex.cache import page_bytes
from steerableplex.actor.duplex.scheduler import Pool
from steerableplex.actor.duplex.shape import Shape
from steerableplex.bench.engine import TINY
from steerableplex.bench.engine.load_test import most_staggered
from steerableplex.bench.engine.survey import Held
from steerableplex.bench.engine.targets import Limits, Row, computed_limits
from steerableplex.bench.engine.timing import Timing, most_held
from steerableplex.bench.engine.workload import Workload
from steerableplex.cli.bench.engine import engine
from steerableplex.core.errors import InputError


@pytest.mark.long
def test_the_tiny_bench_measures_every_row(
    capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("steerableplex.bench.engine.report.protect_audio", lambda: None)
    monkeypatch.setattr("steerableplex.bench.engine.survey._TRIES", 1)
    monkeypatch.setattr("steerableplex.bench.engine.survey._MOSHI_TRIES", 1)
    app = App(result_action="return_value")
    app.command(engine)
    app("engine --size tiny --device cpu --seconds 0.24 --json")
    report = json.loads(capsys.readouterr().out)
    assert [(row["loop"], row["calls"], row["frames"]) for row in report["timings"]] == [
        ("engine, int8", 2, 2),
        ("engine, float32", 2, 2),
        ("engine, float32", 1, 2),
        ("moshi, window of 3000", 1, 2),
        ("engine, int8, staggered", 2, 2),
        ("moshi, window of 3000", 2, 2),
        ("moshi, window of 175", 2, 2),
    ]
    assert all(0 < row["median_ms"] <= row["p99_ms"] for row in report["timings"])
    assert list(report["one_call"]["profile_ms"]) == ["encode", "temporal", "depth", "decode", "host"]
    assert report["arrival"]["first_audio_ms"] > 220
    assert 0 < report["cache_error"]["text_kl"] < 1e-3
    # A CPU may hold no call in moshi's loop, and then there is no ratio to it.
    assert all(row["value"] is not None for row in report["table"] if "over moshi as" not in row["measure"])
    assert {row["met"] for row in report["table"]} == {None}


@pytest.mark.parametrize(
    ("fit", "quick", "tried", "held"),
    [
        (134, 134, [134], 134),
        (134, 130, [134, 128, 131, 129], 129),
        (134, 100, [134, 128, 64, 96], 96),
        (130, 134, [134, 129, 131, 130], 130),
        (134, 0, [134, 128, 64, 32], 0),
    ],
)
def test_the_search_reports_only_a_count_that_it_timed(
    fit: int, quick: int, tried: list[int], held: int
) -> None:
    counts = []

    def measure(count: int) -> Timing:
        counts.append(count)
        if count > fit:
            return Timing("engine", count, fits=False)
        return Timing("engine", count, True, median_ms=30, p99_ms=80 if count <= quick else 81)

    assert (most_held(measure, 134, 128, 80, tries=4), counts) == (held, tried)


def test_a_call_read_in_chunks_ends_as_long_as_one_that_is_played() -> None:
    workload = Workload(TINY, 120)
    for seat, age in [(0, 0), (1, 185), (1, 186), (7, 1374)]:
        to_come = sum(1 + len(workload.steer(seat, frame).span) for frame in range(age, 1500))
        assert len(workload.call(seat, age).columns) + to_come == workload.positions == 1800


def test_the_computed_limits_and_what_the_scheduler_makes_of_the_same_memory() -> None:
    assert computed_limits() == Limits(68, 134, 230, 40, 5.2, 225)
    pages = 60 * 2**30 // page_bytes(Shape(), torch.bfloat16, 8)
    assert Pool(256, pages).room_for(1800) == 130
    assert 200 <= most_staggered(256, pages, 1800, 1500) < 230


def test_a_row_is_met_only_within_its_target() -> None:
    rows = [Row("", 64, at_least=64), Row("", 63, at_least=64), Row("", 1, at_most=0), Row("", 0, at_most=0)]
    assert [row.met for row in [*rows, Row("", None, at_least=3), Row("", 1)]] == [
        True,
        False,
        False,
        True,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cpu"}, "needs a GPU"),
        ({"max_calls": 0}, "from 1 to 1024"),
        ({"seconds": 0}, "above 0"),
        ({"size": "tiny", "seconds": 500}, "outgrow"),
        ({"device": "tpu"}, "cpu, cuda or cuda:N"),
    ],
)
def test_bad_options_are_refused(options: dict[str, object], message: str) -> None:
    with pytest.raises(InputError, match=message):
        engine(**options)


def test_a_run_that_is_cut_off_keeps_its_figures(tmp_path, capsys, monkeypatch) -> None:
    def cut_off(survey, baseline):
        survey._found.narrow_cache = Held(128, 130, 59.0)
        survey._progress("held")
        on_disk.append(json.loads((tmp_path / "engine.json").read_text()))
        raise KeyboardInterrupt

    on_disk = []
    monkeypatch.setattr("steerableplex.bench.engine.report.protect_audio", lambda: None)
    monkeypatch.setattr("steerableplex.bench.engine.survey.get_mimi", lambda *_, **__: torch.nn.Identity())
    monkeypatch.setattr("steerableplex.bench.engine.survey.Survey.run", cut_off)
    with pytest.raises(KeyboardInterrupt):
        engine(size="tiny", device="cpu", as_json=True, out=tmp_path / "engine.json")
    for report in (*on_disk, json.loads(capsys.readouterr().out)):
        assert [row["value"] for row in report["table"] if row["value"] is not None] == [128]


def test_what_runs_on_a_gpu_needs_no_speech_library_and_no_install() -> None:
    program = """
import importlib.metadata, sys

version = importlib.metadata.version
importlib.metadata.version = lambda name: version("absent" if name == "steerableplex" else name)
sys.modules |= dict.fromkeys(sys.argv[1:])
import steerableplex.bench.engine.report, steerableplex.bench.gdpo, steerableplex.cli.app
import tests.actor.duplex.test_gpu
"""
    absent = "av openai silero_vad faster_whisper ctranslate2 piper fastapi tensorboard transformers babel"
    ran = subprocess.run([sys.executable, "-c", program, *absent.split()], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


def test_the_command_and_the_settings_import_no_torch() -> None:
    modules = "steerableplex.cli.bench.engine, steerableplex.actor.duplex.settings"
    assert (
        subprocess.run(
            [sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"]
        ).returncode
        == 0
    )
