"""Where each failure is in its call: the moment, the line, and the words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rapidfuzz.fuzz import partial_ratio_alignment

from steerableplex.core.speech import Speaker, Utterance
from steerableplex.evaluation.checks.describe import explained
from steerableplex.evaluation.ground import Ground
from steerableplex.evaluation.reports.causes import check_ground, grounds_of, title_of
from steerableplex.evaluation.reports.disputes import dispute
from steerableplex.evaluation.result import CheckResult, Outcome, Result

_EARLY_S = 0.2
"""A check times words in the recording, and may find them just before their line starts."""
_LEAST_LEAD_IN_S, _MOST_LEAD_IN_S = 1.0, 4.0
_ALIKE = 80
_ABOUT_A_QUESTION = ("unanswered_question", "guessed_answer")
_ABOUT_NO_ANSWER = ("fell_silent", "no_speech")


@dataclass(frozen=True, slots=True)
class Mark:
    title: str
    detail: str
    tone: Outcome
    check: int | None
    at_s: float
    until_s: float | None
    line: int | None
    """The index of the transcript's line that it is about."""
    words: tuple[int, int] | None = None
    """Their place in that line."""
    hear_s: float = 0.0
    """Where to start listening."""
    again: Sequence[tuple[int, tuple[int, int]]] = ()
    """Each line from there on that holds the same forbidden words, with their place."""

    def spans_in(self, line: int) -> list[tuple[int, int]]:
        return [span for index, span in ((self.line, self.words), *self.again) if index == line and span]


def marks(call: Result, lines: Sequence[Utterance]) -> list[Mark]:
    """One for each ground, and then for each other check that did not hold."""
    grounds = list(grounds_of(call))
    named = {ground.check for ground in grounds}
    unmet = [index for index, check in enumerate(call.checks) if check.ran and not check.passed]
    # Many checks are undecided merely because the call broke, and have no moment.
    told = [
        index for index in unmet if call.checks[index].passed is False or call.checks[index].at_s is not None
    ]
    grounds += [check_ground(call, index) for index in told if index not in named]
    return [mark_of(ground, call, lines) for ground in grounds]


def mark_of(ground: Ground, call: Result, lines: Sequence[Utterance]) -> Mark:
    mark = (
        _of_finding(ground, call, lines)
        if ground.check is None
        else _of_check(ground, ground.check, call, lines)
    )
    at_s = min(mark.at_s, call.metrics.seconds) if call.mode == "voice" else mark.at_s
    line = None if mark.line is None else lines[mark.line]
    hear_s = min(line.start_s - _EARLY_S if line else at_s, at_s - _LEAST_LEAD_IN_S)
    if line and line.speaker == "caller" and mark.until_s is None:
        hear_s = 0.0  # What the agent did came before, so all of the lead-in is wanted.
    words = mark.words or ((0, len(line.text)) if line else None)
    return replace(mark, at_s=at_s, words=words, hear_s=round(max(hear_s, at_s - _MOST_LEAD_IN_S, 0.0), 2))


def highlighted(text: str, spans: Sequence[tuple[int, int]]) -> list[str]:
    """The text in pieces, of which every second one is within a span."""
    # Where the whole line is marked for one reason and some words for another, the words say more.
    spans = [span for span in spans if span != (0, len(text))] or spans
    edges = [0]
    for start, end in sorted(spans):
        if len(edges) > 1 and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    return [text[start:end] for start, end in zip(edges, [*edges[1:], len(text)], strict=True)]


def _of_finding(ground: Ground, call: Result, lines: Sequence[Utterance]) -> Mark:
    at_s = ground.at_s if ground.since_s is None else ground.since_s
    line = _last_begun(lines, at_s, "agent" if ground.kind in _ABOUT_A_QUESTION else None)
    until_s = None if ground.since_s is None else ground.at_s
    if ground.kind in _ABOUT_NO_ANSWER:
        at_s, until_s = ground.since_s or 0.0, call.metrics.seconds
        line = next(_from(lines, at_s, "caller"), line)
    return Mark(title_of(ground, call), "", call.outcome, None, at_s, until_s, line)


def _of_check(ground: Ground, index: int, call: Result, lines: Sequence[Utterance]) -> Mark:
    check = call.checks[index]
    tone: Outcome = "failed" if ground.fault and call.outcome == "failed" else "invalid"
    mark = Mark(title_of(ground, call), explained(check), tone, index, ground.at_s, None, None)
    if check.at_s is None:
        line, words = _spoken_value(check, lines) or (_said_instead(check, call, lines), None)
        return mark if line is None else replace(mark, at_s=lines[line].start_s, line=line, words=words)
    if not check.evidence:
        line = _last_begun(lines, check.at_s)
        return replace(mark, at_s=check.at_s, until_s=_end_of_silence(call, check.at_s), line=line)
    near = [_last_begun(lines, check.at_s, side) for side in ("agent", "caller")]
    for wanted in _wordings(check):
        for line in near:
            if line is not None and (words := _find(wanted, lines[line].text)):
                again = list(_again(wanted, lines, line)) if "never_says" in check.check else []
                return replace(mark, at_s=check.at_s, line=line, words=words, again=again)
    return replace(mark, at_s=check.at_s, line=_last_begun(lines, check.at_s))


def _again(wanted: str, lines: Sequence[Utterance], first: int) -> Iterator[tuple[int, tuple[int, int]]]:
    for index, line in enumerate(lines[first:], first):
        if line.speaker == "agent":
            yield from ((index, words.span()) for words in _whole_words(wanted).finditer(line.text))


def _whole_words(wanted: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)", re.IGNORECASE)


def _spoken_value(check: CheckResult, lines: Sequence[Utterance]) -> tuple[int, tuple[int, int]] | None:
    """Where the agent last said the wrong value, or else where the caller last gave the right one."""
    disputed = dispute(check)
    for side, value in (("agent", disputed.found), ("caller", disputed.expected)) if disputed else ():
        if isinstance(value, bool | dict | list | None) or not (letters := re.findall(r"\w", str(value))):
            continue
        # A number or a code is spoken in groups.
        pattern = re.compile(r"(?<!\w)" + r"\W*".join(letters) + r"(?!\w)", re.IGNORECASE)
        for index, line in reversed(list(enumerate(lines))):
            if line.speaker == side and (words := pattern.search(line.text)):
                return index, words.span()
    return None


def _said_instead(check: CheckResult, call: Result, lines: Sequence[Utterance]) -> int | None:
    """For what never happened: the reply to the check's goal, or else the agent's last words."""
    if "verify" in check.check:
        return None  # It is about no words, and was asked when the call ended.
    goal = check.check.get("after_goal")
    since_s = call.goals[goal - 1].at_s if isinstance(goal, int) and 0 < goal <= len(call.goals) else None
    reply = None if since_s is None else next(_from(lines, since_s + _EARLY_S, "agent"), None)
    return _last_begun(lines, float("inf"), "agent") if reply is None else reply


def _wordings(check: CheckResult) -> Iterator[str]:
    """The most exact first. An older result has no `words`."""
    if check.words:
        yield check.words
    phrases = check.check.get("says") or check.check.get("never_says") or []
    yield from map(str, phrases if isinstance(phrases, list) else [phrases])
    yield check.evidence or ""


def _find(wanted: str, text: str) -> tuple[int, int] | None:
    """The live transcript and the checks' may spell the same speech differently."""
    if exact := _whole_words(wanted).search(text):
        return exact.span()
    alike = partial_ratio_alignment(wanted.lower(), text.lower(), score_cutoff=_ALIKE)
    if not alike:
        return None
    words = [word for word in re.finditer(r"\w+", text) if alike.dest_start < word.end()]
    words = [word for word in words if word.start() < alike.dest_end]
    return (words[0].start(), words[-1].end()) if words else None


def _end_of_silence(call: Result, at_s: float) -> float | None:
    spans = [*call.speech.caller, *call.speech.agent]
    if any(start_s <= at_s + _EARLY_S < end_s for start_s, end_s in spans):
        return None
    return min((start_s for start_s, _ in spans if start_s > at_s), default=call.metrics.seconds)


def _last_begun(lines: Sequence[Utterance], at_s: float, side: Speaker | None = None) -> int | None:
    begun = (
        i for i, line in enumerate(lines) if line.start_s <= at_s + _EARLY_S and side in (None, line.speaker)
    )
    return max(begun, default=None)


def _from(lines: Sequence[Utterance], at_s: float, side: Speaker) -> Iterator[int]:
    return (index for index, line in enumerate(lines) if line.start_s >= at_s and line.speaker == side)
