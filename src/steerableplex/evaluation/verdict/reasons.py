"""A verdict in words. Nothing reads them but people."""

import math
from fractions import Fraction

import yaml

from steerableplex.core.advice import NAME_THE_ENTRY
from steerableplex.core.language import name_of
from steerableplex.evaluation.verdict import findings as found
from steerableplex.evaluation.verdict.ranking import Verdict


def reason(verdict: Verdict) -> str:
    grounds = " ".join(map(_sentence, verdict.grounds))
    if not verdict.excuse:
        return grounds
    excuse = _excuse(verdict.excuse)
    of_a_check = isinstance(verdict.grounds[0], found.CheckFailed)
    if of_a_check and isinstance(verdict.excuse, found.UnclearWord | found.SlowDirector):
        return f"A check failed, but {excuse}"
    return f"{grounds} {'But' if isinstance(verdict.grounds[0], found.Fault) else 'Also,'} {excuse}"


def _sentence(finding: found.Finding) -> str:
    match finding:
        case found.Fault():
            return _fault(finding)
        case found.Slip():
            return _slip(finding)
        case found.Outage() | found.Undecided():
            return finding.detail
        case found.Completed():
            goals = "goal" if finding.goals == 1 else f"{finding.goals} goals"
            did = f"The caller did its {goals}" if finding.goals else ""
            held = "every check held" if finding.checks else "the scenario has no checks"
            if finding.not_run:
                held = f"every check that was run held ({finding.not_run} not run)"
            in_text = " The call was text, with no audio." * finding.in_text
            return f"{did or 'The agent spoke intelligibly'}, and {held}.{in_text}"
        case found.NoCheckRan():
            return "The call was text, and none of the scenario's checks can be run without audio."
        case found.Unfollowed(what="speech"):
            return (
                f"From {finding.at_s:.1f} s most of the agent's speech could not be followed as "
                f"{name_of(finding.language)}, so its transcript proves nothing."
            )
        case found.Unfollowed():
            return (
                f"The agent left the call at its last line. {name_of(finding.language)} is not built in, so "
                "we cannot tell whether that line was a goodbye or a request."
            )
        case found.Helped():
            counts = {"correction": finding.corrections, "repeat": finding.repeats}
            helps = [f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count]
            return f"It took {' and '.join(helps)}."
        case found.AgentClosed():
            return "The agent closed the call before the caller's own goodbye."
        case found.DroppedAtEnd():
            return f"The call did not end cleanly. {finding.detail}"
        case found.UnansweredQuestion(refused=str()):
            return f'The agent kept asking "{finding.question}", and did not take "{finding.refused}"'
        case found.UnansweredQuestion():
            return f'The caller had no answer to "{finding.question}"'
    raise NotImplementedError(finding)


def _fault(fault: found.Fault) -> str:
    match fault:
        case found.WrongSpeed():
            unheard = "The agent sent sound, but no intelligible speech. " * (not fault.intelligible)
            way_out = " Check the agent's output against its sample rate setting." * (fault.protocol == "pcm")
            return (
                f"{unheard}From {fault.at_s:.1f} s the agent's speech plays {_at(fault.speed)}: "
                f"its sample rate is wrong.{way_out}"
            )
        case found.OtherLanguage():
            return (
                f"The agent spoke {name_of(fault.language)} in a call in {name_of(fault.expected)}, "
                f'at {fault.at_s:.1f} s: "{fault.words}"'
            )
        case found.Looped():
            what = f'"{fault.text}"' if fault.text else "the same piece of speech"
            return (
                f"The agent's audio loops: from {fault.since_s:.1f} s it repeats {what} {fault.times} times."
            )
        case found.ConnectionLost():
            return f"The call was dropped at {fault.at_s:.1f} s, before it was over. {fault.detail}"
        case found.HungUpEarly():
            doubt = _protocol_doubt(fault.doubted_protocol)
            return f"The agent hung up early, after {fault.done} of {fault.goals} goals.{doubt}"
        case found.HungUpOnRequest():
            return "The agent hung up without answering the caller's last request."
        case found.NoSpeech(audible=True):
            doubt = _protocol_doubt(fault.doubted_protocol)
            rate = " Check the sample rate." * (fault.doubted_protocol == "pcm")
            return f"The agent sent sound, but no intelligible speech.{doubt}{rate}"
        case found.NoSpeech() if fault.dropped:
            return f"The caller heard nothing. The agent sent {fault.dropped}, which Twilio drops."
        case found.NoSpeech():
            return f"The agent stayed silent for the whole call.{_protocol_doubt(fault.doubted_protocol)}"
        case found.FellSilent():
            return f"The agent fell silent at {fault.since_s:.1f} s. {fault.detail}"
        case found.NeverStoppedTalking():
            return f"The agent held the floor from {fault.since_s:.1f} s until the limit of {fault.at_s:g} s."
        case found.AgentStuck():
            return f"The agent kept the call from its goals. {fault.detail}"
        case found.Stalled():
            return (
                f"The agent kept the call from its goals: {fault.done} of {fault.goals} in {fault.at_s:g} s."
            )
        case found.RanOutOnRequest():
            return "Time ran out before the agent answered the caller's last request."
        case found.CheckFailed():
            return fault.detail
    raise NotImplementedError(fault)


def _at(speed: float) -> str:
    if speed < 1:
        share = "half" if speed == 1 / 2 else Fraction(speed).limit_denominator(10)
        return f"too slowly, at about {share} speed"
    return f"too fast, at about {speed:g} times its speed"


def _protocol_doubt(protocol: str) -> str:
    return f" The protocol may be wrong: {protocol} has no handshake to confirm it." if protocol else ""


def _slip(slip: found.Slip) -> str:
    match slip:
        case found.Stopped() | found.CallerStuck():
            return slip.detail
        case found.NoGoals():
            return "The call had no goals, so nothing was checked."
        case found.NotInItsLanguage():
            way_out = "Score the recording" if slip.in_recording else "Make the call"
            return (
                f"The caller speaks {name_of(slip.language)}, but the call was taken to be in "
                f'{name_of(slip.expected)}. {way_out} again with "language: {slip.language}" in its scenario.'
            )
        case found.SwappedSides():
            said = f'only the caller\'s side says "{slip.forbidden}"' if slip.forbidden else ""
            return (
                f"The sides may be swapped: {said or _as_an_agent(slip.line)}, at {slip.at_s:.1f} s. "
                "Say where the agent is with --agent-channel left or --agent-channel right."
            )
        case found.RecordedAtWrongSpeed():
            return f"Both sides play {_at(slip.speed)}, so the file states the wrong sample rate."
        case found.EmptyChannel():
            return "The agent's channel holds no speech. Is --agent-channel right?"
        case found.GarbledGoal():
            return f'Our caller garbled goal {slip.goal}: "{slip.line}" came out as "{slip.heard}".'
        case found.NonSequitur():
            return (
                f'Our caller spoke goal {slip.goal} as a non sequitur: the agent asked "{slip.question}", '
                f'and it said "{slip.line}"'
            )
        case found.RejectedGoal():
            return f'Our caller skipped goal {slip.goal}: the director did not accept "{slip.line}"'
        case found.UnspeakableGoal():
            return f"Our caller could not speak goal {slip.goal}. {slip.detail}"
        case found.DeadAir():
            return f"Our caller left the agent waiting for {slip.seconds:.0f} s, and the call ran out."
        case found.SkippedGoal():
            return f"Our caller skipped goal {slip.goal}."
        case found.LimitTooShort():
            why = "it cut a hold short" if slip.in_hold else "the agent did not stall"
            return f"max_seconds ({slip.at_s:g}) is too short for this scenario: {why}."
        case found.MissedCue():
            return (
                f"Our caller missed the {slip.kind} of goal {slip.goal}. If the agent's turn is shorter "
                "than the time that the scenario asks for, lower that time."
            )
        case found.LateCue():
            return f"Our caller's {slip.kind} for goal {slip.goal} came {slip.late_s:.1f} s late."
        case found.FellBehind():
            who = "The actor" if slip.cause == "actor" else "This machine"
            return f"{who} fell {slip.late_ms:.0f} ms behind at {slip.at_s:.1f} s, which distorts the call."
        case found.LateFrames():
            return f"We sent {slip.frames} frames late, which distorts the call."
        case found.SlowCaller():
            return f'Our caller was slow: it began "{slip.line}" {slip.late_s:.1f} s later than it meant to.'
    raise NotImplementedError(slip)


def _as_an_agent(line: str) -> str:
    return f'the caller\'s side speaks as an agent, with "{line}"'


def _excuse(excuse: found.Excuse) -> str:
    match excuse:
        case found.UnansweredQuestion(menu=True):
            return (
                f'the scenario names no key for the menu "{excuse.question}" Add a goal where it comes:\n'
                'goals:\n  - press: "THE KEY, OR THE ENTRY TO FIND"'
            )
        case found.UnansweredQuestion(refused=str()):
            return (
                f'the agent kept asking "{excuse.question}", and did not take "{excuse.refused}" '
                "Listen for whether it misheard. If it wanted another answer, add:\n"
                + _reply_yaml(excuse.question)
            )
        case found.UnansweredQuestion():
            return (
                f'the scenario has no answer to "{excuse.question}" Add it under "facts:", or add:\n'
                + _reply_yaml(excuse.question)
            )
        case found.UnfoundEntry():
            return (
                f'our caller found no entry for "{excuse.entry}" in the menu at {excuse.at_s:.1f} s. '
                + NAME_THE_ENTRY
            )
        case found.GuessedAnswer():
            return (
                f'our caller was not sure that "{excuse.line}" answers "{excuse.question}" '
                f"To settle it, add:\n{_reply_yaml(excuse.question)}"
            )
        case found.Steered():
            return "a person steered the call away from its scenario."
        case found.UnmockedTool():
            return f'the agent called {excuse.name}, which has no mock under "tools:".'
        case found.LeftHold():
            return (
                f"our caller left a hold after {excuse.waited_s:.0f} s, "
                f"before hold_seconds ({excuse.hold_seconds:g})."
            )
        case found.TalkedIntoTurn():
            return (
                f"at {excuse.at_s:.1f} s our caller took a pause for the end of the agent's turn, "
                f'and talked into it with "{excuse.line}"'
            )
        case found.SlowDirector():
            return "our director was too slow to hear the agent out before the caller spoke."
        case found.UnclearWord():
            return f'our caller\'s "{excuse.word}" was unclear, in "{excuse.heard}". Reword the line.'
    raise NotImplementedError(excuse)


def _reply_yaml(question: str) -> str:
    when = yaml.safe_dump(question, default_style='"', allow_unicode=True, width=math.inf)
    return f'replies:\n  - when: {when.strip()}\n    say: "YOUR ANSWER"'
