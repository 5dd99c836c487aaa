"""The director service: it follows every live call of one server."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from steerableplex.core.advice import Surface, add_an_llm
from steerableplex.core.errors import ModelError
from steerableplex.core.events import Understanding
from steerableplex.core.internal_api import Context, End, GoalChange, Introduction, Replay, Steer
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import MAX_LINE_CHARACTERS, Direction
from steerableplex.director.client import CallApi, CallOver, Refused, Server, Unreachable
from steerableplex.director.language import Language
from steerableplex.director.moves import Action, ListenAgain
from steerableplex.director.policy import before_reading, decide, is_doubtful, needs_second_look
from steerableplex.director.reading import Reader, Reading
from steerableplex.director.situation import Situation
from steerableplex.director.unscripted import take_turns
from steerableplex.services.llm.client import RateLimitedError

MAX_FAILURES = 3
DOWN_FOR_S = 5.0
BEHIND_S = 2.5
"""A call gives a cue every two seconds, so a longer time without a look at it is our own delay."""

_RETRY_S = 1.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Director:
    reader: Reader
    unscripted: Callable[[Situation], Action] = take_turns
    """What it does in a call without goals."""


@dataclass(frozen=True)
class _Delay:
    seconds: float
    until_s: float


async def get_ready(director: Director, scenarios: Iterable[Scenario]) -> None:
    """Load and translate before the calls, for any director of this process. This one is then closed."""
    try:
        for scenario in scenarios:
            if scenario.goals:
                await director.reader.prepare(scenario)
    finally:
        await director.reader.close()


def unjudgeable_goal(scenario: Scenario, surface: Surface = "cli") -> str:
    """Why the embedded reader cannot direct this scenario, if they cannot."""
    for number, goal in enumerate(scenario.goals, 1):
        if not goal.exact:
            return (
                f'{scenario.name}: goal {number} ("{goal.do[:200]}") has no "say:", and without an LLM '
                'nothing can tell whether it was carried out. Add the exact words as "say:", or '
                f"{add_an_llm(surface)}."
            )
    return ""


async def direct(server: Server, director: Director, heartbeat: Callable[[], None] = lambda: None) -> None:
    """Runs until cancelled, and outlives restarts of the server. The heart beats while the server answers."""
    following: dict[str, asyncio.Task[None]] = {}
    version: int | None = None
    reachable = True
    try:
        while True:
            try:
                listing = await server.calls(version)
            except Unreachable as error:
                if reachable:
                    logger.warning("Cannot reach the server (%s). Trying again every second.", error)
                version, reachable = None, False
                await asyncio.sleep(_RETRY_S)
                continue
            version, reachable = listing.version, True
            heartbeat()
            following = {call_id: task for call_id, task in following.items() if not task.done()}
            for call in listing.calls:
                if call.call_id not in following:
                    following[call.call_id] = asyncio.create_task(
                        Follower(server, director, call.call_id).run()
                    )
    finally:
        for task in following.values():
            task.cancel()
        await asyncio.gather(*following.values(), return_exceptions=True)
        await server.close()
        await director.reader.close()


class Follower:
    """Directs one call."""

    def __init__(self, server: CallApi, director: Director, call_id: str) -> None:
        self._server, self._call_id = server, call_id
        self._reader, self._unscripted = director.reader, director.unscripted
        self._language: Language | None = None
        self._heard_again: dict[Replay, str] = {}
        self._failed_at_s: list[float] = []
        self._looked_at_s: float | None = None
        self._delay: _Delay | None = None

    async def run(self) -> None:
        try:
            await self._follow()
        except CallOver:
            pass
        except Exception as error:
            logger.exception("Directing failed", extra={"call_id": self._call_id})
            with contextlib.suppress(CallOver, Unreachable):
                await self._give_up(f"The director failed: {error!r}")

    async def _follow(self) -> None:
        cue = None
        while True:
            try:
                if cue is None:
                    introduction = Introduction(model=self._reader.name, prompt=self._reader.prompt)
                    await self._server.post(self._call_id, "director", introduction)
                    logger.info("Directing with %s", self._reader.name, extra={"call_id": self._call_id})
                context = await self._server.context(self._call_id, cue)
                self._note_delay(context.now_s)
                with contextlib.suppress(Refused):  # The next cue brings the call's new state.
                    await self.poll(context)
                    if context.closing:
                        await self._answer_for_delay()
                cue = context.cue
            except Unreachable:
                await asyncio.sleep(_RETRY_S)

    async def poll(self, context: Context) -> None:
        """Look at the call once, and act on it."""
        if not context.scenario.goals:
            situation = Situation(context)
            await self._act(situation, None if context.caller_busy else self._unscripted(situation))
            return
        try:
            self._language = self._language or await self._reader.prepare(context.scenario)
        except ModelError as error:
            await self._give_up(str(error))
            return
        situation = Situation(context, prepared=self._language)
        if not self._reader.judges_goals and (reason := unjudgeable_goal(context.scenario)):
            await self._give_up(reason)
            return
        if evidence := situation.spoken_exactly():
            situation = await self._mark_done(situation, evidence)
        unproved = situation.goal and not situation.goal.exact and situation.lines_for_goal
        if evidence is None or context.caller_busy or (context.closing and not unproved):
            return
        action = None if unproved else before_reading(situation)
        if action:
            await self._act(situation, action)
            return
        try:
            await self._consult(situation, needs_reading=bool(situation.turn or unproved))
        except ModelError as error:
            await self._count_failure(context, error)
            if situation.pending and situation.reply:  # It was made without the agent's latest words.
                await self._server.withdraw(self._call_id, situation.pending.id)

    async def _consult(self, situation: Situation, needs_reading: bool) -> None:
        reading = await self._reader.read(situation) if needs_reading else Reading()
        self._failed_at_s.clear()
        goal = situation.goal
        if goal and not goal.exact and situation.is_evidence(reading.evidence):
            situation = await self._mark_done(situation, reading.evidence)
            reading = await self._reader.read(situation) if situation.turn else Reading()
        action = before_reading(situation) or await self._decide(situation, reading)
        if needs_second_look(situation, reading, action):
            usual = situation.phrases.usual_questions(situation.context.scenario)
            other = replace(situation, heard_as=await self._listen_again(situation, usual))
            other_reading = await self._reader.read(other)
            other_action = await self._decide(other, other_reading)
            answers = isinstance(other_action, Direction) and other_action.purpose not in ("goal", "repeat")
            if (is_doubtful(action) or answers) and not (is_doubtful(other_action) and is_doubtful(action)):
                situation, reading, action = other, other_reading, other_action
        await self._record(situation, reading, action)
        await self._act(situation, action)

    async def _decide(self, situation: Situation, reading: Reading) -> Action:
        action = decide(situation, reading)
        while isinstance(action, ListenAgain):
            again = await self._listen_again(situation, action.expected)
            action = decide(situation, reading.model_copy(update={"heard_again": again}))
        return action

    async def _listen_again(self, situation: Situation, expected: str) -> str:
        turn = situation.turn
        replay = Replay(start_s=turn[0].start_s, end_s=turn[-1].end_s, expected=expected[:300])
        if replay not in self._heard_again:
            self._heard_again = {
                old: text for old, text in self._heard_again.items() if old.end_s == replay.end_s
            }
            self._heard_again[replay] = await self._server.transcribe(self._call_id, replay)
        return self._heard_again[replay]

    async def _record(self, situation: Situation, reading: Reading, action: Action) -> None:
        if not (turn := situation.turn):
            return
        is_open = reading.handed_over and isinstance(action, Direction) and action.goal is None
        understanding = Understanding(
            start_s=turn[0].start_s,
            end_s=turn[-1].end_s,
            kind=reading.kind,
            facts=reading.facts,
            open_question=situation.question * is_open,
        )
        recorded = (seen.model_dump(exclude={"type", "at_s"}) for seen in situation.context.readings[-1:])
        if understanding.model_dump() not in recorded:
            await self._server.post(self._call_id, "readings", understanding)

    async def _mark_done(self, situation: Situation, evidence: str) -> Situation:
        change = GoalChange(goal=situation.goal_index, evidence=evidence)
        await self._server.post(self._call_id, "goals", change)
        fresh = await self._server.context(self._call_id)
        return replace(situation, context=situation.context.model_copy(update={"done": fresh.done}))

    async def _act(self, situation: Situation, action: Action) -> None:
        pending = situation.pending
        if isinstance(action, End):
            await self._server.post(self._call_id, "end", action)
        elif action and not situation.has_lined_up(action):
            steer = Steer(**action.model_dump(), state=situation.context.state)
            await self._server.post(self._call_id, "instructions", steer)
        elif not action and pending and (situation.reply or situation.context.hold_tones_s):
            # The agent has talked past the question that it answered, or has put the caller on hold.
            await self._server.withdraw(self._call_id, pending.id)

    async def _count_failure(self, context: Context, error: ModelError) -> None:
        logger.warning("%s", error, extra={"call_id": self._call_id})
        if isinstance(error, RateLimitedError):  # The client has waited all that a call can.
            await self._give_up(str(error))
            return
        self._failed_at_s.append(context.now_s)
        stays_down = (
            len(self._failed_at_s) >= MAX_FAILURES and context.now_s - self._failed_at_s[0] >= DOWN_FOR_S
        )
        if stays_down or context.closing:
            await self._give_up(
                f"{str(error).rstrip('.')}. It failed {len(self._failed_at_s)} times in a row."
            )

    def _note_delay(self, now_s: float) -> None:
        since_s = self._failed_at_s[0] if self._failed_at_s else self._looked_at_s
        if since_s is not None and now_s - since_s >= BEHIND_S:
            self._delay = _Delay(now_s - since_s, now_s)
        self._looked_at_s = now_s

    async def _answer_for_delay(self) -> None:
        """An agent may well hang up on a caller that is still waiting for its director."""
        if not (delay := self._delay):
            return
        context = await self._server.context(self._call_id)
        spoke_since = any(
            said.speaker == "caller" and said.start_s >= delay.until_s for said in context.dialogue
        )
        if Situation(context).goal and not spoke_since:
            await self._give_up(
                f"The call ended with a goal open, after the director had waited {delay.seconds:.1f} s for "
                f"{self._reader.name}. It was too slow, failing, or at its rate limit."
            )

    async def _give_up(self, reason: str) -> None:
        await self._server.post(self._call_id, "end", End(cause="error", reason=reason[:MAX_LINE_CHARACTERS]))
