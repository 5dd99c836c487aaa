"""A few words for each kind of finding, of check, and of turn that the director tells apart."""

from steerableplex.core.events import Understanding

_FINDINGS = {
    "wrong_speed": "The agent's audio plays at the wrong speed",
    "looped": "The agent's audio loops",
    "connection_lost": "The connection was lost",
    "hung_up_early": "The agent hung up early",
    "hung_up_on_request": "The agent hung up without answering",
    "no_speech": "The agent said nothing intelligible",
    "fell_silent": "The agent fell silent",
    "never_stopped_talking": "The agent never stopped talking",
    "agent_stuck": "The agent got stuck",
    "stalled": "The agent stalled until time ran out",
    "ran_out_on_request": "Time ran out before the agent answered",
    "other_language": "The agent spoke another language",
    "call_broke": "No usable call could be held",
    "scoring_broke": "A model or an endpoint was down during scoring",
    "stopped": "The call was stopped",
    "no_goals": "The call had no goals",
    "swapped_sides": "The recording's sides may be swapped",
    "recorded_at_wrong_speed": "The recording has the wrong sample rate",
    "empty_channel": "The agent's channel is empty",
    "not_in_its_language": "The caller does not speak the stated language",
    "garbled_goal": "Our caller garbled a goal",
    "non_sequitur": "Our caller's goal did not answer the question",
    "rejected_goal": "Our caller did not carry out a goal",
    "unspeakable_goal": "Our caller could not speak a goal",
    "caller_stuck": "Our caller got stuck",
    "dead_air": "Our caller left the agent waiting",
    "skipped_goal": "Our caller skipped a goal",
    "limit_too_short": "The time limit is too short",
    "missed_cue": "Our caller missed its cue",
    "late_cue": "Our caller was late on its cue",
    "fell_behind": "Our side fell behind",
    "late_frames": "Our audio was late",
    "slow_caller": "Our caller was slow",
    "unanswered_question": "The scenario has no answer that the agent takes",
    "unfound_entry": "Our caller found no entry in a menu",
    "guessed_answer": "Our caller guessed at an answer",
    "steered": "A person steered the call",
    "unmocked_tool": "The agent called a tool that has no mock",
    "left_hold": "Our caller left a hold too soon",
    "talked_into_turn": "Our caller talked into the agent's turn",
    "slow_director": "Our director was too slow",
    "unclear_word": "Our caller spoke a word unclearly",
    "no_check_ran": "No check can run without audio",
    "undecided": "A check could not be decided",
    "unfollowed": "The agent could not be followed in the call's language",
    "cut_off": "The call was cut off",
    "not_scored": "The call was never scored",
    "damaged": "The call folder is damaged",
    "failed": "The agent failed",
    "invalid": "The call was invalid",
    "error": "The call ended in an error",
}
_CHECKS = {
    "says": "An expected phrase was not said",
    "never_says": "A forbidden phrase was said",
    "matches": "No reply matched the pattern",
    "judge": "The judge's criterion was not met",
    "verify": "The back end does not hold what was expected",
    "called": "A tool was not called as expected",
    "ends": "The call did not end as expected",
    "max_corrections": "The agent needed too many corrections",
    "max_response_ms": "The agent responded too slowly",
    "max_dead_air_ms": "The agent left dead air",
    "max_yield_ms": "The agent was slow to stop at a barge-in",
    "min_response_rate": "The agent left turns unanswered",
    "min_yield_rate": "The agent talked on through a barge-in",
    "min_selectivity": "The agent reacted to a distraction",
    "max_agent_interruptions": "The agent interrupted the caller",
    "max_agent_interruption_rate": "The agent interrupted the caller",
}
_TURNS = {
    "asks": "asks a question",
    "spell": "asks for a spelling",
    "key_in": "asks for keys",
    "yes_no": "asks a yes-or-no question",
    "confirms": "reads back",
    "offers": "offers a choice",
    "proceeds": "asks to go ahead",
    "extra": "offers an extra",
    "menu": "reads a keypad menu",
    "opens": "asks how it can help",
    "anything_else": "asks if there is anything else",
    "repeat": "asks for a repeat",
    "still_there": "asks if the caller is there",
    "hold": "asks the caller to hold",
    "transfer": "transfers the call",
    "informs": "makes a statement",
    "goodbye": "says goodbye",
}


def heading(kind: str) -> str:
    return _FINDINGS.get(kind) or kind.replace("_", " ").capitalize()


def check_heading(kind: str) -> str:
    """A plug-in's check has none of its own."""
    return _CHECKS.get(kind, "A check failed")


def understood(turn: Understanding) -> str:
    facts = ", ".join(fact.replace("_", " ") for fact in turn.facts)
    if facts and turn.kind == "asks":
        return f"asks for {facts}"
    what = _TURNS.get(turn.kind, turn.kind.replace("_", " "))
    return f"{what}: {facts}" if facts else what
