"""What happened on our side that may have thrown a correct agent off."""

from collections.abc import Iterator

from steerableplex.core.events import Instructed, ToolCalled, Understood
from steerableplex.core.turns import caller_lines
from steerableplex.evaluation.verdict import findings as found
from steerableplex.evaluation.verdict.evidence import Evidence


def excuses(call: Evidence) -> Iterator[found.Excuse]:
    asked: set[str] = set()
    for instruction in call.log.instructions.values():
        if instruction.status != "performed":
            continue
        if instruction.purpose == "person":
            yield found.Steered(instruction.at_s)
        if instruction.lapse == "undirected":
            yield found.SlowDirector(instruction.at_s)
        if (unanswered := instruction.unanswered) and unanswered.question not in asked:
            asked.add(unanswered.question)
            yield found.UnansweredQuestion(instruction.at_s, **unanswered.model_dump())
        if instruction.guessed_at and not _was_read_back(instruction, call):
            guess = instruction.say or instruction.text
            yield found.GuessedAnswer(instruction.at_s, instruction.guessed_at, guess)
    for tool in call.log.of_type(ToolCalled):
        if not tool.mocked:
            yield found.UnmockedTool(tool.at_s, tool.name)
    for line in call.timeline.caller:
        if line.resumed_s is not None:
            yield found.TalkedIntoTurn(line.start_s, line.text)
    yield from _holds_left(call)
    yield from _entry_unfound(call)


def _entry_unfound(call: Evidence) -> Iterator[found.UnfoundEntry]:
    """A menu that gets no key may well hang up."""
    goals, instructions = call.log.start.scenario.goals, call.log.instructions.values()
    index = len(call.log.done)
    entry = goals[index].press if index < len(goals) else None
    if not entry or any(each.goal == index for each in instructions):
        return
    since_s = max((each.at_s for each in instructions if each.goal is not None), default=0.0)
    menus = [seen for seen in call.log.of_type(Understood) if seen.kind == "menu" and seen.at_s > since_s]
    if menus:
        yield found.UnfoundEntry(menus[0].start_s, entry)


def _was_read_back(answer: Instructed, call: Evidence) -> bool:
    """An agent that goes on to read the very facts back did ask for them."""
    lines = [line for line in caller_lines(call.log.dialogue) if line.start_s >= answer.at_s]
    ours = [line for line in lines if line.instruction_id == answer.id]
    next_s = next((line.start_s for line in lines if line not in ours), call.end_s)
    replies = [
        seen for seen in call.log.of_type(Understood) if ours and ours[-1].end_s < seen.end_s <= next_s
    ]
    return any(seen.kind == "confirms" and seen.facts == answer.facts != [] for seen in replies[-1:])


def _holds_left(call: Evidence) -> Iterator[found.LeftHold]:
    left_s = [
        line.start_s
        for line in caller_lines(call.log.dialogue)
        if (instruction := call.log.instructions.get(line.instruction_id or 0))
        and instruction.goal is not None
        and instruction.trigger.when != "into_turn"
    ]
    if call.cause not in ("hung_up", "disconnected"):
        left_s.append(call.end_s)
    for hold in call.timeline.holds:
        if (at_s := next(filter(hold.allowed.holds, left_s), None)) is not None:
            # It dates from the hold's start, so that it comes before an end of the call that cut it short.
            yield found.LeftHold(hold.start_s, at_s - hold.start_s, call.log.start.scenario.hold_seconds)
