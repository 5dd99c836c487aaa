"""What a user can set about the duplex actor. Importing this needs no torch."""

from dataclasses import dataclass

from steerableplex.errors import InputError


@dataclass(frozen=True)
class DuplexSettings:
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
    """The most calls at once, memory permitting. By default 64 on a GPU and 4 on a CPU."""
    buffer_ms: int = 160
    """How long the engine has to answer a frame before the caller's audio is late."""

    @property
    def chosen(self) -> bool:
        """Otherwise the cascade actor plays."""
        return bool(self.model or self.adapter or self.preset)

    def __post_init__(self) -> None:
        if self.max_calls is not None and not 1 <= self.max_calls <= 1024:
            raise InputError(f"max_calls is {self.max_calls}. Give a number from 1 to 1024.")
        if not 20 <= self.buffer_ms <= 1000:
            raise InputError(f"buffer_ms is {self.buffer_ms}. Give a number from 20 to 1000.")
