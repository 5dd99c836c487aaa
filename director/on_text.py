"""The director on text alone, to try a reader without a call."""

from dataclasses import replace

from steerableplex.core.events import GoalChanged, Instructed
from steerableplex.core.internal_api import Context, State
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Utterance
from steerableplex.director.moves import Action, ListenAgain
from steerableplex.director.policy import decide
from steerableplex.director.reading import Reader
from steerableplex.director.situation import Situation


def after_first_goal(scenario: Scenario, turn: str) -> Situation:
    """The caller has spoken its first goal, and the agent has answered with this turn."""
    line = scenario.goals[0].say or scenario.goals[0].do
    context = Context(
        call_id=scenario.name,
        cue=1,
        now_s=10,
        state=State(caller_lines=1, agent_utterances=2),
        scenario=scenario,
        actor="cascade",
        seed=0,
        dialogue=[
            Utterance(speaker="agent", text="Hello.", start_s=0, end_s=1),
            Utterance(speaker="caller", text=line, start_s=3, end_s=5, instruction_id=1),
            Utterance(speaker="agent", text=turn, start_s=6, end_s=9),
        ],
        instructions=[Instructed(id=1, at_s=3, status="performed", text=line, say=line, goal=0)],
        done=[GoalChanged(at_s=5, goal=0, done=True)],
        pending=None,
        caller_busy=False,
        silent_s=1,
    )
    return Situation(context)


async def move(reader: Reader, situation: Situation) -> Action:
    situation = replace(situation, prepared=await reader.prepare(situation.context.scenario))
    action = decide(situation, reading := await reader.read(situation))
    while isinstance(action, ListenAgain):  # Text has no slips of STT.
        action = decide(situation, reading.model_copy(update={"heard_again": situation.turn_text}))
    return action
