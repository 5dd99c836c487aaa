"""A scenario: who the caller is, what it must do, and what is expected of the agent."""

from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from steerableplex.speech import Line, Value

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=8000)]
Fact = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]

VOICE_FILE_SUFFIXES = (".wav", ".pt", ".onnx")


def _require_words(text: str | None) -> str | None:
    if text is not None and not any(character.isalnum() for character in text):
        raise ValueError("it holds no word")
    return text


class Goal(Value):
    do: Line
    say: Line | None = None
    interrupt_after: float | None = Field(default=None, ge=0, le=600)

    _has_words = field_validator("do", "say")(_require_words)

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, goal: Any) -> Any:
        if isinstance(goal, str):
            return {"do": goal}
        if isinstance(goal, dict) and "do" not in goal and "say" in goal:
            return {"do": goal["say"], **goal}
        return goal


class Check(Value):
    says: Line | None = None
    never_says: Line | None = None
    max_response_ms: float | None = Field(default=None, gt=0)
    judge: Line | None = None

    _has_words = field_validator("says", "never_says", "judge")(_require_words)

    @model_validator(mode="after")
    def _holds_one_check(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            kinds = ", ".join(type(self).model_fields)
            raise ValueError(f'give exactly one of {kinds}; each check starts with its own "-"')
        return self


class Scenario(Value):
    name: Name
    persona: Prose = ""
    voice: Line | None = None
    pace: float = Field(default=1.0, ge=0.5, le=2)
    style: Prose = ""
    facts: dict[Name, Fact] = Field(default={}, max_length=100)
    goals: list[Goal] = Field(min_length=1, max_length=200)
    expect: list[Check] = Field(default=[], max_length=200)
    max_seconds: float = Field(default=120, ge=1, le=3600)
