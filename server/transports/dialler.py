"""A protocol's way to the network. It reaches only allowed hosts, and gives credentials only to the agent."""

import asyncio
from collections.abc import Collection, Mapping
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

import httpx2

from steerableplex.core.agents import CALL_ID_HEADER, Agent
from steerableplex.core.errors import ProtocolError
from steerableplex.core.net.addresses import is_loopback, is_url, public_address
from steerableplex.core.net.bounded_http import BoundedClient
from steerableplex.core.redaction import Secrets
from steerableplex.server.transports.interface import Socket
from steerableplex.server.transports.websocket import dial, tls_context

REQUEST_TIMEOUT_S = 15.0

_PORTS = {"ws": 80, "http": 80, "wss": 443, "https": 443}


def is_allowed(address: str, allowed: Collection[str] | None) -> bool:
    """`allowed` holds hosts, with or without a port, networks and whole addresses. None allows any."""
    if allowed is None:
        return True
    host, port, _ = _server(address) or (None, None, None)
    if any(name in allowed for name in (address.lower(), *([host, f"{host}:{port}"] if host else []))):
        return True
    return any(_is_within(host or "", network) for network in allowed)


def _is_within(host: str, network: str) -> bool:
    try:
        return ip_address(host) in ip_network(network)
    except ValueError:
        return False


def _server(address: str) -> tuple[str | None, int | None, bool] | None:
    """The host, the port and whether it has TLS. URL parsers disagree about a host beside a backslash."""
    scheme = address.partition(":")[0].lower()
    if not is_url(address, (scheme,)) or "\\" in (parts := urlsplit(address)).netloc:
        return None
    return parts.hostname, parts.port or _PORTS.get(scheme), scheme in ("wss", "https")


class Dialler:
    """How a `Codec` connects. It obeys --allow-agent, follows no redirect, and raises `ProtocolError`."""

    def __init__(self, agent: Agent, call_id: str, allowed: Collection[str] | None = None) -> None:
        self._agent, self._call_id, self._allowed = agent, call_id, allowed

    def allows(self, url: str) -> bool:
        """Whether --allow-agent lets us reach it."""
        return is_allowed(url, self._allowed)

    def require_allowed(self, url: str) -> None:
        """For a protocol that connects by other means, before each host that it reaches."""
        if not self.allows(url):
            advice = "Whoever runs it can allow that host."
            raise ProtocolError(f"This server may not dial {public_address(url)}. {advice}")

    def headers_for(self, url: str) -> dict[str, str]:
        """The agent's token and headers if this is its own server, and otherwise none."""
        own = self._agent.destination
        is_own = url == own or ((server := _server(url)) and server == _server(own))
        return self._agent.all_headers if is_own else {}

    async def websocket(self, url: str, headers: Mapping[str, str] | None = None) -> Socket:
        """Open a WebSocket. `headers` take the place of `headers_for(url)`."""
        return await dial(url, *self._prepare(url, ("ws", "wss"), headers))

    async def request(
        self, method: str, url: str, headers: Mapping[str, str] | None = None, **options: Any
    ) -> httpx2.Response:
        """One HTTP request, with httpx's `json`, `data` or `params`. The answer may have any status."""
        sent, secrets = self._prepare(url, ("http", "https"), headers)
        tls, is_local = await asyncio.to_thread(tls_context), is_loopback(urlsplit(url).hostname or "")
        try:
            async with BoundedClient(timeout=REQUEST_TIMEOUT_S, verify=tls, trust_env=not is_local) as client:
                return await client.request(method, url, headers=sent, **options)
        except httpx2.HTTPError as error:
            cause = secrets.hide(str(error) or type(error).__name__, 300)
            raise ProtocolError(f"Cannot connect to {public_address(url)}: {cause}") from None

    def _prepare(
        self, url: str, schemes: tuple[str, str], headers: Mapping[str, str] | None
    ) -> tuple[dict[str, str], Secrets]:
        if not is_url(url, schemes):
            raise ProtocolError(f"The protocol led to an address that is not {'://, or '.join(schemes)}://.")
        self.require_allowed(url)
        given = self.headers_for(url) if headers is None else headers
        return {**given, CALL_ID_HEADER: self._call_id}, self._agent.secrets | Secrets.of(url, headers=given)
