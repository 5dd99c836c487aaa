"""Dialling out: from an agent's address and protocol to a call request."""

import asyncio
from collections.abc import Collection
from functools import partial

from steerableplex import plugins
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import HIGHEST_RATE, LOWEST_RATE
from steerableplex.core.call_folder import new_call_id
from steerableplex.core.clock import Lockstep
from steerableplex.core.errors import AgentBusyError, InputError, ProtocolError, SteerablePlexError
from steerableplex.core.events import Trial
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Sampling
from steerableplex.server.protocols.codec import CallDetails, Codec
from steerableplex.server.registry import CallRequest
from steerableplex.server.transports.dialler import Dialler
from steerableplex.server.transports.interface import Socket


def dial_request(
    agent: Agent,
    scenario: Scenario,
    seed: int,
    sampling: Sampling,
    trial: Trial | None = None,
    replica: str | None = None,
    allowed: Collection[str] | None = None,
) -> CallRequest:
    """`allowed` are the hosts that the protocol may reach. None allows any."""
    agent = agent.for_scenario(scenario)
    call = CallDetails(new_call_id(scenario.name, replica), scenario, seed)
    codec = _codec(agent, call)
    return CallRequest(
        call_id=call.id,
        scenario=scenario,
        seed=seed,
        codec=codec,
        connect=partial(_connect, codec, agent, Dialler(agent, call.id, allowed)),
        agent=agent.address,
        sampling=sampling,
        clock=Lockstep() if agent.lockstep else None,
        trial=trial,
        secrets=agent.secrets,
    )


class _Unbuilt(Codec):
    """Stands for a protocol that failed to set its call up, so that the call is an error like any other."""

    def __init__(self, agent: Agent, call: CallDetails, error: Exception) -> None:
        super().__init__(agent, call)
        self._error = error

    async def connect(self, dialler: Dialler) -> Socket:
        raise self._error


def _codec(agent: Agent, call: CallDetails) -> Codec:
    try:
        codec: Codec = plugins.load("protocols", agent.protocol)(agent, call)
        codec.name = agent.protocol
        if not (isinstance(codec.rate, int) and LOWEST_RATE <= codec.rate <= HIGHEST_RATE):
            raise ValueError(f"its rate is {codec.rate!r}, and must be {LOWEST_RATE} to {HIGHEST_RATE}")
    except InputError as error:
        raise InputError(plugins.explain(error, agent.secrets)) from None
    except Exception as error:
        return _Unbuilt(agent, call, error)
    return codec


async def _connect(codec: Codec, agent: Agent, dialler: Dialler) -> Socket:
    try:
        async with asyncio.timeout(codec.connect_s) as limit:
            return await codec.connect(dialler)
    except Exception as error:
        cause = (
            f"no answer in {codec.connect_s:g} s"
            if limit.expired()
            else plugins.explain(error, agent.secrets)
        )
        if not isinstance(error, SteerablePlexError):
            cause = f"The {codec.name} protocol failed to connect: {cause}"
        raise (AgentBusyError if isinstance(error, AgentBusyError) else ProtocolError)(cause) from None
