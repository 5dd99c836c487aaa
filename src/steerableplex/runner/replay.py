"""Playing a stored caller's lines again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steerableplex.actor.cascade.actor import CascadeActor
from steerableplex.core.agents import Agent
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.call_folder import read_log, read_recording
from steerableplex.core.call_log import CallLog
from steerableplex.core.errors import InputError
from steerableplex.core.events import Instructed
from steerableplex.core.scenario.model import Goal, Scenario
from steerableplex.core.scenario.variables import Values
from steerableplex.core.speech import Utterance
from steerableplex.core.text.words import words
from steerableplex.core.turns import caller_lines
from steerableplex.director.readers.embedded import EmbeddedReader
from steerableplex.director.reading import Reading
from steerableplex.director.service import Director
from steerableplex.director.situation import Situation
from steerableplex.runner.plan import Plan
from steerableplex.runner.stored_scenario import stored_scenario
from steerableplex.services.classifiers.dialogue_model import HOLDS
from steerableplex.services.tts.clip import Clip
from steerableplex.services.tts.providers import Voices


class _DeafToQuestions(EmbeddedReader):
    """Makes the caller say its next line whatever the agent asks. It still waits through a hold."""

    name = "replay"

    async def read(self, situation: Situation) -> Reading:
        reading = await super().read(situation)
        holds = reading.kind in HOLDS and not reading.handed_over
        return Reading(
            kind=reading.kind if holds else "informs", handed_over=reading.handed_over, key=reading.key
        )


def replay_director() -> Director:
    return Director(_DeafToQuestions())


@dataclass(frozen=True)
class Replay:
    scenario: Scenario
    """The stored one, with a goal for each line that the caller spoke."""
    seed: int
    clips: dict[str, Clip]
    sources: Sequence[str]

    def plan(self, agent: Agent) -> Plan:
        actor = CascadeActor(Voices("piper").load, None, recorded=self.clips)
        return Plan(
            [self.scenario], agent, self.seed, sources=self.sources, actor=actor, director=replay_director
        )


def load_replay(folder: Path, scenarios: Sequence[Scenario] = (), variables: Values | None = None) -> Replay:
    """If `scenarios` are given, the checks are those of the one that has the call's name."""
    if (log := read_log(folder)).is_text:
        raise InputError(f"{folder} was a text call, and has no audio to replay. Run its scenario again.")
    audio = read_recording(folder).caller
    sources = log.start.trial.sources if log.start.trial else ()
    stored = stored_scenario(folder, scenarios, variables)
    goals: list[Goal] = []
    clips: dict[str, Clip] = {}
    number_of: dict[int, int] = {}
    for line in caller_lines(log.dialogue):
        if line.cut_off or not words(line.text):
            continue
        instruction = log.instructions.get(line.instruction_id or 0)
        goals.append(
            _as_goal(
                log, line, instruction, first=instruction is not None and instruction.goal not in number_of
            )
        )
        if instruction and instruction.goal is not None:
            number_of.setdefault(instruction.goal, len(goals))
        if goals[-1].say and not goals[-1].pause:
            clips[line.text] = _clip(audio, line)
    if not goals:
        raise InputError(
            f"{folder}: the caller spoke no whole line in that call, so there is nothing to replay."
        )
    # Without the goals that it never reached, an agent that hung up early would pass.
    for index, goal in enumerate(stored.goals):
        if index not in number_of and index >= len(log.done):
            goals.append(goal if goal.exact else goal.model_copy(update={"say": goal.do}))
        number_of.setdefault(index, len(goals))
    expect = [
        check.model_copy(update={"after_goal": number_of[check.since_goal - 1]})
        if check.since_goal
        else check
        for check in stored.expect
    ]
    is_embedded = {"piper", "kokoro"} & {*log.start.models.get("tts", "").split()[-2:-1]}
    voice = stored.voice if is_embedded else None
    scenario = stored.model_copy(update={"goals": goals, "expect": expect, "voice": voice})
    return Replay(scenario, log.start.seed, clips, sources)


def _as_goal(log: CallLog, line: Utterance, instruction: Instructed | None, first: bool) -> Goal:
    if instruction and instruction.keys:
        return Goal(do=instruction.text, press=instruction.keys)
    if not instruction or instruction.goal is None or not first:
        return Goal(do=line.text, say=line.text)
    goal = log.start.scenario.goals[instruction.goal]
    return goal if goal.pause else goal.model_copy(update={"say": line.text})


def _clip(audio: Audio, line: Utterance) -> Clip:
    speech = audio[round(line.start_s * SAMPLE_RATE) : round(line.end_s * SAMPLE_RATE)].copy()
    spoken = line.text.split()
    letters = np.cumsum([len(word) + 1 for word in spoken])
    return Clip(speech, spoken, (letters * len(speech) // letters[-1]).tolist())
