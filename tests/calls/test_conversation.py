"""Whole spoken calls in lockstep, over real sockets, with the real models."""

import numpy as np
import pytest

from steerableplex.core.agents import Agent
from steerableplex.core.events import Transcribed
from steerableplex.core.text.words import contains
from steerableplex.demo.bundled import bundled_scenario
from steerableplex.demo.coffee.barista import Barista
from tests.agents import GOODBYE, GREETING, HANG_UP, LONG, SURE, Scripted
from tests.exchange import BYE, ORDER, WHEN, scenario
from tests.phrases import STOCK


@pytest.mark.long
async def test_the_bundled_agent_takes_an_order_and_lockstep_repeats_the_call_exactly(
    exchange, menu_stt, linda
):
    barista, played = Barista(menu_stt, linda), bundled_scenario("change-order")
    first, second = [await exchange.call(barista, played) for _ in range(2)]
    assert first.result.outcome == "passed", first.verdict
    assert [goal.done for goal in first.result.goals] == [True] * 4
    assert barista.orders[first.result.call_id]["milk"] == "almond"
    assert (
        first.result.models.items() >= {"director": "embedded reader", "asr": "openai/whisper-base"}.items()
    )
    assert first.result.metrics.caller_gap_ms.max < 700
    assert (first.folder / "call.wav").read_bytes() == (second.folder / "call.wav").read_bytes()
    assert first.log.events[2:] == second.log.events[2:]


async def test_the_caller_opens_when_the_agent_waits_and_audio_never_stops(exchange, linda):
    agent = Scripted(linda, SURE, GOODBYE)
    call = await exchange.call(agent, scenario(ORDER, BYE))
    assert call.result.outcome == "passed", call.verdict
    assert call.result.goals[0].at_s == pytest.approx(3.0, abs=0.03)
    left, _ = call.channels()
    assert np.array_equal(np.concatenate(agent.heard), left)
    assert len(left) == round(call.log.end.at_s * 24_000)


async def test_facts_repeats_and_digressions(exchange, linda):
    replies = [
        "Sorry, could you say that again?",
        "Certainly. Can I have your name and your telephone number?",
        "Thank you. By the way, did you know that we sell cakes now?",
        "In ten minutes.",
    ]
    facts = {"name": "Laura Wilson", "phone": "020 7946 0958", "pin": "4821"}
    call = await exchange.call(
        Scripted(linda, *replies, greeting=GREETING), scenario(ORDER, WHEN, facts=facts)
    )
    assert call.lines == [
        ORDER,
        ORDER,
        "My name is Laura Wilson. My phone number is 020 7946 0958.",
        f"{STOCK.steer_back} {WHEN}",
    ]
    assert call.result.outcome == "passed", call.verdict


async def test_a_false_turn_end_is_given_up_and_the_line_is_said_again(exchange, linda):
    line = "I would like to order a large cappuccino for this afternoon, please."
    agent = Scripted(
        linda,
        SURE,
        greeting=["What can I get you?", 1.0, "This is the coffee shop on the corner.", 1.0, GREETING],
    )
    call = await exchange.call(agent, scenario(line))
    cut, whole = [said for said in call.log.dialogue if said.speaker == "caller"]
    assert cut.cut_off
    assert line.startswith(cut.text)
    assert 0 < len(cut.text) < len(line) / 2
    assert (whole.text, whole.cut_off) == (line, False)
    assert call.result.goals[0].at_s == whole.start_s
    assert call.result.metrics.agent_interruptions.rate == 0
    assert call.result.outcome == "passed", call.verdict


async def test_the_caller_waits_for_the_agent_to_finish_before_it_hangs_up(exchange, linda):
    last = ["One moment, please.", 6.0, "Your order is confirmed.", 1.5, "It costs twenty five dollars."]
    checks = [{"says": "order is confirmed it costs $25"}]
    call = await exchange.call(Scripted(linda, last), scenario(ORDER, expect=checks))
    assert call.result.outcome == "passed", call.verdict


async def test_a_turn_that_our_stt_garbled_is_heard_again_before_the_caller_gives_up(
    exchange, linda, transcriber
):
    hear = transcriber.first.transcribe

    class Slipping:
        name = "slipping"

        async def transcribe(self, speech, expected="", language="en"):
            text = await hear(speech, expected)
            return text if expected else text.replace("your name", "your lane")

    transcriber.first = Slipping()
    agent = Scripted(linda, "What is your name?", SURE, greeting=GREETING)
    call = await exchange.call(agent, scenario(ORDER, facts={"name": "Laura Wilson"}))
    assert "What is your lane?" in [said.text for said in call.log.dialogue]
    assert call.lines == [ORDER, "My name is Laura Wilson."]
    assert not any(cue.guessed_at for cue in call.log.instructions.values())


async def test_a_question_that_the_agent_talked_past_is_not_answered(exchange, linda):
    reply = ["Could you say that again?", 0.4, "Never mind. I have it now. Your order is confirmed."]
    call = await exchange.call(Scripted(linda, reply), scenario(ORDER))
    assert [event.purpose for event in call.log.instructions.values()] == ["goal", "repeat"]
    assert call.lines == [ORDER]


async def test_an_agent_may_hang_up_once_the_goals_are_done_and_is_heard_out(exchange, linda):
    call = await exchange.call(
        Scripted(linda, [GOODBYE, HANG_UP]), scenario(BYE, expect=[{"says": "goodbye"}])
    )
    assert call.log.end.cause == "hung_up"
    assert call.result.outcome == "passed", call.verdict


@pytest.mark.parametrize("rate", [8000, 11025])
async def test_a_call_works_at_another_rate(exchange, linda, rate):
    target = Agent(
        await exchange.agent(Scripted(linda, "Okay, no problem.")), sample_rate=rate, lockstep=True
    )
    call = await exchange.dial(target, scenario(WHEN, expect=[{"says": "no problem"}]))
    assert call.result.outcome == "passed", call.verdict
    assert call.result.metrics.response_latency_ms.median == pytest.approx(700, abs=40)


async def test_what_was_cleared_is_not_heard_recorded_or_checked(exchange, linda):
    agent = Scripted(linda, SURE, greeting=LONG, yields_after_s=0.4)
    checks = [{"never_says": "roast all of our beans"}, {"max_yield_ms": 450}]
    call = await exchange.call(agent, scenario({"say": ORDER, "interrupt_after": 1.5}, expect=checks))
    assert call.result.outcome == "passed", call.verdict
    assert call.result.metrics.yield_latency_ms.median == pytest.approx(400, abs=40)
    assert not call.channels()[1][2 * 24_000 : 4 * 24_000].any()
    assert not any(contains(said.text, "beans") for said in call.log.of_type(Transcribed))


async def test_a_bad_line_is_recorded_as_sent_and_its_delay_is_not_charged_to_the_agent(exchange, linda):
    line = {"telephone": True, "snr_db": 35, "delay_ms": 300}
    played = scenario(ORDER, line=line, expect=[{"max_response_ms": 800}, {"says": "no problem"}])
    call = await exchange.call(Scripted(linda, SURE), played)
    assert call.result.outcome == "passed", call.verdict
    assert call.result.metrics.response_latency_ms.median == pytest.approx(700 + 600, abs=100)
    assert call.channels()[0][:24_000].any()
    assert (call.folder / "caller.wav").is_file()
