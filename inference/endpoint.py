"""Where an LLM is served. Importing this costs nothing, unlike the client."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    model: str
    key: str = field(default="", repr=False)
    timeout_s: float = 15.0
