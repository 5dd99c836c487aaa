"""The public API: agents dial in, and people steer live calls."""

import contextlib
import json

from fastapi import FastAPI, WebSocket

from steerableplex.errors import BusyError, InputError, SteerablePlexError
from steerableplex.internal import CallSummary
from steerableplex.server import steering
from steerableplex.server.answering import Desk, book_moshi, book_native
from steerableplex.server.protocols import moshi
from steerableplex.server.sockets import Answered, Closed
from steerableplex.server.switchboard import Switchboard
from steerableplex.server.web import live_call, new_app
from steerableplex.speech import Direction, Instruction, Line, Trigger, Value

_CLOSE_CODES = {InputError: 1008, BusyError: 1013}


class Typed(Value):
    """A person's instruction."""

    text: Line
    say: Line | None = None
    trigger: Trigger = Trigger()


def public_api(switchboard: Switchboard, desk: Desk | None, token: str | None) -> FastAPI:
    """Without a desk, nobody can dial in."""
    app = new_app("SteerablePlex", token)

    @app.get("/v1/calls")
    async def list_calls() -> list[CallSummary]:
        return [steering.summary(call) for call in switchboard.calls.values()]

    @app.post("/v1/calls/{call_id}/instructions")
    async def instruct(call_id: str, typed: Typed) -> Instruction:
        """Have the caller do something, ahead of whatever the director has planned."""
        direction = Direction(purpose="person", **typed.model_dump())
        return steering.instruct(live_call(switchboard, call_id), direction)

    if desk:
        _take_calls(app, switchboard, desk)
    return app


def _take_calls(app: FastAPI, switchboard: Switchboard, desk: Desk) -> None:
    @app.websocket("/v1/call")
    async def answer_native(websocket: WebSocket) -> None:
        await websocket.accept()
        socket, code = Answered(websocket), 1000
        with contextlib.suppress(Closed):
            try:
                result = await desk.judge(await switchboard.hold(await book_native(desk, socket)))
                last = {"type": "result", **result.model_dump(mode="json")}
            except SteerablePlexError as error:
                last, code = {"type": "error", "reason": str(error)}, _CLOSE_CODES.get(type(error), 1011)
            await socket.send(json.dumps(last))
            await socket.hang_up(code)

    @app.websocket("/api/chat")
    async def answer_moshi(websocket: WebSocket) -> None:
        await websocket.accept()
        socket = Answered(websocket)
        try:
            folder = await switchboard.hold(await book_moshi(desk, socket, websocket.query_params))
        except SteerablePlexError as error:
            with contextlib.suppress(Closed):
                await socket.send(moshi.ERROR + str(error).encode())
            await socket.hang_up(_CLOSE_CODES.get(type(error), 1011))
        else:
            await socket.hang_up(1000)
            await desk.judge(folder)
