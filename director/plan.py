"""From a decision to an action. These guards hold whatever a policy, or the agent, would like."""

import re

from steerableplex.director.policy import Decision
from steerableplex.director.situation import Situation
from steerableplex.internal import End
from steerableplex.scenario import Goal
from steerableplex.speech import MAX_LINE_CHARACTERS, Direction, Trigger
from steerableplex.turns import is_farewell, text_of
from steerableplex.words import contains, words

NO_REPLY_S = 8.0
HOLD_S = 10.0
TRAILING_S = 2.0
LAST_QUIET_S = 2.5
UNSURE_QUIET_S = 6.0
MAX_UNANSWERED_LINES = 3
MAX_TRIES = 5
MAX_DETOURS = 6
MAX_REPEATS = 2

_STEER_BACK = "Let's get back to why I called."
_GOODBYE = re.compile(r"\b(bye|goodbye|for calling|take care|have a (good|great|nice|lovely))\b")
_OPENER = re.compile(
    r"((hello|hi|good \w+|okay|sure|certainly|all ?right|right|well|so|great|got it|um|uh) ?)+"
)
_SPOKEN_KEYS = {"phone": "phone number", "dob": "date of birth", "zip": "zip code"}

Action = Direction | End | None


def before_policy(situation: Situation) -> tuple[bool, Action]:
    """The moves that need no judgement, and whether this is one of them."""
    goal = situation.goal
    if goal and len(situation.tries) >= MAX_TRIES:
        why = next((tried.reason for tried in reversed(situation.tries) if tried.reason), "")
        reason = f"Our caller did not carry out goal {situation.goal_index + 1} in {MAX_TRIES} tries. {why}"
        return True, End(cause="caller_stuck", reason=reason[:MAX_LINE_CHARACTERS])
    if goal and not text_of(situation.reply) and not situation.tries:
        # An opening line and an interruption cannot wait for the agent's words.
        is_early = not situation.last_line or goal.interrupt_after is not None
        if is_early and situation.context.silent_s < NO_REPLY_S - 2:
            return True, _carry_out(situation, goal)
    return False, None


def plan(situation: Situation, decision: Decision) -> Action:
    if not situation.reply and situation.last_line:
        return _without_reply(situation)
    if len(situation.detours) < MAX_DETOURS and (detour := _detour(situation, decision)):
        return detour
    holding, reply = decision.move == "wait", text_of(situation.reply)
    if not (goal := situation.goal):
        # After a plain statement, the agent may still be at work on the caller's last request.
        handed_back = reply.endswith("?") or _GOODBYE.search(" ".join(words(reply)[-8:]))
        return _finish(situation, HOLD_S if holding else LAST_QUIET_S if handed_back else UNSURE_QUIET_S)
    direction = _carry_out(situation, goal, steer_back=decision.move == "steer_back")
    if (holding or _trails_off(reply)) and direction.trigger.when == "turn_end":
        return direction.model_copy(update={"trigger": Trigger(seconds=HOLD_S if holding else TRAILING_S)})
    return direction


def _trails_off(reply: str) -> bool:
    """A bare "Okay." or a sentence that stops at a comma is seldom the whole reply."""
    return reply.endswith((",", "...", "-")) or bool(
        _OPENER.fullmatch(" ".join(words(reply))) and "?" not in reply
    )


def _without_reply(situation: Situation) -> Action:
    assert situation.last_line
    if not situation.goal and is_farewell(situation.last_line.text):
        return _finish(situation, NO_REPLY_S / 2)
    if situation.unanswered_lines >= MAX_UNANSWERED_LINES:
        if situation.context.silent_s < NO_REPLY_S:
            return None
        reason = f"The agent left {MAX_UNANSWERED_LINES} lines in a row unanswered."
        return End(cause="agent_silent", reason=reason, state=situation.context.state)
    if situation.context.silent_s < NO_REPLY_S - 4:
        return None
    return _repeat(situation, Trigger(seconds=NO_REPLY_S))


def _carry_out(situation: Situation, goal: Goal, steer_back: bool = False) -> Direction:
    trigger = Trigger()
    if goal.interrupt_after is not None and not situation.tries:
        trigger, steer_back = Trigger(when="into_turn", seconds=goal.interrupt_after), False
    if steer_back and len(goal.do + (goal.say or "")) < MAX_LINE_CHARACTERS - 100:
        return Direction(
            text=f"Bring the conversation back to why you called. {goal.do}",
            say=goal.say and f"{_STEER_BACK} {goal.say}",
            purpose="steer_back",
            goal=situation.goal_index,
        )
    return Direction(text=goal.do, say=goal.say, trigger=trigger, goal=situation.goal_index)


def _detour(situation: Situation, decision: Decision) -> Direction | None:
    match decision.move:
        case "repeat" if sum(detour.purpose == "repeat" for detour in situation.detours) < MAX_REPEATS:
            return _repeat(situation, Trigger())
        case "give_facts":
            return _give_facts(situation, decision.facts)
        case "answer" if words(decision.answer):
            return Direction(text=decision.answer[:MAX_LINE_CHARACTERS], purpose="answer")
    return None


def _repeat(situation: Situation, trigger: Trigger) -> Direction | None:
    if not situation.last_line or not words(situation.last_line.text):
        return None
    last = situation.last_instruction
    line = (last and last.say) or situation.last_line.text
    line = line.removeprefix(_STEER_BACK).strip()[: MAX_LINE_CHARACTERS - 20]
    return Direction(text=f'Say again: "{line}"', say=line, trigger=trigger, purpose="repeat")


def _give_facts(situation: Situation, keys: list[str]) -> Direction | None:
    facts, goal = situation.context.scenario.facts, situation.goal
    asked = [key for key in dict.fromkeys(keys) if key in facts]
    if not asked or (goal and all(contains(goal.say or goal.do, facts[key]) for key in asked)):
        return None
    names = [_SPOKEN_KEYS.get(key.lower(), key.replace("_", " ")) for key in asked]
    line = " ".join(f"My {name} is {facts[key].rstrip('.')}." for name, key in zip(names, asked, strict=True))
    if sum(detour.say == line for detour in situation.detours) > MAX_REPEATS:
        return None
    line = line[: MAX_LINE_CHARACTERS - 20]
    return Direction(text=f'Say "{line}"', say=line, purpose="facts")


def _finish(situation: Situation, quiet_s: float) -> End | None:
    context = situation.context
    quiet_s = max(quiet_s, context.scenario.patience_seconds) + 2 * context.scenario.line.delay_ms / 1000
    if context.silent_s < quiet_s or not all(said.final for said in context.dialogue):
        return None
    return End(
        cause="finished", reason="The caller did its goals, and the agent finished.", state=context.state
    )
