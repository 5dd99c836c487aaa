"""What a release wrote must open whole in every later one."""

import json
from pathlib import Path

from steerableplex.evaluation.report import view_of
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import Scored
from steerableplex.folder import read_log

FOLDER = Path(__file__).parents[1] / "data" / "format-1"


def test_a_call_of_format_1_opens_with_nothing_lost():
    log, result = read_log(FOLDER), Result.read(FOLDER)
    stored = [json.loads(line) for line in (FOLDER / "events.jsonl").read_text().splitlines()]
    assert [event.model_dump(mode="json", exclude_unset=True) for event in log.events] == stored
    assert result.model_dump(mode="json", exclude_unset=True) == json.loads(
        (FOLDER / "result.json").read_text()
    )
    assert (len(log.done), log.end.cause, result.outcome) == (2, "finished", "failed")
    assert log.start.scenario.digest == result.scenario_digest
    assert len(view_of(Scored(FOLDER, result))["transcript"]) == 4
