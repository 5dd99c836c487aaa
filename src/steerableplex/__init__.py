"""SteerablePlex: a simulated caller for testing voice agents.

These names are the public API. Each is imported on first use, so that the pytest plug-in costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from steerableplex.actor.duplex.settings import DuplexSettings as DuplexSettings
    from steerableplex.authoring.generating.suite import Generated as Generated
    from steerableplex.authoring.generating.suite import generate as generate
    from steerableplex.authoring.importing.recording import Imported as Imported
    from steerableplex.authoring.importing.recording import import_call as import_call
    from steerableplex.authoring.search.shrink_result import ShrinkResult as ShrinkResult
    from steerableplex.authoring.search.shrinking import shrink as shrink
    from steerableplex.authoring.search.sweep_result import SweepResult as SweepResult
    from steerableplex.authoring.search.sweeping import sweep as sweep
    from steerableplex.config import CallerSettings as CallerSettings
    from steerableplex.config import DirectorSettings as DirectorSettings
    from steerableplex.config import Settings as Settings
    from steerableplex.config import SpeechSettings as SpeechSettings
    from steerableplex.core.agents import Agent as Agent
    from steerableplex.core.agents import TextAgent as TextAgent
    from steerableplex.core.errors import AgentFailed as AgentFailed
    from steerableplex.core.errors import InputError as InputError
    from steerableplex.core.errors import NoVerdictError as NoVerdictError
    from steerableplex.core.errors import ProtocolError as ProtocolError
    from steerableplex.core.errors import SteerablePlexError as SteerablePlexError
    from steerableplex.core.scenario.check import AfterGoal as AfterGoal
    from steerableplex.core.scenario.check import Check as Check
    from steerableplex.core.scenario.model import Scenario as Scenario
    from steerableplex.evaluation.checks.assessment import Assessment as Assessment
    from steerableplex.evaluation.checks.call_view import CallView as CallView
    from steerableplex.evaluation.result import Result as Result
    from steerableplex.evaluation.suite import SuiteResult as SuiteResult
    from steerableplex.runner.observer import Observer as Observer
    from steerableplex.server.protocols import signals as signals
    from steerableplex.server.protocols.codec import CallDetails as CallDetails
    from steerableplex.server.protocols.codec import Codec as Codec
    from steerableplex.server.transports.dialler import Dialler as Dialler
    from steerableplex.server.transports.interface import Closed as Closed
    from steerableplex.server.transports.interface import Socket as Socket
    from steerableplex.services.llm.endpoint import Endpoint as Endpoint
    from steerableplex.services.stt.interface import STTProvider as STTProvider
    from steerableplex.services.tts.clip import Clip as Clip
    from steerableplex.services.tts.interface import TTSProvider as TTSProvider
    from steerableplex.simulator import AsyncSimulator as AsyncSimulator
    from steerableplex.simulator import Simulator as Simulator

    __version__: str
else:
    _MODULES = {
        "Simulator": "simulator",
        "AsyncSimulator": "simulator",
        "Scenario": "core.scenario.model",
        "Agent": "core.agents",
        "TextAgent": "core.agents",
        "Result": "evaluation.result",
        "SuiteResult": "evaluation.suite",
        "sweep": "authoring.search.sweeping",
        "SweepResult": "authoring.search.sweep_result",
        "shrink": "authoring.search.shrinking",
        "ShrinkResult": "authoring.search.shrink_result",
        "Check": "core.scenario.check",
        "AfterGoal": "core.scenario.check",
        "CallView": "evaluation.checks.call_view",
        "Assessment": "evaluation.checks.assessment",
        "generate": "authoring.generating.suite",
        "Generated": "authoring.generating.suite",
        "import_call": "authoring.importing.recording",
        "Imported": "authoring.importing.recording",
        "Settings": "config",
        "SpeechSettings": "config",
        "CallerSettings": "config",
        "DirectorSettings": "config",
        "DuplexSettings": "actor.duplex.settings",
        "Endpoint": "services.llm.endpoint",
        "Observer": "runner.observer",
        "SteerablePlexError": "core.errors",
        "InputError": "core.errors",
        "AgentFailed": "core.errors",
        "NoVerdictError": "core.errors",
        # For a protocol's plug-in.
        "Codec": "server.protocols.codec",
        "CallDetails": "server.protocols.codec",
        "signals": "server.protocols.signals",
        "Dialler": "server.transports.dialler",
        "Socket": "server.transports.interface",
        "Closed": "server.transports.interface",
        "ProtocolError": "core.errors",
        # For a plug-in of STT or TTS.
        "STTProvider": "services.stt.interface",
        "TTSProvider": "services.tts.interface",
        "Clip": "services.tts.clip",
    }
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name == "__version__":
            value = import_module(f"{__name__}.core.version").VERSION
        elif name in _MODULES:
            module = import_module(f"{__name__}.{_MODULES[name]}")
            value = module if module.__name__.endswith(f".{name}") else getattr(module, name)
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, value)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
