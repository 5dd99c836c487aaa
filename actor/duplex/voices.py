"""The voices of a model, and voices from a user's files."""

import io
import tarfile
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyloudnorm
import soundfile
import soxr
import torch
from torch import Tensor

from steerableplex.actor.duplex.clips import Clips
from steerableplex.actor.duplex.columns import (
    CODEBOOK_SIZE,
    CODEBOOKS,
    EMBEDDED,
    MODEL_FRAME_SAMPLES,
    PAD,
    STREAMS,
    Frame,
    Prefix,
    voice_prefix,
)
from steerableplex.actor.duplex.files import find, read_pickled
from steerableplex.actor.duplex.interface import Cast
from steerableplex.actor.duplex.mimi import Mimi
from steerableplex.actor.duplex.shape import Shape
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.errors import InputError
from steerableplex.services.models.hub import fetch

VOICES_ARCHIVE = "voices.tgz"

_LOUDNESS_LUFS = -24
_SHORTEST_CLIP_S, _LONGEST_CLIP_S = 0.5, 30
_LARGEST_VOICE_BYTES = 64 * 2**20


def read_voices(source: str, names: Sequence[str], shape: Shape) -> dict[str, Prefix]:
    """The named files under `voices/`, then the rest of such a folder, then the archive."""
    paths = [fetch(source, f"voices/{name}.pt") for name in names] + sorted(Path(source).glob("voices/*.pt"))
    voices = {path.stem: read_voice(path, shape) for path in paths}
    if not names and (archive := find(source, VOICES_ARCHIVE)):
        voices |= {name: voice for name, voice in _read_archive(archive, shape).items() if name not in voices}
    return voices


def read_voice(path: Path, shape: Shape) -> Prefix:
    return _from_saved(read_pickled(path, str(path)), str(path), shape)


def _read_archive(path: Path, shape: Shape) -> dict[str, Prefix]:
    """Members are read into memory, so no name in the archive is ever used as a path."""
    voices = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name, label = PurePosixPath(member.name), f"{member.name} in {path}"
                if not member.isfile() or name.suffix != ".pt" or name.name.startswith("."):
                    continue
                if member.size > _LARGEST_VOICE_BYTES:
                    raise InputError(f"{label} is {member.size} bytes, too large to be a voice.")
                if file := archive.extractfile(member):
                    voices[name.stem] = _from_saved(
                        read_pickled(io.BytesIO(file.read()), label), label, shape
                    )
    except (tarfile.TarError, OSError, EOFError) as error:
        raise InputError(f"{path} is not a whole archive ({error}). Fetch it again.") from error
    return dict(sorted(voices.items()))


def _from_saved(saved: Mapping[str, Any], name: str, shape: Shape) -> Prefix:
    codes, embeddings, cache = (saved.get(key) for key in ("codes", "embeddings", "cache"))
    if _holds_tokens(codes, CODEBOOKS):
        return voice_prefix(saved["codes"].T.tolist(), shape.text_card)
    if not (
        isinstance(embeddings, Tensor)
        and embeddings.numel()
        and isinstance(cache, Tensor)
        and cache.shape == (1, STREAMS, 4)
    ):
        raise InputError(f'{name} is not a voice: it needs "embeddings" and "cache", or 8 rows of "codes".')
    if embeddings.shape[-1] != shape.dim:
        raise InputError(
            f"{name} was made for a model {embeddings.shape[-1]} wide, and this one is {shape.dim}. "
            "Use one of this model's voices, or a WAV file."
        )
    given = embeddings.detach().reshape(-1, shape.dim).float().numpy()
    # The cache is a ring, with the column after the embeddings and the next one's acoustic codes.
    column, pending = (tuple(cache[0, :, (len(given) + ahead) % 4].tolist()) for ahead in (0, 1))
    caller, agent = (column[1], *pending[2:9]), (column[9], *pending[10:])
    if column[0] != PAD or not _holds_tokens(torch.tensor([column[1:], caller + agent]), 2):
        raise InputError(f"{name} is damaged: its cache does not hold the end of a voice prompt.")
    return Prefix((*[EMBEDDED] * len(given), column), Frame(PAD, caller, agent), given)


def _holds_tokens(codes: object, rows: int) -> bool:
    """A token outside its table would stop the GPU, and with it every call."""
    if not isinstance(codes, Tensor) or codes.is_floating_point() or codes.dim() != 2:
        return False
    return len(codes) == rows and codes.numel() > 0 and bool(((codes >= 0) & (codes < CODEBOOK_SIZE)).all())


def _read_clip(path: Path) -> Audio:
    try:
        with soundfile.SoundFile(path) as file:
            seconds = file.frames / file.samplerate
            if not _SHORTEST_CLIP_S <= seconds <= _LONGEST_CLIP_S:
                raise InputError(
                    f"{path} lasts {seconds:.1f} s. "
                    f"A voice needs {_SHORTEST_CLIP_S} to {_LONGEST_CLIP_S} s of speech; about 5 is usual."
                )
            audio = soxr.resample(
                file.read(dtype="float32", always_2d=True).mean(1), file.samplerate, SAMPLE_RATE
            )
    except soundfile.SoundFileError as error:
        raise InputError(f"{path} cannot be read as audio: {error}") from error
    loudness = pyloudnorm.Meter(SAMPLE_RATE).integrated_loudness(audio)
    if not np.isfinite(loudness):
        raise InputError(f"{path} is silent. A voice needs a few seconds of speech.")
    return np.asarray(audio * 10 ** ((_LOUDNESS_LUFS - loudness) / 20), np.float32)


class Voices(Cast):
    def __init__(self, named: Mapping[str, Prefix], shape: Shape, mimi: Mimi) -> None:
        self._named, self._shape, self._mimi = named, shape, mimi
        self.names = list(named)
        self._read_once = lru_cache(maxsize=64)(self._read)

    def positions(self, voice: str | None) -> int:
        name = self.name(voice)
        if name.lower().endswith(".wav") and name not in self._named:
            return -(-len(_read_clip(self._file(name))) // MODEL_FRAME_SAMPLES)
        return len(self.prefix(voice).columns)

    def prefix(self, voice: str | None) -> Prefix:
        name = self.name(voice)
        if name in self._named:
            return self._named[name]
        path = self._file(name)
        return self._read_once(path, path.stat().st_mtime_ns)

    def _file(self, name: str) -> Path:
        if not Path(name).is_file():
            raise InputError(f"The voice file {name} does not exist.")
        return Path(name).absolute()

    def _read(self, path: Path, version: int) -> Prefix:
        if path.suffix.lower() == ".pt":
            return read_voice(path, self._shape)
        # On the CPU, so that no live call waits for it.
        return voice_prefix(Clips(self._mimi).encode(_read_clip(path)).tolist(), self._shape.text_card)
