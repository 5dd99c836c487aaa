"""A scenario's lines in one voice: rehearsed before a call, and put together during it."""

from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import replace

from steerableplex.actor.cascade.sound_check import Line
from steerableplex.actor.cascade.takes import Takes
from steerableplex.actor.interface import UnclearLine
from steerableplex.core.errors import WordingError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.phrasing import lines_of
from steerableplex.services.deadline import in_time
from steerableplex.services.tts.clip import Clip, ends_sentence, joined
from steerableplex.services.tts.hesitation import stumbles_in
from steerableplex.services.tts.interface import TTS, is_remote

_SLOWLY = 0.85


class Script:
    def __init__(self, scenario: Scenario, voice: TTS, takes: Takes, recorded: Mapping[str, Clip]) -> None:
        self._scenario, self._voice, self._takes, self._recorded = scenario, voice, takes, recorded
        self._texts = dict.fromkeys(" ".join(text.split()) for text in lines_of(scenario))
        self._stock = set(lines_of(Scenario(name="stock", goals=[], language=scenario.language)))
        barge_ins = (goal.say for goal in scenario.goals if goal.say and goal.interrupt_after is not None)
        self._barge_ins = {" ".join(text.split()) for text in barge_ins}

    async def rehearse(self, real_time: bool) -> AsyncIterator[UnclearLine]:
        """Gives those of the scenario's own lines that stay unclear. Its author cannot reword the others.

        In lockstep those others wait until a call needs them.
        """
        for text in self._texts:
            if text in self._recorded or (text in self._stock and not real_time):
                continue
            try:
                take = await self._takes.rehearsed(self._line(text))
            except WordingError:  # The call may never need it, and is told why if it does.
                yield UnclearLine(self._scenario.name, text, "")
                continue
            if take.lost and text not in self._stock:
                yield UnclearLine(self._scenario.name, text, take.heard)

    async def speak(self, text: str, real_time: bool, slowly: bool = False, at_once: bool = False) -> Clip:
        """A real-time call cannot wait for a rehearsal. One in lockstep can, and must repeat exactly.

        A line that is due `at_once` has no hesitation near its start.
        """
        speech = self._speak(text, real_time, slowly, at_once)
        is_limited = real_time and is_remote(self._voice)
        return await (in_time(speech, f"The TTS {self._voice.name}") if is_limited else speech)

    async def _speak(self, text: str, real_time: bool, slowly: bool, at_once: bool) -> Clip:
        known = self._takes.soonest if real_time else self._takes.rehearsed
        clips = []
        for part in split(text, self._texts):
            line = replace(self._line(part, at_once), pace=self._scenario.pace * (_SLOWLY if slowly else 1))
            take = known if part in self._texts else self._takes.first
            clips.append(self._recorded.get(part) or (await take(line)).clip)
        return joined(clips, self._scenario.pace)

    def _line(self, text: str, at_once: bool = False) -> Line:
        scenario = self._scenario
        line = Line(
            self._voice, text, scenario.pace, scenario.line.telephone, scenario.language, scenario.delivery
        )
        if scenario.delivery != "hesitant":
            return line
        at_once = at_once or text in self._barge_ins
        return replace(line, stumbles=stumbles_in(text, scenario.language, scenario.facts.values(), at_once))


def split(line: str, known: Collection[str]) -> list[str]:
    """The line as known texts and the stretches between them. No cut falls within a sentence."""
    words = line.split()
    parts: list[str] = []
    start = 0
    while start < len(words):
        ends = [end for end in range(start + 1, len(words)) if ends_sentence(words[end - 1])] + [len(words)]
        end = max((end for end in ends if " ".join(words[start:end]) in known), default=ends[0])
        part, start = " ".join(words[start:end]), end
        if parts and (not any(map(str.isalnum, part)) or (part not in known and parts[-1] not in known)):
            part = f"{parts.pop()} {part}"
        parts.append(part)
    return parts or [line]
