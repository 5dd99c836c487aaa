"""What was said and keyed in a recorded call, by two STT models."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.signal import welch

from steerableplex.core.audio.dtmf import DtmfDecoder
from steerableplex.core.audio.frames import FRAME_S, FRAME_SAMPLES, Audio
from steerableplex.core.call_folder import read_log, read_recording
from steerableplex.core.call_log import CallLog
from steerableplex.core.events import IMPORTED, Event, Instructed, Provoked, Transcribed
from steerableplex.core.speech import Utterance
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.stored_call import StoredCall, laid_out
from steerableplex.services.stt.interface import STT_RATE

_BETWEEN_KEYS_S = 3.0
_MOST_KEYS = 40
_TONE_MARGIN_S = 0.3
_ABOVE_TELEPHONE_HZ = 4300
_LEAST_WIDEBAND_SHARE = 1e-4


@dataclass(frozen=True, slots=True)
class HeardCall:
    stored: StoredCall
    """Its log has the stronger model's words."""
    other_words: Sequence[Utterance] = ()
    """The weaker model's."""
    telephone: bool = False


@dataclass(frozen=True, slots=True)
class _Keys(Span):
    keys: str


async def hear(folder: Path, transcriber: Transcriber) -> HeardCall:
    log, recording = read_log(folder), read_recording(folder)
    sides = {"caller": Channel(recording.caller), "agent": Channel(recording.agent)}
    is_ours = log.start.actor != IMPORTED
    if not is_ours:
        log = _with_keys(log, _keys_in(recording.caller, sides["agent"].speech))
    # What our own caller said is known.
    first = [said for said in log.transcript if said.speaker == "agent" or not (is_ours or _keyed(said, log))]
    others = []
    for said in first:
        text = await transcriber.read_again(sides[said.speaker], Span(said.start_s, said.end_s))
        others.append(said.model_copy(update={"text": said.text if text else ""}))
        log.add(
            Transcribed.model_validate({"at_s": said.end_s, **said.model_dump(), "text": text or said.text})
        )
    return HeardCall(laid_out(log, *sides.values()), others, not is_ours and _is_narrowband(sides["caller"]))


def _keyed(said: Utterance, log: CallLog) -> bool:
    instruction = log.instructions.get(said.instruction_id or 0)
    return bool(instruction and instruction.keys)


def _keys_in(audio: Audio, agent: Sequence[Span]) -> list[_Keys]:
    """In groups, each of which answers one prompt."""
    decoder, groups = DtmfDecoder(), list[_Keys]()
    for index, frame in enumerate(
        audio[: len(audio) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    ):
        key, now_s = decoder.step(frame), round(index * FRAME_S, 2)
        last = groups[-1] if groups else None
        goes_on = (
            last
            and now_s - last.end_s < _BETWEEN_KEYS_S
            and len(last.keys) < _MOST_KEYS
            and not any(last.end_s <= span.start_s < now_s - _TONE_MARGIN_S for span in agent)
        )
        if key and not goes_on:
            groups.append(_Keys(now_s - FRAME_S, now_s, key))
        elif decoder.held and last:
            groups[-1] = _Keys(last.start_s, now_s, last.keys + (key or ""))
    return groups


def _with_keys(log: CallLog, groups: Sequence[_Keys]) -> CallLog:
    """In place of the words that STT finds in a tone."""

    def is_tone(start_s: float, end_s: float) -> bool:
        return any(
            g.start_s - _TONE_MARGIN_S <= start_s and end_s <= g.end_s + _TONE_MARGIN_S for g in groups
        )

    def is_real(event: Event) -> bool:
        match event:
            case Transcribed(speaker="caller"):
                return not is_tone(event.start_s, event.end_s)
            case Provoked(onset_s=float(start_s), end_s=float(end_s)):
                return not is_tone(start_s, end_s)
        return True

    keyed = CallLog(log.start)
    for event in filter(is_real, log.events[1:]):
        keyed.add(event)
    for number, group in enumerate(groups, max(log.instructions, default=0) + 1):
        text, times = f"(presses {group.keys})", {"start_s": group.start_s, "end_s": group.end_s}
        keyed.add(Instructed(at_s=group.start_s, id=number, status="performed", text=text, keys=group.keys))
        keyed.add(Transcribed(at_s=group.end_s, speaker="caller", text=text, instruction_id=number, **times))
    return keyed


def _is_narrowband(caller: Channel) -> bool:
    if not caller.speech:
        return False
    hertz, power = welch(np.concatenate([caller.clip(span) for span in caller.speech]), STT_RATE)
    return bool(power[hertz > _ABOVE_TELEPHONE_HZ].sum() < _LEAST_WIDEBAND_SHARE * power.sum())
