"""`steerableplex.json`: a checkpoint's statement that it reads instruction spans, and in what form."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, StringConstraints

from steerableplex.actor.duplex.columns import SILENCE, SINE, Column, span_columns
from steerableplex.actor.duplex.json_file import read_json
from steerableplex.core.errors import InputError
from steerableplex.core.speech import Value

MANIFEST_FILE = "steerableplex.json"
PERSONAPLEX = "nvidia/personaplex-7b-v1"

_PRESETS = Path(__file__).parent / "presets"
_FILLERS = {"silence": SILENCE, "sine": SINE}

FileName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]


class Manifest(Value):
    format: Literal[1]
    base_model: str | None = None
    """What an adapter applies to, and where a checkpoint's missing tokenizer comes from."""
    lora_scaling: float | None = Field(default=None, gt=0)
    opening_ids: tuple[NonNegativeInt, ...] = Field(default=(12,), min_length=1)
    closing_ids: tuple[NonNegativeInt, ...] = Field(default=(13,), min_length=1)
    caller_filler: Literal["silence", "sine"] = "silence"
    agent_filler: Literal["silence", "sine"] = "silence"
    prompt_gap: int = Field(default=6, ge=0, le=100)
    weights: FileName = "model.safetensors"
    voices: tuple[FileName, ...] = ()
    """Names under `voices/`, for a repository with no archive of voices. The first is the default."""

    @property
    def delimiters(self) -> frozenset[int]:
        return frozenset(self.opening_ids + self.closing_ids)

    def span(self, ids: list[int]) -> tuple[Column, ...]:
        delimited = [*self.opening_ids, *ids, *self.closing_ids]
        return span_columns(delimited, _FILLERS[self.caller_filler], _FILLERS[self.agent_filler])


class Preset(Value):
    """A manifest for a published model that carries none."""

    model: str
    manifest: Manifest


def choose_preset(name: str | None, model: str | None) -> Preset | None:
    """The preset of that name, or else the one for that model."""
    presets = {path.stem: read_json(path, Preset) for path in sorted(_PRESETS.glob("*.json"))}
    if name is None:
        return next((preset for preset in presets.values() if preset.model == model), None)
    if name not in presets:
        raise InputError(f'There is no preset "{name}". The presets are: {", ".join(presets)}.')
    return presets[name]
