"""What a check is put to: the part of the call that it looks at, and the scorer's models."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from steerableplex.core.call_log import CallLog
from steerableplex.core.events import ToolCalled
from steerableplex.core.language import name_of
from steerableplex.core.turns import YIELD_S
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.audit import Audit
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.checks.verifier import Verifier
from steerableplex.evaluation.judge import Judge
from steerableplex.evaluation.matching.hearing import Hearing
from steerableplex.evaluation.replies import Reply
from steerableplex.evaluation.stored_call import StoredCall


@dataclass(frozen=True, slots=True)
class CheckContext:
    hearing: Hearing
    audit: Audit
    judge: Judge | None
    verifier: Verifier
    captured: Mapping[str, str]
    """The named groups that other checks have captured."""
    since_goal: int

    @property
    def stored(self) -> StoredCall:
        return self.hearing.call

    @property
    def log(self) -> CallLog:
        return self.stored.log

    @property
    def since_s(self) -> float:
        return self.audit.goals[self.since_goal - 1].at_s or 0.0 if self.since_goal else 0.0

    @property
    def tool_calls(self) -> list[ToolCalled]:
        return [tool for tool in self.log.of_type(ToolCalled) if tool.at_s >= self.since_s]

    async def replies(self) -> list[Reply]:
        said = [reply for reply in self.stored.replies if reply.span.start_s >= self.since_s]
        for reply in self.stored.replies if self.since_goal else ():
            # An agent that was interrupted may run on into its answer without a pause.
            rest = Span(self.audit.ends_s[self.since_goal - 1], reply.span.end_s)
            if reply.span.start_s < self.since_s and rest.seconds > YIELD_S:
                said.insert(0, Reply(rest, await self.hearing.transcriber.read(self.stored.agent, rest)))
        return said

    def unless_unread(self, miss: Assessment, wanted: str) -> Assessment:
        """That some words were not found proves nothing while part of the speech could not be read."""
        if (unread := self.stored.unread) and unread.start_s < (miss.broken_s or math.inf):
            lost = f"speech that no STT model could read as {name_of(self.stored.language)}"
            doubt = (
                f'The agent may have said "{wanted}" in {"another language" if self.log.is_text else lost}.'
            )
            return Assessment(None, doubt, unread.start_s)
        return miss
