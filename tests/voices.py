"""Kokoro's voices, from the folder that `make test` fills."""

from functools import cache
from pathlib import Path

import pytest

from steerableplex.services.tts.interface import speaking
from steerableplex.services.tts.kokoro import FOLDER_VARIABLE, Kokoro
from tests.programs import require
from tests.remembering import Remembering

FOLDER = Path(__file__).parents[1] / ".tools" / "kokoro-voices"


def folder():
    require((FOLDER / "af_heart.bin").is_file(), "Kokoro's voices are missing. `make test` fetches them.")
    return str(FOLDER)


@cache
def kokoro(voice, language="en"):
    return Remembering(speaking(Kokoro(voice, folder()), language))


@pytest.fixture
def kokoro_voices(monkeypatch):
    """The product finds them, in this process and in any that it starts."""
    monkeypatch.setenv(FOLDER_VARIABLE, folder())
