"""`bench search`, with one run of each kind."""

import json

import pytest

from tests.programs import steerableplex


@pytest.mark.long
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("target", ["end-of-turn", "noise", "shrink"])
def test_what_was_planted_is_found_through_real_audio(tmp_path, target):
    runs = [f"--{each}={int(each == target)}" for each in ("end-of-turn", "noise", "shrink")]
    run = steerableplex("bench", "search", *runs, "--json", "--out", tmp_path)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout)[target] == {"runs": 1, "found": 1}, run.stdout
