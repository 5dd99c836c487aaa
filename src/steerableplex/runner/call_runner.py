"""Makes voice calls in this process: the server's call loop, with a director beside it and a scorer."""

import contextlib
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from steerableplex.config import DirectorSettings
from steerableplex.core.interpreter import audio_protected
from steerableplex.core.net.listening import address_of, bind
from steerableplex.core.side_loop import SideLoop, side_loop
from steerableplex.director.client import Server
from steerableplex.director.service import Director, direct
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.scorer import Scorer
from steerableplex.runner.observer import Observer
from steerableplex.runner.tokens import stored_token
from steerableplex.server.api.guard import Access
from steerableplex.server.api.internal import internal_api
from steerableplex.server.api.public import steering_api
from steerableplex.server.api.web import serving
from steerableplex.server.registry import CallRegistry

INTERNAL_PORT = 8001


@dataclass(frozen=True)
class CallRunner:
    registry: CallRegistry
    scorer: Scorer
    scoring: SideLoop
    """Matching words in a long call would otherwise delay the frames of the next."""

    def conclude(self, folder: Path, fresh: bool = True) -> Awaitable[Result]:
        private = self.registry.private.pop(folder.name, None)
        return self.scoring.start(self.scorer.conclude(folder, fresh, private))

    @contextlib.asynccontextmanager
    async def directed(
        self, settings: DirectorSettings, director: Callable[[], Director], observer: Observer
    ) -> AsyncIterator[None]:
        """Serve the internal API, with a director behind it unless that is external."""
        async with contextlib.AsyncExitStack() as stack:
            if settings.steer_port is not None:
                steering = stack.enter_context(bind("127.0.0.1", settings.steer_port))
                await stack.enter_async_context(
                    serving(steering_api(lambda: self.registry, Access()), steering)
                )
                observer.notice(f"Steer the calls at http://{address_of(steering)}/v1/calls")
            token, listening = (
                internal_token(settings),
                stack.enter_context(bind_internal(settings, observer)),
            )
            await stack.enter_async_context(self.open_to_directors(listening, token))
            if not settings.external:
                server = Server(f"http://{address_of(listening)}", token)
                directing = await stack.enter_async_context(side_loop("director"))
                stack.callback(directing.start(direct(server, director())).cancel)
            await self.registry.director_found.wait()
            stack.enter_context(audio_protected())
            yield

    @contextlib.asynccontextmanager
    async def open_to_directors(self, listening: socket.socket, token: str) -> AsyncIterator[None]:
        async with serving(internal_api(self.registry, token), listening):
            try:
                yield
            finally:
                self.registry.close()


def internal_token(settings: DirectorSettings) -> str:
    if settings.token or not settings.external:
        return settings.token or secrets.token_urlsafe()
    return stored_token("internal", settings.token_dir)


def bind_internal(settings: DirectorSettings, observer: Observer) -> socket.socket:
    listening = bind(
        settings.host, INTERNAL_PORT * settings.external if settings.port is None else settings.port
    )
    if settings.external:
        observer.notice(
            f"Waiting for a director: steerableplex director --server http://{address_of(listening)}"
        )
    return listening
