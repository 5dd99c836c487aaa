"""From a call folder to its result."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field
from functools import partial
from pathlib import Path

from steerableplex.errors import InputError, SteerablePlexError
from steerableplex.evaluation import deeds, phrases
from steerableplex.evaluation.audit import Audit, audit, garbled_fact
from steerableplex.evaluation.ears import Ears
from steerableplex.evaluation.findings import Finding
from steerableplex.evaluation.judge import PROMPT, Judge
from steerableplex.evaluation.limits import limit
from steerableplex.evaluation.metrics import measure
from steerableplex.evaluation.outcome import Facts, outcome
from steerableplex.evaluation.replies import Reply, intelligible, replies
from steerableplex.evaluation.result import CheckResult, GoalResult, Metrics, Outcome, Result, Speech
from steerableplex.evaluation.speech import Channel, Span
from steerableplex.evaluation.timeline import Timeline, timeline
from steerableplex.events import DirectorJoined, Late, ToolCalled, Verified
from steerableplex.folder import EVENTS, read_log, read_recording
from steerableplex.inference.worker import Worker
from steerableplex.log import CallLog
from steerableplex.scenario import Check
from steerableplex.turns import YIELD_S


@dataclass(frozen=True, slots=True)
class StoredCall:
    log: CallLog
    caller: Channel
    agent: Channel
    timeline: Timeline
    metrics: Metrics
    replies: Sequence[Reply]


def load_call(folder: Path, checks: Sequence[Check] | None = None) -> StoredCall:
    log, recording = read_log(folder), read_recording(folder)
    if checks is not None:
        checked_anew = log.start.scenario.model_copy(update={"expect": list(checks)})
        log.start = log.start.model_copy(update={"scenario": checked_anew})
    caller, agent = Channel(recording.caller), Channel(recording.agent)
    turns = timeline(log, caller.speech, agent.speech, agent.seconds)
    return StoredCall(log, caller, agent, turns, measure(turns, log), replies(log))


@dataclass(frozen=True, slots=True)
class Scorer:
    ears: Ears
    judge: Judge | None = None
    verify_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    _worker: Worker = field(default_factory=lambda: Worker("Scoring"))

    async def conclude(self, folder: Path) -> Result:
        """Score a call that has just ended, while the user's systems still remember it."""
        try:
            await self._verify(folder)
        except SteerablePlexError as error:
            return await self.score(folder, failure=str(error))
        return await self.score(folder)

    async def score(self, folder: Path, expect: Sequence[Check] | None = None, failure: str = "") -> Result:
        """Write `result.json`. `expect` replaces the checks that the call was placed with."""
        call = await self._worker.run(partial(load_call, folder, expect))
        goals = [GoalResult(do=goal.do) for goal in call.log.start.scenario.goals]
        checks: list[CheckResult] = []
        try:
            audited = await audit(call.log, call.caller, self.ears)
            goals = audited.goals
            understood = await intelligible(call.log, call.agent, self.ears)
            for check in call.log.start.scenario.expect:
                finding = await self._find(check, call, audited) if understood else _UNHEARD
                checks.append(CheckResult(check=check.model_dump(exclude_none=True), **asdict(finding)))
            blamed = any(check.passed is False for check in checks)
            garbled = await garbled_fact(call.log, call.caller, self.ears) if blamed else ""
            verdict = outcome(
                Facts(call.log, call.timeline, audited, checks, understood, call.agent.audible_s, garbled)
            )
        except SteerablePlexError as error:
            failure = failure or str(error)
        result = self._result(call, ("error", failure) if failure else verdict, goals, checks)
        await asyncio.to_thread(result.write, folder)
        return result

    async def close(self) -> None:
        if self.judge:
            await self.judge.close()

    async def _verify(self, folder: Path) -> None:
        log = await asyncio.to_thread(read_log, folder)
        if not log.end or log.end.cause == "error":
            return
        for check in log.start.scenario.expect:
            if check.verify:
                status, answer = await deeds.ask(check, log.start.call_id, self.verify_headers)
                event = Verified(at_s=log.end.at_s, url=check.verify, status=status, answer=answer)
                await asyncio.to_thread(_append, folder / EVENTS, event)

    async def _find(self, check: Check, call: StoredCall, audited: Audit) -> Finding:
        if check.after_goal and check.after_goal > len(audited.ends_s):
            return Finding(None, f"The call never got past goal {check.after_goal}.")
        since_s = audited.goals[check.after_goal - 1].at_s or 0.0 if check.after_goal else 0.0
        said = [reply for reply in call.replies if reply.span.start_s >= since_s]
        for reply in call.replies if check.after_goal and not check.called else ():
            # An agent that was interrupted may run on into its answer without a pause.
            rest = Span(audited.ends_s[(check.after_goal or 1) - 1], reply.span.end_s)
            if reply.span.start_s < since_s and rest.seconds > YIELD_S:
                said.insert(0, Reply(rest, await self.ears.read(call.agent, rest)))
        read_again = partial(Reply.read_again, channel=call.agent, ears=self.ears)
        if check.says:
            return await phrases.says(check.says, said, read_again)
        if check.never_says:
            return await phrases.never_says(check.never_says, said, read_again)
        if check.called:
            return deeds.called(
                check, [tool for tool in call.log.of_type(ToolCalled) if tool.at_s >= since_s]
            )
        if check.verify:
            return deeds.verified(
                check, next((v for v in call.log.of_type(Verified) if v.url == check.verify), None)
            )
        if check.judge:
            if not self.judge:
                return Finding(None, "No judge is configured.")
            return await self.judge.decide(check.judge, call.log.dialogue)
        return limit(check, call.timeline, call.metrics, call.log.of_type(Late))

    def _result(
        self,
        call: StoredCall,
        verdict: tuple[Outcome, str],
        goals: list[GoalResult],
        checks: list[CheckResult],
    ) -> Result:
        start = call.log.start
        models = {**start.models, "audit_asr": self.ears.first.name, "second_asr": self.ears.second_name}
        prompts = dict(start.prompts)
        for director in call.log.of_type(DirectorJoined):
            models["director"], prompts["director"] = director.model, director.prompt
        if self.judge and any(check.judge for check in start.scenario.expect):
            models["judge"], prompts["judge"] = self.judge.name, PROMPT
        return Result(
            outcome=verdict[0],
            reason=verdict[1],
            scenario=start.scenario.name,
            scenario_digest=start.scenario.digest,
            speech=Speech(
                caller=[astuple(span) for span in call.caller.speech],
                agent=[astuple(span) for span in call.agent.speech],
            ),
            goals=goals,
            checks=checks,
            metrics=call.metrics,
            models=models,
            prompts={role: prompt for role, prompt in prompts.items() if prompt},
            line=start.scenario.line,
            **start.model_dump(
                include={
                    "call_id",
                    "actor",
                    "seed",
                    "version",
                    "protocol",
                    "agent",
                    "clock",
                    "started_at",
                    "trial",
                }
            ),
        )


_UNHEARD = Finding(None, "There was no speech of the agent's to check.")


def _append(path: Path, event: Verified) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(f"{event.model_dump_json()}\n")


def require_checkable(name: str, checks: Sequence[Check], protocol: str, has_judge: bool) -> None:
    """Refuse, before any call, a check that could never be decided."""
    for check in checks:
        if check.judge and not has_judge:
            raise InputError(
                f'{name}: the check "judge: {check.judge[:100]}" needs an LLM. Name an '
                "OpenAI-compatible endpoint with --llm-url and --llm-model (or --judge-url and "
                "--judge-model), or remove the check."
            )
        if check.called and protocol not in deeds.SHOWS_TOOLS:
            raise InputError(
                f'{name}: "called: {check.called}" cannot be checked, as {protocol} does not show '
                f'tool calls; {" and ".join(deeds.SHOWS_TOOLS)} do. Use "verify:" to ask your own system.'
            )
