"""One server for all the page's tests. It restarts on the same port, and keeps its models and its folder."""

import asyncio
import contextlib
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from playwright.async_api import expect

from steerableplex.config import Settings
from steerableplex.core.net.listening import bind
from steerableplex.core.scenario.files import by_name
from steerableplex.runner.admission import admit
from steerableplex.runner.serving import ARCHIVE, hooks_for
from steerableplex.server.api.guard import Access
from steerableplex.server.api.public import public_api
from steerableplex.server.api.state import ServerState
from steerableplex.server.api.web import serving
from tests.clocks import Gated

OURS = ("http://127.0.0.1", "http://insecure.test", "blob:", "data:")


def begins(call):
    return call.now_s < 0.2


class Site:
    def __init__(self, exchange):
        self.exchange, self.out, self.port = exchange, exchange.out, 0
        self.may_play = begins
        """Call time stands still while this is false, and otherwise runs as fast as it can."""
        exchange.clock = Gated(lambda frame: all(each.ending or self.may_play(each) for each in self.calls))
        self._running = contextlib.AsyncExitStack()

    @property
    def calls(self):
        return list(self.exchange.runner.registry.calls.values())

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    async def start(self, *scenarios, token=None, agents=None):
        """With no scenarios, it is loading its models until `load`."""
        await self.stop()
        self.state = ServerState(self.out, agents)
        app = public_api(self.state, Access(token), ARCHIVE)
        app.openapi = dict  # Building it takes half a second.
        listening = self._running.enter_context(bind("127.0.0.1", self.port))
        self.port = listening.getsockname()[1]
        self._running.push_async_callback(self.state.drain, 0)
        await self._running.enter_async_context(serving(app, listening))
        if scenarios:
            self.load(*scenarios)

    def load(self, *scenarios):
        runner, admits = self.exchange.runner, partial(admit, replace(Settings(), surface="client"))
        self.state.open(runner.registry, hooks_for(runner, by_name(scenarios), admits))

    async def stop(self):
        await self._running.aclose()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def shows(page, selector, text, picture=""):
    """With SCREENSHOTS=FOLDER, each `picture` is saved at two widths."""
    await expect(page.locator(selector).first).to_contain_text(text)
    await expect(page.locator(selector).first).to_be_visible()
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if picture and (folder := os.environ.get("SCREENSHOTS")):
        for width in (1200, 390):
            await page.set_viewport_size({"width": width, "height": 760})
            await asyncio.sleep(0.2)
            await page.screenshot(path=Path(folder) / f"{picture}-{width}.png", full_page=True)
