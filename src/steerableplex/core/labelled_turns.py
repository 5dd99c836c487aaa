"""Files of agents' turns with known answers, on which the reader is trained and measured."""

import gzip
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH
from steerableplex.core.validation import first_problem


class LabelledTurn(BaseModel):
    agent: str
    kind: Literal["asks", "confirms", "offers", "offers_action", "informs", "anything_else", "goodbye"]
    facts: dict[str, str]
    slots: list[str] = []
    """The facts that it asks for, or reads back rightly."""
    caller: str = ""
    """The line before it."""
    service: str = ""
    language: str = ENGLISH


def read_turns(path: Path) -> list[LabelledTurn]:
    """One JSON object a line, in a file that may be gzipped."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            lines = list(file)
    except (OSError, EOFError, UnicodeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from error
    turns = []
    for number, line in enumerate(lines, 1):
        try:
            turns += [LabelledTurn.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise InputError(f"{path}:{number}: not a labelled turn: {first_problem(error)}.") from error
    if not turns:
        raise InputError(f"{path}: the file holds no turn.")
    return turns
