import contextlib
import shutil

from playwright.async_api import async_playwright

from tests.programs import require

QUIET = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]


@contextlib.asynccontextmanager
async def browser_page(only, flags=()):
    """A page in headless Chromium. It may throw no error, and load only addresses that start with `only`."""
    chromium = require(shutil.which("chromium"), "chromium is not installed")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=[*QUIET, *flags])
        page, problems = await browser.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(only) or problems.append(request.url))
        yield page
        await browser.close()
    assert problems == []
