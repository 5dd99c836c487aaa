"""The report and the comparison, in Chromium and in Firefox."""

import contextlib
import json
import shutil
import threading
from datetime import timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from steerableplex.cli.result_commands import compare, report
from steerableplex.core.events import Instructed, Understood
from steerableplex.core.scenario.model import Variant
from steerableplex.core.speech import Unanswered
from steerableplex.evaluation.result import Distribution, Metrics, Rate
from steerableplex.evaluation.verdict import findings as found
from tests.evaluation.staged import DIALOGUE, NOON, failing, staged
from tests.tabs import chromium_tab, firefox_tab

MARKUP = "</script><!--<img src=x onerror=\"document.title='hacked'\"><b>{{ 7 * 7 }}</b>"
AUDIO = "document.querySelector('#call audio')"
REFUND = (*DIALOGUE[:1], ("agent", 4, 8, "🙂 Sorry, I can give you a full refund today."))
HELPED = (
    ("agent", 0, 1, "Is that Dan?"),
    ("caller", 2, 3, "No, Dana."),
    ("agent", 4, 5, "Which insurer?"),
    ("caller", 6, 7, "I'm not sure. Café crème?"),
)
HELP = (
    Understood(at_s=1, start_s=0, end_s=1, kind="informs"),
    Understood(at_s=1.2, start_s=0, end_s=1, kind="confirms", facts=["first_name"]),
    Instructed(at_s=2, id=2, status="performed", text="Put it right.", purpose="correct", corrects=["Dana"]),
    Instructed(
        at_s=6, id=6, status="performed", text="Admit it.", unanswered=Unanswered(question="Which insurer?")
    ),
    Instructed(at_s=9, id=9, status="accepted", text="Say goodbye."),
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A run of 30 calls, whose report has been sent away from it, and has room for the failures' audio."""
    root = tmp_path_factory.mktemp("site")
    runs, calls = root / "my #1 runs", SimpleNamespace(root=root)
    stage = partial(staged, runs)
    refund = failing({"never_says": "refund"}, at_s=6.5, evidence="a full refund today", words="refund")
    for repeat in range(20):
        if repeat in (2, 16, 17):
            calls.refund = stage(
                "failed", lines=REFUND, place=(0, repeat), **refund | {"reason": f"No {repeat}."}
            )
        else:
            calls.passed = stage("passed", place=(0, repeat))
    calls.hang_up = stage("failed", "cancel", place=(1, 0), found=[found.HungUpEarly(9.5, 1, 2)])
    silent = {"lines": (*DIALOGUE, ("caller", 8, 9, "Hello?")), "found": [found.FellSilent(10, 7, "")]}
    calls.silence = stage("failed", "hours", place=(2, 0), **silent)
    twice = failing({"says": MARKUP}, MARKUP, at_s=1, evidence=MARKUP)
    twice["checks"] *= 2
    calls.markup = stage(
        "failed", MARKUP, place=(3, 0), lines=[("agent", 1, 3, MARKUP)], agent=MARKUP, **twice
    )
    calls.replaced = stage("invalid", "book", place=(4, 0), found=[found.GarbledGoal(1, 1, "a", "b")])
    spanish = {"caller": {"language": "es", "delivery": "hurried"}, "tags": ["smoke"]}
    calls.helped = stage("passed", "book", place=(4, 0), attempt=1, lines=HELPED, events=HELP, **spanish)
    calls.text = stage("passed", "chat", place=(5, 0), mode="text", heard=False)
    broken = (stage("passed", "broken", place=(6, repeat)) for repeat in range(5))
    calls.cut_off, calls.no_result, calls.no_log, calls.no_audio, calls.nothing = broken
    for call in (calls.cut_off, calls.nothing):
        (call.folder / "result.json").unlink()
    (log := calls.cut_off.folder / "events.jsonl").write_text(log.read_text()[:-20])
    for call, name in ((calls.no_result, "result.json"), (calls.no_audio, "call.wav")):
        (call.folder / name).write_text('{"outcome": ')
    for call in (calls.no_log, calls.nothing):
        (call.folder / "events.jsonl").write_bytes(b"\xff\x00\n")
    report(runs, html=root / "beside.html", max_audio_mb=0.27)
    (root / "mail").mkdir()
    shutil.copy(root / "beside.html", root / "mail/report.html")
    calls.sent = (root / "mail/report.html").as_uri()
    return calls


@pytest.fixture(scope="module")
def others(site):
    """A run of 300 calls, a folder with a matrix and a call of format 1, and a comparison."""
    both, large = site.root / "both", site.root / "large"
    staged(both / "old", "passed", suite="old", started_at=NOON - timedelta(days=1))
    staged(both / "new", "failed", **failing({"says": "coffee"}))
    metrics = Metrics(seconds=10, response_latency_ms=Distribution.of([500]), response_rate=Rate.of(2, 2))
    for repeat in range(300):
        staged(large, "failed" if repeat == 16 else "passed", place=(0, repeat), metrics=metrics, heard=False)
    for position, value in enumerate(("20", "0")):
        for repeat in range(8):
            variant = Variant(of="order", values={"snr_db": value})
            place = {"place": (position, repeat), "variant": variant, "suite": "m", "heard": False}
            staged(site.root / "matrix", "failed" if position else "passed", f"order,snr_db={value}", **place)
    shutil.copytree(Path(__file__).parents[1] / "data/format-1", site.root / "matrix/format-1")
    report(large)
    report(site.root / "matrix")
    compare(both / "old", both / "new", html=both / "compare.html")
    pages = {
        "large": large / "report.html",
        "matrix": site.root / "matrix/report.html",
        "compare": both / "compare.html",
    }
    return SimpleNamespace(**{name: page.as_uri() for name, page in pages.items()})


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with (
        chromium_tab()
        if request.param == "chromium"
        else firefox_tab(tmp_path_factory.mktemp("profile")) as tab
    ):
        yield tab


@pytest.fixture
def tab(browser):
    browser.resize(1200, 800)
    browser.errors.clear()
    yield browser
    assert browser.errors == []


@contextlib.contextmanager
def serving(root, policy=""):
    """Python's server knows no Range requests."""

    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("Content-Security-Policy", policy)
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def played_from(tab):
    """Where the audio that is playing began, by the browser's account. A few samples may precede a seek."""
    start, end = (f"{AUDIO}.played.{edge}({AUDIO}.played.length - 1)" for edge in ("start", "end"))
    tab.until(f"{AUDIO}.played.length && {end} > {start} + 0.1")
    return pytest.approx(tab.js(start), abs=0.1)


def find(tab, query):
    tab.js(f"Object.assign(document.getElementById('filter'), {{value: {json.dumps(query)}}}).oninput()")
    return tab.texts("#calls .which a")


def boxes(tab, selector):
    return tab.each(selector, "each.getBoundingClientRect().toJSON()")


def test_it_opens_on_what_went_wrong_and_one_click_plays_the_fault(tab, site):
    tab.open(site.sent)
    assert tab.texts("h1") == ["6 of 30 calls failed"]
    assert all(part in tab.texts(".verdict")[0] for part in ("ws://shop:8765", "UTC", "native", "hurried"))
    assert list(zip(tab.texts(".cause.failed .count b"), tab.texts(".cause.failed h3"), strict=True)) == [
        ("3", "A forbidden phrase was said never_says: refund"),
        ("1", f"An expected phrase was not said says: {MARKUP}"),
        ("1", "The agent fell silent"),
        ("1", "The agent hung up early"),
    ]
    tab.click(".hear")
    assert played_from(tab) == 3.8
    assert (tab.texts("h1"), tab.texts("mark")) == (["order #3 failed"], ["refund"])
    tab.js("history.back()")
    tab.until(f"!{AUDIO}")
    tab.click(".cause a", "All 3")
    assert tab.texts("#calls .which a") == ["order #3", "order #17", "order #18"]


def test_behind_a_server_without_range_requests_a_click_plays_from_its_moment(tab, site):
    with serving(site.root) as server:
        for page, call in (("mail/report.html", site.refund), ("beside.html", site.passed)):
            tab.open(f"{server}/{page}#{call.call_id}")
            tab.click(".row.agent")
            assert played_from(tab) == 3.8


def test_it_says_which_audio_was_left_out_and_that_plays_beside_its_folder(tab, site):
    tab.open(site.sent)
    assert "6 of 30 recordings, failures first, up to 0.27 MB" in tab.texts("#audio p")[0]
    tab.click("#audio summary", "Left out")
    assert "order #20 passed" in tab.texts("#audio li")
    assert not [name for name in tab.texts("#audio li") if name.endswith("failed")]
    tab.follow(f"{site.sent}#{site.passed.call_id}")
    tab.until("!document.querySelector('.trouble').hidden")
    assert "left out" in tab.texts(".trouble")[0]
    tab.open(f"{(site.root / 'beside.html').as_uri()}#{site.passed.call_id}")
    tab.click(".row.caller")
    assert played_from(tab) == 0.8


@pytest.mark.parametrize("policy", ["script-src 'none'", "sandbox allow-same-origin; default-src 'none'"])
def test_without_scripts_or_styles_the_verdicts_and_transcripts_can_be_read(tab, site, policy):
    with serving(site.root, policy) as server:
        tab.open(f"{server}/mail/report.html")
        assert tab.texts("h1") == ["6 of 30 calls failed"]
        assert len(tab.texts("#calls tbody tr")) == 30
        assert tab.texts("input") == []
        call = f"[id='{site.refund.call_id}']"
        assert tab.texts(f"{call} :is(h2, .reason, li, .agent)") == [
            *("order #18 failed", "No 17.", "✕ It did not hold."),
            f"4.0 agent {REFUND[1][3]}",
        ]
        example = tab.each(".hear", "each.hash.slice(1)")[0]
        assert tab.each(f"[id='{example}'] audio", "each.src.slice(0, 15)") == ["data:audio/mpeg"]
        assert tab.js("[...document.links].every((a) => !a.hash || document.getElementById(a.hash.slice(1)))")
    tab.errors.clear()  # The policy's own refusals.


def test_each_side_has_a_waveform_that_zooms_in_a_player_that_stays_in_view(tab, site):
    tab.resize(380, 560)
    tab.follow(f"{site.sent}#{site.refund.call_id}")
    is_loud = "[2, 6].map((s) => each.isPointInFill(new DOMPoint(s * 40, 20)))"
    assert tab.each(".wave path", is_loud) == [[True, False], [False, True]]
    (whole,) = boxes(tab, ".waves")
    tab.click("[aria-label='Zoom in']")
    assert boxes(tab, ".waves")[0]["width"] == pytest.approx(2 * whole["width"], abs=1)
    tab.js("scrollTo(0, 10000)")
    assert tab.js("scrollY") > 300
    assert boxes(tab, ".player")[0]["top"] == pytest.approx(0, abs=1)
    tab.click_at(round(whole["x"] + 0.8 * whole["width"]), round(boxes(tab, ".waves")[0]["y"] + 20))
    assert played_from(tab) == 4


@pytest.mark.parametrize(
    ("name", "at_s", "words", "hear_s"),
    [("hang_up", 9.5, DIALOGUE[1][3], 5.5), ("silence", 7, "Hello?", 6), ("refund", 6.5, "refund", 3.8)],
)
def test_a_failure_has_a_mark_at_its_moment_and_its_words_highlighted(tab, site, name, at_s, words, hear_s):
    tab.follow(f"{site.sent}#{getattr(site, name).call_id}")
    (mark,), (waves,) = boxes(tab, ".mark.failed"), boxes(tab, ".waves")
    assert 10 * (mark["x"] + mark["width"] / 2 - waves["x"]) / waves["width"] == pytest.approx(at_s, abs=0.05)
    assert tab.texts("mark") == [words]
    tab.click(".mark.failed")
    assert played_from(tab) == hear_s


def test_marks_at_one_moment_do_not_cover_each_other_and_markup_stays_text(tab, site):
    tab.follow(f"{site.sent}#{site.markup.call_id}")
    on_top = (
        "((box) => document.elementFromPoint(box.x + 10, box.y + 10) === each)(each.getBoundingClientRect())"
    )
    assert tab.each(".mark", on_top) == [True] * 3
    assert tab.texts("h1, .reason, .row.agent .words") == [f"{MARKUP} failed", MARKUP, MARKUP]
    assert tab.js("[document.title, document.images.length]") == ["SteerablePlex report", 0]


def test_it_shows_what_the_director_understood_and_that_a_try_was_replaced(tab, site):
    tab.follow(f"{site.sent}#{site.helped.call_id}")
    assert tab.texts(".understood") == ["understood: reads back: first name"]
    assert tab.texts(".note") == ["correction: Dana", "unanswered question: Which insurer?"]
    assert tab.texts(".row.director .words") == ["Say goodbye. (never spoken)"]
    tab.click(".transcript label")
    assert len(tab.texts(".row.director")) == 3
    tab.click("a", "try 1")
    assert tab.texts(".replaced") == ["This try was replaced, and does not count. The last try passed."]
    assert tab.texts(".callout b") == ["Our caller garbled a goal"]
    tab.click(".replaced a")
    assert tab.texts("h1") == ["book passed"]


def test_a_call_is_found_by_all_that_names_it_and_by_its_words(tab, site):
    tab.follow(site.sent)
    refunds = ["order #3", "order #17", "order #18"]
    for query, names in {
        site.refund.call_id: ["order #18"],
        site.refund.call_id[-8:].upper(): ["order #18"],
        f"runs/{site.refund.call_id}/": ["order #18"],
        site.replaced.call_id: ["book"],
        "seed 116": ["order #17"],
        "116": ["order #17"],
        "order #1": ["order #1"],
        '"order #17"': ["order #17"],
        "failed order": refunds,
        "order fail": refunds,
        "give you a FULL refund": refunds,
        "failed hello": ["hours"],
        "im not sure, cafe creme": ["book"],
        "hung up": ["cancel"],
        "smoke es hurried": ["book"],
        "passed refund": [],
        "(*[": [],
    }.items():
        assert find(tab, query) == names, query
    assert tab.texts("#calls [role=status]") == ["No call matches “(*[”. Clear the filter"]
    find(tab, "full refund")
    assert tab.texts(".quote") == [f"“{REFUND[1][3]}”"] * 3
    find(tab, "failed order")
    tab.click("#calls [role=status] a", "Add 2")
    assert tab.texts("#calls .which a") == ["cancel", "hours", *refunds]


def test_the_filter_is_in_the_address_and_a_bad_link_says_so(tab, site):
    tab.open(site.sent)
    tab.press(*"/order #17")
    tab.open(tab.js("location.href"))
    assert (tab.each("#filter", "each.value"), tab.texts("#calls .which a")) == (["order #17"], ["order #17"])
    tab.click("#calls .which a")
    tab.click("a", "All calls")
    assert tab.texts("#calls .which a") == ["order #17"]
    for go, link in ((tab.open, "100%"), (tab.follow, "gone?t=x"), (tab.follow, "constructor")):
        go(f"{site.sent}#{link}")
        assert f"has no call “{link.partition('?')[0]}”" in tab.texts("[role=alert]")[0]
        assert tab.texts("h1") == ["6 of 30 calls failed"]


def test_it_works_by_keyboard(tab, site):
    tab.open(site.sent)
    for _ in range(12):
        if not tab.js("document.activeElement.matches('.hear')"):
            tab.press("Tab")
    tab.press("Enter")
    assert played_from(tab) == 3.8
    tab.js(f"{AUDIO}.loop = true")  # On a slow machine it would be over by the next key.
    tab.press(" ", "Home", "ArrowRight")
    assert tab.js(f"[{AUDIO}.paused, {AUDIO}.currentTime]") == [True, pytest.approx(2, abs=0.05)]
    assert tab.texts(".playing .words") == ["A tea, please."]


def test_a_broken_call_is_shown_as_such(tab, site):
    tab.follow(site.sent)
    assert tab.texts(".cause.error h3") == ["The call folder is damaged", "The call was cut off"]
    for call, selector, text in (
        (site.cut_off, ".row.agent", "Your order is one tea."),
        (site.no_result, ".reason", "result.json cannot be read"),
        (site.nothing, ".reason", "events.jsonl cannot be read"),
        (site.no_log, ".transcript", "missing or damaged"),
        (site.no_audio, ".trouble", "missing or damaged"),
        (site.text, ".call-body", "This was a text call."),
    ):
        tab.follow(f"{site.sent}#{call.call_id}")
        assert text in tab.texts(f"#call {selector}")[0]


def test_one_failure_in_300_is_not_100_percent_and_counts_read_as_counts(tab, others):
    tab.open(others.large)
    assert tab.texts(".pass-rate b, h1") == ["1 of 300 calls failed", "99.7%"]
    assert "100%" not in tab.texts("#overview")[0]
    assert tab.texts(".tiles dd") == ["600 of 600"]
    assert find(tab, "order #17") == find(tab, "failed order") == ["order #17"]


def test_runs_are_not_pooled_and_a_matrix_shows_its_worse_value(tab, others):
    tab.open(others.matrix)
    assert tab.texts("summary b") == ["Run 2 · 8 of 16 calls failed", "Run 1 · 1 of 1 call failed"]
    assert tab.texts(".matrix .rate b") == ["100%", "0%"]
    assert tab.texts(".matrix .finding")[0].startswith("snr_db=0 is worse beyond chance")
    tab.click(".matrix tr.failed a")
    assert tab.texts("#calls tbody .pill") == ["failed"] * 8
    tab.follow(f"{others.matrix}#20261231-110644-correction-cb1e46")
    assert tab.texts("mark") == ["large"]


def test_a_comparison_has_the_runs_side_by_side_and_plays_both(tab, others):
    tab.open(others.compare)
    assert tab.texts("h1") == ["1 of 1 scenario got worse"]
    before, after = boxes(tab, ".change .side")
    assert (before["top"], before["right"] <= after["left"]) == (after["top"], True)
    for side, name, at_s in (
        ("first", "order (before) passed", 0),
        ("last", "order (after) failed", 3),
    ):
        tab.click(f".change .side:{side}-child .hear")
        assert (tab.texts("h1"), played_from(tab)) == ([name], at_s)
        tab.click("a", "All calls")


def test_no_screen_is_wider_than_a_phone(tab, site, others):
    tab.resize(360, 700)
    for address in (site.sent, f"{site.sent}#{site.markup.call_id}", others.matrix, others.compare):
        tab.follow(address)
        assert tab.js("document.documentElement.scrollWidth") <= 360, address
