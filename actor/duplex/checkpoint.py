"""From settings to everything that a duplex model is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import BaseModel, PositiveFloat

from steerableplex.actor.duplex.files import find
from steerableplex.actor.duplex.json_file import read_json
from steerableplex.actor.duplex.manifest import MANIFEST_FILE, PERSONAPLEX, Manifest, choose_preset
from steerableplex.actor.duplex.mimi import Mimi, read_mimi
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.actor.duplex.shape import ARCHITECTURE_FILE, Shape
from steerableplex.actor.duplex.text import TOKENIZER_FILE, Tokenizer
from steerableplex.actor.duplex.voices import Voices, read_voices
from steerableplex.actor.duplex.weights import Weights, read_weights, with_adapter
from steerableplex.core.errors import InputError, ModelError
from steerableplex.services.models.hub import fetch

ADAPTER_FILE = "lora.safetensors"
MIMI_FILE = "tokenizer-e351c8d8-checkpoint125.safetensors"
WEIGHTS_FILE = "model.safetensors"
PUBLIC_MIMI = "kyutai/mimi"


class _TrainingConfig(BaseModel):
    """The `config.json` that Kyutai's trainer leaves beside an adapter."""

    lora_scaling: PositiveFloat | None = None


@dataclass(frozen=True)
class _Sources:
    model: str
    own: Manifest | None
    """The model's manifest, which names its files."""
    manifest: Manifest | None
    """The one that steers: a preset that was asked for, the adapter's, or the model's."""


@dataclass(frozen=True)
class Checkpoint:
    weights: Weights
    tokenizer: Tokenizer
    voices: Voices
    mimi: Mimi
    manifest: Manifest | None
    """With one, instructions are spliced. Without, speech is guided."""
    sources: Mapping[str, str]

    @property
    def prompt_gap(self) -> int:
        return (self.manifest or Manifest(format=1)).prompt_gap


def read_checkpoint(settings: DuplexSettings, device: torch.device) -> Checkpoint:
    """The tensors stay on the CPU. `device` is where they will run."""
    sources = _find_sources(settings)
    model = sources.model
    shape = Shape.read(find(model, ARCHITECTURE_FILE))
    if device.type == "cpu" and settings.device is None and shape.dim >= Shape().dim:
        raise ModelError(
            f"{model} needs a GPU, and PyTorch sees none. Use the cascade actor, or set the device to cpu, "
            "which takes over 30 GB and is far slower than real time."
        )
    tokenizer = _read_tokenizer(sources, shape)
    mimi_source, mimi_path = find_mimi(settings.mimi, model)
    mimi = read_mimi(mimi_path)
    voices = Voices(read_voices(model, sources.own.voices if sources.own else (), shape), shape, mimi)
    weights = read_weights(fetch(model, sources.own.weights if sources.own else WEIGHTS_FILE), shape)
    names = {"duplex": model, "mimi": mimi_source}
    if settings.adapter:
        weights, names["adapter"] = _adapt(weights, settings.adapter), settings.adapter
    return Checkpoint(weights, tokenizer, voices, mimi, sources.manifest, names)


def _beside(adapter: str, filename: str) -> Path | None:
    return find(str(Path(adapter).parent) if Path(adapter).is_file() else adapter, filename)


def _read_manifest(path: Path | None) -> Manifest | None:
    return read_json(path, Manifest) if path else None


def _find_sources(settings: DuplexSettings) -> _Sources:
    for path in (settings.adapter, settings.mimi):
        if path and path.endswith(".safetensors") and not Path(path).is_file():
            raise InputError(f"The file {path} does not exist.")
    adapted = _read_manifest(_beside(settings.adapter, MANIFEST_FILE)) if settings.adapter else None
    model = settings.model or (adapted.base_model if adapted else None)
    if preset := choose_preset(settings.preset, model):
        manifest = preset.manifest if settings.preset else adapted or preset.manifest
        return _Sources(model or preset.model, preset.manifest, manifest)
    model = model or PERSONAPLEX
    own = _read_manifest(find(model, MANIFEST_FILE))
    return _Sources(model, own, adapted or own)


def _read_tokenizer(sources: _Sources, shape: Shape) -> Tokenizer:
    base = sources.own.base_model if sources.own else None
    path = find(sources.model, TOKENIZER_FILE) or fetch(base or sources.model, TOKENIZER_FILE)
    delimiters = sources.manifest.delimiters if sources.manifest else frozenset()
    tokenizer = Tokenizer(path, delimiters)
    if tokenizer.size != shape.text_card:
        raise InputError(f"{path} has {tokenizer.size} pieces, and the model has {shape.text_card}.")
    if max(delimiters, default=0) >= shape.text_card:
        raise InputError(
            f"{MANIFEST_FILE} names the delimiter {max(delimiters)}, and the model's last text id is "
            f"{shape.text_card - 1}."
        )
    return tokenizer


def find_mimi(source: str | None, model: str) -> tuple[str, Path]:
    if not source:
        own = find(model, MIMI_FILE)
        return (model, own) if own else (PUBLIC_MIMI, fetch(PUBLIC_MIMI, WEIGHTS_FILE))
    if Path(source).is_file():
        return source, Path(source)
    # Beside a dialogue model, model.safetensors is not Mimi.
    own = None if source == PUBLIC_MIMI else find(source, MIMI_FILE)
    return source, own or fetch(source, WEIGHTS_FILE)


def _adapt(weights: Weights, adapter: str) -> Weights:
    path = Path(adapter) if Path(adapter).is_file() else fetch(adapter, ADAPTER_FILE)
    manifest = _read_manifest(_beside(adapter, MANIFEST_FILE))
    scaling = manifest.lora_scaling if manifest else None
    if scaling is None and (config := _beside(adapter, "config.json")):
        scaling = read_json(config, _TrainingConfig).lora_scaling
    if scaling is None:
        raise InputError(
            f'{adapter} does not state its scaling. Put "lora_scaling" in a {MANIFEST_FILE} beside it, '
            "or in a config.json if it was not trained to read instructions."
        )
    return with_adapter(weights, path, scaling)
