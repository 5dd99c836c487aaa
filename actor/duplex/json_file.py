"""Reading a model's JSON files. It needs no torch."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from steerableplex.core.errors import InputError

Parsed = TypeVar("Parsed", bound=BaseModel)


def read_json(path: Path, kind: type[Parsed]) -> Parsed:
    try:
        return kind.model_validate_json(path.read_text("utf-8-sig"))
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    except ValidationError as error:
        causes = [": ".join([*map(str, cause["loc"]), cause["msg"]]) for cause in error.errors()]
        raise InputError(f"{path}: {'; '.join(causes)}.") from error
