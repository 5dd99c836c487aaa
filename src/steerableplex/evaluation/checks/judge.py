"""`judge`: a criterion in plain words, which an LLM decides."""

from typing import TYPE_CHECKING

from pydantic import field_validator

from steerableplex.core.scenario.part import require_words
from steerableplex.core.speech import Line
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.checks.built_in import BuiltInCheck

if TYPE_CHECKING:
    from steerableplex.evaluation.checks.context import CheckContext


class JudgeCheck(BuiltInCheck):
    judge: Line
    """What must be true of the call, in plain words. An LLM decides it."""

    reads_words = True
    needs_judge = True
    checks_outcome = True

    _has_words = field_validator("judge")(require_words)

    async def assess(self, call: "CheckContext") -> Assessment:
        if not call.judge:
            return Assessment(None, "No judge is configured.")
        return await call.judge.decide(self.judge, call.log.dialogue, call.stored.language)
