"""Writes the call folder as the call happens, on a thread of its own."""

import asyncio
import fcntl
import wave
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from steerableplex.core.audio.frames import SAMPLE_RATE, Audio, to_pcm
from steerableplex.core.call_folder import CLEAN_CALLER, EVENTS, RECORDING, cannot_write
from steerableplex.core.events import Event

_FRAMES_A_WRITE = 25


def is_recording(folder: Path) -> bool:
    """Whether any process still writes this call. One that was killed has lost its lock on the log."""
    try:
        with (folder / EVENTS).open("rb") as log:
            fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


class Recorder:
    """After each write the files are whole, so a killed process loses only the last half second."""

    def __init__(self, folder: Path, keeps_clean_caller: bool) -> None:
        self._folder = folder
        self._files = ExitStack()
        try:
            folder.mkdir(parents=True)
            self._log = self._files.enter_context((folder / EVENTS).open("wb"))
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(self._log, fcntl.LOCK_EX)
            self._stereo = self._open(RECORDING, channels=2)
            self._clean = self._open(CLEAN_CALLER, channels=1) if keeps_clean_caller else None
        except OSError as error:
            self._close()
            raise cannot_write(folder, error) from error
        self._thread = ThreadPoolExecutor(1, "recorder")
        self._frames: list[tuple[Audio, Audio, Audio]] = []
        self._events: list[Event] = []
        self._failure: OSError | None = None

    def add_event(self, event: Event) -> None:
        self._events.append(event)

    def add_frame(self, sent: Audio, heard: Audio, spoken: Audio) -> None:
        self._check()
        self._frames.append((sent, heard, spoken))
        if len(self._frames) >= _FRAMES_A_WRITE:
            self.flush()

    def flush(self) -> Future[None]:
        frames, events, self._frames, self._events = self._frames, self._events, [], []
        # Encoded here, because each NumPy call on the thread would take the GIL from the frames once more.
        stereo = clean = b""
        if frames:
            sent, heard, spoken = zip(*frames, strict=True)
            stereo = to_pcm(np.stack([np.concatenate(sent), np.concatenate(heard)], axis=1))
            clean = to_pcm(np.concatenate(spoken)) if self._clean else b""
        lines = "".join(f"{event.model_dump_json()}\n" for event in events).encode()
        return self._thread.submit(self._write, lines, stereo, clean)

    async def close(self) -> None:
        self.flush()
        await asyncio.wrap_future(self._thread.submit(self._close))
        self._thread.shutdown()
        self._check()

    def _check(self) -> None:
        if self._failure:
            raise cannot_write(self._folder, self._failure)

    def _open(self, name: str, channels: int) -> wave.Wave_write:
        file = self._files.enter_context((self._folder / name).open("wb", buffering=0))
        writer = self._files.enter_context(wave.Wave_write(file))
        writer.setparams((channels, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(b"")
        return writer

    def _write(self, lines: bytes, stereo: bytes, clean: bytes) -> None:
        try:
            if lines:
                self._log.write(lines)
                self._log.flush()
            self._stereo.writeframes(stereo)
            if self._clean:
                self._clean.writeframes(clean)
        except OSError as error:
            self._failure = error

    def _close(self) -> None:
        try:
            self._files.close()
        except OSError as error:
            self._failure = error
