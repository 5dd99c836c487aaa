"""Languages. All that is particular to one stands in its file, in `languages/`."""

from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel

ENGLISH = "en"

_FOLDER = Path(__file__).with_name("languages")

Section = TypeVar("Section", bound=BaseModel)


def is_built_in(language: str) -> bool:
    return bool(_sections(language))


def section(language: str, name: str, model: type[Section]) -> Section:
    """One top-level key of a language's file. Without a file, the model's defaults."""
    return model.model_validate(_sections(language).get(name, {}))


@cache
def _sections(language: str) -> dict[str, Any]:
    files = sorted(path for path in _FOLDER.glob("*.yaml") if path.name.split(".")[0] == language)
    return {name: part for path in files for name, part in yaml.safe_load(path.read_bytes()).items()}
