"""Cutting dialogues into what the model is trained on, in the very columns that serving would build."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from steerableplex.actor.duplex.columns import (
    CODEBOOKS,
    MODEL_FRAME_S,
    PAD,
    WORD_FOLLOWS,
    Column,
    Frame,
    Prefix,
    prompt_prefix,
    voice_prefix,
)
from steerableplex.actor.duplex.manifest import Manifest
from steerableplex.actor.duplex.text import Tokenizer
from steerableplex.core.speech import Utterance
from steerableplex.evaluation.audio.span import Span
from steerableplex.training.data.dialogue import Dialogue, Turn, frame_at
from steerableplex.training.recipe import Gdpo, Sft

Spans = Mapping[int, tuple[Column, ...]]
"""By the frame that each follows."""

MOST_SPAN_POSITIONS = 256
"""A turn with a longer instruction gives no example."""

_LEAD_SHARE = 0.05
"""This much of a window lies before its instruction."""
_NEAR_SPEECH_FRAMES = 4
_FIRST_WORD_PIECE = 260


@dataclass(frozen=True)
class Example:
    """A context, and a window to roll out. Times count from the start of the window."""

    prefix: Prefix
    frames: Sequence[Frame]
    """The window as it was recorded."""
    spans: Spans
    instruction: str
    instructed_s: float
    target: Utterance
    """The turn that the instruction was written for."""
    dialogue: Sequence[Utterance]
    """Both speakers before the window, and the agent within it."""
    agent: Sequence[Span]
    reference: Sequence[Span]

    @property
    def positions(self) -> int:
        return len(self.prefix.columns) + len(self.frames) + sum(map(len, self.spans.values()))


@dataclass(frozen=True)
class SftExample:
    """A stretch of a dialogue to imitate."""

    prefix: Prefix
    frames: Sequence[Frame]
    spans: Spans
    taught: NDArray[np.bool_]
    """`[frames, 9]`: the text and the caller's codes that are in the loss."""


def text_stream(turns: Sequence[Turn], tokenizer: Tokenizer, frames: int) -> list[int]:
    """A word's pieces start in the frame in which it does, or as soon after as there is room."""
    stream, free = [PAD] * frames, 0
    for word, start_s in (word for turn in turns for word in turn.words):
        at = max(free, frame_at(start_s))
        if not (pieces := tokenizer.encode(word)[: max(0, frames - at)]):
            continue
        if at > free:
            stream[at - 1] = WORD_FOLLOWS
        free = at + len(pieces)
        stream[at:free] = pieces
    return stream


class ExampleBuilder:
    def __init__(self, tokenizer: Tokenizer, manifest: Manifest, most_positions: int) -> None:
        self._tokenizer, self._manifest, self._most_positions = tokenizer, manifest, most_positions

    def example(self, settings: Gdpo, dialogue: Dialogue, random: np.random.Generator) -> Example | None:
        turns = [turn for turn in dialogue.notes.turns if turn.instruction]
        return self.example_for(settings, dialogue, turns[random.integers(len(turns))]) if turns else None

    def example_for(self, settings: Gdpo, dialogue: Dialogue, target: Turn) -> Example | None:
        """Nothing, if too little of the turn lies in the window, or the model cannot hold it all."""
        notes, caller, window = dialogue.notes, target.channel, frame_at(settings.window_seconds)
        instructed = frame_at(target.instructed_s)
        start = max(0, instructed - int(window * _LEAD_SHARE))
        end = min(start + window, dialogue.codes.shape[1])
        start_s, end_s = start * MODEL_FRAME_S, end * MODEL_FRAME_S
        if min(target.end_s, target.start_s + settings.window_seconds / 2) > end_s:
            return None
        first = 0 if notes.scripted else max(0, start - frame_at(settings.context_seconds))
        earlier = {
            at: self._span(turn)
            for turn in notes.turns
            if notes.scripted and turn.instruction and (at := frame_at(turn.instructed_s)) < start
        }
        frames = self._frames(dialogue, caller)
        known = [
            _heard(turn, caller, start_s, start_s if turn.channel == caller else end_s)
            for turn in notes.turns
            if turn.end_s > first * MODEL_FRAME_S
        ]
        reference, agent = (_within(notes.speech[side], start_s, end_s) for side in (caller, 1 - caller))
        example = Example(
            prefix=self._prompt(dialogue, caller).followed_by(frames[first:start], earlier),
            frames=frames[start:end],
            spans={instructed - start: self._span(target)},
            instruction=target.instruction or "",
            instructed_s=(instructed + 1 - start) * MODEL_FRAME_S,
            target=_heard(target, caller, start_s, end_s),
            dialogue=[said for said in known if said.text],
            agent=agent,
            reference=reference,
        )
        fits = len(example.spans[instructed - start]) <= MOST_SPAN_POSITIONS
        return example if fits and example.positions <= self._most_positions else None

    def sft_example(
        self, settings: Sft, dialogue: Dialogue, random: np.random.Generator
    ) -> SftExample | None:
        caller = int(random.choice(list(dialogue.voices)))
        prefix, frames = self._prompt(dialogue, caller), self._frames(dialogue, caller)
        length = min(frame_at(settings.seconds), len(frames))
        start = 0 if dialogue.notes.scripted else int(random.integers(len(frames) - length + 1))
        taught = np.ones((len(frames), 1 + CODEBOOKS), bool)
        taught[:, 1:] = (random.random(len(frames)) < settings.quiet_audio)[:, None]
        spans = {}
        for turn in dialogue.notes.turns:
            if turn.channel != caller:
                continue
            begins, at = frame_at(turn.start_s), frame_at(turn.instructed_s) - start
            taught[max(0, begins - 1) : frame_at(turn.end_s) + _NEAR_SPEECH_FRAMES, 1:] = True
            if not turn.instruction or not 0 <= at < length:
                continue
            # Without its instruction, a turn teaches how to go on with forced words, as guided speech needs.
            dropped = random.random() < settings.instruction_dropout
            if not dropped:
                spans[at] = self._noisy_span(turn, settings.instruction_noise, random)
            if dropped or turn.cued:
                taught[max(0, begins - 1) : begins + dropped, 0] = False
        length = min(length, self._most_positions - len(prefix.columns) - sum(map(len, spans.values())))
        kept = slice(start, start + length)
        return SftExample(prefix, frames[kept], spans, taught[kept]) if length > 0 else None

    def _prompt(self, dialogue: Dialogue, caller: int) -> Prefix:
        voice = voice_prefix(dialogue.voices[caller].tolist(), self._tokenizer.size)
        role = self._tokenizer.encode_prompt(dialogue.notes.role)
        return prompt_prefix(voice, role, self._manifest.prompt_gap)

    def _frames(self, dialogue: Dialogue, caller: int) -> list[Frame]:
        turns = [turn for turn in dialogue.notes.turns if turn.channel == caller]
        own, other = (map(tuple, dialogue.codes[side].tolist()) for side in (caller, 1 - caller))
        return list(map(Frame, text_stream(turns, self._tokenizer, dialogue.codes.shape[1]), own, other))

    def _span(self, turn: Turn) -> tuple[Column, ...]:
        return self._manifest.span(self._tokenizer.encode(turn.instruction or ""))

    def _noisy_span(self, turn: Turn, noise: float, random: np.random.Generator) -> tuple[Column, ...]:
        ids = np.array(self._tokenizer.encode(turn.instruction or ""))
        others = random.integers(_FIRST_WORD_PIECE, self._tokenizer.size, len(ids))
        swapped = (random.random(len(ids)) < noise) & ~np.isin(others, list(self._manifest.delimiters))
        return self._manifest.span(np.where(swapped, others, ids).tolist())


def _heard(turn: Turn, caller: int, origin_s: float, until_s: float) -> Utterance:
    return Utterance(
        speaker="caller" if turn.channel == caller else "agent",
        text=" ".join(word for word, start_s in turn.words if start_s < until_s),
        start_s=round(turn.start_s - origin_s, 3),
        end_s=round(min(turn.end_s, until_s) - origin_s, 3),
    )


def _within(speech: Sequence[Span], start_s: float, end_s: float) -> list[Span]:
    """Speech that began earlier keeps its start, so that the end of a turn is not taken for a backchannel."""
    return [
        Span(span.start_s - start_s, min(span.end_s, end_s) - start_s)
        for span in speech
        if span.overlaps(Span(start_s, end_s))
    ]
