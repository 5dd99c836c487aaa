"""The contract with each provider: the reader, the wording and the judge all work, at the first try."""

from dataclasses import replace

import pytest

from steerableplex.actor.wording import LineWriter
from steerableplex.bench.published.votes import dialogue_of
from steerableplex.core.errors import InputError
from steerableplex.director.readers.llm import LlmReader
from steerableplex.evaluation.judge import Judge, Quoted
from steerableplex.services.llm.chat import EndpointChat
from steerableplex.services.llm.probe import probe
from tests.director.situations import after
from tests.exchange import ORDER, scenario
from tests.services.llm_providers import AUDIO, PROVIDERS, StandIn, formats, limit_of


def model(request):
    prompt = request["messages"][0]["content"]
    if "You read a phone call" in prompt:
        return {"kind": "asks", "handed_over": True, "facts": ["name"]}
    if "You judge" in prompt:
        return {"quote": "one large tea", "reasoning": "It does.", "met": True}
    return "Two teas, please."


@pytest.mark.parametrize("name", PROVIDERS)
async def test_every_role_works_and_nothing_is_refused_after_the_probe(exchange, name):
    provider = PROVIDERS[name]
    stand_in = await StandIn(provider, model).serve(exchange)
    await probe(stand_in.endpoint)
    probes, chat = len(stand_in.probes), EndpointChat(stand_in.endpoint)
    exchange.stack.push_async_callback(chat.close)

    reader = LlmReader(chat)
    assert (await reader.read(after("What is your name?"))).facts == ["name"]
    assert (await reader.read(after("And you are?", facts={}))).kind == "asks"
    assert await LineWriter(chat).word("Order 2 teas.", scenario(ORDER), []) == "Two teas, please."
    assert (await Judge(chat).decide("It reads back.", dialogue_of(("agent", "So, one large tea.")))).passed

    assert (len(stand_in.probes), stand_in.refused) == (probes, [])
    assert [request.get("reasoning_effort") for request in stand_in.taken] == [provider.effort] * 3 + [
        None
    ] * 3
    assert all(map(limit_of, stand_in.taken)) or "small context" in name
    assert probes <= 12
    reading = stand_in.taken[0]  # The schema costs tokens in a prompt, so it goes there only if it must.
    assert formats("json_schema")(reading) != ('"required"' in reading["messages"][0]["content"])


@pytest.mark.parametrize("name", ["openai", "gemini", "ollama", "openrouter", "mistral", "xai"])
async def test_a_wrong_key_model_or_path_is_one_line_that_leaks_nothing(exchange, name):
    endpoint = (await StandIn(PROVIDERS[name]).serve(exchange)).endpoint
    wrong = {
        r"No model mistyped.*the model's name": replace(endpoint, model="mistyped"),
        r"answered 404.*ends in /v1": replace(endpoint, url=f"{endpoint.url}/Zq7path"),
    }
    if PROVIDERS[name].wrong_key:
        wrong["key provided.*Check the key"] = replace(endpoint, key="sk-Zq7wrong-4hB8")
    for cause, mistaken in wrong.items():
        with pytest.raises(InputError, match=cause) as error:
            await probe(mistaken)
        assert str(error.value).isprintable()
        assert "Zq7" not in str(error.value)


async def test_an_audio_model_is_probed_with_a_clip_and_judges_without_a_schema(exchange):
    stand_in = await StandIn(AUDIO, lambda request: {"quote": "Hello."}).serve(exchange)
    judge = Judge(EndpointChat(stand_in.endpoint))
    clip = {"type": "input_audio", "input_audio": {"data": "UklGRg==", "format": "wav"}}
    ballot = await judge.ask(
        [{"role": "user", "content": [{"type": "text", "text": "Quote."}, clip]}], Quoted
    )
    await judge.close()
    assert (len(ballot.votes), stand_in.refused) == (3, [])
