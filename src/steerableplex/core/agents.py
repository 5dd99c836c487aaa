"""The agent under test, as a user describes it."""

import copy
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self
from urllib.parse import parse_qsl, urlsplit

from steerableplex import plugins
from steerableplex.core.advice import Surface, named
from steerableplex.core.audio.frames import HIGHEST_RATE, LOWEST_RATE
from steerableplex.core.errors import InputError, SettingError
from steerableplex.core.net.addresses import is_url, origin, public_address
from steerableplex.core.net.headers import require_sendable
from steerableplex.core.redaction import HIDDEN, Secrets
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.scenario.variables import FromEnvironment
from steerableplex.core.validation import suggest

NATIVE = "native"
CHAT = "chat"
"""The protocol of an OpenAI-compatible chat endpoint."""
FUNCTION = "function"
"""What a call's record gives as the protocol of a `TextAgent`."""
TEXT_PROTOCOLS = (CHAT, FUNCTION)
CALL_ID_HEADER = "X-SteerablePlex-Call-Id"

CREDENTIAL_NAME = re.compile(r"auth|key|token|secret|pass|sig|cookie|credential|jwt", re.IGNORECASE)
"""Such a value may change before a run is resumed. What is hidden of an agent does not depend on this."""
_PROTOCOL_SETTINGS = (
    *("parameters", "sample_rate", "agent_sample_rate", "lockstep", "twilio_auth_token"),
    *("model", "instructions", "voice", "greets", "session"),
)
_URL_SCHEMES = ("ws", "wss", "http", "https")


class ProtocolRules:
    """What a protocol says about itself before any call."""

    schemes: ClassVar[tuple[str, ...]] = ("ws", "wss")
    """How its addresses start. One such as "vapi:ID" needs no host."""
    example: ClassVar[str] = ""
    """An address, for an error to show."""
    takes: ClassVar[tuple[str, ...]] = ()
    """The settings of `Agent` that it uses, besides `token` and `headers`. Any other is refused.

    Settings of its own go in "parameters".
    """
    key_variables: ClassVar[tuple[str, ...]] = ()
    """Variables that hold the token of an agent that is given none. A server never reads them."""
    client_parameters: ClassVar[tuple[str, ...] | None] = ()
    """The parameters that a server's clients may give, or None for any. Leave out our files and ports."""
    sends_scenario_parameters: ClassVar[bool] = False
    """It hands `agent.scenario_parameters` to the agent. Otherwise a scenario that has any is refused."""
    own_parameters: ClassVar[tuple[str, ...]] = ()
    """Names that set up the connection or identify the call, and so are not a scenario's to give."""
    shows_tool_calls: ClassVar[bool] = False
    """Only then can a scenario have `called` checks."""
    is_billed: ClassVar[bool] = False
    """A call may cost money or reach a person, so a run first says how many it will make."""

    @classmethod
    def recognises(cls, url: str) -> bool:
        """Whether this address is plainly its own, though other protocols have the same scheme."""
        return False

    @classmethod
    def check(cls, agent: "Agent") -> None:
        """Raise `InputError` if the agent cannot be called, such as without a token.

        It is asked again for each scenario that has parameters.
        """

    @classmethod
    def destination(cls, agent: "Agent") -> str:
        """The URL that a call reaches first. Its host gets the token, and must pass --allow-agent."""
        return agent.url


class _Chat(ProtocolRules):
    schemes = ("http", "https")
    example = "http://localhost:8000/v1"
    takes = ("model", "instructions", "greets", "session")
    shows_tool_calls = True


def shows_tool_calls(protocol: str) -> bool:
    """False for a name that no installed protocol has."""
    return protocol in (CHAT, *plugins.names("protocols")) and _rules(protocol).shows_tool_calls


def protocols_where(holds: Callable[[type[ProtocolRules]], bool]) -> list[str]:
    """It imports every protocol."""
    every = {**plugins.loadable("protocols"), CHAT: _Chat}
    return [name for name, rules in every.items() if _is_protocol(rules) and holds(rules)]


def _is_protocol(loaded: object) -> bool:
    return isinstance(loaded, type) and issubclass(loaded, ProtocolRules)


def _rules(protocol: str) -> type[ProtocolRules]:
    if protocol not in (known := [*plugins.names("protocols"), CHAT]):
        raise SettingError("protocol", f'is "{str(protocol)[:100]}". {suggest(str(protocol), known)}')
    rules: type[ProtocolRules] = _Chat if protocol == CHAT else plugins.load("protocols", protocol)
    if not _is_protocol(rules):
        raise InputError(f'The protocol "{protocol}" must be a subclass of steerableplex.Codec.')
    return rules


def _not_carried(scenario: Scenario, carrier: str) -> InputError:
    able = ", ".join(protocols_where(lambda rules: rules.sends_scenario_parameters))
    return InputError(
        f'{scenario.name}: its "parameters" cannot reach the agent, as {carrier} has no place for them. '
        f"Leave them out, or use one of these protocols: {able}."
    )


def _scheme(address: object) -> str | None:
    """None unless the address is well formed."""
    if not isinstance(address, str):
        return None
    scheme, _, rest = address.lower().partition(":")
    if scheme in _URL_SCHEMES or rest.startswith("//"):
        return scheme if is_url(address, (scheme,)) else None
    return scheme if rest and address.isprintable() and " " not in address else None


def protocol_of(address: str) -> str:
    """The protocol that the address says. A WebSocket that says none is native."""
    scheme = _scheme(address)
    if not scheme or scheme == "ws":
        return NATIVE
    possible = protocols_where(lambda rules: scheme in rules.schemes)
    named = [name for name in possible if _rules(name).recognises(address)]
    if scheme == "wss" and not named:
        return NATIVE
    if len(choices := named or possible) > 1:
        raise SettingError("protocol", f"is needed, since this address may be for {' or '.join(choices)}.")
    # One that cannot be loaded says why, and for an unknown scheme, native says what an address is.
    return choices[0] if choices else scheme if scheme in plugins.names("protocols") else NATIVE


@dataclass(frozen=True)
class Agent:
    """An agent that listens at an address."""

    url: str = field(repr=False)
    """Its address, which for most protocols is a WebSocket's. For `chat`, the endpoint's base URL."""
    protocol: str = ""
    """Such as pcm, twilio, pipecat or chat. By default the one that the address says, or else native."""
    _: KW_ONLY
    token: str | None = field(default=None, repr=False)
    """Sent as "Authorization: Bearer". For a hosted agent, the default is the vendor's variable."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Sent with the handshake, or with each request."""
    parameters: Mapping[str, str] = field(default_factory=dict, repr=False)
    """twilio: the stream's custom parameters, and the webhook's fields. Other protocols: their settings."""
    twilio_auth_token: str | None = field(default=None, repr=False)
    """twilio: signs the webhook's requests and the stream's handshake. It is never sent."""
    sample_rate: int | None = None
    """native (24000), pcm and pipecat (16000): the rate of the audio that we send."""
    agent_sample_rate: int | None = None
    """pcm: the rate of the agent's audio, if it differs."""
    lockstep: bool = False
    """native: stop call time while either side computes. The agent must support it."""
    model: str | None = None
    """chat: the model to ask for."""
    instructions: str | None = field(default=None, repr=False)
    """openai-realtime and chat: the agent's system prompt."""
    voice: str | None = None
    """openai-realtime: the agent's voice."""
    greets: bool = False
    """openai-realtime and chat: have the agent speak first."""
    session: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """openai-realtime: further session fields, such as tools. chat: further fields of each request."""
    name: str = ""
    """What results call the agent. By default its scheme, host and port."""
    surface: Surface = field(default="python", repr=False, compare=False)
    """Where it was described, so that an error's advice names its settings as they are named there."""
    scenario_parameters: Mapping[str, str] = field(default_factory=dict, init=False, repr=False)
    """For a protocol, in a call: those of the scenario's `parameters` that the agent's own do not name."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "protocol", self.protocol or protocol_of(self.url))
        rules = _rules(self.protocol)
        self._check_address(rules)
        if not self.token and self.surface != "client":
            keys = (os.environ.get(name, "").strip() for name in rules.key_variables)
            object.__setattr__(self, "token", next(filter(None, keys), None))
        for setting in _PROTOCOL_SETTINGS:
            if getattr(self, setting) and setting not in rules.takes:
                self._refuse(setting)
        if not all(isinstance(text, str) for pair in self.parameters.items() for text in pair):
            raise SettingError("parameters", "takes only text, for names and for values.")
        for setting in ("sample_rate", "agent_sample_rate"):
            if (rate := getattr(self, setting)) is not None and not LOWEST_RATE <= rate <= HIGHEST_RATE:
                raise SettingError(setting, f"is {rate}. Give {LOWEST_RATE} to {HIGHEST_RATE}.")
        require_sendable("headers", self.headers)
        require_sendable("token", self.all_headers)
        if self.twilio_auth_token and not str(self.twilio_auth_token).strip().isprintable():
            raise SettingError("twilio_auth_token", "takes one line of text.")
        try:
            rules.check(self)
            rules.destination(self)
        except Exception as error:
            cause = plugins.explain(error, self.secrets)
            raise InputError(f"The {self.protocol} protocol cannot call this agent: {cause}") from None

    def _check_address(self, rules: type[ProtocolRules]) -> None:
        scheme = _scheme(self.url)
        if scheme in rules.schemes:
            return
        starts = [f"{each}://" if each in _URL_SCHEMES else f"{each}:" for each in rules.schemes]
        example = rules.example or "ws://localhost:8765" * ("ws" in rules.schemes)
        others = protocols_where(lambda other: scheme in other.schemes) if scheme else []
        advice = f" This one goes with the protocol {' or '.join(others)}." if others else ""
        such_as = f", such as {example}" if example else ""
        raise SettingError("url", f"needs a {' or '.join(starts)} address{such_as}.{advice}")

    @staticmethod
    def _refuse(setting: str) -> None:
        takers = protocols_where(lambda rules: setting in rules.takes)
        raise SettingError(setting, f"goes only with the protocol {' or '.join(takers)}.")

    def for_scenario(self, scenario: Scenario) -> Self:
        """With its `scenario_parameters`. Raises `InputError` if they cannot reach the agent."""
        if not scenario.parameters:
            return self
        rules = _rules(self.protocol)
        if not rules.sends_scenario_parameters:
            raise _not_carried(scenario, f"the protocol {self.protocol}")
        given = named(self.surface, "parameters")
        varied = scenario.variant.values if scenario.variant else {}
        for name in scenario.parameters:
            if name in rules.own_parameters:
                raise InputError(
                    f'{scenario.name}: for {self.protocol}, the parameter "{name}" sets up the call itself, '
                    "and a scenario cannot give it. Rename it, or give it with the agent."
                )
            if name in self.parameters and f"parameters.{name}" in varied:
                raise InputError(f'{scenario.name}: its matrix varies "{name}", so take it out of {given}.')
        agent = copy.copy(self)
        added = {name: value for name, value in scenario.parameters.items() if name not in self.parameters}
        object.__setattr__(agent, "scenario_parameters", added)
        try:
            rules.check(agent)
        except Exception as error:
            cause = plugins.explain(error, agent.secrets)
            raise InputError(
                f"{scenario.name}: {self.protocol} cannot send its parameters: {cause}"
            ) from None
        return agent

    @property
    def destination(self) -> str:
        """The URL that a call reaches first."""
        return _rules(self.protocol).destination(self)

    @property
    def is_billed(self) -> bool:
        """Whether a call may cost money or reach a person."""
        return _rules(self.protocol).is_billed

    @property
    def all_headers(self) -> dict[str, str]:
        return {**self.headers, **({"Authorization": f"Bearer {self.token.strip()}"} if self.token else {})}

    @property
    def secrets(self) -> Secrets:
        login = urlsplit(self.url).path.rpartition("@")[0]  # As in sip:user:password@host.
        values = [*self.parameters.values(), login, self.twilio_auth_token or ""]
        for text in self.scenario_parameters.values():  # The others are stored with the scenario.
            values += text.values.values() if isinstance(text, FromEnvironment) else ()
        return Secrets.of(self.url, headers=self.all_headers, values=values)

    @property
    def credentials(self) -> Secrets:
        """The `secrets` that are given as such. The others, as a path or a tenant, may be ordinary words."""
        url = urlsplit(self.url)
        headers = {name: value for name, value in self.all_headers.items() if CREDENTIAL_NAME.search(name)}
        queried = [value for name, value in parse_qsl(url.query) if CREDENTIAL_NAME.search(name)]
        return Secrets.of(
            headers=headers, values=[*queried, url.password or "", self.twilio_auth_token or ""]
        )

    @property
    def address(self) -> str:
        """Fit for a log."""
        url = urlsplit(self.url)
        host = re.search(r"@[\w.:\[\]-]+(?=(;[^@]*)?$)", url.path)  # As in sip:number@host.
        without_slashes = f"{url.scheme}:{HIDDEN}{host[0] if host else ''}"
        return self.name or (public_address(self.url) if url.netloc else without_slashes)

    @property
    def identity(self) -> str:
        """What makes this one agent and not another. It is only ever stored as a hash."""
        url = urlsplit(self.url)
        given = [*parse_qsl(url.query), *self.headers.items(), *self.parameters.items()]
        choices = sorted((name, value) for name, value in given if not CREDENTIAL_NAME.search(name))
        session = self.model, self.instructions, self.voice, self.greets, self.session
        place = self.name or origin(self.url)
        return repr((place, url.path, self.protocol, choices, session, self.sample_rate, self.lockstep))


@dataclass(frozen=True)
class TextAgent:
    """An agent that is a Python function. Calls to it are text, with no audio and no speech model."""

    reply: Callable[[str], str | Awaitable[str | None] | None]
    """Gets each line of the caller's and returns the agent's, or None to hang up. It may be async.

    Each call starts with "", which asks for the greeting. Calls come one at a time.
    """
    name: str = ""
    """What results call the agent. By default the function's name."""
    on_start: Callable[[str], object] | None = None
    """Gets each call's id before its greeting, to reset the agent or to file what `verify` will ask for."""

    protocol: ClassVar[str] = FUNCTION
    is_billed: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not callable(self.reply):
            raise SettingError("reply", "needs a function from the caller's line to the agent's.")

    def for_scenario(self, scenario: Scenario) -> Self:
        if scenario.parameters:
            raise _not_carried(scenario, "a TextAgent")
        return self

    @property
    def address(self) -> str:
        return self.name or getattr(self.reply, "__qualname__", type(self.reply).__name__)

    @property
    def identity(self) -> str:
        return self.address
