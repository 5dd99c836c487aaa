"""Putting a call's scenario together, with comments on where each part comes from."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from steerableplex.authoring.importing import faults
from steerableplex.authoring.importing.doubts import doubts
from steerableplex.authoring.importing.exchanges import Cue, Distraction, Exchange, exchanges
from steerableplex.authoring.importing.faults import Fault, clock
from steerableplex.authoring.importing.hearing import HeardCall
from steerableplex.authoring.importing.script import Omitted, script_of, turn_kind
from steerableplex.authoring.scenario_file import ScenarioFile, quoted
from steerableplex.authoring.vocabulary import Vocabulary
from steerableplex.core.errors import InputError
from steerableplex.core.events import IMPORTED
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.check_kinds import UnavailableCheck, read_check
from steerableplex.core.scenario.model import Provocation, Scenario
from steerableplex.core.speech import MAX_LINE_CHARACTERS
from steerableplex.core.text.words import sentences
from steerableplex.core.validation import Location

PERSONAL = (
    "This file holds what a real person said, and may have their name, numbers and other details. Treat it "
    "as you treat the recording: replace them before you share or commit it."
)

_MOST_GOALS = _MOST_CHECKS = 200
_MOST_PROVOCATIONS = 10
_USUAL_PATIENCE_S, _PATIENCE_MARGIN_S = 0.6, 0.4
_USUAL_HOLD_S, _USUAL_CALL_S, _LONGEST_S = 60, 300, 3600
_ROOM = 1.5
_FORCED = (Omitted.REPEAT, Omitted.NUDGE, Omitted.CORRECTION)
_OUT_OF_EARSHOT = "What the agent booked or looked up cannot be heard. Check that with `verify` or `called`."
_NO_TONES = (
    "The agent asks for keys, and no tones follow, as in many recordings. Add a `press` goal or a fact."
)
_NO_FAULT = (
    "No fault could be told from the sound, so the same agent may pass this scenario. Add a check on what it "
    "should have said or done."
)


@dataclass(frozen=True, slots=True)
class Draft:
    file: ScenarioFile
    faults: Sequence[str]
    unknowns: Sequence[str]
    doubtful_lines: int


def draft(call: HeardCall, name: str, source: str, checks: Sequence[Check], vocabulary: Vocabulary) -> Draft:
    return _Drafter(call, vocabulary).draft(name, source, checks)


class _Drafter:
    def __init__(self, call: HeardCall, vocabulary: Vocabulary) -> None:
        self._heard, self._vocabulary, self._call = call, vocabulary, exchanges(call)
        self._script = script_of(self._call, vocabulary)
        self._comments: dict[Location, list[str]] = defaultdict(list)
        self._faults: list[Fault] = []
        self._unknowns: list[str] = []
        self._cues: list[Cue] = []
        self._doubtful: set[int] = set()

    def draft(self, name: str, source: str, checks: Sequence[Check]) -> Draft:
        if not (self._script.goals or self._script.facts or self._script.replies):
            raise InputError(
                f"{source}: the caller asks for nothing, so there is no scenario in it. If the sides are "
                "the other way round, give --agent-channel. If it is in another language, give --language."
            )
        stored = self._heard.stored
        kept = {"tools", "line", "voice", "delivery", "pace"}
        values: dict[str, Any] = stored.log.start.scenario.model_dump(include=kept, exclude_defaults=True)
        values |= {"name": name, "tags": ["imported"], "language": self._vocabulary.language}
        values |= {
            "goals": self._goals(),
            "facts": self._facts(),
            "replies": self._replies(),
            **self._waits(),
        }
        values |= {"line": {"telephone": True}} if self._heard.telephone else {}
        if self._is_cut_short:
            self._unknowns.append(
                f"The file is cut short at {clock(stored.timeline.seconds)}, before the length in its header."
            )
        self._faults += [
            *faults.in_words(self._call, self._script, self._vocabulary),
            *faults.in_timing(stored.timeline),
        ]
        values["expect"] = self._checks([*checks, *self._stored_checks()])
        unknowns = [
            *([] if values["expect"] else [_NO_FAULT]),
            *self._unknowns,
            *self._missing_keys(),
            _OUT_OF_EARSHOT,
        ]
        header = [
            f"Imported from {source}.",
            PERSONAL,
            "",
            "What the recording does not tell:",
            *(f"- {each}" for each in unknowns),
        ]
        file = ScenarioFile(Scenario(**values), header, self._comments, list(self._transcript()))
        return Draft(file, [fault.evidence for fault in self._faults], unknowns, len(self._doubtful))

    @property
    def _is_cut_short(self) -> bool:
        log = self._heard.stored.log
        return log.start.actor == IMPORTED and bool(log.end and log.end.cause == "stopped")

    def _goals(self) -> list[dict[str, Any]]:
        self._pin_cues()
        script, last = self._script, len(self._call) - 1
        answered = [*script.replies, *(fact.exchange for fact in script.facts.values())]
        # A caller that only answered questions must still open with something other than its goodbye.
        if answered and all(index == script.closing and index > min(answered) for index in script.goals):
            self._pin(min(answered))
        said_goodbye = turn_kind(self._call[last].prompt.text, self._vocabulary) == "goodbye"
        if script.closing is None and not said_goodbye:
            script.goals[last] = {"say": self._vocabulary.phrases.closings[0]}
        if left_over := sorted(script.goals)[_MOST_GOALS:]:
            self._unknowns.append(
                f"A scenario holds {_MOST_GOALS} goals, so it ends at "
                f"{clock(self._call[left_over[0]].start_s)}."
            )
        script.goals = {index: script.goals[index] for index in sorted(script.goals)[:_MOST_GOALS]}
        return [self._goal(index, number) for number, index in enumerate(script.goals)]

    def _pin_cues(self) -> None:
        """A cue falls in the agent's first turn after a goal, so the line before that turn must be one."""
        for index, exchange in enumerate(self._call):
            is_real = self._script.omitted.get(index) not in _FORCED and not self._is_early_key(exchange)
            interrupts = exchange.barge_in and exchange.barge_in.after_s is not None and is_real
            if interrupts:
                self._pin(index)
            matters = interrupts or any(not each.ignored for each in exchange.distractions)
            if matters and (before := self._line_before(index)) >= 0:
                self._pin(before)

    def _is_early_key(self, exchange: Exchange) -> bool:
        """People key their choice as soon as they hear it. Our caller finds it when the menu has played."""
        return bool(exchange.keys) and not exchange.talked_through

    def _pin(self, index: int) -> None:
        exchange = self._call[index]
        self._script.goals.setdefault(
            index, {"press": exchange.keys} if exchange.keys else {"say": exchange.line.text}
        )
        self._script.omitted.pop(index, None)
        self._script.replies.pop(index, None)

    def _line_before(self, index: int) -> int:
        """The one that a correct agent would have been answering, or -1 before the first."""
        return next((at for at in reversed(range(index)) if self._script.omitted.get(at) not in _FORCED), -1)

    def _goal(self, index: int, number: int) -> dict[str, Any]:
        exchange, goal = self._call[index], dict[str, Any](self._script.goals[index])
        comments = self._comments["goals", number]
        if len(goal.get("say", "")) > MAX_LINE_CHARACTERS:
            goal["say"] = goal["say"][:MAX_LINE_CHARACTERS].rsplit(" ", 1)[0]
            comments.append("The line was too long, and is cut short.")
        if not exchange.line.text:
            comments.append("Not in the recording, which ends without a goodbye.")
        elif exchange.keys and goal["press"] != exchange.keys:
            comments.append(f"The caller pressed {exchange.keys}.")
        comments += self._doubts(index, goal.get("say", ""))
        return goal | self._timing(index, goal.get("say", ""))

    def _timing(self, index: int, line: str) -> dict[str, Any]:
        """A goal's `interrupt_after` and `provoke`, in the agent's first turn after the last goal."""
        exchange, at = self._call[index], clock(self._call[index].start_s)
        previous = max((each for each in self._script.goals if each < index), default=-1)
        turn = next((each for each in range(previous + 1, index + 1) if self._call[each].prompt.text), index)
        is_next = self._line_before(index) == previous
        distractions = self._distractions(self._call[turn]) if self._line_before(turn) == previous else []
        timing: dict[str, Any] = {}
        if (cue := exchange.barge_in) and not self._is_early_key(exchange):
            if cue.after_s is not None and is_next:
                timing["interrupt_after"] = cue.after_s
                distractions = [d for d in distractions if (d.provocation.after or math.inf) <= cue.after_s]
                self._cues.append(cue)
                self._fault_if(
                    exchange.talked_through,
                    "min_yield_rate",
                    1,
                    f"At {at} the caller interrupted, and the agent talked on.",
                )
            else:
                self._unknowns.append(f"The interruption at {at} follows a long silence, so it is not timed.")
        provoke = [each.provocation for each in distractions]
        for each in distractions:
            self._cues.append(each.cue)
            what = quoted(str(getattr(each.provocation, each.provocation.kind)))
            self._fault_if(not each.ignored, "min_selectivity", 1, f"The agent was thrown by a mere {what}")
        if exchange.silence_s and is_next and turn == index:
            provoke.append(Provocation(silence=exchange.silence_s))
        if exchange.pause and all(exchange.pause.split(line)):
            provoke.append(exchange.pause)
            self._fault_if(
                exchange.cut_in_on,
                "max_agent_interruptions",
                0,
                f"At {at} the agent spoke into the caller's pause.",
            )
        return timing | {"provoke": provoke}

    def _fault_if(self, found: bool, check: str, limit: int, evidence: str) -> None:
        self._faults += [Fault({check: limit}, evidence)] * found

    def _distractions(self, exchange: Exchange) -> list[Distraction]:
        """Up to the first that threw the agent, since the times of any later ones hang on that fault."""
        kept = []
        for each in exchange.distractions:
            if each.cue.after_s is not None and (each.has_room or not each.ignored):
                kept.append(each)
            if not each.ignored or each.provocation.after is None:
                break
        return kept[-_MOST_PROVOCATIONS:]

    def _facts(self) -> dict[str, str]:
        for key, fact in self._script.facts.items():
            self._comments["facts", key] += self._doubts(fact.exchange, fact.value)
        return {key: fact.value for key, fact in self._script.facts.items()}

    def _replies(self) -> list[dict[str, str]]:
        for number, (index, reply) in enumerate(self._script.replies.items()):
            self._comments["replies", number] += self._doubts(index, reply["say"])
        return list(self._script.replies.values())

    def _doubts(self, index: int, used: str) -> list[str]:
        line = self._call[index].line
        if not (found := list(doubts(line, used, self._vocabulary))):
            return []
        self._doubtful.add(index)
        return [f"Doubtful, at {clock(self._call[index].start_s)}: {'; '.join(found)}."]

    def _waits(self) -> dict[str, float]:
        timeline, waits = self._heard.stored.timeline, {}
        if (breath_s := max((cue.breath_s for cue in self._cues), default=0.0)) >= _USUAL_PATIENCE_S:
            waits["patience_seconds"] = round(breath_s + _PATIENCE_MARGIN_S, 1)
            self._comments[("patience_seconds",)].append(
                "The agent pauses within a turn that the caller speaks into."
            )
        music_s = max((span.seconds for span in timeline.music), default=0.0)
        if (
            music_s * _ROOM > _USUAL_HOLD_S
            and timeline.agent
            and timeline.agent[-1].start_s > timeline.music[-1].start_s
        ):
            waits["hold_seconds"] = min(_LONGEST_S, math.ceil(music_s * _ROOM))
        if timeline.seconds * _ROOM > _USUAL_CALL_S and not self._heard.stored.log.is_text:
            waits["max_seconds"] = min(_LONGEST_S, math.ceil(timeline.seconds * _ROOM))
        return waits

    def _stored_checks(self) -> Iterator[Check]:
        """Those that the call was judged by, with its goals numbered anew."""
        numbers = {
            self._call[index].stored_goal: number
            for number, index in reversed(list(enumerate(self._script.goals, 1)))
        }
        for check in self._heard.stored.log.start.scenario.expect:
            is_lost = check.secret_address or isinstance(check, UnavailableCheck)
            if is_lost or (check.since_goal and check.since_goal - 1 not in numbers):
                self._unknowns.append(
                    f"The call's own `{check.yaml_key}` check cannot be had from its folder. Give it with "
                    "--checks."
                )
            else:
                yield (
                    check.model_copy(update={"after_goal": numbers[check.since_goal - 1]})
                    if check.since_goal
                    else check
                )

    def _checks(self, given: Sequence[Check]) -> list[Check]:
        """A limit that was given replaces ours."""
        checks = list({repr(check.as_stored): check for check in given}.values())
        if (last := max((check.since_goal for check in checks), default=0)) > len(self._script.goals):
            raise InputError(
                f"A check has after_goal: {last}, and the recording gives {len(self._script.goals)} goals. "
                "Add it to the file afterwards."
            )
        for fault in self._faults:
            ours = read_check(fault.check)
            same = (
                at
                for at, check in enumerate(checks)
                if check == ours or check.yaml_key == ours.yaml_key != "says"
            )
            if (at := next(same, len(checks))) < _MOST_CHECKS:
                checks += [ours] * (at == len(checks))
                self._comments["expect", at].append(fault.evidence)
        return checks

    def _missing_keys(self) -> Iterator[str]:
        if self._heard.stored.log.start.actor == IMPORTED:
            asked = (each for call in self._call if not call.keys for each in sentences(call.prompt.text))
            if any(turn_kind(each, self._vocabulary) in ("menu", "key_in") for each in asked):
                yield _NO_TONES

    def _transcript(self) -> Iterator[str]:
        yield "The call, as it was heard:"
        for index, exchange in enumerate(self._call):
            if exchange.prompt.text:
                yield f"- agent: {exchange.prompt.text[:MAX_LINE_CHARACTERS]}"
            if exchange.line.text:
                reason = self._script.omitted.get(index)
                note = f" (left out: {reason.value})" if reason else ""
                yield f"- caller, {clock(exchange.start_s)}: {exchange.line.text[:MAX_LINE_CHARACTERS]}{note}"
