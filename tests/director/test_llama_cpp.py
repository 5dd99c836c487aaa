"""The protocol, against a real server. Its model is far too small for the readings to matter."""

import pytest

from steerableplex.actor.wording import LineWriter
from steerableplex.core.errors import InputError
from steerableplex.director.readers.llm import LlmReader
from steerableplex.director.service import Director
from steerableplex.evaluation.judge import Judge, Quoted
from steerableplex.services.llm.chat import EndpointChat, Message
from steerableplex.services.llm.dialect import Dialect
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.llm.probe import probe
from tests.agents import SURE, Scripted
from tests.director.situations import FACTS, after
from tests.exchange import ORDER, scenario
from tests.peers.llama import llama_server


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama")) as url:
        yield Endpoint(url, "smollm2", timeout_s=120)


async def test_the_server_takes_every_option_and_a_wrong_path_is_named(endpoint):
    assert await probe(endpoint) == Dialect(
        True, "max_tokens", True, True, "bounded_schema", enforces_schema=True
    )
    with pytest.raises(InputError, match=r"answered 404.*ends in /v1"):
        await probe(Endpoint(f"{endpoint.url}/api", endpoint.model))


async def test_it_words_a_line_and_keeps_to_a_token_limit(endpoint):
    chat = EndpointChat(endpoint)
    line = await LineWriter(chat).word("Order a green tea.", scenario(ORDER), [])
    start = await chat.begin([Message(role="user", content="Tell me a long story.")], 0, 0.0, max_tokens=5)
    await chat.close()
    assert "tea" in line
    assert 0 < len(start.split()) <= 5


async def test_the_server_holds_readings_to_our_schema(endpoint):
    reader = LlmReader(EndpointChat(endpoint))
    reading = await reader.read(after("What is your name?"))
    await reader.close()
    assert reading.model_fields_set >= {"kind", "handed_over", "part", "polarity", "goal_answers"}
    assert set(reading.facts) <= set(FACTS)


async def test_it_directs_a_call(endpoint, exchange, linda):
    exchange.director = lambda: Director(LlmReader(EndpointChat(endpoint)))
    call = await exchange.call(Scripted(linda, SURE), scenario(ORDER, max_seconds=9))
    assert call.result.models["director"] == "smollm2"
    assert call.result.goals[0].done
    assert call.log.end.cause != "error", call.verdict


async def test_the_server_takes_the_judges_schema(endpoint):
    judge = Judge(EndpointChat(endpoint))
    ballot = await judge.poll("Quote the agent.", after(SURE).context.dialogue, Quoted)
    await judge.close()
    assert ballot.votes
