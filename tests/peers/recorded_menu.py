"""A keypad menu made only of the prompts and the hold music that Debian ships for Asterisk."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from steerableplex.core.audio.dtmf import DtmfDecoder
from steerableplex.core.audio.frames import SAMPLE_RATE
from tests.programs import require

PROMPTS = Path("/usr/share/asterisk/sounds/en_US_f_Allison")
MUSIC = Path("/usr/share/asterisk/moh/macroform-cold_day.wav")
CONFERENCE = "48213"

_MUSIC_S = 20
_STEPS = [
    # "… To speak with a customer advocate, press two. For accounting and other receivables, press three. …"
    ("basic-pbx-ivr-main", "2", "pm-invalid-option"),
    # "Press 2 to change folders, press 3 for advanced options, press zero for mailbox options."
    ("vm-opts", "3", "pm-invalid-option"),
    # "Please enter your conference number followed by the pound key."
    ("conf-getconfno", f"{CONFERENCE}#", "conf-invalid"),
]
"""Each prompt, the keys that it wants, and what is said before it is replayed after any others."""


def _read(path, seconds=None):
    audio, rate = soundfile.read(path, dtype="float32")
    return soxr.resample(audio[: seconds and seconds * rate], rate, SAMPLE_RATE)


def _prompts(*names):
    return np.concatenate([_read(PROMPTS / f"{name}.wav") for name in names])


class RecordedMenu:
    def __init__(self):
        require(PROMPTS.is_dir(), "Asterisk's prompts are not installed (apt: asterisk-core-sounds-en-wav)")
        require(MUSIC.is_file(), "Asterisk's hold music is not installed (apt: asterisk-moh-opsound-wav)")
        self.entries = []
        """What was keyed at each prompt, right or wrong."""
        self.played_to_the_end = False

    async def converse(self, phone):
        steps, decoder, entry = list(_STEPS), DtmfDecoder(), ""
        await phone.play(phone.encode(_prompts(steps[0][0])))
        async for frame in phone.frames():
            self.played_to_the_end = not steps and not phone.speaking
            for key in phone.codec.take_keys() + (decoder.step(frame) or ""):
                if not steps:
                    self.entries.append(key)
                    continue
                await phone.hush()
                entry += key
                if key == "#" or not steps[0][1].endswith("#"):
                    self.entries.append(entry)
                    await self._answer(phone, steps, entry)
                    entry = ""

    async def _answer(self, phone, steps, entry):
        prompt, wanted, refusal = steps[0]
        if entry != wanted:
            sounds = [_prompts(refusal, prompt)]
        elif steps.pop(0) and steps:
            sounds = [_prompts(steps[0][0])]
        else:
            music = np.array_split(_read(MUSIC, _MUSIC_S), 4)
            sounds = [_prompts("pls-hold-while-try"), *music, _prompts("queue-thankyou", "goodbye")]
        for sound in sounds:
            await phone.play(phone.encode(sound))
