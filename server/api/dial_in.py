"""Dialling in: from what a client asks for to a call request."""

import asyncio
from collections.abc import Mapping

from fastapi import WebSocket
from pydantic import BaseModel, Field, ValidationError

from steerableplex.core.call_folder import new_call_id
from steerableplex.core.clock import Lockstep
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.model import Prose, Scenario
from steerableplex.core.scenario.variables import FromEnvironment
from steerableplex.core.speech import Sampling
from steerableplex.core.validation import first_problem
from steerableplex.server.api.state import ServerState
from steerableplex.server.protocols.moshi import MoshiHost
from steerableplex.server.protocols.native import NativeHost
from steerableplex.server.protocols.native_messages import DialIn, Opening
from steerableplex.server.registry import CallRequest, new_seed
from steerableplex.server.transports.interface import Closed, Message
from steerableplex.server.transports.websocket import Answered

START_WITHIN_S = 10.0
MAX_START_BYTES = 1_000_000

_AGENT = "dialled in"


class PersonsSocket(Answered):
    """Of a person who plays the agent, and hangs up with "end". A closed tab is not the agent's doing."""

    def __init__(self, websocket: WebSocket, state: ServerState) -> None:
        super().__init__(websocket)
        self._state = state
        self.call_id = ""

    async def receive(self) -> Message:
        try:
            return await super().receive()
        except Closed:
            if self.call_id and (call := self._state.registry.calls.get(self.call_id)):
                call.end("stopped", "The person who played the agent left the call.")
            raise


async def native_request(state: ServerState, socket: Answered, replica: str | None) -> CallRequest:
    start = await _read_start(socket)
    scenario = await state.choose(start.scenario, start.voice, "native")
    # Any client can dial in, so it gets no secret of the server's environment.
    public = [each for each in scenario.parameters.items() if not isinstance(each[1], FromEnvironment)]
    opening = Opening(
        type="started",
        call_id=new_call_id(scenario.name, replica),
        scenario=scenario.name,
        sample_rate=start.sample_rate,
        lockstep=start.lockstep,
        seed=new_seed() if start.seed is None else start.seed,
        parameters=dict(public) or None,
    )
    clock = Lockstep() if start.lockstep else None
    codec, agent = NativeHost(opening), _AGENT
    if isinstance(socket, PersonsSocket):
        socket.call_id, agent = opening.call_id, "a person"
    return CallRequest(
        opening.call_id, scenario, opening.seed, codec, socket.itself, agent, start.sampling, clock
    )


async def _read_start(socket: Answered) -> DialIn:
    try:
        async with asyncio.timeout(START_WITHIN_S):
            message = await socket.receive()
    except TimeoutError as error:
        raise InputError(f'No "start" message came within {START_WITHIN_S:g} s.') from error
    if isinstance(message, bytes):
        raise InputError('The first message must be JSON text: {"type": "start", "scenario": ...}.')
    if len(message.encode()) > MAX_START_BYTES:
        raise InputError(f'A "start" message may hold at most {MAX_START_BYTES:,} bytes.')
    try:
        return DialIn.model_validate_json(message)
    except ValidationError as error:
        raise InputError(f'The "start" message is wrong: {first_problem(error)}.') from error


class _MoshiQuery(BaseModel):
    """What PersonaPlex's clients send. Other parameters are ignored, as its own server ignores them."""

    scenario: str | None = None
    text_prompt: Prose = ""
    voice_prompt: str = ""
    text_temperature: float | None = None
    text_top_k: int | None = Field(default=None, alias="text_topk")
    audio_temperature: float | None = None
    audio_top_k: int | None = Field(default=None, alias="audio_topk")
    seed: int = Field(default=-1, lt=2**31)
    max_seconds: float = 180


async def moshi_request(
    state: ServerState, socket: Answered, parameters: Mapping[str, str], replica: str | None
) -> CallRequest:
    try:
        query = _MoshiQuery.model_validate({key: value for key, value in parameters.items() if value})
        sampling = Sampling(**query.model_dump(include=set(Sampling.model_fields), exclude_none=True))
        voice = query.voice_prompt.removesuffix(".pt") or None
        free = Scenario(
            name="chat", persona=query.text_prompt, voice=voice, goals=[], max_seconds=query.max_seconds
        )
    except ValidationError as error:
        raise InputError(f"The query is wrong: {first_problem(error)}.") from error
    # The cascade actor cannot talk without a scenario.
    improvises = state.registry.actor.name == "duplex"
    wanted = query.scenario or (free if improvises else next(iter(state.hooks.scenarios)))
    scenario = await state.choose(wanted, None, "moshi")
    seed = new_seed() if query.seed < 0 else query.seed
    call_id = new_call_id(scenario.name, replica)
    return CallRequest(call_id, scenario, seed, MoshiHost(), socket.itself, _AGENT, sampling)
