"""Dialling in: from what a client asks for to a booking."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from steerableplex.clock import Lockstep, RealTime
from steerableplex.errors import InputError
from steerableplex.folder import new_call_id
from steerableplex.native import DialIn, Opening
from steerableplex.scenario import VOICE_FILE_SUFFIXES, Prose, Scenario
from steerableplex.server.protocols.moshi import MoshiHost
from steerableplex.server.protocols.native import Native
from steerableplex.server.sockets import Answered
from steerableplex.server.switchboard import Booking, new_seed
from steerableplex.speech import Sampling
from steerableplex.validation import first_problem, suggest

START_WITHIN_S = 10.0
MAX_START_CHARACTERS = 1_000_000

_AGENT = "dialled in"


@dataclass(frozen=True, slots=True)
class Desk:
    """What the rest of the product does for a call that dials in."""

    scenarios: Mapping[str, Scenario]
    admit: Callable[[Scenario], None]
    """Raises `InputError` if the scenario cannot be played or judged here. It may block."""
    judge: Callable[[Path], Awaitable[BaseModel]]
    improvises: bool
    """The actor can hold a conversation with no goals."""

    def named(self, name: str) -> Scenario:
        if name not in self.scenarios:
            raise InputError(f'This server has no scenario "{name[:100]}". {suggest(name, self.scenarios)}')
        return self.scenarios[name]

    async def vet(self, scenario: Scenario) -> Scenario:
        """For a scenario that a client wrote."""
        voice = scenario.voice or ""
        if scenario.sound_files or voice.lower().endswith(VOICE_FILE_SUFFIXES) or set(voice) & set("/\\"):
            raise InputError(
                "A scenario sent over the socket cannot name a file. Give it to `serve` instead."
            )
        if any(check.verify for check in scenario.expect):
            raise InputError(
                'A scenario sent over the socket cannot use "verify". Give it to `serve` instead.'
            )
        await asyncio.to_thread(self.admit, scenario)
        return scenario


async def book_native(desk: Desk, socket: Answered) -> Booking:
    start = await _read_start(socket)
    if isinstance(start.scenario, str):
        scenario = desk.named(start.scenario)
    elif start.scenario.goals:
        scenario = await desk.vet(start.scenario)
    else:
        raise InputError("The scenario has no goals.")
    opening = Opening(
        type="started",
        call_id=new_call_id(scenario.name),
        scenario=scenario.name,
        sample_rate=start.sample_rate,
        lockstep=start.lockstep,
        seed=new_seed() if start.seed is None else start.seed,
    )
    clock = Lockstep() if start.lockstep else RealTime()
    codec = Native(opening)
    return Booking(
        opening.call_id, scenario, opening.seed, codec, socket.itself, _AGENT, start.sampling, clock
    )


async def _read_start(socket: Answered) -> DialIn:
    try:
        async with asyncio.timeout(START_WITHIN_S):
            message = await socket.receive()
    except TimeoutError as error:
        raise InputError(f'No "start" message came within {START_WITHIN_S:g} s.') from error
    if isinstance(message, bytes):
        raise InputError('The first message must be JSON text: {"type": "start", "scenario": ...}.')
    if len(message) > MAX_START_CHARACTERS:
        raise InputError(f'A "start" message may hold at most {MAX_START_CHARACTERS:,} characters.')
    try:
        return DialIn.model_validate_json(message)
    except ValidationError as error:
        raise InputError(f'The "start" message is wrong at {first_problem(error)}.') from error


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


async def book_moshi(desk: Desk, socket: Answered, parameters: Mapping[str, str]) -> Booking:
    try:
        query = _MoshiQuery.model_validate({key: value for key, value in parameters.items() if value})
        sampling = Sampling(**query.model_dump(include=set(Sampling.model_fields), exclude_none=True))
        voice = query.voice_prompt.removesuffix(".pt") or None
        free = Scenario(
            name="chat", persona=query.text_prompt, voice=voice, goals=[], max_seconds=query.max_seconds
        )
    except ValidationError as error:
        raise InputError(f"The query is wrong at {first_problem(error)}.") from error
    if query.scenario:
        scenario = desk.named(query.scenario)
    elif desk.improvises:
        scenario = await desk.vet(free)
    else:
        scenario = next(iter(desk.scenarios.values()))
    seed = new_seed() if query.seed < 0 else query.seed
    return Booking(new_call_id(scenario.name), scenario, seed, MoshiHost(), socket.itself, _AGENT, sampling)
