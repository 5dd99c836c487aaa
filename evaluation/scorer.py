"""From a call folder to its result."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial
from pathlib import Path

from steerableplex.errors import InputError, ModelError
from steerableplex.evaluation import deeds, phrases
from steerableplex.evaluation.audit import Audit, audit, unclear_word
from steerableplex.evaluation.ears import Ears
from steerableplex.evaluation.findings import Finding
from steerableplex.evaluation.judge import PROMPT, Judge
from steerableplex.evaluation.limits import limit
from steerableplex.evaluation.metrics import measure
from steerableplex.evaluation.outcome import Facts, outcome
from steerableplex.evaluation.replies import Reply, fill_gaps, intelligible, replies
from steerableplex.evaluation.result import CheckResult, GoalResult, Metrics, Outcome, Result, Speech
from steerableplex.evaluation.speech import Channel, Span
from steerableplex.evaluation.timeline import Timeline, timeline
from steerableplex.events import DirectorJoined, Late, ToolCalled, Verified
from steerableplex.folder import EVENTS, read_log, read_recording
from steerableplex.inference.worker import Worker
from steerableplex.log import CallLog
from steerableplex.redaction import Secrets
from steerableplex.scenario import Check
from steerableplex.turns import YIELD_S


@dataclass(frozen=True, slots=True)
class StoredCall:
    log: CallLog
    caller: Channel
    agent: Channel
    timeline: Timeline
    metrics: Metrics
    replies: Sequence[Reply] = ()
    unread: Span | None = None
    """Speech of the agent's that no recogniser could read."""


def load_call(folder: Path, checks: Sequence[Check] | None = None) -> StoredCall:
    log, recording = read_log(folder), read_recording(folder)
    if checks is not None:
        checked_anew = log.start.scenario.model_copy(update={"expect": list(checks)})
        log.start = log.start.model_copy(update={"scenario": checked_anew})
    caller, agent = Channel(recording.caller), Channel(recording.agent)
    turns = timeline(log, caller.speech, agent.speech, agent.seconds)
    return StoredCall(log, caller, agent, turns, measure(turns, log))


@dataclass(frozen=True, slots=True)
class Scorer:
    ears: Ears
    judge: Judge | None = None
    verify_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    _worker: Worker = field(default_factory=lambda: Worker("Scoring"))

    async def conclude(self, folder: Path, fresh: bool = True) -> Result:
        """Give a call its first result. A model or an endpoint that fails makes it an error.

        `verify` is asked only about a `fresh` call: the user's system may have forgotten an older one.
        """
        try:
            if fresh:
                await self._verify(folder)
            return await self.score(folder)
        except (ModelError, InputError) as error:
            call = await self._worker.run(partial(load_call, folder))
            goals = [GoalResult(do=goal.do) for goal in call.log.start.scenario.goals]
            return await self._write(folder, call, ("error", str(error)), goals, [])

    async def score(self, folder: Path, expect: Sequence[Check] | None = None) -> Result:
        """Write `result.json`, unless a model fails. `expect` replaces the checks that the call had."""
        call = await self._worker.run(partial(load_call, folder, expect))
        expect = call.log.start.scenario.expect
        audited = await audit(call.log, call.caller, self.ears)
        understood = await intelligible(call.log, call.agent, self.ears)
        if understood and any(check.says or check.never_says or check.judge for check in expect):
            unread = await fill_gaps(call.log, call.agent, self.ears)
            call = replace(call, replies=replies(call.log), unread=unread)
        checks = []
        for check in expect:
            finding = await self._find(check, call, audited) if understood else _UNHEARD
            checks.append(CheckResult(check=check.model_dump(exclude_none=True), **asdict(finding)))
        blamed = any(check.passed is False for check in checks)
        unclear = await unclear_word(call.log, call.caller, self.ears) if blamed else ""
        facts = Facts(call.log, call.timeline, audited, checks, understood, call.agent.audible_s, unclear)
        return await self._write(folder, call, outcome(facts), audited.goals, checks)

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
                # What the scenario itself spells out is no secret, and must survive to be compared.
                private = {k: v for k, v in self.verify_headers.items() if v not in str(check.equals)}
                answer = Secrets("", private).hide_in(answer, checked=True)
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
        if phrase := check.says or check.never_says:
            finding = await (phrases.says if check.says else phrases.never_says)(phrase, said, read_again)
            if call.unread and finding.passed is (check.says is None):  # It was not found, and may be there.
                reason = f'The agent may have said "{phrase}" in speech that no recogniser could read.'
                return Finding(None, reason, call.unread.start_s)
            return finding
        if check.called:
            return deeds.called(
                check, [tool for tool in call.log.of_type(ToolCalled) if tool.at_s >= since_s]
            )
        if check.verify:
            return deeds.verified(
                check, next((v for v in reversed(call.log.of_type(Verified)) if v.url == check.verify), None)
            )
        if check.judge:
            if not self.judge:
                return Finding(None, "No judge is configured.")
            return await self.judge.decide(check.judge, call.log.dialogue)
        return limit(check, call.timeline, call.metrics, call.log.of_type(Late))

    async def _write(
        self,
        folder: Path,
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
        result = Result(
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
        await asyncio.to_thread(result.write, folder)
        return result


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
