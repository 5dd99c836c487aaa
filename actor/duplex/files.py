"""Reading a model's files, with errors that name the file and without running anything in them."""

import pickle
from pathlib import Path
from typing import IO, Any

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from steerableplex.core.errors import InputError, ModelError
from steerableplex.services.models.hub import MissingFileError, fetch


def find(source: str, filename: str) -> Path | None:
    """A file that a model may lack."""
    try:
        return fetch(source, filename)
    except MissingFileError:
        return None
    except ModelError:
        # With no network, the cache still knows which files the repository lacked.
        if try_to_load_from_cache(source, filename) is None:
            raise
        return None


def read_pickled(file: Path | IO[bytes], name: str) -> dict[str, Any]:
    """A dictionary that `torch.save` wrote."""
    try:
        saved = torch.load(file, map_location="cpu", weights_only=True, mmap=isinstance(file, Path))
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{name} is damaged, or holds objects other than tensors, and loading those could run code. "
            "Save it again with tensors only."
        ) from error
    except Exception as error:
        raise InputError(f"{name} cannot be read as a PyTorch file: {error}") from error
    if not isinstance(saved, dict):
        raise InputError(f"{name} holds a {type(saved).__name__}, not a dictionary of tensors.")
    return saved


def read_tensors(path: Path) -> dict[str, Tensor]:
    """The tensors of a checkpoint, mapped from the disk."""
    if path.suffix == ".pt":
        saved = read_pickled(path, str(path))
        # `torch.compile` leaves its wrapper's name in the keys.
        return {name.replace("_orig_mod.", ""): tensor for name, tensor in saved.get("model", saved).items()}
    try:
        return load_file(path)
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path} is not a whole safetensors file ({error}). Fetch it again.") from error
