"""What Twilio does before a stream: it asks the webhook, follows the TwiML, and signs each request."""

import asyncio
import base64
import contextlib
import hmac
from collections.abc import Iterator, Mapping
from http.client import responses
from urllib.parse import urldefrag, urlencode, urljoin, urlsplit

import httpx2

from steerableplex.core.advice import named
from steerableplex.core.agents import Agent
from steerableplex.core.errors import ProtocolError, refused
from steerableplex.core.net.addresses import is_loopback, is_url, public_address
from steerableplex.server.protocols.signals import Note
from steerableplex.server.protocols.twiml import Stream, read_twiml
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Socket

MAX_REQUESTS = 30
MAX_PAUSE_S = 20
"""For all of a call's <Pause> verbs. An agent may need them to get ready."""

_SIGNATURE_HEADER = "X-Twilio-Signature"
_WITHOUT_TLS = {"https": "http", "wss": "ws"}
_AS_SOCKET = {"http": "ws", "https": "wss"}


def signature(auth_token: str, url: str, form: Mapping[str, str]) -> str:
    """Over the address as its server sees it, which has a path and no login."""
    parts = urlsplit(url)
    seen = parts._replace(netloc=parts.netloc.rpartition("@")[2], path=parts.path or "/").geturl()
    signed = seen + "".join(name + form[name] for name in sorted(form))
    return base64.b64encode(hmac.digest(auth_token.encode(), signed.encode(), "sha1")).decode()


def signed_headers(agent: Agent, url: str, form: Mapping[str, str]) -> dict[str, str]:
    token = (agent.twilio_auth_token or "").strip()
    return {_SIGNATURE_HEADER: signature(token, url, form)} if token else {}


class Webhook:
    """One call's way from the webhook to its stream."""

    def __init__(self, agent: Agent, dialler: Dialler, form: Mapping[str, str]) -> None:
        self._agent, self._dialler, self._form = agent, dialler, dict(form)
        self._cookies = httpx2.Cookies()
        self.notes: list[Note] = []
        """What a caller would have met on the way."""

    async def connect(self) -> tuple[Socket, dict[str, str]]:
        """The stream, and its parameters."""
        document_url, stream = await self._follow()
        parts = urlsplit(_resolved(document_url, stream.url, "<Stream>", ("ws", "wss", "http", "https")))
        if parts.query:
            self.notes.append(Note("twilio warning", "Twilio drops the query of a <Stream>'s url."))
        url = parts._replace(scheme=_AS_SOCKET.get(parts.scheme, parts.scheme), query="").geturl()
        reached = self._as_reached(url)
        headers = self._dialler.headers_for(reached) | signed_headers(self._agent, url, {})
        with self._naming(reached, "<Stream>"):
            return await self._dialler.websocket(reached, headers), stream.parameters

    async def _follow(self) -> tuple[str, Stream]:
        url, method, pause_left_s = self._agent.url, "POST", MAX_PAUSE_S
        for _ in range(MAX_REQUESTS):
            response = await self._request(method, url)
            if response.has_redirect_location:
                url = _resolved(url, response.headers["Location"], "redirect", ("http", "https"))
                method = method if response.status_code in (307, 308) else "GET"
                continue
            if not response.is_success:
                raise refused(self._refusal(response.status_code), response.status_code)
            document = read_twiml(response.content, self._agent.secrets)
            self.notes += [Note(f"twiml {verb}", text) for verb, text in document.passed_over]
            await asyncio.sleep(pause_s := min(document.pause_s, pause_left_s))
            pause_left_s -= pause_s
            if isinstance(document.leads_to, Stream):
                return url, document.leads_to
            url = _resolved(url, document.leads_to.url, "<Redirect>", ("http", "https"))
            method, self._form["CallStatus"] = document.leads_to.method, "in-progress"
        raise ProtocolError(f"The webhook redirected {MAX_REQUESTS} times, and led to no stream.")

    async def _request(self, method: str, url: str) -> httpx2.Response:
        form = self._form if method == "POST" else {}
        if not form:
            url += ("&" if urlsplit(url).query else "?") + urlencode(self._form)
        url = str(httpx2.URL(url))  # With the escapes that it is sent with, since they are signed.
        reached = self._as_reached(url)
        headers = self._dialler.headers_for(reached) | signed_headers(self._agent, url, form)
        if kept := httpx2.Request(method, reached, cookies=self._cookies).headers.get("Cookie"):
            name = next((name for name in headers if name.lower() == "cookie"), "Cookie")
            headers[name] = "; ".join(filter(None, [headers.get(name), kept]))
        with self._naming(reached, "redirect"):
            response = await self._dialler.request(method, reached, headers, data=form)
        self._cookies.extract_cookies(response)
        return response

    def _as_reached(self, url: str) -> str:
        """An agent that is written for a TLS proxy names itself as wss://HOST, also when there is none."""
        named, webhook = urlsplit(url), urlsplit(self._agent.url)
        if webhook.scheme != "http" or named.scheme not in _WITHOUT_TLS or named.hostname != webhook.hostname:
            return url
        is_itself = named.port == webhook.port if named.port else is_loopback(named.hostname or "")
        plain = named._replace(scheme=_WITHOUT_TLS[named.scheme], netloc=webhook.netloc.rpartition("@")[2])
        return plain.geturl() if is_itself else url

    @contextlib.contextmanager
    def _naming(self, url: str, source: str) -> Iterator[None]:
        """Says where an address came from. The agent chose its host, which may repeat a credential."""
        try:
            yield
        except ProtocolError as error:
            if urlsplit(url).netloc == urlsplit(self._agent.url).netloc:
                raise
            address = public_address(url)
            cause = str(error).replace(address, self._agent.secrets.hide(address, 300))
            raise ProtocolError(f"The webhook's {source} leads to another server. {cause}") from None

    def _refusal(self, status: int) -> str:
        hint = ""
        auth_token = named(self._agent.surface, "twilio_auth_token")
        if status in (404, 405):
            hint = "Check the path, which must take a POST."
        elif status in (400, 401, 403) and self._agent.twilio_auth_token:
            hint = f"Check {auth_token}, and that the agent validates the address that it is called at."
        elif status in (400, 401, 403):
            hint = f"If it checks Twilio's signature, give {auth_token}."
        answer = f"{status} {responses.get(status, '')}".strip()
        return f"The webhook at {public_address(self._agent.url)} answered HTTP {answer}. {hint}".strip()


def _resolved(base: str, url: str, source: str, schemes: tuple[str, ...]) -> str:
    """A fragment holds settings for Twilio, and is not sent."""
    with contextlib.suppress(ValueError, httpx2.InvalidURL):
        if is_url(whole := urldefrag(urljoin(base, url)).url, schemes):
            return str(httpx2.URL(whole))
    raise ProtocolError(f"The webhook's {source} has no {schemes[0]}:// or {schemes[1]}:// address.")
