"""What a release wrote must open whole in every later one."""

import json
from pathlib import Path

import pytest

from steerableplex.core.call_folder import read_log
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import load_scenarios
from steerableplex.evaluation.checks.timing import limit
from steerableplex.evaluation.reports.call_view import view_of
from steerableplex.evaluation.result import Result
from tests.evaluation.test_interaction import call, metrics

FOLDER = Path(__file__).parents[1] / "data" / "format-1"


def test_a_call_of_format_1_opens_with_nothing_lost():
    log, result = read_log(FOLDER), Result.read(FOLDER)
    stored = [json.loads(line) for line in (FOLDER / "events.jsonl").read_text().splitlines()]
    checks = stored[0]["scenario"]["expect"]  # Each had the keys of the other kinds too, as null.
    checks[:] = [{key: value for key, value in check.items() if value is not None} for check in checks]
    assert [event.model_dump(mode="json", exclude_unset=True) for event in log.events] == stored
    assert result.model_dump(mode="json", exclude_unset=True) == json.loads(
        (FOLDER / "result.json").read_text()
    )
    assert (len(log.done), log.end.cause, result.outcome) == (2, "finished", "failed")
    assert log.start.scenario.digest == result.scenario_digest
    assert len(view_of(result)["transcript"]) == 4


@pytest.mark.parametrize(("rate", "holds"), [(0, False), (0.25, False), (0.5, True), (1, True)])
def test_a_stored_limit_on_interruptions_is_still_a_rate(tmp_path, rate, holds):
    start = json.loads((FOLDER / "events.jsonl").read_text().splitlines()[0])
    start["scenario"]["expect"] = [{"max_agent_interruptions": float(rate)}]
    (tmp_path / "events.jsonl").write_text(json.dumps(start) + "\n")
    (check,) = read_log(tmp_path).start.scenario.expect
    twice_in_four = call([(0, 4), (10, 14), (20, 24), (30, 34)], [(2, 3), (12, 13)])
    assert limit(check, twice_in_four, metrics(twice_in_four), []).passed is holds


def test_a_scenario_with_a_rate_of_interruptions_is_told_what_to_write(tmp_path):
    path = tmp_path / "old.yaml"
    path.write_text("name: old\ngoals: [{say: Hello.}]\nexpect: [{max_agent_interruptions: 0.25}]")
    with pytest.raises(InputError, match=r'now a count.*"max_agent_interruption_rate: 0\.25"'):
        load_scenarios([path])
