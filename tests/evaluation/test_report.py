"""The report, in a real browser, opened as a file."""

import pytest
from playwright.async_api import expect

from steerableplex.cli.result_commands import report
from steerableplex.evaluation.result import GoalResult
from tests.browser import browser_page
from tests.evaluation.runs import changed
from tests.evaluation.stored import store

MARKUP = "</script><img src=x onerror=\"document.title='hacked'\"><b>{{ 7 * 7 }}</b>"


@pytest.fixture
async def page():
    async with browser_page(only=("file:", "data:")) as page:
        yield page


async def test_the_report_plays_the_moment_that_is_clicked_and_shows_markup_as_text(page, tmp_path):
    runs = tmp_path / "my #1 runs"
    store(runs, "passed")
    changed(store(runs, "error", "down", latencies_ms=(500.5,)), goals=[GoalResult(do="Order.", done=None)])
    store(runs, "failed", scenario=MARKUP, text=MARKUP)
    report(runs, html=tmp_path / "report.html")
    await page.goto((tmp_path / "report.html").as_uri())
    await expect(page.locator(".tile.lead b")).to_have_text("50%")
    await page.get_by_label("Filter the calls").fill("failed")
    await expect(page.locator("#calls tbody tr:visible")).to_have_count(1)
    await page.get_by_role("link", name=MARKUP).click()
    await expect(page.locator(".row.agent")).to_contain_text(MARKUP)
    for lane in (
        ".speech.caller",
        ".speech.agent",
        ".band.overlap",
        ".mark.director",
        ".mark.passed",
        ".mark.failed",
    ):
        await expect(page.locator(lane)).to_have_count(1)

    await page.wait_for_function("() => document.querySelector('audio').duration === 8")
    click = """row => {
        row.click();
        const audio = document.querySelector("audio");
        return [audio.currentTime, audio.paused];
    }"""
    for selector, at_s in ((".row.agent", 2.3), (".row.finding.failed", 4.3), (".mark.passed", 0.8)):
        assert await page.locator(selector).evaluate(click) == [pytest.approx(at_s, abs=0.01), False]
    await expect(page.locator(".row.caller.playing")).to_be_visible()
    assert await page.title() == "SteerablePlex report"
    assert await page.locator("img").count() == 0
    await page.go_back()
    await expect(page.locator("#summary")).to_be_visible()

    await page.get_by_label("Filter the calls").fill("")
    await page.get_by_role("link", name="down").click()
    await expect(page.locator(".row.finding.invalid")).to_have_text("?Order. (not checked)")
    await expect(page.get_by_role("definition").first).to_contain_text("median 500 ms")
