"""A call's log, and the state that follows from it."""

from collections.abc import Callable
from typing import TypeVar

from steerableplex.events import Ended, Event, GoalChanged, Instructed, Started, Transcribed
from steerableplex.speech import Speaker, Utterance

E = TypeVar("E")


class CallLog:
    def __init__(self, start: Started) -> None:
        self.start = start
        self.events: list[Event] = [start]
        self.instructions: dict[int, Instructed] = {}
        self.done: list[GoalChanged] = []
        """The goals that are done, which are always the first ones."""
        self.end: Ended | None = None
        self._utterances: dict[tuple[float, Speaker], Transcribed] = {}
        self._watchers: list[Callable[[Event], None]] = []

    def watch(self, watcher: Callable[[Event], None]) -> None:
        """Show the watcher every event, past and to come. It must not block."""
        for event in self.events:
            watcher(event)
        self._watchers.append(watcher)

    def add(self, event: Event) -> None:
        self.events.append(event)
        match event:
            case Transcribed(final=True, text="", speaker="agent"):
                self._utterances.pop((event.start_s, event.speaker), None)
            case Transcribed():
                self._utterances[event.start_s, event.speaker] = event
            case Instructed():
                self.instructions[event.id] = event
            case GoalChanged():
                self.done[event.goal :] = [event] if event.done else []
            case Ended():
                self.end = event
        for watcher in self._watchers:
            watcher(event)

    def of_type(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def transcript(self) -> list[Utterance]:
        """The latest version of each utterance, in order. Agent sounds that held no words are left out."""
        return [self._utterances[key] for key in sorted(self._utterances)]

    @property
    def dialogue(self) -> list[Utterance]:
        """The transcript without the caller's provocations, which take no turn."""
        provoking = {id_ for id_, event in self.instructions.items() if event.purpose == "provocation"}
        return [utterance for utterance in self.transcript if utterance.instruction_id not in provoking]
