"""What goes into the report and the Markdown summary. tests/client/ opens the report in browsers."""

import base64
import io
import json
import re
import shutil
from datetime import timedelta
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pydantic.alias_generators import to_snake

from steerableplex.cli.result_commands import compare, report
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.model import Variant
from steerableplex.core.speech import Utterance
from steerableplex.evaluation.reports import audio, headings, markdown
from steerableplex.evaluation.reports.call_view import view_of
from steerableplex.evaluation.reports.causes import causes
from steerableplex.evaluation.reports.exports import Exports
from steerableplex.evaluation.reports.marks import highlighted, marks
from steerableplex.evaluation.reports.reading import read_calls
from steerableplex.evaluation.reports.runs import runs
from steerableplex.evaluation.reports.stale_exports import forget, refresh
from steerableplex.evaluation.suite import suite_result
from steerableplex.evaluation.verdict import findings as found
from tests.evaluation.runs import changed
from tests.evaluation.staged import NOON, PITCHES, failing, staged

FORMAT_1 = Path(__file__).parents[1] / "data/format-1"
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = "@team #12 | a\\|b `` ` ![x](http://x.test/a.png) [y](http://x.test) <img src=x>\n\n# :tada: *z*\\"


def prose_and_code(text):
    """Of a summary as it is rendered. It may hold nothing else."""
    tokens = [child for token in GITHUB.parse(text) for child in token.children or [token]]
    assert not {"html_block", "html_inline", "link_open", "image", "fence"} & {token.type for token in tokens}
    prose, code = (
        [token.content for token in tokens if token.type == kind] for kind in ("text", "code_inline")
    )
    return " ".join(prose), code


def embedded(page):
    return set(re.findall(r'<article id="([^"]+)"[^>]* data-sound="embedded"', page.read_text()))


def test_the_mp3_has_both_sides_at_their_times_and_is_no_larger_than_was_reckoned(tmp_path):
    folder = staged(tmp_path, "passed").folder
    url = audio.data_url(folder)
    assert 0.95 * audio.embedded_size(folder) < len(url) <= audio.embedded_size(folder)
    with av.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) as mp3:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in mp3.decode()])
    seconds = [samples[at * 16_000 : (at + 1) * 16_000] for at in (1, 6)]
    assert [np.abs(np.fft.rfft(second)).argmax() for second in seconds] == list(PITCHES.values())
    assert np.argmax(np.abs(samples) > 0.1) / 16_000 == pytest.approx(1, abs=0.01)


def test_every_cause_is_heard_before_any_is_heard_twice_and_no_pass_before_a_failure(tmp_path):
    staged(tmp_path, "passed", seconds=1, lines=())
    common = [staged(tmp_path, "failed", place=(1, n), **failing({"says": "coffee"})) for n in range(3)]
    rare = staged(tmp_path, "failed", place=(2, 0), found=[found.HungUpEarly(9, 1, 2)])
    staged(tmp_path, "failed", place=(3, 0), seconds=60, found=[found.ConnectionLost(9, "")])
    report(tmp_path, max_audio_mb=0.1)
    assert embedded(tmp_path / "report.html") == {common[0].call_id, rare.call_id}
    report(tmp_path, max_audio_mb=0)
    assert "data:audio" not in (tmp_path / "report.html").read_text()


def test_no_audio_is_encoded_while_calls_are_live(tmp_path):
    verdict, exports = suite_result([staged(tmp_path, "failed")]), Exports(html=tmp_path / "report.html")
    exports.show(verdict, is_last=False)
    assert (embedded(exports.html), "when the run ends" in exports.html.read_text()) == (set(), True)
    exports.show(verdict)
    assert embedded(exports.html) == {verdict[0].call_id}


def test_causes_go_by_kind_whatever_the_reasons_say(tmp_path):
    def verify(**answer):
        check = {"verify": "http://shop", "equals": {"order": {"day": "Monday", "size": "small"}}}
        return failing(check, evidence=json.dumps({"order": {"day": "Monday", "size": "small"} | answer}))

    older = failing({"says": "coffee"}) | {"found": []}
    calls = [
        *(failing({"says": "coffee"}, reason) for reason in ("One wording.", "Another.")),
        older,
        failing({"says": "milk"}, "One wording."),
        *(verify(day="Friday"), verify(day="Sunday"), verify(size="large")),
        {"found": [found.FellSilent(9, 7, "")], "reason": "One wording."},
        older | {"cause": "agent_silent"},
    ]
    grouped = causes([staged(tmp_path, "failed", heard=False, **fields) for fields in calls])
    assert [(len(cause.calls), cause.check or cause.title) for cause in grouped] == [
        (3, "says: coffee"),
        (2, "The agent fell silent"),
        (2, "verify: http://shop (day)"),
        (1, "says: milk"),
        (1, "verify: http://shop (size)"),
    ]


def test_every_finding_that_can_decide_a_call_has_a_heading():
    kinds = [
        each for each in vars(found).values() if isinstance(each, type) and issubclass(each, found.Finding)
    ]
    leaves = [kind for kind in kinds if not kind.__subclasses__() and not issubclass(kind, found.Remark)]
    names = {to_snake(kind.__name__) for kind in leaves}
    assert names - headings._FINDINGS.keys() == {"check_failed"}


LINES = (
    ("caller", 1, 3, "My number is 415 555 0134."),
    ("agent", 4, 6, "I have 415-555-0184, for Tuesday the fifth."),
    ("caller", 7, 8, "Thanks."),
    ("agent", 9.5, 10, "Goodbye."),
)


@pytest.mark.parametrize(
    ("check", "fields", "at_s", "until_s", "words"),
    [
        (
            {"says": "Thursday"},
            {"at_s": 5, "evidence": "for Tuesday the", "words": "tuesday"},
            5,
            None,
            "Tuesday",
        ),
        ({"never_says": "Tuesday the fith"}, {"at_s": 5, "evidence": "x"}, 5, None, "Tuesday the fifth"),
        ({"says": "booked", "after_goal": 1}, {}, 4, None, LINES[1][3]),
        ({"says": "booked"}, {}, 9.5, None, "Goodbye."),
        ({"max_response_ms": 1000}, {"at_s": 8}, 8, 9.5, "Thanks."),
        ({"max_corrections": 0}, {"at_s": 7, "evidence": "Thanks."}, 7, None, "Thanks."),
        ({"verify": "u", "equals": {"n": "1"}}, {"evidence": '{"n": "4155550184"}'}, 4, None, "415-555-0184"),
        ({"verify": "u", "equals": {"n": "4155550134"}}, {"evidence": "{}"}, 1, None, "415 555 0134"),
        ({"verify": "u", "equals": {"n": "1"}}, {"evidence": '{"n": "cut'}, 10, None, None),
    ],
)
def test_a_failed_check_is_marked_where_it_can_be_heard(tmp_path, check, fields, at_s, until_s, words):
    call = staged(tmp_path, "failed", lines=LINES, heard=False, **failing(check, **fields))
    lines = [Utterance(speaker=who, start_s=a, end_s=b, text=text) for who, a, b, text in LINES]
    (mark,) = marks(call, lines)
    assert (mark.at_s, mark.until_s) == (at_s, until_s)
    assert (mark.words and lines[mark.line].text[slice(*mark.words)]) == words


def test_a_forbidden_phrase_is_highlighted_each_time_that_the_agent_says_it_from_then_on(tmp_path):
    texts = ("No refund.", "A refund!", "Refund, refund.", "A refund?", "Refunded, or a refund.")
    lines = [("caller" if at % 2 else "agent", at, at + 1, text) for at, text in enumerate(texts)]
    fields = failing({"never_says": "refund"}, at_s=2, evidence="Refund, refund.", words="Refund")
    view = view_of(staged(tmp_path, "failed", lines=lines, heard=False, **fields))
    highlights = [line.get("pieces", [])[1::2] for line in view["transcript"]]
    assert highlights == [[], [], ["Refund", "refund"], [], ["refund"]]


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 3))))
def test_highlights_that_overlap_lose_no_text(places):
    text, spans = "abcdefghij", [(start, start + length) for start, length in places]
    pieces = highlighted(text, spans)
    assert "".join(pieces) == text
    assert set("".join(pieces[1::2])) == {letter for span in spans for letter in text[slice(*span)]}


def test_only_calls_of_one_run_share_a_rate(tmp_path):
    for suite, outcome in (("monday", "passed"), ("tuesday", "failed")):
        for repeat in range(2):
            staged(tmp_path, outcome, suite=suite, place=(0, repeat), heard=False)
    for suite, agent in (("a", "ws://one"), ("b", "ws://one"), ("c", "ws://two")):
        staged(
            tmp_path,
            "passed",
            suite=suite,
            agent=agent,
            started_at=NOON - timedelta(hours=ord(suite)),
            heard=False,
        )
    staged(tmp_path, "failed", suite="d", agent="ws://one", started_at=NOON - timedelta(hours=97.5))
    assert sorted((run.headline, run.pooled) for run in runs(suite_result(read_calls(tmp_path)))) == [
        ("1 of 1 call passed", True),
        ("2 of 2 calls failed", True),
        ("2 of 2 calls passed", True),
        ("3 separate calls: 1 failed, 2 passed", False),
    ]


def test_a_cut_off_call_is_an_error_in_every_export_and_blocks_no_comparison(tmp_path, capsys):
    for run in ("a", "b"):
        *_, last = (staged(tmp_path / run, "passed", place=(0, n), heard=False) for n in range(2))
    (last.folder / "result.json").unlink()
    report(tmp_path / "b", junit=tmp_path / "junit.xml", markdown=tmp_path / "summary.md")
    assert f"{last.folder} counts as an error" in capsys.readouterr().err
    assert 'errors="1"' in (tmp_path / "junit.xml").read_text()
    assert "1 of 2 calls has no verdict" in (tmp_path / "summary.md").read_text()
    assert compare(tmp_path / "a", tmp_path / "b") == 3
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no call folders"):
        report(tmp_path / "empty")


def test_the_addresses_that_format_1_kept_whole_reach_no_export(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path / "old")
    for path in (tmp_path / "old").iterdir():
        text = path.read_text().replace("127.0.0.1:36521/orders/", "me:hunter2@127.0.0.1:36521/hunter2/")
        path.write_text(text.replace("ws://127.0.0.1:36521", "ws://127.0.0.1:36521/hunter2"))
    files = {flag: tmp_path / flag for flag in ("html", "markdown", "junit", "csv")}
    report(tmp_path / "old", **files)
    compare(tmp_path / "old", tmp_path / "old", html=tmp_path / "two")
    for path in (*files.values(), tmp_path / "two"):
        assert ("hunter2" in path.read_text(), "127.0.0.1:36521/***" in path.read_text()) == (False, True)


def test_text_stays_text_in_both_summaries(tmp_path):
    variant = Variant(of="order", values={HOSTILE[:40]: HOSTILE})
    staged(tmp_path / "a", "passed", HOSTILE, agent=HOSTILE, heard=False)
    staged(
        tmp_path / "b",
        "failed",
        HOSTILE,
        agent=HOSTILE,
        variant=variant,
        **failing({"says": HOSTILE}, HOSTILE),
    )
    report(tmp_path / "b", markdown=tmp_path / "run.md")
    assert compare(tmp_path / "a", tmp_path / "b", markdown=tmp_path / "two.md") == 1
    for name, headline in (("run.md", "1 of 1 call failed"), ("two.md", "1 of 1 scenario got worse")):
        prose, code = prose_and_code((tmp_path / name).read_text())
        assert headline in prose
        assert not re.search(r"@|#|x\.test|tada|\||`|SteerablePlex summary", prose)
        assert code.count(" ".join(HOSTILE.split())) >= 4


def test_a_summary_of_many_runs_with_long_texts_fits_in_a_comment(tmp_path):
    call = staged(tmp_path, "failed", heard=False, **failing({"says": "é" * 900}, "`" * 900))
    calls = [
        call.model_copy(
            update={"scenario": f"{n}{'語' * 99}", "trial": call.trial.model_copy(update={"suite": n % 9})}
        )
        for n in range(300)
    ]
    text = markdown.summary(suite_result(calls), tmp_path)
    assert markdown.MAX_BYTES - 2000 < len(text) <= markdown.MAX_BYTES < 65_536
    prose, _ = prose_and_code(text.decode())
    assert all(said in prose for said in ("And 9 more scenarios.", "The rest is left out"))


def test_exports_follow_a_call_that_is_scored_again_or_deleted(tmp_path):
    first, second = (staged(tmp_path, "failed", place=(0, n), reason=f"Reason {n}.") for n in range(2))
    files = [tmp_path / "report.html", tmp_path / "summary.md"]
    report(tmp_path, markdown=files[1], max_audio_mb=0)
    assert refresh([changed(first, reason="Anew.")], tmp_path, Exports(), 1.0) == files
    assert all("Anew." in path.read_text() for path in files)
    shutil.rmtree(first.folder)
    assert forget(first.call_id, tmp_path) == files
    for text in map(Path.read_text, files):
        assert ("Reason 1." in text, "Anew." in text, "data:audio" in text) == (True, False, False)
    shutil.rmtree(second.folder)
    forget(second.call_id, tmp_path)
    assert list(tmp_path.iterdir()) == []
