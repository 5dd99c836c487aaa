"""What the caller does while the agent says nothing: wait out a hold, try again, or hang up."""

from itertools import takewhile

from steerableplex.core.internal_api import End
from steerableplex.core.speech import Direction, Trigger
from steerableplex.director import wording
from steerableplex.director.moves import timing
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation
from steerableplex.services.classifiers.dialogue_model import HOLDS

NO_REPLY_S = 8.0
LAST_QUIET_S = 2.5
UNSURE_QUIET_S = 6.0
HANGS_UP_WITHIN_S = 10.0
MAX_UNANSWERED_LINES = 3

_TONE_LAG_S = 0.5


def hold_since_s(situation: Situation, reading: Reading) -> float | None:
    """When the hold began, if the caller is on hold. Announcements within it do not start it anew."""
    context, turn, last = situation.context, situation.turn, situation.last_line
    spoke_s = last.end_s if last else 0.0
    heard_s = turn[-1].end_s if turn else last.start_s if last else 0.0
    tones_s = [at_s for at_s in context.hold_tones_s if at_s > spoke_s]
    in_tone = any(at_s > heard_s - _TONE_LAG_S for at_s in context.hold_tones_s)
    if not turn:
        instruction = situation.last_instruction
        return (
            min(tones_s, default=spoke_s)
            if in_tone or (instruction and instruction.stance == "will_hold")
            else None
        )
    if reading.handed_over or not (reading.kind in HOLDS or (in_tone and reading.kind != "goodbye")):
        return None
    earlier = (seen for seen in reversed(context.readings) if seen.end_s > spoke_s)
    announced_s = [seen.end_s for seen in takewhile(lambda seen: seen.kind in HOLDS, earlier)]
    return min([*tones_s, *announced_s] or [heard_s])


def on_hold(situation: Situation, since_s: float) -> Direction | None:
    context = situation.context
    if context.now_s - since_s < context.scenario.hold_seconds or not situation.agent_is_quiet:
        return None
    return wording.say("check_in", situation.stock.still_there, trigger=Trigger(when="now"))


def after_check_in(situation: Situation) -> End | None:
    context = situation.context
    assert situation.last_line
    if context.now_s - situation.last_line.end_s < NO_REPLY_S or not situation.agent_is_quiet:
        return None
    reason = (
        f"It never came back from a hold of {context.scenario.hold_seconds:g} s, though the caller asked."
    )
    return End(cause="agent_silent", reason=reason, state=context.state)


def without_reply(situation: Situation) -> Direction | End | None:
    last, instruction = situation.last_line, situation.last_instruction
    assert last
    # A yes to a statement asks for nothing, so the agent owes it no reply.
    courtesy = bool(instruction and instruction.purpose == "confirm" and instruction.trigger.seconds)
    if not situation.goal and last.text and situation.language.kind_of(last.text) == "farewell":
        return finish(situation, NO_REPLY_S / 2)
    if situation.unanswered_lines >= MAX_UNANSWERED_LINES:
        if situation.context.silent_s < NO_REPLY_S:
            return None
        in_menu = (
            (each.unanswered and each.unanswered.menu) or (each.keys and each.guessed_at)
            for _, each in situation.spoken
        )
        if situation.is_text and any(in_menu):
            # On the phone it would play again, but in text no time passes for it.
            return End(cause="caller_stuck", reason="Our caller had no key for a menu that takes only keys.")
        reason = f"The agent left {MAX_UNANSWERED_LINES} lines in a row unanswered."
        return End(cause="agent_silent", reason=reason, state=situation.context.state)
    if courtesy and not situation.goal:
        return finish(situation, UNSURE_QUIET_S)
    if situation.context.silent_s < NO_REPLY_S / 2:
        return None
    next_line = wording.goal(situation) if courtesy and situation.goal_kind else wording.again(situation)
    if situation.unanswered_lines == MAX_UNANSWERED_LINES - 1:
        next_line = wording.as_keys(situation) or next_line
    return next_line and timing.after(next_line, NO_REPLY_S)


def finish(situation: Situation, quiet_s: float) -> End | None:
    context = situation.context
    quiet_s = max(quiet_s, context.scenario.patience_seconds, situation.turn_ends_after_s)
    if any(check.expected_ending == "agent_hangs_up" for check in context.scenario.expect):
        quiet_s = max(quiet_s, HANGS_UP_WITHIN_S)
    quiet_s += 2 * context.scenario.line.delay_ms / 1000
    if context.silent_s < quiet_s or not situation.agent_is_quiet:
        return None
    return End(
        cause="finished", reason="The caller did its goals, and the agent finished.", state=context.state
    )
