"""Calls written out line by line and scored with no audio: each side is heard as the test says."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from unittest.mock import patch

import numpy as np

from steerableplex.core.call_folder import EVENTS, read_log
from steerableplex.core.call_log import CallLog
from steerableplex.core.events import Ended, GoalChanged, Instructed, Started, Transcribed, Understood
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Trigger
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.scorer import Scorer
from steerableplex.evaluation.stored_call import laid_out


@dataclass
class Side:
    """A `Channel`."""

    heard: dict[Span, str] = field(default_factory=dict)
    seconds: float = 0.0
    speech: list[Span] = field(default_factory=list)
    music: list[Span] = field(default_factory=list)

    @property
    def audible_s(self):
        return sum(span.seconds for span in self.heard)

    def clip(self, span, margin_s=0.15):
        return np.zeros(160, np.float32)


class PerfectTranscriber:
    name = second_name = "perfect"
    language = "en"

    def __init__(self, agent):
        self.first, self._agent = self, agent

    def in_language(self, language):
        self.language = language
        return self

    async def hear(self, speech):
        return " ".join(self._agent.heard.values())

    async def read(self, side, span):
        voiced = [heard for heard in side.heard if any(map(heard.overlaps, side.speech))]
        return " ".join(side.heard[heard] for heard in voiced if heard.overlaps(span))

    read_again = read

    def second(self):
        return self

    async def stronger(self):
        return self


class Constructed:
    def __init__(self, *goals, **fields):
        goals = [{"say": goal} if isinstance(goal, str) else goal for goal in goals]
        ours = {"call_id": "c", "version": "0", "seed": 0, "clock": "lockstep", "actor": "cascade"}
        theirs = {"protocol": "native", "agent": "ws://agent"}
        scenario = Scenario(name="test", goals=goals, **fields)
        self.log = CallLog(Started(scenario=scenario, started_at=datetime.now(UTC), **ours, **theirs))
        self.caller, self.agent = Side(), Side()

    def add(self, *events):
        for event in events:
            self.log.add(event)
        return self

    def says(
        self, start_s, end_s, text, purpose, heard=None, cut_off=False, wait_s=0.0, when="turn_end", **fields
    ):
        """A line of the caller's. `heard` is what its audio holds, if that differs."""
        number, trigger = len(self.log.instructions) + 1, Trigger(when=when, seconds=wait_s)
        if not fields.get("keys"):
            self.caller.heard[Span(start_s, end_s)] = text if heard is None else heard
        said = {"start_s": start_s, "end_s": end_s, "cut_off": cut_off, "instruction_id": number}
        cue = {"id": number, "status": "performed", "purpose": purpose, "trigger": trigger}
        return self.add(
            Instructed(at_s=start_s, text=text, **cue, **fields),
            Transcribed(at_s=end_s, speaker="caller", text=text, **said),
        )

    def goal(self, start_s, end_s, text=None, purpose="goal", **fields):
        """The line of the open goal."""
        index = len(self.log.done)
        text = text or self.log.start.scenario.goals[index].say
        self.says(start_s, end_s, text, purpose, **{"goal": index, **fields})
        done = GoalChanged(at_s=end_s, goal=index, done=True, evidence=text)
        return self if fields.get("cut_off") else self.add(done)

    def hears(self, start_s, end_s, text, kind=None, open_question=""):
        """A turn of the agent's, with the director's reading of it."""
        self.sound(start_s, end_s, text)
        times = {"at_s": end_s + 0.3, "start_s": start_s, "end_s": end_s}
        self.add(Transcribed(speaker="agent", text=text, **times))
        return self.add(Understood(kind=kind, open_question=open_question, **times)) if kind else self

    def sound(self, start_s, end_s, invented=""):
        """What a VAD takes for the agent's speech, and the live STT found no words in."""
        self.agent.heard[Span(start_s, end_s)] = invented
        return self

    def ends(self, at_s, cause="finished", reason="It ended."):
        self.caller.seconds = self.agent.seconds = at_s
        return self.add(Ended(at_s=at_s, cause=cause, reason=reason))

    async def result(self, folder, judge=None, first=True):
        (folder / EVENTS).write_text("".join(f"{event.model_dump_json()}\n" for event in self.log.events))
        for side in (self.caller, self.agent):
            side.speech = sorted(side.heard, key=lambda span: span.start_s)

        def load_call(folder):
            return laid_out(read_log(folder), self.caller, self.agent)

        scorer = Scorer(PerfectTranscriber(self.agent), judge)
        with patch("steerableplex.evaluation.scorer.load_call", load_call):
            return await (scorer.conclude(folder) if first else scorer.score(folder))
