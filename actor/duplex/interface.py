"""What the duplex actor needs of the model, which may be in another process. It needs no torch."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from steerableplex.actor.duplex.call import Call, Reply, Steer
from steerableplex.actor.duplex.columns import Prefix
from steerableplex.actor.duplex.manifest import Manifest
from steerableplex.actor.duplex.text import Tokenizer
from steerableplex.core.audio.frames import Audio
from steerableplex.core.errors import InputError, ModelError

_PERSONAPLEX_DEFAULT = "NATF0"


@dataclass(frozen=True)
class Description:
    tokenizer: Tokenizer
    manifest: Manifest | None
    """With one, instructions are spliced. Without, speech is guided."""
    sources: Mapping[str, str]


class RunningEngine(Protocol):
    """`join`, `hear` and `leave` return at once, and every future that they give is resolved in the end."""

    window: int
    stopped: ModelError | None

    @property
    def pages_in_use(self) -> int: ...

    def room_for(self, positions: int, spare: int) -> int: ...

    def join(self, call: Call) -> Future[None]:
        """Resolved when the model has read the call's prompt."""

    def hear(self, call: Call, audio: Audio, steer: Steer) -> Future[Reply]: ...

    def leave(self, call: Call) -> None: ...

    def close(self) -> None: ...


class Cast:
    """A scenario's voice is one of the model's, by name, or the path of a `.wav` or `.pt` file."""

    names: Sequence[str]

    def name(self, voice: str | None) -> str:
        if voice is None and self.names:
            return _PERSONAPLEX_DEFAULT if _PERSONAPLEX_DEFAULT in self.names else self.names[0]
        if voice is not None and (voice in self.names or Path(voice).suffix.lower() in (".wav", ".pt")):
            return voice
        cause = f'The duplex model has no voice "{voice}".' if voice else "The duplex model has no voices."
        choices = f"one of {', '.join(self.names)}, or " if self.names else ""
        raise InputError(f'{cause} Set "voice" to {choices}the path of a WAV file.')

    def positions(self, voice: str | None) -> int:
        """The length of `prefix`, without the wait for a recording to be encoded."""
        raise NotImplementedError

    def prefix(self, voice: str | None) -> Prefix:
        raise NotImplementedError


def resolve(future: Future[Any], result: object) -> None:
    # A call that ends cancels its futures from its own thread, at any moment.
    with suppress(InvalidStateError):
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)
