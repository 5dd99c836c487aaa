"""Writes the call folder as the call happens, on a thread of its own."""

import asyncio
import wave
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from steerableplex.audio import SAMPLE_RATE, Audio, to_pcm
from steerableplex.events import Event
from steerableplex.folder import CLEAN_CALLER, EVENTS, RECORDING, cannot_write

_FRAMES_A_WRITE = 10


class Recorder:
    """After each write the files are whole, so a killed process loses only the last 200 ms."""

    def __init__(self, folder: Path, keeps_clean_caller: bool) -> None:
        self._folder = folder
        self._files = ExitStack()
        try:
            folder.mkdir(parents=True)
            self._log = self._files.enter_context((folder / EVENTS).open("wb"))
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
        return self._thread.submit(self._write, frames, events)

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

    def _write(self, frames: list[tuple[Audio, Audio, Audio]], events: list[Event]) -> None:
        try:
            self._log.write("".join(f"{event.model_dump_json()}\n" for event in events).encode())
            self._log.flush()
            if frames:
                sent, heard, spoken = (np.concatenate(channel) for channel in zip(*frames, strict=True))
                self._stereo.writeframes(to_pcm(np.stack([sent, heard], axis=1)))
                if self._clean:
                    self._clean.writeframes(to_pcm(spoken))
        except OSError as error:
            self._failure = error

    def _close(self) -> None:
        try:
            self._files.close()
        except OSError as error:
            self._failure = error
