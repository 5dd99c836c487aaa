"""From settings to the parts of a call: the director, the actor and the scorer."""

import socket
from collections.abc import Iterable
from types import ModuleType

from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.actor.cascade.disk_cache import DiskCache, default_folder
from steerableplex.actor.cascade.sound_check import SoundCheck
from steerableplex.actor.duplex.settings import NEEDS_EXTRA
from steerableplex.actor.interface import Actor
from steerableplex.actor.wording import LineWriter
from steerableplex.config import Settings
from steerableplex.core.audio.frames import Audio
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.model import LineConditions
from steerableplex.director.readers.embedded import EmbeddedReader
from steerableplex.director.readers.llm import LlmReader
from steerableplex.director.service import Director
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.judge import Judge
from steerableplex.evaluation.scorer import Scorer
from steerableplex.runner.fetching import fetch_models
from steerableplex.server.call.line import PhoneLine
from steerableplex.services.llm.chat import EndpointChat
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.stt.interface import STT
from steerableplex.services.stt.providers import load_stt, stt_name
from steerableplex.services.tts.providers import Voices

_JUDGE_RETRIES = 5


def new_director(llm: Endpoint | None = None) -> Director:
    return Director(LlmReader(EndpointChat(llm)) if llm else EmbeddedReader())


def new_judge(settings: Settings) -> Judge | None:
    endpoint = settings.judge_endpoint
    return Judge(EndpointChat(endpoint, _JUDGE_RETRIES)) if endpoint else None


def load_scorer(settings: Settings, voices: Iterable[str | None] = ()) -> Scorer:
    """The `voices` are fetched first, so that a mistyped one is refused before a long download."""
    speech = settings.speech
    fetch_models(speech, voices)
    transcriber = Transcriber(
        load_stt(speech.stt, background=True),
        stt_name(speech.second_stt),
        lambda _: load_stt(speech.second_stt, background=True),
    )
    return Scorer(transcriber, new_judge(settings), settings.verify_headers)


def by_telephone(audio: Audio) -> Audio:
    return PhoneLine(LineConditions(telephone=True), seed=0).degrade(audio)


def load_actor(settings: Settings, stt: STT | None = None, engine: socket.socket | None = None) -> Actor:
    """With `stt`, the cascade actor listens to its lines before a call.

    The duplex actor starts an engine of its own, unless it is given a connection to one.
    """
    duplex = settings.caller.duplex
    wording = LineWriter(EndpointChat(settings.llm, retries=2)) if settings.llm else None
    if not duplex.chosen:
        sound_check = SoundCheck(stt, by_telephone, DiskCache(default_folder())) if stt else None
        voices = Voices(settings.speech.tts, settings.speech.tts_voice)
        return CascadeActor(voices.load, wording, sound_check, voices)
    client = duplex_client()
    actor: Actor = (
        client.actor_on(engine, duplex, wording) if engine else client.actor_on_own_engine(duplex, wording)
    )
    return actor


def duplex_client() -> ModuleType:
    try:
        from steerableplex.actor.duplex.process import client
    except ModuleNotFoundError as error:
        raise InputError(NEEDS_EXTRA.format(error)) from error
    return client
