import shutil

import pytest

from steerableplex.bench.report import measure
from tests.evaluation.staged import staged
from tests.programs import require


@pytest.mark.long
def test_it_repeats_the_calls_and_times_each_step_in_a_browser(tmp_path):
    require(shutil.which("chromium"), "chromium is not installed")
    staged(tmp_path, "failed")
    figures = measure(tmp_path, 5)
    assert (figures["calls"], figures["mean_call_s"]) == (5, 10)
    assert figures["size_mb"] >= 0.2
    assert list(figures)[-3:] == ["open_s", "first_search_s", "open_call_s"]
