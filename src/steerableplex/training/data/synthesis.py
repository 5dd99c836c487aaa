"""`train synthesize`: from scenarios to stereo dialogues with instructions."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from steerableplex.actor.duplex.columns import MODEL_FRAME_S
from steerableplex.actor.duplex.text import instruction_text, role_text
from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import by_name, load_scenarios
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.words import sentences, words
from steerableplex.evaluation.audio.span import Span
from steerableplex.services.llm.chat import EndpointChat
from steerableplex.training.data.activity import segments
from steerableplex.training.data.arrangement import (
    AGENT,
    CALLER,
    TimedTurn,
    VoicedTurn,
    arrange,
    with_backchannels,
)
from steerableplex.training.data.corpus import DialogueJob, digest, split_of
from steerableplex.training.data.dialogue import Dialogue, Notes, Turn, frame_at
from steerableplex.training.data.scripts import LlmWriter, StockWriter, Writer
from steerableplex.training.data.track_builder import TrackBuilder, mix
from steerableplex.training.files import replacing
from steerableplex.training.recipe import Recipe, Synthesis

_BACKCHANNELS = ("Yeah.", "Right.", "Okay.", "I see.")
_CLOSING_S = (1.0, 5.0)


def writer_for(settings: Synthesis, chat: EndpointChat | None) -> Writer:
    if not settings.agent_lines:
        if not chat:
            raise InputError(
                'An LLM writes the dialogues: give --llm-url and --llm-model, or "agent_lines" in the recipe.'
            )
        return LlmWriter(chat)
    try:
        lines = settings.agent_lines.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{settings.agent_lines} cannot be read as UTF-8 text: {error}") from error
    if not (stock := [line.strip() for line in lines if words(line)]):
        raise InputError(f"{settings.agent_lines} is empty. Put one sentence on each line.")
    return StockWriter(stock)


class DialogueGenerator:
    def __init__(
        self, settings: Synthesis, recipe: Recipe, writer: Writer, track_builder: TrackBuilder
    ) -> None:
        self._settings, self._recipe, self._writer, self._track_builder = (
            settings,
            recipe,
            writer,
            track_builder,
        )

    def jobs(self) -> list[DialogueJob]:
        """All the dialogues of a scenario fall on one side of the split."""
        settings = self._settings
        for voice in (*settings.caller_voices, *settings.agent_voices):
            self._track_builder.piper(voice)
        shaping = settings.model_dump(include={"quoted", "encode", "timing"})
        voices = [
            [Path(name).name for name in side] for side in (settings.caller_voices, settings.agent_voices)
        ]
        method = digest(
            shaping, voices, self._writer.name, self._recipe.seed, *filter(None, [self._recipe.mimi])
        )
        jobs = []
        for name, scenario in by_name(load_scenarios(settings.scenarios)).items():
            for number in range(settings.dialogues_each):
                origin = digest(method, scenario.digest, number)
                make = partial(self._make, scenario, origin)
                jobs.append(DialogueJob(f"{name}-{number}", split_of(name, settings.held_out), origin, make))
        return jobs

    async def _make(self, scenario: Scenario, origin: str, path: Path) -> Dialogue:
        settings, track_builder, random = (
            self._settings,
            self._track_builder,
            np.random.default_rng(int(origin, 16)),
        )
        voices = [str(random.choice(side)) for side in (settings.caller_voices, settings.agent_voices)]
        arranged = arrange(await self._voiced(scenario, voices, random), settings.timing, random)
        murmurs = [
            [await track_builder.take(voice, text, heard=channel == AGENT) for text in _BACKCHANNELS]
            for channel, voice in enumerate(voices)
        ]
        arranged = with_backchannels(arranged, murmurs, settings.timing, random)
        frames = frame_at(max(turn.end_s for turn in arranged) + random.uniform(*_CLOSING_S))
        sides = [
            [at for turn in arranged if turn.channel == side for at in turn.takes] for side in (CALLER, AGENT)
        ]
        if settings.encode == "lines":
            codes = [track_builder.splice(takes, frames, side == AGENT) for side, takes in enumerate(sides)]
        else:
            channels = [mix(takes, frames) for takes in sides]
            codes = [track_builder.clips.encode(channel) for channel in channels]
            with replacing(path.with_suffix(".flac")) as draft:
                soundfile.write(draft, np.stack(channels, axis=1), SAMPLE_RATE)
        caller, agent = (
            segments(_moved(span, frame) for frame, take in takes for span in take.speech) for takes in sides
        )
        turns = [_turn(turn) for turn in arranged]
        notes = Notes(
            origin=origin, role=role_text(scenario), scripted=True, turns=turns, speech=(caller, agent)
        )
        return Dialogue(notes, np.stack(codes), {CALLER: await track_builder.voice_prompt(voices[CALLER])})

    async def _voiced(
        self, scenario: Scenario, voices: Sequence[str], random: np.random.Generator
    ) -> list[VoicedTurn]:
        parts = []
        for line in await self._writer.write(scenario, random):
            if line.speaker == "agent":
                spoken = [text for text in sentences(line.text) if words(text)]
                takes = [await self._track_builder.take(voices[AGENT], text, heard=True) for text in spoken]
                parts.append(VoicedTurn(AGENT, takes))
                continue
            takes = [await self._track_builder.take(voices[CALLER], line.text, scenario.pace)]
            if not line.goal:
                parts.append(VoicedTurn(CALLER, takes))
                continue
            goal = scenario.goals[line.goal - 1]
            instruction = instruction_text(
                goal.do, goal.say if random.random() < self._settings.quoted else None
            )
            parts.append(VoicedTurn(CALLER, takes, instruction, goal.interrupt_after))
        return parts


def _moved(span: Span, frames: int) -> Span:
    return Span(*(round(at_s + frames * MODEL_FRAME_S, 3) for at_s in (span.start_s, span.end_s)))


def _turn(arranged: TimedTurn) -> Turn:
    return Turn(
        channel=arranged.channel,
        end_s=round(arranged.end_s, 3),
        words=[
            (word, round(frame * MODEL_FRAME_S + at_s, 3))
            for frame, take in arranged.takes
            for word, at_s in take.words
        ],
        instruction=arranged.instruction,
        instructed_s=round(arranged.instructed_s, 3),
        cued=arranged.cued,
    )
