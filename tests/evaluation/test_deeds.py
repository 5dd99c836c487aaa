import pytest
from fastapi import FastAPI, Request, Response

from steerableplex.agent.barista import Barista
from steerableplex.errors import InputError, ModelError
from steerableplex.evaluation import deeds
from steerableplex.evaluation.scorer import require_checkable
from steerableplex.scenario import Check
from steerableplex.server.dialling import Target
from tests.exchange import scenario
from tests.programs import free_port


def test_a_check_that_could_never_be_decided_is_refused():
    with pytest.raises(InputError, match="needs an LLM"):
        require_checkable("s", [Check(judge="Polite.")], "native", has_judge=False)
    with pytest.raises(InputError, match="twilio does not show tool calls"):
        require_checkable("s", [Check(called="book")], "twilio", has_judge=True)


@pytest.mark.parametrize(
    ("expected", "actual", "difference"),
    [
        ({"size": "large"}, {"size": "Large", "id": 7}, ""),
        ({"price": "4.50", "paid": "true", "note": "null"}, {"price": 4.5, "paid": True, "note": None}, ""),
        ({"pin": "0123"}, {"pin": 123}, 'pin is 123, not "0123"'),
        ({"cups": "1"}, {"cups": True}, 'cups is true, not "1"'),
        ({"order": {"milk": "oat"}}, {"order": {}}, "order.milk is missing"),
        ({"items": ["tea", "bun"]}, {"items": ["tea", "cake"]}, 'items[1] is "cake", not "bun"'),
        (["tea"], ["tea", "tea"], 'the answer is ["tea", "tea"], not ["tea"]'),
    ],
)
def test_an_answer_is_compared_with_values_as_typed(expected, actual, difference):
    assert deeds.difference(expected, actual) == difference


async def test_an_agent_that_says_one_order_and_books_another_is_caught(
    exchange, menu_asr, linda, monkeypatch
):
    monkeypatch.setattr(deeds, "_RETRY_AFTER_S", ())
    url = await exchange.agent(Barista(menu_asr, linda, greets=False, defects={"books-another"}))
    checks = [
        {"says": "large hot chocolate"},
        {"called": "place_order", "arguments": {"size": "large"}},
        {"called": "place_order", "arguments": {"drink": "hot chocolate"}},
        {"called": "refund"},
        {"verify": url.replace("ws", "http") + "/orders/{call_id}", "equals": {"size": "large"}},
    ]
    played = scenario("A large hot chocolate, please. That's all, goodbye.", expect=checks)
    call = await exchange.dial(Target(url, lockstep=True), played)
    assert [check.passed for check in call.result.checks] == [True, False, True, False, False]
    assert 'size is "small", not "large"' in call.result.reason
    await exchange.stack.aclose()
    assert (await exchange.rig.scorer.score(call.folder)).checks == call.result.checks


async def test_a_verify_endpoint_gets_the_call_id_and_time_to_catch_up(exchange, monkeypatch):
    monkeypatch.setattr(deeds, "_RETRY_AFTER_S", (0, 0))
    app, asked = FastAPI(), []

    @app.get("/order")
    async def order(request: Request):
        asked.append((dict(request.query_params), request.headers.get("x-key")))
        return {"booked": True} if len(asked) > 2 else Response(status_code=(404, 503)[len(asked) - 1])

    check = Check(verify=f"http://{await exchange.app(app)}/order?shop=1", equals={"booked": "true"})
    assert await deeds.ask(check, "call-1", {"X-Key": "k"}) == (200, {"booked": True})
    assert asked == [({"shop": "1", "call_id": "call-1"}, "k")] * 3
    with pytest.raises(ModelError, match="cannot be reached"):
        await deeds.ask(Check(verify=f"http://127.0.0.1:{free_port()}/", equals="x"), "call-1", {})
