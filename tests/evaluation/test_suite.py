from xml.etree import ElementTree

import pytest

from steerableplex.cli.summary import print_summary
from steerableplex.core.agents import Agent
from steerableplex.core.events import Trial
from steerableplex.evaluation.reports.exports import Exports
from steerableplex.evaluation.result import exit_code
from steerableplex.evaluation.suite import Tally, pass_k, percent, suite_result
from steerableplex.runner.plan import Plan
from steerableplex.runner.suite import Suite
from tests.evaluation.runs import ended, spelt
from tests.evaluation.stored import store
from tests.exchange import ORDER, scenario
from tests.results import load_calls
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
        Agent(url).identity
        == Agent(url.replace("=a", "=b")).identity
        != Agent(url.replace("v2", "v3")).identity
    )


class Giving:
    """Places calls that all have one outcome."""

    def __init__(self, root, outcome, **fields):
        self._root, self._outcome, self._fields, self.tries = root, outcome, fields, []

    async def call(self, trial, seed):
        self.tries.append(store(self._root, self._outcome, trial=trial, **self._fields))
        return self.tries[-1]


@pytest.mark.parametrize(("will_recur", "tries"), [(False, 3), (True, 1)])
async def test_only_what_chance_may_mend_is_tried_again_even_on_resuming(tmp_path, will_recur, tries):
    plan = Plan([scenario(ORDER)], Agent("ws://agent"), 0, retries=2)
    executor, resuming = (Giving(tmp_path, "invalid", will_recur=will_recur) for _ in range(2))
    await Suite(plan, executor, lambda call, is_last: None).run()
    first = ended(executor.tries[0], "finished")
    suite = Suite(plan, resuming, lambda call, is_last: None)
    await suite.resume([(first.folder, started(trial=first.trial))])
    await suite.run()
    assert (len(executor.tries), len(resuming.tries)) == (tries, tries - 1)


@pytest.mark.parametrize(
    ("earlier", "whole", "retries", "now", "placed"),
    [
        ("E", True, 2, "passed", 1),
        ("E", True, 2, "error", 1),
        ("EEE", True, 0, "passed", 1),
        ("IE", True, 0, "passed", 1),
        ("E", True, 2, "invalid", 3),
        ("P", True, 2, "passed", 0),
        ("F", True, 2, "passed", 0),
        ("EP", True, 2, "passed", 0),
        ("F", False, 2, "passed", 1),
        ("N", False, 2, "passed", 0),
    ],
)
async def test_resuming_makes_errors_and_cut_off_calls_again_but_keeps_a_forbidden_phrase(
    tmp_path, earlier, whole, retries, now, placed
):
    plan = Plan([scenario(ORDER)], Agent("ws://agent"), 0, retries=retries)
    kept = []
    for attempt, letter in enumerate(earlier):
        trial = Trial(suite="s", plan="", position=0, repeat=0, attempt=attempt)
        (call,) = spelt(tmp_path, letter, trial=trial)
        kept.append(((ended(call, "finished") if whole else call).folder, started(trial=trial)))
    suite = Suite(plan, executor := Giving(tmp_path, now), lambda call, is_last: None)
    await suite.resume(kept)
    await suite.run()
    (call,) = load_calls(tmp_path)
    assert (len(executor.tries), len(call.earlier) + 1) == (placed, len(earlier) + placed)
    assert call.folder == (executor.tries[-1].folder if placed else kept[-1][0])


@pytest.mark.parametrize(
    ("runs", "least", "code", "failures", "errors", "skipped"),
    [
        (["P" * 19 + "F"], 1, 1, 1, 0, 0),
        (["P" * 19 + "F"], 0.95, 0, 0, 0, 1),
        (["P" * 18 + "FF"], 0.95, 1, 2, 0, 0),
        (["PPPPPPPFFF"], 0.7, 0, 0, 0, 3),
        (["PPF"], 0.67, 1, 1, 0, 0),
        (["PPPPPPPF", "PFF"], 0.6, 1, 2, 0, 1),
        (["PPPN"], 0.5, 1, 1, 0, 0),
        (["PN"], 0, 1, 1, 0, 0),
        (["FF"], 0, 0, 0, 0, 2),
        (["PPPU"], 0.5, 3, 0, 1, 0),
        (["PP", "EI"], 0, 3, 0, 2, 0),
        (["PPPFE"], 0.5, 3, 0, 1, 1),
        (["PFFE"], 0.5, 1, 2, 1, 0),
    ],
)
def test_the_exit_code_the_summary_and_junit_agree_on_each_scenarios_pass_rate(
    tmp_path, capsys, runs, least, code, failures, errors, skipped
):
    calls = [call for name, run in zip("ab", runs, strict=False) for call in spelt(tmp_path, run, name)]
    assert suite_result(calls, least).exit_code == code
    Exports(tmp_path / "junit.xml").write(calls, least)
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert [int(root.get(key)) for key in ("failures", "errors", "skipped")] == [failures, errors, skipped]
    if least < 1:
        print_summary(calls, least)
        assert (
            exit_code(line.split()[0] for line in capsys.readouterr().out.splitlines()[-len(runs) :]) == code
        )


@pytest.mark.parametrize(
    ("share", "shown"), [(1, "100%"), (0.998, "99.8%"), (0.5, "50%"), (0.002, "0.2%"), (0, "0%")]
)
def test_rounding_hides_neither_the_one_failure_nor_the_one_pass(share, shown):
    assert percent(share) == shown
