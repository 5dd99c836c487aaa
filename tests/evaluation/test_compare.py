import pytest

from steerableplex.cli.result_commands import compare
from tests.evaluation.runs import spelt
from tests.evaluation.stored import store


@pytest.mark.parametrize(
    ("before", "after", "label", "code", "code_with_alpha"),
    [
        ("PPP", "PPP", "same", 0, 0),
        ("PF", "PPFF", "same", 0, 0),
        ("FF", "FF", "same", 0, 0),
        ("PE", "PPEE", "same", 0, 0),
        ("PEE", "PPP", "same", 0, 0),
        ("PPP", "PPF", "worse", 1, 0),
        ("PPPP", "DDDD", "worse", 1, 1),
        ("PPP", "PFE", "worse", 1, 3),
        ("PFF", "PDD", "worse", 1, 0),
        ("PFF", "PPN", "worse", 1, 1),
        ("PPN", "PNN", "worse", 1, 0),
        ("PFF", "PPF", "better", 0, 0),
        ("EEE", "PPP", "better", 0, 0),
        ("PPP", "PEE", "lost", 3, 3),
        ("PPP", "PPI", "lost", 3, 3),
        ("PPI", "PPE", "lost", 3, 3),
        ("PFF", "PEE", "lost", 3, 3),
        ("PPP", "III", "lost", 3, 3),
        ("FFF", "EEE", "lost", 3, 3),
        ("PPP", "", "lost", 3, 3),
        ("EEE", "EEE", "unknown", 3, 3),
        ("III", "EEE", "unknown", 3, 3),
        ("III", "PFF", "unknown", 3, 3),
        ("EEE", "", "unknown", 3, 3),
        ("", "EEE", "unknown", 3, 3),
        ("", "PEE", "unknown", 3, 3),
        ("", "PPF", "new", 0, 0),
    ],
)
def test_each_pair_of_states_has_its_label_and_exit_code(
    tmp_path, capsys, before, after, label, code, code_with_alpha
):
    runs = tmp_path / "a", tmp_path / "b"
    for run, letters in zip(runs, (before, after), strict=True):
        spelt(run, letters)
        spelt(run, "P", "steady")
    assert (compare(*runs), compare(*runs, alpha=0.05)) == (code, code_with_alpha)
    assert capsys.readouterr().out.split()[:2] == [label, "order:"]


def test_calls_that_now_end_in_errors_are_counted_with_their_cause(tmp_path, capsys):
    spelt(tmp_path / "a", "PPP")
    spelt(tmp_path / "b", "PEE", text="The agent refused the connection.")
    compare(tmp_path / "a", tmp_path / "b")
    assert capsys.readouterr().out.splitlines() == [
        "lost    order: 3 of 3, then 1 of 1 (2 error)",
        "        The agent refused the connection.",
    ]


def test_compare_shows_a_regression_its_cause_and_a_slower_agent(tmp_path, capsys):
    spelt(tmp_path / "a", "PPPPP", latencies_ms=(500, 520))
    spelt(tmp_path / "b", "PFFFF", text="It never said tea.", latencies_ms=(900, 950))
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
