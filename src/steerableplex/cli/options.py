"""The settings that several commands share. Each is a flag, and a `STEERABLEPLEX_*` variable."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter
from cyclopts.validators import Number
from pydantic import ValidationError

from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.config import (
    OPENAI_URL,
    WHISPER,
    CallerSettings,
    DirectorSettings,
    Settings,
    SpeechSettings,
)
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import HIGHEST_RATE, LOWEST_RATE
from steerableplex.core.errors import InputError, SettingError
from steerableplex.core.scenario.files import load_scenarios
from steerableplex.core.scenario.keys import with_keys
from steerableplex.core.scenario.model import BACKGROUNDS, Scenario
from steerableplex.core.scenario.tags import TagFilter
from steerableplex.core.scenario.variables import NAME
from steerableplex.core.speech import Sampling
from steerableplex.core.validation import describe
from steerableplex.services.llm.endpoint import Endpoint

Port = Annotated[int, Parameter(validator=Number(gte=0, lte=65535))]
Count = Annotated[int, Parameter(validator=Number(gte=1, lte=100_000))]
Seed = Annotated[int, Parameter(validator=Number(gte=0, lt=2**31))]
Rate = Annotated[int, Parameter(validator=Number(gte=LOWEST_RATE, lte=HIGHEST_RATE))]
Lines = Annotated[list[str], Parameter(env_var_split=lambda kind, value: value.splitlines())]


def _is_share(kind: object, share: float) -> None:
    if not 0 <= share <= 1:
        raise ValueError("Give a share from 0 to 1, such as 0.95.")


PassRate = Annotated[float, Parameter(validator=_is_share)]

AsJson = Annotated[bool, Parameter(name="--json")]
ScenarioPath = Annotated[Path, Parameter(name="SCENARIO", show_env_var=False)]


def _headers(setting: str, lines: list[str]) -> dict[str, str]:
    pairs = [line.partition(":") for line in lines]
    if not all(colon for _, colon, _ in pairs):  # The value is likely a secret, and stays out of the message.
        raise SettingError(setting, 'takes "Name: value", on one line of ASCII.')
    return {name.strip(): value.strip() for name, _, value in pairs}


def _endpoint(role: str, url: str | None, model: str | None, key: str, *tuning: Any) -> Endpoint | None:
    if not url and not model:
        return None
    if not url or not model:
        raise InputError(f"--{role}-url and --{role}-model go together.")
    try:
        return Endpoint(url, model, key, *tuning)
    except SettingError as error:
        raise SettingError(f"--{role}-{error.setting}", error.problem) from None


@Parameter(name="*", group="LLM")
@dataclass(frozen=True)
class LlmFlags:
    llm_url: str | None = None
    """An OpenAI-compatible endpoint. It reads the agent, words free-text goals, and judges. Optional."""
    llm_model: str | None = None
    """The model at that endpoint."""
    llm_key: str = field(default="", repr=False)
    """Its API key. Prefer the variable: other users can read a command line."""
    llm_timeout: Annotated[float, Parameter(validator=Number(gt=0, lte=50))] = 15.0
    """Seconds that the director waits for one answer."""
    llm_reasoning_effort: str | None = None
    """Such as "low". By default a reasoning model gets its lowest in a call, and its own as judge."""

    @property
    def tuning(self) -> tuple[float, str | None]:
        return self.llm_timeout, self.llm_reasoning_effort

    @property
    def endpoint(self) -> Endpoint | None:
        return _endpoint("llm", self.llm_url, self.llm_model, self.llm_key, *self.tuning)


@Parameter(name="*", group="Verdict")
@dataclass(frozen=True)
class VerdictFlags:
    judge_url: str | None = None
    """An endpoint for `judge:` checks, if not that of --llm-url."""
    judge_model: str | None = None
    """The judge's model, if not --llm-model."""
    judge_key: str = field(default="", repr=False)
    """The API key for --judge-url."""
    verify_header: Lines = field(default_factory=list, repr=False)
    """A header, "Name: value", for `verify:` requests. Repeat for more."""

    def judge(self, llm: LlmFlags) -> Endpoint | None:
        if self.judge_url:
            return _endpoint("judge", self.judge_url, self.judge_model, self.judge_key, *llm.tuning)
        if self.judge_model:
            return _endpoint("llm", llm.llm_url, self.judge_model, llm.llm_key, *llm.tuning)
        return None


def _provider(
    role: str, choice: str, url: str | None, model: str | None, key: str, timeout_s: float
) -> str | Endpoint:
    """One of the speech models, by its name or by its endpoint's flags."""
    name, _, named = choice.partition(":")
    if name == "openai":
        key = key or ("" if url else os.environ.get("OPENAI_API_KEY", ""))
        url, model = url or (OPENAI_URL if key else None), model or named
        return (url and _endpoint(role, url, model, key, timeout_s)) or choice
    if url and choice != getattr(SpeechSettings, role.replace("-", "_")):
        raise InputError(f"--{role} and --{role}-url each choose a model. Leave one out.")
    return _endpoint(role, url, model, key, timeout_s) or choice


@Parameter(name="*", group="Speech")
@dataclass(frozen=True)
class SpeechFlags:
    stt: Annotated[str, Parameter(alias="--asr")] = WHISPER
    """STT: a Whisper repository or folder, "parakeet", a .nemo file, or a plug-in's NAME or NAME:MODEL."""
    stt_url: str | None = None
    """An OpenAI-compatible endpoint to transcribe with instead."""
    stt_model: str | None = None
    """The model at that endpoint."""
    stt_key: str = field(default="", repr=False)
    """Its API key. Prefer the variable: other users can read a command line."""
    second_stt: Annotated[str, Parameter(alias="--second-asr", show_default=False)] = ""
    """The stronger STT model, which confirms a verdict. By default Whisper small, or that of --stt-url."""
    second_stt_url: str | None = None
    """An endpoint for it, if not that of --stt-url."""
    second_stt_model: str | None = None
    """The stronger model at the endpoint."""
    second_stt_key: str = field(default="", repr=False)
    """The API key for --second-stt-url."""
    speech_timeout: Annotated[float, Parameter(validator=Number(gt=0, lte=120))] = 15.0
    """Seconds to wait for one answer of an STT or TTS endpoint. A call in real time waits at most 5."""

    @property
    def settings(self) -> SpeechSettings:
        stt = _provider("stt", self.stt, self.stt_url, self.stt_model, self.stt_key, self.speech_timeout)
        url, key = self.second_stt_url, self.second_stt_key
        if self.second_stt_model and not url and isinstance(stt, Endpoint):
            url, key = stt.url, key or stt.key
        second = _provider(
            "second-stt", self.second_stt, url, self.second_stt_model, key, self.speech_timeout
        )
        return SpeechSettings(stt=stt, second_stt=second)


@Parameter(name="*", group="Speech")
@dataclass(frozen=True)
class TtsFlags:
    tts: str = "piper"
    """What voices the caller: "piper" (which has Kokoro's voices too), "kokoro:FOLDER", or a plug-in."""
    tts_url: str | None = None
    """An OpenAI-compatible endpoint to speak with instead."""
    tts_model: str | None = None
    """The model at that endpoint."""
    tts_key: str = field(default="", repr=False)
    """Its API key."""
    tts_voice: str | None = None
    """The voice for scenarios that name none. By default the language's, and "alloy" for an endpoint."""

    def over(self, speech: SpeechSettings, timeout_s: float) -> SpeechSettings:
        tts = _provider("tts", self.tts, self.tts_url, self.tts_model, self.tts_key, timeout_s)
        return replace(speech, tts=tts, tts_voice=self.tts_voice)


@Parameter(name="*", group="Caller")
@dataclass(frozen=True)
class CallerFlags:
    text_temperature: float = Sampling().text_temperature
    """How the duplex actor samples text."""
    audio_temperature: float = Sampling().audio_temperature
    """How the duplex actor samples audio."""

    @property
    def sampling(self) -> Sampling:
        try:
            return Sampling(text_temperature=self.text_temperature, audio_temperature=self.audio_temperature)
        except ValidationError as error:
            raise InputError(describe(error.errors()[0])) from error


@Parameter(name="*", group="Duplex actor")
@dataclass(frozen=True)
class DuplexFlags(DuplexSettings):
    pass


@Parameter(name="*", group="Director")
@dataclass(frozen=True)
class DirectorFlags:
    director: Literal["embedded", "external"] = "embedded"
    """With "external", start none, and wait for `steerableplex director`."""
    internal_host: str = "127.0.0.1"
    """The address of the internal API."""
    internal_port: Port | None = None
    """Its port. By default 8001 for an external director, and otherwise any free one."""
    internal_token: str | None = field(default=None, repr=False)
    """Its token. By default one is generated, and kept in --token-dir."""
    token_dir: Path | None = None
    """Where generated tokens are kept. By default this user's state folder."""

    def settings(self, steer_port: int | None = None) -> DirectorSettings:
        return DirectorSettings(
            external=self.director == "external",
            host=self.internal_host,
            port=self.internal_port,
            token=self.internal_token,
            token_dir=self.token_dir,
            steer_port=steer_port,
        )


@Parameter(name="*")
@dataclass(frozen=True)
class ScoringFlags:
    """The models that judging a call takes."""

    llm: LlmFlags = field(default_factory=LlmFlags)
    verdict: VerdictFlags = field(default_factory=VerdictFlags)
    speech: SpeechFlags = field(default_factory=SpeechFlags)

    def settings(self, **others: Any) -> Settings:
        return Settings(
            llm=self.llm.endpoint,
            judge=self.verdict.judge(self.llm),
            verify_headers=_headers("verify_headers", self.verdict.verify_header),
            speech=self.speech.settings,
            surface="cli",
            **others,
        )


@Parameter(name="*")
@dataclass(frozen=True)
class ModelFlags(ScoringFlags):
    """Those, and the models that making one takes."""

    tts: TtsFlags = field(default_factory=TtsFlags)
    caller: CallerFlags = field(default_factory=CallerFlags)
    duplex: DuplexFlags = field(default_factory=DuplexFlags)

    def settings(self, **others: Any) -> Settings:
        duplex = DuplexSettings(**vars(self.duplex))
        caller = CallerSettings(duplex=duplex, sampling=self.caller.sampling)
        settings = super().settings(caller=caller, **others)
        return replace(settings, speech=self.tts.over(settings.speech, self.speech.speech_timeout))


@Parameter(name="*", group="Reports")
@dataclass(frozen=True)
class ExportFlags:
    junit: Path | None = None
    """Write JUnit XML to this file."""
    csv: Path | None = None
    """Write one row for each call to this file."""
    html: Path | None = None
    """Write the report to this file."""
    markdown: Path | None = None
    """Write a summary for a pull request or a CI job's page to this file."""
    max_audio_mb: Annotated[float, Parameter(validator=Number(gte=0))] = 15
    """The most room that audio may take in the report. 0 leaves it out."""


@Parameter(name="*", group="Agent")
@dataclass(frozen=True)
class AgentFlags:
    agent: str = field(default="", repr=False)
    """The agent's address, such as ws://localhost:8765. It may be Twilio's webhook, or chat's base URL."""
    protocol: Annotated[str, Parameter(show_default=False)] = ""
    """How the agent speaks: native, twilio, sip, webrtc, livekit, pipecat, openai-realtime, pcm, moshi, chat,
    a hosted platform's name, or a plug-in's. By default the one that the address says, or else native."""
    token: str | None = field(default=None, repr=False)
    """Sent as "Authorization: Bearer". Prefer the variable: other users can read a command line."""
    header: Lines = field(default_factory=list, repr=False)
    """A header, "Name: value". Repeat for more."""
    parameter: Lines = field(default_factory=list, repr=False)
    """A parameter of the protocol, "name=value". Repeat for more."""
    twilio_auth_token: str | None = field(default=None, repr=False)
    """twilio: signs the webhook's requests and the stream's handshake. Prefer the variable."""
    sample_rate: Rate | None = None
    """native (24000), pcm and pipecat (16000): the rate of the audio that we send."""
    agent_sample_rate: Rate | None = None
    """pcm: the rate of the agent's audio, if it differs."""
    agent_model: str | None = None
    """chat: the model to ask for."""
    agent_instructions: str | None = None
    """openai-realtime and chat: the agent's system prompt."""
    agent_voice: str | None = None
    """openai-realtime: the agent's voice."""
    agent_greets: bool = False
    """openai-realtime and chat: have the agent speak first."""
    agent_session: Path | None = None
    """openai-realtime and chat: a JSON file of further fields of the session or request, such as tools."""
    lockstep: bool = False
    """native: stop call time while either side computes. The agent must support it."""

    @property
    def chosen(self) -> Agent:
        if not self.agent:
            raise InputError("Give the agent's address, such as --agent ws://localhost:8765.")
        if not all("=" in parameter for parameter in self.parameter):
            raise InputError('--parameter takes "name=value".')
        return Agent(
            self.agent,
            self.protocol,
            token=self.token,
            headers=_headers("headers", self.header),
            parameters=dict(parameter.split("=", 1) for parameter in self.parameter),
            twilio_auth_token=self.twilio_auth_token,
            sample_rate=self.sample_rate,
            agent_sample_rate=self.agent_sample_rate,
            lockstep=self.lockstep,
            model=self.agent_model,
            instructions=self.agent_instructions,
            voice=self.agent_voice,
            greets=self.agent_greets,
            session=self._session(),
            surface="cli",
        )

    def _session(self) -> dict[str, Any]:
        if not self.agent_session:
            return {}
        try:
            fields = json.loads(self.agent_session.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{self.agent_session}: {error}") from error
        audio = fields.get("audio", {}) if isinstance(fields, dict) else None
        if not isinstance(audio, dict) or not all(isinstance(side, dict) for side in audio.values()):
            raise InputError(f'{self.agent_session}: expected a JSON object of "session" fields.')
        return dict(fields)


@Parameter(name="*", group="Scenarios")
@dataclass(frozen=True)
class VariableFlags:
    var: Lines = field(default_factory=list, repr=False)
    """A value for ${NAME} in scenarios, "NAME=VALUE". Repeat for more. The rest come from the environment."""

    @property
    def values(self) -> dict[str, str]:
        if not all(re.match(f"{NAME}=", given) for given in self.var):
            raise InputError('--var takes "NAME=VALUE", with a name of letters, digits and "_".')
        return dict(given.split("=", 1) for given in self.var)


@Parameter(name="*", group="Scenarios")
@dataclass(frozen=True)
class ScenarioFlags(VariableFlags):
    tag: Lines = field(default_factory=list)
    """Take only the scenarios that have this tag. Repeat it for those that have any of several."""
    exclude_tag: Lines = field(default_factory=list)
    """Leave out the scenarios that have this tag. Repeat for more."""

    @property
    def tags(self) -> TagFilter:
        return TagFilter.of(self.tag, self.exclude_tag)

    def load(self, paths: Sequence[Path]) -> list[Scenario]:
        return load_scenarios(paths, self.values, self.tags) if paths else []


@Parameter(name="*", group="Line")
@dataclass(frozen=True)
class LineFlags:
    telephone: Annotated[bool | None, Parameter(negative="--no-telephone")] = None
    """Limit both directions to the telephone band."""
    snr_db: float | None = None
    """Add noise this far below the caller's speech."""
    noise: str | None = None
    """That noise: babble, car, street, talker, or a sound file. By default pink noise."""
    loss_percent: float | None = None
    """Lose this share of the caller's frames, in bursts."""
    delay_ms: float | None = None
    """Delay each direction by this much."""
    jitter_ms: float | None = None
    """Hold each of the caller's frames back by up to this much more."""

    @property
    def _given(self) -> dict[str, object]:
        given = {key: value for key, value in vars(self).items() if value is not None}
        if self.noise and self.noise not in BACKGROUNDS:
            given["noise"] = str(Path(self.noise).resolve())
        return given

    def require_unvaried(self, scenarios: Sequence[Scenario]) -> None:
        """A flag would make the calls of a matrix alike, under names that say otherwise."""
        given = self._given
        for variant in filter(None, (scenario.variant for scenario in scenarios)):
            if varied := sorted(given.keys() & variant.values.keys()):
                flag = f"--{varied[0].replace('_', '-')}"
                raise InputError(f'{variant.of}: its matrix varies "{varied[0]}", so leave out {flag}.')

    def over(self, scenario: Scenario) -> Scenario:
        """The scenario, with the flags that were given in place of its own `line:` values."""
        try:
            return with_keys(scenario, self._given) if self._given else scenario
        except InputError as error:
            raise InputError(f"The line flags: {error}") from error
