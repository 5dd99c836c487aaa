"""The cache of models converted for CTranslate2."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

from huggingface_hub import cached_assets_path

from steerableplex.errors import ModelError
from steerableplex.inference.hub import fetch

_LAYOUT = 2
"""Raise it when `convert` writes something else."""


def converted(source: str, kind: Literal["whisper", "llama"]) -> Path:
    """The folder of a model's int8 conversion, which is made on first use."""
    weights = fetch(source, "model.safetensors")
    config = fetch(source, "config.json")
    tokenizer = fetch(source, "tokenizer.json")
    stamp = f"{_LAYOUT} {weights.resolve()} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
    cache = Path(cached_assets_path("steerableplex", kind, "int8"))
    folder = cache / hashlib.sha256(stamp.encode()).hexdigest()[:16]
    if folder.is_dir():
        return folder
    # A process of its own gives the memory back, and a rename never exposes half a model.
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        draft = Path(scratch) / "model"
        command = [sys.executable, "-m", "steerableplex.inference.convert", kind]
        run = subprocess.run([*command, weights, config, tokenizer, draft], capture_output=True, text=True)
        if run.returncode:
            cause = run.stderr.strip().rpartition("\n")[2] or f"exit status {run.returncode}"
            raise ModelError(f"Cannot convert {source} as a {kind} model: {cause}")
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process converted it meanwhile.
                raise
    return folder
