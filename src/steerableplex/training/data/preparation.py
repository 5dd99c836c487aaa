"""`train prepare`: from two-channel recordings to dialogues with instructions."""

import asyncio
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from steerableplex.actor.duplex.clips import Clips, Track
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.errors import InputError
from steerableplex.evaluation.audio.span import Span
from steerableplex.services.llm.chat import EndpointChat
from steerableplex.services.stt.interface import STT
from steerableplex.services.stt.providers import load_stt
from steerableplex.services.stt.whisper import Whisper
from steerableplex.training.data.activity import SpeechDetector, excerpt
from steerableplex.training.data.annotation import annotated, merged
from steerableplex.training.data.corpus import DialogueJob, digest, split_of
from steerableplex.training.data.dialogue import Dialogue, Notes, Turn, frame_at
from steerableplex.training.data.fisher import Transcribed, read_stereo, read_transcript
from steerableplex.training.recipe import Recipe, Recordings

ROLE = "You enjoy having a good conversation."

_SUFFIXES = (".sph", ".wav", ".flac", ".ogg", ".mp3")
_LONGEST_CLIP_S = 28.0
_MOST_WORDS = 150
_FINGERPRINT_BYTES = 2**20
_VOICE_S = (1.0, 4.0)


@dataclass(frozen=True)
class Recording:
    audio: Path
    transcript: Path | None


def _files(places: Sequence[Path], suffixes: Sequence[str]) -> Iterator[Path]:
    for place in places:
        if not place.exists():
            raise InputError(f"{place}: no such file or folder. Paths start at the recipe.")
        for path in sorted(place.rglob("[!.]*")) if place.is_dir() else [place]:
            if path.suffix.lower() in suffixes and path.is_file():
                yield path


def _transcript(audio: Path, namesakes: set[Path]) -> Path | None:
    choices = sorted({path for path in namesakes if path.parent == audio.parent} or namesakes)
    if len(choices) > 1:
        raise InputError(
            f"Both {choices[0]} and {choices[1]} could be the transcript of {audio}. Rename one."
        )
    return choices[0] if choices else None


def _fingerprint(path: Path | None) -> object:
    """The size and a stretch from the middle, as reading a whole corpus would make resuming slow."""
    if not path:
        return None
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _FINGERPRINT_BYTES) // 2)
            return size, zlib.crc32(file.read(_FINGERPRINT_BYTES))
    except OSError:
        return None  # Reading it in earnest will name the cause.


def find_recordings(settings: Recordings) -> dict[str, Recording]:
    """By a name that stays the same when the folder moves."""
    transcripts: defaultdict[str, set[Path]] = defaultdict(set)
    for path in _files(settings.transcripts, (".txt",)):
        transcripts[path.stem.lower()].add(path)
    found: dict[str, Recording] = {}
    for place in settings.audio:
        for path in _files([place], _SUFFIXES):
            name = path.relative_to(place.parent).as_posix()
            recording = Recording(path, _transcript(path, transcripts[path.stem.lower()]))
            if found.setdefault(name, recording) != recording:
                raise InputError(f"{found[name].audio} and {path} go by the same name. Rename one's folder.")
    if found and settings.transcripts and not any(each.transcript for each in found.values()):
        raise InputError(f"No transcript has the name of a recording, such as {Path(min(found)).stem}.txt.")
    if not found:
        raise InputError(f"There is no {', '.join(_SUFFIXES)} file in {', '.join(map(str, settings.audio))}.")
    return found


class RecordingPreparer:
    def __init__(
        self, settings: Recordings, recipe: Recipe, chat: EndpointChat, clips: Clips, device: str
    ) -> None:
        self._settings, self._recipe, self._chat, self._clips = settings, recipe, chat, clips
        self._detect, self._device = SpeechDetector(), device
        self._aligner = Whisper(settings.aligner)

    @cached_property
    def _stt(self) -> STT:
        return (
            self._aligner
            if self._recipe.asr == self._aligner.name
            else load_stt(self._recipe.asr, self._device)
        )

    def jobs(self, recordings: dict[str, Recording]) -> list[DialogueJob]:
        if not all(recording.transcript for recording in recordings.values()):
            assert self._stt  # STT that cannot be loaded is no fault of one recording.
        jobs, recipe = [], self._recipe
        for name, recording in recordings.items():
            words = _fingerprint(recording.transcript) or Path(recipe.asr).name
            models = self._chat.name, Path(self._settings.aligner).name, recipe.mimi
            origin = digest(name, _fingerprint(recording.audio), words, models, recipe.seed)
            # By the stem, so that a recording keeps its side in whatever folder or format.
            split = split_of(recording.audio.stem.lower(), self._settings.held_out)
            jobs.append(DialogueJob(name, split, origin, partial(self._make, recording, origin)))
        return jobs

    async def _make(self, recording: Recording, origin: str, path: Path) -> Dialogue:
        audio = read_stereo(recording.audio)
        first, second = speech = [self._detect(channel) for channel in audio]
        if not first or not second:
            raise InputError(f"channel {'B' if first else 'A'} holds no speech.")
        lines = (
            read_transcript(recording.transcript) if recording.transcript else await self._hear(audio, speech)
        )
        if lines and lines[-1].span.start_s >= audio.shape[1] / SAMPLE_RATE:
            raise InputError(f"its transcript, {recording.transcript}, goes on past its end.")
        utterances = await asyncio.gather(
            *(self._timed(audio[line.channel], speech[line.channel], line) for line in lines)
        )
        turns = await annotated(merged(utterances), self._chat, np.random.default_rng(int(origin, 16)))
        codes = np.stack([self._clips.encode(channel) for channel in audio])
        voices = {
            side: _voice(codes[side], speech[side], [t for t in turns if t.channel == side])
            for side in (0, 1)
        }
        notes = Notes(origin=origin, role=ROLE, scripted=False, turns=turns, speech=(first, second))
        return Dialogue(notes, codes, voices)

    async def _hear(self, audio: Audio, speech: Sequence[Sequence[Span]]) -> list[Transcribed]:
        parts = []
        for channel, spans in enumerate(speech):
            for span in spans:
                cuts = np.linspace(
                    span.start_s, span.end_s, int(span.seconds // _LONGEST_CLIP_S) + 2
                ).tolist()
                parts += [(channel, Span(*bounds)) for bounds in pairwise(cuts)]
        texts = await asyncio.gather(
            *(self._stt.transcribe(excerpt(audio[side], part)) for side, part in parts)
        )
        lines = [Transcribed(*part, text) for part, text in zip(parts, texts, strict=True) if text]
        return sorted(lines, key=lambda line: line.span.start_s)

    async def _timed(self, audio: Audio, speech: Sequence[Span], line: Transcribed) -> Turn:
        """A transcript's times take in some silence, so they are drawn in to the speech first."""
        heard = [span for span in speech if span.overlaps(line.span)] or [line.span]
        span = Span(max(line.span.start_s, heard[0].start_s), min(line.span.end_s, heard[-1].end_s))
        words = line.text.split()
        if len(words) > 1 and len(words) <= _MOST_WORDS and 0.1 < span.seconds <= _LONGEST_CLIP_S:
            starts_s = [0.0, *(await self._aligner.align(excerpt(audio, span, 0), words))[1:]]
        else:
            starts_s = np.linspace(0, span.seconds, len(words), endpoint=False).tolist()
        timed = [(word, round(span.start_s + at_s, 3)) for word, at_s in zip(words, starts_s, strict=True)]
        return Turn(channel=line.channel, end_s=round(span.end_s, 3), words=timed)


def _voice(codes: Track, speech: Sequence[Span], turns: Sequence[Turn]) -> Track:
    """From outside the instructed turns if possible, or the prompt would give an answer away."""
    targets = [Span(turn.start_s, turn.end_s) for turn in turns if turn.instruction]
    free = [span for span in speech if span.seconds >= _VOICE_S[0] and not any(map(span.overlaps, targets))]
    longest = max(free or speech, key=lambda span: span.seconds)
    return codes[frame_at(longest.start_s) :][: frame_at(float(np.clip(longest.seconds, *_VOICE_S)))]
