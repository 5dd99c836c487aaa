"""What a call needs from whatever voices the caller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from steerableplex.core.audio.frames import Audio
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Instruction, Sampling, Utterance
from steerableplex.core.work import Work


@dataclass(slots=True)
class Output:
    """One frame of the caller."""

    audio: Audio
    said: Sequence[Utterance] = ()
    """A partial utterance on the frame where speech starts, any number more, then one final one.

    Times are call times of the audio as played, and the text holds played words only.
    """
    late: bool = False
    """The actor had no audio ready, so this frame is filler."""


@dataclass(frozen=True, slots=True)
class UnclearLine:
    """A line of a scenario's that the STT did not understand in any take."""

    scenario: str
    text: str
    heard: str

    def __str__(self) -> str:
        came_out = f'It was heard as "{self.heard}"' if self.heard else "Nothing was heard"
        return (
            f'{self.scenario}: the caller\'s line "{self.text}" is unclear. {came_out}, so the agent may '
            "mishear it too. Reword it, or choose another voice."
        )


class ActorSession(Protocol):
    """One call's share of an actor. Every method returns at once, and runs on the call's event loop."""

    def step(self, now_s: float, heard: Audio, agent_speaking: bool) -> Output:
        """Take one frame of the agent and give one of the caller. Raises `ModelError` if a model failed."""

    def prepare(self, instruction: Instruction, dialogue: Sequence[Utterance]) -> None:
        """Get ready for an instruction, which a newer one may yet replace."""

    def ready(self, instruction: Instruction) -> bool:
        """Whether `perform` can be called. Raises `WordingError` if it never can."""

    def perform(self, instruction: Instruction, barge_in: bool) -> None:
        """The trigger has fired. With `barge_in`, start at once and do not yield to the agent."""

    def withdraw(self, instruction: Instruction) -> None:
        """Forget an instruction that was prepared and will not be performed."""

    def close(self) -> None: ...


class Actor(Protocol):
    """Holds the models, and serves any number of calls."""

    @property
    def name(self) -> str: ...

    @property
    def voices(self) -> Sequence[str]:
        """The names that a client may ask for."""

    @property
    def cache_pages_in_use(self) -> int: ...

    @property
    def failure(self) -> str | None:
        """Why it can hold no more calls, if it cannot."""

    def check(self, scenario: Scenario) -> None:
        """Raise `InputError` if this actor cannot play the scenario."""

    def models(self, scenario: Scenario) -> Mapping[str, str]:
        """The models that play the scenario, by role, for the call's record."""

    def prompts(self, scenario: Scenario) -> Mapping[str, str]:
        """The prompts that those models get, by role."""

    async def rehearse(self, scenario: Scenario, real_time: bool = True) -> Sequence[UnclearLine]:
        """Do ahead of time what all the scenario's calls need. Gives the unclear lines not yet reported."""

    async def join(self, scenario: Scenario, seed: int, sampling: Sampling, work: Work) -> ActorSession:
        """Get ready for a call, before its clock starts. Raises `BusyError` if there is no room.

        Everything that the session later runs in the background goes through `work`.
        """

    def close(self) -> None: ...


class Wording(Protocol):
    """Turns a free-text instruction into the caller's own words."""

    @property
    def name(self) -> str: ...

    @property
    def prompt(self) -> str: ...

    async def word(
        self, instruction: str, scenario: Scenario, dialogue: Sequence[Utterance], from_person: bool = False
    ) -> str:
        """Raises `WordingError` if no faithful line came, and `ModelError` if the model is down."""
