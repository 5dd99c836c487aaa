"""The HTTP requests with which a call to Pipecat's SmallWebRTC transport begins."""

from functools import partial
from http.client import responses
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

from pydantic import BaseModel, Field, ValidationError

from steerableplex.core.agents import Agent
from steerableplex.core.errors import refused
from steerableplex.core.net.addresses import public_address
from steerableplex.server.transports import webrtc
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Socket
from steerableplex.server.transports.webrtc import IceServer

Model = TypeVar("Model", bound=BaseModel)

_RUNNER_PAGES = ("", "/client")
"""The addresses that Pipecat's runner prints."""
_PATH_HINT = "Give the address that takes offers, such as /api/offer, or the bot's /start."
_STATUS_HINTS = {
    400: "Does it serve the SmallWebRTC transport, and has it room for another call?",
    401: "Check the token and the headers.",
    403: "Check the path, the token and the headers.",
    404: f"{_PATH_HINT} Pipecat's runner has them only with its webrtc extra.",
    405: _PATH_HINT,
}


class _Answer(BaseModel):
    sdp: str


class _Server(BaseModel):
    urls: str | list[str]
    username: str | None = None
    credential: str | None = None


class _IceConfig(BaseModel):
    servers: list[_Server] = Field(default=[], alias="iceServers")


class _Session(BaseModel):
    id: str = Field(alias="sessionId")
    ice: _IceConfig | None = Field(default=None, alias="iceConfig")

    @property
    def ice_servers(self) -> list[IceServer]:
        servers = [
            IceServer(url, server.username, server.credential)
            for server in (self.ice.servers if self.ice else [])
            for url in ([server.urls] if isinstance(server.urls, str) else server.urls)
        ]
        return [server for server in servers if server.is_usable]


def named_ice_servers(agent: Agent) -> list[IceServer]:
    login = agent.parameters.get("ice_username"), agent.parameters.get("ice_password")
    return [IceServer(url, *login) for url in filter(None, agent.parameters.get("ice_server", "").split(","))]


async def dial(agent: Agent, dialler: Dialler) -> Socket:
    url, ice_servers = urlsplit(agent.url), named_ice_servers(agent)
    if (path := url.path.rstrip("/")) in _RUNNER_PAGES:
        url = url._replace(path="/api/offer")
    elif path.endswith("/start"):
        request = {"transport": "webrtc", "body": _for_bot(agent)}
        session = await _post(dialler, url._replace(path=path).geturl(), request, _Session)
        ice_servers = ice_servers or session.ice_servers
        base = path.removesuffix("/start")
        url = url._replace(path=f"{base}/sessions/{quote(session.id, safe='')}/api/offer")
    for server in ice_servers:
        dialler.require_allowed(server.address)
    return await webrtc.call(ice_servers, partial(_exchange, agent, dialler, url.geturl()))


def _for_bot(agent: Agent) -> dict[str, Any]:
    return {**agent.scenario_parameters, **agent.session}


async def _exchange(agent: Agent, dialler: Dialler, url: str, offer: str) -> str:
    data = {"request_data": _for_bot(agent)} if _for_bot(agent) else {}
    answer = await _post(dialler, url, {"type": "offer", "sdp": offer, **data}, _Answer)
    return webrtc.allowed_answer(answer.sdp, dialler)


async def _post(dialler: Dialler, url: str, request: dict[str, Any], answer: type[Model]) -> Model:
    """Its errors are in our own words: the agent's may repeat the request."""
    response = await dialler.request("POST", url, json=request)
    if response.is_success:
        try:
            return answer.model_validate_json(response.content)
        except ValidationError:
            cause = f"it did not answer as SmallWebRTC does. {_PATH_HINT}"
    else:
        status = f"{response.status_code} {responses.get(response.status_code, '')}".strip()
        cause = f"it answered HTTP {status}. {_STATUS_HINTS.get(response.status_code, '')}".strip()
    raise refused(f"Cannot connect to {public_address(url)}: {cause}", response.status_code)
