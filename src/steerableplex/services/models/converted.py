"""The cache of models converted for CTranslate2."""

import hashlib
import logging
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import cached_assets_path

from steerableplex.core.errors import ModelError
from steerableplex.services.models.hub import fetch

logger = logging.getLogger(__name__)

_LAYOUT = 3
"""Raise it when `convert` writes something else."""


def converted(source: str) -> Path:
    """The folder of a Whisper model's int8 conversion, which is made on first use."""
    weights = fetch(source, "model.safetensors")
    config = fetch(source, "config.json")
    tokenizer = fetch(source, "tokenizer.json")
    try:
        folder = Path(cached_assets_path("steerableplex", "whisper", "int8")) / _key(source, weights)
        if not folder.is_dir():
            logger.info("Converting %s", source)
            _convert(source, (weights, config, tokenizer), folder)
    except OSError as error:
        raise ModelError(
            f"Cannot keep the conversion of {source} in {error.filename}: {error.strerror}. "
            "Set HF_HOME to a folder that can be written."
        ) from error
    return folder


def _key(source: str, weights: Path) -> str:
    """A hub's model is known by its commit, since a CI cache or an image keeps neither paths nor times."""
    stat = weights.stat()
    stamp = (
        f"{weights.resolve()} {stat.st_size} {stat.st_mtime_ns}"
        if Path(source).is_dir()
        else f"{source} {weights.parent.name} {stat.st_size}"
    )
    return hashlib.sha256(f"{_LAYOUT} {stamp}".encode()).hexdigest()[:16]


def _convert(source: str, files: Sequence[Path], folder: Path) -> None:
    # A process of its own gives the memory back, and a rename never exposes half a model.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "model"
        command = [sys.executable, "-m", "steerableplex.services.models.convert"]
        run = subprocess.run([*command, *files, draft], capture_output=True, text=True)
        if run.returncode:
            cause = run.stderr.strip().rpartition("\n")[2] or f"exit status {run.returncode}"
            raise ModelError(f"Cannot convert {source} as a whisper model: {cause}")
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process converted it meanwhile.
                raise
