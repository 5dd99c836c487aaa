"""What an address says of its protocol, and what a protocol says of its calls."""

import sys

import pytest

from steerableplex import Agent, AsyncSimulator, Codec, InputError, Observer
from steerableplex.cli.environment import agent_from_environment
from steerableplex.core.errors import ModelError
from steerableplex.runner import loading
from tests.exchange import ORDER, scenario


class Dialled(Codec):
    schemes = ("dial", "dials", "shared", "wss")
    is_billed = True


class Rival(Codec):
    schemes = ("shared",)


@pytest.fixture
def installed(register):
    register("protocols", "phone", Dialled)
    register("protocols", "rival", Rival)
    register("protocols", "heavy", type("NotImported", (), {}))
    del sys.modules["made_up"].NotImported


@pytest.mark.parametrize(
    ("address", "protocol"),
    [
        ("ws://127.0.0.1:8765/v1/realtime", "native"),
        ("wss://agent.example/v1/realtime", "native"),
        ("wss://api.openai.com.example/v1/realtime", "native"),
        ("wss://mine.eastus.cloudapp.azure.com/realtime", "native"),
        ("wss://api.openai.com/v1/realtime?model=gpt-realtime", "openai-realtime"),
        ("wss://eu.api.openai.com/v1/realtime", "openai-realtime"),
        ("wss://API.x.ai/v1/realtime", "openai-realtime"),
        ("wss://mine.openai.azure.com/openai/v1/realtime?model=m", "openai-realtime"),
        ("wss://mine.services.ai.azure.com/voice-live/realtime?api-version=1", "openai-realtime"),
        ("dial:7", "phone"),
        ("DIALS:7@host", "phone"),
    ],
)
def test_an_address_may_say_its_protocol(installed, address, protocol):
    assert Agent(address).protocol == agent_from_environment(address, None).protocol == protocol


def test_a_protocol_that_is_given_is_kept():
    assert Agent("wss://api.openai.com/v1/realtime", "native").protocol == "native"


@pytest.mark.parametrize(
    ("address", "complaint"),
    [
        ("shared:7", "protocol is needed, since this address may be for phone or rival"),
        ("http://localhost/voice", "protocol is needed, since this address may be for .*twilio.* or chat"),
        ("heavy:7", "cannot be loaded"),
        ("localhost:8765", "needs a ws:// or wss:// address"),
        (None, "needs a ws:// or wss:// address"),
    ],
)
def test_an_address_that_does_not_say_it_is_not_guessed_at(installed, address, complaint):
    with pytest.raises(InputError, match=complaint):
        Agent(address)


def test_twilios_auth_token_is_a_secret_that_only_twilio_takes(monkeypatch):
    monkeypatch.setenv("STEERABLEPLEX_TWILIO_AUTH_TOKEN", token := "9b3d4c62a8e1f7b0")
    agent = agent_from_environment("http://localhost/voice", "twilio")
    assert agent.twilio_auth_token == token
    assert (
        token not in f"{agent!r} {agent.identity} {agent.secrets.hide(token)} {agent.credentials.hide(token)}"
    )
    with pytest.raises(InputError, match=r"twilio_auth_token goes only with .*twilio"):
        Agent("ws://a", twilio_auth_token=token)


@pytest.mark.parametrize(
    ("address", "options", "notices"),
    [
        ("dial:7", {"repeat": 2}, ["This run makes 4 calls over phone, and at most 12 with retries."]),
        ("dial:7", {"retries": 0}, ["This run makes 2 calls over phone."]),
        ("ws://127.0.0.1", {}, []),
    ],
)
async def test_a_run_that_is_billed_first_says_how_many_calls_it_makes(
    installed, monkeypatch, tmp_path, address, options, notices
):
    told = []

    class Listening(Observer):
        def notice(self, text):
            told.append(text.removesuffix(" Each may cost money."))

    def load_scorer(*_):
        raise ModelError("This is as far as it gets.")

    monkeypatch.setattr(loading, "load_scorer", load_scorer)
    async with AsyncSimulator(tmp_path / "runs", observer=Listening()) as simulator:
        with pytest.raises(ModelError):
            await simulator.run([scenario(ORDER), scenario(ORDER, name="other")], Agent(address), **options)
    assert told == notices


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("sip:+15551230000@trunk.example", "sip:***@trunk.example"),
        ("sip:7@trunk.example:5070;transport=tcp", "sip:***@trunk.example:5070"),
    ],
)
def test_a_sip_agent_is_named_by_its_host_and_not_its_number(url, shown):
    assert Agent(url).address == shown
