"""An event loop for one provider, which the call's loop and the scorer's can both use."""

import asyncio
import os
import threading
import weakref
from collections.abc import Awaitable, Callable
from typing import TypeVar

from steerableplex import plugins
from steerableplex.core.agents import CREDENTIAL_NAME
from steerableplex.core.errors import InputError, ModelError, WordingError
from steerableplex.core.redaction import Secrets
from steerableplex.services.worker import give_way

HANGS_AFTER_S = 180.0

T = TypeVar("T")


class OwnLoop:
    """A client stays on one loop, and code that blocks delays no frame. It ends when it is dropped."""

    def __init__(self, name: str) -> None:
        self._name = name
        loop = self._loop = asyncio.new_event_loop()

        def run() -> None:
            give_way()
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.get_loop().run_forever()

        threading.Thread(target=run, name=name, daemon=True).start()
        weakref.finalize(self, loop.call_soon_threadsafe, loop.stop).atexit = False

    def wait(self, job: Callable[[], Awaitable[T]]) -> T:
        return asyncio.run_coroutine_threadsafe(self._attempt(job), self._loop).result()

    async def run(self, job: Callable[[], Awaitable[T]]) -> T:
        running = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._attempt(job), self._loop))
        try:
            return await asyncio.wait_for(running, HANGS_AFTER_S)
        except TimeoutError:
            raise ModelError(f"{self._name} gave no answer within {HANGS_AFTER_S:g} s.") from None

    def call(self, job: Callable[[], T]) -> T:
        async def called() -> T:
            return job()

        return self.wait(called)

    async def _attempt(self, job: Callable[[], Awaitable[T]]) -> T:
        try:
            return await job()
        except (InputError, ModelError, WordingError):
            raise
        except Exception as error:
            # Only the provider knows its keys, and it most likely read them from the environment.
            cause = plugins.explain(error, Secrets.of(values=_environment_secrets()))
            raise ModelError(f"{self._name} failed: {cause}") from None


def _environment_secrets() -> list[str]:
    return [value for name, value in os.environ.items() if CREDENTIAL_NAME.search(name)]
