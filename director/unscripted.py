"""Calls without goals, in which nothing steers the caller."""

from steerableplex.core.internal_api import End
from steerableplex.core.speech import CARRY_ON, CLOSING_PHRASE, Direction
from steerableplex.director.moves import Action
from steerableplex.director.moves.waiting import LAST_QUIET_S
from steerableplex.director.situation import Situation


def take_turns(situation: Situation) -> Action:
    """A duplex actor takes its own turns. The cascade actor is told when it is its turn, and no more."""
    context = situation.context
    if situation.last_line and situation.language.contains(situation.last_line.text, CLOSING_PHRASE):
        over = context.silent_s >= LAST_QUIET_S
        return (
            End(cause="finished", reason="The caller closed the conversation.", state=context.state)
            if over
            else None
        )
    refused = sum(instruction.status == "dropped" for instruction in context.instructions)
    heard_out = all(said.final for said in situation.reply) and (situation.reply or not situation.last_line)
    if context.actor == "cascade" and heard_out and refused <= len(context.dialogue):
        return Direction(text=CARRY_ON, purpose="answer")
    return None
