"""A call folder, opened for scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from steerableplex.core.audio.frames import silence
from steerableplex.core.call_folder import read_log, read_recording
from steerableplex.core.call_log import CallLog
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.metrics.call_metrics import measure
from steerableplex.evaluation.metrics.holds import without_music
from steerableplex.evaluation.metrics.timeline import Timeline, timeline
from steerableplex.evaluation.replies import Reply
from steerableplex.evaluation.result import Metrics


@dataclass(frozen=True, slots=True)
class StoredCall:
    log: CallLog
    caller: Channel
    agent: Channel
    timeline: Timeline
    metrics: Metrics
    replies: Sequence[Reply] = ()
    unread: Span | None = None
    """Speech of the agent's that no STT model could read."""

    @property
    def language(self) -> str:
        return self.log.start.scenario.language


def load_call(folder: Path) -> StoredCall:
    if (log := read_log(folder)).is_text:
        nothing = Channel(silence(0))
        return StoredCall(log, nothing, nothing, Timeline([], [], log.events[-1].at_s), Metrics())
    recording = read_recording(folder)
    return laid_out(log, Channel(recording.caller), Channel(recording.agent))


def laid_out(log: CallLog, caller: Channel, agent: Channel) -> StoredCall:
    agent.speech = without_music(agent.speech, log)
    turns = timeline(log, caller.speech, agent.speech, agent.seconds, agent)
    return StoredCall(log, caller, agent, turns, measure(turns, log))
