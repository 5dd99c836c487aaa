import csv
from xml.etree import ElementTree

import pytest

from steerableplex.cli.result_commands import compare
from steerableplex.cli.suite import Plan, Suite
from steerableplex.evaluation.exports import Exports
from steerableplex.evaluation.result import exit_code
from steerableplex.evaluation.suite import Tally, load_calls, pass_k
from steerableplex.events import Ended, Trial
from steerableplex.server.dialling import Target
from tests.evaluation.stored import store
from tests.exchange import ORDER, scenario
from tests.server.test_recorder import started


def stored(root, *outcomes, **fields):
    return [store(root, outcome, **fields) for outcome in outcomes]


def test_the_pass_rate_leaves_out_what_is_not_the_agents(tmp_path):
    tally = Tally.of(stored(tmp_path, *["passed"] * 8, "failed", "failed", "invalid", "error"))
    assert (tally.rate, tally.interval) == (0.8, pytest.approx((0.4902, 0.9433), abs=1e-4))
    assert Tally.of(stored(tmp_path, "invalid")).rate is None


def test_pass_k_is_the_chance_that_k_calls_all_pass(tmp_path):
    tallies = [
        Tally.of(stored(tmp_path, *outcomes)) for outcomes in (["passed"] * 4, ["passed", "passed", "failed"])
    ]
    assert pass_k(tallies) == pytest.approx({1: (1 + 2 / 3) / 2, 2: (1 + 1 / 3) / 2, 3: 1 / 2})


@pytest.mark.parametrize(
    ("outcomes", "code"),
    [(["passed"], 0), (["passed", "invalid"], 3), (["error"], 3), (["error", "failed", "invalid"], 1)],
)
def test_exit_codes(outcomes, code):
    assert exit_code(outcomes) == code


def test_only_the_last_try_of_a_call_counts(tmp_path):
    for suite, attempt, outcome in (("a", 0, "invalid"), ("a", 1, "passed"), ("b", 0, "failed")):
        store(tmp_path, outcome, trial=Trial(suite=suite, plan="p", position=0, repeat=0, attempt=attempt))
    tally = Tally.of(load_calls(tmp_path))
    assert (dict(tally.outcomes), tally.tries) == ({"passed": 1, "failed": 1}, 3)


def test_a_folder_whose_log_never_began_does_not_hide_the_others(tmp_path):
    store(tmp_path, "passed")
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty/events.jsonl").touch()
    assert len(load_calls(tmp_path)) == 1


def test_a_run_resumes_with_a_new_token_and_not_with_another_agent():
    url = "wss://host/agents/voice-agent-staging-v2?token=a"
    assert (
        Target(url).identity
        == Target(url.replace("=a", "=b")).identity
        != Target(url.replace("v2", "v3")).identity
    )


def test_markup_and_formulas_stay_text_in_xml_and_csv(tmp_path):
    name, text = '=HYPERLINK("x")', '@SUM(1)</failure><a b="c">]]>\x07,\n"é"'
    calls = stored(tmp_path, "failed", "invalid", "passed", scenario=name, text=text)
    Exports(tmp_path / "new/junit.xml", tmp_path / "calls.csv").write(calls)
    root = ElementTree.parse(tmp_path / "new/junit.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert root.find("testsuite").get("name") == name
    assert root.find(".//failure").get("message").split() == text.replace("\x07", " ").split()
    assert root.find(".//a") is None
    with (tmp_path / "calls.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["scenario"], row["reason"]) for row in rows] == [(f"'{name}", f"'{text}")] * 3
    assert rows[0]["response_latency_ms_median"] == "500.0"


def test_compare_shows_a_regression_its_cause_and_a_slower_agent(tmp_path, capsys):
    stored(tmp_path / "a", *["passed"] * 5, latencies_ms=(500, 520))
    stored(tmp_path / "b", "passed", *["failed"] * 4, text="It never said tea.", latencies_ms=(900, 950))
    for run in "ab":
        store(tmp_path / run, "passed", "hours", latencies_ms=())
    assert compare(tmp_path / "a", tmp_path / "b") == 1
    assert capsys.readouterr().out.splitlines() == [
        "same    hours: 1 of 1, then 1 of 1",
        "worse   order: 5 of 5, then 1 of 5 (p = 0.024)",
        "        It never said tea.",
        "The median response latency went from 510 ms (of 10) to 925 ms (of 10).",
    ]
    assert [compare(tmp_path / "a", tmp_path / "b", alpha=0.01), compare(tmp_path / "b", tmp_path / "a")] == [
        0,
        0,
    ]


def test_compare_says_when_our_own_side_changed_or_a_verdict_was_lost(tmp_path, capsys):
    store(tmp_path / "a", "passed", prompts={"director": "one"})
    store(tmp_path / "a", "passed", "hours")
    store(tmp_path / "b", "passed", models={"asr": "small"}, prompts={"director": "two"}, scenario_digest="e")
    assert compare(tmp_path / "a", tmp_path / "b") == 3
    printed = capsys.readouterr().out
    for said in (
        "lost    hours",
        "asr model differs: base, then small",
        "director prompt differs",
        "order was edited",
    ):
        assert said in printed


class AlwaysInvalid:
    def __init__(self, root, will_recur):
        self._root, self._will_recur, self.tries = root, will_recur, []

    async def place(self, trial, seed):
        self.tries.append(store(self._root, "invalid", trial=trial, will_recur=self._will_recur))
        return self.tries[-1]


@pytest.mark.parametrize(("will_recur", "tries"), [(False, 3), (True, 1)])
async def test_only_what_chance_may_mend_is_tried_again_even_on_resuming(tmp_path, will_recur, tries):
    plan = Plan([scenario(ORDER)], Target("ws://agent"), 0, retries=2)
    placer, resuming = AlwaysInvalid(tmp_path, will_recur), AlwaysInvalid(tmp_path, will_recur)
    await Suite(plan, placer, lambda call, is_last: None).run()
    first = placer.tries[0]
    with (first.folder / "events.jsonl").open("a") as log:
        log.write(Ended(at_s=8, cause="finished", reason="Done.").model_dump_json() + "\n")
    suite = Suite(plan, resuming, lambda call, is_last: None)
    await suite.resume([(first.folder, started(trial=first.result.trial))])
    await suite.run()
    assert (len(placer.tries), len(resuming.tries)) == (tries, tries - 1)
