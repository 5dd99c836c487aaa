"""What the clinic has on file and says, in each language. Like a real one, it checks what it hears."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from steerableplex.core.speech import Value
from steerableplex.core.text.phrasing import NEVER


class Patient(Value):
    name: str
    phone: str
    referral_code: str

    @property
    def last_name(self) -> str:
        return self.name.split()[-1]


class Slot(Value):
    day: str
    time: str


class Records(Value):
    patients: list[Patient]
    services: list[str]
    days: list[str]
    openings: tuple[Slot, Slot]
    slot: str
    insurers: list[str]
    phone_groups: list[list[int]]
    """How many digits are read as one number, with a pause after each group."""
    voice: str
    vocabulary: str
    """For the STT. Its example of spelling keeps Whisper from joining letters into a word."""

    # These are matched against plain words, as `words` gives them.
    fillers: frozenset[str]
    farewell: re.Pattern[str]
    unsure: re.Pattern[str]
    still_there: re.Pattern[str]
    agrees: re.Pattern[str]
    declines: re.Pattern[str]
    self_pay: re.Pattern[str]
    time: re.Pattern[str]

    # And these against the text.
    no_time: re.Pattern[str] = NEVER
    name: re.Pattern[str]
    as_in: re.Pattern[str]
    zed: re.Pattern[str] = NEVER


@cache
def records_in(language: str) -> Records:
    return Records.model_validate(_load(f"records.{language}.yaml"))


@cache
def sentences_of(wording: int, language: str) -> dict[str, str]:
    return {name: wordings[wording] for name, wordings in _load(f"wordings.{language}.yaml").items()}


def _load(name: str) -> Any:
    return yaml.safe_load((files("steerableplex.demo.clinic") / "data" / name).read_bytes())
