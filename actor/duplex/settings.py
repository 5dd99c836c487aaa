"""What a user can set about the duplex actor. Importing this needs no torch."""

from dataclasses import dataclass
from typing import Literal

from steerableplex.core.errors import InputError

NEEDS_EXTRA = 'The duplex actor needs its extra ({}). Install it: pip install ".[duplex]"'

CacheBits = Literal[16, 8]
"""16 stands for the model's own type, which on a CPU is float32."""


@dataclass(frozen=True)
class DuplexSettings:
    """The duplex actor. It voices the caller if `model`, `adapter` or `preset` is given."""

    model: str | None = None
    """A PersonaPlex checkpoint: a folder or a Hugging Face repository."""
    adapter: str | None = None
    """A LoRA adapter: a .safetensors file, a folder or a repository."""
    mimi: str | None = None
    """Mimi's weights: a file, a folder or a repository. By default the model's own, or kyutai/mimi."""
    preset: str | None = None
    """A built-in manifest for a model that has none: context-spanning-7b."""
    device: str | None = None
    """Where the model runs: cpu, cuda or cuda:N. By default the GPU, if there is one."""
    max_calls: int | None = None
    """The most calls at once, memory permitting. By default 64 on a GPU (128 in 8 bits) and 4 on a CPU."""
    cache_bits: CacheBits = 16
    """The width of the attention cache. 8 holds about twice the calls, with a small error."""
    buffer_ms: int = 160
    """How long the engine has to answer a frame before the caller's audio is late."""

    @property
    def chosen(self) -> bool:
        """Otherwise the cascade actor plays."""
        return bool(self.model or self.adapter or self.preset)

    def __post_init__(self) -> None:
        if self.max_calls is not None and not 1 <= self.max_calls <= 1024:
            raise InputError(f"max_calls is {self.max_calls}. Give a number from 1 to 1024.")
        if self.cache_bits not in (16, 8):
            raise InputError(f"cache_bits is {self.cache_bits}. Give 16 or 8.")
        if not 20 <= self.buffer_ms <= 1000:
            raise InputError(f"buffer_ms is {self.buffer_ms}. Give a number from 20 to 1000.")
