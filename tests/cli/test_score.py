"""`score` on a user's recordings and on stored calls. It runs in this process, with the models loaded."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from steerableplex.cli.options import ExportFlags
from steerableplex.cli.score_command import score as score_command
from steerableplex.core.call_folder import read_log
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import Checks
from steerableplex.core.scenario.model import Scenario
from steerableplex.evaluation.checks.says import Says
from steerableplex.evaluation.new_checks import assign
from steerableplex.evaluation.reports.exports import Exports
from steerableplex.evaluation.scorer import Scorer
from steerableplex.evaluation.suite import suite_result
from tests.evaluation.sounds import flite, prompt, row, saved, sides
from tests.results import load_calls

EXPORTS = {"html": Path("runs/report.html"), "junit": Path("junit.xml"), "csv": Path("runs/calls.csv")}


def caller():
    return row(3, flite("I would like a refund.", "awb"))


def agent():
    return row(flite("Hello, how can I help you?"), 6)[: 6 * 24_000], flite("That is not my problem.")


def call():
    return sides(caller(), row(*agent()))


@pytest.fixture
def score(transcriber, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "steerableplex.runner.loading.load_scorer", lambda settings, voices: Scorer(transcriber)
    )

    def score(*sources, checks=None, **options):
        if checks:
            Path("checks.yaml").write_text(checks)
        status = score_command(*map(Path, sources), scenario=checks and [Path("checks.yaml")], **options)
        return status, load_calls(Path("runs"))[-1]

    return score


def test_a_recording_is_judged_by_checks_alone_and_exported(score, capsys):
    status, _ = score(
        saved("call.wav", call()), checks="expect:\n- never_says: my problem", files=ExportFlags(**EXPORTS)
    )
    taken = 'Taken for the agent: the right channel of call.wav. It begins "Hello, how can I help you?'
    assert (status, taken in capsys.readouterr().out) == (1, True)
    assert all("my problem" in path.read_text() for path in EXPORTS.values())


@pytest.mark.parametrize(
    ("swapped", "checks", "channel", "status", "reason"),
    [
        (True, "- never_says: my problem", None, 3, 'only the caller\'s side says "my problem"'),
        (True, "- never_says: my problem", "right", 3, "may be swapped"),
        (True, "- never_says: my problem", "left", 1, "my problem"),
        (True, "- max_response_ms: 100", None, 3, "the caller's side speaks as an agent"),
        (False, "- never_says: refund", None, 3, "--agent-channel"),
        (False, "- never_says: refund", "right", 0, "every check held"),
    ],
)
def test_sides_that_may_be_swapped_withhold_a_pass(score, swapped, checks, channel, status, reason):
    path = saved("call.wav", call()[:, ::-1].copy() if swapped else call())
    got, result = score(path, checks=checks, agent_channel=channel)
    assert (got, reason in result.reason) == (status, True), result.reason
    assert score("runs")[0] == status


@pytest.mark.parametrize(
    ("checks", "status"), [("- never_says: my problem", 3), ("- says: problem", 3), ("- never_says: help", 1)]
)
def test_a_file_that_is_cut_short_proves_only_what_is_in_it(score, checks, status):
    path = saved(Path("call.wav"), call())
    path.write_bytes(path.read_bytes()[: 44 + 4 * 24_000 * 11 // 2])
    got, result = score(path, checks=checks)
    assert (got, "call.wav is cut short: its audio stops at 5.5 s" in result.reason) == (status, status == 3)


def test_each_side_may_have_a_file_of_its_own(score, capsys):
    files = saved("caller.flac", caller(), 44_100), saved("agent.wav", row(*agent()), 16_000)
    status, result = score(*files, checks="- says: help you")
    assert (status, "Taken for the agent: agent.wav." in capsys.readouterr().out) == (0, True), result.reason
    assert result.metrics.response_latency_ms.values == pytest.approx([1600], abs=300)


def test_neither_an_echo_nor_thanks_is_a_barge_in(score):
    audio = sides(row(1.5, flite("Thank you.", "awb")), prompt("vm-intro"))
    audio[:, 0] += 0.2 * np.roll(audio[:, 1], 3000)
    _, result = score(saved("call.wav", audio))
    said = [u.text for u in read_log(Path("runs") / result.call_id).transcript if u.speaker == "caller"]
    assert (said, result.metrics.yield_rate.count, result.metrics.selectivity.rate) == (["Thank you."], 0, 1)


def test_what_a_recording_cannot_show_is_refused(score):
    stereo, mono = saved("call.wav", call()), saved("mono.wav", caller())
    for sources, checks, cause in (
        ([stereo], "- ends: agent_hangs_up", "does not show who hung up"),
        ([stereo], "- {says: tea, after_goal: 1}", "does not show goals"),
        ([mono], None, "the caller's file and then the agent's"),
        ([mono, mono], None, "a channel to themselves"),
        ([mono, stereo], None, "call.wav: its channels differ"),
        (["gone.m4a"], None, "gone.m4a: no such file"),
    ):
        with pytest.raises(InputError, match=cause):
            score(*sources, checks=checks)
    assert not Path("runs").exists()


def test_no_export_beside_a_changed_result_is_left_stale(score):
    score(saved("call.wav", call()), checks="- says: help", files=ExportFlags(**EXPORTS))
    calls = load_calls(Path("runs"))
    Exports(junit=Path("runs/stopped.xml")).show(suite_result(calls, unfinished="It was stopped."))
    Path("runs/notes.csv").write_text(notes := f"mine,{calls[0].call_id}")
    shutil.copytree("runs", "copy")
    score("copy", checks="- says: banana")
    assert "banana" in Path("copy/report.html").read_text()
    assert not any("banana" in path.read_text() for path in EXPORTS.values())
    assert score(calls[0].folder, checks="- says: pineapple")[0] == 1
    assert all("pineapple" in path.read_text() for path in (*EXPORTS.values(), Path("runs/stopped.xml")))
    assert "not_made" in Path("runs/stopped.xml").read_text()
    assert Path("runs/notes.csv").read_text() == notes


def given(name, for_any_call=False, **check):
    return Checks(Path(f"{name}.yaml"), name, [Says(says=name, **check)], for_any_call)


STORED = [Scenario(name=name, goals=["Ask."]) for name in ("order", "cancel")]


@pytest.mark.parametrize(
    ("files", "assigned"),
    [
        ([], {}),
        ([given("order")], {"order": "order"}),
        ([given("order"), given("cancel"), given("new")], {"order": "order", "cancel": "cancel"}),
        ([given("checks", for_any_call=True)], {"order": "checks", "cancel": "checks"}),
        ([given("order", for_any_call=True)], {"order": "order"}),
    ],
)
def test_checks_go_to_the_calls_of_their_name(files, assigned):
    assert {name: checks.name for name, checks in assign(files, STORED).items()} == assigned


def test_one_scenario_of_any_name_judges_stored_recordings():
    assert assign([given("order")], [Scenario(name="meeting", goals=[])]).keys() == {"meeting"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([given("order"), given("refund")], '"refund", and the calls of "cancel" would keep their old'),
        ([given("order", after_goal=2)], 'order.yaml: after_goal is 2, but the stored call of "order" has 1'),
    ],
)
def test_checks_that_fit_no_stored_call_are_refused(files, cause):
    with pytest.raises(InputError, match=cause):
        assign(files, STORED)
