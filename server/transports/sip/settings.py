"""An agent's SIP address and parameters, checked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from aiosipua import SipDigestAuth, expand_compact_header
from aiosipua.utils import format_addr

from steerableplex.core.agents import Agent
from steerableplex.core.errors import InputError
from steerableplex.core.net.addresses import is_url
from steerableplex.core.net.headers import require_sendable
from steerableplex.core.validation import suggest

Place = tuple[str, int]

_PORTS = {"UDP": 5060, "TCP": 5060, "TLS": 5061}
_HOST_AND_PORT = r"(?:(?P<host>[\w.-]+)|\[(?P<ipv6>[0-9a-f:.]+)\])(?::(?P<port>\d{1,5}))?"
# The library's own parser takes the options of a number, as in +1555;npdi@host, for the host's.
_ADDRESS = re.compile(
    r"(?P<scheme>sips?):(?://)?(?:(?P<user>[\w.!~*'()&=+$,;%-]+)(?::(?P<password>[!->A-~]*))?@)?"
    + _HOST_AND_PORT
    + r"(?P<options>(?:;[\w.!~*'()&=+$/:%\[\]-]+)*)(?:\?(?P<headers>[\w.!~*'()&=+$/?:%\[\]-]+))?",
    re.ASCII | re.IGNORECASE,
)
_CALLER = re.compile(r"(?:sips?:[\w.+-]+@)?[\w.+-]+", re.ASCII)
_OUR_HEADERS = {"via", "from", "to", "call-id", "cseq", "contact", "content-type", "content-length"}
_OF_ANSWERING = ("callers", "certificate")
PARAMETERS = ("from", "wait_seconds", "public_ip", "rtp_ports", "listen", *_OF_ANSWERING)
_RING_S, _AWAIT_CALL_S, LONGEST_WAIT_S = 60, 300, 3600


@dataclass(frozen=True, repr=False)
class SipSettings:
    uri: str
    """What the INVITE asks for: the address without its password and headers."""
    place: Place
    transport: str
    login: SipDigestAuth | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    caller: str = ""
    wait_s: int = _RING_S
    """For the agent to answer, or to call."""
    public_ip: str = ""
    rtp_ports: range = range(0)
    listen: Place | None = None
    callers: tuple[IPv4Network | IPv6Network, ...] = ()
    """Who may call us, besides the address's host."""
    certificate: Path | None = None

    @property
    def destination(self) -> str:
        """It holds no secret."""
        return f"{'sips' if self.transport == 'TLS' else 'sip'}://{format_addr(*self.place)}"

    @classmethod
    def of(cls, agent: Agent) -> Self:
        """Raises `InputError`, which repeats nothing of the address or of a value."""
        if not (parts := _ADDRESS.fullmatch(agent.url)):
            raise InputError(
                "its address must be like sip:NAME@HOST, or sip:NAME@HOST:5060;transport=tcp. "
                "Within a part, write @ as %40 and ? as %3F."
            )
        given, transport = agent.parameters, _transport(parts)
        for name in given:
            if name not in PARAMETERS:
                raise InputError(f'it has no parameter "{name[:40]}". {suggest(name, PARAMETERS)}')
        _check_direction(given, transport)
        place, login = _place(parts, transport, "its address"), _login(parts, agent.token)
        target = agent.url[
            parts.start("host") if parts["host"] else parts.start("ipv6") - 1 : parts.end("options")
        ]
        return cls(
            uri=f"{parts['scheme'].lower()}:{parts['user'] + '@' if parts['user'] else ''}{target}",
            place=place,
            transport=transport,
            login=login,
            headers=_with_parameters(_headers(parts["headers"] or "", agent.headers), agent),
            caller=_caller(given.get("from"), login, place[0]),
            wait_s=_wait_s(given),
            public_ip=_public_ip(given.get("public_ip")),
            rtp_ports=_rtp_ports(given.get("rtp_ports")),
            listen=_listen(given.get("listen"), transport),
            callers=_callers(given.get("callers")),
            certificate=Path(given["certificate"]) if "certificate" in given else None,
        )


def _transport(parts: re.Match[str]) -> str:
    named = re.search(r";transport=([^;]*)", parts["options"], re.IGNORECASE)
    transport, is_secure = named[1].upper() if named else "", parts["scheme"].lower() == "sips"
    if transport not in ("", *_PORTS) or (is_secure and transport == "UDP"):
        raise InputError("its transport must be udp, tcp or tls, and a sips: address goes over TLS.")
    return "TLS" if is_secure else transport or "UDP"


def _check_direction(given: Mapping[str, str], transport: str) -> None:
    if "listen" not in given:
        if any(name in given for name in _OF_ANSWERING):
            raise InputError('"callers" and "certificate" go only with the parameter "listen".')
    elif "from" in given:
        raise InputError('"from" does not go with "listen", where it is the agent that calls.')
    elif (transport == "TLS") != ("certificate" in given):
        raise InputError('to listen with TLS, give both a sips: address and the parameter "certificate".')


def _place(parts: re.Match[str], transport: str, named: str) -> Place:
    host, port = (parts["host"] or parts["ipv6"]).lower(), int(parts["port"] or _PORTS[transport])
    if not is_url(f"sip://{format_addr(host, port)}", ("sip",)):
        raise InputError(f"{named} needs a host, and a port from 1 to 65535.")
    return host, port


def _login(parts: re.Match[str], token: str | None) -> SipDigestAuth | None:
    if token:
        user, colon, password = token.strip().partition(":")
        if not (user and colon) or '"' in user:
            raise InputError("its token is the login, and must be USER:PASSWORD.")
        return SipDigestAuth(user, password)
    if not parts["password"]:
        return None
    if not (user := unquote(parts["user"])).isprintable() or '"' in user:
        raise InputError("the user in its address holds a character that no login can.")
    return SipDigestAuth(user, unquote(parts["password"]))


def _headers(in_address: str, given: Mapping[str, str]) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in in_address.split("&") if pair)
    headers = {unquote(name): unquote(value) for name, _, value in pairs} | dict(given)
    require_sendable("headers", headers)
    for name in headers:
        if (full := expand_compact_header(name).lower()) in _OUR_HEADERS:
            advice = ' The parameter "from" sets the caller ID.' * (full == "from")
            raise InputError(f"the header {full.title()} is ours to write.{advice}")
    return headers


def _with_parameters(headers: dict[str, str], agent: Agent) -> dict[str, str]:
    """Each of a scenario's is an X- header, so it can neither route the call nor replace a header."""
    if agent.scenario_parameters and "listen" in agent.parameters:
        raise InputError('they go with our INVITE, and with "listen" it is the agent that calls.')
    taken, added = {name.lower() for name in headers}, {}
    for name, value in agent.scenario_parameters.items():
        header = name if name.lower().startswith("x-") else f"X-{name}"
        try:
            require_sendable("parameters", {header: value})
        except InputError:
            raise InputError(
                f'"{name}" goes as a header, so it needs a plain name and one line of ASCII.'
            ) from None
        if header.lower() not in taken and not header.lower().startswith("x-steerableplex-"):
            added[header] = value
    return added | headers


def _caller(given: str | None, login: SipDigestAuth | None, host: str) -> str:
    if given is not None and not _CALLER.fullmatch(given):
        raise InputError('"from" takes a number or a name, such as +15550100, or sip:NAME@HOST.')
    # Most trunks look the account up by the caller's name, unless they know its number.
    user = login.username.partition("@")[0] if login else ""
    name = given or (user if _CALLER.fullmatch(user) else "steerableplex")
    return name if "@" in name else f"sip:{name}@{f'[{host}]' if ':' in host else host}"


def _wait_s(given: Mapping[str, str]) -> int:
    seconds = given.get("wait_seconds", str(_AWAIT_CALL_S if "listen" in given else _RING_S))
    if not (re.fullmatch(r"[0-9]{1,4}", seconds) and 1 <= int(seconds) <= LONGEST_WAIT_S):
        raise InputError(f'"wait_seconds" takes 1 to {LONGEST_WAIT_S}.')
    return int(seconds)


def _public_ip(given: str | None) -> str:
    try:
        return "" if given is None else str(ip_address(given))
    except ValueError:
        raise InputError('"public_ip" takes an IP address.') from None


def _rtp_ports(given: str | None) -> range:
    if given is None:
        return range(0)
    ends = re.fullmatch(r"([0-9]{1,5})-([0-9]{1,5})", given)
    first, last = (int(ends[1]), int(ends[2])) if ends else (0, 0)
    if not (0 < first <= last < 2**16 and (ports := range(first + first % 2, last + 1, 2))):
        raise InputError('"rtp_ports" takes a range with an even port for each call, such as 10000-10100.')
    return ports


def _listen(given: str | None, transport: str) -> Place | None:
    if given is None:
        return None
    if not (parts := re.fullmatch(_HOST_AND_PORT, given, re.ASCII | re.IGNORECASE)):
        raise InputError('"listen" takes a host and a port, such as 0.0.0.0:5060.')
    return _place(parts, transport, '"listen"')


def _callers(given: str | None) -> tuple[IPv4Network | IPv6Network, ...]:
    try:
        return tuple(ip_network(each.strip(), strict=False) for each in given.split(",")) if given else ()
    except ValueError:
        raise InputError('"callers" takes networks, such as 192.0.2.0/24,198.51.100.7.') from None
