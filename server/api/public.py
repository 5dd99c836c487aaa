"""The public API: agents dial in, and people place, watch and steer calls."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fastapi import FastAPI, HTTPException, Request, WebSocket

from steerableplex.core.agents import Agent
from steerableplex.core.errors import BusyError, InputError, SteerablePlexError
from steerableplex.core.internal_api import CallSummary
from steerableplex.core.private import sealed
from steerableplex.core.redaction import Secrets
from steerableplex.core.speech import Instruction, Sampling, Value
from steerableplex.server.api.archive import ArchiveHooks, add_archive
from steerableplex.server.api.dial_in import PersonsSocket, moshi_request, native_request
from steerableplex.server.api.dial_out import Dial, agent_of, protocol_offers
from steerableplex.server.api.guard import Access
from steerableplex.server.api.page import add_page
from steerableplex.server.api.replica import Arrival, arriving
from steerableplex.server.api.state import ServerState
from steerableplex.server.api.web import live_call, new_app
from steerableplex.server.call import steering
from steerableplex.server.call.moves import Typed
from steerableplex.server.dialling import dial_request
from steerableplex.server.protocols import moshi
from steerableplex.server.registry import CallRegistry, CallRequest, new_seed
from steerableplex.server.transports.dialler import is_allowed
from steerableplex.server.transports.interface import Closed
from steerableplex.server.transports.websocket import Answered

_WATCHER_STALLS_S = 10.0


class Placed(Value):
    call_id: str


def steering_api(
    registry: Callable[[], CallRegistry],
    access: Access,
    stop_dialling: Callable[[str], bool] = lambda call_id: False,
) -> FastAPI:
    """Only the routes that steer live calls."""
    app = new_app("SteerablePlex", access)

    @app.get("/v1/calls")
    async def list_calls() -> list[CallSummary]:
        """The live calls."""
        return [steering.summary(call) for call in registry().calls.values()]

    @app.get("/v1/calls/{call_id}")
    async def read_options(call_id: str) -> steering.Options:
        """A live call's goals, and what its caller can be told."""
        return steering.options(live_call(registry(), call_id))

    @app.post("/v1/calls/{call_id}/instructions")
    async def instruct(call_id: str, typed: Typed) -> Instruction:
        """Have the caller do something, ahead of whatever the director has planned."""
        return steering.obey(live_call(registry(), call_id), typed)

    @app.delete("/v1/calls/{call_id}", status_code=204)
    async def stop(call_id: str) -> None:
        """Hang up. The call gives no verdict on the agent, and nothing is deleted."""
        if not stop_dialling(call_id):
            live_call(registry(), call_id).end("stopped", "A person stopped the call.")

    return app


def public_api(state: ServerState, access: Access, archive: ArchiveHooks) -> FastAPI:
    app = steering_api(lambda: state.registry, access, state.stop_dialling)
    protocols = protocol_offers()
    add_page(app, state, protocols)
    add_archive(app, state, archive)
    own_token = Secrets.of(values=[access.token or ""])

    def guarded(call_request: CallRequest) -> CallRequest:
        """An agent that dials in knows the server's token, and may echo it."""
        return replace(call_request, secrets=own_token)

    @app.post("/v1/calls", status_code=201)
    async def dial(request: Dial, http: Request) -> Placed:
        """Call an agent. Watch the call at the WebSocket `/v1/calls/{call_id}/watch`."""
        agent = agent_of(request, protocols)
        if not is_allowed(agent.destination, state.agents):
            raise HTTPException(403, "This server may not dial that host. Whoever runs it can allow it.")
        with arriving(state, http) as arrival:
            return await place(request, agent, arrival)

    async def place(request: Dial, agent: Agent, arrival: Arrival) -> Placed:
        scenario = await state.choose(request.scenario, request.voice, agent.protocol)
        if state.agents is None and sealed(scenario).parameters != scenario.parameters:
            raise HTTPException(
                403,
                "This scenario sends the agent a secret from the server's environment, so the server dials "
                "only the hosts that whoever runs it has listed, and none are.",
            )
        seed = new_seed() if request.seed is None else request.seed
        call_request = dial_request(
            agent, scenario, seed, Sampling(), replica=arrival.replica, allowed=state.agents
        )
        job = state.take(call_request, reservation=arrival.reservation)
        while not job.done() and call_request.call_id not in state.registry.feeds:
            await asyncio.wait([job], timeout=0.02)
        if job.done():
            job.result()
        return Placed(call_id=call_request.call_id)

    @app.websocket("/v1/calls/{call_id}/watch")
    async def watch(websocket: WebSocket, call_id: str) -> None:
        await websocket.accept()
        socket, code = Answered(websocket), 1000
        with contextlib.suppress(Closed, TimeoutError):
            try:
                if feed := state.registry.feeds.get(call_id):
                    with feed.watching() as messages:
                        async for message in messages:
                            await asyncio.wait_for(socket.send(message), _WATCHER_STALLS_S)
            except BusyError as error:
                code = await _refuse(socket, error)
            await socket.hang_up(code)

    @app.websocket("/v1/call")
    async def answer_native(websocket: WebSocket, person: bool = False) -> None:
        with arriving(state, websocket) as arrival:
            await websocket.accept()
            await hold_native(PersonsSocket(websocket, state) if person else Answered(websocket), arrival)

    async def hold_native(socket: Answered, arrival: Arrival) -> None:
        code = 1000
        with contextlib.suppress(Closed):
            try:
                call_request = guarded(await native_request(state, socket, arrival.replica))
                result = await asyncio.shield(state.take(call_request, reservation=arrival.reservation))
                await socket.send(json.dumps({"type": "result", **result.model_dump(mode="json")}))
            except SteerablePlexError as error:
                code = await _refuse(socket, error)
            await socket.hang_up(code)

    @app.websocket("/api/chat")
    async def answer_moshi(websocket: WebSocket) -> None:
        with arriving(state, websocket) as arrival:
            await hold_moshi(websocket, arrival)

    async def hold_moshi(websocket: WebSocket, arrival: Arrival) -> None:
        await websocket.accept()
        socket = Answered(websocket)
        try:
            call_request = guarded(
                await moshi_request(state, socket, websocket.query_params, arrival.replica)
            )
            await asyncio.shield(state.take(call_request, partial(socket.hang_up, 1000), arrival.reservation))
        except SteerablePlexError as error:
            with contextlib.suppress(Closed):
                await socket.send(moshi.ERROR + str(error).encode())
            await socket.hang_up(_close_code(error))

    return app


async def _refuse(socket: Answered, error: SteerablePlexError) -> int:
    """Say why, and return the close code."""
    hint = {"retry_after_s": error.retry_after_s} if isinstance(error, BusyError) else {}
    await socket.send(json.dumps({"type": "error", "reason": str(error), **hint}))
    return _close_code(error)


def _close_code(error: SteerablePlexError) -> int:
    return 1008 if isinstance(error, InputError) else 1013 if isinstance(error, BusyError) else 1011
