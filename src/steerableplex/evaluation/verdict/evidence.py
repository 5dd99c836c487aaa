"""What a call's findings are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass

from steerableplex.core.call_log import CallLog
from steerableplex.core.events import Cause
from steerableplex.core.language import is_built_in
from steerableplex.core.turns import last_whole_line, reply_to, text_of
from steerableplex.evaluation.audit import Audit
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.checks.transfer import transfer
from steerableplex.evaluation.metrics.timeline import Timeline
from steerableplex.evaluation.verdict.findings import Finding
from steerableplex.services.classifiers.dialogue_model import dialogue_model


@dataclass(frozen=True, slots=True)
class Evidence:
    log: CallLog
    timeline: Timeline
    audit: Audit
    checks: Sequence[Assessment]
    """One for each of the scenario's."""
    agent_intelligible: bool
    agent_audible_s: float
    of_the_audio: Sequence[Finding] = ()
    """What was found by listening, such as a loop."""

    @property
    def language(self) -> str:
        return self.log.start.scenario.language

    @property
    def cause(self) -> Cause | None:
        return self.log.end.cause if self.log.end else None

    @property
    def end_s(self) -> float:
        return self.log.end.at_s if self.log.end else self.timeline.seconds

    @property
    def owed_an_answer(self) -> bool:
        """The call ended on a request of our caller's."""
        line = last_whole_line(dialogue := self.log.dialogue)
        if not self.audit.goals or not line or reply_to(line, dialogue):
            return False
        return not self._is_farewell(line.text)

    @property
    def agent_closed_in_order(self) -> bool:
        """It said goodbye or transferred the call, when the caller had at most its own goodbye left."""
        goals, dialogue = self.log.start.scenario.goals, self.log.dialogue
        left = goals[len(self.audit.ends_s) :]
        only_goodbye = len(left) <= 1 and all(self._is_farewell(g.say or g.do) for g in left)
        if not (self.cause == "hung_up" and self.audit.ends_s and only_goodbye):
            return False
        if (
            any(check.expected_ending == "transfer" for check in self.log.start.scenario.expect)
            and transfer(self.log).passed
        ):
            return True
        reply = text_of(reply_to(last_whole_line(dialogue), dialogue))
        return bool(left and reply) and dialogue_model(self.language).read(reply).kinds["goodbye"] > 0.5

    @property
    def ended_in_hold(self) -> bool:
        """The call ended while the agent still had time to come back."""
        return any(hold.allowed.holds(self.end_s) for hold in self.timeline.holds)

    def _is_farewell(self, line: str) -> bool:
        return is_built_in(self.language) and dialogue_model(self.language).line_kind(line) == "farewell"
