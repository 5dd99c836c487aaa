"""Each bundled agent, with its own STT and voice."""

from collections.abc import Callable, Set
from dataclasses import replace
from pathlib import Path

from steerableplex.config import WHISPER
from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH
from steerableplex.core.scenario.yaml_file import read_bounded
from steerableplex.demo.bundled import AGENT_VOICE
from steerableplex.demo.clinic.config import ClinicConfig
from steerableplex.demo.clinic.receptionist import Receptionist
from steerableplex.demo.clinic.records import records_in
from steerableplex.demo.coffee import menu
from steerableplex.demo.coffee.barista import Barista
from steerableplex.demo.coffee.shop import Defect
from steerableplex.demo.phone import Phone
from steerableplex.demo.unscripted import Unscripted
from steerableplex.services.llm.chat import EndpointChat
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.stt.whisper import Whisper
from steerableplex.services.tts.piper import Piper
from steerableplex.services.tts.providers import load_voice

# A model on a CPU is slow, and in lockstep the caller waits for up to two minutes.
_LLM_TIMEOUT_S = 100.0


def coffee(greets: bool, quirks: float, defects: Set[Defect]) -> Barista:
    return Barista(Whisper(WHISPER, menu.VOCABULARY), Piper(AGENT_VOICE), greets, quirks, defects)


def clinic(config: Callable[[Phone], ClinicConfig], language: str = ENGLISH) -> Receptionist:
    records = records_in(language)
    stt, voice = Whisper(WHISPER, records.vocabulary), load_voice(records.voice, language)
    return Receptionist(stt, voice, config, language=language)


def unscripted(prompt: Path, llm: Endpoint | None) -> Unscripted:
    if not llm:
        raise InputError("--prompt needs an LLM. Give --llm-url and --llm-model.")
    text = read_bounded(prompt).decode(errors="replace").strip()
    chat = EndpointChat(replace(llm, timeout_s=_LLM_TIMEOUT_S))
    return Unscripted(Whisper(WHISPER), Piper(AGENT_VOICE), chat, text)
