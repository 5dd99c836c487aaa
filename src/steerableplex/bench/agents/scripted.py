"""An agent with no model: it takes turns by loudness, and plays its next recording."""

import asyncio
import socket
from collections.abc import Sequence
from multiprocessing.connection import Connection

import numpy as np
import uvloop

from steerableplex.core.audio.frames import FRAME_S, Audio
from steerableplex.demo.phone import Phone
from steerableplex.demo.service import answering

_LOUD = 0.01
_TURN_END_S = 0.7
_NOISE = 0.001


def answer_calls(listening: socket.socket, turns: Sequence[Audio], parent: Connection) -> None:
    """It sends None when it is ready, and runs until `parent` is closed."""

    async def converse(phone: Phone) -> None:
        noise, left, quiet_s = np.random.default_rng(phone.seed), list(turns), _TURN_END_S
        has_the_floor = True
        async for frame in phone.frames():
            if np.abs(frame).max() > _LOUD:
                has_the_floor, quiet_s = True, 0.0
            elif has_the_floor and left and (quiet_s := quiet_s + FRAME_S) >= _TURN_END_S:
                # No two calls sound quite the same, so that no cache can flatter the figures.
                speech, has_the_floor = left.pop(0), False
                await phone.play(
                    phone.encode(speech + noise.normal(0, _NOISE, len(speech)).astype(np.float32))
                )

    async def run() -> None:
        async with answering(converse, listening):
            parent.send(None)
            await asyncio.to_thread(parent.poll, None)

    uvloop.run(run())
