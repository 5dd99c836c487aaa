"""What the hosted platforms have in common: an id, a key, an API, and ways to refuse a call."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import JsonValue

from steerableplex.core.advice import named
from steerableplex.core.agents import Agent
from steerableplex.core.errors import InputError, ProtocolError, refused
from steerableplex.core.net.addresses import is_url
from steerableplex.core.redaction import Secrets
from steerableplex.server.protocols.codec import CallDetails, Codec, dig
from steerableplex.server.protocols.signals import ToolCall
from steerableplex.server.protocols.tools import mocked
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Socket

BASE_URL = "base_url"
"""The parameter that names another server. In the address, a client of `serve` could send our key there."""

_MAX_QUOTED = 300
_MAX_CALLS_A_MESSAGE = 128
_ERROR_FIELDS = (("detail", "message"), ("detail",), ("message",))


class Platform(Codec):
    is_billed = True
    shows_tool_calls = True
    client_parameters = None
    own_parameters = (BASE_URL,)
    takes: ClassVar[tuple[str, ...]] = ("parameters", "session")

    title: ClassVar[str]
    api: ClassVar[str]
    """The default base URL."""
    id_name: ClassVar[str] = "agent's id"
    """What follows the colon in an address."""
    sends_scenario_parameters: ClassVar[bool] = True
    """Whether parameters fill in the agent's prompt."""

    def __init__(self, agent: Agent, call: CallDetails) -> None:
        super().__init__(agent, call)
        self.id = id_of(agent)
        self.key = (agent.token or "").strip()
        self.secrets = agent.secrets
        """These grow with what the platform gives us for one call."""
        self._tool_call_ids: set[int] = set()

    @classmethod
    def check(cls, agent: Agent) -> None:
        parts = urlsplit(agent.url)
        if parts.netloc or parts.query or parts.fragment or not parts.path.strip("./"):
            raise InputError(f"give only the {cls.id_name} after the colon, as in {cls.example}.")
        base = agent.parameters.get(BASE_URL, cls.api)
        if not is_url(base, ("https", "http", "wss", "ws")) or "?" in base or "@" in base:
            raise InputError(f"the parameter {BASE_URL} needs an address such as {cls.api}.")
        if not cls.sends_scenario_parameters and agent.parameters.keys() - {BASE_URL}:
            raise InputError(f"its only parameter is {BASE_URL}.")
        if not (agent.token or "").strip():
            raise InputError(f"it needs an API key, in {cls._key_sources(agent)}.")

    @classmethod
    def destination(cls, agent: Agent) -> str:
        scheme, _, rest = agent.parameters.get(BASE_URL, cls.api).partition(":")
        return f"{scheme.lower().replace('ws', 'http')}:{rest.rstrip('/')}"

    def variables(self, of_session: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in self.agent.parameters.items() if name != BASE_URL}
        return {**self.agent.scenario_parameters, **of_session, **given}

    @property
    def key_header(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"}

    async def start(self, dialler: Dialler) -> Socket:
        """Start the call on the platform."""
        raise NotImplementedError

    async def connect(self, dialler: Dialler) -> Socket:
        if any(goal.press for goal in self.call.scenario.goals):
            raise ProtocolError(
                f"The scenario presses keys, and {self.title} takes no DTMF on a call by id. "
                "Call the agent's phone number through SIP, or have the caller speak."
            )
        return await self.start(dialler)

    async def request(
        self, dialler: Dialler, method: str, path: str, key: Mapping[str, str] | None = None, **options: Any
    ) -> Any:
        """The JSON answer of the platform's API. `key` takes the place of `key_header`."""
        headers = {**self.agent.headers, **(key or self.key_header)}
        response = await dialler.request(method, self.agent.destination + path, headers, **options)
        try:
            body = json.loads(response.content)
        except (ValueError, RecursionError):
            body = None
        if response.is_success:
            return body
        said = next(filter(None, (dig(body, *field) for field in _ERROR_FIELDS)), "")
        status = response.status_code
        raise refused(str(self.refusal(f"HTTP {status}", said, self._advice(status))), status)

    def given(self, answer: Any, *path: str) -> str:
        """A text of the API's answer. Each that we need lets its holder into the call."""
        if not (isinstance(text := dig(answer, *path), str) and text):
            raise ProtocolError(f'The answer from {self.title} has no "{".".join(path)}". Check {BASE_URL}.')
        self.secrets |= Secrets.of(text) if is_url(text, ("ws", "wss")) else Secrets.of(values=[text])
        return text

    async def websocket(self, dialler: Dialler, path: str) -> Socket:
        """One of the API's own, which takes the key."""
        url = f"ws{self.agent.destination.removeprefix('http')}{path}"
        return await dialler.websocket(url, {**self.agent.headers, **self.key_header})

    async def signed_websocket(self, dialler: Dialler, url: str) -> Socket:
        """One whose address the API gave us. That takes no key, and may be on another host."""
        return await dialler.websocket(url, self.agent.headers if dialler.headers_for(url) else {})

    def refusal(self, code: str, said: object, advice: str = "") -> ProtocolError:
        sources = self._key_sources(self.agent)
        advice = advice or f"Check the {self.id_name}, the settings and the key ({sources})."
        return ProtocolError(f"{self.title} refused the call ({self.cause(code, said)}). {advice}")

    def cause(self, code: str, said: object) -> str:
        """A code and the platform's own words, on one line and with no secret."""
        words = " ".join(self.secrets.hide(str(said or ""), _MAX_QUOTED).split())
        return f"{code}, {words!r}" if words else code

    def is_new_tool_call(self, call_id: str) -> bool:
        """A platform may report one tool call in several messages."""
        is_new = hash(call_id) not in self._tool_call_ids
        self._tool_call_ids.add(hash(call_id))
        return is_new

    @classmethod
    def _key_sources(cls, agent: Agent) -> str:
        variables = () if agent.surface == "client" else cls.key_variables
        return " or ".join((named(agent.surface, "token"), *variables))

    def _advice(self, status: int) -> str:
        match status:
            case HTTPStatus.UNAUTHORIZED | HTTPStatus.FORBIDDEN:
                return f"Check the key ({self._key_sources(self.agent)}), and what it is permitted to do."
            case HTTPStatus.PAYMENT_REQUIRED | HTTPStatus.TOO_MANY_REQUESTS:
                return "Check the account's credit and its limit on calls at once."
            case HTTPStatus.BAD_REQUEST | HTTPStatus.NOT_FOUND | HTTPStatus.UNPROCESSABLE_ENTITY:
                return f"Check the {self.id_name} and the settings."
        return "Try again later." if status >= HTTPStatus.INTERNAL_SERVER_ERROR else f"Check {BASE_URL}."


def id_of(agent: Agent) -> str:
    return agent.url.partition(":")[2]


def section(fields: Mapping[str, Any], name: str) -> dict[str, Any]:
    """A part of the user's session that we add to."""
    if not isinstance(part := fields.get(name, {}), Mapping):
        raise InputError(f'"{name}" in its session must be a JSON object.')
    return dict(part)


def listed(body: Any, *path: str) -> list[Any]:
    return items if isinstance(items := dig(body, *path), list) else []


def to_answer(body: Any, *path: str) -> list[Any]:
    """Tool calls. Each gets a mock, which may be large."""
    if len(calls := listed(body, *path)) > _MAX_CALLS_A_MESSAGE:
        raise ProtocolError(f"more than {_MAX_CALLS_A_MESSAGE} tool calls in one message")
    return calls


def observed(name: str, arguments: JsonValue) -> ToolCall:
    """A tool call that needs no answer from us."""
    return ToolCall(name, mocked({}, name, arguments)[0].arguments)
