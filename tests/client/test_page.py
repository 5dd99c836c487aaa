"""The live page, in headless Chromium at a phone's width. The tests share one browser and one server."""

import asyncio
import contextlib
import json
import shutil
from urllib.parse import quote

import numpy as np
import pytest
import pytest_asyncio
import soundfile
from playwright.async_api import expect
from websockets.asyncio.client import connect

from steerableplex.actor import line_check
from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.actor.wording import LineWriter
from steerableplex.core.call_folder import read_log
from steerableplex.core.scenario.files import load_scenarios
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.result import Result
from tests.agents import GREETING, Scripted
from tests.browser import browser_page
from tests.client.live_site import OURS, Site, begins, button, shows
from tests.clocks import until
from tests.endpoint import ScriptedEndpoint
from tests.evaluation.stored import store
from tests.exchange import BYE, ORDER, WHEN, Exchange, scenario

pytestmark = pytest.mark.asyncio(loop_scope="module")
expect.set_options(timeout=60_000)

ORDERING = scenario(ORDER, WHEN, BYE, name="order", facts={"first_name": "Dana"})
LEAVING = scenario(BYE, name="leave")
EDITOR, ADDRESS, START = "Edit the scenario", "Agent's address", "Start the call"
GREETING_MICROPHONE = """navigator.mediaDevices.getUserMedia = async () => {
  const context = new AudioContext(), microphone = context.createMediaStreamDestination();
  const buffer = context.createBuffer(1, SAMPLES.length, 24000), send = WebSocket.prototype.send;
  buffer.copyToChannel(Float32Array.from(SAMPLES), 0);
  const source = Object.assign(context.createBufferSource(), { buffer, onended: () => (window.greeted = 1) });
  source.connect(microphone);
  WebSocket.prototype.send = function (data) {
    if (data instanceof ArrayBuffer) {
      WebSocket.prototype.send = send;
      source.start();
    }
    send.call(this, data);
  };
  return microphone.stream;
};"""
"""It speaks once the page sends audio. Chromium's own fake one would start before the call does."""
IS_HEARD = "() => document.getElementById('speaker-meter').value > 0.1"
STORED = "JSON.stringify([{...localStorage}, {...sessionStorage}])"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(stt, john, tmp_path_factory):
    """The browser's microphone is silent."""
    folder = tmp_path_factory.mktemp("page")
    soundfile.write(folder / "mic.wav", np.zeros(24_000), 24_000, "PCM_16")
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={folder / 'mic.wav'}",
        "--deny-permission-prompts",
        "--host-resolver-rules=MAP insecure.test 127.0.0.1",
    ]
    async with contextlib.AsyncExitStack() as stack:
        transcriber, actor = (
            Transcriber(stt, stt.name, lambda name: stt),
            CascadeActor(lambda name: john, None),
        )
        site = Site(Exchange(stack, transcriber, actor, folder / "runs"))
        site.exchange.max_calls = 1
        await site.exchange.start()
        yield site, (await stack.enter_async_context(browser_page(OURS, flags))).context.browser


@pytest_asyncio.fixture(loop_scope="module")
async def site(shared):
    site, _ = shared
    yield site
    site.may_play = begins
    await site.stop()
    shutil.rmtree(site.out, ignore_errors=True)


@pytest_asyncio.fixture(loop_scope="module")
async def page(shared, site):
    """A new visitor's. No script may throw, and nothing may be loaded from elsewhere."""
    context = await shared[1].new_context(viewport={"width": 390, "height": 760}, permissions=["microphone"])
    problems = []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("request", lambda request: request.url.startswith(OURS) or problems.append(request.url))
    yield await context.new_page()
    await context.close()
    assert problems == []


async def dial(page, address, protocol=""):
    await page.get_by_label("An agent").check()
    await page.get_by_label("Protocol").select_option(protocol)
    await page.get_by_label(ADDRESS).fill(address)
    await button(page, START).click()


async def test_an_edit_and_the_address_outlast_a_reload_the_menu_and_back_and_no_key_is_stored(site, page):
    past = store(site.out, "passed")
    await site.start(ORDERING, LEAVING)
    await page.goto(site.url)
    editor, address, edited = page.get_by_label(EDITOR), page.get_by_label(ADDRESS), "goals:\n- say: Olé\n"
    await page.locator("[name=scenario]").select_option("leave")
    await editor.fill(edited)
    await page.get_by_label("An agent").check()
    await page.get_by_label("Protocol").select_option("twilio")
    await address.fill("ws://agent.test/stream?shop=7")
    await page.get_by_label("Twilio auth token").fill("secret-1")
    await page.get_by_label("Its token or key").fill("secret-2")
    await page.get_by_text("More settings").click()
    await page.get_by_label("Headers").fill("X-Key: secret-3")
    await shows(page, "#draft-note", "kept in this browser", "home")

    await page.locator("[name=scenario]").select_option("order")
    await expect(editor).not_to_have_value(edited)
    await page.locator("[name=scenario]").select_option(label="leave (edited)")
    await page.locator(f"a[href='#past/{past.call_id}']").click()
    await shows(page, "#past h1", "order")
    await page.go_back()
    await page.reload()
    await expect(button(page, START)).to_be_enabled()
    await expect(editor).to_have_value(edited)
    await expect(address).to_have_value("ws://agent.test/stream?shop=7")
    await expect(page.get_by_label("Protocol")).to_have_value("twilio")
    async with page.expect_download() as downloading:
        await button(page, "Download").click()
    download = await downloading.value
    assert (download.suggested_filename, (await download.path()).read_text()) == ("leave.yaml", edited)

    await address.fill("wss://me:secret-4@agent.test/?shop=7&api_key=secret-5")
    assert "secret" not in await page.evaluate(STORED)
    await page.reload()
    await shows(page, "#lacks-key", "was not stored")
    await button(page, "Discard the edit").click()
    await button(page, "Discard").click()
    await expect(editor).not_to_have_value(edited)


async def test_an_unusable_scenario_is_refused_at_its_mistake_before_the_microphone_opens(site, page):
    await site.start(ORDERING)
    await page.context.clear_permissions()  # Opening the microphone would now show its own error.
    await page.goto(site.url)
    editor = page.get_by_label(EDITOR)

    async def refused(text, selector, why, picture=""):
        await editor.fill(text)
        await button(page, START).click()
        await shows(page, selector, why, picture)
        assert "--" not in await page.locator(selector).inner_text()

    checks = "".join(f"  - says: 😀 word {number}\n" for number in range(20))
    text = f"goals:\n  - say: Hi.\nexpect:\n{checks}  - says: done\n    after_goal: 9\n"
    await refused(text, "#mistake", "Line 25: ", "mistake")
    await expect(editor).to_be_focused()
    assert (await editor.evaluate("area => area.value.slice(area.selectionStart)")).endswith("9\n")
    assert (await editor.evaluate("area => area.value.slice(0, area.selectionStart)")).count("\n") == 24
    await expect(page.locator("#line-numbers .wrong")).to_have_text("25")
    await expect(page.locator("#line-numbers .wrong")).to_be_in_viewport()

    await refused("goals: [Order a tea]", "#mistake", "ask whoever runs this server")
    await refused("goals: [say: Hi]\nexpect: [judge: It is polite.]", "#mistake", "needs an LLM")
    await refused("goals: [say: Hi]\nvoice: nobody", "#mistake", 'no voice "nobody"')
    await refused("goals:\n- say: ${HOME}", "#mistake", "Line 2: a server fills in no variable")
    await refused("name: m\ngoals: [say: Hi]\nmatrix: {snr_db: [20, 10]}", "#variants", "snr_db=10", "matrix")
    await expect(page.locator("#start-notice")).to_be_hidden()
    await button(page, START).click()
    await shows(page, "#start-notice", "microphone is blocked", "denied")


async def test_the_page_shows_no_value_of_the_servers_environment(site, page, tmp_path, monkeypatch):
    monkeypatch.setenv("PIN", "secret-1")
    text = "facts:\n  pin: ${PIN}\nparameters:\n  pin: ${PIN}\ngoals: [say: Hi.]\nmatrix: {snr_db: [20, 10]}"
    (tmp_path / "bank.yaml").write_text(text)
    await site.start(*load_scenarios([tmp_path]))
    await page.goto(site.url)
    await expect(page.locator("[name=scenario] option")).to_have_text(["bank,snr_db=20", "bank,snr_db=10"])
    shown = await page.get_by_label(EDITOR).input_value()
    assert (shown.count("${PIN}"), "secret" in shown) == (2, False)
    await dial(page, "ws://127.0.0.1:1")
    await shows(page, "#start-notice", "a secret from the server's environment")


async def test_a_person_who_plays_the_agent_and_hangs_up_after_the_goodbye_passes(site, page, linda):
    greeting = np.pad((await linda.speak(GREETING)).audio, 6000).tolist()
    await page.add_init_script(f"const SAMPLES = {greeting}; {GREETING_MICROPHONE}")
    await site.start(ORDERING, token="secret")
    await page.goto(f"{site.url}#token=secret")
    await page.get_by_label(EDITOR).fill(f"name: <b>edited</b>\ngoals:\n- say: {BYE}")
    assert "secret" not in page.url
    await button(page, START).press("Enter")
    await shows(page, "#live-title", "<b>edited</b>")
    await page.wait_for_function("() => window.greeted")
    # The call stands still after the goodbye, so that only the person can end it.
    site.may_play = lambda call: not call.log.done or call._parts.connection.loss
    await shows(page, "#live .row.agent", "help you today")
    await shows(page, "#live-goals .passed", BYE)
    await button(page, "Hang up").press("Enter")
    await shows(page, "#past h1", "passed", "past")
    await page.wait_for_function("() => document.querySelector('#past audio').duration > 3")
    (folder,) = site.out.iterdir()
    assert read_log(folder).limit_s == 300
    assert np.abs(soundfile.read(folder / "call.wav")[0]).max(axis=0).min() > 0.1


async def test_leaving_a_call_asks_first_and_blames_nobody(site, page):
    await site.start(ORDERING)
    await page.goto(site.url)
    await button(page, START).click()
    await shows(page, "#live-goals", ORDER)
    for leave in (page.get_by_role("link", name="SteerablePlex").click, page.go_back):
        await leave()
        await shows(page, "dialog", "Leave this call?", "leaving")
        await button(page, "Cancel").click()
    async with page.expect_event("dialog") as warned:
        await page.evaluate("setTimeout(() => location.reload())")
    warning = await warned.value
    assert (warning.type, [call.ending for call in site.calls]) == ("beforeunload", [None])
    await warning.accept()
    await shows(page, "#past-calls .pill", "invalid")

    await button(page, START).click()
    await shows(page, "#live-goals", ORDER)
    await page.get_by_role("link", name="Leave").click()
    await button(page, "Leave the call").click()
    await until(lambda: not site.calls)
    await site.state.idle()
    assert [Result.read(folder).outcome for folder in site.out.iterdir()] == ["invalid"] * 2


async def test_exact_words_and_moves_are_sent_once_and_shown_as_said_only_when_they_were(site, page):
    await site.start(ORDERING)
    await page.goto(site.url)
    await button(page, START).click()
    await shows(page, "#as-typed", "as you type them")
    await expect(page.get_by_label("An instruction")).to_be_hidden()
    await button(page, "Repeat").click()
    await shows(page, "#steer-notice", "said nothing yet")
    await page.get_by_label("Interrupt the agent").check()
    await page.get_by_label("Words for the caller").fill("Hello?")
    await button(page, "Say it").dblclick()
    await button(page, "first name").dblclick(delay=30)
    await page.get_by_label("Keys").fill("1#")
    await page.keyboard.press("Enter")
    fates = page.locator("#instructions .pill")
    await expect(fates).to_have_count(3)
    await button(page, "Next goal").click()
    await expect(fates).to_have_text(["waiting"] * 4)

    site.may_play = lambda call: not call.log.done
    await expect(fates).to_have_text(["said"] * 4)
    await shows(page, "#live-goals .passed", ORDER, "live")
    lines = ["Hello?", "My first name is Dana.", "(presses 1#)", ORDER]
    assert [said.text for said in site.calls[0].log.dialogue if said.speaker == "caller"] == lines


async def test_with_an_llm_a_line_that_fails_its_check_is_shown_as_not_said(site, page, john, monkeypatch):
    nuts, wrong = "Tell them you are allergic to nuts", "Do you have any nuts on the list?"
    worked = {line: "faithful" for _, line, is_faithful in line_check._WORKED_CASES if is_faithful}

    def answer(request):
        prompt, asked = (request["messages"][at]["content"] for at in (0, -1))
        if line_check.PROMPT not in prompt:
            return wrong
        return {"reasoning": "", "verdict": worked.get(json.loads(asked)["line"], "unfaithful")}

    chat = (await ScriptedEndpoint(answer).serve(site.exchange)).chat()
    site.exchange.stack.push_async_callback(chat.close)
    monkeypatch.setattr(
        site.exchange.runner.registry, "actor", CascadeActor(lambda name: john, LineWriter(chat))
    )
    site.may_play = lambda call: begins(call) or call.instruction_queue.owes_a_person
    await site.start(LEAVING)
    await page.goto(site.url)
    await button(page, START).click()
    await expect(page.get_by_label("An instruction")).to_be_checked()
    await page.get_by_label("Words for the caller").fill(nuts)
    await page.keyboard.press("Enter")
    await shows(page, "#instructions .pill", "not said")
    await shows(page, "#instructions", "does not do what the instruction says", "not-said")
    assert not site.calls[0].log.turns["caller"]


async def test_after_a_restart_the_page_has_the_new_scenario_and_lists_the_call_it_lost(site, page):
    await site.start(ORDERING)
    await page.goto(site.url)
    await button(page, START).click()
    await shows(page, "#live-goals", ORDER)
    await site.stop()
    await shows(page, "#notice", "connection to the server was lost")
    await shows(page, "#phase", "offline", "lost")
    # What a crash leaves: no end and no result.
    (folder,) = site.out.iterdir()
    (folder / "result.json").unlink()
    events = (folder / "events.jsonl").read_text().splitlines(keepends=True)
    (folder / "events.jsonl").write_text("".join(line for line in events if '"type":"end"' not in line))

    await site.start()
    await shows(page, "#past .reason", "cut off")
    await page.get_by_role("link", name="All calls").click()
    await shows(page, "#server-notice", "loading its models", "loading")
    await expect(button(page, START)).to_be_disabled()
    await page.locator("#past-calls a", has_text="error").click()
    await shows(page, "#past .reason", "cut off")
    await page.go_back()

    site.load(scenario("One tea, please.", name="order"))
    await expect(page.get_by_label(EDITOR)).to_have_value("name: order\ngoals:\n- say: One tea, please.\n")
    await button(page, START).click()
    await expect(page.locator("#live-goals .row")).to_contain_text(["One tea, please."])


async def test_a_live_calls_link_in_a_second_tab_asks_for_the_token_and_then_shows_it(site, page):
    token, agent = "a+b/c=%41", await site.exchange.agent(Scripted(None, None))
    await site.start(LEAVING, token=token, agents=[agent.removeprefix("ws://")])
    await page.goto(f"{site.url}#token={quote(token, safe='')}")
    await dial(page, "ws://127.0.0.1:1", "twilio")
    await shows(page, "#start-notice", "may not dial that host", "dial")
    await dial(page, agent, "twilio")
    await shows(page, "#live-hint", f"{agent} (twilio)")
    site.may_play = lambda call: not call.log.done
    await page.wait_for_function(IS_HEARD)
    await shows(page, "#live-goals .passed", BYE, "watching")

    for pasted in (f"  {token}\t", f"{site.url}#token={quote(token, safe='')} "):
        other = await page.context.new_page()
        await other.goto(page.url)
        await other.get_by_label("Token", exact=True).fill("wrong ✓")
        await other.keyboard.press("Enter")
        await shows(other, "#notice", "not this server's token", "locked")
        await other.get_by_label("Token", exact=True).fill(pasted)
        await other.keyboard.press("Enter")
        await shows(other, "#live .row.caller", BYE)
    await page.get_by_role("link", name="Leave").click()
    await page.locator("#live-calls a").click()
    await button(page, "Hang up").click()
    await shows(other, "#past .reason", "A person stopped the call.")


async def test_a_wrong_protocol_is_explained_without_a_flag_and_can_be_hung_up_on(site, page):
    requests = []

    async def mute(socket):
        requests.append(socket.request)
        await socket.wait_closed()

    async def crashing(socket):
        requests.append(socket.request)
        await socket.recv()
        await socket.close(1011)

    site.may_play = lambda call: begins(call) or call._parts.connection.loss
    await site.start(LEAVING)
    await page.goto(site.url)
    await dial(page, await site.exchange.socket(mute), "moshi")
    await shows(page, "#live-hint", "to answer", "dialling")
    await until(lambda: requests)
    await button(page, "Hang up").click()
    await shows(page, "#past .reason", "stopped")
    assert requests[0].path == "/api/chat"

    await page.go_back()
    await page.get_by_label("Protocol").select_option("twilio")
    await page.get_by_label("Twilio auth token").fill("secret")
    await page.get_by_text("More settings").click()
    await page.get_by_label("Headers").fill("X-Shop: 7")
    await dial(page, await site.exchange.socket(crashing), "twilio")
    await shows(page, "#past .reason", "Is the protocol twilio right?", "wrong-protocol")
    assert (requests[1].headers["X-Shop"], "X-Twilio-Signature" in requests[1].headers) == ("7", True)


async def test_past_calls_are_deleted_from_the_list_and_from_their_own_screen(site, page):
    first, second, kept = (store(site.out, "failed", name) for name in ("first", "second", "kept"))
    await site.start(LEAVING)
    await page.goto(site.url)
    for answer in ("Cancel", "Delete"):
        assert first.folder.exists()
        await page.get_by_role("button", name="Delete first").click()
        await shows(page, "dialog", 'Delete this call of "first"?', "deleting")
        await page.locator("dialog").get_by_text(answer, exact=True).click()
    await expect(page.locator("#past-calls a")).to_have_count(2)
    await page.locator("#past-calls a", has_text="second").click()
    await page.locator("#past").get_by_role("button", name="Delete").click()
    await page.locator("dialog").get_by_text("Delete", exact=True).click()
    await expect(page.locator("#past-calls a")).to_have_count(1)
    assert list(site.out.iterdir()) == [kept.folder]
    await page.goto(f"{site.url}#past/{second.call_id}")
    await shows(page, "#notice", "may have been deleted")


async def test_a_full_server_and_an_insecure_address_are_explained(site, page):
    await site.start(LEAVING, token="secret")
    async with connect(f"ws://127.0.0.1:{site.port}/v1/call?token=secret") as other:
        await other.send(json.dumps({"type": "start", "scenario": "leave", "lockstep": True}))
        await asyncio.wait_for(other.recv(), 60)
        await page.goto(f"http://insecure.test:{site.port}/#token=secret")
        await shows(page, "#server-notice", "The server is full")
        await shows(page, "#insecure", "only on https:// or localhost", "full")
        await expect(button(page, START)).to_be_disabled()
