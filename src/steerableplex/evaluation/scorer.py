"""From a call folder to its result."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import partial
from pathlib import Path

from steerableplex.core.call_folder import append_event, read_log
from steerableplex.core.errors import InputError, ModelError
from steerableplex.core.events import ChecksReplaced, DirectorJoined, Started
from steerableplex.core.net.addresses import is_url, public_address
from steerableplex.core.private import Private, sealed
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.check_kinds import UnavailableCheck
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.audit import audit
from steerableplex.evaluation.checks.custom import BrokenCheckError
from steerableplex.evaluation.checks.verifier import Asking, UnansweredError, Verifier
from steerableplex.evaluation.ground import Ground
from steerableplex.evaluation.judge import PROMPT, Judge
from steerableplex.evaluation.judging import Judged, judge_call
from steerableplex.evaluation.result import CheckResult, GoalResult, Result, Speech
from steerableplex.evaluation.stored_call import StoredCall, load_call
from steerableplex.evaluation.verdict.findings import ScoringBroke
from steerableplex.evaluation.verdict.ranking import rank
from steerableplex.evaluation.verdict.reasons import reason
from steerableplex.services.worker import Worker

JUDGE_BASE_S = 60.0
JUDGE_CRITERION_S = 30.0


@dataclass(frozen=True, slots=True)
class Scorer:
    transcriber: Transcriber
    judge: Judge | None = None
    verify_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    _worker: Worker = field(default_factory=lambda: Worker("Scoring"))

    async def conclude(self, folder: Path, fresh: bool = True, private: Private | None = None) -> Result:
        """Give a call its first result. A model or an endpoint that fails is an error, bar a proven fault.

        `verify` is asked only about a `fresh` call, at the addresses in `private`.
        """
        private = private or Private()
        asking = Asking(folder, self.verify_headers, private) if fresh else None
        verifier = Verifier(await asyncio.to_thread(read_log, folder), asking)
        await verifier.ask_ahead()
        call = await self._worker.run(partial(load_call, folder))
        try:
            judged = await self._judge(call, verifier, private)
        except (ModelError, InputError) as error:
            verdict = rank([ScoringBroke(call.timeline.seconds, str(error))])
            judged = Judged(verdict, await self._goals_if_audible(call))
        return await self._write(folder, call, judged)

    async def score(self, folder: Path, expect: Sequence[Check] | None = None) -> Result:
        """Write `result.json`, unless it hangs on a model that fails. `expect` becomes the call's checks."""
        call = await self._worker.run(partial(load_call, folder))
        replacement = None if expect is None else _replacement(call, expect)
        if replacement:
            call.log.add(replacement)
        judged = await self._judge(call, Verifier(call.log), Private(checks=expect or ()))
        down_now = [
            each for each in judged.failures if not isinstance(each, UnansweredError | BrokenCheckError)
        ]
        if down_now and judged.verdict.outcome == "error":
            raise down_now[0]
        if replacement:
            await asyncio.to_thread(append_event, folder, replacement)
        return await self._write(folder, call, judged)

    async def close(self) -> None:
        if self.judge:
            await self.judge.close()

    async def _judge(self, call: StoredCall, verifier: Verifier, private: Private) -> Judged:
        # The log cannot give back a check whose class has no entry point.
        stored = call.log.start.scenario.expect
        pairs = zip(stored, private.checks or stored, strict=True)
        checks = [own if isinstance(check, UnavailableCheck) else check for check, own in pairs]
        call.log.start = call.log.start.with_checks(checks)
        criteria = sum(check.needs_judge for check in checks)
        allowed_s = JUDGE_BASE_S + JUDGE_CRITERION_S * criteria + call.timeline.seconds
        judge = self.judge and self.judge.within(allowed_s)
        return await judge_call(
            call, self.transcriber.in_language(call.language), judge, verifier, private.secrets
        )

    async def _goals_if_audible(self, call: StoredCall) -> Sequence[GoalResult]:
        """What broke may be a model that the audit does not need."""
        try:
            return (await audit(call.log, call.caller, self.transcriber.in_language(call.language))).goals
        except (ModelError, InputError):
            return [GoalResult(do=goal.do, done=None) for goal in call.log.start.scenario.goals]

    async def _write(self, folder: Path, call: StoredCall, judged: Judged) -> Result:
        for event in judged.heard_anew:
            await asyncio.to_thread(append_event, folder, event)
        start = call.log.start
        models = dict(start.models)
        if not call.log.is_text:
            models |= {"audit_asr": self.transcriber.first.name, "second_asr": self.transcriber.second_name}
        prompts = dict(start.prompts)
        for director in call.log.of_type(DirectorJoined):
            models["director"], prompts["director"] = director.model, director.prompt
        if self.judge and any(check.needs_judge for check in start.scenario.expect):
            models["judge"], prompts["judge"] = self.judge.name, PROMPT
        result = Result(
            folder=folder,
            outcome=judged.verdict.outcome,
            reason=reason(judged.verdict),
            grounds=[Ground.of(each) for each in (judged.verdict.excuse, *judged.verdict.grounds) if each],
            will_recur=judged.verdict.will_recur,
            mode="text" if call.log.is_text else "voice",
            scenario=start.scenario.name,
            scenario_digest=start.scenario.digest,
            tags=start.scenario.tags,
            variant=start.scenario.variant,
            speech=Speech(
                caller=[astuple(span) for span in call.caller.speech],
                agent=[astuple(span) for span in call.agent.speech],
            ),
            goals=_goals_shown(judged),
            checks=_checks_shown(judged, start),
            metrics=call.metrics,
            models=models,
            prompts={role: prompt for role, prompt in prompts.items() if prompt},
            line=start.scenario.line,
            agent=public_address(start.agent) if is_url(start.agent, ("ws", "wss")) else start.agent,
            **start.model_dump(
                include={
                    "call_id",
                    "actor",
                    "seed",
                    "version",
                    "protocol",
                    "clock",
                    "started_at",
                    "trial",
                }
            ),
        )
        await asyncio.to_thread(result.write)
        return result


def _replacement(call: StoredCall, expect: Sequence[Check]) -> ChecksReplaced | None:
    start = call.log.start
    checks = sealed(start.with_checks(expect).scenario).expect
    same = [check.as_stored for check in checks] == [
        check.as_stored for check in sealed(start.scenario).expect
    ]
    return None if same else ChecksReplaced(at_s=call.timeline.seconds, expect=checks)


def _goals_shown(judged: Judged) -> Sequence[GoalResult]:
    """In a call that broke, a goal that nobody heard the caller try was not missed."""
    if judged.verdict.outcome != "error":
        return judged.goals
    return [
        goal if goal.done or goal.evidence else GoalResult(do=goal.do, done=None) for goal in judged.goals
    ]


def _checks_shown(judged: Judged, start: Started) -> Sequence[CheckResult]:
    """A log of format 1 holds whole addresses."""
    return [
        result.model_copy(update={"check": check.as_stored})
        for result, check in zip(judged.checks, sealed(start.scenario).expect, strict=False)
    ]
