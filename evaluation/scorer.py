"""From a call folder to its result."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import partial
from pathlib import Path

from steerableplex.errors import InputError, ModelError
from steerableplex.evaluation import deeds
from steerableplex.evaluation.assessment import Assessment
from steerableplex.evaluation.ears import Ears
from steerableplex.evaluation.judge import PROMPT, Judge
from steerableplex.evaluation.judging import Judged, judge_call
from steerableplex.evaluation.result import GoalResult, Result, Speech
from steerableplex.evaluation.stored_call import StoredCall, load_call
from steerableplex.evaluation.verdict.findings import ScoringBroke
from steerableplex.evaluation.verdict.ranking import rank
from steerableplex.evaluation.verdict.reasons import reason
from steerableplex.events import DirectorJoined, Verified
from steerableplex.folder import EVENTS, read_log
from steerableplex.inference.worker import Worker
from steerableplex.redaction import Secrets
from steerableplex.scenario import Check


@dataclass(frozen=True, slots=True)
class Scorer:
    ears: Ears
    judge: Judge | None = None
    verify_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    _worker: Worker = field(default_factory=lambda: Worker("Scoring"))

    async def conclude(self, folder: Path, fresh: bool = True) -> Result:
        """Give a call its first result. A model or an endpoint that fails is an error, bar a proven fault.

        `verify` is asked only about a `fresh` call: the user's system may have forgotten an older one.
        """
        unanswered = await self._verify(folder) if fresh else {}
        call = await self._worker.run(partial(load_call, folder))
        try:
            return await self._write(folder, call, await self._judge(call, unanswered))
        except (ModelError, InputError) as error:
            goals = [GoalResult(do=goal.do) for goal in call.log.start.scenario.goals]
            verdict = rank([ScoringBroke(call.timeline.seconds, str(error))])
            return await self._write(folder, call, Judged(verdict, goals))

    async def score(self, folder: Path, expect: Sequence[Check] | None = None) -> Result:
        """Write `result.json`, unless it hangs on a model that fails. `expect` replaces the call's checks."""
        call = await self._worker.run(partial(load_call, folder, expect))
        judged = await self._judge(call, {})
        if judged.failures and judged.verdict.outcome == "error":
            raise judged.failures[0]
        return await self._write(folder, call, judged)

    async def close(self) -> None:
        if self.judge:
            await self.judge.close()

    async def _judge(self, call: StoredCall, unanswered: Mapping[str, Exception]) -> Judged:
        """`unanswered` has the `verify` addresses that were down."""

        async def verify(check: Check, captured: Mapping[str, str]) -> Assessment:
            if check.verify and check.verify in unanswered:
                raise unanswered[check.verify]
            answers = reversed(call.log.of_type(Verified))
            return deeds.verified(check, next((v for v in answers if v.url == check.verify), None))

        return await judge_call(call, self.ears, self.judge, verify)

    async def _verify(self, folder: Path) -> dict[str, Exception]:
        """Log each endpoint's answer. Gives the addresses that had none."""
        log = await asyncio.to_thread(read_log, folder)
        unanswered: dict[str, Exception] = {}
        if not log.end or log.end.cause == "error":
            return unanswered
        for check in log.start.scenario.expect:
            if not check.verify or check.verify in unanswered:
                continue
            try:
                status, answer = await deeds.ask(check, log.start.call_id, self.verify_headers)
            except ModelError as error:
                unanswered[check.verify] = error
                continue
            # What the scenario itself spells out is no secret, and must survive to be compared.
            private = {k: v for k, v in self.verify_headers.items() if v not in str(check.equals)}
            answer = Secrets("", private).hide_in(answer, checked=True)
            event = Verified(at_s=log.end.at_s, url=check.verify, status=status, answer=answer)
            await asyncio.to_thread(_append, folder / EVENTS, event)
        return unanswered

    async def _write(self, folder: Path, call: StoredCall, judged: Judged) -> Result:
        start = call.log.start
        models = {**start.models, "audit_asr": self.ears.first.name, "second_asr": self.ears.second_name}
        prompts = dict(start.prompts)
        for director in call.log.of_type(DirectorJoined):
            models["director"], prompts["director"] = director.model, director.prompt
        if self.judge and any(check.judge for check in start.scenario.expect):
            models["judge"], prompts["judge"] = self.judge.name, PROMPT
        result = Result(
            outcome=judged.verdict.outcome,
            reason=reason(judged.verdict),
            will_recur=judged.verdict.will_recur,
            scenario=start.scenario.name,
            scenario_digest=start.scenario.digest,
            speech=Speech(
                caller=[astuple(span) for span in call.caller.speech],
                agent=[astuple(span) for span in call.agent.speech],
            ),
            goals=judged.goals,
            checks=judged.checks,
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
