"""A LiveKit room as a socket. Importing this needs no extra: the SDK is loaded on the room's own thread."""

from contextlib import AbstractAsyncContextManager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from steerableplex.core.errors import InputError
from steerableplex.server.transports.threaded import ThreadedSocket

if TYPE_CHECKING:
    from steerableplex.server.transports.livekit_participant import Participant

RATE = 24_000
DELAY_MS = 53.0
"""The least that the SDK adds, as measured: 11 ms out and 42 ms in."""
JITTER_BUFFER_MS = 40.0
"""The part of that which a stall makes longer."""


def require_sdk() -> None:
    if not (find_spec("livekit") and find_spec("livekit.rtc") and find_spec("livekit.api")):
        raise InputError('LiveKit needs its extra. Install it: pip install ".[livekit]"')


class RoomSocket(ThreadedSocket):
    """Binary messages are 16-bit mono PCM at `RATE`: ours in multiples of 10 ms, and all the others' mixed.

    Text messages are JSON. We may send {"type": "dtmf", "digit"} and {"type": "data", "topic", "text"}. We
    receive "data" with "identity", "topic" and "text", and "participant_joined", "participant_left" and
    "audio_track" with "identity", and "jitter_buffer" with its length in "ms". It is `Closed` when the room
    ends, or all who were heard have left.
    """

    _participant: "Participant"

    async def join(self, url: str, token: str) -> None:
        def joined() -> AbstractAsyncContextManager["Participant"]:
            from steerableplex.server.transports import livekit_participant

            return livekit_participant.joined(url, token, RATE, self.deliver)

        self.sender = self._participant = await self.enter(joined)

    async def wait_for_audio(self) -> None:
        """Until another participant has an audio track. Raises `Closed` if the room ends first."""
        await self.run(self._participant.wait_for_audio())
