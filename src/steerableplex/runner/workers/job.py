"""What the front tells a worker, and what it hears back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from steerableplex.config import Settings
from steerableplex.core.scenario.model import Scenario
from steerableplex.server.api.guard import Access


@dataclass(frozen=True)
class ServerJob:
    """The same for every worker. Most fields are those of a `Service`."""

    out: Path
    settings: Settings
    scenarios: Mapping[str, Scenario]
    access: Access = field(repr=False)
    agents: Sequence[str] | None = None
    drain_s: float = 0.0
    shortens: bool = False
    logs: Callable[[], AbstractContextManager[None]] = nullcontext


@dataclass(frozen=True)
class Post:
    """One worker's part. The descriptors are inherited."""

    number: int
    instance: str
    internal_token: str = field(repr=False)
    control: int
    public: int
    internal: int
    places: int
    engine: int | None
    lost: Sequence[str]
    """The calls that the worker before it left without a result."""


@dataclass(frozen=True, slots=True)
class Holds:
    call_id: str
    is_ours: bool


@dataclass(frozen=True, slots=True)
class Handover:
    """A WebSocket's request. Its socket follows."""

    head: bytes


DRAIN = "drain"
