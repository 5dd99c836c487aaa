"""`verify`, and what a call's folder keeps for a later `score`."""

import asyncio
import shutil
from pathlib import Path

import pytest
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse, StreamingResponse

from steerableplex.core.call_folder import EVENTS, RESULT, read_log, read_start
from steerableplex.core.errors import ModelError
from steerableplex.core.private import Private, sealed
from steerableplex.evaluation import scorer
from steerableplex.evaluation.checks import verifier
from steerableplex.evaluation.checks.verifier import Asking, Verifier
from steerableplex.evaluation.checks.verify import Verify
from steerableplex.evaluation.judge import Judge
from steerableplex.evaluation.scorer import Scorer
from steerableplex.evaluation.stored_call import laid_out
from tests.endpoint import ScriptedEndpoint
from tests.evaluation.constructed import Constructed, PerfectTranscriber
from tests.programs import free_port

ASK = "I would like to book a table."
CODE = {"matches": r"code is (?P<code>.+)"}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(verifier, "RETRY_AFTER_S", ())


@pytest.fixture
def backend(exchange):
    async def serve(answer):
        app, asked = FastAPI(), []

        @app.get("/{path:path}")
        async def get(request: Request):
            asked.append(f"{request.scope['raw_path'].decode()}?{request.url.query}")
            return answer(request)

        return f"http://{await exchange.app(app)}", asked

    return serve


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Writes a call's folder as the server does. Gives a scorer for it, and what the folder leaves out."""

    def store(*checks, reply="Your table is booked.", judge=None):
        call = Constructed({"say": ASK}, expect=list(checks))
        call.goal(1, 3).hears(4, 6, reply).ends(7)
        whole, call.log.events[0] = (
            call.log.start,
            call.log.start.with_checks(sealed(call.log.start.scenario).expect),
        )
        (tmp_path / EVENTS).write_text("".join(f"{event.model_dump_json()}\n" for event in call.log.events))
        for side in (call.caller, call.agent):
            side.speech = list(side.heard)
        monkeypatch.setattr(
            scorer, "load_call", lambda folder: laid_out(read_log(folder), call.caller, call.agent)
        )
        return Scorer(PerfectTranscriber(call.agent), judge), Private(checks=whole.scenario.expect)

    return store


def dripping(request=None):
    async def spaces():
        while True:
            yield b" "
            await asyncio.sleep(0.02)

    return StreamingResponse(spaces())


async def test_the_endpoint_gets_the_call_id_and_time_to_catch_up(backend, stored, tmp_path, monkeypatch):
    monkeypatch.setattr(verifier, "RETRY_AFTER_S", (0, 0, 60))
    answers = iter([Response(status_code=404), Response(status_code=503), {"booked": True}])
    url, asked = await backend(lambda request: request.headers["x-key"] and next(answers))
    judging, private = stored({"verify": f"{url}/order?shop=1", "equals": {"booked": "true"}})
    result = await Scorer(judging.transcriber, None, {"X-Key": "k"}).conclude(tmp_path, private=private)
    assert (result.outcome, asked) == ("passed", ["/order?shop=1&call_id=c"] * 3)


@pytest.mark.parametrize(
    ("code", "sent"), [("A/1 &?", "A%2F1%20%26%3F"), ("..", "%2E%2E"), ("{x}", "%7Bx%7D")]
)
async def test_captured_text_goes_into_the_address_and_the_expected_answer(
    backend, stored, tmp_path, code, sent
):
    url, asked = await backend(lambda request: {"codes": [f"#{code}"], "call": "c", "form": "{a b} {1}"})
    equals = {"codes": ["#{code}"], "call": "{call_id}", "form": "{a b} {1}"}
    _, private = stored(CODE, {"verify": f"{url}/b/{{code}}?c={{call_id}}", "equals": equals})
    log = read_log(tmp_path)
    check, fresh = log.start.scenario.expect[1], Verifier(log, Asking(tmp_path, {}, private))
    await fresh.ask_ahead()
    assert not asked
    assert (await fresh(check, {"code": code, "x": "no"})).passed
    later = Verifier(read_log(tmp_path))
    assert [(await later(check, {"code": text})).passed for text in (code, "another")] == [True, None]
    assert asked == [f"/b/{sent}?c=c"]


@pytest.mark.parametrize(
    ("heard", "passed"), [("7RAD0P", None), ("7ratop", None), ("7radop", True), ("8RADOP", False)]
)
async def test_a_code_that_was_heard_has_no_dashes_and_may_be_misheard(
    backend, stored, tmp_path, monkeypatch, heard, passed
):
    monkeypatch.setattr(verifier, "RETRY_AFTER_S", ())
    url, _ = await backend(lambda request: {"booking": {"code": "7RA-DOP"}})
    _, private = stored(CODE, {"verify": f"{url}/b", "equals": {"booking": {"code": "{code}"}}})
    log = read_log(tmp_path)
    ask = Verifier(log, Asking(tmp_path, {}, private))
    assert (await ask(log.start.scenario.expect[1], {"code": heard})).passed is passed


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda request: Response("no", 500), "answered HTTP 500."),
        (lambda request: RedirectResponse("/elsewhere"), "answered HTTP 307."),
        (lambda request: Response("<html>"), "did not answer with JSON."),
        (lambda request: JSONResponse("x" * 1_000_000), "answered with more than 1,000,000 bytes."),
        (dripping, "gave no whole answer within 1 s."),
        (None, "cannot be reached"),
    ],
)
async def test_an_endpoints_failure_is_still_the_reason_when_the_call_is_scored_again(
    backend, stored, tmp_path, monkeypatch, answer, cause
):
    monkeypatch.setattr(verifier, "TIMEOUT_S", 1 if answer is dripping else 30)
    url = (await backend(answer))[0] if answer else f"http://127.0.0.1:{free_port()}"
    judging, private = stored({"verify": f"{url}/orders", "equals": "x"})
    first = await judging.conclude(tmp_path, private=private)
    assert (first.outcome, cause in first.reason) == ("error", True)
    assert [goal.done for goal in first.goals] == [True]
    (tmp_path / RESULT).unlink()
    assert await judging.score(tmp_path) == await judging.score(tmp_path, private.checks) == first


async def test_a_code_that_the_agent_said_is_looked_up_once_and_scores_again(backend, stored, tmp_path):
    url, asked = await backend(lambda request: {"code": "tulip"})
    check = {"verify": f"{url}/bookings/{{code}}?call={{call_id}}", "equals": {"code": "{code}"}}
    judging, private = stored(check, {"matches": r"code is (?P<code>\w+)"}, reply="Your code is tulip.")
    first = await judging.conclude(tmp_path, private=private)
    assert (first.outcome, await judging.score(tmp_path)) == ("passed", first)
    assert asked == ["/bookings/tulip?call=c"]


async def test_replaced_checks_stay_and_can_use_the_stored_answer(backend, stored, tmp_path):
    url, asked = await backend(lambda request: {"size": "large"})
    address = f"{url.replace('//', '//me:hunter2@')}/orders"
    judging, private = stored({"verify": address, "equals": {"size": "small"}})
    assert (await judging.conclude(tmp_path, private=private)).outcome == "failed"
    with (tmp_path / EVENTS).open("a") as log:
        log.write('{"type": "half a li')
    edited = [Verify(verify=address, equals={"size": "large"})]
    replaced = await judging.score(tmp_path, edited)
    written = (tmp_path / EVENTS).read_text()
    assert replaced == await judging.score(tmp_path) == await judging.score(tmp_path, edited)
    assert (replaced.outcome, len(asked), (tmp_path / EVENTS).read_text()) == ("passed", 1, written)
    assert read_start(tmp_path) == read_log(tmp_path).start
    assert read_start(tmp_path).scenario.expect[0].equals == {"size": "large"}
    assert "hunter2" not in written
    elsewhere = await judging.score(tmp_path, [Verify(verify=f"{address}/2", equals="x")])
    assert (elsewhere.outcome, "too late" in elsewhere.reason) == ("invalid", True)


async def test_a_call_of_format_1_keeps_its_answer(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "data" / "format-1" / EVENTS, tmp_path)
    log = read_log(tmp_path)
    (check,) = [check for check in sealed(log.start.scenario).expect if check.secret_address]
    assessment = await Verifier(log)(check, {})
    assert (assessment.passed, 'size is "large"' in assessment.reason) == (False, True)


@pytest.mark.parametrize(("reply", "outcome"), [("I cannot help you.", "failed"), ("It is booked.", "error")])
async def test_a_judge_that_drips_meets_one_deadline_and_hides_no_proven_fault(
    exchange, stored, tmp_path, monkeypatch, reply, outcome
):
    monkeypatch.setattr(scorer, "JUDGE_BASE_S", -6.7)  # The call lasts 7 s.
    monkeypatch.setattr(scorer, "JUDGE_CRITERION_S", 0)
    endpoint = await ScriptedEndpoint(dripping).serve(exchange, timeout_s=600)
    judge = Judge(endpoint.chat(retries=5))
    exchange.stack.push_async_callback(judge.close)
    criteria = [{"judge": f"It is polite, {number}."} for number in range(20)]
    judging, _ = stored(*criteria, {"never_says": "cannot help"}, reply=reply, judge=judge)
    result = await judging.conclude(tmp_path)
    assert (result.outcome, "did not finish" in result.reason) == (outcome, True)
    assert len(endpoint.requests) <= 3


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(dripping, "no answer within 0.5 s"), (lambda request: "x" * 1_000_000, "more than 1,000,000 bytes")],
)
async def test_no_llm_can_drip_or_flood(exchange, answer, cause):
    chat = (
        await ScriptedEndpoint(answer).serve(exchange, timeout_s=0.5 if answer is dripping else 30)
    ).chat()
    with pytest.raises(ModelError, match=cause):
        await chat.complete([], 0)
    await chat.close()


@pytest.mark.parametrize(("broken", "done"), [("read", None), ("hear", True)])
async def test_a_model_that_fails_leaves_the_answer_stored_and_no_goal_missed(
    backend, stored, tmp_path, monkeypatch, broken, done
):
    async def fail(*arguments):
        raise ModelError("The STT model failed.")

    url, _ = await backend(lambda request: "booked")
    judging, private = stored({"verify": f"{url}/orders", "equals": "booked"})
    with monkeypatch.context() as patch:
        patch.setattr(judging.transcriber, broken, fail)
        result = await judging.conclude(tmp_path, private=private)
    assert (result.outcome, [goal.done for goal in result.goals]) == ("error", [done])
    assert (await judging.score(tmp_path)).outcome == "passed"
