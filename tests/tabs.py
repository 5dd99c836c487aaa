"""One tab of Chromium or of Firefox, behind the same few methods.

Playwright drives only its own build of Firefox, so the stock one is driven through WebDriver BiDi.
"""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import time
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from tests.browser import QUIET
from tests.programs import require, running

_PATIENCE_S = 30
_KEYS = {"Tab": "\ue004", "Enter": "\ue007", "ArrowRight": "\ue014", "Home": "\ue011"}
_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "app.update.auto": False,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.safebrowsing.update.enabled": False,
    "browser.region.update.enabled": False,
    "browser.newtabpage.enabled": False,
    "dom.push.connection.enabled": False,
}
_LAID_OUT = "[...document.querySelectorAll({})].filter((each) => each.getClientRects().length)"


class Tab:
    def __init__(self):
        self.errors, self._visits = [], itertools.count()

    def open(self, address):
        """The query makes it load anew, even if only its fragment differs."""
        self._go(urlsplit(address)._replace(query=f"visit={next(self._visits)}").geturl())

    def follow(self, address):
        """Quicker than `open`, if the page is already there and only its fragment has to change."""
        page, _, fragment = address.partition("#")
        now = urlsplit(self.js("location.href"))
        if now._replace(query="", fragment="").geturl() != page or now.fragment == fragment:
            self.open(address)
        else:
            self.js(f"location.hash = {json.dumps(fragment)}")
        self.settle()

    def each(self, selector, expression):
        """Of `each` element that the selector finds and that is not hidden."""
        return self.js(f"{_LAID_OUT.format(json.dumps(selector))}.map((each) => {expression})")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.each(selector, "each.textContent")]

    def until(self, expression):
        deadline = time.monotonic() + _PATIENCE_S
        while not self.js(f"Boolean({expression})"):
            assert time.monotonic() < deadline, f"Never true: {expression}. Errors: {self.errors}"
            time.sleep(0.02)

    def click(self, selector, text=""):
        """With the mouse, so that it fails on an element that another covers."""
        x, y = self.js(f"""(() => {{
            const found = {_LAID_OUT.format(json.dumps(selector))}
                .find((each) => each.textContent.includes({json.dumps(text)}));
            found.scrollIntoView({{ block: "nearest" }});
            const box = found.getClientRects()[0];
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        self.click_at(round(x), round(y))
        self.settle()

    def settle(self):
        self.js("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


class _Chromium(Tab):
    def __init__(self, page):
        super().__init__()
        self._page = page
        page.on("pageerror", self.errors.append)
        page.on("request", self._must_be_local)

    def _must_be_local(self, request):
        if not request.url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:")):
            self.errors.append(request.url)

    def _go(self, address):
        self._page.goto(address)

    def js(self, expression):
        return self._page.evaluate(f"() => ({expression})")

    def click_at(self, x, y):
        self._page.mouse.click(x, y)

    def press(self, *keys):
        for key in keys:
            self._page.keyboard.press(key)
        self.settle()

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})


class _Firefox(Tab):
    def __init__(self, socket):
        super().__init__()
        self._socket, self._ids = socket, itertools.count()
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self._send("session.subscribe", events=["log.entryAdded"], contexts=[self._context])

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(2 * _PATIENCE_S))).get("id") != number:
            entry = message["params"]
            if entry["type"] == "javascript" and entry["level"] == "error" and entry.get("stackTrace"):
                self.errors.append(entry["text"])
        assert message["type"] == "success", message
        return message["result"]

    def _go(self, address):
        self._send("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def js(self, expression):
        source = f"(async () => JSON.stringify((await ({expression})) ?? null))()"
        target = {"context": self._context}
        answer = self._send("script.evaluate", expression=source, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def click_at(self, x, y):
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def press(self, *keys):
        kinds = ("keyDown", "keyUp")
        self._act("key", [{"type": kind, "value": _KEYS.get(key, key)} for key in keys for kind in kinds])
        self.settle()

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def resize(self, width, height):
        self._send(
            "browsingContext.setViewport", context=self._context, viewport={"width": width, "height": height}
        )


@contextlib.contextmanager
def chromium_tab():
    program = require(shutil.which("chromium"), "chromium is not installed")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=QUIET) as browser,
    ):
        yield _Chromium(browser.new_page())


@contextlib.contextmanager
def firefox_tab(profile):
    program = require(shutil.which("firefox-esr") or shutil.which("firefox"), "firefox-esr is not installed")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _OFFLINE.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", 0]
    # A release build takes another server for its remote settings only with this.
    environment = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    announced = profile / "WebDriverBiDiServer.json"
    with running(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not (announced.exists() and announced.stat().st_size):
            assert process.poll() is None, f"Firefox ended with status {process.returncode}"
            time.sleep(0.05)
        address = "ws://{ws_host}:{ws_port}/session".format(**json.loads(announced.read_text()))
        with connect(address, proxy=None, max_size=None) as socket:
            yield _Firefox(socket)
