"""What each platform's messages mean, and what is refused before a call."""

import json
import pickle

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerableplex import Agent, CallDetails, plugins
from steerableplex.core.errors import InputError, ProtocolError
from steerableplex.core.redaction import HIDDEN
from steerableplex.server.protocols.signals import HangUp, Note, Reply, Sound, ToolCall
from steerableplex.server.transports.interface import Closed
from tests.exchange import ORDER, scenario
from tests.peers import hosted
from tests.peers.hosted import ARGUMENTS, ID, KEY, STAND_INS, TOOL
from tests.server.hosted.calls import agent_at, connected, try_to_connect


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for platform in STAND_INS:
        for name in plugins.load("protocols", platform).key_variables:
            monkeypatch.delenv(name, raising=False)


def decoder(platform, **fields):
    agent = Agent(f"{platform}:{ID}", platform, token=KEY)
    codec = plugins.load("protocols", platform)(agent, CallDetails("c", scenario(**fields), 0))
    return lambda **message: codec.decode(json.dumps(message))


@pytest.mark.parametrize(
    ("platform", "variable", "host"),
    [
        ("elevenlabs", "ELEVENLABS_API_KEY", "api.elevenlabs.io"),
        ("vapi", "VAPI_API_KEY", "api.vapi.ai"),
        ("gemini", "GEMINI_API_KEY", "generativelanguage.googleapis.com"),
        ("deepgram", "DEEPGRAM_API_KEY", "agent.deepgram.com"),
    ],
)
def test_the_key_is_the_token_or_else_the_vendors_variable(monkeypatch, platform, variable, host):
    with pytest.raises(InputError, match=r"needs an API key, in `token` or \w+_API_KEY"):
        Agent(f"{platform}:{ID}", platform)
    monkeypatch.setenv(variable, f"{KEY}\n")
    agent = pickle.loads(pickle.dumps(Agent(f"{platform}:{ID}", platform)))
    assert (agent.token, agent.secrets.hide(KEY), agent.destination) == (KEY, HIDDEN, f"https://{host}")
    assert Agent(f"{platform}:{ID}", platform, token="given").token == "given"


@pytest.mark.parametrize(
    ("address", "settings", "said"),
    [
        ("vapi://example.test/id", {}, "only the assistant's id after the colon"),
        ("elevenlabs:id?base_url=http://example.test", {}, "only the agent's id after the colon"),
        ("elevenlabs:..", {}, "only the agent's id after the colon"),
        ("vapi:id", {"parameters": {"base_url": "api.eu.vapi.ai"}}, "base_url needs an address"),
        ("vapi:id", {"session": {"assistantOverrides": []}}, "must be a JSON object"),
        ("gemini:model", {"parameters": {"customer": "Dana"}}, "only parameter is base_url"),
        ("gemini:model", {"session": {"generation_config": 1}}, "must be a JSON object"),
        (
            "gemini:model",
            {"session": {"realtime_input_config": {"automatic_activity_detection": {"disabled": True}}}},
            "no turn would ever end",
        ),
        ("deepgram:inline", {}, 'with an "agent" in `session`'),
        ("deepgram:id", {"session": {"agent": {"greeting": "Hi."}}}, "or deepgram:inline"),
        ("deepgram:inline", {"session": {"agent": {"think": ["x"]}}}, '"think" in its session'),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(address, settings, said):
    with pytest.raises(InputError, match=said):
        Agent(address, address.partition(":")[0], token=KEY, **settings)


@pytest.mark.parametrize("platform", STAND_INS)
async def test_a_scenario_with_keys_or_a_host_that_is_not_allowed_starts_no_call(platform):
    async with STAND_INS[platform]().serving() as stand_in:
        with pytest.raises(ProtocolError, match="takes no DTMF"):
            await try_to_connect(agent_at(stand_in), goals=[{"press": "1"}])
        with pytest.raises(ProtocolError, match="may not dial"):
            await try_to_connect(agent_at(stand_in), allowed=["localhost:1"])
    assert stand_in.requests == []


@pytest.mark.parametrize("platform", ["elevenlabs", "vapi"])
async def test_a_socket_on_another_host_must_be_allowed_and_gets_no_credential(platform):
    async with STAND_INS[platform]().serving() as api:
        agent, api_host = agent_at(api, headers={"X-Gateway": "let-me-in"}), api.host
        api.host = api.host.replace("127.0.0.1", "localhost")
        with pytest.raises(ProtocolError, match="may not dial ws://localhost"):
            await try_to_connect(agent, allowed=[api_host])
        async with connected(agent):
            (_, to_api), (_, to_socket) = api.requests[-2:]
    for credential in (KEY, "let-me-in"):
        assert (credential in str(to_api), credential in str(to_socket)) == (True, False)


@pytest.mark.parametrize(
    ("formats", "frame_bytes", "rate"),
    [(("ulaw_8000", "ulaw_8000"), 320, 8000), (("pcm_48000", "pcm_22050"), 1920, 22_050)],
)
async def test_elevenlabs_audio_is_in_the_agents_own_formats(formats, frame_bytes, rate):
    async with hosted.ElevenLabs(bytes(8), formats=formats).serving() as stand_in:
        async with connected(agent_at(stand_in)) as client:
            await client.send(client.codec.audio(b"\xff\x3f" * (client.codec.rate // 50)))
            greeting, _ = await client.signals(2)
        assert (greeting, stand_in.frame_bytes) == (Sound(bytes(8), rate), {frame_bytes})


async def test_elevenlabs_must_report_its_own_tools_if_a_check_names_one():
    async with hosted.ElevenLabs(client_events=()).serving() as stand_in:
        with pytest.raises(ProtocolError, match="Turn on its client event agent_tool_response"):
            await try_to_connect(agent_at(stand_in), expect=[{"called": "refund"}])
        assert len(stand_in.requests) == 1
        await try_to_connect(agent_at(stand_in), expect=[{"called": TOOL}])  # A client tool.
        stand_in.client_events = ["agent_tool_response_full_payload"]
        await try_to_connect(agent_at(stand_in), expect=[{"called": "refund"}])


@pytest.mark.parametrize("platform", STAND_INS)
async def test_a_normal_close_is_a_hang_up(platform):
    async with STAND_INS[platform]().serving() as stand_in:
        stand_in.closes_with = 1000, ""
        with pytest.raises(Closed) as closed:  # noqa: PT012
            async with connected(agent_at(stand_in)) as client:
                await client.send(client.codec.audio(bytes(640)))
                await client.signals(2)
    assert closed.value.code == 1000


def test_elevenlabs_own_tools_count_once_if_they_ran_and_their_arguments_are_never_guessed():
    decode = decoder("elevenlabs", expect=[{"called": "refund", "arguments": {"amount": 5}}])

    def response(*names, **fields):
        return decode(
            type="agent_tool_response", agent_tool_response=hosted.ElevenLabs.tool_response(*names, **fields)
        )

    assert response(TOOL, "1") == [ToolCall(TOOL, HIDDEN)]
    assert (
        response(TOOL, "1")
        == response(TOOL, "2", is_called=False)
        == response(TOOL, "3", is_blocked=True)
        == []
    )
    with pytest.raises(InputError, match="does not show its arguments"):
        response("refund", "4")
    mcp = {"tool_call_id": "5", "tool_name": "refund", "parameters": {"amount": 5}}
    assert decode(type="mcp_tool_call", mcp_tool_call=mcp | {"state": "loading"}) == [
        ToolCall("refund", {"amount": 5})
    ]
    assert (
        decode(type="mcp_tool_call", mcp_tool_call=mcp | {"state": "success"})
        == response("refund", "5")
        == []
    )
    with pytest.raises(InputError, match="approval"):
        decode(type="mcp_tool_call", mcp_tool_call=mcp | {"state": "awaiting_approval"})


def test_a_tool_lacks_a_mock_only_if_the_agent_waits_for_our_answer():
    call = {"tool_call_id": "1", "tool_name": TOOL, "parameters": ARGUMENTS}
    function = {"id": "1", "name": TOOL, "arguments": json.dumps(ARGUMENTS)}
    for logged, answer in [
        decoder("elevenlabs")(type="client_tool_call", client_tool_call=call),
        decoder("deepgram")(type="FunctionCallRequest", functions=[function | {"client_side": True}]),
        decoder("gemini")(toolCall={"functionCalls": [{"id": "1", "name": TOOL, "args": ARGUMENTS}]}),
    ]:
        assert (logged.arguments, logged.mocked, type(answer)) == (ARGUMENTS, False, Reply)
        assert "not available" in answer.message
    for signals in [
        decoder("elevenlabs")(type="client_tool_call", client_tool_call=call | {"expects_response": False}),
        decoder("deepgram")(type="FunctionCallRequest", functions=[function | {"client_side": False}]),
        decoder("vapi")(
            type="conversation-update", messages=[{"toolCalls": [{"id": "1", "function": function}]}]
        ),
    ]:
        assert signals == [ToolCall(TOOL, ARGUMENTS)]


def test_vapi_says_whether_the_assistant_hung_up_or_the_call_failed():
    ended = {"type": "status-update", "status": "ended", "assistant": {"credentials": [KEY]}}
    assert decoder("vapi")(**ended, endedReason="assistant-said-end-call-phrase") == [
        Note("status-update", {"status": "ended", "endedReason": "assistant-said-end-call-phrase"}),
        HangUp(),
    ]
    with pytest.raises(ProtocolError, match="an error that ended the call"):
        decoder("vapi")(**ended, endedReason="pipeline-error-eleven-labs-quota-exceeded")


async def test_the_end_of_a_gemini_sessions_time_is_no_hang_up():
    async with hosted.Gemini().serving() as stand_in, connected(agent_at(stand_in)) as client:
        await stand_in.send(goAway={"timeLeft": "1s"})
        stand_in.closes_with = 1000, ""
        await client.send(client.codec.audio(bytes(640)))
        with pytest.raises(ProtocolError, match="at its limit on a session's length"):
            await client.signals(1)


async def test_geminis_setup_keeps_the_users_fields_under_one_spelling():
    session = {"generation_config": {"temperature": 0.2, "response_modalities": ["TEXT"]}}
    tools = {"hours": {"description": "Opening hours.", "returns": "9 to 5"}}
    async with (
        hosted.Gemini().serving() as stand_in,
        connected(agent_at(stand_in, session=session), tools=tools),
    ):
        assert stand_in.received[0]["setup"] == {
            "model": f"models/{ID}",
            "generationConfig": {"temperature": 0.2, "responseModalities": ["AUDIO"]},
            "tools": [{"functionDeclarations": [{"name": "hours", "description": "Opening hours."}]}],
        }


async def test_a_platform_that_never_starts_the_call_is_given_up(monkeypatch):
    monkeypatch.setattr(plugins.load("protocols", "deepgram"), "handshake_s", 0.01)
    monkeypatch.setattr(hosted.Deepgram, "opened", hosted.StandIn.opened)
    async with hosted.Deepgram().serving() as stand_in:
        with pytest.raises(ProtocolError, match="Deepgram did not start the call within"):
            await try_to_connect(agent_at(stand_in))


NAMES = """
audio audio_event event_id audio_base_64 ping interruption client_tool_call mcp_tool_call tool_call_id
agent_tool_response tool_name tool-calls toolCallList conversation-update messages toolCalls function name
id status-update status ended endedReason serverContent modelTurn parts inlineData mimeType audio/pcm
toolCall functionCalls FunctionCallRequest functions arguments error Error
"""
WORDS = st.sampled_from(NAMES.split())
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner),
)


@given(WORDS, st.dictionaries(WORDS, VALUES, max_size=4))
def test_any_message_is_understood_or_named_as_broken(kind, body):
    for platform in STAND_INS:
        try:
            signals = decoder(platform)(**body, type=kind)
        except ProtocolError:
            continue
        assert isinstance(signals, list)


async def test_a_client_of_the_server_cannot_spend_the_servers_key(exchange, monkeypatch):
    monkeypatch.setenv("VAPI_API_KEY", KEY)
    server = await exchange.serve({"test": scenario(ORDER)}, agents=[])
    wanted = {"scenario": "test", "agent": f"vapi:{ID}", "protocol": "vapi"}
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
        answer = await http.post(f"http://{server}/v1/calls", json=wanted)
    assert (answer.status_code, "API key, in the token." in answer.text) == (422, True)
