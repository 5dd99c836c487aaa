"""Dialling out: from what a client asks for to an agent, and what each protocol lets it ask."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field, JsonValue

from steerableplex import plugins
from steerableplex.core.advice import named
from steerableplex.core.agents import Agent, ProtocolRules, protocol_of
from steerableplex.core.errors import InputError, SettingError
from steerableplex.core.scenario.model import Name, Prose
from steerableplex.core.speech import Line, Value
from steerableplex.core.validation import suggest
from steerableplex.server.protocols.native_messages import Choice

Token = Annotated[str, Field(pattern=r"^[!-~]{1,8000}$")]

_SETTINGS = (
    *("parameters", "twilio_auth_token", "sample_rate", "agent_sample_rate"),
    *("instructions", "voice", "greets", "session"),
)
"""Those of a protocol's that a client may give."""


class Dial(Choice):
    agent: Line
    protocol: str = Field(
        default="",
        description="One of /v1/protocols. By default the address's own, or else native.",
    )
    token: Token | None = Field(default=None, description="The agent's bearer token, API key or login.")
    headers: dict[Name, Prose] = Field(default={}, max_length=50)
    parameters: dict[Name, Prose] = Field(default={}, max_length=50)
    twilio_auth_token: Token | None = Field(
        default=None, description="For twilio: signs each request to the agent."
    )
    sample_rate: int | None = Field(default=None, description="Of the audio that we send.")
    agent_sample_rate: int | None = None
    agent_instructions: str | None = Field(default=None, description="The agent's system prompt.")
    agent_voice: Name | None = None
    agent_greets: bool = False
    agent_session: dict[str, JsonValue] = {}


class ProtocolOffer(Value):
    schemes: tuple[str, ...]
    example: str
    settings: list[str] = Field(description="What it takes besides a token and headers.")
    parameters: tuple[str, ...] | None = Field(
        description="The names that a client may give. Null allows any."
    )
    is_billed: bool


def protocol_offers() -> dict[str, ProtocolOffer]:
    """It imports every protocol, which during a call would delay its frames."""
    return {
        name: _offer(rules)
        for name, rules in plugins.loadable("protocols").items()
        if isinstance(rules, type) and issubclass(rules, ProtocolRules)
    }


def _offer(rules: type[ProtocolRules]) -> ProtocolOffer:
    closed = ("parameters",) if rules.client_parameters == () else ()
    return ProtocolOffer(
        schemes=rules.schemes,
        example=rules.example,
        settings=[name for name in _SETTINGS if name in rules.takes and name not in closed],
        parameters=rules.client_parameters,
        is_billed=rules.is_billed,
    )


def agent_of(request: Dial, offers: Mapping[str, ProtocolOffer]) -> Agent:
    try:
        protocol = request.protocol or protocol_of(request.agent)
        if protocol not in offers:
            raise InputError(
                f'This server has no protocol "{protocol[:100]}". {suggest(protocol[:100], offers)}'
            )
        _require_open(request.parameters, protocol, offers[protocol].parameters)
        return Agent(
            request.agent,
            protocol,
            token=request.token,
            headers=request.headers,
            parameters=request.parameters,
            twilio_auth_token=request.twilio_auth_token,
            sample_rate=request.sample_rate,
            agent_sample_rate=request.agent_sample_rate,
            instructions=request.agent_instructions,
            voice=request.agent_voice,
            greets=request.agent_greets,
            session=request.agent_session,
            surface="client",
        )
    except SettingError as error:
        setting = named("client", error.setting)
        raise InputError(f"{setting[0].upper()}{setting[1:]} {error.problem}") from None


def _require_open(parameters: Mapping[str, str], protocol: str, allowed: tuple[str, ...] | None) -> None:
    """Other parameters may name the server's own files and ports."""
    for name in parameters:
        if allowed is not None and name not in allowed:
            others = f"only {', '.join(allowed)}" if allowed else "none"
            raise InputError(
                f'A client cannot give the parameter "{name}". For {protocol} it can give {others}.'
            )
