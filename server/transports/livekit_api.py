"""A room that is made for one call, through LiveKit's server API. This runs on the room's own thread."""

import contextlib
import logging
from collections.abc import AsyncIterator, Iterator
from datetime import timedelta
from http.client import responses
from urllib.parse import urlsplit

import aiohttp
from google.protobuf.message import DecodeError
from livekit import api

from steerableplex.core.errors import ProtocolError
from steerableplex.core.net.addresses import is_loopback, public_address
from steerableplex.core.redaction import Secrets

_REQUEST_TIMEOUT_S = 8.0
_EMPTY_ROOM_S = 60
"""The server deletes a room that we could not, after this long."""
_TOKEN_LIFE = timedelta(minutes=10)
"""It is needed only to join. The server renews it."""
_WRONG_KEY = "Check the API key and secret in the token."
_WRONG_ADDRESS = "Is that a LiveKit server's address?"
_STATUS_HINTS = {401: _WRONG_KEY, 403: _WRONG_KEY, 404: _WRONG_ADDRESS}

logger = logging.getLogger(__name__)


class Room:
    def __init__(self, session: aiohttp.ClientSession, url: str, key: str, secret: str, name: str) -> None:
        self._url, self._key, self._secret, self._name = url, key, secret, name
        # Failover would repeat a dispatch, and at a host that the user did not name.
        self._api = api.LiveKitAPI(url, key, secret, session=session, failover=False)

    def token_for(self, identity: str) -> str:
        token = api.AccessToken(self._key, self._secret).with_identity(identity).with_ttl(_TOKEN_LIFE)
        return token.with_grants(api.VideoGrants(room_join=True, room=self._name)).to_jwt()

    async def create(self) -> None:
        with self._explained("make a room"):
            request = api.CreateRoomRequest(name=self._name, empty_timeout=_EMPTY_ROOM_S)
            await self._api.room.create_room(request)

    async def dispatch(self, agent_name: str, metadata: str) -> None:
        with self._explained("dispatch the agent"):
            request = api.CreateAgentDispatchRequest(
                agent_name=agent_name, room=self._name, metadata=metadata
            )
            await self._api.agent_dispatch.create_dispatch(request)

    async def delete(self) -> None:
        with self._explained("delete the room"):
            try:
                await self._api.room.delete_room(api.DeleteRoomRequest(room=self._name))
            except api.ServerError as error:
                if error.status != 404:  # Deleting the room is how many agents hang up.
                    raise

    @contextlib.contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        """In our own words: the server's may repeat the token."""
        try:
            yield
        except api.ServerError as error:
            status = f"{error.status} {responses.get(error.status, '')}".strip()
            cause = f"it answered HTTP {status}. {_STATUS_HINTS.get(error.status, '')}".strip()
        except DecodeError:
            cause = f"its answer is not protobuf. {_WRONG_ADDRESS}"
        except TimeoutError:
            cause = f"no answer within {_REQUEST_TIMEOUT_S:g} s."
        except aiohttp.ClientError as error:
            cause = Secrets.of(self._url).hide(str(error), 300)
        else:
            return
        raise ProtocolError(f"Cannot {action} at {public_address(self._url)}: {cause}") from None


async def _refuse_redirect(*_: object) -> None:
    raise aiohttp.ClientError("it answered with a redirect. Give the address that it redirects to.")


@contextlib.asynccontextmanager
async def temporary_room(url: str, key: str, secret: str, name: str) -> AsyncIterator[Room]:
    tracing = aiohttp.TraceConfig()
    tracing.on_request_redirect.append(_refuse_redirect)
    async with aiohttp.ClientSession(
        timeout=aiohttp.ClientTimeout(total=_REQUEST_TIMEOUT_S),
        trust_env=not is_loopback(urlsplit(url).hostname or ""),
        trace_configs=[tracing],
    ) as session:
        room = Room(session, url, key, secret, name)
        await room.create()
        try:
            yield room
        finally:
            try:
                await room.delete()
            except ProtocolError as error:  # It must not hide why the call ended.
                logger.warning("%s", error)
