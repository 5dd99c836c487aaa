"""What a director or a person may read from a live call, and do to it."""

from itertools import islice

from pydantic import Field

from steerableplex.core.call_log import RECENT_UTTERANCES
from steerableplex.core.errors import InputError, SteerablePlexError
from steerableplex.core.events import DirectorJoined, GoalChanged, Understanding, Understood
from steerableplex.core.internal_api import CallSummary, Context, End, GoalChange, Introduction, State, Steer
from steerableplex.core.speech import Direction, Instruction, Value
from steerableplex.core.text.words import contains
from steerableplex.core.turns import caller_lines, text_of
from steerableplex.server.call.loop import Call
from steerableplex.server.call.moves import Typed, direction_of, takes_free_instructions

MAX_POSTED_BYTES = 16_000_000

_RECENT_INSTRUCTIONS = 2 * RECENT_UTTERANCES


class StaleError(SteerablePlexError):
    """The call has moved on since the request was made."""


class Options(Value):
    """What a person can have the caller do in one call."""

    scenario: str
    goals: list[str]
    facts: list[str] = Field(description="Their names.")
    takes_text: bool = Field(description="Whether an instruction may be free text.")


def summary(call: Call) -> CallSummary:
    start = call.log.start
    return CallSummary(
        call_id=start.call_id,
        scenario=start.scenario.name,
        now_s=call.now_s,
        goals_done=len(call.log.done),
        goals=len(start.scenario.goals),
    )


def options(call: Call) -> Options:
    start = call.log.start
    return Options(
        scenario=start.scenario.name,
        goals=[goal.do for goal in start.scenario.goals],
        facts=list(start.scenario.facts),
        takes_text=takes_free_instructions(start),
    )


def context(call: Call) -> Context:
    pending, dialogue = call.instruction_queue.pending, call.log.recent().dialogue
    return Context(
        call_id=call.log.start.call_id,
        cue=call.director_sync.given.value,
        now_s=call.now_s,
        state=_state(call),
        scenario=call.log.start.scenario,
        actor=call.log.start.actor,
        seed=call.log.start.seed,
        dialogue=dialogue,
        instructions=list(islice(reversed(call.log.instructions.values()), _RECENT_INSTRUCTIONS))[::-1],
        done=call.log.done,
        readings=list(call.log.readings),
        hold_tones_s=list(call.log.hold_tones_s),
        pending=pending.id if pending else None,
        caller_busy=call.instruction_queue.taking_a_turn
        or not all(line.final for line in caller_lines(dialogue)),
        silent_s=round(call.turn_detector.silent_s(call.now_s), 3),
        closing=call.ending is not None,
    )


def introduce(call: Call, director: Introduction) -> None:
    _charge(call, director)
    call.log.add(DirectorJoined(at_s=call.now_s, model=director.model, prompt=director.prompt))


def record_reading(call: Call, understanding: Understanding) -> None:
    _charge(call, understanding)
    call.log.add(Understood(at_s=call.now_s, **understanding.model_dump()))


def instruct(call: Call, direction: Direction) -> Instruction:
    if call.ending:
        raise StaleError("The call is over.")
    _charge(call, direction)
    instruction = call.instruction_queue.number(direction)
    call.instruction_queue.accept(call.now_s, instruction)
    return instruction


def obey(call: Call, typed: Typed) -> Instruction:
    direction = direction_of(typed, call.log)
    if direction.goal is not None and call.instruction_queue.is_on_goal(direction.goal):
        raise StaleError("The caller is already on that goal.")
    return instruct(call, direction)


def steer(call: Call, request: Steer) -> Instruction:
    if request.purpose in ("person", "provocation"):
        raise InputError(f'A director cannot give the purpose "{request.purpose}".')
    if request.goal is not None:
        _check_goal(call, request.goal)
    if request.state.caller_lines != _state(call).caller_lines or call.instruction_queue.taking_a_turn:
        raise StaleError("The caller has spoken since.")
    return instruct(call, request)


def withdraw(call: Call, instruction_id: int) -> None:
    if not call.instruction_queue.pending or call.instruction_queue.pending.id != instruction_id:
        raise StaleError("That instruction is not waiting.")
    call.instruction_queue.cancel_pending(call.now_s, "replaced")


def change_goal(call: Call, change: GoalChange) -> None:
    _check_goal(call, change.goal)
    if change.done == (change.goal < len(call.log.done)):
        return
    if change.done and not contains(text_of(caller_lines(call.log.recent().dialogue)), change.evidence):
        raise InputError("The evidence is not a quotation of what the caller said.")
    _charge(call, change)
    call.log.add(GoalChanged(at_s=call.now_s, **change.model_dump()))
    pending = call.instruction_queue.pending
    if pending and pending.goal is not None and pending.goal != len(call.log.done):
        call.instruction_queue.cancel_pending(call.now_s, "dropped", "Its goal is no longer the open one.")


def end(call: Call, request: End) -> None:
    if request.cause == "finished" and len(call.log.done) < len(call.log.start.scenario.goals):
        raise InputError(f"Goal {len(call.log.done)} is still open.")
    if request.state:
        quiet = call.turn_detector.silent_s(call.now_s) > 0 and not call.instruction_queue.owes_a_person
        if request.state != _state(call) or call.instruction_queue.busy or not quiet:
            raise StaleError("Somebody has spoken since.")
    call.end(request.cause, request.reason)


def _charge(call: Call, posted: Value) -> None:
    size = len(posted.model_dump_json().encode())
    if call.posted_bytes + size > MAX_POSTED_BYTES:
        raise InputError(
            f"A call's log takes at most {MAX_POSTED_BYTES:,} bytes of instructions and readings."
        )
    call.posted_bytes += size


def _check_goal(call: Call, goal: int) -> None:
    goals = len(call.log.start.scenario.goals)
    if goal >= goals:
        raise InputError(f"The scenario has goals 0 to {goals - 1}.")
    if goal > len(call.log.done):
        raise InputError(f"Goals go in order, and goal {len(call.log.done)} is still open.")


def _state(call: Call) -> State:
    return State(caller_lines=call.log.turns["caller"], agent_utterances=call.log.turns["agent"])
