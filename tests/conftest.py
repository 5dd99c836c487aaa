import asyncio
import contextlib
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.actor.cascade.disk_cache import FOLDER_VARIABLE
from steerableplex.demo.coffee.menu import VOCABULARY
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.server.api.internal import internal_api
from steerableplex.services.stt.whisper import Whisper
from steerableplex.services.tts.piper import Piper
from tests.exchange import Exchange
from tests.remembering import Remembering
from tests.voices import kokoro_voices  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_configure(config):
    """Workers and commands inherit this. None writes to the user's cache, and a line is rehearsed once."""
    if hasattr(config, "workerinput"):
        return
    for name in [name for name in os.environ if name.startswith("STEERABLEPLEX_")]:
        del os.environ[name]
    cache = tempfile.TemporaryDirectory(prefix="steerableplex-cache-")
    config.add_cleanup(cache.cleanup)
    os.environ[FOLDER_VARIABLE] = cache.name


@pytest.fixture(scope="session")
def stt():
    return Remembering(Whisper("openai/whisper-base"))


@pytest.fixture(scope="session")
def second_stt():
    return Remembering(Whisper("openai/whisper-small"))


@pytest.fixture(scope="session")
def menu_stt():
    return Remembering(Whisper("openai/whisper-base", VOCABULARY))


@pytest.fixture(scope="session")
def john():
    return Remembering(Piper("john"))


@pytest.fixture(scope="session")
def linda():
    return Remembering(Piper("linda"))


@pytest.fixture
def transcriber(stt, second_stt):
    return Transcriber(stt, second_stt.name, lambda name: second_stt)


@pytest.fixture
def no_warm_up(monkeypatch):
    """These take half a second, to keep frames from being late. On the tests' clocks none can be."""

    def without_schema(registry, token):
        app = internal_api(registry, token)
        app.openapi = dict
        return app

    monkeypatch.setattr("steerableplex.runner.call_runner.internal_api", without_schema)
    monkeypatch.setattr("steerableplex.core.interpreter.freeze_heap", lambda: None)


@pytest.fixture
async def exchange(transcriber, john, no_warm_up, tmp_path: Path):
    """Our side of a call: the real server, director, cascade actor and scorer. No task may outlive it."""
    async with contextlib.AsyncExitStack() as stack:
        yield Exchange(stack, transcriber, CascadeActor(lambda name: john, None), tmp_path / "runs")
    if ending := [task for task in asyncio.all_tasks() if "steerableplex" in repr(task.get_coro().cr_code)]:
        _, leaked = await asyncio.wait(ending, timeout=5)
        assert not leaked
