"""Agents that follow a script, whatever they hear."""

import numpy as np

from steerableplex.core.audio.frames import FRAME_S, SAMPLE_RATE, silence

HANG_UP = object()
GREETING = "Hello, how can I help you today?"
SURE = "Certainly, that is no problem."
GOODBYE = "Thank you for calling. Goodbye."
LONG = (
    "We have been making coffee on this street for over thirty years and every morning we roast all of our "
    "beans by hand in the little room behind the shop where you are always welcome to come and watch."
)


class Scripted:
    """Answers each of the caller's turns with its next reply, and keeps the last one for all that follow.

    A reply is text, audio, seconds of silence, a list of those, None or `HANG_UP`. In lockstep it starts
    exactly `delay_s` after the caller's last loud frame.
    """

    def __init__(self, voice, *replies, greeting=None, delay_s=0.7, yields_after_s=None):
        self._voice, self._replies, self._greeting = voice, list(replies), greeting
        self._delay_frames = round(delay_s / FRAME_S)
        self._yield_frames = round(yields_after_s / FRAME_S) if yields_after_s else None
        self.heard = []

    async def converse(self, phone):
        replies = list(self._replies)
        if not await self._say(phone, self._greeting):
            return
        quiet = talking = None
        async for frame in phone.frames():
            self.heard.append(frame)
            if np.abs(frame).max() > 0.02:
                quiet, talking = 0, talking or 0
            elif quiet is not None:
                quiet += 1
            if talking is not None:
                talking += 1
            if talking is not None and talking == self._yield_frames and quiet < 10:
                await phone.hush()
            if quiet == self._delay_frames:
                quiet = talking = None
                if phone.speaking:
                    continue
                reply = replies.pop(0) if len(replies) > 1 else replies[0]
                if not await self._say(phone, reply):
                    return

    async def _say(self, phone, reply):
        for part in reply if isinstance(reply, list) else [reply]:
            if part is HANG_UP:
                return False
            if isinstance(part, str):
                part = (await self._voice.speak(part)).audio
            if isinstance(part, float):
                part = silence(round(part * SAMPLE_RATE))
            if part is not None:
                await phone.play(phone.encode(part))
        return True
