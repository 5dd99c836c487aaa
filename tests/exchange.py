from dataclasses import dataclass, replace
from pathlib import Path

import soundfile
from websockets.asyncio.server import serve

from steerableplex.config import DirectorSettings
from steerableplex.core.agents import Agent
from steerableplex.core.call_folder import read_log
from steerableplex.core.call_log import CallLog
from steerableplex.core.clock import Clock, Lockstep
from steerableplex.core.net.listening import address_of, bind
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.side_loop import side_loop
from steerableplex.core.speech import Sampling
from steerableplex.demo.service import answering
from steerableplex.evaluation.result import Result
from steerableplex.evaluation.scorer import Scorer
from steerableplex.runner.call_runner import CallRunner
from steerableplex.runner.loading import new_director
from steerableplex.runner.observer import Observer
from steerableplex.runner.serving import ARCHIVE, hooks_for
from steerableplex.server.api.guard import Access
from steerableplex.server.api.public import public_api
from steerableplex.server.api.state import ServerState
from steerableplex.server.api.web import serving
from steerableplex.server.dialling import dial_request
from steerableplex.server.places import Places
from steerableplex.server.registry import CallRegistry
from tests.clocks import Paced

ORDER = "I'd like a large cappuccino, please."
WHEN = "When will it be ready?"
BYE = "That's all, thank you. Goodbye."


def scenario(*goals, **fields):
    goals = [{"say": goal} if isinstance(goal, str) else goal for goal in goals]
    return Scenario.model_validate({"name": "test", "goals": goals, **fields})


@dataclass
class Held:
    folder: Path
    log: CallLog
    result: Result

    @property
    def lines(self):
        return [said.text for said in self.log.dialogue if said.speaker == "caller" and not said.cut_off]

    @property
    def verdict(self):
        return f"{self.result.outcome}: {self.result.reason}"

    def channels(self):
        audio, _ = soundfile.read(self.folder / "call.wav", dtype="float32", always_2d=True)
        return audio[:, 0], audio[:, 1]


class _Registry(CallRegistry):
    """A call that asks for real time is held on the test's clock."""

    clock: Clock

    async def hold(self, call_request):
        return await super().hold(replace(call_request, clock=call_request.clock or self.clock))


class Exchange:
    """Set `actor`, `director`, `judge` or `clock` before the first call."""

    def __init__(self, stack, transcriber, actor, out):
        self.stack, self.transcriber, self.actor, self.out = stack, transcriber, actor, out
        self.director, self.judge, self.max_calls = new_director, None, 4
        self.runner, self.clock = None, Paced()

    async def start(self, directed=True, secrets=None, verify_headers=None):
        if not self.runner:
            self.stack.callback(self.actor.close)
            registry = _Registry(
                self.actor, self.transcriber.first, self.out, Places(self.max_calls), secrets
            )
            registry.clock = self.clock
            scorer = Scorer(self.transcriber, self.judge, verify_headers or {})
            scoring = await self.stack.enter_async_context(side_loop("scoring"))
            self.stack.push_async_callback(lambda: scoring.start(scorer.close()))
            self.runner = CallRunner(registry, scorer, scoring)
            if directed:
                directing = self.runner.directed(DirectorSettings(), self.director, Observer())
                await self.stack.enter_async_context(directing)
        return self.runner

    async def agent(self, agent):
        """Serve something with a `converse(phone)`, over any protocol."""
        listening = bind("127.0.0.1", 0)
        orders = getattr(agent, "orders", None)
        await self.stack.enter_async_context(answering(agent.converse, listening, orders))
        return f"ws://{address_of(listening)}"

    async def socket(self, handler, **options):
        """Serve a bare WebSocket handler."""
        listening = bind("127.0.0.1", 0)
        await self.stack.enter_async_context(serve(handler, sock=listening, max_size=None, **options))
        return f"ws://{address_of(listening)}"

    async def app(self, app):
        listening = self.stack.enter_context(bind("127.0.0.1", 0))
        await self.stack.enter_async_context(serving(app, listening))
        return address_of(listening)

    async def serve(self, scenarios, access=None, agents=None):
        """The public API, as `serve` has it."""
        runner, self.state = await self.start(), ServerState(self.out, agents)
        self.state.open(runner.registry, hooks_for(runner, scenarios, lambda scenario, protocol: None))
        address = await self.app(public_api(self.state, access or Access(), ARCHIVE))
        self.stack.push_async_callback(self.state.drain, 0)
        return address

    async def call(self, agent, scenario, seed=1):
        return await self.dial(Agent(await self.agent(agent), lockstep=True), scenario, seed=seed)

    async def dial(self, target, scenario, clock=None, seed=1):
        """By default call time runs as fast as the models allow, and waits only for an agent in lockstep."""
        runner = await self.start()
        call_request = replace(dial_request(target, scenario, seed, Sampling()), clock=clock or Lockstep())
        folder = await runner.registry.hold(call_request)
        result = await runner.conclude(folder)
        assert result == Result.read(folder)
        return Held(folder, read_log(folder), result)
