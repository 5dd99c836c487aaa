"""Whole calls to the stand-ins."""

import json

import numpy as np
import pytest
import soxr

from steerableplex.core.audio.frames import SAMPLE_RATE, to_pcm
from steerableplex.core.events import AgentSignalled, ToolCalled
from tests.agents import LONG
from tests.clocks import WaitsFor
from tests.exchange import ORDER, scenario
from tests.peers.hosted import ARGUMENTS, KEY, SIGNATURE, STAND_INS, TOOL
from tests.server.hosted.calls import TOOLS, WRONG, agent_at, assert_no_leak, serve


@pytest.mark.parametrize("platform", STAND_INS)
async def test_a_call_with_barge_in_and_a_tool(exchange, linda, caplog, platform):
    kind = STAND_INS[platform]
    speech = [(await linda.speak(text)).audio for text in (LONG, "It is order number twelve.")]
    stand_in = await serve(
        exchange, kind(*(to_pcm(soxr.resample(s, SAMPLE_RATE, kind.rate)) for s in speech))
    )
    checks = [{"called": TOOL, "arguments": ARGUMENTS}, {"says": "number 12"}]
    played = scenario({"say": ORDER, "interrupt_after": 1.5}, tools=TOOLS, expect=checks)

    agent = agent_at(stand_in, greets=platform == "gemini")
    call = await exchange.dial(agent, played, WaitsFor(lambda: stand_in.frames))

    assert call.result.outcome == "passed", call.verdict
    assert [(tool.name, tool.arguments) for tool in call.log.of_type(ToolCalled)] == [(TOOL, ARGUMENTS)]
    (clear,) = [event for event in call.log.of_type(AgentSignalled) if event.name == "clear"]
    after = call.channels()[1][int((clear.at_s + 0.1) * SAMPLE_RATE) :][:SAMPLE_RATE]
    assert np.abs(after).max() == 0
    assert ("12" in json.dumps(stand_in.received[-1])) == (platform != "vapi")  # Vapi takes no result.
    assert_no_leak(call, caplog)


@pytest.mark.parametrize(
    ("platform", "wrong", "said"),
    [
        (
            "elevenlabs",
            "token",
            "HTTP 401, 'Invalid API key: ***'). Check the key (`token` or ELEVENLABS_API_KEY)",
        ),
        ("elevenlabs", "id", "HTTP 404, 'Document with id *** not found.'). Check the agent's id"),
        ("vapi", "token", "public key.'). Check the key (`token` or VAPI_API_KEY"),
        ("vapi", "id", "Does Not Exist.\"). Check the assistant's id"),
        ("gemini", "token", "Gemini refused the call (code 1007, 'API key not valid"),
        ("gemini", "id", "is not found for API version v1beta'). Check the model's name"),
        ("deepgram", "token", "HTTP 401 Unauthorized"),
        ("deepgram", "id", "No agent configuration *** was found.'). Check the configuration's id"),
    ],
)
async def test_a_wrong_key_or_id_gives_one_line_and_leaks_nothing(exchange, caplog, platform, wrong, said):
    stand_in = await serve(exchange, STAND_INS[platform]())
    call = await exchange.dial(agent_at(stand_in, **{wrong: WRONG}), scenario(ORDER))
    assert call.result.outcome == "error"
    assert said in call.result.reason
    assert "\n" not in call.result.reason
    assert len(stand_in.requests) == 1
    assert_no_leak(call, caplog)


async def test_a_spent_quota_is_an_error_and_a_key_from_the_environment_stays_hidden(
    exchange, caplog, monkeypatch
):
    monkeypatch.setenv("ELEVENLABS_API_KEY", KEY)
    stand_in = await serve(exchange, STAND_INS["elevenlabs"]())
    stand_in.closes_with = 1002, f"{KEY} with {SIGNATURE} exceeds your quota."
    call = await exchange.dial(
        agent_at(stand_in, token=None), scenario(ORDER), WaitsFor(lambda: stand_in.frames)
    )
    assert call.result.outcome == "error"
    assert "ElevenLabs ended the call (code 1002, '*** with *** exceeds your quota.')" in call.result.reason
    assert_no_leak(call, caplog)
