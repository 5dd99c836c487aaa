"""The size of a model, and the tensors that a model of that size has."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, model_validator

from steerableplex.actor.duplex.columns import CODEBOOK_SIZE, CODEBOOKS
from steerableplex.actor.duplex.json_file import read_json

ARCHITECTURE_FILE = "architecture.json"
_DELAYS = [0, *2 * [0, *[1] * (CODEBOOKS - 1)]]


class Shape(BaseModel):
    """Named as `moshi` names them. The defaults are PersonaPlex's, whose files do not state its shape."""

    model_config = ConfigDict(frozen=True, extra="ignore")

    dim: PositiveInt = 4096
    num_heads: PositiveInt = 32
    num_layers: PositiveInt = 32
    hidden_scale: PositiveFloat = 4.125
    text_card: PositiveInt = 32000
    context: PositiveInt = 3000
    max_period: PositiveFloat = 10000
    depformer_dim: PositiveInt = 1024
    depformer_dim_feedforward: PositiveInt = 4224
    depformer_num_heads: PositiveInt = 16
    depformer_num_layers: PositiveInt = 6

    # The engine implements one choice of each, and other choices would load without complaint.
    existing_text_padding_id: Literal[3] = 3
    gating: Literal["silu"] = "silu"
    norm: Literal["rms_norm_f32"] = "rms_norm_f32"
    positional_embedding: Literal["rope"] = "rope"
    depformer_gating: Literal["silu"] = "silu"
    depformer_pos_emb: Literal["none"] = "none"
    delays: list[int] = _DELAYS

    @model_validator(mode="after")
    def _is_supported(self) -> Self:
        if self.dim % (2 * self.num_heads) or self.depformer_dim % self.depformer_num_heads:
            raise ValueError("the widths do not divide into the heads")
        if self.delays != _DELAYS:
            raise ValueError(f"delays must be {_DELAYS}")
        return self

    @classmethod
    def read(cls, path: Path | None) -> Self:
        return read_json(path, cls) if path else cls()

    @property
    def head_dim(self) -> int:
        return self.dim // self.num_heads

    def moshi_arguments(self) -> dict[str, Any]:
        """What `moshi.models.LMModel` needs to build the same model."""
        return self.model_dump() | {
            "n_q": 2 * CODEBOOKS,
            "dep_q": CODEBOOKS,
            "card": CODEBOOK_SIZE,
            "depformer_multi_linear": True,
            "depformer_weights_per_step": True,
        }

    def tensors(self) -> dict[str, tuple[int, ...]]:
        """Every tensor that the engine reads, by its name in `moshi`."""
        dim, depth = self.dim, self.depformer_dim
        sizes: dict[str, tuple[int, ...]] = {
            "text_emb.weight": (self.text_card + 1, dim),
            "text_linear.weight": (self.text_card, dim),
            "out_norm.alpha": (1, 1, dim),
            "depformer_text_emb.weight": (self.text_card + 1, depth),
        }
        for stream in range(2 * CODEBOOKS):
            sizes[f"emb.{stream}.weight"] = (CODEBOOK_SIZE + 1, dim)
        for layer in range(self.num_layers):
            sizes |= _layer(f"transformer.layers.{layer}", None, dim, int(self.hidden_scale * dim))
        for step in range(CODEBOOKS):
            sizes[f"depformer_in.{step}.weight"] = (depth, dim)
            sizes[f"linears.{step}.weight"] = (CODEBOOK_SIZE, depth)
            if step:
                sizes[f"depformer_emb.{step - 1}.weight"] = (CODEBOOK_SIZE + 1, depth)
            for layer in range(self.depformer_num_layers):
                sizes |= _layer(f"depformer.layers.{layer}", step, depth, self.depformer_dim_feedforward)
        return sizes


def linear_names(layer: str, step: int | None) -> tuple[str, str, str, str]:
    """A layer's four linear maps, in the order they run. A depth layer has a set for each step."""
    gating = f"{layer}.gating" if step is None else f"{layer}.gating.{step}"
    return (
        f"{layer}.self_attn.in_projs.{step or 0}",
        f"{layer}.self_attn.out_projs.{step or 0}",
        f"{gating}.linear_in",
        f"{gating}.linear_out",
    )


def _layer(layer: str, step: int | None, dim: int, feedforward: int) -> dict[str, tuple[int, ...]]:
    hidden = 21 * dim // 8 if feedforward == 4 * dim else 2 * feedforward // 3
    matrices = ((3 * dim, dim), (dim, dim), (2 * hidden, dim), (dim, hidden))
    return {
        f"{layer}.norm1.alpha": (1, 1, dim),
        f"{layer}.norm2.alpha": (1, 1, dim),
        **{f"{name}.weight": size for name, size in zip(linear_names(layer, step), matrices, strict=True)},
    }
