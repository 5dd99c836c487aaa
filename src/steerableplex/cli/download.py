"""`download`: filling the model cache, for CI and for images."""

from dataclasses import replace

from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.cli.options import ModelFlags, ScenarioFlags, ScenarioPath
from steerableplex.config import WHISPER
from steerableplex.core.errors import InputError
from steerableplex.services.llm.endpoint import Endpoint


def download(
    *scenarios: ScenarioPath,
    choice: ScenarioFlags = ScenarioFlags(),
    models: ModelFlags = ModelFlags(),
) -> None:
    """Fetch and convert the models, so that commands with the same flags work offline. HF_HOME says where.

    Parameters
    ----------
    scenarios
        Files or folders whose voices are fetched too. With none, all voices and the bundled agents' models.
    """
    loaded, settings = choice.load(scenarios) if scenarios else [], models.settings()

    from huggingface_hub.constants import HF_HOME

    from steerableplex.runner.fetching import fetch_models
    from steerableplex.server.call.backgrounds import background_voices
    from steerableplex.services.stt.providers import fetch_stt
    from steerableplex.services.tts.providers import Voices

    speech, duplex = settings.speech, settings.caller.duplex
    chosen, embedded = Voices(speech.tts, speech.tts_voice), Voices("piper")
    voices = [chosen.choose(scenario.voice, scenario.language) for scenario in loaded if not duplex.chosen]
    fetch_models(speech, [*chosen.names, *voices])
    for scenario in loaded:
        for voice in background_voices(scenario.line.noise, scenario.language, scenario.voice):
            embedded.fetch(voice)
    # The bundled agents have speech models of their own. Whoever names an endpoint wants none.
    if not scenarios and not isinstance(speech.stt, Endpoint):
        fetch_stt(WHISPER)
    if not scenarios and not isinstance(speech.tts, Endpoint):
        for voice in embedded.offered():
            embedded.fetch(voice)
    if duplex.chosen:
        _fetch_duplex(duplex)
    print(f"The models are ready in {HF_HOME}. With the same flags, no command needs to download any.")


def _fetch_duplex(duplex: DuplexSettings) -> None:
    """Only reading a checkpoint tells which files it has. Its weights are mapped, and need no GPU."""
    try:
        import torch

        from steerableplex.actor.duplex.checkpoint import read_checkpoint
    except ModuleNotFoundError as error:
        raise InputError(
            f'The duplex actor needs its extra ({error}). Install it: pip install ".[duplex]"'
        ) from error
    read_checkpoint(replace(duplex, device="cpu"), torch.device("cpu"))
