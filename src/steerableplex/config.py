"""A simulator's settings. Importing this loads no model library."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.core.advice import Surface
from steerableplex.core.agents import Agent
from steerableplex.core.errors import SettingError
from steerableplex.core.net.headers import require_sendable
from steerableplex.core.redaction import Secrets
from steerableplex.core.speech import Sampling
from steerableplex.services.llm.endpoint import Endpoint

MOST_CONCURRENCY = 100_000
OPENAI_URL = "https://api.openai.com/v1"
WHISPER = "openai/whisper-base"

_STRONGER_WHISPER = "openai/whisper-small"
_JUDGE_TIMEOUT_S = 120.0
_MOST_CALLS_BY_DEFAULT = 12
_MOST_CALLS_ON_ENDPOINTS = 4
"""An endpoint's rate limit shows only when a call has already met it."""
_CALLS_A_CORE = 3
_MOST_CALLS_A_PROCESS = 24


@dataclass(frozen=True, kw_only=True)
class SpeechSettings:
    """The speech models. Text mode loads none of them."""

    stt: str | Endpoint = WHISPER
    """Transcribes the call: a Whisper repository or folder, "parakeet", a .nemo file, a plug-in's NAME or
    NAME:MODEL, or an OpenAI-compatible endpoint. "openai:MODEL" is OpenAI's own, with OPENAI_API_KEY."""
    second_stt: str | Endpoint = ""
    """The stronger STT model, which confirms what a verdict rests on. By default Whisper small, but an
    endpoint in `stt` listens again itself."""
    tts: str | Endpoint = "piper"
    """Voices the caller: "piper", a plug-in's NAME or NAME:MODEL, "openai:MODEL", or an endpoint."""
    tts_voice: str | None = None
    """The voice for scenarios that name none. By default the provider's first, and an endpoint's "alloy"."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "stt", _provider("stt", self.stt))
        second = self.second_stt or (self.stt if isinstance(self.stt, Endpoint) else _STRONGER_WHISPER)
        object.__setattr__(self, "second_stt", _provider("second_stt", second))
        object.__setattr__(self, "tts", _provider("tts", self.tts))

    @property
    def endpoints(self) -> list[Endpoint]:
        return [each for each in (self.stt, self.second_stt, self.tts) if isinstance(each, Endpoint)]


def _provider(setting: str, choice: object) -> str | Endpoint:
    if isinstance(choice, Endpoint):
        return choice
    if not isinstance(choice, str) or not choice or "://" in choice:
        flag = f"--{setting.replace('_', '-')}-url"
        raise SettingError(setting, f"needs a name. An address goes in {flag}, or in Endpoint(url, model).")
    name, _, model = choice.partition(":")
    if name != "openai":
        return choice
    if not model or not (key := os.environ.get("OPENAI_API_KEY")):
        raise SettingError(setting, 'is OpenAI\'s. Give it as "openai:MODEL", and set OPENAI_API_KEY.')
    return Endpoint(OPENAI_URL, model, key)


@dataclass(frozen=True, kw_only=True)
class CallerSettings:
    """The actor that voices the caller."""

    duplex: DuplexSettings = field(default_factory=DuplexSettings)
    """With a model, the duplex actor speaks in place of TTS."""
    sampling: Sampling = field(default_factory=Sampling)
    """How the duplex actor samples."""


@dataclass(frozen=True, kw_only=True)
class DirectorSettings:
    """Where the director runs, and who else may steer."""

    external: bool = False
    """Start none, and wait for `steerableplex director`."""
    host: str = "127.0.0.1"
    """The address of the internal API, through which the director steers."""
    port: int | None = None
    """Its port. By default 8001 for an external director, and otherwise any free one."""
    token: str | None = field(default=None, repr=False)
    """Its token. By default one is generated."""
    token_dir: Path | None = None
    """Where a generated token is kept for an external director. By default this user's state folder."""
    steer_port: int | None = None
    """A local port on which people can steer the live calls."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that a simulator is set up with. The defaults need no key and no GPU."""

    llm: Endpoint | None = None
    """An OpenAI-compatible endpoint for the director, for goals in free text, and for `judge` checks."""
    judge: Endpoint | None = None
    """Another endpoint for `judge` checks."""
    verify_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Sent with each `verify` request."""
    concurrency: int | None = None
    """Calls at once. By default as many as the machine and the agent keep up with, up to 12."""
    ray: str | None = None
    """The HOST:PORT of a Ray cluster's head, to spread the calls over."""
    speech: SpeechSettings = field(default_factory=SpeechSettings)
    caller: CallerSettings = field(default_factory=CallerSettings)
    director: DirectorSettings = field(default_factory=DirectorSettings)
    surface: Surface = field(default="python", repr=False, compare=False)
    """Where these were given, so that an error's advice names them as they are named there."""

    def __post_init__(self) -> None:
        require_sendable("verify_headers", self.verify_headers)
        if self.concurrency is not None and not 1 <= self.concurrency <= MOST_CONCURRENCY:
            raise SettingError("concurrency", f"is {self.concurrency}. Give 1 to {MOST_CONCURRENCY}.")
        if self.ray and self.director.steer_port is not None:
            raise SettingError(
                "steer_port", "steers the calls of this process, and on Ray it holds none. Leave one out."
            )

    @property
    def judge_endpoint(self) -> Endpoint | None:
        chosen = self.judge or self.llm
        return chosen and replace(chosen, timeout_s=max(chosen.timeout_s, _JUDGE_TIMEOUT_S))

    @property
    def chosen_calls(self) -> int | None:
        return self.concurrency or self.caller.duplex.max_calls

    @property
    def most_calls(self) -> int:
        is_metered = self.llm or self.speech.endpoints
        return self.chosen_calls or (_MOST_CALLS_ON_ENDPOINTS if is_metered else _MOST_CALLS_BY_DEFAULT)

    def most_calls_to(self, agent: Agent) -> int:
        return self.concurrency or (1 if agent.is_billed else self.most_calls)

    @property
    def models(self) -> str:
        """The choices that make two runs unlike."""
        duplex = self.caller.duplex
        names = [each and each.model + (each.reasoning_effort or "") for each in (self.llm, self.judge)]
        actor = self.caller.sampling, duplex.model, duplex.adapter
        stt, tts = (getattr(choice, "model", choice) for choice in (self.speech.stt, self.speech.tts))
        voice = (
            [] if (tts, self.speech.tts_voice) == (SpeechSettings.tts, None) else [tts, self.speech.tts_voice]
        )
        return repr((names, stt, actor, duplex.cache_bits, *voice))

    @property
    def secrets(self) -> Secrets:
        found = Secrets.of(headers=self.verify_headers)
        for endpoint in filter(None, (self.llm, self.judge, *self.speech.endpoints)):
            found |= endpoint.secrets
        return found


def calls_in_real_time(processes: int = 1) -> int:
    """How many calls this machine's cores hold with room to spare, with STT and TTS on them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(_MOST_CALLS_A_PROCESS * processes, _CALLS_A_CORE * cores))
