import csv
import errno
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from steerableplex.cli import console
from steerableplex.cli.summary import print_summary
from steerableplex.core.errors import InputError, ModelError, SteerablePlexError
from steerableplex.core.events import Trial
from steerableplex.core.scenario.model import Variant
from steerableplex.evaluation.checks.ends import Ends
from steerableplex.evaluation.checks.limits import MaxDeadAirMs
from steerableplex.evaluation.checks.matches import Matches
from steerableplex.evaluation.checks.says import Says
from steerableplex.evaluation.reports import output_file
from steerableplex.evaluation.reports.exports import Exports
from steerableplex.evaluation.reports.live_exports import LiveExports
from steerableplex.evaluation.result import CheckResult, Distribution, GoalResult, Metrics
from tests.evaluation.runs import changed, spelt
from tests.results import load_calls

FIRST_COLUMNS = (
    "outcome,reason,call_id,scenario,actor,seed,protocol,tries,goals_done,goals,checks_passed,checks,"
    "response_latency_ms_median,response_latency_ms_p95,response_latency_ms_max,response_latency_ms_count,"
    "response_rate_rate,response_rate_count,yield_latency_ms_median,yield_latency_ms_p95,yield_latency_ms_max,"
    "yield_latency_ms_count,yield_rate_rate,yield_rate_count,agent_interruptions_rate,"
    "agent_interruptions_count,selectivity_rate,selectivity_count,line_round_trip_ms,caller_gap_ms_median,"
    "caller_gap_ms_p95,caller_gap_ms_max,caller_gap_ms_count,late_frames,max_late_ms,seconds,folder,"
)


@pytest.fixture
def exports(tmp_path):
    return Exports(tmp_path / "new/junit.xml", tmp_path / "calls.csv", tmp_path / "report.html")


def rows(exports):
    with exports.csv.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def cases(exports):
    """Each test case's name, and the type of its problem."""
    return [
        (case.get("name"), next((part.get("type") for part in case if part.get("type")), "passed"))
        for case in ElementTree.parse(exports.junit).iter("testcase")
    ]


def test_markup_and_formulas_stay_text_and_junit_has_the_reason_in_its_body(tmp_path, exports):
    name, text = '=HYPERLINK("x")', '@SUM(1)</failure><a b="c">]]>\x07,\n"é"'
    exports.write(spelt(tmp_path, "FIP", name, text=text))
    root = ElementTree.parse(exports.junit).getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert root.find("testsuite").get("name") == name
    for problem in (root.find(".//failure"), root.find(".//error")):
        assert problem.get("message").split() == text.replace("\x07", " ").split()
        assert problem.text.startswith(text.replace("\x07", " "))
    assert root.find(".//a") is None
    assert [(row["scenario"], row["reason"]) for row in rows(exports)] == [(f"'{name}", f"'{text}")] * 3
    assert rows(exports)[0]["response_latency_ms_median"] == "500.0"


def test_a_call_of_format_1_is_exported_and_its_columns_keep_their_places(exports):
    exports.write(load_calls(Path(__file__).parents[1] / "data/format-1"))
    assert exports.csv.read_text(encoding="utf-8-sig").startswith(FIRST_COLUMNS)
    assert [(row["outcome"], row["goals_done"]) for row in rows(exports)] == [("failed", "2")]


def test_goals_that_were_never_audited_are_not_shown_as_missed(tmp_path, exports):
    call = changed(*spelt(tmp_path, "E"), goals=[GoalResult(do="Order.", done=None)])
    exports.write([call])
    assert [(row["goals_done"], row["goals_not_checked"]) for row in rows(exports)] == [("", "1")]
    assert "? goal 1: Order. (not checked)" in map(str, console.details(call))


def test_the_terminal_and_the_report_give_one_median_from_the_calls_with_a_verdict(tmp_path, exports, capsys):
    calls = [
        *spelt(tmp_path, "PF", latencies_ms=(500, 501)),
        *spelt(tmp_path, "IE", latencies_ms=(9000,) * 5),
    ]
    print_summary(calls)
    exports.write(calls)
    printed, figure = capsys.readouterr().out, "median 500 ms, p95 501 ms, max 501 ms, of 4"
    assert re.search(r"^order .* 500$", printed, re.MULTILINE)
    assert figure in printed
    assert f"<small>{figure}</small>" in exports.html.read_text()


@pytest.mark.parametrize(
    ("check", "shown"),
    [
        (Says(says=["booked", "confirmed"], after_goal=1), "says: booked or confirmed"),
        (Matches(matches="code (?P<code>[0-9]+)"), "matches: code (?P<code>[0-9]+)"),
        (Ends(ends="transfer"), "ends: transfer"),
        (MaxDeadAirMs(max_dead_air_ms=4000), "max_dead_air_ms: 4000"),
    ],
)
def test_an_undecided_check_is_named_as_the_scenario_gave_it(tmp_path, exports, check, shown):
    undecided = CheckResult(check=check.model_dump(exclude_none=True), passed=None, reason="No speech.")
    call = changed(*spelt(tmp_path, "I"), checks=[undecided])
    exports.write([call])
    assert f"? No speech. ({shown})" in map(str, console.details(call))
    assert f"No speech. ({shown})" in ElementTree.parse(exports.junit).find(".//error").text


def test_dead_air_is_in_the_terminal_the_csv_and_the_report(tmp_path, exports, capsys):
    call = changed(*spelt(tmp_path, "F"), metrics=Metrics(dead_air_ms=Distribution.of([600, 7000])))
    print_summary([call])
    exports.write([call])
    figure = "median 3800 ms, p95 6680 ms, max 7000 ms, of 2"
    assert f"Dead air: {figure}" in capsys.readouterr().out
    assert f"  Dead air: {figure}" in map(str, console.details(call))
    assert f"<small>{figure}</small>" in exports.html.read_text()
    assert rows(exports)[0]["dead_air_ms_max"] == "7000.0"


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (KeyboardInterrupt(), "The run was stopped."),
        (ModelError("No model."), "could not go on: No model."),
        (ZeroDivisionError(), "failed with ZeroDivisionError"),
    ],
)
def test_a_run_that_ends_early_shows_what_it_knows_and_nothing_of_the_last(tmp_path, exports, ending, reason):
    exports.write(spelt(tmp_path, "PP", "earlier"))
    trials = [Trial(suite="s", plan="p", position=0, repeat=0, attempt=attempt) for attempt in (0, 1)]

    def run():
        with LiveExports(exports, min_pass_rate=0.1) as live:
            assert cases(exports) == [("steerableplex", "not_made")]
            assert [row["outcome"] for row in rows(exports)] == ["not_made"]
            assert "This run is unfinished" in exports.html.read_text()
            live.expect(["order", "hours"] * 2)
            for letter, trial in zip("IP", trials, strict=True):
                live.add(*spelt(tmp_path, letter, trial=trial))
            raise ending

    with pytest.raises(type(ending)):
        run()
    missing = [(name, "not_made") for name in ("hours #1", "hours #2", "order #2")]
    assert cases(exports) == [*missing[:2], ("order #1", "passed"), missing[2]]
    assert [row["outcome"] for row in rows(exports)] == ["passed", *["not_made"] * 3]
    assert "Calls not made: 3 of 4." in exports.html.read_text()
    assert all(reason in path.read_text() for path in (exports.junit, exports.csv, exports.html))


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        ({"junit": "."}, "--junit .* is a folder"),
        ({"csv": "file/deep/calls.csv"}, "--csv .* cannot be written: Not a directory"),
        ({"html": "x" * 300}, "--html .* cannot be written"),
        ({"junit": "/proc/junit.xml"}, "--junit .* cannot be written"),
        ({"junit": "same", "html": "./same"}, "--junit and --html both name"),
    ],
)
def test_a_path_that_cannot_be_written_is_refused_at_once(tmp_path, paths, cause):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=cause):
        Exports(**{flag: tmp_path / path for flag, path in paths.items()})


def test_a_file_is_replaced_whole_or_not_at_all_and_keeps_its_link_and_mode(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real)

    def until_the_disk_is_full():
        yield b"half" * 10_000
        raise OSError(errno.ENOSPC, "No space")

    with pytest.raises(OSError, match="No space"):
        output_file.replace(link, until_the_disk_is_full())
    assert (real.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)
    output_file.replace(link, [b"new"])
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_a_pipe_is_written_once_at_the_end_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with LiveExports(Exports(junit=pipe)) as live:
            live.add(*spelt(tmp_path, "P"))
        assert (ElementTree.fromstring(reader.read()).get("errors"), pipe.is_fifo()) == ("0", True)


def test_an_export_that_fails_is_removed_and_the_others_are_written(tmp_path, exports, monkeypatch):
    exports.write(spelt(tmp_path, "P"))

    def until_the_disk_is_full(*_):
        yield b"half"
        raise OSError(errno.ENOSPC, "No space")

    monkeypatch.setattr("steerableplex.evaluation.reports.exports.report_html", until_the_disk_is_full)
    with pytest.raises(SteerablePlexError, match="No space"):
        exports.write(spelt(tmp_path, "F"))
    assert (cases(exports), exports.html.exists()) == ([("order", "failed")], False)


def test_tags_and_the_values_of_a_matrix_are_in_the_csv_and_in_junit(tmp_path, exports):
    variant = Variant(of="order", values={"snr_db": "10"})
    exports.write(
        [*spelt(tmp_path, "P", tags=["smoke", "tea"], variant=variant), *spelt(tmp_path, "P", "hours")]
    )
    assert [(row["tags"], row["matrix.snr_db"]) for row in rows(exports)] == [("smoke tea", "10"), ("", "")]
    properties = [tuple(each.attrib.values()) for each in ElementTree.parse(exports.junit).iter("property")]
    assert properties == [("tag", "smoke"), ("tag", "tea"), ("matrix.snr_db", "10")]
