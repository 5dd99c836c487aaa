"""The executor that makes a plan's text calls."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Self

from steerableplex.config import Settings
from steerableplex.core.agents import Agent, TextAgent
from steerableplex.core.audio.frames import Audio
from steerableplex.core.call_folder import EVENTS, cannot_write, new_call_id
from steerableplex.core.call_log import CallLog
from steerableplex.core.errors import ModelError, SteerablePlexError
from steerableplex.core.events import TEXT, Ended, Started, Trial
from steerableplex.core.net.bounded_http import BoundedClient, direct_to_loopback
from steerableplex.core.private import Private, sealed, secrets_in
from steerableplex.core.redaction import Secrets
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.side_loop import SideLoop
from steerableplex.core.version import VERSION
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.scorer import Scorer
from steerableplex.runner.loading import new_director, new_judge
from steerableplex.runner.observer import Observer
from steerableplex.runner.text.call import LONGEST_REASON, TextCall, TextParts
from steerableplex.runner.text.chat_peer import ANSWER_WITHIN_S, ChatPeer
from steerableplex.runner.text.peer import FunctionPeer, Peer
from steerableplex.server.call.agent_events import AgentEvents
from steerableplex.services.llm.chat import EndpointChat

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TextRunner:
    """What all of a simulator's text calls share. Its clients belong to its loop."""

    out: Path
    parts: TextParts
    scorer: Scorer
    http: BoundedClient
    secrets: Secrets
    observer: Observer
    loop: SideLoop
    """Reading a turn would otherwise delay the frames of a voice call."""
    turn_of_functions: asyncio.Lock = field(default_factory=asyncio.Lock)
    """A function cannot tell two calls apart."""

    @classmethod
    def load(cls, out: Path, settings: Settings, observer: Observer, loop: SideLoop) -> Self:
        scorer = Scorer(
            Transcriber(_NoSTT(), "", lambda name: _NoSTT()), new_judge(settings), settings.verify_headers
        )
        chat = EndpointChat(settings.llm, retries=2) if settings.llm else None
        parts = TextParts(new_director(settings.llm), chat)
        return cls(out, parts, scorer, direct_to_loopback(ANSWER_WITHIN_S), settings.secrets, observer, loop)

    async def close(self) -> None:
        await self.parts.close()
        await self.scorer.close()
        await self.http.aclose()


class _NoSTT:
    name = "none"

    async def transcribe(self, speech: Audio, expected: str = "", language: str = "") -> str:
        raise ModelError("A text call has no audio to transcribe.")


@dataclass(frozen=True)
class TextExecutor:
    scenarios: Sequence[Scenario]
    agent: Agent | TextAgent
    runner: TextRunner

    async def call(self, trial: Trial, seed: int) -> Result:
        return await self.runner.loop.run(self._call(self.scenarios[trial.position], trial, seed))

    async def conclude(self, folder: Path) -> Result:
        return await self.runner.loop.run(self.runner.scorer.conclude(folder, fresh=False))

    async def _call(self, scenario: Scenario, trial: Trial, seed: int) -> Result:
        runner, agent = self.runner, self.agent
        secrets = runner.secrets | secrets_in(
            filter(None, (check.secret_address for check in scenario.expect))
        )
        secrets |= agent.secrets if isinstance(agent, Agent) else Secrets()
        async with runner.turn_of_functions if isinstance(agent, TextAgent) else contextlib.nullcontext():
            log = CallLog(self._start(scenario, trial, seed))
            folder = runner.out / log.start.call_id
            log.watch(partial(runner.observer.event, log.start.call_id))
            with writing(log, folder):
                await self._hold(log, secrets)
            # The next call may reset what `verify` asks about.
            return await runner.scorer.conclude(folder, private=Private(secrets, scenario.expect))

    async def _hold(self, log: CallLog, secrets: Secrets) -> None:
        agent, call_id, events = self.agent, log.start.call_id, AgentEvents(log, secrets)
        peer: Peer = (
            FunctionPeer(agent, call_id)
            if isinstance(agent, TextAgent)
            else ChatPeer(
                agent,
                self.runner.http,
                call_id,
                log.start.scenario.tools,
                lambda tool: events.tool_call(call.now_s, tool),
            )
        )
        credentials = agent.credentials if isinstance(agent, Agent) else Secrets()
        public = log.start.scenario.model_dump(mode="json")
        call = TextCall(log, peer, self.runner.parts, secrets, credentials.sparing(public))
        ending = Ended.cut_off(0.0)
        try:
            cause, reason = await call.run()
            ending = Ended(at_s=0.0, cause=cause, reason=reason)
        except SteerablePlexError as error:
            ending = Ended(at_s=0.0, cause="error", reason=secrets.hide(str(error), LONGEST_REASON))
        except Exception as error:
            logger.exception("The call failed", extra={"call_id": call_id})
            reason = f"SteerablePlex failed: {secrets.hide(repr(error), LONGEST_REASON)}"
            ending = Ended(at_s=0.0, cause="error", reason=reason)
        finally:
            log.add(ending.model_copy(update={"at_s": round(call.now_s, 2)}))

    def _start(self, scenario: Scenario, trial: Trial, seed: int) -> Started:
        model = self.agent.model if isinstance(self.agent, Agent) else None
        return Started(
            call_id=new_call_id(scenario.name),
            started_at=datetime.now(UTC),
            version=VERSION,
            scenario=sealed(scenario),
            seed=seed,
            clock="lockstep",
            protocol=self.agent.protocol,
            agent=self.agent.address,
            trial=trial,
            actor=TEXT,
            models={"agent": model} if model else {},
        )


@contextlib.contextmanager
def writing(log: CallLog, folder: Path) -> Iterator[None]:
    """Each event is written as it comes, so that a killed process loses none."""
    try:
        folder.mkdir(parents=True)
        with (folder / EVENTS).open("wb", buffering=0) as file:
            log.watch(lambda event: file.writelines([f"{event.model_dump_json()}\n".encode()]))
            yield
    except OSError as error:
        raise cannot_write(folder, error) from error
