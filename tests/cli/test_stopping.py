"""Commands that are stopped, or whose reader goes away."""

import os
import signal
import subprocess
from xml.etree import ElementTree

import psutil
import pytest

from steerableplex.demo.bundled import DEFECT_SCENARIOS
from tests.programs import STEERABLEPLEX, free_port, running
from tests.results import load_calls


def run_command(tmp_path):
    (junit := tmp_path / "junit.xml").write_text('<testsuites tests="1" errors="0"/>')
    flags = ["--agent", f"ws://127.0.0.1:{free_port()}", "--repeat", 2, "--out", tmp_path / "out"]
    (scenario := tmp_path / "hello.yaml").write_text("goals: [{say: Hello.}]")
    return [*STEERABLEPLEX, "run", scenario, *flags, "--junit", junit]


def errors(tmp_path):
    return [error.get("type") for error in ElementTree.parse(tmp_path / "junit.xml").iter("error")]


def wait_until_mapped(process, library):
    """A sign of how far its imports have come."""
    while not any(library in mapped.path for mapped in psutil.Process(process.pid).memory_maps()):
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.02)


def without_a_reader(command):
    reader, writer = os.pipe()
    os.close(reader)
    with running(command, stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        return process.stderr.read(), process.wait()


@pytest.mark.parametrize(
    ("stop", "library", "status"),
    [(signal.SIGINT, "numpy", 130), (signal.SIGTERM, "onnxruntime", 143)],
    ids=["ctrl-c-at-once", "sigterm-while-loading"],
)
def test_a_run_that_is_stopped_before_its_first_call_leaves_no_green_junit(tmp_path, stop, library, status):
    with running(run_command(tmp_path), stderr=subprocess.PIPE) as process:
        wait_until_mapped(process, library)
        process.send_signal(stop)
        assert ("Traceback" in process.stderr.read(), process.wait()) == (False, status)
    assert errors(tmp_path) == ["not_made"] * 2


def test_a_server_that_is_stopped_while_a_model_loads_does_not_abort(tmp_path):
    command = [*STEERABLEPLEX, "serve", "--port", 0, "--out", tmp_path]
    with running(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert any("Loading models" in line for line in process.stderr)
        wait_until_mapped(process, "ctranslate2")
        process.terminate()
        said = process.stderr.read()
        assert (process.wait(), "Traceback" in said, "Rehearsing" in said) == (0, False, False), said


@pytest.mark.parametrize("arguments", [["--help"], ["check", DEFECT_SCENARIOS]], ids=["rich", "print"])
def test_a_reader_that_went_away_gives_no_traceback_and_no_success(arguments):
    assert without_a_reader([*STEERABLEPLEX, *arguments]) == ("", 141)


def test_with_no_reader_a_run_still_exports_and_an_unreachable_agent_is_not_retried(tmp_path):
    said, status = without_a_reader(run_command(tmp_path))
    assert (status, "Traceback" in said, errors(tmp_path)) == (3, False, ["error"] * 2), said
    assert [call.earlier for call in load_calls(tmp_path / "out")] == [(), ()]
