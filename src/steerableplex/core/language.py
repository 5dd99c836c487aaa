"""Languages. All that is particular to one stands in its file, in `languages/`."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import yaml
from pydantic import BaseModel

if TYPE_CHECKING:
    from babel import Locale

ENGLISH = "en"

_FOLDER = Path(__file__).with_name("languages")

Section = TypeVar("Section", bound=BaseModel)


@cache
def built_in() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def is_built_in(language: str) -> bool:
    return language in built_in()


def section(language: str, name: str, model: type[Section]) -> Section:
    """One top-level key of a language's file. Without a file, the model's defaults."""
    return model.model_validate(_sections(language).get(name, {}))


def is_known(language: str) -> bool:
    return language in _locale(ENGLISH).languages


def name_of(language: str) -> str:
    """Such as "Spanish", or the code itself if it is no language's."""
    return str(_locale(ENGLISH).languages.get(language, language))


def own_name_of(language: str) -> str:
    """Such as "español"."""
    return str(_locale(language).languages.get(language, language))


def months(language: str) -> list[str]:
    return [name for _, name in sorted(_locale(language).months["format"]["wide"].items())]


def weekdays(language: str) -> list[str]:
    """From Monday."""
    return [name for _, name in sorted(_locale(language).days["format"]["wide"].items())]


@cache
def _locale(language: str) -> "Locale":
    from babel import Locale, localedata

    return Locale(language if localedata.exists(language) else ENGLISH)


@cache
def _sections(language: str) -> dict[str, Any]:
    if not is_built_in(language):
        return {}
    sections: dict[str, Any] = yaml.load((_FOLDER / f"{language}.yaml").read_bytes(), yaml.CSafeLoader)
    return sections
