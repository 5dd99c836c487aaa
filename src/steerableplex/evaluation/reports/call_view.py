"""One call as `client/shared/call-view.js` shows it, in the report and on the live page."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from steerableplex.core.call_log import CallLog
from steerableplex.core.events import Instructed, Provoked, ToolCalled, Understood
from steerableplex.core.speech import Utterance
from steerableplex.evaluation.checks.describe import explained
from steerableplex.evaluation.reports import audio, figures, settings
from steerableplex.evaluation.reports.headings import understood
from steerableplex.evaluation.reports.marks import Mark, highlighted, marks
from steerableplex.evaluation.reports.reading import log_if_whole, shareable
from steerableplex.evaluation.result import Result

_NO_LOG = "The call's event log is missing or damaged, so there is no transcript."
_PURPOSES = {
    "correct": "correction",
    "repeat": "repeat",
    "check_in": "checks that the agent is there",
    "steer_back": "steers back",
    "person": "steered by a person",
}


def view_of(call: Result, with_waveform: bool = True) -> dict[str, Any]:
    call, log = shareable(call), log_if_whole(call.folder)
    lines = spoken(log)
    found = marks(call, lines)
    instructions = log.instructions.values() if log else ()
    events = [*log.of_type(Provoked), *log.of_type(ToolCalled)] if log else []
    return {
        "result": call.model_dump(mode="json", exclude={"prompts"}),
        "problem": "" if log else _NO_LOG,
        "checks": [explained(check) for check in call.checks],
        "figures": list(figures.of_call(call.metrics)),
        "settings": list(settings.of_call(call).items()),
        "earlier": [other.call_id for other in call.earlier],
        "marks": [asdict(mark) for mark in found],
        "transcript": list(transcript(log, found)),
        "instructions": [
            each.model_dump(include={"at_s", "text", "purpose", "status", "reason"})
            for each in instructions
            if each.purpose != "provocation" and each.status != "replaced"
        ],
        "events": [event.model_dump(mode="json") for event in events],
        "waveform": audio.waveform(call.folder) if with_waveform and call.mode == "voice" else None,
    }


def spoken(log: CallLog | None) -> list[Utterance]:
    return [said for said in log.transcript if said.text] if log else []


def transcript(log: CallLog | None, found: Sequence[Mark]) -> Iterator[dict[str, Any]]:
    """`pieces` is the text with every second piece highlighted. A key with nothing to say is left out."""
    if not log:
        return
    lines, noted = spoken(log), set[int]()
    readings = _readings(log, lines)
    for index, said in enumerate(lines):
        own = [mark for mark in found if mark.spans_in(index)]
        instruction = log.instructions.get(said.instruction_id or 0)
        # An actor may break one line into several utterances.
        is_new = instruction and instruction.id not in noted
        noted.add(said.instruction_id or 0)
        extras = {
            "pieces": own and highlighted(said.text, [span for mark in own for span in mark.spans_in(index)]),
            "tone": own and own[0].tone,
            "understood": readings.get(index),
            "note": instruction and is_new and _note(instruction),
        }
        line = said.model_dump(include={"speaker", "text", "start_s", "end_s", "cut_off"})
        yield line | {key: value for key, value in extras.items() if value}


def _readings(log: CallLog, lines: Sequence[Utterance]) -> dict[int, str]:
    """The director's last reading of each turn, by the turn's last line."""
    last = {reading.start_s: reading for reading in log.of_type(Understood)}
    found = {}
    for reading in last.values():
        turn = (i for i, said in enumerate(lines) if said.speaker == "agent" and said.start_s < reading.end_s)
        if (index := max(turn, default=None)) is not None:
            found[index] = understood(reading)
    return found


def _note(instruction: Instructed) -> dict[str, str] | None:
    """Why the caller said it. `help` is what a reader should not miss, even in a call that passed."""
    if instruction.unanswered:
        return {"kind": "help", "text": f"unanswered question: {instruction.unanswered.question}"}
    if instruction.guessed_at:
        return {"kind": "help", "text": f"guessed answer to: {instruction.guessed_at}"}
    if purpose := _PURPOSES.get(instruction.purpose):
        values = ", ".join(instruction.corrects)
        return {"kind": "help", "text": f"{purpose}: {values}" if values else purpose}
    if instruction.goal is not None and instruction.purpose == "goal":
        return {"kind": "plain", "text": f"goal {instruction.goal + 1}"}
    if instruction.facts:
        return {"kind": "plain", "text": "gives " + ", ".join(instruction.facts).replace("_", " ")}
    return None
